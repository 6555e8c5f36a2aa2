import csv
import io
import re
from collections import Counter
from datetime import date

import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.compare.builders import excel, open_document, saved, unzipped, zipped
from tests.compare.checks import assert_well_formed
from timemachine.compare.tables.workbooks import compare_workbooks
from timemachine.compare.values import Kind, Op
from timemachine.compare.workbook import Sheet, Workbook

COSTS = [["Item", "Cost", "Who"], ["Tents", 400, "Ann"], ["Catering", 1200, "Bo"], ["Music", 250, "Zoë, Al"]]
SHEET = "xl/worksheets/sheet1.xml"


def delimited(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def ops(pairs):
    return [pair.op for pair in pairs if pair.op is not Op.SAME]


def budget(*items):
    rows = [[name, (cost, "#,##0"), (f"=B{n}*2", cost * 2)] for n, (name, cost) in enumerate(items, 2)]
    total = ["Total", (f"=SUM(B2:B{len(items) + 1})", sum(cost for _, cost in items))]
    front = [["All", (f"=Costs!$B${len(items) + 2}", total[1][1])]]
    return excel({"Costs": [["Item", "Cost", "Twice"], *rows, total], "Front": front})


def test_one_typed_number_is_the_summary_though_totals_follow(compare):
    result = compare(
        "a.xlsx", budget(("Tents", 400), ("Catering", 1200)), budget(("Tents", 400), ("Catering", 1500))
    )
    assert (result.kind, result.summary) == (Kind.TABLE, "Catering: 1,200 → 1,500")
    assert result.added() == ["1,500", "3000", "1900", "1900"]


def test_formulas_that_follow_an_inserted_row_are_unchanged(compare):
    result = compare(
        "a.xlsx", budget(("A", 1), ("C", 3), ("D", 4)), budget(("A", 1), ("B", 0), ("C", 3), ("D", 4))
    )
    assert (result.summary, result.removed(), result.added()) == ("1 row added", [], ["B", "0", "0"])
    assert [sheet.change_count for sheet in result.sheets] == [1, 0]


def test_sorted_rows_are_moved_with_their_formulas(compare):
    items = [("C", 3), ("A", 1), ("D", 4), ("B", 2)]
    result = compare("a.xlsx", budget(*items), budget(*sorted(items)))
    assert (set(ops(result.sheets[0].rows)), result.removed(), result.added()) == ({Op.MOVED}, [], [])


@pytest.mark.parametrize("formula", ["=A1+2", "=B1*2", "=$A$1*2"])
def test_a_changed_formula_shows_though_its_value_is_the_same(compare, formula):
    result = compare("a.xlsx", excel([[2, 2, ("=A1*2", 4)]]), excel([[2, 2, (formula, 4)]]))
    assert (result.summary, result.added()) == ("C1: formula changed", ["4"])
    assert f"from =A1*2 to {formula}" in result.notes[0]


def test_shared_formulas_are_spelled_out(compare):
    plain = excel([[n, (f'=A{n}+$A$1&"A1"', 0)] for n in (1, 2, 3)])
    parts = unzipped(plain)
    xml = re.sub(rb"<f>A[23].*?</f>", b'<f t="shared" si="0"/>', parts[SHEET])
    parts[SHEET] = xml.replace(b"<f>", b'<f t="shared" ref="B1:B3" si="0">')
    sheet = compare("a.xlsx", plain, zipped(parts)).sheets[0]
    assert (sheet.change_count, sheet.after.formulas[2]) == (0, {1: '=A3+$A$1&"A1"'})


def test_an_inserted_column_is_one_change(compare):
    wider = [[row[0], extra, *row[1:]] for row, extra in zip(COSTS, ["Paid", "yes", "", "no"], strict=True)]
    result = compare("a.xlsx", excel(COSTS), excel(wider))
    assert (result.summary, result.sheets[0].change_count) == ("1 column added", 1)
    assert (result.removed(), result.added()) == ([], ["Paid", "yes", "no"])


def test_columns_without_headings_are_known_by_their_values(compare):
    before = [[n, n * 0.37, "yes" if n % 3 else "no"] for n in range(3000)]
    after = [[row[0], -1 - row[0], *row[1:]] for row in sorted(before[5:], key=lambda row: row[2])]
    sheet = compare("a.csv", delimited(before), delimited(after)).sheets[0]
    assert [(pair.before, pair.after) for pair in sheet.columns] == [(0, 0), (None, 1), (1, 2), (2, 3)]
    assert sorted(sheet.before.marks) == [0, 1, 2, 3, 4]


def test_a_longer_row_is_not_a_new_column(compare):
    assert compare("a.csv", "a,b\n1,2\n", "a,b\n1,2\n3,4,late\n").summary == "1 row added"


def test_moved_and_renamed_columns_keep_their_cells(compare):
    after = [["Owner", "Item", "Cost"], *([row[2], *row[:2]] for row in COSTS[1:])]
    result = compare("a.csv", delimited(COSTS), delimited(after))
    assert (ops(result.sheets[0].columns), result.removed(), result.added()) == (
        [Op.MOVED],
        ["Who"],
        ["Owner"],
    )


def test_a_lone_cell_is_edited_in_place(compare):
    result = compare("a.xlsx", excel([["Draft"], [], *COSTS]), excel([["Final"], [], *COSTS]))
    assert (result.summary, result.sheets[0].heading_row) == ("A1: Draft → Final", 2)


def test_sheets_are_followed_through_a_rename(compare):
    before = excel({"Old": COSTS, "Sum": [[("=Old!B2", 400)]], "Gone": [["x"]]})
    result = compare("a.xlsx", before, excel({"New name": COSTS, "Sum": [[("='New name'!B2", 400)]]}))
    assert (result.summary, result.removed(), result.added()) == (
        "1 sheet removed, 1 sheet renamed",
        ["x"],
        [],
    )
    assert result.notes == ["The sheet “Old” is now called “New name”."]


def test_a_stray_far_cell_adds_no_million_rows_to_look_at(compare):
    result = compare(
        "a.xlsx", excel(COSTS), excel(COSTS, finish=lambda sheet: sheet.write("XFD1048576", "oops"))
    )
    sheet = result.sheets[0]
    assert (result.added(), sheet.rows[-1].after, sheet.columns[-1].after) == (["oops"], 1_048_575, 16_383)
    assert len(sheet.rows) + len(sheet.columns) < 20


def test_rows_are_known_by_name_when_all_their_numbers_change(compare):
    before, after = (
        [["Name", *"ABCDE"], *([f"n{row}", *(row * 10 + c + cents for c in range(5))] for row in rows)]
        for rows, cents in ((range(1, 300), 0.25), (range(300), 0.5))
    )
    result = compare("a.csv", delimited(before), delimited(after))
    assert result.summary == "1,495 cells changed, 1 row added"
    assert [cell for cell in result.added() if cell.startswith("n")] == ["n0"]


def test_a_changed_text_box_is_not_called_hidden(compare):
    before, after = (
        excel(COSTS, finish=lambda sheet, text=text: sheet.insert_textbox("E1", text))
        for text in ("Draft", "Final")
    )
    assert (
        compare("a.xlsx", before, after).summary
        == "Changed: text box at E1 of “Sheet1”, from “Draft” to “Final”"
    )


def test_old_excel_formulas_that_name_another_sheet(compare):
    book = xlwt.Workbook()
    book.add_sheet("Costs")
    book.add_sheet("Front").write(4, 3, xlwt.Formula("Costs!B2+SUM(Costs!A1:$C$9)"))
    assert compare("a.xls", None, saved(book)).added() == ["=Costs!B2+SUM(Costs!A1:$C$9)"]


def test_a_cell_comment_is_reported(compare):
    result = compare(
        "a.xlsx", excel(COSTS), excel(COSTS, finish=lambda sheet: sheet.write_comment("B3", "Too much"))
    )
    assert (result.summary, result.notes) == (
        "1 comment changed",
        ["A comment was added to B3 of “Sheet1”: “Too much”"],
    )


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda xml: re.sub(rb' r="[A-Z]*\d+"', b"", xml),
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: re.sub(rb'<c (r="\w+") (t="\w+")', rb"<c \2 \1", xml),
        lambda xml: re.sub(rb"<(c|v|row)\b", rb"\n  <\1", xml),
        lambda xml: xml.decode().replace("UTF-8", "UTF-16").encode("utf-16"),
    ],
    ids=["no addresses", "prefixes", "attribute order", "indented", "UTF-16"],
)
def test_sheets_as_other_programs_write_them(compare, rewrite):
    rows = [*COSTS, ["a & <b>\nc _x0041_", True, ("=1/0", "#DIV/0!")]]
    parts = unzipped(excel(rows, constant_memory=True))
    result = compare("a.xlsx", excel(rows), zipped(parts | {SHEET: rewrite(parts[SHEET])}))
    assert (result.sheets[0].change_count, result.sheets[0].after.rows[4]) == (
        0,
        [rows[4][0], "TRUE", "#DIV/0!"],
    )


@pytest.mark.parametrize("from_1904", [False, True])
def test_dates_read_as_in_the_spreadsheet(compare, from_1904):
    assert compare(
        "a.xlsx", None, excel([[(date(2024, 2, 29), "d mmm yyyy")]], date_1904=from_1904)
    ).added() == ["29 Feb 2024"]


def test_old_excel_files(compare):
    def old_excel(cost, formula):
        book = xlwt.Workbook()
        sheet = book.add_sheet("Costs")
        sheet.write(0, 0, "Catering")
        sheet.write(0, 1, cost, xlwt.easyxf(num_format_str="#,##0.00"))
        sheet.write(0, 2, xlwt.Formula(formula))
        return saved(book)

    result = compare("a.xls", old_excel(1200, "B1*2"), old_excel(1500, "SUM(B1:B1)"))
    assert (result.removed(), result.added()) == (["1,200.00", "=B1*2"], ["1,500.00", "=SUM(B1:B1)"])


def test_open_document_sheets_with_repeats(compare):
    cell = "<table:table-cell {}><text:p>{}</text:p></table:table-cell>".format
    blank = '<table:table-cell table:number-columns-repeated="{}"/>'.format
    row = '<table:table-row table:number-rows-repeated="{}">{}</table:table-row>'.format
    rows = (
        row(2, cell('table:number-columns-repeated="2"', "€ 5") + blank(16_000))
        + row(1, blank(1024))
        + row(1, blank(2) + cell('table:formula="of:=SUM([.A1:.B2];[$Other.$A$1])"', "20"))
        + row(1_000_000, blank(1024))
    )
    file = open_document("spreadsheet", f'<table:table table:name="Costs">{rows}</table:table>')
    grid = compare("a.ods", None, file).sheets[0].after
    assert grid.rows == [["€ 5", "€ 5"], ["€ 5", "€ 5"], [], ["", "", "20"]]
    assert grid.formulas == {3: {2: "=SUM(A1:B2,Other!$A$1)"}}


@pytest.mark.parametrize("between", ["", "\n"], ids=["packed", "indented"])
def test_open_document_sheets_with_plain_rows(compare, between):
    def sheet(*names):
        rows = (
            f"<table:table-row>{between}<table:table-cell><text:p>{name}</text:p></table:table-cell>"
            f'<table:table-cell table:formula="of:=[.A{n}]&amp;&quot;!&quot;"><text:p>{name}!</text:p>'
            "</table:table-cell><table:table-cell/></table:table-row>"
            for n, name in enumerate(names, 1)
        )
        return open_document("spreadsheet", f'<table:table table:name="S">{"".join(rows)}</table:table>')

    result = compare("a.ods", sheet("a", "c", "d"), sheet("a", "R&amp;D", "c", "d"))
    assert (result.summary, result.added()) == ("1 row added", ["R&D", "R&D!"])
    assert result.sheets[0].after.formulas[3] == {1: '=A4&"!"'}


@pytest.mark.parametrize(
    "after",
    [
        delimited(COSTS, ";").encode("cp1252"),
        delimited(COSTS, "\t").encode("utf-16"),
        delimited(COSTS, "|", lineterminator="\r"),
        delimited(COSTS, quoting=csv.QUOTE_ALL),
        "sep=;\n" + delimited(COSTS, ";"),
        delimited([[*row, "", ""] for row in COSTS] + [[""] * 5] * 2),
    ],
    ids=["semicolons", "tabs", "bars", "quoted", "stated", "padded"],
)
def test_a_csv_saved_another_way_shows_no_change(compare, after):
    result = compare("a.csv", delimited(COSTS), after)
    assert (result.sheets[0].change_count, result.summary) == (0, "Only formatting or hidden details changed")


def test_title_rows_ragged_rows_and_decimal_commas_are_ordinary(compare):
    before = "Costs, June\n\nItem;Cost;Note\nTents;400,50\nMusic;2,5;late\n\nFood;1.200,00\n"
    result = compare("a.csv", before, before.replace("2,5", "3,5"))
    assert (result.summary, result.sheets[0].heading_row) == ("Music: 2,5 → 3,5", 2)


def test_a_stray_quotation_mark_swallows_no_rows(compare):
    result = compare("a.csv", None, 'a,b\n1,"open\n2,x\n3,y\n')
    assert (result.sheets[0].after.rows[3], "quotation mark" in result.notes[0]) == (["3", "y"], True)


grids = st.lists(st.lists(st.sampled_from(["", "", "a", "b", "c", "1", "2"]), max_size=5), max_size=7)


@settings(max_examples=300)
@given(grids, grids)
def test_the_cells_left_unmarked_are_on_both_sides(before, after):
    result = compare_workbooks(*(Workbook(sheets=[Sheet("S", rows)]) for rows in (before, after)))
    assert_well_formed(result)
    old, new = (Counter(cell for row in rows for cell in row if cell) for rows in (before, after))
    assert old - Counter(result.removed()) == new - Counter(result.added())


def test_the_summary_of_a_long_cell_shows_where_it_differs(compare):
    before, after = (
        excel([["Venue", f"The old town hall beside the river, from {day}"]]) for day in ("May", "June")
    )
    assert compare("a.xlsx", before, after).summary == "Venue: …from May → …from June"


def test_a_formula_that_comes_or_goes_is_said_to(compare):
    typed, worked_out = excel([[2, 4]]), excel([[2, ("=A1*2", 4)]])
    assert "is now worked out by the formula =A1*2" in compare("a.xlsx", typed, worked_out).notes[0]
    assert "is now a fixed value" in compare("a.xlsx", worked_out, typed).notes[0]
