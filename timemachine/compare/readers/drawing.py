"""DrawingML, which Word and PowerPoint share: text in shapes, tables, diagrams and charts."""

from timemachine.compare.content import Document
from timemachine.compare.readers.extras import chart_kind, chart_kind_changed
from timemachine.compare.readers.package import (
    Element,
    Package,
    all_text,
    attribute,
    child,
    descendants,
    local_name,
)
from timemachine.compare.tables.number_format import formatter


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
        root, start = package.xml(target), len(document.paragraphs)
        names = [all_text(v) for one in descendants(root, "ser") for v in descendants(child(one, "tx"), "v")]
        for text in map(paragraph_text, descendants(root, "p")):
            if [text] != names:  # a sole series' name is the title too, whether or not the file says so
                document.add(text)
        _add_series(document, root)
        if kind := kind_of_chart(root):
            document.details[f"{chart_kind_changed()}\0{document.paragraphs[start : start + 2]}"] = kind


def kind_of_chart(root: Element) -> str:
    plot, kinds = child(root, "chart", "plotArea"), set()
    for element in () if plot is None else plot:
        if (name := local_name(element)).endswith("Chart"):
            is_upright = attribute(child(element, "barDir"), "val") == "col"
            kind = "column" if is_upright else name.removesuffix("Chart").removesuffix("3D")
            kinds.add(chart_kind(kind, attribute(child(element, "grouping"), "val").endswith("tacked")))
    return ", ".join(sorted(kinds))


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
