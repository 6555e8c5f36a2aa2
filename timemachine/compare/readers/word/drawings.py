"""Pictures, charts, shapes and text boxes in a Word file."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from timemachine.compare.content import Document
from timemachine.compare.flow.model import Atom, Role
from timemachine.compare.looks import Layout
from timemachine.compare.readers.drawing import add_graphic
from timemachine.compare.readers.embedded import add_embedded
from timemachine.compare.readers.package import (
    Element,
    all_text,
    attribute,
    child,
    descendants,
    local_name,
    number,
)
from timemachine.compare.readers.word.styles import points

if TYPE_CHECKING:
    from timemachine.compare.readers.word.docx import WordFile

_GRAPHICS = {"blip", "imagedata", "relIds", "chart"}
_EMU_PER_POINT = 12_700


def read_drawing(file: "WordFile", part: str, atom: Atom) -> None:
    """Makes `atom`, whose element is a drawing, an object with its text boxes and what it shows."""
    assert atom.element is not None
    shown, stories = Document(), []
    for element in contents(atom.element):
        name = local_name(element)
        if name == "txbxContent":
            stories.append(file.story(element, part))
        elif name == "textpath":  # WordArt and watermarks
            shown.add(attribute(element, "string"))
        elif name == "OLEObject" and (target := file.package.target(part, element)) in file.package:
            add_embedded(shown, file.package.read(target), target)
        elif name in _GRAPHICS:
            add_graphic(shown, file.package, part, element)
    file.flow.document.details |= shown.details
    for index in shown.pictures:
        shown.layouts[index] = Layout(frame=frame(atom.element))
    atom.role, atom.stories = Role.OBJECT, stories
    atom.is_compound = next(descendants(atom.element, "wgp", "wpc"), None) is not None
    atom.key = "\n".join([f"drawing {len(stories)}", *shown.keys()])
    atom.shown = shown if shown.paragraphs else None


def stack(atoms: list[Atom]) -> None:
    """Sorts floating drawings that follow each other from back to front, as LibreOffice does when it saves."""
    start = 0
    for floats, group in groupby(atoms.copy(), lambda atom: _height(atom) >= 0):
        found = list(group)
        if floats:
            atoms[start : start + len(found)] = sorted(found, key=_height)
        start += len(found)


def _height(atom: Atom) -> int:
    holder = next(descendants(atom.element, "inline", "anchor"), None) if atom.role is Role.OBJECT else None
    return number(holder, "relativeHeight", -1)


def contents(element: Element) -> Iterator[Element]:
    """The elements of a drawing, without those inside its text boxes, or those repeated for older programs."""
    name = local_name(element)
    yield element
    if name != "txbxContent":
        for inner in list(element)[:1] if name == "AlternateContent" else element:
            yield from contents(inner)


def frame(drawing: Element) -> str:
    """A drawing's size, crop and position, in points and per cent; "" for the old kind of drawing."""
    holder = next(descendants(drawing, "inline", "anchor"), None)
    if holder is None:
        return ""
    size = [points(attribute(child(holder, "extent"), key), _EMU_PER_POINT) for key in ("cx", "cy")]
    turn = points(attribute(next(descendants(holder, "xfrm"), None), "rot"), 60_000)
    rectangle = next(descendants(holder, "srcRect"), None)
    crop = [points(attribute(rectangle, side), 1000) for side in "ltrb"]
    place = [all_text(child(holder, axis)).strip() for axis in ("positionH", "positionV")]
    place = [
        f"{points(text, _EMU_PER_POINT):.0f}" if re.fullmatch(r"-?\d+", text) else text for text in place
    ]
    return ";".join(
        (" ".join(f"{n:.0f}" for n in size), " ".join(f"{n:.0f}" for n in crop), f"{place} {turn:.0f}")
    )
