"""PowerPoint presentations."""

from functools import cache, partial
from pathlib import Path

from timemachine.compare.content import Document
from timemachine.compare.readers.drawing import add_graphic, paragraph_text
from timemachine.compare.readers.numbering import BULLET, Counters, numeral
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
from timemachine.compare.values import Style
from timemachine.system.language import _

_TITLES = ("title", "ctrTitle")
_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def read_pptx(path: Path) -> Document:
    document = Document()
    with Package(path) as package:
        main = package.main_part()
        template_text = cache(partial(_template_text, package))
        for entry in descendants(child(package.xml(main), "sldIdLst"), "sldId"):
            part = package.target(main, entry)
            slide = package.xml(part)
            document.start_slide(hidden=_is_off(slide, "show"))
            shapes = list(descendants(child(slide, "cSld"), "bg"))
            tree = child(slide, "cSld", "spTree")
            shapes += [] if tree is None else list(tree)
            for shape in sorted(shapes, key=lambda shape: _placeholder(shape) not in _TITLES):
                _add_shape(document, package, part, shape)
            if not _is_off(slide, "showMasterSp"):
                for layout in package.related(part, "slideLayout"):
                    document.extend(template_text(layout))
            document.add_section(_("Notes"), _speaker_notes(package, part))
            document.add_section(_("Comments"), _comments(package, part))
            links = package.relations(part).values()
            document.add_links(sorted(link.target for link in links if link.role == "hyperlink"))
    return document


def _is_off(element: Element, name: str) -> bool:
    return attribute(element, name) in ("0", "false")


def _placeholder(shape: Element) -> str | None:
    found = child(shape, "nvSpPr", "nvPr", "ph")
    return None if found is None else attribute(found, "type", "body")


def _add_shape(document: Document, package: Package, part: str, shape: Element) -> None:
    name = local_name(shape)
    if name == "txBody":
        parent = shape.getparent()
        _add_text(document, shape, None if parent is None else _placeholder(parent))
    elif name == "tr":
        document.add_row(
            [" ".join(map(paragraph_text, descendants(c, "p"))) for c in descendants(shape, "tc")]
        )
    elif name in ("blip", "relIds", "chart"):
        add_graphic(document, package, part, shape)
    else:
        for inner in list(shape)[:1] if name == "AlternateContent" else shape:
            _add_shape(document, package, part, inner)


def _add_text(document: Document, body: Element, placeholder: str | None) -> None:
    counters = Counters()
    for paragraph in descendants(body, "p"):
        text, settings = paragraph_text(paragraph), child(paragraph, "pPr")
        numbered = child(settings, "buAutoNum")
        if placeholder in _TITLES:
            document.add(text, Style.HEADING_2)
        elif numbered is not None and text.strip():
            value = counters.advance(number(settings, "lvl"), number(numbered, "startAt", 1))
            like = _NUMERALS.get(attribute(numbered, "type")[:7], "1")
            document.add(text, Style.LIST_ITEM, numeral(value, like) + ". ")
        elif child(settings, "buChar") is not None or (
            placeholder == "body" and child(settings, "buNone") is None
        ):
            document.add(text, Style.LIST_ITEM, BULLET)
        else:
            document.add(text)


def _template_text(package: Package, part: str) -> Document:
    """Text that a layout or master puts on each of its slides. Placeholders hold only prompts."""
    document = Document()
    template = package.xml(part)
    for shape in descendants(template, "sp"):
        if _placeholder(shape) is None and (body := child(shape, "txBody")) is not None:
            _add_text(document, body, None)
    if not _is_off(template, "showMasterSp") and local_name(template) == "sldLayout":
        for master in package.related(part, "slideMaster"):
            document.extend(_template_text(package, master))
    return document


def _speaker_notes(package: Package, part: str) -> Document:
    notes = Document()
    for shape in descendants(package.related_xml(part, "notesSlide"), "sp"):
        if _placeholder(shape) in ("body", None) and (body := child(shape, "txBody")) is not None:
            _add_text(notes, body, None)
    return notes


def _comments(package: Package, part: str) -> Document:
    comments = Document()
    for listing in package.related(part, "comments"):
        for element in descendants(package.xml(listing), "text", "p"):
            comments.add(all_text(element) if local_name(element) == "text" else paragraph_text(element))
    return comments
