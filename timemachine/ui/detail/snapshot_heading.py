"""The top of the snapshot page: what is selected, the buttons for the whole folder, and the tabs."""

from enum import IntEnum

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QSizePolicy, QTabBar, QWidget

from timemachine.model import Snapshot
from timemachine.service.describe import Story, one_line
from timemachine.system.language import _, ngettext
from timemachine.ui import times
from timemachine.ui.timeline.selection import Selection
from timemachine.ui.widgets.basic import (
    STRETCH,
    Button,
    ElidedLabel,
    FittingLabel,
    MenuButton,
    column,
    row,
    set_role,
)


class Tab(IntEnum):
    """The three lists that the snapshot page offers."""

    CHANGES = 0
    FILES = 1
    DELETED = 2


def called(snapshot: Snapshot) -> str:
    """A snapshot within a sentence."""
    return _("“{name}”").format(name=snapshot.name) if snapshot.name else times.briefly(snapshot.time)


class SnapshotHeading(QWidget):
    """Shows a `Selection`. Whoever owns it connects the buttons and fills the menus."""

    double_clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.title = ElidedLabel(role="title")
        self.subtitle = FittingLabel("muted")
        self.restore_button = Button()
        self.undo_run_button = Button(_("Undo this run…"), role="primary")
        self.more_button = MenuButton(_("More"))
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName(_("What to list"))
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for text in (_("Changes"), _("All files"), _("Deleted files")):
            self.tabs.addTab(text)
        self.against_button = MenuButton(role="quiet")
        self.reset_button = Button(role="quiet", icon_name="close", name=_("Show its own changes again"))
        self.reset_button.hide()
        self.more_button.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        top = row(self.title, self.subtitle, self.restore_button, self.undo_run_button, self.more_button)
        top.setStretch(1, 1)
        self.setLayout(
            column(top, row(self.tabs, STRETCH, self.against_button, self.reset_button, spacing=2), spacing=2)
        )

    def show_selection(self, selection: Selection, story: Story | None) -> None:
        snapshot, since, count = selection.snapshot, selection.since, selection.count
        lacks = story.lacks if story else ""
        if snapshot is None:
            self.title.setText(_("Now"))
            self.subtitle.say(_("The folder as it is. Choose a snapshot on the left to look back."), "")
        elif since:
            self.title.setText(ngettext("{n:,} snapshot", "{n:,} snapshots", count).format(n=count))
            is_brief = times.when(since.time) == times.when(snapshot.time)
            period = (
                times.when(since.time)
                if is_brief
                else _("{start} to {end}").format(
                    start=times.when(since.time), end=times.briefly(snapshot.time)
                )
            )
            self.subtitle.say(" · ".join(filter(None, (period, lacks))))
        else:
            self.title.setText(f"★ {snapshot.name}" if snapshot.name else story.title if story else "")
            parts = (times.when(snapshot.time), lacks, one_line(snapshot.note))
            self.subtitle.say(" · ".join(filter(None, parts)))
        if snapshot:
            self.restore_button.set_label(
                _("Restore folder to {time}…").format(time=times.briefly(snapshot.time))
            )
        is_run = selection.run is not None  # whoever looks at one wants to go back to before it
        self.restore_button.setVisible(snapshot is not None and not is_run)
        self.undo_run_button.setVisible(is_run)

    def let_fill(self, may_fill: bool) -> None:
        set_role(self.undo_run_button, "primary" if may_fill else "")

    def show_against(self, words: str, *, is_chosen: bool) -> None:
        """What the user has chosen stands out, since it may hold for other rows too."""
        set_role(self.against_button, "chosen" if is_chosen else "quiet")
        self.reset_button.setVisible(is_chosen and bool(words))
        self.against_button.set_label(words)
        self.against_button.setAccessibleName(_("What to compare with: {choice}").format(choice=words))
        self.against_button.setVisible(bool(words))

    def show_tab(self, tab: Tab) -> None:
        self.tabs.blockSignals(True)
        self.tabs.setCurrentIndex(tab)
        self.tabs.blockSignals(False)

    def show_count(self, count: int) -> None:
        self.tabs.setTabText(Tab.CHANGES, _("Changes ({n:,})").format(n=count) if count else _("Changes"))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.title.geometry().contains(event.position().toPoint()):
            self.double_clicked.emit()
