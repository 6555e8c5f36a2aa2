"""A long Excel sheet is read in batches of rows, which must give what reading it cell by cell gives."""

import random

import pytest

from tests.compare.builders import excel, unzipped, zipped
from timemachine.compare import engine
from timemachine.compare.readers.sheets import xlsx_batches
from timemachine.compare.readers.sheets.xlsx import read_xlsx
from timemachine.compare.tables.number_format import all_at_once, formatter

SHEET = "xl/worksheets/sheet1.xml"
ROWS = 400


def orders(seed):
    chooser = random.Random(seed)

    def row(n):
        price = (chooser.choice([2.675, 1234.5, 0, n / 7]), "#,##0.00")
        return [n, f"name {n % 50}", price, (45000 + n, "d mmm"), (f"=A{n + 1}*2", 2 * n), n % 2 == 0, ""]

    rows = [row(n) for n in range(ROWS)]
    odd_cells = [-0.001, 1e20, "a & b", ("=TRUE()", 1), ('=A1&"<"', "x"), (-5, "#,##0.00"), "", 0.1]
    for cell in odd_cells:
        chooser.choice(rows)[chooser.randrange(6)] = cell
    rows[chooser.randrange(ROWS)] = []
    rows[chooser.randrange(ROWS)].append("far")
    return rows


def with_details(sheet):
    sheet.write_rich_string(30, 1, "plain ", sheet.workbook_add_format({"bold": True}), "bold")
    sheet.set_row(40, None, None, {"hidden": True})
    sheet.set_row(41, 30)


def visible(workbook):
    """What texts store is of no use, and is not the same both ways."""
    for sheet in workbook.sheets:
        sheet.stored = [[sheet.number(r, c) for c in range(len(row))] for r, row in enumerate(sheet.stored)]
    return workbook


@pytest.fixture
def in_batches(monkeypatch):
    """Calls a function with short stretches, and makes sure that most rows were then read in batches."""

    def call(function, *arguments):
        found, batch = [], xlsx_batches.Batch
        with monkeypatch.context() as patch:
            patch.setattr(xlsx_batches, "STRETCH", 20_000)
            patch.setattr(xlsx_batches, "Batch", lambda *parts: found.extend(parts[0]) or batch(*parts))
            result = function(*arguments)
        assert len(found) > ROWS // 2
        return result

    return call


@pytest.mark.parametrize("seed", range(4))
def test_batches_hold_what_single_rows_do(tmp_path, in_batches, seed):
    (path := tmp_path / "a.xlsx").write_bytes(excel(orders(seed), finish=with_details))
    found = visible(in_batches(read_xlsx, path))
    assert found == visible(read_xlsx(path))
    assert (list(found.sheets[0].runs), found.sheets[0].hidden_rows) == ([(30, 1)], {40})


def test_cells_with_only_a_style_and_rows_out_of_order(tmp_path, in_batches):
    parts = unzipped(excel([[(1, "0.0")]]))
    numbers = [*range(ROWS, 2 * ROWS), *range(1, 50), 7]
    rows = "".join(
        f'<row r="{n}"><c r="A{n}" s="1"/><c r="B{n}" s="1"><v>{at}</v></c><c r="C{n}"><v>0{n}</v></c></row>'
        for at, n in enumerate(numbers)
    )
    start, _tag, end = parts[SHEET].decode().partition("</sheetData>")
    (path := tmp_path / "a.xlsx").write_bytes(zipped(parts | {SHEET: f"{start}{rows}</sheetData>{end}"}))
    assert visible(in_batches(read_xlsx, path)) == visible(read_xlsx(path))


def test_a_batch_with_an_impossible_row_is_damage(tmp_path, monkeypatch):
    parts = unzipped(excel([[n, n] for n in range(ROWS)]))
    parts[SHEET] = parts[SHEET].replace(b'"A200"', b'"A99999999999"')
    (path := tmp_path / "a.xlsx").write_bytes(zipped(parts))
    monkeypatch.setattr(xlsx_batches, "STRETCH", 5_000)
    with pytest.raises(engine.VersionUnreadable, match="impossible number"):
        engine.compare("a.xlsx", None, path)


def test_the_comparison_is_the_same_either_way(tmp_path, in_batches):
    paths = [tmp_path / "old", tmp_path / "new"]
    for seed, path in enumerate(paths):
        path.write_bytes(excel(orders(seed)))
    found = in_batches(engine.compare, "a.xlsx", *paths)
    assert found.edits and found == engine.compare("a.xlsx", *paths)


@pytest.mark.parametrize("code", ["General", "0", "0.00", "#,##0", "#,##0.000", "0%", "00.0", "0.0#", ""])
@pytest.mark.parametrize(
    "stored", ["0", "7", "007", "2.675", "0.5", "-0.001", "1E-3", "", "nan", "9" * 13, "9" * 15, "9" * 17]
)
def test_many_numbers_are_shown_as_one_is(code, stored):
    assert all_at_once(code, ["1234", stored]) in (None, [*map(formatter(code), ["1234", stored])])


def test_the_simplest_numbers_are_shown_all_at_once():
    assert all_at_once("#,##0.00", ["1234", "2.675"]) == ["1,234.00", "2.68"]
