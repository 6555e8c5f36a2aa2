"""OpenDocument presentations."""

from pathlib import Path

from timemachine.compare.content import Document, SlideDetails
from timemachine.compare.flow.display import SlideText
from timemachine.compare.flow.model import Atom, Block, Role
from timemachine.compare.readers.opendocument.blocks import BlockReader
from timemachine.compare.readers.opendocument.drawings import is_drawing, place_of, read_drawing, style_of
from timemachine.compare.readers.opendocument.styles import Styles, check_unlocked
from timemachine.compare.readers.opendocument.text import CONTENT, SHARED, macro_details
from timemachine.compare.readers.package import (
    Element,
    Package,
    all_text,
    attribute,
    child,
    descendants,
    local_name,
)
from timemachine.compare.values import Style
from timemachine.system.language import _


def read_odp(path: Path) -> Document:
    document = Document(formatted=True)
    with Package(path) as package:
        check_unlocked(package)
        content, shared = package.xml(CONTENT), package.xml(SHARED) if SHARED in package else None
        reader = BlockReader(package, CONTENT, Styles(shared, content))
        of_masters = BlockReader(package, SHARED, Styles(shared, shared))
        masters = {attribute(page, "name"): page for page in descendants(shared, "master-page")}
        footers = {attribute(d, "name"): all_text(d) for d in descendants(content, "footer-decl")}
        for page in descendants(child(content, "body"), "page"):
            look = reader.styles.of("drawing-page", attribute(page, "style-name"))
            document.start_slide(hidden=look.get("drawing-page visibility") == "hidden")
            text, details = SlideText(document), SlideDetails()
            for shape in sorted(page, key=lambda shape: attribute(shape, "class") != "title"):
                start = len(document.paragraphs)
                text.add(_blocks(reader, shape))
                if attribute(shape, "class") == "title":
                    document.styles |= dict.fromkeys(range(start, len(document.paragraphs)), Style.HEADING_2)
                if is_drawing(shape) and start not in document.pictures and not attribute(shape, "class"):
                    fill = reader.styles.of(*style_of(shape)).get("graphic fill-color", "")
                    details.add_shape(document.paragraphs[start:], place_of(shape), fill)
            for shape in masters.get(attribute(page, "master-page-name"), ()):
                if not attribute(shape, "class") and all_text(shape).strip():
                    text.add(_blocks(of_masters, shape))
            document.add(footers.get(attribute(page, "use-footer-name"), ""))
            notes = Document()
            for shape in descendants(child(page, "notes"), "frame"):
                SlideText(notes).add(_blocks(reader, shape))
            document.add_section(_("Notes"), notes)
            text.finish()
            details.background = str(
                [look.get("drawing-page " + key) for key in ("fill-color", "fill-image-name")]
            )
            details.transition = look.get("drawing-page type", "")
            document.slide_details.append(details)
        document.details |= reader.details | macro_details(package)
    return document


def _blocks(reader: BlockReader, shape: Element) -> list[Block]:
    if local_name(shape) == "annotation":
        author = all_text(child(shape, "creator"))
        atom = Atom(Role.COMMENT, shape, stories=[reader.story(shape)], label=author)
    elif is_drawing(shape) and attribute(shape, "class") != "page-number":
        read_drawing(reader, atom := Atom(Role.OBJECT, shape))
    else:
        return []
    return [Block(Role.PARAGRAPH, shape, atoms=[atom])]
