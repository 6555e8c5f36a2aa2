"""Notices: what happened, what is still safe, and a button for the next step."""

import html
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAccessible, QAccessibleEvent
from PySide6.QtWidgets import QFrame, QWidget

from timemachine.system.language import _
from timemachine.ui.widgets.basic import Button, Label, column, row, set_role

Choice = tuple[str, Callable[[], object]]  # a button: its text, and what it does


class Tone(StrEnum):
    """How good or bad a notice's news is. The value is also its role in the style sheet."""

    GOOD = "good"
    INFO = "info"
    WARNING = "warning"
    PROBLEM = "problem"


@dataclass(frozen=True)
class Notice:
    """A message for the user, with any buttons for the next step."""

    topic: str  # a newer notice on the same topic takes its place
    tone: Tone
    title: str
    text: str = ""
    buttons: tuple[Choice, ...] = field(default=(), compare=False)
    folder_id: str | None = None  # shown only with this folder
    closable: bool = True
    has_primary_button: bool = False  # its last button is the step to take

    @property
    def words(self) -> str:
        return f"{self.title} {self.text}"


class NoticeCard(QFrame):
    """The widget that shows one notice."""

    def __init__(self, notice: Notice, close: Callable[[], object] | None = None) -> None:
        super().__init__()
        self.notice = notice
        self.setProperty("role", notice.tone.value)
        self.setAccessibleName(notice.words)
        words = Label(wrap=True)
        words.setTextFormat(Qt.TextFormat.RichText)
        words.setText(
            f"<span style='font-weight:600'>{html.escape(notice.title)}</span> {html.escape(notice.text)}"
        )
        words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons = {text: Button(text, act, "compact") for text, act in notice.buttons}
        if notice.has_primary_button:
            set_role(self.buttons[notice.buttons[-1][0]], "compact-primary")
        layout = row(words, *self.buttons.values(), margins=(14, 7, 8, 7))
        layout.setStretch(0, 1)
        if close:
            layout.addWidget(Button("", close, "quiet", icon_name="close", name=_("Dismiss")))
        self.setLayout(layout)

    def shows(self, notice: Notice) -> bool:
        """Whether it has this notice's words and buttons."""
        return notice == self.notice and [text for text, _act in notice.buttons] == list(self.buttons)


class NoticeBar(QWidget):
    """The stack of notices at the top of the window: those of the folder on show, and those of no folder."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.cards: list[NoticeCard] = []
        self._posted: dict[tuple[str | None, str], Notice] = {}
        self._ongoing: list[Notice] = []
        self._dismissed: set[Notice] = set()
        self._folder_id: str | None = None
        self._layout = column(spacing=6, margins=(10, 8, 10, 8))
        self.setLayout(self._layout)
        self.hide()

    def post(self, notice: Notice) -> None:
        """Shows a notice of something that happened. It stays until it is dismissed or replaced."""
        self._posted.pop((None, "problem"), None)
        self._posted[notice.folder_id, notice.topic] = notice
        self._redraw(fresh=notice)

    def has_primary_button(self) -> bool:
        return any(card.notice.has_primary_button for card in self.cards)

    def withdraw(self, topic: str) -> None:
        if self._posted.pop((None, topic), None):
            self._redraw()

    def show_folder(self, folder_id: str | None, ongoing: list[Notice]) -> None:
        """Turns to a folder.

        The `ongoing` notices describe its present state, and replace those given before.
        """
        self._folder_id, self._ongoing = folder_id, ongoing
        self._dismissed = {each for each in self._dismissed if each.folder_id != folder_id or each in ongoing}
        self._redraw()

    def _dismiss(self, notice: Notice) -> None:
        self._posted.pop((notice.folder_id, notice.topic), None)
        self._dismissed |= {each for each in self._ongoing if each.closable and each.words == notice.words}
        self._redraw()

    def _wanted(self) -> list[Notice]:
        """The notices to show. A result that says the same as an ongoing notice stands in for it."""
        posted = [notice for notice in self._posted.values() if notice.folder_id in (None, self._folder_id)]
        said = {notice.words for notice in posted}
        return [
            each for each in self._ongoing if each not in self._dismissed and each.words not in said
        ] + posted

    def _redraw(self, fresh: Notice | None = None) -> None:
        """Changes only the cards that differ, so that the others keep the focus and a click that has begun.

        A `fresh` notice gets a new card even if it reads like the last one, since its buttons may do something else.
        """
        wanted, shown = self._wanted(), [card.notice for card in self.cards]
        kept = {each: card for each in wanted for card in self.cards if each != fresh and card.shows(each)}
        if wanted == shown and len(kept) == len(wanted):
            return
        for card in self.cards:
            self._layout.removeWidget(card)
            if card not in kept.values():
                card.hide()
                card.deleteLater()
        self.cards = [kept.pop(notice) if notice in kept else self._card(notice) for notice in wanted]
        for card in self.cards:
            self._layout.addWidget(card)
            if card.notice not in shown:
                QAccessible.updateAccessibility(QAccessibleEvent(card, QAccessible.Event.Alert))
        for rank, card in enumerate(card for card in self.cards if card.notice.has_primary_button):
            set_role(card.buttons[card.notice.buttons[-1][0]], "compact" if rank else "compact-primary")
        self.setVisible(bool(wanted))
        self.changed.emit()

    def _card(self, notice: Notice) -> NoticeCard:
        return NoticeCard(notice, (lambda: self._dismiss(notice)) if notice.closable else None)
