"""Tracked changes in Word's XML: marking elements as such, and accepting or rejecting them all."""

from copy import deepcopy
from itertools import count, pairwise

from timemachine.compare.edit.flow.placing import detach
from timemachine.compare.edit.word.elements import drop, insert, make, properties
from timemachine.compare.flow.model import Tracked
from timemachine.compare.readers.package import Element, child, descendants, local_name

AUTHOR = "Folder Time Machine"
_NAMES = {Tracked.INSERTED: "ins", Tracked.DELETED: "del"}
_WHEN_DELETED = {"t": "delText", "instrText": "delInstrText"}
_OLD_SETTINGS = (
    "tblPrChange",
    "trPrChange",
    "tcPrChange",
    "sectPrChange",
    "tblGridChange",
    "numberingChange",
)
_FIRST_ID = 900_000  # above those of bookmarks and comments, with which they share their numbers


class Marker:
    """Marks elements as inserted or deleted."""

    def __init__(self) -> None:
        self._ids = count(_FIRST_ID)

    def new(self, like: Element, name: str) -> Element:
        return make(like, name, id=str(next(self._ids)), author=AUTHOR)

    def wrapped(self, element: Element, tracked: Tracked) -> Element:
        """A run or an equation within a mark."""
        mark = self.new(element if local_name(element) == "r" else _word_element(element), _NAMES[tracked])
        if element.getparent() is not None:
            element.addprevious(mark)
        mark.append(element)
        for inner in element if tracked is Tracked.DELETED and local_name(element) == "r" else ():
            if local_name(inner) in _WHEN_DELETED:
                inner.tag = str(inner.tag).removesuffix(local_name(inner)) + _WHEN_DELETED[local_name(inner)]
        return mark

    def separate_shapes(self, mark: Element) -> None:
        """Ends a deleted floating shape with a zero-width space if an inserted one follows it directly.

        LibreOffice tracks such a shape by the text around it, and would otherwise keep both on accepting.
        """
        following = mark.getnext()
        if following is None or (local_name(mark), local_name(following)) != ("del", "ins"):
            return
        if all(next(descendants(each, "anchor"), None) is not None for each in (mark, following)):
            mark.append(run := make(mark, "r"))
            run.append(text := make(mark, "delText"))
            text.text = "\u200b"

    def mark_end(self, paragraph: Element, tracked: Tracked) -> None:
        own = properties(paragraph, "pPr")
        mark = child(own, "rPr")
        insert(insert(own, make(own, "rPr")) if mark is None else mark, self.new(own, _NAMES[tracked]))

    def mark_all(self, element: Element, tracked: Tracked, *, but_last_end: bool = False) -> None:
        """A table, a row or a note, with all that is in it. Text boxes go with their runs."""
        boxed = {each for box in descendants(element, "txbxContent") for each in box.iter()}
        found = [
            each for each in descendants(element, "tr", "p", "r", "oMath", "oMathPara") if each not in boxed
        ]
        last = next((each for each in reversed(found) if local_name(each) == "p"), None)
        for each in found:
            name, is_maths = local_name(each), "/math" in str(each.tag)
            if name == "tr":
                own = child(each, "trPr")
                if own is None:
                    each.insert(child(each, "tblPrEx") is not None, own := make(each, "trPr"))
                if not len(own):  # validators want a setting in front of the mark
                    own.append(make(own, "cantSplit", val="off"))
                own.append(self.new(each, _NAMES[tracked]))
            elif name == "p" and not (but_last_end and each is last):
                self.mark_end(each, tracked)
            elif (name == "r" and not is_maths) or (
                name.startswith("oMath") and local_name(each.getparent()) != "oMathPara"
            ):
                self.wrapped(each, tracked)

    def mark_formatting(self, element: Element, name: str, now: Element | None) -> None:
        """Makes the properties `now` an element's own, and those that it has into what they were before."""
        old = properties(element, name)
        element.replace(old, new := make(element, name) if now is None else deepcopy(now))
        drop(old, "rPr", "sectPr")
        new.append(self.new(element, name + "Change"))
        new[-1].append(old)

    def move_last_end(self, holder: Element) -> None:
        """No program removes a story's last paragraph end, so the one before takes its mark if they are alike."""
        paragraphs = [each for each in holder if local_name(each) in ("p", "tbl")][::-1]
        marks = [next((m for m in _marks_of_end(each)), None) for each in paragraphs]
        if not marks or marks[0] is None:
            return
        for (_later, earlier), (mark, other) in zip(pairwise(paragraphs), pairwise(marks), strict=True):
            if other is None:
                if local_name(earlier) == "p" and _settings(earlier) == _settings(paragraphs[0]):
                    self.mark_end(
                        earlier, Tracked.INSERTED if local_name(marks[0]) == "ins" else Tracked.DELETED
                    )
                    detach(marks[0])
                return
            if local_name(other) != local_name(mark):
                return


def resolve(root: Element, *, accept: bool) -> bool:
    """Accepts or rejects every tracked change in a part. Returns whether it had any."""
    new, old = ("ins", "moveTo"), ("del", "moveFrom")
    going, staying = (old, new) if accept else (new, old)
    found = list(descendants(root, *new, *old, "rPrChange", "pPrChange", *_OLD_SETTINGS))
    joined = []
    for element in found:
        name, parent = local_name(element), element.getparent()
        assert parent is not None
        if name in ("rPrChange", "pPrChange") and not accept:
            parent[:] = [
                *(each for old in element for each in old),
                *parent.iterchildren("{*}rPr", "{*}sectPr"),
            ]
        elif name in staying and local_name(parent) not in ("rPr", "trPr"):
            for inner in list(element):
                element.addprevious(inner)
        elif name in going and local_name(parent) == "trPr":
            detach(next(parent.iterancestors()))
        elif name in going and local_name(parent) == "rPr" and local_name(parent.getparent()) == "pPr":
            joined.append(next(parent.iterancestors("{*}p")))
        detach(element)
    for paragraph in joined:
        following, contents = paragraph.getnext(), [each for each in paragraph if local_name(each) != "pPr"]
        if following is not None and local_name(following) == "p":
            at = int(child(following, "pPr") is not None)
            following[at:at] = contents
            detach(paragraph)
        elif not any(local_name(each) == "r" for each in paragraph.iter()) and _can_go(paragraph):
            detach(paragraph)
    for element in list(
        descendants(
            root,
            "tbl",
            *(name + end for name in ("moveFromRange", "moveToRange") for end in ("Start", "End")),
        )
    ):
        if next(descendants(element, "tr"), None) is None:
            detach(element)
    for plain, deleted in _WHEN_DELETED.items():
        for element in descendants(root, deleted):
            element.tag = str(element.tag).removesuffix(deleted) + plain
    return bool(found)


def _can_go(paragraph: Element) -> bool:
    """A story keeps a paragraph at its end."""
    return local_name(paragraph.getnext()) == "tbl" or local_name(paragraph.getprevious()) == "p"


def _marks_of_end(paragraph: Element) -> list[Element]:
    own = child(paragraph, "pPr", "rPr")
    return [] if own is None else list(own.iterchildren("{*}ins", "{*}del"))


def _settings(paragraph: Element) -> list[object]:
    own = [
        each for holder in paragraph.iterchildren("{*}pPr") for each in holder if local_name(each) != "rPr"
    ]
    return [(inner.tag, *inner.items()) for each in own for inner in each.iter()]


def _word_element(element: Element) -> Element:
    return element.makeelement(f"{{{element.nsmap['w']}}}p")
