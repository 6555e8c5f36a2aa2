"""Word's formatting, as resolved through the defaults, the table's style, and paragraph and character styles.

Properties are flat: "r b" says that bold is set, "p ind left" is an attribute, and "p pBdr/top val" lies deeper.
"""

import re
from collections.abc import Hashable, Iterator

from timemachine.compare.flow.model import Properties
from timemachine.compare.looks import Align, Layout, Look
from timemachine.compare.readers.package import Element, attribute, child, descendants, local_name
from timemachine.compare.readers.word.lists import Lists

_MAX_INHERITANCE = 20
_OFF = ("0", "false", "off", "none", "nil")
_SKIPPED = {"rPr", "sectPr", "rPrChange", "pPrChange", "tcPrChange", "ins", "del", "lang", "tabs", "noProof"}
_MERGED = {"rFonts", "ind", "spacing", "pBdr", "numPr"}  # these add to what they inherit; others replace it
_RIVALS = {"hanging": "firstLine", "firstLine": "hanging", "ascii": "asciiTheme"}
_SYNONYMS = {"start": "left", "end": "right"}
_ALIGNS = {"center": Align.CENTRE, "right": Align.END, "end": Align.END}
_ALIGNS |= dict.fromkeys(("both", "distribute"), Align.JUSTIFY)
EFFECTS = ("smallCaps", "dstrike", "outline", "shadow", "emboss", "imprint", "bdr")
_POINTS = {"pt": 1, "in": 72, "cm": 28.35, "mm": 2.835, "pc": 12, "pi": 12}
HIGHLIGHTS = {
    "yellow": "FFFF00", "green": "00FF00", "cyan": "00FFFF", "magenta": "FF00FF", "blue": "0000FF",
    "red": "FF0000", "darkBlue": "000080", "darkCyan": "008080", "darkGreen": "008000", "darkMagenta": "800080",
    "darkRed": "800000", "darkYellow": "808000", "darkGray": "808080", "lightGray": "C0C0C0",
    "black": "000000", "white": "FFFFFF",
}  # fmt: skip


class Styles:
    """One Word document's styles, with the formatting that they give each paragraph and run."""

    def __init__(self, styles: Element | None, lists: Lists, theme: Element | None) -> None:
        self.lists = lists
        self.by_id = {attribute(style, "styleId"): style for style in descendants(styles, "style")}
        defaults = child(styles, "docDefaults")
        self._defaults = _over(
            _over({}, child(defaults, "rPrDefault", "rPr")), child(defaults, "pPrDefault", "pPr")
        )
        ordinary = (
            id
            for id, style in self.by_id.items()
            if attribute(style, "type") == "paragraph"
            and (attribute(style, "default", "0") not in _OFF or self.name(id) == "normal")
        )
        self._ordinary = next(ordinary, "")
        self._fonts = {
            kind: attribute(child(font, "latin"), "typeface")
            for kind in ("major", "minor")
            for font in descendants(theme, kind + "Font")
        }
        self._paragraphs: dict[Hashable, tuple[Properties, Layout]] = {}
        self._runs: dict[Hashable, tuple[Properties, Look]] = {}
        self._cells: dict[Hashable, Properties] = {}

    def name(self, id: str) -> str:
        return attribute(child(self.by_id.get(id), "name"), "val", id).lower()

    def cell(self, style: str, areas: tuple[str, ...]) -> Properties:
        """What a table's style gives a cell that lies in these areas, such as "firstRow"."""
        if (style, areas) not in self._cells:
            found = self._defaults
            chain = self._chain(style)
            parts = [part for each in chain for part in each.iterchildren("{*}tblStylePr")]
            for source in chain + [
                part for area in areas for part in parts if attribute(part, "type") == area
            ]:
                for name in ("pPr", "rPr", "tcPr"):
                    found = _over(found, child(source, name))
            self._cells[style, areas] = found
        return self._cells[style, areas]

    def paragraph(self, own: Element | None, context: Properties | None) -> tuple[Properties, Layout]:
        """The formatting of a paragraph whose `pPr` is `own`, in a cell with this context or in none."""
        key = (id(context), _spelling(own))
        if key not in self._paragraphs:
            style = attribute(child(own, "pStyle"), "val")
            style = style if style in self.by_id or _outline(style.lower()) else self._ordinary
            found = context or self._defaults
            for each in self._chain(style):
                found = _over(_over(found, child(each, "pPr")), child(each, "rPr"))
            styled, found = found, _over(found, own)
            listed = self.lists.level(found.get("p numPr/numId val", ""), _whole(found, "p numPr/ilvl val"))
            if listed is not None:  # a list's indents give way to those that are set beside it
                own_list = child(own, "numPr", "numId") is not None
                found = _over(styled, child(listed, "pPr"))
                found = _over(found if own_list else {**found, **styled}, own)
            self._paragraphs[key] = found, self._layout(found, style, own, listed)
        return self._paragraphs[key]

    def run(self, own: Element | None, paragraph: Properties) -> tuple[Properties, Look]:
        """The formatting of a run whose `rPr` is `own`. `paragraph` must come from this object."""
        key = (id(paragraph), _spelling(own))
        if key not in self._runs:
            found = paragraph
            for each in self._chain(attribute(child(own, "rStyle"), "val")):
                found = _over(found, child(each, "rPr"))
            found = _over(found, own)
            self._runs[key] = found, self._look(found)
        return self._runs[key]

    def _chain(self, id: str) -> list[Element]:
        """A style and those that it is based on, the most basic first."""
        chain: list[Element] = []
        while id in self.by_id and len(chain) < _MAX_INHERITANCE:
            chain.append(self.by_id[id])
            id = attribute(child(chain[-1], "basedOn"), "val")
        return chain[::-1]

    def _look(self, found: Properties) -> Look:
        effects = [name for name in EFFECTS if is_on(found, "r " + name)]
        if is_on(found, "r u") and found.get("r u val", "single") != "single":
            effects.append(found["r u val"])
        if spacing := _whole(found, "r spacing val"):
            effects.append(f"spacing {spacing}")
        return Look(
            bold=is_on(found, "r b"),
            italic=is_on(found, "r i"),
            underline=is_on(found, "r u") and "r u val" in found,
            strike=is_on(found, "r strike") or is_on(found, "r dstrike"),
            raised=found.get("r vertAlign val") == "superscript",
            lowered=found.get("r vertAlign val") == "subscript",
            capitals=is_on(found, "r caps"),
            colour=_colour(found.get("r color val", ""), ordinary="000000"),
            highlight=HIGHLIGHTS.get(found.get("r highlight val", "")) or fill(found, "r"),
            size=points(found.get("r sz val", "20"), per_point=2),
            font=self._fonts.get(found.get("r rFonts asciiTheme", "")[:5])
            or found.get("r rFonts ascii", "").partition(";")[0],
            effects=" ".join(effects),
        )

    def _layout(self, found: Properties, style: str, own: Element | None, listed: Element | None) -> Layout:
        def length(key: str) -> int:
            return round(points(found.get("p " + key, "0")))

        names = [self.name(attribute(each, "styleId")) for each in self._chain(style)] or [style.lower()]
        outline = next(filter(None, map(_outline, reversed(names))), 0)
        if "p outlineLvl val" in found and (
            found["p outlineLvl val"] != "9" or not names[-1].endswith("title")
        ):
            outline = (_whole(found, "p outlineLvl val") + 1) % 10
        marker = self.lists.kind(listed)
        rule, line = found.get("p spacing lineRule", "auto"), length("spacing line")
        spaced = round(points(found.get("p spacing line", "240")) / 12, 2)
        tabs = (tab for tab in descendants(child(own, "tabs"), "tab") if attribute(tab, "val") != "clear")
        return Layout(
            align=_ALIGNS.get(found.get("p jc val", ""), Align.START),
            level=_whole(found, "p numPr/ilvl val") + 1 if marker else 0,
            numbered=marker not in ("", "•"),
            outline=outline,
            indent=(length("ind left"), length("ind right"), length("ind firstLine") - length("ind hanging")),
            spacing=(length("spacing before"), length("spacing after")),
            line_spacing=f"{rule} {line}" if rule != "auto" else "" if spaced == 1 else f"{spaced:g}",
            shading=fill(found, "p"),
            border=any(is_on(found, f"p pBdr/{side}") for side in ("top", "bottom", "left", "right")),
            new_page=is_on(found, "p pageBreakBefore"),
            style="" if style == self._ordinary else names[-1],
            look=self._look(found),
            marker=marker,
            tabs=tuple(round(points(attribute(tab, "pos"))) for tab in tabs),
        )


def is_on(found: Properties, key: str) -> bool:
    return key in found and found.get(key + " val", "1") not in _OFF


def fill(found: Properties, level: str) -> str:
    """The background of a run ("r"), a paragraph ("p") or a cell ("tc")."""
    shade = "color" if found.get(f"{level} shd val") == "solid" else "fill"
    return _colour(found.get(f"{level} shd {shade}", ""), ordinary="FFFFFF")


def cell_fill(own: Element | None, context: Properties) -> str:
    return fill(_over({}, own) if child(own, "shd") is not None else context, "tc")


def points(measure: str, per_point: int = 20) -> float:
    """A length that is given in parts of a point or, in Strict files, with a unit."""
    found = re.fullmatch(r"(-?\d{1,9}(?:\.\d+)?)([a-z]{2})?", measure)
    return float(found[1]) * _POINTS.get(found[2], 1 / per_point) if found else 0


def _whole(found: Properties, key: str) -> int:
    return round(points(found.get(key, "0"), per_point=1))


def _colour(value: str, ordinary: str) -> str:
    return value.upper() if re.fullmatch("[0-9A-Fa-f]{6}", value) and value.upper() != ordinary else ""


def _outline(style_name: str) -> int:
    named = re.fullmatch(r"heading ?(\d)|(title)|subtitle", style_name)
    return 0 if not named else int(named[1]) if named[1] else 1 if named[2] else 2


def _spelling(own: Element | None) -> Hashable:
    return None if own is None else tuple([(each.tag, *each.items()) for each in own.iter()])


def _over(inherited: Properties, own: Element | None) -> Properties:
    """The inherited properties, with those of an `rPr`, `pPr` or `tcPr` element laid over them."""
    if own is None:
        return inherited
    found, level = dict(inherited), local_name(own).removesuffix("Pr")
    for element in own:
        name = local_name(element)
        if name in _SKIPPED or not name or "wordml" in str(element.tag):
            continue
        key = f"{level} {name}"
        if name not in _MERGED and key in found:
            found = {old: value for old, value in found.items() if not old.startswith(key + " ")}
        settings = dict(_flattened(element, key))
        for setting in settings:
            found.pop(f"{key} {_RIVALS.get(setting.rpartition(' ')[2])}", None)
        found |= settings
    return found


def _flattened(element: Element, key: str) -> Iterator[tuple[str, str]]:
    yield key, ""
    for qualified, value in element.items():
        name = str(qualified).rpartition("}")[2]
        yield f"{key} {_SYNONYMS.get(name, name)}", str(value)
    for inner in element:
        if not len(inner) and local_name(inner) not in ("ins", "numberingChange"):
            yield from _flattened(inner, f"{key}/{local_name(inner)}")
