"""Putting changes back in Word and OpenDocument texts."""

import io
import random
from contextlib import nullcontext

import docx
import pytest
from docx.shared import Pt

from tests.compare.builders import open_document, run, saved, scene, unzipped, word, zipped
from tests.compare.edit.test_text import WORDS
from timemachine.compare import engine
from timemachine.compare.edit.flow.check import check_flow
from timemachine.compare.edit.job import CheckFailed, Refused
from timemachine.compare.edit.package import PackageEditor
from timemachine.compare.edit.word import writer
from timemachine.compare.readers.package import Package
from timemachine.compare.readers.word.docx import WordFile

FIRST, LAST = "The garden opens in April.", "Dogs are welcome on a lead."
_W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def texts(data):
    return [paragraph.text for paragraph in docx.Document(io.BytesIO(data)).paragraphs]


def changed(data, change):
    document = docx.Document(io.BytesIO(data))
    change(document)
    return saved(document)


def with_footnote(data, text):
    """Turns the word NOTE into the mark of a footnote."""
    parts = unzipped(data)
    mark = b'</w:t></w:r><w:r><w:footnoteReference w:id="1"/></w:r><w:r><w:t xml:space="preserve">'
    parts["word/document.xml"] = parts["word/document.xml"].replace(b"NOTE", mark)
    note = f'<w:footnote w:id="1"><w:p><w:r><w:footnoteRef/></w:r>{run(" " + text)}</w:p></w:footnote>'
    parts["word/footnotes.xml"] = f"<w:footnotes {_W}>{note}</w:footnotes>"
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.footnotes+xml"
    relation = f'<Relationship Id="rId99" Type="{_RELATIONS}/footnotes" Target="footnotes.xml"/>'
    for name, end, entry in (
        ("[Content_Types].xml", "Types", f'<Override PartName="/word/footnotes.xml" ContentType="{kind}"/>'),
        ("word/_rels/document.xml.rels", "Relationships", relation),
    ):
        parts[name] = parts[name].decode().replace(f"</{end}>", f"{entry}</{end}>")
    return zipped(parts)


def rich(document):
    paragraph = document.paragraphs[1]
    paragraph.add_run("Water costs ")
    paragraph.add_run("twelve pounds").bold = True
    paragraph.add_run(" a year.NOTE")


def test_a_paragraph_comes_back_with_its_bold_words_and_its_footnote(editing):
    old = with_footnote(word(FIRST, "", LAST, finish=rich), "Agreed in May.")
    new, today = word(FIRST, LAST), word("A title", FIRST + " Come early.", LAST)
    found = editing.put_back("a.docx", old, new, today, "Water")
    wanted = changed(
        old,
        lambda d: (
            d.paragraphs[0].add_run(" Come early."),
            d.paragraphs[0].insert_paragraph_before("A title"),
        ),
    )
    editing.assert_same("a.docx", wanted, found)
    editing.assert_valid("a.docx", found, today, old)
    untouched = {"word/styles.xml", "word/settings.xml", "docProps/core.xml", "word/theme/theme1.xml"}
    assert all(unzipped(found)[name] == unzipped(today)[name] for name in untouched)
    assert b"Agreed" not in unzipped(editing.put_back("a.docx", new, old, pick="Water"))["word/footnotes.xml"]


def _table(rows):
    def finish(document):
        for row, values in zip(document.add_table(len(rows), len(rows[0])).rows, rows, strict=True):
            for cell, value in zip(row.cells, values, strict=True):
                cell.text = value

    return finish


def _link(address):
    def finish(document):
        id = document.part.relate_to(address, _RELATIONS + "/hyperlink", is_external=True)
        xml = f'<w:hyperlink {_W} xmlns:r="{_RELATIONS}" r:id="{id}">{run("the map")}</w:hyperlink>'
        document.add_paragraph("See ")._p.append(docx.oxml.parse_xml(xml))

    return finish


def _own_style(document):
    document.styles.add_style("Warning", 1).font.size = Pt(20)
    document.add_paragraph("Mind the step.", "Warning")


def _picture(width):
    return lambda document: document.add_picture(io.BytesIO(saved(scene((40, 30)), "PNG")), Pt(width))


def _last(**settings):
    def finish(document):
        paragraph = document.add_paragraph("Bring ")
        font = paragraph.add_run("your own").font
        for name, value in settings.items():
            setattr(paragraph if name in ("style", "alignment") else font, name, value)

    return finish


ROWS = [("Job", "Who"), ("Paint the gate", "Ann"), ("Dig the beds", "Bob")]
CHANGES = {
    "a row": (_table(ROWS), _table(ROWS[::2])),
    "a cell": (_table(ROWS), _table([*ROWS[:2], ("Dig the beds", "")])),
    "an emptied row": (_table(ROWS), _table([ROWS[0], ("", ""), ROWS[2]])),
    "a column": (_table(ROWS), _table([row[:1] for row in ROWS])),
    "a table": (_table(ROWS), None),
    "a link": (_link("https://example.org/map"), None),
    "an address": (_link("https://example.org/map"), _link("https://example.org/plan")),
    "a picture": (_picture(40), None),
    "a picture's size": (_picture(40), _picture(90)),
    "a list item": (lambda d: d.add_paragraph("Seeds", "List Number"), None),
    "a style of its own": (_own_style, None),
    "a header": (lambda d: setattr(d.sections[0].header.paragraphs[0], "text", "Draft 3"), None),
    "a comment": (lambda d: d.add_comment(d.paragraphs[0].runs, "Too early?", "Ann"), None),
    "bold": (_last(bold=True), _last()),
    "size and strike": (_last(size=Pt(20), strike=True), _last(italic=True)),
    "a heading": (_last(style="Heading 1"), _last(bold=True)),
    "a bullet": (_last(style="List Bullet", alignment=1), _last()),
}


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("is_validated", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_each_kind_of_change_goes_back_in_a_file_that_was_edited_since(
    editing, change, backwards, is_validated
):
    old, new = (word(FIRST, LAST, finish=each) for each in CHANGES[change][:: -1 if backwards else 1])
    wanted, today = (
        changed(each, lambda d: d.paragraphs[1].insert_paragraph_before("New.")) for each in (old, new)
    )
    found = editing.put_back("a.docx", old, new, today)
    editing.assert_same("a.docx", wanted, found)
    if is_validated:
        editing.assert_valid("a.docx", found, today, old)


def test_formatting_goes_back_without_losing_later_formatting(editing):
    old, new, today, wanted = (
        word(FIRST, finish=_last(**each))
        for each in ({"bold": True}, {}, {"italic": True}, {"bold": True, "italic": True})
    )
    editing.assert_same("a.docx", wanted, editing.put_back("a.docx", old, new, today))


def test_words_and_their_formatting_go_back_apart(editing):
    old, new = (
        word(finish=_last(bold=True)),
        changed(word(finish=_last()), lambda d: d.paragraphs[0].add_run(" spade")),
    )
    kinds = ("text", "formatting")
    left = [
        editing.edits("a.docx", old, editing.put_back("a.docx", old, new, pick=lambda e, k=k: e.kind == k))
        for k in kinds
    ]
    assert [[edit.kind for edit in each] for each in left] == [["formatting"], ["text"]]


def test_a_moved_paragraph_goes_back_with_what_was_typed_in_it_since(editing):
    lines = [f"Paragraph {each} has a fair number of words about {each} in it." for each in WORDS[:5]]
    today = word(*lines[1:], lines[0] + " Truly.")
    assert texts(editing.put_back("a.docx", word(*lines), word(*lines[1:], lines[0]), today)) == [
        lines[0] + " Truly.",
        *lines[1:],
    ]


def test_tracked_changes_signatures_and_broken_fields_are_refused(editing):
    old, new = word("Pay in 30 days."), word("Pay in 14 days.")
    tracked = word(f'{run("Pay in 14 days.")}<w:ins w:id="1" w:author="A">{run(" Please.")}</w:ins>')
    merged = editing.merge("a.docx", old, new, tracked)
    assert merged.data is None and "tracked changes" in merged.refusals[0].reason
    with pytest.raises(Refused, match="signed"):
        editing.merge("a.docx", old, new, zipped(unzipped(new) | {"_xmlsignatures/sig1.xml": "<a/>"}))
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{each}"/></w:r>' for each in ("begin", "separate", "end")
    )
    contents = word(f"{begin}{separate}{run('One')}", FIRST, f"{run('Two')}{end}")
    with pytest.raises(Refused, match="field"):
        editing.merge("a.docx", word(FIRST), contents, pick="Two")


def _spoil(part, old, new):
    """Changes some bytes of one part as the file is written."""

    def fault(monkeypatch):
        read, save = PackageEditor.read, PackageEditor.save

        def spoiled(self, name):
            return read(self, name).replace(old, new) if name == part else read(self, name)

        def save_spoiled(self):
            monkeypatch.setattr(PackageEditor, "read", spoiled)
            return save(self)

        monkeypatch.setattr(PackageEditor, "save", save_spoiled)

    return fault


FAULTS = {
    "changed": _spoil("word/settings.xml", b"zoom", b"zoon"),
    "block 0": _spoil("word/document.xml", b"April", b"March"),
    "block 1": _spoil("word/document.xml", b"Water", b"Wafer"),
    "leads nowhere": _spoil("word/document.xml", b'Reference w:id="', b'Reference w:id="7'),
    "refers to the missing": _spoil("word/_rels/document.xml.rels", b"footnotes.xml", b"lost.xml"),
    "wrong": lambda monkeypatch: monkeypatch.setattr(writer, "set_look", lambda *_arguments: None),
}


@pytest.mark.parametrize("detail", FAULTS)
def test_each_check_refuses_a_planted_fault(editing, monkeypatch, detail):
    old = with_footnote(word(FIRST, "", LAST, finish=lambda d: (rich(d), _last(bold=True)(d))), "Agreed.")
    FAULTS[detail](monkeypatch)
    with pytest.raises(CheckFailed) as failure:
        editing.merge(
            "a.docx", old, word(FIRST, LAST, finish=_last()), word(FIRST, LAST, finish=_last(italic=True))
        )
    assert detail in failure.value.detail


def _docx(blocks):
    def finish(document):
        for kind, words in blocks:
            if kind == "table":
                _table([words[:2], words[2:4]])(document)
                document.add_paragraph("Below " + words[0] + words[1])
                continue
            paragraph = document.add_paragraph(
                style={"item": "List Bullet", "heading": "Heading 1"}.get(kind)
            )
            for each in words:
                paragraph.add_run(each + " ").italic = each.endswith("x")

    return word(finish=finish)


def _odt(blocks):
    italic = (
        '<style:style style:name="T1" style:family="text"><style:text-properties fo:font-style="italic"'
        ' xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"/></style:style>'
    )
    body = ""
    for kind, words in blocks:
        text = "".join(
            f'<text:span text:style-name="T1">{w} </text:span>' if w.endswith("x") else w + " " for w in words
        )
        cells = [f"<table:table-cell><text:p>{each}</text:p></table:table-cell>" for each in words]
        rows = "".join(
            f"<table:table-row>{''.join(each)}</table:table-row>" for each in (cells[:2], cells[2:4])
        )
        body += {
            "item": f"<text:list><text:list-item><text:p>{text}</text:p></text:list-item></text:list>",
            "heading": f'<text:h text:outline-level="1">{text}</text:h>',
            "table": f"<table:table>{rows}</table:table><text:p>Below {words[0]}{words[1]}</text:p>",
        }.get(kind, f"<text:p>{text}</text:p>")
    body = body.replace("</text:list><text:list>", "")
    return open_document("text", body, styles=italic)


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize(("name", "build"), [("a.docx", _docx), ("a.odt", _odt)])
def test_all_changes_give_the_old_document_and_any_subset_leaves_the_others(editing, name, build, seed):
    rng = random.Random(seed)

    def block(kinds=("body", "body", "item", "item", "heading")):
        return rng.choice(kinds), [each + str(rng.randrange(99)) + each[-1] for each in rng.sample(WORDS, 9)]

    blocks = [block(("body", "item", "item", "heading", "table")) for _n in range(15)]
    changes = {}
    for n in range(1, 15, 3):
        kind, words = blocks[n]
        reworded = kind, [*words[:3], "other", *words[4:]]
        changes[n] = rng.choice(([reworded], [blocks[n], block()], [reworded] if kind == "table" else []))

    def version(places):
        return build([each for n in range(15) for each in (changes[n] if n in places else [blocks[n]])])

    early = rng.sample(sorted(changes), 4)
    old, new = version(()), version(early)
    editing.assert_same(name, old, editing.put_back(name, old, new))
    picked = dict(
        rng.sample(list(zip((e.id for e in editing.edits(name, old, new)), sorted(early), strict=True)), 2)
    )
    found = editing.put_back(name, old, new, version(changes), lambda edit: edit.id in picked)
    editing.assert_same(name, version(changes.keys() - picked.values()), found)


def test_the_preview_is_the_comparison_of_the_two_files_without_reading_them_again(editing, monkeypatch):
    before, after, today = word(FIRST, "Tea.", LAST), word(FIRST, LAST), word(("Plan", "Title"), FIRST, LAST)
    edit = editing.edits("a.docx", before, after)[0]
    with monkeypatch.context() as patch:
        patch.setattr(editing, "edits", lambda *versions: [edit])
        patch.delattr("timemachine.compare.readers.word.docx.read_docx")
        merged = editing.merge("a.docx", before, after, today)
    files = (editing.file("a.docx", each) for each in (today, merged.data))
    assert merged.preview.added() == ["Tea."] and merged.preview == engine.compare("a.docx", *files)


@pytest.mark.parametrize(
    ("written", "is_right"),
    [("ab CD", True), ("a b C D", True), ("ab cd", False), ("a BCD", False), ("ab C d", False)],
)
def test_the_check_sees_each_characters_look_however_the_runs_are_cut(written, is_right):
    def flow(runs):
        """Capitals stand for bold."""
        xml = (
            f"<w:r><w:rPr>{'<w:b/>' * each.isupper()}</w:rPr><w:t>{each.lower()}</w:t></w:r>"
            for each in runs.split()
        )
        with Package(io.BytesIO(word("".join(xml)))) as package:
            return WordFile(package).flow

    with nullcontext() if is_right else pytest.raises(CheckFailed):
        check_flow(flow("ab CD"), flow(written))
