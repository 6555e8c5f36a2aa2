"""Pictures, text boxes, charts and equations in an OpenDocument file."""

import base64
import re
from typing import TYPE_CHECKING

from msgspec.structs import replace

from timemachine.compare.content import Document
from timemachine.compare.flow.model import Atom, Story
from timemachine.compare.readers.embedded import add_embedded
from timemachine.compare.readers.equations import linear_form
from timemachine.compare.readers.extras import chart_kind, chart_kind_changed
from timemachine.compare.readers.opendocument.styles import points
from timemachine.compare.readers.package import Element, all_text, attribute, child, descendants, local_name

if TYPE_CHECKING:
    from timemachine.compare.readers.opendocument.blocks import BlockReader

_SHAPES = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"


def is_drawing(element: Element) -> bool:
    return str(element.tag).startswith(_SHAPES)


def style_of(shape: Element) -> tuple[str, str]:
    """The family and name of a shape's style."""
    own = shape.get(_SHAPES + "style-name")
    return ("graphic", own) if own else ("presentation", attribute(shape, "style-name"))


def place_of(shape: Element) -> str:
    x, y, width, height = (points(attribute(shape, key)) for key in ("x", "y", "width", "height"))
    return f"{width:.0f} {height:.0f};;{x:.0f} {y:.0f}"


def read_drawing(reader: "BlockReader", atom: Atom) -> None:
    """Gives `atom`, whose element is a drawing, its text boxes and what it shows."""
    assert atom.element is not None
    shown, stories = Document(), list[Story]()
    _read_shape(reader, atom.element, atom, shown, stories)
    reader.details |= shown.details
    atom.stories, atom.shown = stories, shown if shown.paragraphs else None
    atom.key = "\n".join([f"drawing {len(stories)}", *shown.keys()])


def _read_shape(
    reader: "BlockReader", shape: Element, atom: Atom, shown: Document, stories: list[Story]
) -> None:
    name, first = local_name(shape), next(iter(shape), None)
    if name in ("g", "a"):
        for inner in filter(is_drawing, shape):
            _read_shape(reader, inner, atom, shown, stories)
    elif name != "frame" or first is None or local_name(first) == "table":
        if next(descendants(shape, "p", "h"), None) is not None:
            story = reader.story(shape, style_of(shape))
            story.blocks = [each for each in story.blocks if each.properties is not None or each.stories]
            stories.append(story)
    # What follows the first thing in a frame is only a stand-in for it.
    elif local_name(first) == "text-box":
        stories.append(reader.story(first, style_of(shape)))
    elif local_name(first) == "image":
        inline = all_text(child(first, "binary-data"))
        data = base64.b64decode(inline) if inline else reader.package.picture(attribute(first, "href"))
        crop = (
            re.findall(r"-?[\d.]+\w+", reader.styles.of(*style_of(shape)).get("graphic clip", ""))
            or ["0"] * 4
        )
        shown.add_picture(
            data, place_of(shape).replace(";;", f";{' '.join(f'{points(n):.0f}' for n in crop)};")
        )
        if all_text(child(first, "p")).strip():
            stories.append(reader.story(first, style_of(shape)))
    elif (part := attribute(first, "href").rstrip("/")) + "/content.xml" in reader.package:
        _read_object(reader.package.xml(part + "/content.xml"), atom, shown)
    elif part and part in reader.package:
        add_embedded(shown, reader.package.read(part), part)


def _read_object(root: Element, atom: Atom, shown: Document) -> None:
    """An equation, or the titles and numbers of a chart or a sheet."""
    if local_name(root) == "math":
        atom.text, atom.look = linear_form(root), replace(atom.look, equation=True)
        return
    start = len(shown.paragraphs)
    for element in descendants(child(root, "body"), "title", "subtitle", "table-row"):
        if local_name(element) == "table-row":
            shown.add_row([" ".join(map(all_text, cell.iterchildren("{*}p"))) for cell in element])
        else:
            shown.add(" ".join(map(all_text, descendants(element, "p"))))
    if kind := kind_of_chart(root):
        shown.details[f"{chart_kind_changed()}\0{shown.paragraphs[start : start + 1]}"] = kind


def kind_of_chart(root: Element) -> str:
    chart = child(root, "body", "chart", "chart")
    if chart is None:
        return ""
    style = attribute(child(chart, "plot-area"), "style-name")
    settings = next(
        (
            child(each, "chart-properties")
            for each in descendants(root, "style")
            if attribute(each, "name") == style
        ),
        None,
    )
    kind = attribute(chart, "class").removeprefix("chart:")
    if kind == "bar" and attribute(settings, "vertical") != "true":
        kind = "column"
    is_stacked = "true" in (attribute(settings, "stacked"), attribute(settings, "percentage"))
    return chart_kind({"circle": "pie", "ring": "doughnut"}.get(kind, kind), is_stacked)
