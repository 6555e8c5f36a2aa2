"""Formatting is a change with a place and a name, and content is never called formatting."""

import pytest
from docx.shared import Pt, RGBColor
from pptx.util import Inches

from tests.compare.builders import excel, open_document, slides, unzipped, word, zipped


def named(result):
    assert (result.removed(), result.added()) == ([], [])
    return [(edit.where, edit.name, edit.after) for edit in result.edits]


def lease(change=lambda paragraph, run: None):
    def finish(document):
        paragraph = document.add_paragraph("The tenant ")
        change(paragraph, paragraph.add_run("must pay"))

    return word(("Lease", "Heading 1"), finish=finish)


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda p, r: setattr(r.font, "strike", True), "Crossed out"),
        (lambda p, r: setattr(r, "style", "Strong"), "Made bold"),
        (lambda p, r: setattr(r.font, "superscript", True), "Raised (superscript)"),
        (lambda p, r: setattr(r.font, "size", Pt(24)), "Size changed from 11 to 24"),
        (lambda p, r: setattr(r.font.color, "rgb", RGBColor(200, 0, 0)), "Colour changed"),
    ],
)
def test_a_word_that_looks_different(compare, change, name):
    assert named(compare("a.docx", lease(), lease(change))) == [("Lease", name, "must pay")]


def test_the_same_look_by_another_way_is_no_change(compare):
    direct, styled = (
        lease(lambda p, r: setattr(r, "bold", True)),
        lease(lambda p, r: setattr(r, "style", "Strong")),
    )
    assert compare("a.docx", direct, styled).edits == []


def test_a_new_heading_is_one_change(compare):
    result = compare("a.docx", lease(), lease(lambda p, r: setattr(p, "style", "Heading 2")))
    assert [name for _where, name, _words in named(result)] == ["Now a heading"]


def test_a_paragraph_that_moved_into_a_table_is_content(compare):
    in_table = word(finish=lambda document: setattr(document.add_table(1, 1).cell(0, 0), "text", "Rent"))
    assert compare("a.docx", word("Rent"), in_table).summary == "Text moved into a table"


def _style(name, family, properties):
    return f'<style:style style:name="{name}" style:family="{family}">{properties}</style:style>'


_FO = 'xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"'
_BOLD = f'<style:text-properties {_FO} fo:font-weight="bold"/>'


def test_opendocument_text_is_compared_by_what_its_styles_mean(compare):
    def text(style, bold_one):
        body = f'<text:p>The tenant <text:span text:style-name="{style}">must pay</text:span></text:p>'
        return open_document("text", body, styles=_style(bold_one, "text", _BOLD))

    assert compare("a.odt", text("T1", "T1"), text("T2", "T2")).edits == []
    assert named(compare("a.odt", text("T1", "T2"), text("T1", "T1"))) == [
        ("Paragraph 1", "Made bold", "must pay")
    ]


def test_an_opendocument_cell_has_a_look_and_a_stored_value(compare):
    def sheet(style, value):
        cell = f'<table:table-cell table:style-name="{style}" office:value-type="percentage" office:value="{value}">'
        body = f'<table:table table:name="S"><table:table-row>{cell}<text:p>5%</text:p></table:table-cell>'
        return open_document(
            "spreadsheet", body + "</table:table-row></table:table>", styles=_style("b", "table-cell", _BOLD)
        )

    assert named(compare("a.ods", sheet("a", 0.05), sheet("b", 0.05))) == [("S!A1", "Made bold", "5%")]
    assert compare("a.ods", sheet("a", 0.0451), sheet("a", 0.0549)).added() == ["5.49%"]


@pytest.mark.parametrize(
    ("old", "new", "code", "shown"),
    [
        (0.0451, 0.0549, "0%", ["4.51%", "5.49%"]),
        (1200.2, 1200.4, "$#,##0", ["$1,200.2", "$1,200.4"]),
        (1 / 3, 0.3334, "0.00", ["0.3333", "0.3334"]),
        (45000.25, 45000.5, "yyyy-mm-dd", ["2023-03-15 06:00:00", "2023-03-15 12:00:00"]),
        (0.3, 0.1 + 0.2, "0.00", []),
    ],
)
def test_a_stored_value_is_shown_with_enough_digits_to_differ(compare, old, new, code, shown):
    result = compare("a.xlsx", *(excel([["Rate", (value, code)]]) for value in (old, new)))
    assert result.removed() + result.added() == shown
    assert [text for edit in result.edits for text in (edit.before, edit.after)] == shown


def test_a_number_format_is_formatting_and_cells_that_changed_alike_are_one_edit(compare):
    old, new = (excel([["Rent", (5, code)], ["Food", (7, code)]]) for code in ("0", "0.00"))
    assert named(compare("a.xlsx", old, new)) == [("Sheet1!B1:B2", "Number format changed", "5.00\n7.00")]


def budget(rent=100, food=20, total=None):
    return excel([["Rent", rent], ["Food", food], ["Total", total or ("=B1+B2", rent + food)]])


def test_typed_cells_are_counted_apart_from_the_totals_that_followed(compare):
    result = compare("a.xlsx", budget(), budget(150, 30))
    assert result.summary == "2 cells changed in “Rent” and 1 other place, 1 total followed"
    assert [(edit.kind, edit.where, edit.after) for edit in result.edits] == [
        ("cell", "Sheet1!B1", "150"),
        ("cell", "Sheet1!B2", "30"),
    ]


def test_an_overwritten_formula_leads_the_summary(compare):
    summary = compare("a.xlsx", budget(), budget(150, total=120)).summary
    assert summary == "Total: formula replaced by the value 120, Rent: 100 → 150"


def _with(finish):
    return excel([["a", 1], ["b", 2]], finish=finish)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda s, n: s.write_url("D1", f"https://example.org/{n}", string="here"), "link at D1"),
        (
            lambda s, n: s.data_validation("A1", {"validate": "list", "source": ["a", str(n)]}),
            "drop-down list at A1",
        ),
        (lambda s, n: s.set_header(f"&LDraft {n}"), "print header"),
        (lambda s, n: s.set_row(1, None, None, {"hidden": n == 2}), "Rows hidden in “Sheet1”: 2"),
        (lambda s, n: s.set_column(0, 0, 10 * n * n), "Column widths changed"),
    ],
)
def test_what_a_workbook_has_beside_its_cells_is_named(compare, make, words):
    result = compare("a.xlsx", *(_with(lambda sheet, n=n: make(sheet, n)) for n in (1, 2)))
    assert words in result.summary and words in result.notes[0]


def test_details_that_only_followed_an_inserted_row_are_no_change(compare):
    def book(rows):
        return excel(
            rows,
            finish=lambda sheet: sheet.data_validation(
                len(rows) - 1, 1, len(rows) - 1, 1, {"validate": "list", "source": [2]}
            ),
        )

    assert compare("a.xlsx", book([["a", 1], ["b", 2]]), book([["a", 1], ["new", 9], ["b", 2]])).notes == []


def test_spellings_that_mean_the_same_are_no_change(compare):
    def book(address, text):
        parts = unzipped(
            excel([["one\ntwo"]], finish=lambda sheet: sheet.write_url("B1", address, string="x"))
        )
        parts["xl/sharedStrings.xml"] = parts["xl/sharedStrings.xml"].replace(b"one\ntwo", text)
        return zipped(parts)

    result = compare(
        "a.xlsx",
        book("https://a.org/caf%C3%A9/", b"one_x000D_\ntwo"),
        book("https://A.org/café", b"one\ntwo"),
    )
    assert (result.edits, result.notes) == ([], ["Only formatting or hidden details changed."])


def _bold_point(deck):
    deck.slides[0].placeholders[1].text_frame.paragraphs[0].runs[0].font.bold = True


@pytest.mark.parametrize(
    ("finish", "summary"),
    [
        (_bold_point, "Made bold in “Slide 1”"),
        (
            lambda deck: deck.slides[0].shapes.add_shape(33, 0, 0, 99999, 99999),
            "A shape was added to slide 1",
        ),
        (
            lambda deck: setattr(deck.slides[0].shapes.title, "left", Inches(3)),
            "A shape or text box on slide 1 was moved",
        ),
    ],
)
def test_slides(compare, finish, summary):
    assert compare(
        "a.pptx", slides(("Plan", "Tents")), slides(("Plan", "Tents"), finish=finish)
    ).summary.startswith(summary)
