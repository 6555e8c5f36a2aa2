"""What an OpenDocument spreadsheet holds besides its cells: links, rules, charts, names and their kin."""

import re
from collections.abc import Iterator

from timemachine.compare.links import plain_address
from timemachine.compare.readers.extras import digest
from timemachine.compare.readers.opendocument.drawings import is_drawing, kind_of_chart
from timemachine.compare.readers.opendocument.styles import points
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
from timemachine.compare.references import Area, parse_area
from timemachine.compare.workbook import Detail, Thing

_REFERENCE = re.compile(r'"[^"]*"|\[\$?([^\]]*?)\.(\$?[A-Z]*\$?\d*)(?::[^\]]*?\.(\$?[A-Z]*\$?\d*))?\]|;')


def familiar(formula: str) -> str:
    """From of:=SUM([$Costs.B2:.B9];1) to =SUM(Costs!B2:B9,1)."""

    body = formula.partition("=")[2]
    if '"' not in body and body.count("[") == body.count("[."):  # the usual case, and much quicker
        return "=" + body.replace("[.", "").replace(":.", ":").replace("]", "").replace(";", ",")

    def rewritten(found: re.Match[str]) -> str:
        if found[2] is None:
            return "," if found[0] == ";" else found[0]
        return (found[1] and found[1] + "!") + found[2] + (":" + found[3] if found[3] else "")

    return "=" + _REFERENCE.sub(rewritten, body)


def _addresses(text: str) -> str:
    """From "Costs.B2:Costs.B9 Costs.A1" to "Costs!B2:B9, Costs!A1"."""
    return ", ".join(familiar(f"=[{each}]")[1:] for each in re.findall(r"(?:'[^']*'|\S)+", text))


def cell_details(package: Package, cell: Element, area: Area, rules: dict[str, Element]) -> Iterator[Detail]:
    rows, columns = number(cell, "number-rows-spanned", 1), number(cell, "number-columns-spanned", 1)
    if rows * columns > 1:
        yield Detail(
            Thing.MERGE, area=Area(area.top, area.left, area.top + rows - 1, area.left + columns - 1)
        )
    if (rule := rules.get(attribute(cell, "content-validation-name"))) is not None:
        condition = attribute(rule, "condition").partition(":")[2]
        listed = re.fullmatch(r"cell-content-is-in-list\((.*)\)", condition)
        formula = familiar("=" + (listed[1] if listed else condition))[1:]
        yield Detail(Thing.DROP_DOWN if listed else Thing.VALIDATION, area=area, formula=formula)
    for paragraph in cell.iterchildren("{*}p"):
        for link in descendants(paragraph, "a"):
            yield Detail(Thing.LINK, area=area, text=plain_address(attribute(link, "href")))
    for shape in filter(is_drawing, cell):
        yield _drawing(package, shape, area)


def sheet_details(package: Package, table: Element, shared: Element | None, page: str) -> Iterator[Detail]:
    shapes = child(table, "shapes")
    yield from (_drawing(package, shape, None) for shape in ([] if shapes is None else shapes))
    yield from names(table)
    for group in descendants(table, "conditional-format"):
        rules = [attribute(each, "value") or local_name(each) for each in group]
        for address in _addresses(attribute(group, "target-range-address")).split(", "):
            area = parse_area(address.rpartition("!")[2])
            yield Detail(Thing.CONDITIONAL_FORMAT, area=area, formula=familiar("=" + ", ".join(rules))[1:])
    if attribute(table, "protected") == "true":
        yield Detail(Thing.PROTECTION)
    if ranges := attribute(table, "print-ranges"):
        yield Detail(Thing.PRINT_AREA, formula=_addresses(ranges))
    master = next(
        (each for each in descendants(shared, "master-page") if attribute(each, "name") == page), None
    )
    for thing, name in ((Thing.HEADER, "header"), (Thing.FOOTER, "footer")):
        if attribute(part := child(master, name), "display") != "false":
            # Only what was typed: fields show the date or the page.
            typed = (
                piece
                for each in descendants(part, "p", "span")
                for piece in (each.text, *(i.tail for i in each))
            )
            if text := " ".join(" ".join(filter(None, typed)).split()):
                yield Detail(thing, text=text)


def names(holder: Element | None) -> Iterator[Detail]:
    listing = child(holder, "named-expressions")
    for each in [] if listing is None else listing:
        expression = attribute(each, "expression")
        formula = familiar(expression if "=" in expression else "=" + expression)[1:]
        yield Detail(
            Thing.NAME,
            attribute(each, "name"),
            formula=formula or _addresses(attribute(each, "cell-range-address")),
        )


def _drawing(package: Package, shape: Element, area: Area | None) -> Detail:
    size = points(attribute(shape, "width")), points(attribute(shape, "height"))
    first = next(iter(shape), None)
    part = attribute(first, "href").rstrip("/")
    if first is not None and local_name(first) == "image":
        return Detail(Thing.PICTURE, area=area, digest=digest(package.picture(part)), measures=size)
    if part + "/content.xml" in package:
        root = package.xml(part + "/content.xml")
        if not (kind := kind_of_chart(root)):
            return Detail(Thing.EMBEDDED, area=area, digest=digest(all_text(root).encode()))
        title = ", ".join(all_text(each).strip() for each in descendants(root, "title"))
        ranges = " ".join(
            attribute(each, "values-cell-range-address") for each in descendants(root, "series")
        )
        return Detail(Thing.CHART, "", area, title, _addresses(ranges), kind)
    text = " ".join(" ".join(map(all_text, descendants(shape, "p"))).split())
    return Detail(Thing.TEXT_BOX if text else Thing.SHAPE, area=area, text=text)
