"""The Before and After labels above a comparison, with what can be done with each version."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QLayout, QMenu, QWidget

from timemachine.system.language import _
from timemachine.ui.comparison.versions import AFTER, BEFORE, VersionInfo, Versions
from timemachine.ui.comparison.view import margin, overview_width, side_columns
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import STRETCH, Button, ElidedLabel, Label, plain_tooltip, row


class VersionStrip(QFrame):
    """The strip that labels each side of a comparison, with buttons to open, copy or restore that version."""

    open_requested = Signal(object)
    copy_requested = Signal(object)
    restore_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "strip")
        self.halves = [_Half(self, BEFORE), _Half(self, AFTER)]
        self._alone = False
        theme().changed.connect(self._arrange)

    def show_versions(self, versions: Versions) -> None:
        self._alone = versions.alone
        for side, half in enumerate(self.halves):
            half.setVisible(side in versions.sides)
            half.show_version(versions[side])
        self._arrange()

    def sizeHint(self) -> QSize:
        return QSize(0, self.halves[AFTER].open.sizeHint().height() + 8)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        self.updateGeometry()
        # There is no gutter or overview up here, and a long date needs the room.
        columns = [
            (left, width + overview_width()) for left, width in side_columns(self.width(), self._alone)
        ]
        room = max(width for _left, width in columns)
        # Both halves give way together, so that the same action is in the same place on each.
        shown = [half for half in self.halves if not half.isHidden()]
        for squeeze in range(_Half.TIGHTEST + 1):
            needs = [half.squeeze(squeeze) for half in shown]
            if max(needs, default=0) <= room:
                break
        for half, (left, width) in zip(self.halves, columns, strict=True):
            half.setGeometry(left, 1, width, self.height() - 2)


class _DateLabel(ElidedLabel):
    """A label that is shortened in the middle, because the time at its end often tells two versions apart."""

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, self.width() + 1)
        self.setToolTip("" if shown == self.text() else plain_tooltip(self.text()))
        QPainter(self).drawText(self.rect(), self.alignment(), shown)


class _Half(QWidget):
    TIGHTEST = 4

    def __init__(self, strip: VersionStrip, side: int) -> None:
        super().__init__(strip)
        self._version = VersionInfo("", "", None, "")
        self.label = Label(role="strong")
        self.when = _DateLabel(role="muted")
        self.open = Button(_("Open"), partial(strip.open_requested.emit, side), "link")
        self.copy = Button(_("Save a copy…"), partial(strip.copy_requested.emit, side), "link")
        self.restore = Button("", partial(strip.restore_requested.emit, side), "link")
        self.more = Button(role="link", icon_name="more", name=_("More for this version"))
        menu = QMenu(self)
        self._actions = [
            menu.addAction(text, button.clicked.emit)
            for text, button in (
                (_("Open"), self.open),
                (_("Save a copy…"), self.copy),
                (_("Restore this version"), self.restore),
            )
        ]
        self.more.setMenu(menu)
        self._row = row(
            *(self.label, 5, self.when, STRETCH, self.open, self.copy, self.restore, self.more),
            spacing=0,
            margins=(margin(), 0, 10, 0),
        )
        self._row.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._row)

    def show_version(self, version: VersionInfo) -> None:
        self._version = version
        self.label.setText(version.label)
        self.when.setText(version.when)
        for button, action in zip((self.open, self.copy, self.restore), self._actions, strict=True):
            button.setAccessibleName(
                _("{action}: {label}, {when}").format(
                    action=action.text(), label=version.label, when=version.when
                )
            )

    def squeeze(self, level: int) -> int:
        """Move more actions into the menu at each level. Returns the width that is then needed."""
        exists = self._version.size is not None
        can_open, can_restore = exists and self._version.can_open, exists and self._version.can_restore
        self.copy.setVisible(can_open and level < 1)
        self.restore.set_label(_("Restore this version") if level < 2 else _("Restore"))
        self.open.setVisible(can_open and level < 3)
        self.restore.setVisible(can_restore and level < 4)
        self.more.setVisible((can_open and level >= 1) or (can_restore and level >= 4))
        for action, offered in zip(self._actions, (can_open, can_open, can_restore), strict=True):
            action.setVisible(offered)
        self._row.invalidate()
        return self._row.sizeHint().width()
