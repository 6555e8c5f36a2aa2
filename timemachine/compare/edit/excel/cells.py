"""Writing the cells of one Excel sheet as a plan says."""

from copy import deepcopy
from functools import cached_property

from lxml import etree

from timemachine.compare.edit.excel.grid import Grid
from timemachine.compare.edit.excel.ranges import add_ranges
from timemachine.compare.edit.excel.styles import StyleImporter
from timemachine.compare.edit.job import Refused
from timemachine.compare.edit.package import PackageEditor
from timemachine.compare.edit.sheets.plan import Plan, Write
from timemachine.compare.readers.package import Element, Package, child, descendants, local_name, number
from timemachine.compare.readers.word.paragraphs import XML_SPACE
from timemachine.compare.references import Area, parse_area, rewritten
from timemachine.compare.tables.formatting import Aspect
from timemachine.compare.tables.locks import lock
from timemachine.compare.workbook import Cell
from timemachine.system.language import _

_ROW_SETTINGS = ("ht", "customHeight", "hidden", "outlineLevel")
_ALL = frozenset(Aspect)


class Source:
    """A sheet of the other version."""

    def __init__(self, package: Package, part: str) -> None:
        self.package, self.part, self.grid = package, part, Grid(package.xml(part))
        self.grid.unshare()

    @cached_property
    def strings(self) -> list[Element]:
        return list(descendants(self.package.related_xml(self.package.main_part(), "sharedStrings"), "si"))


class SheetWriter:
    """Changes one sheet's XML in place."""

    def __init__(
        self, plan: Plan, home: int, editor: PackageEditor, part: str, styles: StyleImporter
    ) -> None:
        self._plan, self._home, self._sheet = plan, home, plan.sheets[home]
        self._editor, self._part, self._styles = editor, part, styles
        self._grid = Grid(editor.xml(part))

    def write(self, source: Source | None) -> None:
        sheet, grid = self._sheet, self._grid
        before = etree.tostring(grid.root) if not (sheet.writes or sheet.shifts) else None
        own = {cell: place for cell in sheet.writes if (place := sheet.source(cell))}
        styles = {cell: grid.style(place) for cell, place in own.items()}
        groups = {
            f.get("si") for place in own.values() if (f := child(grid.cells.get(place), "f")) is not None
        }
        grid.unshare(None if self._plan.shifts else groups)
        if self._plan.shifts:
            self._shift(source)
        for cell, write in sheet.writes.items():
            assert source
            self._write(cell, write, source, styles.get(cell, 0))
        for cell in sheet.outdated:
            element = grid.cells[cell]
            element[:] = [each for each in element if local_name(each) not in ("v", "is")]
            element.attrib.pop("t", "")
        if source:
            for theirs, row in sheet.rows.restored.items():
                self._restore_row(source.grid.rows.get(theirs), row, source)
            add_ranges(sheet, self._editor, self._part, source.package, source.part)
        if before is None:
            grid.lay_out(is_shifted=sheet.columns.shifts)
        if before != etree.tostring(grid.root):
            self._editor.edit(self._part)

    def _shift(self, source: Source | None) -> None:
        sheet, grid = self._sheet, self._grid
        for area in (*sheet.today.arrays, *sheet.today.pivots):
            moved = sheet.area(area)
            if not moved or (moved.bottom - moved.top, moved.right - moved.left) != (
                area.bottom - area.top,
                area.right - area.left,
            ):
                raise Refused(lock(sheet.today, area))
        for _place, formula in grid.formulas():
            formula.text = formula.text and rewritten(formula.text, self._plan.mover(self._home))
            for key in ("ref", "r1", "r2"):
                if (text := formula.get(key)) and (moved := sheet.area(parse_area(text))):
                    formula.set(key, str(moved))
        grid.rows = {at: row for n, row in grid.rows.items() if (at := sheet.rows.of_today(n)) is not None}
        grid.cells = {new: cell for place, cell in grid.cells.items() if (new := sheet.of_today(place))}
        if sheet.columns.shifts:
            self._shift_columns(source)

    def _shift_columns(self, source: Source | None) -> None:
        """Gives each column its own entry up to the last one that moves, and lets the rest follow."""
        order, listing = self._sheet.columns, child(self._grid.root, "cols")
        if listing is None:
            return
        entries = []
        for at, slot in enumerate(order.slots):
            theirs = source.grid.column(slot.other) if source and slot.other is not None else None
            found = theirs if slot.today is None else self._grid.column(slot.today)
            if found is not None:
                entries.append(deepcopy(found))
                entries[-1].attrib.update({"min": str(at + 1), "max": str(at + 1)})
                if slot.today is None:
                    entries[-1].set("style", str(self._styles.style(0, number(found, "style"), _ALL)))
        first = (order.source(len(order.slots)) or 0) + 1
        for entry in [each for each in listing if number(each, "max") >= first]:
            start, end = max(number(entry, "min"), first) - 1, number(entry, "max") - 1
            if area := self._sheet.area(Area(0, start, 1_048_575, end)):
                entry.attrib.update({"min": str(area.left + 1), "max": str(area.right + 1)})
                entries.append(entry)
        listing[:] = entries
        if not entries:
            self._grid.root.remove(listing)

    def _write(self, cell: Cell, write: Write, source: Source, style: int) -> None:
        element = self._grid.cell(cell)
        if write.source:
            style = self._styles.style(style, source.grid.style(write.source), write.aspects)
        element.set("s", str(style))
        if not write.content:
            return
        model = source.grid.cells.get(write.source) if write.source else None
        formula, value = child(model, "f"), child(model, "v")
        if any(each.get("cm") or each.get("vm") for each in (element, model) if each is not None):
            raise Refused(_("This cell holds a picture, linked data or a formula that fills several cells."))
        if formula is not None and "[" in (formula.text or "") and _has_outside_links(source.package):
            raise Refused(_("This formula refers to another file, so it cannot be carried over safely."))
        element[:] = []
        element.attrib.pop("t", "")
        if model is None:
            return
        if formula is not None:
            element.append(self._grid.new("f"))
            element[0].text = rewritten(formula.text or "", self._plan.write_mover(self._home, write))
        text = (
            source.strings[int(value.text or 0)]
            if model.get("t") == "s" and value is not None
            else child(model, "is")
        )
        if text is not None:
            element.set("t", "inlineStr")
            element.append(self._grid.new("is"))
            element[-1].extend(
                self._styles.recoloured(each) for each in text if local_name(each) in ("t", "r")
            )
            for each in descendants(element, "t"):
                each.set(XML_SPACE, "preserve")
        elif value is not None:
            element.append(self._grid.new("v"))
            element[-1].text = value.text
            element.attrib.update({"t": kind} if (kind := model.get("t")) else {})

    def _restore_row(self, model: Element | None, index: int, source: Source) -> None:
        if model is not None:
            row = self._grid.rows.setdefault(index, self._grid.new("row"))
            row.attrib.update({key: value for key in _ROW_SETTINGS if (value := model.get(key))})
            if model.get("customFormat") in ("1", "true"):
                row.attrib.update(
                    {"s": str(self._styles.style(0, number(model, "s"), _ALL)), "customFormat": "1"}
                )


def _has_outside_links(package: Package) -> bool:
    return bool(package.related(package.main_part(), "externalLink"))
