"""Setting one field of a look or a layout as direct formatting."""

from copy import deepcopy

from timemachine.compare.edit.word.elements import drop, insert, make, put, qualified
from timemachine.compare.looks import Align, Layout, Look
from timemachine.compare.readers.package import Element, child
from timemachine.compare.readers.word.styles import EFFECTS, HIGHLIGHTS

_SWITCHES = {"bold": ("b", "bCs"), "italic": ("i", "iCs"), "strike": ("strike",), "capitals": ("caps",)}
_ALIGNS = {Align.START: "left", Align.CENTRE: "center", Align.END: "right", Align.JUSTIFY: "both"}
_HIGHLIGHT_NAMES = {colour: name for name, colour in HIGHLIGHTS.items()}


def set_look(own: Element, field: str, look: Look, now: Look) -> None:
    """Changes the run properties `own`, which give the look `now`, so that one field is as in `look`."""
    value, effects = getattr(look, field), look.effects.split()
    if field in _SWITCHES:
        for name in _SWITCHES[field]:
            put(own, name, val=str(int(value)))
    elif field in ("raised", "lowered"):
        put(
            own,
            "vertAlign",
            val="superscript" if look.raised else "subscript" if look.lowered else "baseline",
        )
    elif field == "colour":
        put(own, "color", val=value or "auto")
    elif field == "highlight":
        put(own, "highlight", val=_HIGHLIGHT_NAMES.get(value, "none"))
        set_shading(own, "" if value in _HIGHLIGHT_NAMES else value)
    elif field == "size":
        put(own, "sz", val=str(round(value * 2)))
    elif field == "font":
        put(own, "rFonts", ascii=value, hAnsi=value)
    elif field == "effects":
        for name in (name for name in EFFECTS if (name in effects) != (name in now.effects.split())):
            put(
                own,
                name,
                val=str(int(name in effects)) if name != "bdr" else "single" if name in effects else "nil",
            )
        put(own, "spacing", val=effects[-1] if "spacing" in effects else "0")
    if field in ("underline", "effects"):
        kinds = [word for word in effects if word.isalpha() and word not in (*EFFECTS, "spacing")]
        put(own, "u", val=next(iter(kinds), "single") if look.underline else "none")


def set_layout(own: Element, field: str, layout: Layout, model: Element | None) -> None:
    """Changes paragraph properties so that one field is as in `layout`. `model` holds the properties that gave it."""
    if field == "align":
        put(own, "jc", val=_ALIGNS[layout.align])
    elif field == "indent":
        left, right, first = (20 * points for points in layout.indent)
        put(
            own,
            "ind",
            left=str(left),
            right=str(right),
            **{"hanging" if first < 0 else "firstLine": str(abs(first))},
        )
    elif field in ("spacing", "line_spacing"):
        _set_spacing(own, field, layout)
    elif field == "shading":
        set_shading(own, layout.shading)
    elif field == "new_page":
        put(own, "pageBreakBefore", val=str(int(layout.new_page)))
    elif field == "outline":
        put(own, "outlineLvl", val=str((layout.outline - 1) % 10))
    elif field in ("border", "tabs"):
        name = "tabs" if field == "tabs" else "pBdr"
        drop(own, name)
        if (found := child(model, name)) is not None:
            insert(own, deepcopy(found))
        elif field == "border":
            sides, line = ("top", "left", "bottom", "right"), "single" if layout.border else "nil"
            put(own, name).extend(make(own, side, val=line) for side in sides)


def set_list(own: Element, list_id: str, level: int) -> None:
    """Makes a paragraph an item of a list, or of none with the level 0."""
    put(own, "numPr").extend(
        (make(own, "ilvl", val=str(max(level - 1, 0))), make(own, "numId", val=list_id if level else "0"))
    )


def set_shading(own: Element, colour: str) -> None:
    put(own, "shd", val="clear", color="auto", fill=colour or "auto")


def _set_spacing(own: Element, field: str, layout: Layout) -> None:
    if field == "spacing":
        values = {
            side: str(20 * points) for side, points in zip(("before", "after"), layout.spacing, strict=True)
        }
    else:
        rule, _space, amount = (layout.line_spacing or "1").rpartition(" ")
        values = {"line": str(round(float(amount) * (20 if rule else 240))), "lineRule": rule or "auto"}
    spacing = child(own, "spacing")
    spacing = put(own, "spacing") if spacing is None else spacing
    for key, value in values.items():
        spacing.set(qualified(own, key), value)
