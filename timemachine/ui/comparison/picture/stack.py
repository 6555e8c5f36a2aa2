"""Zooming and panning over a column of pictures: one photo, or the pages of a document.

Both sides share one stack, which is what links them. Lengths inside are in picture widths, so that a
resize or a zoom changes nothing but the scale.
"""

from bisect import bisect_left, bisect_right
from itertools import accumulate

from timemachine.compare.values import Region

MOST_ZOOM = 32.0
_EPSILON = 1e-9  # so that rounding cannot bring the page above on screen
_MARGIN = 12  # pixels around the whole

Rectangle = tuple[float, float, float, float]  # left, top, width, height


class Stack:
    """The positions of a column of pictures in the view, at the current zoom and scroll position."""

    def __init__(self, aspects: list[float], *, paged: bool, widest: float = float("inf")) -> None:
        """An aspect is height over width. Pages are fitted by their width, and a lone picture whole."""
        self._aspects = aspects
        self._paged = paged
        self._widest = widest
        self._gap = 0.0  # above each page, for its number
        self._tops: list[float] = []
        self._viewport = (1.0, 1.0)
        self.zoom = 1.0
        self._x = self._y = float("-inf")  # what is at the top left corner of the view
        self._restack()

    @property
    def scale(self) -> float:
        """The width of a picture in pixels."""
        width, height = (max(1, length - 2 * _MARGIN) for length in self._viewport)
        fitted = width if self._paged else min(width, height / self._aspects[0])
        return min(fitted, self._widest) * self.zoom

    @property
    def length(self) -> float:
        return self._tops[-1] - self._gap

    def resize(self, width: float, height: float, gap: float = 0) -> None:
        gaps_passed = bisect_right(self._tops, self._y)
        self._viewport = (max(1, width), max(1, height))
        self._gap, old_gap = gap * self.zoom / self.scale, self._gap
        self._y = self._y + gaps_passed * (self._gap - old_gap) if self._y > 0 else float("-inf")
        self._restack()

    def set_aspect(self, index: int, aspect: float) -> None:
        """Sets a page's real shape once it is known, without moving the page that is being read."""
        if self._tops[index + 1] <= self._y + self._gap + _EPSILON:
            self._y += aspect - self._aspects[index]
        self._aspects[index] = aspect
        self._restack()

    def slot(self, index: int) -> Rectangle:
        scale = self.scale
        return -self._x * scale, (self._tops[index] - self._y) * scale, scale, self._aspects[index] * scale

    def on_screen(self) -> range:
        bottom = self._y + self._viewport[1] / self.scale
        first = bisect_right(self._tops, self._y + self._gap + _EPSILON) - 1
        return range(max(0, first), min(len(self._aspects), bisect_left(self._tops, bottom)))

    def pan(self, right: float, down: float) -> None:
        scale = self.scale
        margin = _MARGIN / scale
        self._x = _within(self._x + right / scale, 1, self._viewport[0] / scale, margin)
        self._y = _within(self._y + down / scale, self.length, self._viewport[1] / scale, margin)

    def zoom_to(self, zoom: float, about: tuple[float, float] | None = None) -> None:
        """Zooms so that what is under `about`, or in the middle of the view, stays there."""
        x, y = about or (self._viewport[0] / 2, self._viewport[1] / 2)
        before = self.scale
        self.zoom = min(max(zoom, 0.5 if self._paged else 1), MOST_ZOOM)
        self._x += x / before - x / self.scale
        self._y += y / before - y / self.scale
        self.pan(0, 0)

    def show_top(self, index: int) -> None:
        self._y = self._tops[index] - self._gap
        self.pan(0, 0)

    def centre_on(self, index: int, region: Region) -> None:
        left, top, width, height = self.slot(index)
        self.pan(
            left + (region.x + region.width / 2) * width - self._viewport[0] / 2,
            top + (region.y + region.height / 2) * height - self._viewport[1] / 2,
        )

    def zoom_for(self, index: int, region: Region) -> float:
        """The zoom that shows a region with some of its surroundings."""
        _left, _top, width, height = self.slot(index)
        taken = max(
            region.width * width / self._viewport[0], region.height * height / self._viewport[1], 1e-6
        )
        return min(max(self.zoom * 0.4 / taken, 1), 4)

    def shares(self, index: int) -> tuple[float, float]:
        """Where a picture starts and ends along the whole, from 0 to 1."""
        return self._tops[index] / self.length, (self._tops[index] + self._aspects[index]) / self.length

    def visible_share(self) -> tuple[float, float]:
        bottom = self._y + self._viewport[1] / self.scale
        return max(0, self._y / self.length), min(1, bottom / self.length)

    def move_to_share(self, share: float) -> None:
        self._y = share * self.length if share > 0 else float("-inf")
        self.pan(0, 0)

    def _restack(self) -> None:
        self._tops = list(accumulate((aspect + self._gap for aspect in self._aspects), initial=self._gap))
        self.pan(0, 0)


def _within(start: float, length: float, visible: float, margin: float) -> float:
    """Centred if there is room to spare, and otherwise kept from leaving the view."""
    if length + 2 * margin <= visible:
        return (length - visible) / 2
    return min(max(start, -margin), length + margin - visible)
