"""What Word's styles and numbering make of a paragraph: a heading, a list item or body text."""

import re
from collections import defaultdict

from timemachine.compare.content import heading
from timemachine.compare.readers.numbering import BULLET, Counters, numeral
from timemachine.compare.readers.package import Element, attribute, child, descendants, number
from timemachine.compare.values import Style

_NUMERALS = {
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "decimalZero": "01",
}
_BODY_LEVEL = 9
_MAX_INHERITANCE = 20


class WordStyles:
    """One Word document's styles and numbering, with the count that each of its lists has reached."""

    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self._styles = {attribute(style, "styleId"): style for style in descendants(styles, "style")}
        self._lists = {attribute(entry, "numId"): entry for entry in descendants(numbering, "num")}
        self._designs = {attribute(d, "abstractNumId"): d for d in descendants(numbering, "abstractNum")}
        self._counters: defaultdict[str, Counters] = defaultdict(Counters)
        self._restarted: set[tuple[str, int]] = set()

    def classify(self, properties: Element | None) -> tuple[Style, str]:
        """The style and the number or bullet. Call once per paragraph, in order: lists count as they go."""
        level = list_id = list_level = None
        for settings, name in self._inherited(properties):
            if level is None:
                if (outline := child(settings, "outlineLvl")) is not None:
                    level = number(outline, "val", _BODY_LEVEL)
                elif named := re.fullmatch(r"heading ?(\d)|(title)|subtitle", name.lower()):
                    level = int(named[1]) - 1 if named[1] else 0 if named[2] else 1
            list_id = list_id or attribute(child(settings, "numPr", "numId"), "val")
            list_level = list_level or attribute(child(settings, "numPr", "ilvl"), "val")
        prefix = self._marker(list_id, int(list_level or 0)) if list_id in self._lists and list_id else ""
        if level is not None and level < _BODY_LEVEL:
            return heading(level + 1), prefix
        return Style.LIST_ITEM if prefix else Style.BODY, prefix

    def _inherited(self, properties: Element | None) -> list[tuple[Element | None, str]]:
        chain = [(properties, "")]
        style_id = attribute(child(properties, "pStyle"), "val")
        while style_id and len(chain) < _MAX_INHERITANCE:
            style = self._styles.get(style_id)
            chain.append((child(style, "pPr"), attribute(child(style, "name"), "val", style_id)))
            style_id = attribute(child(style, "basedOn"), "val")
        return chain

    def _marker(self, list_id: str, level: int) -> str:
        entry = self._lists[list_id]
        design_id = attribute(child(entry, "abstractNumId"), "val")
        levels = {
            number(found, "ilvl"): found
            for source in (self._designs.get(design_id), entry)
            for found in descendants(source, "lvl")
        }
        counters, start = self._counters[design_id], number(child(levels.get(level), "start"), "val", 1)
        for override in descendants(entry, "lvlOverride"):
            restart = child(override, "startOverride")
            if (
                restart is not None
                and number(override, "ilvl") == level
                and (list_id, level) not in self._restarted
            ):
                self._restarted.add((list_id, level))
                counters.values[level] = number(restart, "val", 1) - 1
        counters.advance(level, start)
        if (
            attribute(child(levels.get(level), "numFmt"), "val", "decimal" if levels else "bullet")
            == "bullet"
        ):
            return BULLET

        def shown(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            like = _NUMERALS.get(attribute(child(levels.get(at), "numFmt"), "val"), "1")
            return numeral(counters.values.get(at, 1), like)

        text = re.sub(r"%(\d)", shown, attribute(child(levels.get(level), "lvlText"), "val"))
        return text + " " if text else ""
