"""Mail, web pages, books, Pages, Keynote, Photoshop files and archives, and files inside files."""

import http.server
import threading

import pytest

from tests.compare.builders import WORD_NAMESPACES, excel, unzipped, word, zipped
from tests.compare.more_builders import epub, keynote, mail, pages, photoshop


@pytest.mark.parametrize(
    ("name", "make", "kind"),
    [
        ("a.eml", mail, "document"),
        ("a.eml", lambda text: mail(f"<p>{text}</p>", html=True), "document"),
        ("a.HTML", lambda text: f"<h1>Fair</h1><ul><li>{text}</ul><script>var a</script>", "document"),
        ("a.doc", lambda text: f"<html><body>{text}", "document"),
        ("a.epub", lambda text: epub("One", text), "document"),
        ("a.pages", pages, "document"),
        ("a.key", lambda text: keynote("One", text), "slides"),
    ],
)
def test_the_changed_word_is_marked(compare, name, make, kind):
    result = compare(name, make("We meet on Saturday by the gate"), make("We meet on Sunday by the gate"))
    assert (result.kind, result.removed(), result.added()) == (kind, ["Saturday"], ["Sunday"])


def test_chapters_and_slides_come_in_their_own_order(compare):
    for name, data in (("a.epub", epub("One", "Two")), ("a.key", keynote("One", "Two"))):
        assert compare(name, None, data).added() == ["One", "Two"]


def test_a_key_that_is_no_presentation_is_text(compare):
    assert compare("server.key", "a", "b").kind == "text"


def test_mail_shows_its_headers_decoded_and_tells_of_attachments(compare):
    result = compare("a.eml", mail("Hi", b"x"), mail("Hi", b"y"))
    assert result.text.after.paragraphs[:2] == ["Grüße", "From: Ann <ann@example.org>"]
    assert result.summary == "An attachment changed"


def test_a_page_that_reads_the_same_is_compared_by_its_code(compare):
    result = compare("a.html", "<p class='old'>Hi</p>", "<p class='new'>Hi</p>")
    assert (result.kind, result.added()) == ("text", ["new"])


def test_nothing_that_a_page_or_a_mail_refers_to_is_fetched(compare):
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/a"
        page = (
            f'<!DOCTYPE html SYSTEM "{address}"><link href="{address}"><p>Hi<img src="{address}" alt="Map">'
        )
        for name, data in (("a.html", page), ("a.eml", mail(page, html=True))):
            assert "Hi[Map]" in compare(name, None, data).added()
        server.shutdown()
    assert asked == []


def test_a_zip_is_a_list_of_its_files(compare):
    result = compare("a.zip", zipped({"a.txt": "1", "b.txt": "2"}), zipped({"a.txt": "1", "c/d.txt": "333"}))
    assert (result.kind, result.removed()[0], result.added()[:2]) == ("table", "b.txt", ["c/d.txt", "3"])


def test_a_photoshop_file_is_a_picture(compare):
    assert compare("a.psd", photoshop(0), photoshop(255)).picture.regions


@pytest.mark.parametrize(
    ("part", "make", "element"),
    [
        ("a.html", lambda text: f"<p>{text}</p>", '<w:altChunk r:id="x"/>'),
        (
            "a.xlsx",
            lambda text: excel([[text]]),
            '<w:p><w:r><w:object><OLEObject r:id="x"/></w:object></w:r></w:p>',
        ),
    ],
)
def test_a_file_inside_a_word_file_is_read(compare, part, make, element):
    def document(text):
        parts = unzipped(word("Intro"))
        declared = element.replace(" r:id", f" {WORD_NAMESPACES} r:id")
        parts["word/document.xml"] = parts["word/document.xml"].replace(
            b"<w:sectPr", declared.encode() + b"<w:sectPr"
        )
        relation = f'<Relationship Id="x" Type="t" Target="{part}"/></Relationships>'.encode()
        listing = "word/_rels/document.xml.rels"
        return zipped(
            parts
            | {listing: parts[listing].replace(b"</Relationships>", relation), "word/" + part: make(text)}
        )

    assert compare("a.docx", document("Tents"), document("Stalls")).added() == ["Stalls"]


def test_a_stray_sign_in_rtf_drops_no_text(compare):
    assert compare("a.rtf", None, rb"{\rtf1{\b0\*\cs7 The fox}{\*\unknown no}\par}").added() == ["The fox"]
