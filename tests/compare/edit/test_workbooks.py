"""Putting changes back in Excel and OpenDocument sheets."""

import io
import random

import pytest
import xlsxwriter

from tests.compare.builders import excel, open_document, unzipped, zipped
from tests.compare.edit.test_text import WORDS
from tests.compare.office import converted, needs_office
from timemachine.compare import engine
from timemachine.compare.edit.excel import cells
from timemachine.compare.edit.job import CheckFailed, Refused
from timemachine.compare.edit.merge import merge
from timemachine.compare.edit.values import Choice, Selection
from timemachine.compare.readers.sheets.ods import read_ods
from timemachine.compare.readers.sheets.xlsx import read_xlsx
from timemachine.compare.references import Area

ITEMS = [("Seeds", 3, 4), ("Gate", 1, 80), ("Hose", 2, 15), ("Rake", 1, 9)]


def budget(items, *, typed=None, bold=(), rich=False):
    """Costs with a total, and a second sheet that refers to them. With `rich`, all else that refers to cells too."""
    buffer, end = io.BytesIO(), len(items) + 1
    total = sum(count * price for _name, count, price in items)
    with xlsxwriter.Workbook(buffer) as book:
        sheet, summary = book.add_worksheet("Costs"), book.add_worksheet("Summary")
        money, strong = (
            book.add_format({"num_format": "£0.00"}),
            book.add_format({"bold": True, "bg_color": "#FFFF00"}),
        )
        sheet.write_row(0, 0, ["Item", "Count", "Price", "Cost"])
        for row, (name, count, price) in enumerate(items, 1):
            sheet.write(row, 0, name, strong if name in bold else None)
            sheet.write_row(row, 1, [count, price])
            sheet.write_formula(row, 3, f"=B{row + 1}*C{row + 1}", money, count * price)
            if name == typed:
                sheet.write(row, 3, count * price, money)
        sheet.write(end, 0, "Total")
        sheet.write_formula(end, 3, f"=SUM(D2:D{end})", money, total)
        summary.write_row(0, 0, ["Twice the total"])
        summary.write_formula(0, 1, f"=Costs!$D${end + 1}*2", None, total * 2)
        summary.write_formula(1, 1, "=1+1", None, 2)
        if rich:
            sheet.add_table(
                0, 0, end - 1, 2, {"columns": [{"header": each} for each in ("Item", "Count", "Price")]}
            )
            sheet.merge_range(end, 0, end, 2, "Total")
            sheet.write_comment(end, 3, "Checked")
            sheet.write_url(end + 1, 0, "https://example.org/", string="Shop")
            sheet.data_validation(1, 1, end - 1, 1, {"validate": "list", "source": [1, 2, 3]})
            sheet.conditional_format(
                1, 3, end - 1, 3, {"type": "formula", "criteria": f"=$D${end + 1}>9", "format": strong}
            )
            chart = book.add_chart({"type": "bar"})
            chart.add_series({"values": f"=Costs!$D$2:$D${end}"})
            sheet.insert_chart(end + 3, 0, chart)
            book.define_name("Prices", f"=Costs!$C$2:$C${end}")
    return buffer.getvalue()


def read(editing, data):
    return read_xlsx(editing.file("a.xlsx", data))


def test_an_overwritten_formula_comes_back_translated_and_no_total_is_stale(editing):
    later = [("Soil", 5, 2), *ITEMS]
    today = budget(later, typed="Hose")
    found = editing.put_back("a.xlsx", budget(ITEMS), budget(ITEMS, typed="Hose"), today)
    costs, summary = read(editing, found).sheets
    assert costs.formula(4, 3) == "=B5*C5"
    assert (costs.pending(), summary.pending()) == ({4: [3], 6: [3]}, {0: [1]})
    editing.assert_same("a.xlsx", budget(later), found)
    editing.assert_valid("a.xlsx", found, today)
    assert all(
        unzipped(found)[name] == unzipped(today)[name] for name in ("xl/styles.xml", "xl/sharedStrings.xml")
    )


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("lost", range(len(ITEMS)))
def test_a_row_comes_or_goes_with_all_that_must_shift(editing, lost, backwards):
    old, new = (
        budget(each, bold=["Gate"], rich=True)
        for each in (ITEMS, ITEMS[:lost] + ITEMS[lost + 1 :])[:: 1 - 2 * backwards]
    )
    found = editing.put_back("a.xlsx", old, new, pick=lambda edit: edit.kind == "row")
    wanted, book = read(editing, old), read(editing, found)
    assert [each.formulas for each in book.sheets] == [each.formulas for each in wanted.sheets]
    assert [(d.thing, d.area, d.formula) for d in (*book.extras, *book.sheets[0].extras)] == [
        (d.thing, d.area, d.formula) for d in (*wanted.extras, *wanted.sheets[0].extras)
    ]
    assert book.sheets[0].comments == wanted.sheets[0].comments
    editing.assert_same("a.xlsx", old, found)
    editing.assert_valid("a.xlsx", found, new)


def test_a_formula_that_lost_its_row_is_mended_with_it(editing):
    rows = [["Rate", 5], ["Hours", 3], ["Pay", ("=B1*B2", 15)]]
    broken = excel([["Hours", 3], ["Pay", ("=#REF!*B1", "#REF!")]])
    found = editing.put_back("a.xlsx", excel(rows), broken, pick=lambda edit: edit.kind == "row")
    assert read(editing, found).sheets[0].formulas == {2: {1: "=B1*B2"}}
    with pytest.raises(Refused, match="Sheet1!B3 would refer to a cell that is not there"):
        editing.merge("a.xlsx", broken, excel(rows), pick=lambda edit: edit.kind == "row")


def test_a_column_comes_back_and_goes(editing):
    old = excel(
        [["Item", "Size", "Cost"], ["Seeds", "S", 4], ["Gate", "L", 80], ["Sum", "", ("=SUM(C2:C3)", 84)]]
    )
    new = excel([["Item", "Cost"], ["Seeds", 4], ["Gate", 80], ["Sum", ("=SUM(B2:B3)", 84)]])
    for wanted, today in ((old, new), (new, old)):
        editing.assert_same("a.xlsx", wanted, editing.put_back("a.xlsx", wanted, today))


def test_formatting_goes_back_and_the_value_typed_since_stays(editing):
    renamed = [("Seeds", 3, 4), ("Garden gate", 1, 80), *ITEMS[2:]]
    found = editing.put_back("a.xlsx", budget(ITEMS, bold=["Gate"]), budget(ITEMS), budget(renamed))
    editing.assert_same("a.xlsx", budget(renamed, bold=["Garden gate"]), found)
    editing.assert_valid("a.xlsx", found, budget(ITEMS))


def test_a_cell_that_was_typed_again_is_a_clash(editing):
    old, new, today = (budget([("Seeds", 3, price), *ITEMS[1:]]) for price in (4, 5, 6))
    merged = editing.merge("a.xlsx", old, new, today)
    assert merged.data is None and [(c.where, c.mine, c.theirs) for c in merged.clashes] == [
        ("Costs!C2", "6", "4")
    ]
    editing.assert_same("a.xlsx", old, editing.put_back("a.xlsx", old, new, today, prefer=Choice.THEIRS))


def test_the_first_of_a_shared_formula_is_replaced_and_the_rest_stay(editing):
    parts = unzipped(excel([[n, (f"=A{n}*2", n * 2)] for n in (1, 2, 3)]))
    sheet = parts["xl/worksheets/sheet1.xml"].replace(b"<f>A1*2", b'<f t="shared" ref="B1:B3" si="0">A1*2')
    for n in (2, 3):
        sheet = sheet.replace(b"<f>A%d*2</f>" % n, b'<f t="shared" si="0"/>')
    old = excel([[1, 7], [2, ("=A2*2", 4)], [3, ("=A3*2", 6)]])
    found = editing.put_back("a.xlsx", old, zipped(parts | {"xl/worksheets/sheet1.xml": sheet}))
    assert read(editing, found).sheets[0].formulas == {1: {1: "=A2*2"}, 2: {1: "=A3*2"}}


def test_a_tables_headings_and_whole_sheets_say_why_not(editing):
    def book(heading, **more):
        table = {"columns": [{"header": heading}, {"header": "Cost"}]}
        return excel(
            {"A": [[heading, "Cost"], ["x", 1], ["y", 2]], **more},
            finish=lambda *a: a[-1].add_table("A1:B3", table) if a[-1].name == "A" else None,
        )

    assert [edit.reason for edit in editing.edits("a.xlsx", book("Item", B=[["z"]]), book("Thing"))] == [
        "These cells name the columns of a table, so change them in Excel.",
        "A whole sheet cannot be put back by itself.",
    ]


@pytest.mark.parametrize(
    ("name", "fault", "detail"),
    [
        ("cells.rewritten", lambda formula, _move: formula, "formula"),
        ("grid.cell_name", lambda row, column: f"{'ABCDEF'[column + (row == 0)]}{row + 1}", "A1"),
        ("StyleImporter.style", None, "A3"),
    ],
)
def test_each_check_refuses_a_planted_fault(editing, monkeypatch, name, fault, detail):
    if fault:
        monkeypatch.setattr("timemachine.compare.edit.excel." + name, fault)
    else:
        monkeypatch.setattr(cells.StyleImporter, "_style", lambda _self, own, *_rest: own)
    with pytest.raises(CheckFailed) as failure:
        editing.merge("a.xlsx", budget(ITEMS, bold=["Gate"]), budget([ITEMS[0], *ITEMS[2:]]))
    assert detail in failure.value.detail


@pytest.mark.parametrize("seed", range(30))
def test_all_changes_give_the_old_workbook_and_any_subset_leaves_the_others(editing, seed):
    rng = random.Random(seed)
    names = iter(rng.sample(WORDS, 30))

    def item():
        return next(names), rng.randrange(1, 900), rng.randrange(1, 900)

    items = [item() for _n in range(13)]
    changes = {n: rng.choice(([], [(*items[n][:2], 0.5)], [item(), items[n]])) for n in range(0, 13, 3)}

    def version(places):
        return budget([each for n in range(13) for each in (changes[n] if n in places else [items[n]])])

    early = rng.sample(sorted(changes), 4)
    old, new = version(()), version(early)
    editing.assert_same("a.xlsx", old, editing.put_back("a.xlsx", old, new))
    edits = [edit for edit in editing.edits("a.xlsx", old, new) if "SUM" not in edit.before]
    picked = dict(rng.sample(list(zip((edit.id for edit in edits), sorted(early), strict=True)), 2))
    found = editing.put_back("a.xlsx", old, new, version(changes), lambda edit: edit.id in picked)
    wanted = version(changes.keys() - picked.values())
    rows = [[row[:3] for row in read(editing, each).sheets[0].rows[:-1]] for each in (found, wanted)]
    assert rows[0] == rows[1]


def test_a_total_covers_the_rows_that_each_side_added(editing):
    mine, theirs = ("Soil", 5, 2), ("Bulbs", 7, 1)
    paths = [editing.file("a.xlsx", budget(each)) for each in (ITEMS, [*ITEMS, mine], [*ITEMS, theirs])]
    merged = merge("a.xlsx", *paths, Selection())
    assert merged.complete
    editing.assert_same("a.xlsx", budget([*ITEMS, mine, theirs]), merged.data)


def test_a_text_that_is_worked_out_on_opening_is_no_change_and_a_far_cell_keeps_its_column(editing):
    old = excel([["a", ('=A1&"b"', "ab")], ["Far", "", "", "", "end"]])
    editing.assert_same("a.xlsx", old, editing.put_back("a.xlsx", old, excel([["c", ('=A1&"b"', "cb")]])))


def test_sorting_goes_back(editing):
    found = editing.put_back("a.xlsx", budget(ITEMS), budget(sorted(ITEMS)))
    assert read(editing, found).sheets[0].formulas == read(editing, budget(ITEMS)).sheets[0].formulas
    editing.assert_same("a.xlsx", budget(ITEMS), found)


def ods(*rows):
    def cell(value):
        formula = f' table:formula="of:{value[0]}"' if isinstance(value, tuple) else ""
        shown = value[1] if formula else value
        kind = '"string"' if isinstance(shown, str) else f'"float" office:value="{shown}"'
        return (
            f"<table:table-cell{formula} office:value-type={kind}><text:p>{shown}</text:p></table:table-cell>"
        )

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    return open_document(
        "spreadsheet",
        f'<table:table table:name="S">{body}</table:table>',
    )


def test_an_opendocument_formula_comes_back_translated(editing):
    old, new = (ods(["Rate", 5], ["Pay", pay], ["Note", "x"]) for pay in (("=[.B1]*2", 10), 11))
    found = editing.put_back("a.ods", old, new, ods(["Title"], ["Rate", 5], ["Pay", 11], ["Note", "x"]))
    sheet = read_ods(editing.file("a.ods", found)).sheets[0]
    assert (sheet.formulas, sheet.pending()) == ({2: {1: "=B2*2"}}, {2: [1]})
    with pytest.raises(Refused, match="Rows and columns"):
        editing.merge("a.ods", old, ods(["Rate", 5], ["Note", "x"]))


@needs_office
@pytest.mark.parametrize("ending", ["xlsx", "ods"])
def test_libreoffice_shows_the_right_totals_after_it_saved_the_file_in_between(editing, tmp_path, ending):
    changed = [("Seeds", 30, 4), *ITEMS[1 + (ending == "xlsx") :]]
    versions = [
        budget(ITEMS, rich=True),
        budget(changed, typed="Hose", rich=True),
        budget([*changed, ("Soil", 5, 2)], typed="Hose", rich=True),
    ]
    paths = [editing.file("a.xlsx", each) for each in versions]
    again = converted(paths, ending, tmp_path / "again")
    old, new, today = (each.read_bytes() for each in (again if ending == "ods" else [*paths[:2], again[2]]))
    found = editing.file(f"a.{ending}", editing.put_back(f"a.{ending}", old, new, today))
    (opened,) = converted([found], "xlsx", tmp_path / "opened")
    costs, summary = read_xlsx(opened).sheets
    assert [float(costs.number(row, 3)) for row in range(1, 7)] == [12, 80, 30, 9, 10, 141]
    assert summary.text(0, 1) == "282" and Area(6, 0, 6, 2) in [each.area for each in costs.extras]
    assert engine.compare(found.name, found, found).status == "ok"
