import io
import struct

import pytest

from tests.compare.builders import (
    WORD_NAMESPACES,
    compound_file,
    open_document,
    run,
    saved,
    scene,
    unzipped,
    word,
    zipped,
)
from tests.compare.checks import changed_ops
from timemachine.compare.values import Kind, Op, Style


def shown(result):
    side = result.text.after
    return [(side.styles.get(index, Style.BODY).value, text) for index, text in enumerate(side.paragraphs)]


def field(instruction, result):
    edge = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    code = f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
    return edge("begin") + code + edge("separate") + run(result) + edge("end")


def test_word_structure_stays_recognisable(compare):
    def finish(document):
        cells = document.add_table(1, 3).rows[0].cells
        cells[0].text, cells[2].text = "Tents", "400"
        document.sections[0].header.paragraphs[0].text = "Draft"
        document.sections[0].footer.paragraphs[0].text = "Confidential"
        document.add_comment(document.paragraphs[1].runs, "Too many?", author="Ann")

    styled = ("Plan", "Title"), ("Stalls", "Heading 2"), ("Cakes", "List Bullet"), ("Book", "List Number")
    result = compare("a.docx", None, word(*styled, ("Pay", "List Number"), "", "Thanks", finish=finish))
    assert result.kind is Kind.DOCUMENT
    assert shown(result) == [
        ("h1", "Plan"), ("h2", "Stalls"), ("item", "• Cakes"), ("item", "1. Book"), ("item", "2. Pay"),
        ("body", "Thanks"), ("row", "Tents\t\t400"), ("label", "Header"), ("body", "Draft"),
        ("label", "Footer"), ("body", "Confidential"), ("label", "Comments"), ("body", "Ann: Too many?"),
    ]  # fmt: skip


def test_renumbering_a_list_marks_only_the_new_item(compare):
    items = [(text, "List Number") for text in ("Ask the school", "Book tents", "Print posters")]
    result = compare("a.docx", word(*items[1:]), word(*items))
    assert (result.removed(), result.added(), changed_ops(result)) == ([], ["Ask the school"], [Op.ADDED])
    assert shown(result)[2] == ("item", "3. Print posters")


def test_tracked_changes_read_as_accepted(compare):
    deleted = "<w:del><w:r><w:delText>Saturday</w:delText></w:r></w:del>"
    tracked = (
        f"{run('On ')}{deleted}<w:ins>{run('Sun')}{run('day')}</w:ins><w:moveFrom>{run('x')}</w:moveFrom>"
    )
    result = compare("a.docx", word("On Saturday"), word(tracked))
    assert (result.removed(), result.added()) == (["Saturday"], ["Sunday"])


def test_a_text_box_is_read_once(compare):
    box = f"<w:txbxContent><w:p>{run('In the box')}</w:p></w:txbxContent>"
    both = f"<mc:Choice Requires='w'>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    document = word(
        f"{run('Before')}<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>{run(' after')}"
    )
    assert compare("a.docx", None, document).added() == ["Before after", "In the box"]


def test_a_changed_link_shows_but_a_changed_page_number_does_not(compare):
    before, after = (
        word(
            field(f'HYPERLINK "https://example.org/{page}"', "Tickets")
            + run(" p. ")
            + field("PAGEREF x", number)
        )
        for page, number in (("old", "3"), ("new", "4"))
    )
    result = compare("a.docx", before, after)
    assert (result.removed(), result.added(), shown(result)[0][1]) == (["old"], ["new"], "Tickets p. #")


def test_footnotes_are_numbered_in_reading_order(compare):
    parts = unzipped(
        word(run("Claim") + "".join(f'<w:r><w:footnoteReference w:id="{n}"/></w:r>' for n in (7, 2)))
    )
    notes = "".join(
        f'<w:footnote w:id="{n}"><w:p>{run(t)}</w:p></w:footnote>' for n, t in ((2, "B"), (7, "A"))
    )
    parts["word/notes.xml"] = f"<w:footnotes {WORD_NAMESPACES}>{notes}</w:footnotes>"
    link = b'<Relationship Id="n" Type="x/footnotes" Target="notes.xml"/></Rel'
    parts["word/_rels/document.xml.rels"] = parts["word/_rels/document.xml.rels"].replace(b"</Rel", link)
    assert shown(compare("a.docx", None, zipped(parts)))[1:] == [
        ("label", "Footnotes"), ("body", "1. A"), ("body", "2. B"),
    ]  # fmt: skip


def test_a_changed_picture_is_shown(compare):
    before, after = (
        word(
            "Map", finish=lambda document, image=image: document.add_picture(io.BytesIO(saved(image, "PNG")))
        )
        for image in (scene(), scene(spot=(9, 9)))
    )
    result = compare("a.docx", before, after)
    assert (result.summary, result.notes, result.added()) == ("1 picture changed", ["1 picture changed."], [])
    assert result.text.before.pictures[1] != result.text.after.pictures[1]


def test_formatting_alone_is_never_called_identical(compare):
    result = compare("a.docx", word("Plan"), word("<w:r><w:rPr><w:b/></w:rPr><w:t>Plan</w:t></w:r>"))
    assert (changed_ops(result), result.summary, result.notes) == ([], "Made bold", [])


def test_open_document_text(compare):
    body = (
        "<text:tracked-changes><text:p>gone</text:p></text:tracked-changes>"
        '<text:h text:outline-level="2">Stalls</text:h>'
        '<text:p>A<text:s text:c="2"/><text:span>claim</text:span><text:note><text:note-citation>1'
        "</text:note-citation><text:note-body><text:p>Source</text:p></text:note-body></text:note>."
        "<draw:frame><draw:text-box><text:p>Boxed</text:p></draw:text-box></draw:frame></text:p>"
        '<text:list text:style-name="L"><text:list-item><text:p>One</text:p><text:list><text:list-item>'
        "<text:p>Inner</text:p></text:list-item></text:list></text:list-item>"
        "<text:list-item><text:p>Two</text:p></text:list-item></text:list>"
        "<table:table><table:table-row><table:table-cell><text:p>Tents</text:p></table:table-cell>"
        "<table:table-cell><text:p>400</text:p></table:table-cell></table:table-row></table:table>"
    )
    styles = (
        '<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="I" '
        'style:num-suffix=")"/></text:list-style>'
    )
    footer = "<style:footer><text:p>Page <text:page-number>4</text:page-number></text:p></style:footer>"
    document = open_document(
        "text", body, styles=styles, masters=f"<style:master-page>{footer}</style:master-page>"
    )
    assert shown(compare("a.odt", None, document)) == [
        ("h2", "Stalls"), ("body", "A  claim."), ("body", "Boxed"), ("item", "I) One"), ("item", "• Inner"),
        ("item", "II) Two"), ("row", "Tents\t400"), ("label", "Footer"), ("body", "Page #"),
        ("label", "Footnotes"), ("body", "1. Source"),
    ]  # fmt: skip


def test_rich_text(compare):
    document = (
        rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}{\f2\fcharset128 Mincho;}}"
        rb"{\stylesheet{\s1 heading 1;}}{\info{\title Hidden}}{\*\generator Tool}{\header Draft\par}"
        rb"\pard\s1 Plan\par\pard Caf\'e9 {\f1\'c4\'e0} {\f2\'93\'fa} \u-10179?\u-8704?{\deleted old} \{x\}"
        rb"{\footnote Source}\par{\listtext 1.\tab}First\par"
        rb"\trowd\intbl Tents\cell 400\cell\row\pard End}"
    )
    assert shown(compare("a.rtf", None, document)) == [
        ("h1", "Plan"), ("body", "Café Да 日 😀 {x}"), ("item", "1. First"), ("row", "Tents\t400"), ("body", "End"),
        ("label", "Header"), ("body", "Draft"), ("label", "Footnotes"), ("body", "1. Source"),
    ]  # fmt: skip


def old_word(text):
    """A Word 97 file: a header, the text, and a table that says where the text is."""
    header = bytearray(1024)
    struct.pack_into("<HH6xH", header, 0, 0xA5EC, 0xC1, 0x1200)
    for offset, value in ((32, 14), (62, 22), (76, len(text)), (152, 93), (422, 21)):
        struct.pack_into("<H", header, offset, value)
    pieces = struct.pack("<BIIIHIH", 2, 16, 0, len(text), 0, len(header), 0)
    return compound_file({"1Table": pieces, "WordDocument": bytes(header) + text.encode("utf-16-le")})


def test_old_word_files(compare):
    result = compare(
        "a.doc", old_word("We meet on Saturday.\rCafé.\r"), old_word("We meet on Sunday.\rCafé.\r")
    )
    assert (result.kind, result.removed(), result.added()) == (Kind.DOCUMENT, ["Saturday"], ["Sunday"])


@pytest.mark.parametrize("before", [rb"{\rtf1 We meet on Saturday.}", b"We meet on Saturday."])
def test_versions_in_different_formats_are_compared_by_their_words(compare, before):
    result = compare("a.docx", before, word("We meet on Sunday."))
    assert (result.removed(), result.added()) == (["Saturday"], ["Sunday"])
