"""OpenDocument's numbering: the number or bullet in front of a paragraph."""

from timemachine.compare.flow.model import Wrapper
from timemachine.compare.looks import Layout
from timemachine.compare.readers.numbering import BULLET, Counters, numeral
from timemachine.compare.readers.opendocument.styles import Styles
from timemachine.compare.readers.package import attribute, descendants, number

_UNLISTED = Layout()


class Lists:
    """The lists of one part, with the count that each has reached."""

    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._counters: dict[str, Counters] = {}
        self._seen: set[Wrapper] = set()

    def item(self, wrappers: tuple[Wrapper, ...], style: str) -> tuple[str, Layout]:
        """The prefix of a paragraph, and the fields of its layout that a list sets. Call it once for each, in order."""
        lists = [each for each in wrappers if each.key == "list"]
        if not lists or wrappers[-1].key != "list-item" or wrappers[-1] in self._seen:
            return "", _UNLISTED
        names = [attribute(each, "list-style-name") for each in self._styles.chain("paragraph", style)]
        names += [attribute(each.element, "style-name") for each in lists]
        name, level, top = next(filter(None, reversed(names)), ""), len(lists), lists[0].element
        continues = attribute(top, "continue-numbering") == "true" or attribute(top, "continue-list")
        if name not in self._counters or (lists[0] not in self._seen and not continues):
            self._counters[name] = Counters()
        self._seen |= {lists[0], wrappers[-1]}
        levels = descendants(self._styles.find("list-style", name), "list-level-style-number")
        designs = {number(design, "level"): design for design in levels}
        if level not in designs:
            return BULLET, Layout(level=level, marker=BULLET.strip())
        design, counters = designs[level], self._counters[name]
        if not attribute(design, "num-format"):
            return "", _UNLISTED
        if attribute(wrappers[-1].element, "start-value"):
            counters.values[level] = number(wrappers[-1].element, "start-value", 1) - 1
        counters.advance(level, number(design, "start-value", 1))
        shown = range(max(level - number(design, "display-levels", 1), 0) + 1, level + 1)
        text = ".".join(
            numeral(counters.values.get(at, 1), attribute(designs.get(at), "num-format")) for at in shown
        )
        start, end = attribute(design, "num-prefix"), attribute(design, "num-suffix")
        marker = start + attribute(design, "num-format") + end
        return f"{start}{text}{end} ", Layout(level=level, numbered=True, marker=marker)
