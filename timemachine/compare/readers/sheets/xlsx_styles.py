"""An Excel workbook's cell styles, resolved through its fonts, fills, borders and theme."""

import colorsys
import re
from functools import cache

from msgspec.structs import replace

from timemachine.compare.grids import PLAIN_CELL, CellLook
from timemachine.compare.readers.package import Element, attribute, child, descendants, number, parse_xml
from timemachine.compare.tables.number_format import built_in_code

_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)), "hlink", "folHlink")
_BASIC = "000000 ffffff ff0000 00ff00 0000ff ffff00 ff00ff 00ffff "
_PALETTE = (
    _BASIC * 2 + "800000 008000 000080 808000 800080 008080 c0c0c0 808080 9999ff 993366 ffffcc ccffff "
    "660066 ff8080 0066cc ccccff 000080 ff00ff ffff00 00ffff 800080 800000 008080 0000ff 00ccff ccffff "
    "ccffcc ffff99 99ccff ff99cc cc99ff ffcc99 3366ff 33cccc 99cc00 ffcc00 ff9900 ff6600 666699 969696 "
    "003366 339966 003300 333300 993300 993366 333399 333333"
)
_BLACK = "#000000"
# How much of a cell each pattern covers, where its name does not say. It is shown as a blend of its two colours.
_DENSITIES = {
    "gray0625": 0.0625, "gray125": 0.125, "mediumGray": 0.5, "darkGray": 0.75, "darkTrellis": 0.75,
    "lightGrid": 0.4375, "lightTrellis": 0.375,
}  # fmt: skip


def is_true(element: Element | None, name: str) -> bool:
    return attribute(element, name) in ("1", "true")


class Styles:
    """The styles part of a workbook, which gives a `CellLook` for each cell style's number."""

    def __init__(self, root: Element | None, theme: Element | None) -> None:
        self.root = root
        scheme = child(theme, "themeElements", "clrScheme")
        self._theme = [
            attribute(child(scheme, name, "srgbClr"), "val")
            or attribute(child(scheme, name, "sysClr"), "lastClr")
            for name in _THEME_ORDER
        ]
        self._palette = [
            attribute(colour, "rgb") for colour in descendants(root, "rgbColor")
        ] or _PALETTE.split()
        self.codes = {
            number(entry, "numFmtId"): attribute(entry, "formatCode")
            for entry in descendants(child(root, "numFmts"), "numFmt")
        }
        self._lists = {
            name: [] if (found := child(root, name)) is None else list(found)
            for name in ("fonts", "fills", "borders", "cellXfs", "dxfs")
        }
        self.look = cache(self._look)
        self.run_look = cache(lambda xml: self._font(parse_xml(xml.encode())) if xml else None)

    def entry(self, listing: str, index: int) -> Element | None:
        entries = self._lists[listing]
        return entries[index] if index < len(entries) else None

    def colour(self, element: Element | None) -> str:
        """As #rrggbb, or empty for an automatic colour."""
        digits = attribute(element, "rgb")
        for name, colours in (("indexed", self._palette), ("theme", self._theme)):
            if (index := number(element, name, len(colours))) < len(colours):
                digits = colours[index] or digits
        if not re.fullmatch("[0-9A-Fa-f]{6}", digits[-6:]):
            return ""
        if tint := max(-1, min(float(attribute(element, "tint") or 0), 1)):
            hue, light, saturation = colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(digits[-6:])))
            light = light * (1 + tint) if tint < 0 else light * (1 - tint) + tint
            digits = bytes(round(part * 255) for part in colorsys.hls_to_rgb(hue, light, saturation)).hex()
        return "#" + digits[-6:].lower()

    def conditional_key(self, index: int) -> str:
        """What a conditional format does to its cells, coarsely enough to survive another program's rounding."""
        style = self.entry("dxfs", index)
        font = self._font(child(style, "font"))
        colours = font.colour, self.colour(child(style, "fill", "patternFill", "bgColor"))
        return f"{font.bold:d}{font.italic:d}{font.strike:d} " + " ".join(colour[1::2] for colour in colours)

    def _look(self, index: int) -> CellLook:
        style = self.entry("cellXfs", index)
        if style is None:
            return PLAIN_CELL
        alignment, code = child(style, "alignment"), number(style, "numFmtId")
        return replace(
            self._font(self.entry("fonts", number(style, "fontId"))),
            fill=self._fill(self.entry("fills", number(style, "fillId"))),
            borders=self._borders(self.entry("borders", number(style, "borderId"))),
            align=attribute(alignment, "horizontal").replace("general", "").replace("Continuous", ""),
            vertical=attribute(alignment, "vertical").replace("bottom", ""),
            wrap=is_true(alignment, "wrapText"),
            indent=number(alignment, "indent"),
            rotation=number(alignment, "textRotation"),
            code=self.codes.get(code) or built_in_code(code),
        )

    def _font(self, font: Element | None) -> CellLook:
        def is_on(name: str) -> bool:
            switch = child(font, name)
            return switch is not None and attribute(switch, "val") not in ("0", "false", "none")

        return CellLook(
            bold=is_on("b"),
            italic=is_on("i"),
            underline=is_on("u"),
            strike=is_on("strike"),
            script=attribute(child(font, "vertAlign"), "val").replace("baseline", ""),
            colour=self.colour(child(font, "color")).replace(_BLACK, ""),
            font=attribute(next(descendants(font, "name", "rFont"), None), "val"),
            size=float(attribute(child(font, "sz"), "val") or 0),
        )

    def _fill(self, fill: Element | None) -> str:
        if stops := [self.colour(colour) for colour in descendants(child(fill, "gradientFill"), "color")]:
            return _blend(stops[0] or _BLACK, stops[-1] or _BLACK, 0.5)
        pattern = child(fill, "patternFill")
        if (kind := attribute(pattern, "patternType", "none")) == "none":
            return ""
        colour = self.colour(child(pattern, "fgColor"))
        if kind == "solid":
            return colour
        density = _DENSITIES.get(kind, 0.5 if kind.startswith("dark") else 0.25)
        return _blend(colour or _BLACK, self.colour(child(pattern, "bgColor")) or "#ffffff", density)

    def _borders(self, border: Element | None) -> str:
        edges = []
        for names in (("left", "start"), ("right", "end"), ("top",), ("bottom",)):
            edge = next(descendants(border, *names), None)
            if (line := attribute(edge, "style", "none")) != "none":
                edges.append(f"{names[0]} {line} {(self.colour(child(edge, 'color')) or _BLACK)[1::2]}")
        return ", ".join(edges)


def _blend(front: str, back: str, share: float) -> str:
    pairs = zip(bytes.fromhex(front[1:]), bytes.fromhex(back[1:]), strict=True)
    return "#" + bytes(round(a * share + b * (1 - share)) for a, b in pairs).hex()
