"""Editing the cells of an OpenDocument spreadsheet."""

import re
import tempfile
from bisect import bisect_right
from copy import deepcopy
from pathlib import Path

from lxml import etree

from timemachine.compare.edit.job import Job, Refused
from timemachine.compare.edit.opendocument.importer import Importer
from timemachine.compare.edit.package import PackageEditor
from timemachine.compare.edit.sheets.check import check_workbook
from timemachine.compare.edit.sheets.plan import Plan, Write
from timemachine.compare.edit.sheets.planner import Planner
from timemachine.compare.edit.values import Merged
from timemachine.compare.readers.opendocument.text import CONTENT
from timemachine.compare.readers.package import (
    Element,
    Package,
    attribute,
    child,
    descendants,
    local_name,
    number,
)
from timemachine.compare.readers.sheets.ods import TABLE, read_ods
from timemachine.compare.references import Mover, parse_area, quoted, respelled, unquoted
from timemachine.compare.workbook import Cell
from timemachine.system.language import _

_REFERENCE = re.compile(r'"[^"]*"|\[(\$?)([^\]]*?)\.(\$?[A-Z]*\$?\d*)(?::[^\]]*?\.(\$?[A-Z]*\$?\d*))?\]')
_VALUES = {"value-type", "value", "date-value", "time-value", "boolean-value", "string-value", "currency"}
_FORMULA, _STYLE = TABLE + "formula", TABLE + "style-name"


def merge_ods(job: Job) -> Merged:
    today = read_ods(job.today)
    planner = Planner(read_ods(job.base), today, read_ods(job.other), job.selection)
    if planner.plan.shifts:
        raise Refused(
            _("Rows and columns cannot be inserted or removed in an OpenDocument sheet. Cells can.")
        )
    if not any(sheet.writes for sheet in planner.plan.sheets):
        return planner.merged(None, today)
    with PackageEditor(job.today) as editor, Package(job.other) as other:
        _write(planner.plan, editor, other)
        data = editor.save()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result")
        path.write_bytes(data)
        written = read_ods(path)
    check_workbook(planner.plan, written)
    return planner.merged(data, written)


class _Run:
    """The rows of a sheet, or the cells of a row. One element may stand for many that are alike."""

    def __init__(self, parent: Element, elements: list[Element], tag: str, repeat: str) -> None:
        self._parent, self._tag, self._repeat = parent, tag, repeat
        self._elements, self._starts = elements, [0]
        for element in elements:
            self._starts.append(self._starts[-1] + number(element, repeat, 1))

    def find(self, index: int) -> Element | None:
        at = bisect_right(self._starts, index) - 1
        return self._elements[at] if at < len(self._elements) else None

    def single(self, index: int) -> Element:
        """The element for this index alone."""
        if index >= self._starts[-1]:
            blank = etree.Element(
                TABLE + self._tag, {TABLE + self._repeat: str(index + 1 - self._starts[-1])}
            )
            blank.extend([etree.Element(TABLE + "table-cell")] if self._tag == "table-row" else [])
            (self._elements[-1].addnext if self._elements else self._parent.append)(blank)
            self._elements.append(blank)
            self._starts.append(index + 1)
        for cut in (index, index + 1):
            at = bisect_right(self._starts, cut) - 1
            if cut != self._starts[at]:
                first, second = self._elements[at], deepcopy(self._elements[at])
                first.set(TABLE + self._repeat, str(cut - self._starts[at]))
                second.set(TABLE + self._repeat, str(self._starts[at + 1] - cut))
                first.addnext(second)
                self._elements.insert(at + 1, second)
                self._starts.insert(at + 1, cut)
        element = self._elements[bisect_right(self._starts, index) - 1]
        element.attrib.pop(TABLE + self._repeat, "")
        return element


class _Table:
    def __init__(self, table: Element) -> None:
        self._rows = _Run(table, list(descendants(table, "table-row")), "table-row", "number-rows-repeated")
        self._columns = _Run(table, list(descendants(table, "table-column")), "", "number-columns-repeated")

    def find(self, cell: Cell) -> Element | None:
        row = self._rows.find(cell[0])
        return None if row is None else _cells(row).find(cell[1])

    def single(self, cell: Cell) -> Element:
        return _cells(self._rows.single(cell[0])).single(cell[1])

    def style(self, cell: Cell) -> str:
        own = attribute(self.find(cell), "style-name")
        return own or attribute(self._columns.find(cell[1]), "default-cell-style-name") or "Default"


def _cells(row: Element) -> _Run:
    return _Run(row, list(row), "table-cell", "number-columns-repeated")


def _tables(content: Element) -> dict[str, _Table]:
    sheets = child(content, "body", "spreadsheet")
    return {
        attribute(each, "name"): _Table(each)
        for each in descendants(sheets, "table")
        if each.getparent() is sheets
    }


def _write(plan: Plan, editor: PackageEditor, other: Package) -> None:
    importer = Importer(editor, other, CONTENT)
    tables, sources = _tables(editor.edit(CONTENT)), _tables(other.xml(CONTENT))
    for home, sheet in enumerate(plan.sheets):
        table = tables[sheet.today.name]
        for cell, write in sheet.writes.items():
            _write_cell(
                table.single(cell),
                write,
                sources[sheet.other.name],
                importer,
                plan.write_mover(home, write),
            )
        for cell in sheet.outdated:
            _drop_value(table.single(cell))


def _write_cell(element: Element, write: Write, source: _Table, importer: Importer, move: Mover) -> None:
    model = source.find(write.source) if write.source else None
    if write.aspects and write.source:
        element.set(_STYLE, importer.style(source.style(write.source)))
    if not write.content:
        return
    if any(attribute(each, "number-matrix-rows-spanned") for each in (element, model)):
        raise Refused(_("These cells are filled in by an array formula, which cannot be changed safely."))
    _drop_value(element)
    element.attrib.pop(_FORMULA, "")
    if model is not None:
        element.attrib.update(
            {key: value for key, value in model.items() if str(key).rpartition("}")[2] in _VALUES}
        )
        element.extend(importer.copy(each) for each in model if local_name(each) == "p")
        if formula := model.get(_FORMULA):
            element.set(_FORMULA, _REFERENCE.sub(lambda found: _moved(found, move), formula))


def _drop_value(cell: Element) -> None:
    cell[:] = [each for each in cell if local_name(each) != "p"]
    for key in [key for key in cell.attrib if str(key).rpartition("}")[2] in _VALUES]:
        del cell.attrib[key]


def _moved(found: re.Match[str], move: Mover) -> str:
    if not found[3]:
        return found[0]
    text = found[3] + (":" + found[4] if found[4] else "")
    name, area = unquoted(found[2]) if found[2] else None, parse_area(text)
    moved = move(name, area)
    if not moved or moved == (name, area):
        return found[0]
    return (
        f"[{found[1]}{quoted(moved[0]) if moved[0] else ''}.{respelled(text, moved[1]).replace(':', ':.')}]"
    )
