"""What differs between two looks, layouts or row shapes, and what each difference is called."""

import re
from collections.abc import Iterator
from functools import lru_cache

from timemachine.compare.looks import Align, Layout, Look, Row
from timemachine.system.language import _

# What lies above a paragraph. It also differs when the paragraphs above were only added or removed.
SURROUNDINGS = ("blank_lines", "new_page", "continued")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_ROUNDING = 1.5  # programs round a picture's measures differently
_COLOUR_ROUNDING = 4  # and a theme's tints
_LINE_ROUNDING = 0.025


def listed(names: list[str]) -> str:
    return "; ".join(names)


@lru_cache(maxsize=4096)
def look_changes(old: Look, new: Look, old_layout: Layout, new_layout: Layout) -> tuple[str, ...]:
    """The fields in which two looks differ, but for those that only follow a change of the paragraph's style."""
    restyled = old_layout.style != new_layout.style
    found = []
    for field in Look.__struct_fields__:
        was, now = getattr(old, field), getattr(new, field)
        if field == "colour" and _same_colour(was, now):
            continue
        if was == now or field == "equation" or (field in ("size", "font") and not (was and now)):
            continue
        if not restyled or (was, now) != (getattr(old_layout.look, field), getattr(new_layout.look, field)):
            found.append(field)
    return tuple(found)


def layout_changes(old: Layout, new: Layout) -> list[str]:
    """The fields in which two layouts differ."""
    if old == new:
        return []
    return [
        field
        for field in Layout.__struct_fields__
        if field != "look"
        and getattr(old, field) != getattr(new, field)
        and not (field == "frame" and same_frame(old.frame, new.frame))
        and not (field == "line_spacing" and _same_spacing(old.line_spacing, new.line_spacing))
    ]


def look_name(field: str, old: Look, new: Look) -> str:
    switches = {
        "bold": (_("No longer bold"), _("Made bold")),
        "italic": (_("No longer italic"), _("Made italic")),
        "underline": (_("No longer underlined"), _("Underlined")),
        "strike": (_("No longer crossed out"), _("Crossed out")),
        "raised": (_("No longer raised"), _("Raised (superscript)")),
        "lowered": (_("No longer lowered"), _("Lowered (subscript)")),
        "capitals": (_("No longer in capitals"), _("Now in capitals")),
        "highlight": (_("No longer highlighted"), _("Highlighted")),
        "link": (_("Link removed"), _("Link changed") if old.link else _("Link added")),
    }
    if field in switches:
        return switches[field][bool(getattr(new, field))]
    if field == "size":
        return _("Size changed from {old:g} to {new:g}").format(old=old.size, new=new.size)
    if field == "font":
        return _("Font changed from {old} to {new}").format(old=old.font, new=new.font)
    return _("Colour changed") if field == "colour" else _("Text effects changed")


def layout_names(fields: list[str], old: Layout, new: Layout, *, row: bool = False) -> Iterator[str]:
    """The names of a paragraph's changes. A new role or style stands for all that it brings along."""
    if "outline" in fields:
        yield _role_name(old.outline, new.outline)
    elif "level" in fields or "numbered" in fields:
        yield _list_name(old, new)
    elif "style" in fields and (old.look != new.look or set(fields) - {"style", *SURROUNDINGS}):
        yield _("Style changed to {name}").format(name=new.style.title()) if new.style else _("Style removed")
    else:
        yield from (name for field in fields if (name := _layout_name(field, old, new)))
    if "new_page" in fields:
        yield _("Page break added") if new.new_page else _("Page break removed")
    if "continued" in fields:
        yield _("Paragraph break became a line break") if new.continued else _("Now a paragraph of its own")
    if "blank_lines" in fields:
        more = new.blank_lines > old.blank_lines
        if row:
            yield _("Empty row added above") if more else _("Empty row removed above")
        else:
            yield _("Empty line added above") if more else _("Empty line removed above")


def row_names(old: Row, new: Row) -> Iterator[str]:
    if old.size and new.size and old.size != new.size:
        yield _("Cells added or split") if new.size > old.size else _("Cells removed or merged")
        return
    for was, now in zip(old.cells, new.cells, strict=False):
        if was.continued != now.continued:
            yield _("Cells merged") if now.continued else _("Cells split")
        if was.fill != now.fill:
            yield _("Cell colour changed")
        if len(was.layouts) == len(now.layouts):
            for before, after in zip(was.layouts, now.layouts, strict=True):
                yield from layout_names(layout_changes(before, after), before, after)


def _role_name(old: int, new: int) -> str:
    if old and new:
        return _("Heading level changed from {old} to {new}").format(old=old, new=new)
    return _("Now a heading") if new else _("No longer a heading")


def _list_name(old: Layout, new: Layout) -> str:
    if not new.level:
        return _("No longer a list item")
    if old.level and old.numbered == new.numbered:
        return _("List level changed")
    return _("Now a numbered item") if new.numbered else _("Now a bulleted item")


def _layout_name(field: str, old: Layout, new: Layout) -> str:
    if field == "frame":
        return _frame_name(old.frame, new.frame)
    if field == "align":
        return {
            Align.START: _("Aligned left"),
            Align.CENTRE: _("Centred"),
            Align.END: _("Aligned right"),
            Align.JUSTIFY: _("Justified"),
        }[new.align]
    return {
        "indent": _("Indent changed"),
        "spacing": _("Paragraph spacing changed"),
        "line_spacing": _("Line spacing changed"),
        "shading": _("Shading changed"),
        "border": _("Border added") if new.border else _("Border removed"),
        "marker": _("Numbering changed"),
        "tabs": _("Tab stops changed"),
    }.get(field, "")


def _frame_name(old: str, new: str) -> str:
    """A frame of the form "size; crop; position" is named by the part that differs."""
    was, now = old.split(";"), new.split(";")
    if len(was) == len(now) == 3:
        resized, cropped, _moved = (not same_frame(a, b) for a, b in zip(was, now, strict=True))
        return _("Picture cropped") if cropped else _("Picture resized") if resized else _("Picture moved")
    return _("Picture moved, resized or cropped")


def _same_colour(old: str, new: str) -> bool:
    pairs = zip(bytes.fromhex(old or "000000"), bytes.fromhex(new or "000000"), strict=True)
    return all(abs(was - now) <= _COLOUR_ROUNDING for was, now in pairs)


def same_frame(old: str, new: str) -> bool:
    return _same_measures(old, new, _ROUNDING)


def _same_spacing(old: str, new: str) -> bool:
    return _same_measures(old or "1", new or "1", _LINE_ROUNDING)


def _same_measures(old: str, new: str, tolerance: float) -> bool:
    if _NUMBER.sub("0", old) != _NUMBER.sub("0", new):
        return not (old and new)
    pairs = zip(_NUMBER.findall(old), _NUMBER.findall(new), strict=True)
    return all(abs(float(was) - float(now)) <= tolerance for was, now in pairs)
