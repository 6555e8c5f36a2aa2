"""Word's numbering: the number or bullet in front of a paragraph."""

import re
from collections import defaultdict

from timemachine.compare.readers.numbering import BULLET, Counters, numeral
from timemachine.compare.readers.package import Element, attribute, child, descendants, number

_NUMERALS = {
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "decimalZero": "01",
}


class Lists:
    """One Word document's lists, with the count that each has reached."""

    def __init__(self, numbering: Element | None) -> None:
        self.by_id = {attribute(entry, "numId"): entry for entry in descendants(numbering, "num")}
        self.designs = {attribute(d, "abstractNumId"): d for d in descendants(numbering, "abstractNum")}
        self._levels: dict[str, dict[int, Element]] = {}
        self._counters: defaultdict[str, Counters] = defaultdict(Counters)
        self._restarted: set[tuple[str, int]] = set()

    def design(self, list_id: str) -> Element | None:
        design = self.designs.get(attribute(child(self.by_id.get(list_id), "abstractNumId"), "val"))
        if link := attribute(child(design, "numStyleLink"), "val"):
            linked = (d for d in self.designs.values() if attribute(child(d, "styleLink"), "val") == link)
            return next(linked, design)
        return design

    def level(self, list_id: str, level: int) -> Element | None:
        """The definition of one level of a list."""
        if list_id not in self.by_id:
            return None
        if list_id not in self._levels:
            sources = (self.design(list_id), self.by_id[list_id])
            self._levels[list_id] = {number(e, "ilvl"): e for s in sources for e in descendants(s, "lvl")}
        return self._levels[list_id].get(level)

    def kind(self, level: Element | None) -> str:
        """How a level marks its items, such as "•" or "(a)"; "" if it does not."""
        if attribute(child(level, "numFmt"), "val") == "bullet":
            return BULLET.strip()
        return re.sub(r"%\d", _like(level), attribute(child(level, "lvlText"), "val"))

    def next_marker(self, list_id: str, level: int) -> str:
        """The number or bullet of a list's next item. Call it once for each item, in order."""
        entry, definition = self.by_id[list_id], self.level(list_id, level)
        counters = self._counters[attribute(child(entry, "abstractNumId"), "val")]
        for override in descendants(entry, "lvlOverride"):
            restart = child(override, "startOverride")
            if (
                restart is not None
                and number(override, "ilvl") == level
                and (list_id, level) not in self._restarted
            ):
                self._restarted.add((list_id, level))
                counters.values[level] = number(restart, "val", 1) - 1
        counters.advance(level, number(child(definition, "start"), "val", 1))
        if attribute(child(definition, "numFmt"), "val") == "bullet":
            return BULLET

        def shown(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            return numeral(counters.values.get(at, 1), _like(self.level(list_id, at)))

        return re.sub(r"%(\d)", shown, attribute(child(definition, "lvlText"), "val")) + " "


def _like(level: Element | None) -> str:
    return _NUMERALS.get(attribute(child(level, "numFmt"), "val"), "1")
