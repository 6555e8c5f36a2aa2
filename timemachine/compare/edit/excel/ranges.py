"""Making all that refers to cells follow them: names, merges, rules, tables, links, comments, charts and pivots."""

import re
from collections.abc import Callable
from copy import deepcopy

from lxml import etree

from timemachine.compare.edit.job import Refused
from timemachine.compare.edit.package import PackageEditor
from timemachine.compare.edit.sheets.plan import Plan, SheetPlan
from timemachine.compare.readers.package import (
    Element,
    Package,
    child,
    descendants,
    local_name,
    number,
)
from timemachine.compare.references import Area, Mover, parse_area, rewritten
from timemachine.system.language import _

_WITH_AREAS = {
    "mergeCell", "hyperlink", "autoFilter", "sortState", "sortCondition", "conditionalFormatting", "dataValidation",
    "ignoredError", "protectedRange", "table", "location", "comment", "threadedComment",
}  # fmt: skip
_WITH_FORMULAS = {
    "formula",
    "formula1",
    "formula2",
    "f",
    "definedName",
    "calculatedColumnFormula",
    "totalsRowFormula",
}
_LISTS = {"mergeCells", "hyperlinks", "dataValidations", "ignoredErrors", "protectedRanges", "sparklines"}
# What may follow the cells in a sheet, in the order of the schema, as far as the last thing that is ever added.
_ORDER = """sheetData sheetCalcPr sheetProtection protectedRanges scenarios autoFilter sortState dataConsolidate
    customSheetViews mergeCells phoneticPr conditionalFormatting dataValidations hyperlinks""".split()  # noqa: SIM905
_SHAPE = re.compile(rb"<(\w+:shape)\b(?:(?!</\1>).)*</\1>", re.DOTALL)
_NOTE_PLACE = re.compile(rb"(<\w+:(Row|Column)>)(\d+)")
_NOTE_ANCHOR = re.compile(rb"(<\w+:Anchor>)([\d,\s]+)")
_FORM_FORMULA = re.compile(rb"(<\w+:Fmla(?:Link|Range)>)([^<]+)")


def follow_in_sheet(plan: Plan, home: int, editor: PackageEditor, part: str) -> None:
    """Rewrites the references in a sheet, apart from its cells, and in the parts that belong to it."""
    sheet, move = plan.sheets[home], plan.mover(home, is_range=True)

    def follow(root: Element) -> None:
        _follow(root, sheet, move)

    _change(editor, part, follow)
    for relation in editor.relations(part).values():
        target = relation.target
        if relation.external or target not in editor:
            continue
        if relation.role in ("table", "pivotTable", "comments", "threadedComment", "drawing", "ctrlProp"):
            _change(editor, target, follow)
        for chart in (*editor.related(target, "chart"), *editor.related(target, "chartEx")):
            _change(editor, chart, follow)
        if relation.role == "vmlDrawing" and (
            data := _old_shapes(editor.read(target), sheet, move)
        ) != editor.read(target):
            editor.write(target, data)


def follow_in_book(plan: Plan, editor: PackageEditor) -> None:
    main, move = editor.main_part(), plan.mover(0, is_range=True)
    _change(editor, main, lambda root: _follow(root, plan.sheets[0], move))

    def follow_source(root: Element) -> None:
        for source in descendants(root, "worksheetSource"):
            if (
                source.get("ref")
                and source.get("sheet")
                and (moved := move(source.get("sheet"), parse_area(source.get("ref", ""))))
            ):
                source.set("ref", str(moved[1]))

    for cache in editor.related(main, "pivotCacheDefinition"):
        _change(editor, cache, follow_source)


def add_ranges(sheet: SheetPlan, editor: PackageEditor, part: str, other: Package, source: str) -> None:
    """Brings along the merges and links that lie wholly in the rows or columns that come back."""
    if not sheet.rows.restored and not sheet.columns.restored:
        return
    root, model = editor.xml(part), other.xml(source)
    for listing in ("mergeCells", "hyperlinks"):
        for entry in () if (found := child(model, listing)) is None else found:
            area = parse_area(entry.get("ref", "A1"))
            orders = ((sheet.rows, True), (sheet.columns, False))
            if not any(all(end in order.restored for end in area.span(is_row)) for order, is_row in orders):
                continue
            moved, own = sheet.area(area, from_other=True), child(root, listing)
            if moved and not any(
                moved.meets(parse_area(each.get("ref", "A1"))) for each in (() if own is None else own)
            ):
                copy = deepcopy(entry)
                copy.set("ref", str(moved))
                for key in [key for key in copy.attrib if str(key).endswith("/relationships}id")]:
                    copy.set(key, editor.import_relation(other, source, copy.get(key, ""), part))
                _listing(root, listing).append(copy)
                _count(_listing(root, listing))


def _change(editor: PackageEditor, part: str, change: Callable[[Element], None]) -> None:
    """A part that turns out to stay the same keeps its bytes."""
    before = etree.tostring(editor.xml(part))
    change(editor.xml(part))
    if etree.tostring(editor.xml(part)) != before:
        editor.edit(part)


def _follow(root: Element, sheet: SheetPlan, move: Mover) -> None:
    for element in [
        root,
        *(inner for each in root if local_name(each) != "sheetData" for inner in each.iter()),
    ]:
        name = local_name(element)
        if name in _WITH_FORMULAS and element.text:
            element.text = rewritten(element.text, move)
        for key in ("location", "fmlaLink", "fmlaRange", *(("val",) if name == "cfvo" else ())):
            if text := element.get(key):
                element.set(key, rewritten(text, move))
        if name == "sqref":
            element.text = _areas(element.text or "", sheet)
            if not element.text:
                _remove(element.getparent())
        elif name in _WITH_AREAS:
            _follow_areas(element, name, sheet)
        elif name in ("from", "to"):
            for corner, order in (
                (child(element, "row"), sheet.rows),
                (child(element, "col"), sheet.columns),
            ):
                if corner is not None and (span := order.span_of_today((int(corner.text or 0), 2**21))):
                    corner.text = str(span[0])
        elif name == "brk":
            order = sheet.rows if local_name(element.getparent()) == "rowBreaks" else sheet.columns
            if span := order.span_of_today((number(element, "id"), 2**21)):
                element.set("id", str(span[0]))


def _follow_areas(element: Element, name: str, sheet: SheetPlan) -> None:
    for key in ("ref", "sqref"):
        if not (text := element.get(key)):
            continue
        moved = _areas(text, sheet)
        if name == "table":
            old, new = parse_area(text), parse_area(moved or "A1")
            least = number(element, "headerRowCount", 1) + number(element, "totalsRowCount")
            if not moved or new.right - new.left != old.right - old.left or new.bottom - new.top < least:
                raise Refused(
                    _("This changes the columns of a table, or leaves it empty, so do it in Excel.")
                )
        if not moved or (name == "mergeCell" and ":" not in moved):
            _remove(element)
        else:
            element.set(key, moved)


def _areas(text: str, sheet: SheetPlan) -> str:
    spelled = []
    for each in text.split():
        area = parse_area(each)
        if moved := sheet.range(area):
            spelled.append(each if moved == area else _in_full(moved))
    return " ".join(spelled)


def _in_full(area: Area) -> str:
    first, last = (str(Area(*corner, *corner)) for corner in (area[:2], area[2:]))
    return first if first == last else f"{first}:{last}"


def _remove(element: Element | None) -> None:
    """Removes an entry, and the list that it leaves empty, which the schema does not allow."""
    if element is not None and (parent := element.getparent()) is not None:
        parent.remove(element)
        _count(parent)
        if not len(parent) and local_name(parent) in (
            *_LISTS,
            "conditionalFormattings",
            "sparklineGroups",
            "ext",
            "extLst",
        ):
            _remove(parent.getparent() if local_name(parent) == "sparklines" else parent)


def _count(listing: Element) -> None:
    if listing.get("count"):
        listing.set("count", str(len(listing)))


def _listing(root: Element, name: str) -> Element:
    if (found := child(root, name)) is None:
        found = etree.Element(f"{{{etree.QName(root).namespace}}}{name}")
        [each for each in root if local_name(each) in _ORDER[: _ORDER.index(name)]][-1].addnext(found)
    return found


def _old_shapes(data: bytes, sheet: SheetPlan, move: Mover) -> bytes:
    """The boxes of comments, and form controls. Their format is not always well-formed XML."""

    def shape(found: re.Match[bytes]) -> bytes:
        place = {kind: int(n) for _start, kind, n in _NOTE_PLACE.findall(found[0])}
        text = _FORM_FORMULA.sub(lambda each: each[1] + rewritten(each[2].decode(), move).encode(), found[0])
        if len(place) < 2:
            return text
        if not (cell := sheet.of_today((place[b"Row"], place[b"Column"]))):
            return b""
        down, across = cell[0] - place[b"Row"], cell[1] - place[b"Column"]

        def anchor(each: re.Match[bytes]) -> bytes:
            numbers = zip(each[2].split(b","), (across, 0, down, 0) * 2, strict=False)
            return (
                each[1] + b", ".join(b"%d" % max(int(n) + by, 0) for n, by in numbers)
                if down or across
                else each[0]
            )

        return _NOTE_ANCHOR.sub(
            anchor, _NOTE_PLACE.sub(lambda each: each[1] + b"%d" % cell[each[2] != b"Row"], text)
        )

    return _SHAPE.sub(shape, data)
