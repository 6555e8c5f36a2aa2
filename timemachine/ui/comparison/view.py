"""What the pane expects of each kind of view, and the columns that they all share."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QColor,
    QFocusEvent,
    QKeyEvent,
    QKeySequence,
    QPainter,
)
from PySide6.QtWidgets import QWidget

from timemachine.compare.values import Edit, Pairing, PictureComparison
from timemachine.system.language import _
from timemachine.ui.style.theme import theme

# Where a search found something. Only the view that made it can read it.
Match = tuple[int, ...]


def margin() -> int:
    return 20


def gutter_width() -> int:
    return 32


def overview_width() -> int:
    return 14


def side_columns(width: int, alone: bool) -> list[tuple[int, int]]:
    """The left edge and the width of each side, so that every view lines up with the strip above it."""
    room = width - overview_width()
    if alone:
        return [(0, 0), (0, room)]
    each = (room - gutter_width()) // 2
    return [(0, each), (room - each, each)]


def announce(widget: QWidget, text: str) -> None:
    if QAccessible.isActive():
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))


def came_by_keyboard(event: QFocusEvent) -> bool:
    return event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)


def paint_focus(painter: QPainter, widget: QWidget) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setPen(QColor(theme().colours.accent_text))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(widget.rect().adjusted(0, 0, -1 - overview_width(), -1))


def is_copy_or_select_all(event: QEvent) -> bool:
    """Qt asking whether a view wants these keys for itself, rather than the window's menus."""
    return (
        isinstance(event, QKeyEvent)
        and event.type() == QEvent.Type.ShortcutOverride
        and (
            event.matches(QKeySequence.StandardKey.Copy) or event.matches(QKeySequence.StandardKey.SelectAll)
        )
    )


class Offers(Struct, frozen=True):
    """The controls that the pane's host wants on each change."""

    put_back: bool = False
    copy: bool = True
    history: bool = False


class Spot(Struct, frozen=True):
    """A paragraph or a cell, as it lies in one of the two versions. Indexes start at 0."""

    side: int
    row: int  # of a text, the paragraph
    column: int = 0
    sheet: int | None = None  # an index into `Comparison.sheets`; None in a text


class View(QWidget):
    """The base class of the views.

    Its defaults suit one with no changes to step through and no text to search. A change's number is its
    index in `Comparison.edits`.
    """

    state_changed = Signal()  # something that the pane's header shows is different
    put_back_requested = Signal(object)  # a list of changes, in order
    history_requested = Signal(object)  # a Spot

    offers = Offers()
    edits: Sequence[Edit] = ()  # a view whose changes are the comparison's edits sets this

    def offer(self, offers: Offers) -> None:
        """Show these controls on the changes. A view that draws any extends this."""
        self.offers = offers

    def current_edit(self) -> Edit | None:
        return self.edits[self.current_change()] if self.edits and self.change_count() else None

    def position(self) -> tuple[int, int]:
        """The current change's number from 1, and how many there are, among those that are not hidden."""
        return self.current_change() + 1, self.change_count()

    def selected_changes(self) -> list[int]:
        """The changes that the user has selected, in order, or else the current one."""
        return [self.current_change()] if self.change_count() else []

    def edits_to_put_back(self) -> list[int]:
        """The changes that "Put back" would take. One that cannot be put back is among them: the dialog says why."""
        return self.selected_changes() if self.offers.put_back and self.edits else []

    def put_back(self) -> None:
        if changes := self.edits_to_put_back():
            self.put_back_requested.emit(changes)

    def has_one_page(self) -> bool:
        """Whether both versions can be shown in one column."""
        return False

    def is_one_page(self) -> bool:
        return False

    def set_one_page(self, one_page: bool) -> None:
        """Show both versions in one column, if that is possible, or side by side."""

    def has_formatting_changes(self) -> bool:
        return False

    def show_formatting_changes(self, shown: bool) -> None:
        """Mark changes of formatting and stop at them, or pass them by."""

    def change_count(self) -> int:
        return 0

    def current_change(self) -> int:
        return 0

    def go_to_change(self, index: int) -> None:
        """Make this change the current one, and bring it on screen."""

    def step(self, direction: int) -> None:
        """Go to the next (1) or previous (-1) change, round the end if need be."""
        if count := self.change_count():
            self.go_to_change((self.current_change() + direction) % count)

    def copy_old_text(self) -> None:
        """Put what the current change replaced on the clipboard."""

    def searchable(self) -> bool:
        return False

    def search(self, pattern: re.Pattern[str]) -> Iterator[list[Match]]:
        """Matches in reading order, in batches that are each quick to find. A batch may be empty."""
        return iter(())

    def highlight(self, pattern: re.Pattern[str] | None) -> None:
        """Tint whatever matches, and forget the match that was shown."""

    def show_match(self, match: Match) -> None:
        """Bring one result of `search` on screen."""

    def show_pages(self, pairing: Pairing, pictures: PictureComparison) -> None:
        """Take drawn pages that were asked for."""

    def ask_for_pages_again(self) -> None:
        """Earlier requests will get no answer."""

    def change_title(self, index: int, description: str) -> str:
        return _("Change {number} of {count}. {description}").format(
            number=index + 1, count=self.position()[1], description=description
        )
