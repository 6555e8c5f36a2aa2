"""A document's rendered pages. Each pair is asked for when it comes on screen, and dropped when far away."""

from bisect import bisect_left, insort

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent

from timemachine.compare.values import Op, Pairing, PictureComparison
from timemachine.system.language import _
from timemachine.ui.comparison.navigation import OverviewMark, next_stop, overview_marks
from timemachine.ui.comparison.picture.canvas import PictureCanvas
from timemachine.ui.comparison.picture.decoded import DecodedPictures
from timemachine.ui.comparison.picture.painting import Scene, page_title
from timemachine.ui.comparison.picture.stack import Stack
from timemachine.ui.comparison.versions import Versions
from timemachine.ui.comparison.view import View, announce
from timemachine.ui.widgets.basic import column

_USUAL_ASPECT = 297 / 210
_WIDEST_PAGE = 900
_PAGES_KEPT_AROUND = 2
# Pages that are only scrolled past are never asked for.
_REST_MS = 60


class PagesView(View):
    """The view of a document's rendered pages. It asks for them through `pages_requested`."""

    pages_requested = Signal(object)

    def __init__(self, pages: list[Pairing], versions: Versions) -> None:
        super().__init__()
        self._pages = pages
        self._stops = [index for index, page in enumerate(pages) if page.op is not Op.SAME]
        self._current = 0
        self._awaited: dict[Pairing, int] = {}
        self._to_centre: int | None = None  # a page whose first difference is shown as soon as it is known
        self._has_been_shown = False
        self._stack = Stack([_USUAL_ASPECT] * len(pages), paged=True, widest=_WIDEST_PAGE)
        self._scene = Scene(versions, self._stack, pages)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._ask_for_pages)
        self.canvas = PictureCanvas(self._scene)
        self.canvas.moved.connect(self._follow)
        self.canvas.overview.change_chosen.connect(self.go_to_change)
        self.canvas.setAccessibleName(_("Pages") if versions.alone else _("Pages before and after"))
        self.setLayout(column(self.canvas))
        self.setFocusProxy(self.canvas)
        self._stops_changed()

    def change_count(self) -> int:
        return len(self._stops)

    def current_change(self) -> int:
        return self._current

    def step(self, direction: int) -> None:
        if not self._stops:
            return
        on_screen = self._stops_on_screen()
        if not (direction > 0 and self._current in on_screen and self._show_difference_below()):
            self.go_to_change(next_stop(len(self._stops), self._current, on_screen, direction))

    def go_to_change(self, index: int) -> None:
        self._current, page = index, self._stops[index]
        self._stack.show_top(page)
        self._show_first_difference(page)
        self.canvas.refresh()
        self._to_centre = None if page in self._scene.decoded else page
        self.state_changed.emit()
        announce(self, self._describe(index))

    def show_pages(self, pairing: Pairing, pictures: PictureComparison) -> None:
        index = self._awaited.pop(pairing, None)
        if index is None:
            return
        self.canvas.add_decoded(index, DecodedPictures(pictures))
        # The words of a page can be the same while its pictures or layout are not.
        if pictures.regions and index not in self._stops:
            self._current += bool(self._stops) and index < self._stops[self._current]
            insort(self._stops, index)
        if index == self._to_centre and index in self._stack.on_screen():
            self._show_first_difference(index)
        self._stops_changed()
        self.canvas.refresh()

    def ask_again(self) -> None:
        """Requests the visible pages anew, for when the earlier requests may never be answered."""
        self._awaited.clear()
        self._rest.start()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stops and not self._has_been_shown:
            self.go_to_change(0)
        self._has_been_shown = True
        self._rest.start()

    def _show_first_difference(self, page: int) -> None:
        if decoded := self._scene.decoded.get(page):
            first = min(decoded.comparison.regions, key=lambda region: region.y, default=None)
            _left, top, _width, height = self._stack.slot(page)
            if first and top + first.y * height > self.canvas.height() * 0.85:
                self._stack.centre_on(page, first)

    def _show_difference_below(self) -> bool:
        """A page can be taller than the view: visit the rest of its differences before leaving it."""
        page = self._stops[self._current]
        decoded = self._scene.decoded.get(page)
        _left, top, _width, height = self._stack.slot(page)
        regions = decoded.comparison.regions if decoded else []
        below = [region for region in regions if top + region.y * height > self.canvas.height()]
        if below:
            self._stack.centre_on(page, min(below, key=lambda region: region.y))
            self.canvas.refresh()
        return bool(below)

    def _stops_on_screen(self) -> range:
        pages = self._stack.on_screen()
        return range(bisect_left(self._stops, pages.start), bisect_left(self._stops, pages.stop))

    def _follow(self) -> None:
        self._rest.start()
        on_screen = self._stops_on_screen()
        if on_screen and self._current not in on_screen:
            self._current = on_screen[0]
            self.state_changed.emit()

    def _ask_for_pages(self) -> None:
        if not self.isVisible():
            return
        on_screen, decoded = self._stack.on_screen(), self._scene.decoded
        kept = range(on_screen.start - _PAGES_KEPT_AROUND, on_screen.stop + _PAGES_KEPT_AROUND)
        for index in [index for index in decoded if index not in kept]:
            del decoded[index]
        for index in on_screen:
            if index not in decoded and self._pages[index] not in self._awaited:
                self._awaited[self._pages[index]] = index
                self.pages_requested.emit(self._pages[index])

    def _stops_changed(self) -> None:
        def mark_of(change: int) -> OverviewMark:
            return OverviewMark(
                *self._stack.shares(self._stops[change]), self._pages[self._stops[change]].op, change
            )

        self.canvas.overview.show_marks(overview_marks(len(self._stops), mark_of))
        self.canvas.setAccessibleDescription("\n".join(map(self._describe, range(min(10, len(self._stops))))))
        self.state_changed.emit()

    def _describe(self, index: int) -> str:
        page = self._pages[self._stops[index]]
        number = page.before if page.after is None else page.after
        return self.change_title(index, page_title(number or 0, page.op))
