"""What users see of a Word file that has no place in its text, such as margins, shapes and macros."""

import hashlib
from collections.abc import Iterable, Iterator

from timemachine.compare.flow.model import Atom, Block, Flow, Role, walk
from timemachine.compare.readers.package import (
    Element,
    Package,
    all_text,
    attribute,
    child,
    descendants,
    local_name,
)
from timemachine.compare.readers.word.drawings import contents, frame
from timemachine.compare.readers.word.styles import points
from timemachine.system.language import _

_SHAPE_LOOK = {"prstGeom", "srgbClr", "schemeClr", "noFill", "ln", "headEnd", "tailEnd"}
_TABLE_LOOK = ("tblStyle", "tblBorders", "tcBorders", "jc", "vAlign", "trHeight", "textDirection")
_SECTION_LOOK = ("pgBorders", "lnNumType", "pgNumType", "vAlign")


def sections(root: Element) -> list[Element]:
    return [each for each in descendants(root, "sectPr") if not local_name(_parent(each)).endswith("Change")]


def is_protected(settings: Element | None) -> bool:
    protection = child(settings, "documentProtection")
    enforced = attribute(protection, "enforcement") in ("1", "true", "on")
    return enforced and attribute(protection, "edit", "none") != "none"


def page_settings() -> dict[str, str]:
    """The elements of a section that set up its pages, each with the sentence for a change in it."""
    return {
        "pgSz": _("The paper size or orientation changed."),
        "pgMar": _("The margins changed."),
        "cols": _("The number of columns changed."),
    }


def page_setting(section: Element, name: str) -> str:
    """One of the `page_settings`, without the differences that are only rounding; "" if it is not set."""
    element = child(section, name)
    if name == "cols":
        return attribute(element, "num", "1")
    keys = ("w", "h") if name == "pgSz" else ("left", "right", "top", "bottom")
    return "" if element is None else " ".join(f"{points(attribute(element, key)):.0f}" for key in keys)


def word_details(package: Package, root: Element, flow: Flow) -> dict[str, str]:
    """The `details` of a Word file."""
    main = package.main_part()
    found = sections(root)
    details = {_("The number of sections changed."): str(max(len(found), 1))}
    for position, section in enumerate(found):
        for name, sentence in page_settings().items():
            if value := page_setting(section, name):
                details[f"{sentence}\0{position} of {len(found)}"] = value
    tracked = descendants(root, "ins", "del", "moveFrom", "moveTo")
    changes = "".join(local_name(each)[0] + "".join(all_text(each).split()) for each in tracked)
    details[_("Tracked changes were made, accepted or rejected.")] = _digest([changes.encode()])
    details[_("The macros changed.")] = _digest(map(package.read, package.related(main, "vbaProject")))
    details[_("The page colour changed.")] = attribute(child(root, "background"), "color", "FFFFFF").upper()
    # Each program has its own way of storing the rest, so it is only compared between saves by the same one.
    program = all_text(child(package.related_xml("", "extended-properties"), "Application"))
    for sentence, which, value in _as_stored(package, root, flow):
        key = f"{sentence}\0{program} {which}"
        details[key] = _digest([details.get(key, "").encode(), value.encode()])
    return details


def _as_stored(package: Package, root: Element, flow: Flow) -> Iterator[tuple[str, str, str]]:
    """The sentence, what it is about, and the value."""
    main = package.main_part()
    looks = (each for section in sections(root) for each in descendants(section, *_SECTION_LOOK))
    yield _("The page borders or numbering changed."), "", _spelled(looks)
    resolved = descendants(package.related_xml(main, "commentsExtended"), "commentEx")
    states = [attribute(each, "done", "0") for each in resolved]
    yield _("A comment was resolved or reopened."), str(len(states)), "".join(states)
    shapes, hidden = 0, []
    for node in walk(flow.body.blocks) if _has_more_than_text(root) else ():
        if isinstance(node, Block) and node.role is Role.TABLE and node.element is not None:
            rows = node.stories[0].blocks
            which = f"{flow.document.paragraphs[node.line : node.line + 1]} {len(rows)}"
            widths = [attribute(each, "w") for each in descendants(child(node.element, "tblGrid"), "gridCol")]
            looks = (each for each in descendants(node.element, *_TABLE_LOOK) if _is_of_table(each))
            yield _("A table’s borders or style changed."), f"{which} {len(widths)}", _spelled(looks)
            if _is_fixed(node.element):
                yield _("A table’s column widths changed."), f"{which} {len(widths)}", " ".join(widths)
        elif isinstance(node, Atom) and node.key.startswith("hidden "):
            hidden.append(node.key.removeprefix("hidden "))
        elif node.key.startswith("drawing") and node.element is not None and not node.shown:
            shapes += not node.lines
            which = str([flow.document.paragraphs[line] for line in node.lines[:1]] or shapes)
            look = _spelled(each for each in contents(node.element) if local_name(each) in _SHAPE_LOOK)
            yield _("A shape or text box was moved, resized or restyled."), which, frame(node.element) + look
    yield _("A shape was added or removed."), "", str(shapes)
    yield _("Hidden text changed."), "", "".join(hidden)


def _has_more_than_text(root: Element) -> bool:
    return next(descendants(root, "tbl", "drawing", "pict", "vanish"), None) is not None


def _is_of_table(setting: Element) -> bool:
    return local_name(_parent(setting)) != "pPr"


def _is_fixed(table: Element) -> bool:
    """Whether a table's columns were given widths, and do not just follow their text."""
    return any(attribute(width, "type") != "auto" for width in descendants(table, "tcW"))


def _parent(element: Element) -> Element:
    parent = element.getparent()
    return element if parent is None else parent


def _spelled(elements: Iterable[Element]) -> str:
    return str([(local_name(each), sorted(each.items())) for element in elements for each in element.iter()])


def _digest(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()
