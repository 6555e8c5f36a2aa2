"""OpenDocument's formatting, as resolved through default, named and automatic styles.

Properties are flat: "text font-weight" is an attribute of a style's `text-properties`.
"""

import re
from functools import cache

from timemachine.compare import limits
from timemachine.compare.flow.model import Properties
from timemachine.compare.looks import Align, Layout, Look
from timemachine.compare.readers.package import Element, Package, attribute, child, descendants, local_name

_MAX_INHERITANCE = 20
_POINTS = {"pt": 1, "in": 72, "cm": 28.3465, "mm": 2.83465, "pc": 12, "px": 0.75}
_LENGTH = re.compile(r"(-?\d{0,9}\.?\d+)(pt|in|cm|mm|pc|px|%)")
_ALIGNS = {"center": Align.CENTRE, "end": Align.END, "right": Align.END, "justify": Align.JUSTIFY}
_SIDES = ("left", "right", "top", "bottom")
_ORDINARY = ("standard", "default", "default paragraph style")


def check_unlocked(package: Package) -> None:
    if "META-INF/manifest.xml" in package and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise limits.locked()


def points(length: str) -> float:
    found = _LENGTH.fullmatch(length)
    return float(found[1]) * _POINTS.get(found[2], 0) if found else 0


def colour(value: str, ordinary: str) -> str:
    """As "RRGGBB", or "" for the ordinary one and for none."""
    digits = value.removeprefix("#").upper()
    return digits if re.fullmatch("[0-9A-F]{6}", digits) and digits != ordinary else ""


class Styles:
    """The styles that one part of a file can name: the shared ones, and its own automatic ones."""

    def __init__(self, shared: Element | None, own: Element | None) -> None:
        self.named, self.automatic = (
            {
                (attribute(each, "family") or local_name(each), attribute(each, "name")): each
                for each in holder
            }
            if holder is not None
            else {}
            for holder in (child(shared, "styles"), child(own, "automatic-styles"))
        )
        self._fonts = {
            attribute(face, "name"): attribute(face, "font-family")
            for root in (shared, own)
            for face in descendants(child(root, "font-face-decls"), "font-face")
        }
        self.of = cache(self._of)
        self._runs: dict[tuple[int, tuple[str, ...]], tuple[Properties, Look]] = {}
        self._kept: list[Properties] = []

    def find(self, family: str, name: str) -> Element | None:
        return self.automatic.get((family, name), self.named.get((family, name)))

    def chain(self, family: str, name: str) -> list[Element]:
        """A style and those that it is based on, the most basic first."""
        chain: list[Element] = []
        style = self.find(family, name) if name else None
        while style is not None and len(chain) < _MAX_INHERITANCE:
            chain.append(style)
            parent = attribute(style, "parent-style-name")
            style = self.named.get((family, parent)) if parent else None
        return chain[::-1]

    def _of(self, family: str, name: str, within: tuple[str, str] | None = None) -> Properties:
        """`within` is the family and name of the shape or cell that holds it."""
        found = dict(self.of(*within)) if within else _over({}, self.named.get((family, "")))
        for style in self.chain(family, name):
            found = _over(found, style)
        return found

    def run(self, paragraph: Properties, spans: tuple[str, ...]) -> tuple[Properties, Look]:
        """The formatting of text in these spans. `paragraph` must come from this object."""
        if (key := (id(paragraph), spans)) not in self._runs:
            found = paragraph
            for style in (each for name in spans for each in self.chain("text", name)):
                found = _over(found, style)
            self._runs[key] = found, self.look(found)
        return self._runs[key]

    def display_name(self, name: str) -> str:
        """The name, in lower case, of the named paragraph style behind this one; "" for the ordinary one."""
        named = [each for each in self.chain("paragraph", name) if local_name(each.getparent()) == "styles"]
        shown = (
            (attribute(named[-1], "display-name") or attribute(named[-1], "name")).lower() if named else ""
        )
        return "" if shown in _ORDINARY else shown

    def look(self, found: Properties) -> Look:
        def text(key: str, default: str = "none") -> str:
            return found.get("text " + key, default)

        position = text("text-position", "0").split(" ")[0]
        shift = {"super": 1.0, "sub": -1.0}.get(position) or points(position.replace("%", "pt"))
        effects = [key for key in ("text-shadow", "font-relief") if text(key) != "none"]
        effects += ["smallCaps"] * (text("font-variant") == "small-caps")
        font = self._fonts.get(text("font-name", ""), text("font-name", "")) or text("font-family", "")
        return Look(
            bold=text("font-weight") in ("bold", "600", "700", "800", "900"),
            italic=text("font-style") in ("italic", "oblique"),
            underline=text("text-underline-style") != "none",
            strike=text("text-line-through-style") != "none",
            raised=shift > 0,
            lowered=shift < 0,
            capitals=text("text-transform") == "uppercase",
            colour="" if text("use-window-font-color") == "true" else colour(text("color"), "000000"),
            highlight=colour(text("background-color"), "FFFFFF"),
            size=round(points(text("font-size")), 1),
            font=font.split(",")[0].strip("' \""),
            effects=" ".join(effects),
        )

    def layout(self, found: Properties, name: str) -> Layout:
        def length(key: str) -> int:
            return round(points(found.get("paragraph " + key, "")))

        spacing = found.get("paragraph line-height", "100%")
        share = points(spacing.replace("%", "pt")) / 100
        return Layout(
            align=_ALIGNS.get(found.get("paragraph text-align", ""), Align.START),
            indent=(length("margin-left"), length("margin-right"), length("text-indent")),
            spacing=(length("margin-top"), length("margin-bottom")),
            line_spacing=("" if share in (0, 1) else f"{share:g}")
            if "%" in spacing or not share
            else f"exact {share * 100:.0f}",
            shading=colour(found.get("paragraph background-color", ""), "FFFFFF"),
            border=any(found.get(f"paragraph border-{side}", "none") != "none" for side in _SIDES),
            new_page=found.get("paragraph break-before") == "page",
            style=self.display_name(name),
            look=self.look(found),
        )


def _over(inherited: Properties, style: Element | None) -> dict[str, str]:
    found = dict(inherited)
    for group in () if style is None else style:
        kind = local_name(group).removesuffix("-properties")
        settings = {str(key).rpartition("}")[2]: str(value) for key, value in group.items()}
        for name in ("margin", "border"):  # one value for all sides
            if name in settings and not settings[name].endswith("%"):
                settings = {f"{name}-{side}": settings[name] for side in _SIDES} | settings
        if "color" in settings:
            settings.setdefault("use-window-font-color", "false")
        if "font-family" in settings:
            settings.setdefault("font-name", "")
        if settings.get("font-size", "").endswith("%"):
            share = points(settings["font-size"].replace("%", "pt")) / 100
            settings["font-size"] = f"{points(found.get('text font-size', '')) * share:.2f}pt"
        found |= {f"{kind} {key}": value for key, value in settings.items()}
    return found
