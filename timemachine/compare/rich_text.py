"""Text with its formatting, as a reader collects it, and the cleaning that it gets before it is compared."""

import re
import unicodedata
from collections.abc import Iterator

from timemachine.compare.looks import PLAIN, Anchor, AnchorKind, Look, Stretch

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\ufeff\ufffc\ufffe\uffff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_BREAK = re.compile("[\n\r\x0b\x0c\x85\u2028\u2029]")
_WORD = re.compile(r"\S+")


def well_formed(text: str) -> str:
    """Joins UTF-16 halves and composes accents, so that text that looks equal is equal."""
    if text.isascii():
        return text
    if _SURROGATE.search(text):
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return unicodedata.normalize("NFC", text)


class RichText:
    """Text with the looks of its stretches, and the anchors between its characters."""

    __slots__ = ("anchors", "looks", "text")

    def __init__(self, text: str = "", look: Look = PLAIN) -> None:
        self.text = ""
        self.looks: list[Stretch] = []
        self.anchors: list[Anchor] = []
        if text:
            self.add(text, look)

    def add(self, text: str, look: Look = PLAIN) -> None:
        if not text.isprintable():
            text = _INVISIBLE.sub("", text)
        start = len(self.text)
        self.text += well_formed(text)
        if text and look != PLAIN:
            self._stretch(start, len(self.text), look)

    def add_anchor(self, kind: AnchorKind, label: str) -> None:
        self.anchors.append(Anchor(len(self.text), kind, label))

    def extend(self, other: "RichText") -> None:
        shift = len(self.text)
        self.text += other.text
        for stretch in other.looks:
            self._stretch(stretch.start + shift, stretch.end + shift, stretch.look)
        self.anchors += [Anchor(anchor.offset + shift, anchor.kind, anchor.label) for anchor in other.anchors]

    def lines(self, *, keep_indent: bool = False) -> Iterator["RichText"]:
        """The lines that are not blank, without the space around them."""
        start = 0
        for line in _BREAK.split(self.text):
            end = start + len(line)
            if kept := line.rstrip() if keep_indent else line.strip():
                first = start + len(line.rstrip()) - len(kept)
                whole = len(kept) == len(self.text)
                yield self if whole else self._part(first, first + len(kept), start, end)
            start = end + 1

    def collapsed(self) -> "RichText":
        """The text on one line, with single spaces."""
        if " ".join(self.text.split()) == self.text:
            return self
        result, reached = RichText(), -1
        for word in _WORD.finditer(self.text):
            if result.text:
                result.text += " "
                for stretch in self._part(word.start() - 1, word.start(), 1, 0).looks:
                    result._stretch(len(result.text) - 1, len(result.text), stretch.look)
            last = not self.text[word.end() :].strip() if self.anchors else False
            end = len(self.text) if last else word.end()
            result.extend(self._part(word.start(), word.end(), reached + 1, end))
            reached = end
        return result

    def _part(self, start: int, end: int, first_anchor: int, last_anchor: int) -> "RichText":
        part = RichText()
        part.text = self.text[start:end]
        part.looks = [
            Stretch(max(stretch.start, start) - start, min(stretch.end, end) - start, stretch.look)
            for stretch in self.looks
            if stretch.start < end and stretch.end > start
        ]
        part.anchors = [
            Anchor(min(max(anchor.offset, start), end) - start, anchor.kind, anchor.label)
            for anchor in self.anchors
            if first_anchor <= anchor.offset <= last_anchor
        ]
        return part

    def _stretch(self, start: int, end: int, look: Look) -> None:
        if self.looks and self.looks[-1].end == start and self.looks[-1].look == look:
            start = self.looks.pop().start
        self.looks.append(Stretch(start, end, look))
