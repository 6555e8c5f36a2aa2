"""What an Excel workbook holds besides its cells: links, rules, charts, names, macros and their kin."""

import re
from collections.abc import Iterator

from timemachine.compare.links import plain_address
from timemachine.compare.readers.drawing import kind_of_chart, paragraph_text
from timemachine.compare.readers.extras import (
    digest,
    embedded_digest,
    header_text,
    macro_digest,
)
from timemachine.compare.readers.package import (
    Element,
    Package,
    all_text,
    attribute,
    child,
    descendants,
    local_name,
    number,
)
from timemachine.compare.readers.sheets.xlsx_styles import Styles, is_true
from timemachine.compare.references import Area, cell_name, parse_area
from timemachine.compare.workbook import Detail, Sheet, Thing, Workbook
from timemachine.system.language import _

_PER_POINT = 12_700
_SHORTHAND_RULES = ("Text", "beginsWith", "endsWith", "Blanks", "Errors", "timePeriod")


def add_sheet_details(sheet: Sheet, package: Package, part: str, frame: Element, styles: Styles) -> None:
    details = sheet.extras
    details += [Detail(Thing.MERGE, area=_area(merge)) for merge in descendants(frame, "mergeCell")]
    for link in descendants(frame, "hyperlink"):
        outside, inside = package.target(part, link), attribute(link, "location")
        address = outside + "#" + inside if outside and inside else outside
        details.append(Detail(Thing.LINK, "", _area(link), plain_address(address), "" if outside else inside))
    details += _validations(frame)
    details += _conditional_formats(frame, styles)
    details += _settings(frame, styles)
    for line in descendants(frame, "sparkline"):
        details += [
            Detail(Thing.SPARKLINE, area=area, formula=all_text(child(line, "f"))) for area in _areas(line)
        ]
    for table in map(package.xml, package.related(part, "table")):
        area = _area(table)
        details.append(Detail(Thing.TABLE, attribute(table, "displayName"), area))
        if number(table, "headerRowCount", 1):
            sheet.table_headings.append(area._replace(bottom=area.top))
    for pivot in map(package.xml, package.related(part, "pivotTable")):
        sheet.pivots.append(_area(child(pivot, "location")))
        fields = [
            attribute(field, "x") or attribute(field, "fld") + attribute(field, "subtotal", "sum")
            for field in descendants(pivot, "field", "pageField", "dataField")
            if attribute(field, "x") != "-2"  # where the values go, which only some programs state
        ]
        details.append(Detail(Thing.PIVOT, attribute(pivot, "name"), digest=" ".join(fields)))
    for drawing in package.related(part, "drawing"):
        details += _drawings(package, drawing)
    for embedded in package.related(part, "oleObject") + package.related(part, "package"):
        details.append(Detail(Thing.EMBEDDED, digest=embedded_digest(package.read(embedded))))


def add_book_details(workbook: Workbook, package: Package, main: str, root: Element) -> None:
    for entry in descendants(root, "definedName"):
        name, formula = attribute(entry, "name"), all_text(entry)
        index = number(entry, "localSheetId", len(workbook.sheets))
        details = workbook.sheets[index].extras if index < len(workbook.sheets) else workbook.extras
        if name in ("_xlnm.Print_Area", "_xlnm.Print_Titles"):
            details.append(Detail(Thing.PRINT_AREA, formula=formula, digest=name))
        elif not name.startswith("_xl") and ".wvu." not in name and not is_true(entry, "hidden"):
            details.append(Detail(Thing.NAME, name, formula=formula))
    for part in package.related(main, "vbaProject"):
        workbook.extras.append(Detail(Thing.MACROS, digest=macro_digest(package.read(part))))
    for part in package.related(main, "externalLink"):
        for relation in list(package.relations(part).values())[:1]:
            file_name = re.split(r"[/\\]", relation.target)[-1]
            workbook.extras.append(Detail(Thing.OUTSIDE_SOURCE, text=file_name))
    for part in package.related(main, "connections"):
        for source in descendants(package.xml(part), "dbPr", "webPr", "textPr"):
            text = attribute(source, "command") or attribute(source, "url") or attribute(source, "sourceFile")
            workbook.extras.append(Detail(Thing.OUTSIDE_SOURCE, text=text))
    if attribute(child(root, "calcPr"), "calcMode") == "manual":
        workbook.extras.append(Detail(Thing.MANUAL_CALCULATION))
    lock = child(root, "workbookProtection")
    if is_true(lock, "lockStructure"):
        workbook.extras.append(Detail(Thing.PROTECTION))


def _area(element: Element | None) -> Area:
    return parse_area(attribute(element, "ref"))


def _areas(element: Element | None) -> list[Area]:
    return list(map(parse_area, (attribute(element, "sqref") or all_text(child(element, "sqref"))).split()))


def _validations(frame: Element) -> Iterator[Detail]:
    for rule in descendants(frame, "dataValidation"):
        kind = attribute(rule, "type", "none")
        bounds = [all_text(child(rule, "formula1")), all_text(child(rule, "formula2"))]
        operator = "" if kind in ("list", "custom", "none") else attribute(rule, "operator", "between")
        formula = "" if kind == "none" else ", ".join(bounds[: 2 if operator.endswith("etween") else 1])
        messages = " ".join(filter(None, (attribute(rule, "prompt"), attribute(rule, "error"))))
        thing = Thing.DROP_DOWN if kind == "list" else Thing.VALIDATION
        for area in _areas(rule) if formula or messages else ():
            yield Detail(thing, "", area, messages, formula, digest=kind + operator)


def _conditional_formats(frame: Element, styles: Styles) -> Iterator[Detail]:
    for group in descendants(frame, "conditionalFormatting"):
        for rule in descendants(group, "cfRule"):
            kind = attribute(rule, "type")
            if kind == "dataBar" and attribute(rule, "id"):  # only adds to a rule that is listed already
                continue
            formula = ", ".join(map(all_text, descendants(rule, "formula", "f")))
            key = [kind, attribute(rule, "operator") if kind == "cellIs" else ""]
            key += [styles.conditional_key(number(rule, "dxfId"))] if attribute(rule, "dxfId") else []
            key += [styles.colour(colour)[1::2] for colour in descendants(child(rule, "colorScale"), "color")]
            key += [attribute(rule, "rank")] if kind == "top10" else []
            if kind.endswith(_SHORTHAND_RULES):  # each program spells these formulas its own way
                formula = ""
            for area in _areas(group):
                text = attribute(rule, "text") or attribute(rule, "timePeriod")
                yield Detail(Thing.CONDITIONAL_FORMAT, "", area, text, formula, digest=" ".join(key))


def _settings(frame: Element, styles: Styles) -> Iterator[Detail]:
    printed = child(frame, "headerFooter")
    pages = (
        ["odd"]
        + ["even"] * is_true(printed, "differentOddEven")
        + ["first"] * is_true(printed, "differentFirst")
    )
    for thing, name in ((Thing.HEADER, "Header"), (Thing.FOOTER, "Footer")):
        texts = " ".join(all_text(child(printed, page + name)) for page in pages)
        if text := header_text(texts):
            yield Detail(thing, text=text)
    if attribute(child(frame, "pageSetup"), "orientation") == "landscape":
        yield Detail(Thing.PAGE_SETUP, text=_("landscape"))
    if is_true(child(frame, "sheetPr", "pageSetUpPr"), "fitToPage"):
        yield Detail(Thing.PAGE_SETUP, text=_("fit to page"))
    for entry in descendants(child(frame, "rowBreaks"), "brk"):
        yield Detail(Thing.PAGE_BREAK, area=Area(number(entry, "id"), 0, number(entry, "id"), 0))
    if (margins := child(frame, "pageMargins")) is not None:
        inches = [float(attribute(margins, edge) or 0) for edge in ("left", "right", "top", "bottom")]
        yield Detail(Thing.MARGINS, measures=tuple(inch * 72 for inch in inches))
    pane = child(frame, "sheetViews", "sheetView", "pane")
    if attribute(pane, "state").startswith("frozen"):
        yield Detail(Thing.FROZEN_PANES, text=cell_name(number(pane, "ySplit"), number(pane, "xSplit")))
    if (colour := styles.colour(child(frame, "sheetPr", "tabColor"))) not in ("", "#ffffff"):
        yield Detail(Thing.TAB_COLOUR, digest=colour[1::2])
    if is_true(child(frame, "sheetProtection"), "sheet"):
        yield Detail(Thing.PROTECTION)
    if (found := child(frame, "autoFilter")) is not None and attribute(found, "ref"):
        area = _area(found)
        yield Detail(Thing.FILTER, area=area._replace(bottom=area.top))


def _drawings(package: Package, part: str) -> Iterator[Detail]:
    for anchor in descendants(package.xml(part), "twoCellAnchor", "oneCellAnchor", "absoluteAnchor"):
        if local_name(anchor.getparent()) == "Fallback":
            continue
        row, column = (int(all_text(child(anchor, "from", name)) or 0) for name in ("row", "col"))
        area = Area(row, column, row, column)
        size = next((extent for extent in descendants(anchor, "ext") if number(extent, "cx")), None)
        points = () if size is None else (number(size, "cx") / _PER_POINT, number(size, "cy") / _PER_POINT)
        for element in descendants(anchor, "chart", "pic", "sp", "cxnSp"):
            if local_name(element) == "chart":
                if (target := package.target(part, element)) in package:
                    yield _chart(package.xml(target), area)
            elif local_name(element) == "pic":
                blip = child(element, "blipFill", "blip")
                data = package.picture(
                    package.target(part, blip, "embed") or package.target(part, blip, "link")
                )
                crop = [round(number(child(element, "blipFill", "srcRect"), edge) / 2000) for edge in "ltrb"]
                yield Detail(
                    Thing.PICTURE, area=area, digest=digest(data), variety=str(crop), measures=points
                )
            else:
                text = _words(element)
                yield Detail(Thing.TEXT_BOX if text else Thing.SHAPE, area=area, text=text)


def _words(element: Element | None) -> str:
    return " ".join(" ".join(map(paragraph_text, descendants(element, "p"))).split())


def _chart(root: Element, area: Area) -> Detail:
    plot = child(root, "chart", "plotArea")
    ranges = [all_text(f) for source in descendants(plot, "val", "yVal") for f in descendants(source, "f")]
    labels = [all_text(f) for source in descendants(plot, "cat", "xVal") for f in descendants(source, "f")]
    titles = [_words(title) for title in descendants(root, "title")]
    # What was typed into the chart itself: the names of series, fixed numbers, and the ends of an axis.
    typed = [all_text(child(series, "tx", "v")) for series in descendants(plot, "ser")]
    typed += [
        all_text(v) for source in descendants(plot, "numLit", "strLit") for v in descendants(source, "v")
    ]
    typed += [f"{float(attribute(end, 'val') or 0):g}" for end in descendants(plot, "min", "max")]
    formula = ", ".join(dict.fromkeys(labels + ranges))
    title, variety = ", ".join(filter(None, titles)), kind_of_chart(root)
    return Detail(Thing.CHART, "", area, title, formula, variety, " ".join(filter(None, typed)))
