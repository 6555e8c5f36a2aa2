"""Marking what differs on two rendered PDF pages. What was only pushed along by an edit stays unmarked."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pypdfium2
from msgspec.structs import replace
from PIL import Image

from timemachine.compare.align import shared_runs
from timemachine.compare.pictures.pixels import differences
from timemachine.compare.readers.pdf_places import Placed, drawings_on, words_on
from timemachine.compare.values import Op, Region

_OVERHANG = 0.002  # of the page: letters and strokes reach a little beyond their boxes


@dataclass(frozen=True)
class Page:
    """One page of an open PDF file, with its rendered image."""

    file: pypdfium2.PdfDocument
    index: int
    image: Image.Image

    def around(self, read: Callable[[pypdfium2.PdfDocument, int], Iterable[Placed]]) -> list[list[Placed]]:
        """What is on the page before, on this one and on the next: an edit pushes things over the edge."""
        near = (self.index - 1, self.index, self.index + 1)
        return [list(read(self.file, index)) if 0 <= index < len(self.file) else [] for index in near]


def marks(old: Page, new: Page, *, is_scan: bool) -> tuple[list[Region], bytes | None]:
    """The regions, and a mask of the pixels that differ."""
    everywhere, mask = differences(old.image, new.image, lossy=is_scan)
    old_words, new_words = old.around(words_on), new.around(words_on)
    if is_scan or _plain(old_words[1]) == _plain(new_words[1]):
        return everywhere, mask
    in_place = set(old_words[1]) & set(new_words[1])
    removed, added = (
        [word.where for word in unmatched if word not in in_place]
        for unmatched in _unmatched(old_words, new_words)
    )
    explained = [word.where for word in (*old_words[1], *new_words[1]) if word not in in_place]
    explained += _pushed(old.around(drawings_on), new.around(drawings_on))
    rest, _mask = differences(_without(old.image, explained), _without(new.image, explained), lossy=False)
    return [*_by_line(removed, Op.REMOVED), *_by_line(added, Op.ADDED), *rest], mask


def _plain(items: Iterable[Placed]) -> list[object]:
    return [item.what for item in items]


def _unmatched(old: list[list[Placed]], new: list[list[Placed]]) -> list[list[Placed]]:
    runs = shared_runs(*([word.what for page in pages for word in page] for pages in (old, new)))
    found = []
    for side, (earlier, own, _later) in enumerate((old, new)):
        matched = {at for run in runs for at in range(run[side], run[side] + run[2])}
        found.append([word for at, word in enumerate(own, len(earlier)) if at not in matched])
    return found


def _pushed(old: list[list[Placed]], new: list[list[Placed]]) -> list[Region]:
    found = []
    for own, others in ((old[1], new), (new[1], old)):
        nearby, in_place = {item.what for page in others for item in page}, set(others[1])
        found += [item.where for item in own if item.what in nearby and item not in in_place]
    return found


def _without(image: Image.Image, regions: list[Region]) -> Image.Image:
    image = image.copy()
    for region in regions:
        across = (region.x - _OVERHANG, region.x + region.width + _OVERHANG)
        down = (region.y - _OVERHANG, region.y + region.height + _OVERHANG)
        (left, right), (top, bottom) = (
            [round(x * image.width) for x in across],
            [round(y * image.height) for y in down],
        )
        image.paste("white", (left, top, right, bottom))
    return image


def _by_line(words: list[Region], op: Op) -> list[Region]:
    """Neighbouring words share one mark."""
    found: list[Region] = []
    for word in words:
        last = found[-1] if found else None
        if (
            last
            and abs(word.y - last.y) < word.height / 4
            and -_OVERHANG < word.x - last.x - last.width < word.height
        ):
            found[-1] = replace(last, width=word.x + word.width - last.x)
        else:
            found.append(replace(word, op=op))
    return found
