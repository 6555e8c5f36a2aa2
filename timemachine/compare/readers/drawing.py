"""DrawingML, which Word and PowerPoint share: text in shapes, tables, diagrams and charts."""

from timemachine.compare.content import Document
from timemachine.compare.readers.number_format import formatter
from timemachine.compare.readers.package import (
    Element,
    Package,
    all_text,
    attribute,
    child,
    descendants,
    local_name,
)


def paragraph_text(paragraph: Element) -> str:
    pieces = []
    for part in paragraph:
        name = local_name(part)
        if name == "br":
            pieces.append("\n")
        elif name == "AlternateContent":  # an equation
            pieces += [text.text or "" for text in descendants(child(part, "Choice"), "t")]
        # A slide's number and today's date change by themselves.
        elif name != "fld" or not attribute(part, "type").startswith(("slidenum", "datetime")):
            pieces += [text.text or "" for text in descendants(part, "t")]
    return "".join(pieces)


def add_graphic(document: Document, package: Package, part: str, element: Element) -> None:
    """Adds what a `blip`, `imagedata`, `relIds` (SmartArt) or `chart` element refers to."""
    name = local_name(element)
    if name in ("blip", "imagedata"):
        if target := next(
            filter(None, (package.target(part, element, key) for key in ("embed", "id", "link"))), ""
        ):
            document.add_picture(package.picture(target))
    elif (target := package.target(part, element, "dm" if name == "relIds" else "id")) in package:
        root = package.xml(target)
        for paragraph in descendants(root, "p"):
            document.add(paragraph_text(paragraph))
        _add_series(document, root)


def _add_series(document: Document, chart: Element) -> None:
    """A chart's numbers as a table, with a column for each series."""
    series = list(descendants(chart, "ser"))
    if not series:
        return
    columns = [_points(child(series[0], "cat")) or _points(child(series[0], "xVal"))]
    columns += [_points(child(one, "val")) or _points(child(one, "yVal")) for one in series]
    document.add_row(["", *(" ".join(map(all_text, descendants(child(one, "tx"), "v"))) for one in series)])
    for index in sorted({index for column in columns for index in column}):
        document.add_row([column.get(index, "") for column in columns])


def _points(source: Element | None) -> dict[int, str]:
    code = next(descendants(source, "formatCode"), None)
    points = {}
    for point in descendants(source, "pt"):
        text = all_text(child(point, "v"))
        points[int(attribute(point, "idx", "0"))] = text if code is None else formatter(all_text(code))(text)
    return points
