"""Finding text in whichever view is on show, a slice of time at once so that typing never waits."""

import re
import time
from collections.abc import Iterator

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from timemachine.system.language import _
from timemachine.ui.comparison.view import Match, View, announce, margin
from timemachine.ui.widgets.basic import Button, Label, row

MOST_MATCHES = 100_000
_SLICE_SECONDS = 0.015
_LONGEST_QUERY = 200


class FindBar(QWidget):
    """The field and buttons that find text in the attached view, and step through the matches."""

    def __init__(self) -> None:
        super().__init__()
        self._view: View | None = None
        self._matches: list[Match] = []
        self._current = 0
        self._batches: Iterator[list[Match]] = iter(())
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._search_a_slice)
        self.field = QLineEdit()
        self.field.setPlaceholderText(_("Find in this file"))
        self.field.setAccessibleName(_("Find in this file"))
        self.field.setMaxLength(_LONGEST_QUERY)
        self.field.setStyleSheet("padding: 3px 7px")
        self.field.textChanged.connect(self.restart)
        self.result = Label(role="small")
        self.setLayout(
            row(
                self.field,
                4,
                self.result,
                Button("", lambda: self.step(-1), "quiet", icon_name="up", name=_("Previous match")),
                Button("", lambda: self.step(1), "quiet", icon_name="down", name=_("Next match")),
                Button("", self.dismiss, "quiet", icon_name="close", name=_("Stop finding")),
                spacing=4,
                margins=(margin(), 0, margin(), 6),
            )
        )
        self.hide()

    def attach(self, view: View | None) -> None:
        self._view = view
        self.restart()

    def open(self) -> None:
        if self.isHidden():
            self.show()
            self.restart()
        self.field.setFocus()
        self.field.selectAll()

    def dismiss(self) -> None:
        if self._view and self.isAncestorOf(self.window().focusWidget()):
            self._view.setFocus()
        self.hide()
        self.restart()

    def restart(self) -> None:
        self._timer.stop()
        self._matches, self._current, self._batches = [], 0, iter(())
        self.result.clear()
        if self._view is None:
            return
        query = "" if self.isHidden() else self.field.text()
        # A typed space also finds the no-break spaces that word processors put in.
        pattern = re.compile(r"\s".join(map(re.escape, query.split(" "))), re.IGNORECASE) if query else None
        self._view.highlight(pattern)
        if pattern:
            self._batches = self._view.search(pattern)
            self._timer.start()

    def step(self, direction: int) -> None:
        if self._view and self._matches:
            self._current = (self._current + direction) % len(self._matches)
            self._view.show_match(self._matches[self._current])
            self._report()
            announce(self, self.result.text())

    def event(self, event: QEvent) -> bool:
        # Escape closes the bar even if the window has a shortcut on it.
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            if event.type() == QEvent.Type.KeyPress:
                self.dismiss()
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F3):
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        else:
            super().keyPressEvent(event)

    def _search_a_slice(self) -> None:
        had_none = not self._matches
        deadline = time.monotonic() + _SLICE_SECONDS
        while self._timer.isActive() and time.monotonic() < deadline:
            batch = next(self._batches, None)
            self._matches.extend(batch or ())
            if batch is None or len(self._matches) > MOST_MATCHES:
                self._timer.stop()
        if had_none and self._matches and self._view:
            self._view.show_match(self._matches[0])
        self._report()

    def _report(self) -> None:
        count = len(self._matches)
        if not count:
            self.result.setText(_("Searching…") if self._timer.isActive() else _("Not found"))
            return
        complete = not self._timer.isActive() and count <= MOST_MATCHES
        wording = _("{number} of {count}") if complete else _("{number} of {count}+")
        self.result.setText(
            wording.format(
                number=self.locale().toString(self._current + 1),
                count=self.locale().toString(min(count, MOST_MATCHES)),
            )
        )
