"""The formatting of a slide's text and shapes, as resolved through its layout, master and theme."""

import colorsys
from collections.abc import Iterator, Sequence

from timemachine.compare.looks import Align, Look
from timemachine.compare.readers.package import (
    Element,
    Package,
    attribute,
    child,
    descendants,
    local_name,
    number,
)

_EMU_PER_POINT = 12_700
_PLAIN_BACKGROUND = 1001
_TITLES = ("title", "ctrTitle")
_ALIGNS = {"ctr": Align.CENTRE, "r": Align.END, "just": Align.JUSTIFY, "dist": Align.JUSTIFY}
_FILLS = ("solidFill", "noFill", "gradFill", "blipFill", "pattFill")
_NAMED = {"black": "000000", "white": "FFFFFF", "red": "FF0000", "blue": "0000FF", "green": "008000"}


def placeholder(shape: Element) -> Element | None:
    return child(next(iter(shape), None), "nvPr", "ph")


def is_title(shape: Element) -> bool:
    return attribute(placeholder(shape), "type") in _TITLES


def _role(found: Element | None) -> str:
    kind = attribute(found, "type", "body")
    return "title" if kind in _TITLES else "body" if kind in ("obj", "subTitle") else kind


class Template:
    """The layout, master and theme behind some slides."""

    def __init__(self, package: Package, layout_part: str, presentation: Element) -> None:
        master_part = next(iter(package.related(layout_part, "slideMaster")), layout_part)
        self.layout, self.master = (
            package.xml(p) if p in package else None for p in (layout_part, master_part)
        )
        self.parts = layout_part, master_part
        self._defaults = child(presentation, "defaultTextStyle")
        self._theme = child(package.related_xml(master_part, "theme"), "themeElements")

    def inherited(self, shape: Element) -> list[Element]:
        """The shape, and then the placeholders of the layout and the master that it fills."""
        found, own = [shape], placeholder(shape)
        for page in (self.layout, self.master) if own is not None else ():
            offered = [
                (each, ph) for each in descendants(page, "sp") if (ph := placeholder(each)) is not None
            ]
            index = attribute(own, "idx") if page is self.layout else ""
            by_index = [pair for pair in offered if index and attribute(pair[1], "idx") == index]
            for each, ph in (by_index or [pair for pair in offered if _role(pair[1]) == _role(own)])[:1]:
                found.append(each)
                own = ph
        return found

    def paragraph_settings(self, shapes: Sequence[Element], own: Element | None) -> list[Element]:
        """What sets a paragraph's formatting, the strongest first. `shapes` come from `inherited`."""
        sources = [child(each, "txBody", "lstStyle") for each in shapes]
        if shapes and placeholder(shapes[0]) is not None:
            role = _role(placeholder(shapes[-1]))
            sources.append(
                child(self.master, "txStyles", (role if role in ("title", "body") else "other") + "Style")
            )
        level = f"lvl{number(own, 'lvl') + 1}pPr"
        found = [own, *(child(each, level) for each in (*sources, self._defaults))]
        return [each for each in found if each is not None]

    def look(self, own: Element | None, paragraph: Sequence[Element], shape: Element | None) -> Look:
        chain = [
            e
            for e in (own, *(child(each, "defRPr") for each in paragraph if local_name(each) != "pPr"))
            if e is not None
        ]

        def setting(name: str, default: str) -> str:
            return next((str(each.get(name)) for each in chain if each.get(name) is not None), default)

        def part(name: str, among: Sequence[Element] = chain) -> Element | None:
            return next((found for each in among if (found := child(each, name)) is not None), None)

        # A shape's own style comes before the presentation's defaults.
        styled = child(shape, "style", "fontRef")
        fill = (
            part("solidFill", chain[:1] if own is not None else [])
            if styled is not None and len(styled)
            else part("solidFill")
        )
        font, shift = attribute(part("latin"), "typeface", "+mn"), setting("baseline", "0")
        if font.startswith("+"):
            scheme = child(self._theme, "fontScheme", "majorFont" if font.startswith("+mj") else "minorFont")
            font = attribute(child(scheme, "latin"), "typeface")
        size = setting("sz", "1800")
        return Look(
            bold=setting("b", "0") in ("1", "true"),
            italic=setting("i", "0") in ("1", "true"),
            underline=setting("u", "none") != "none",
            strike=setting("strike", "noStrike") != "noStrike",
            raised=shift.strip("0%") != "" and not shift.startswith("-"),
            lowered=shift.startswith("-"),
            capitals=setting("cap", "none") == "all",
            colour=(self.colour(styled if fill is None else fill) or self._scheme("tx1")).replace(
                "000000", ""
            ),
            highlight=self.colour(part("highlight")),
            size=int(size) / 100 if size.isdecimal() else 0,
            font=font,
        )

    def colour(self, holder: Element | None) -> str:
        """The colour that is the first child of `holder`, as "RRGGBB"; "" if there is none."""
        found = None if holder is None else next(iter(holder), None)
        if found is None:
            return ""
        value = attribute(found, "lastClr") or attribute(found, "val")
        digits = self._scheme(value) if local_name(found) == "schemeClr" else _NAMED.get(value, value)
        if len(digits) != 6 or digits.strip("0123456789abcdefABCDEF"):
            return ""
        return _adjusted(digits, found).upper()

    def _scheme(self, name: str) -> str:
        entry = child(self._theme, "clrScheme", attribute(child(self.master, "clrMap"), name, name) or "dk1")
        found = None if entry is None else next(iter(entry), None)
        return (attribute(found, "lastClr") or attribute(found, "val")).upper()

    def background(self, slide: Element) -> str:
        for page in (slide, self.layout, self.master):
            if (found := child(page, "cSld", "bg")) is not None:
                # Programs turn a theme's pattern into a picture. A slide's own picture is shown among its lines.
                if (
                    number(child(found, "bgRef"), "idx") > _PLAIN_BACKGROUND
                    or child(found, "bgPr", "blipFill") is not None
                ):
                    return "picture"
                plain = self.colour(child(found, "bgPr", "solidFill")) or self.colour(child(found, "bgRef"))
                return coarse(plain or "".join(map(self.colour, descendants(found, "gs"))))
        return coarse("FFFFFF")

    def fill(self, shape: Element) -> str:
        own = next((each for name in _FILLS if (each := child(shape, "spPr", name)) is not None), None)
        styled = child(shape, "style", "fillRef")
        if own is None:
            return coarse(self.colour(styled)) if number(styled, "idx") == 1 else ""
        return coarse(self.colour(own)) if local_name(own) == "solidFill" else ""


def coarse(colours: str) -> str:
    """Colours without the last bits, which programs round differently."""
    return bytes(min(part + 8, 255) // 32 for part in bytes.fromhex(colours)).hex()


def alignment(paragraph: Sequence[Element]) -> Align:
    return _ALIGNS.get(
        next((str(each.get("algn")) for each in paragraph if each.get("algn")), ""), Align.START
    )


def frame(shapes: Sequence[Element], picture: Element | None = None) -> str:
    """The size, crop and place of the first of these shapes that states them, in points and per cent."""
    for box in _boxes(shapes):
        size, place = (
            " ".join(f"{int(attribute(child(box, part), key) or 0) / _EMU_PER_POINT:.0f}" for key in keys)
            for part, keys in (("ext", ("cx", "cy")), ("off", "xy"))
        )
        crop = " ".join(f"{number(child(picture, 'srcRect'), side) / 1000:.0f}" for side in "ltrb")
        return f"{size};{crop};{place}"
    return ""


def _boxes(shapes: Sequence[Element]) -> Iterator[Element]:
    for shape in shapes:
        yield from (box for box in (child(shape, "spPr", "xfrm"), child(shape, "xfrm")) if box is not None)


def _adjusted(digits: str, colour: Element) -> str:
    hue, light, saturation = colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(digits)))
    for change in colour:
        share = number(change, "val") / 100_000
        if local_name(change) == "lumMod":
            light *= share
        elif local_name(change) == "lumOff":
            light += share
    parts = colorsys.hls_to_rgb(hue, min(light, 1), saturation)
    linear = [part**2.3 for part in parts]
    for change in colour:
        share = min(number(change, "val") / 100_000, 1)
        if local_name(change) in ("tint", "shade"):
            linear = [part * share + (1 - share) * (local_name(change) == "tint") for part in linear]
    return bytes(round(part ** (1 / 2.3) * 255) for part in linear).hex()
