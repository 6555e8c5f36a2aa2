"""The slides of a PowerPoint presentation, with their text, tables, pictures and notes."""

from functools import cache
from pathlib import Path

from msgspec.structs import replace

from timemachine.compare.content import Document, SlideDetails
from timemachine.compare.links import plain_address
from timemachine.compare.looks import Cell, Layout, Row
from timemachine.compare.readers.drawing import add_graphic, paragraph_text
from timemachine.compare.readers.embedded import add_embedded
from timemachine.compare.readers.equations import linear_form
from timemachine.compare.readers.extras import macro_digest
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
from timemachine.compare.readers.slides.styles import Template, alignment, frame, is_title, placeholder
from timemachine.compare.rich_text import RichText
from timemachine.compare.values import Style
from timemachine.system.language import _

_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_BULLETS = ("buNone", "buChar", "buAutoNum", "buBlip")


def read_pptx(path: Path) -> Document:
    document = Document(formatted=True)
    with Package(path) as package:
        main = package.main_part()
        presentation = package.xml(main)
        template_of = cache(lambda layout: Template(package, layout, presentation))
        for entry in descendants(child(presentation, "sldIdLst"), "sldId"):
            part = package.target(main, entry)
            template = template_of(next(iter(package.related(part, "slideLayout")), "none"))
            _add_slide(document, package, part, template)
        size = [round(number(child(presentation, "sldSz"), key) / 127_000) for key in ("cx", "cy")]
        document.details[_("The size of the slides changed.")] = str(size)
        macros = [macro_digest(package.read(each)) for each in package.related(main, "vbaProject")]
        document.details[_("The macros changed.")] = str(macros)
    return document


def _add_slide(document: Document, package: Package, part: str, template: Template) -> None:
    slide = package.xml(part)
    document.start_slide(hidden=_is_off(slide, "show"))
    page = _Page(document, package, part, template)
    tree = child(slide, "cSld", "spTree")
    for shape in sorted(
        [*descendants(child(slide, "cSld"), "bg"), *([] if tree is None else tree)],
        key=lambda each: not is_title(each),
    ):
        page.add(shape)
    # What a layout or master puts on each of its slides. Its placeholders hold only prompts.
    pages = zip((slide, template.layout), (template.layout, template.master), template.parts, strict=True)
    for above, shared, shared_part in pages:
        if _is_off(above, "showMasterSp"):
            break
        for shape in descendants(shared, "sp"):
            if placeholder(shape) is None:
                _Page(document, package, shared_part, template).add(shape)
    document.add_section(_("Notes"), _speaker_notes(package, part))
    document.add_section(_("Comments"), _comments(package, part))
    document.add_links(
        sorted(link.target for link in package.relations(part).values() if link.role == "hyperlink")
    )
    page.details.background = template.background(slide)
    effects = (local_name(effect) for each in descendants(slide, "transition") for effect in each)
    page.details.transition = next(effects, "")
    page.details.animations = sum(bool(attribute(each, "presetClass")) for each in descendants(slide, "cTn"))
    document.slide_details.append(page.details)


def _is_off(element: Element | None, name: str) -> bool:
    return attribute(element, name) in ("0", "false")


class _Page:
    """Adds the shapes of one slide, layout or master to a Document."""

    def __init__(self, document: Document, package: Package, part: str, template: Template) -> None:
        self._document, self._package, self._part, self._template = document, package, part, template
        self.details = SlideDetails()

    def add(self, element: Element) -> None:
        document, name, start = self._document, local_name(element), len(self._document.paragraphs)
        if name == "txBody":
            self._text(document, element)
        elif name == "tbl":
            self._table(element)
        elif name in ("blip", "relIds", "chart"):
            add_graphic(document, self._package, self._part, element)
        elif name == "oleObj" and (target := self._package.target(self._part, element)) in self._package:
            add_embedded(document, self._package.read(target), target)
        # The picture of an embedded file only stands in for it.
        is_read = name in ("txBody", "tbl") or (name == "oleObj" and len(document.paragraphs) > start)
        for inner in [] if is_read else list(element)[: 1 if name == "AlternateContent" else None]:
            self.add(inner)
        is_grouped = local_name(element.getparent()) == "grpSp"  # programs measure those in different ways
        if name == "pic" and start in document.pictures and not is_grouped:
            shapes = self._template.inherited(element)
            document.layouts[start] = Layout(frame=frame(shapes, child(element, "blipFill")))
        elif name in ("sp", "cxnSp", "graphicFrame") and start not in document.pictures:
            lines = document.paragraphs[start:]
            if lines or placeholder(element) is None:
                is_turned = number(child(element, "spPr", "xfrm"), "rot") or name != "sp"
                place = "" if is_grouped else frame(self._template.inherited(element))
                # A table's or a text's height follows its words.
                place = (
                    ("" if is_turned and not lines else place.rpartition(";")[2])
                    if lines or is_turned
                    else place
                )
                self.details.add_shape(lines, place, self._template.fill(element))

    def _table(self, table: Element) -> None:
        first = len(self._document.paragraphs)
        for row in table.iterchildren("{*}tr"):
            cells, shapes = [], []
            for cell in row.iterchildren("{*}tc"):
                if attribute(cell, "hMerge") not in ("1", "true"):
                    cells.append(Document())
                    self._text(cells[-1], child(cell, "txBody"), in_table=True)
                    is_merged = attribute(cell, "vMerge") in ("1", "true")
                    fill = self._template.colour(child(cell, "tcPr", "solidFill"))
                    shapes.append(
                        Cell(max(number(cell, "gridSpan", 1), 1), is_merged, fill.replace("FFFFFF", ""))
                    )
            self._document.add_cells(cells, Row(shapes, size=len(cells)))
        if first in self._document.rows:
            self._document.rows[first] = replace(self._document.rows[first], first=True)

    def _text(self, document: Document, body: Element | None, in_table: bool = False) -> None:
        shape = None if body is None or in_table else body.getparent()
        shapes, counters = [] if shape is None else self._template.inherited(shape), Counters()
        for paragraph in descendants(body, "p"):
            own = child(paragraph, "pPr")
            settings = self._template.paragraph_settings(shapes, own)
            text, level = self._rich(paragraph, settings, shape), number(own, "lvl")
            bullet = next(
                (found for each in settings for found in each if local_name(found) in _BULLETS), None
            )
            style, prefix = Style.BODY, ""
            if shape is not None and is_title(shape):
                style = Style.HEADING_2
            elif bullet is not None and local_name(bullet) == "buAutoNum" and text.text.strip():
                value = counters.advance(level, number(bullet, "startAt", 1))
                style, prefix = (
                    Style.LIST_ITEM,
                    numeral(value, _NUMERALS.get(attribute(bullet, "type")[:7], "1")) + ". ",
                )
            elif bullet is not None and local_name(bullet) != "buNone":
                style, prefix = Style.LIST_ITEM, BULLET
            layout = Layout(alignment(settings), level + 1 if prefix else 0, prefix not in ("", BULLET))
            document.add(text, style, prefix, layout)

    def _rich(self, paragraph: Element, settings: list[Element], shape: Element | None) -> RichText:
        text = RichText()
        for part in paragraph:
            name, own = local_name(part), child(part, "rPr")
            if name == "br":
                text.add("\n")
            elif name in ("m", "AlternateContent"):
                look = replace(self._template.look(None, settings, shape), equation=True)
                text.add(" ".join(map(linear_form, descendants(part, "oMath"))), look)
            # A slide's number and today's date change by themselves.
            elif name == "r" or (
                name == "fld" and not attribute(part, "type").startswith(("slidenum", "datetime"))
            ):
                look = self._template.look(own, settings, shape)
                if link := self._package.target(self._part, child(own, "hlinkClick")):
                    look = replace(look, link=plain_address(link), underline=True, colour="")
                text.add(all_text(child(part, "t")), look)
        return text


def _speaker_notes(package: Package, part: str) -> Document:
    notes = Document()
    for shape in descendants(package.related_xml(part, "notesSlide"), "sp"):
        if attribute(placeholder(shape), "type", "body") == "body":
            for paragraph in descendants(shape, "p"):
                notes.add(paragraph_text(paragraph))
    return notes


def _comments(package: Package, part: str) -> Document:
    comments = Document()
    for listing in package.related(part, "comments"):
        for element in descendants(package.xml(listing), "text", "p"):
            comments.add(all_text(element) if local_name(element) == "text" else paragraph_text(element))
    return comments
