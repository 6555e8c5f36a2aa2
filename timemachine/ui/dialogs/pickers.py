"""Picking a moment: a snapshot from the timeline, or a day from a calendar."""

from collections.abc import Callable
from datetime import date

from PySide6.QtCore import QDate, Qt
from PySide6.QtGui import QColor, QFont, QTextCharFormat
from PySide6.QtWidgets import QCalendarWidget, QWidget

from timemachine.model import Snapshot
from timemachine.system.language import _
from timemachine.ui.dialogs.basic import Dialog
from timemachine.ui.style.theme import theme
from timemachine.ui.timeline.panel import TimelinePanel


class SnapshotPicker(Dialog):
    """A dialog for choosing the snapshot to compare with."""

    def __init__(
        self, parent: QWidget, timeline: TimelinePanel, then: Callable[[Snapshot | None], object]
    ) -> None:
        """`timeline` is one made for this dialog. `then` gets None for the folder now."""
        super().__init__(
            parent, _("Compare with…"), _("Choose any snapshot, on any branch."), _("Compare"), 420
        )
        self.timeline = timeline
        timeline.controls.hide()
        timeline.view.setSelectionMode(timeline.view.SelectionMode.SingleSelection)
        timeline.view.setMinimumHeight(min(theme().px(380), parent.height() - 220))
        timeline.view.setFocus()
        self.body.addWidget(timeline)
        self.accepted.connect(
            lambda: then(chosen.snapshot) if (chosen := timeline.view.selection()) else None
        )
        self.finished.connect(lambda: timeline.show_folder(None))


class DayPicker(Dialog):
    """A dialog with a calendar, for choosing the day to jump to in the timeline."""

    def __init__(self, parent: QWidget, days: set[date], then: Callable[[date], object]) -> None:
        super().__init__(parent, _("Jump to a date"), _("The marked days have snapshots."), _("Jump"), 380)
        self.calendar = QCalendarWidget(maximumDate=QDate.currentDate())
        self.calendar.setAccessibleName(_("Date"))
        self.calendar.setVerticalHeaderFormat(QCalendarWidget.VerticalHeaderFormat.NoVerticalHeader)
        for day in Qt.DayOfWeek:  # Qt's red weekends cannot be read on a dark background
            self.calendar.setWeekdayTextFormat(day, QTextCharFormat())
        marked = QTextCharFormat()
        marked.setFontWeight(QFont.Weight.Bold)
        marked.setFontUnderline(True)
        marked.setForeground(QColor(theme().colours.accent_text))
        marked.setBackground(QColor(theme().colours.accent_wash))
        for each in days:
            self.calendar.setDateTextFormat(QDate(each.year, each.month, each.day), marked)
        self.calendar.activated.connect(self.accept)
        self.calendar.setFocus()
        self.body.addWidget(self.calendar)
        self.accepted.connect(
            lambda: then(date.fromisoformat(self.calendar.selectedDate().toString("yyyy-MM-dd")))
        )
