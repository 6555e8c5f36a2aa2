"""The names of the two versions above a comparison, with what can be done with each."""

from functools import partial

from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QLayout, QMenu, QWidget

from timemachine.system.language import _
from timemachine.ui.comparison.colours import mark_colours
from timemachine.ui.comparison.versions import AFTER, BEFORE, VersionInfo, Versions
from timemachine.ui.comparison.view import margin, overview_width, side_columns
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import STRETCH, Button, ElidedLabel, row, set_role, set_tooltip


class VersionStrip(QFrame):
    """The strip that names each side of a comparison. Its signals carry the side."""

    open_requested = Signal(object)
    copy_requested = Signal(object)
    restore_requested = Signal(object)
    reveal_requested = Signal(object)
    drag_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "strip")
        self.halves = [_Half(self, BEFORE), _Half(self, AFTER)]
        self._alone = False
        self._one_page = False
        theme().changed.connect(self._arrange)

    def show_versions(self, versions: Versions) -> None:
        self._alone = versions.alone
        for side, half in enumerate(self.halves):
            half.setVisible(side in versions.sides)
            half.show_version(versions[side])
        self._arrange()

    def set_one_page(self, one_page: bool) -> None:
        """With no column under each name, the names take the colours of their words instead."""
        if one_page != self._one_page:
            self._one_page = one_page
            self._arrange()

    def sizeHint(self) -> QSize:
        return QSize(0, self.halves[AFTER].restore.sizeHint().height() + 12)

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
        for half in self.halves:
            half.show_as_key(self._one_page)
        if self._one_page:
            needs = [half.needed_width() for half in self.halves]
            if sum(needs) > self.width():
                needs = [half.needed_width(with_remark=False) for half in self.halves]
            if sum(needs) > self.width() and not self.halves[AFTER].restore.isHidden():
                needs[AFTER] -= min(sum(needs) - self.width(), self.halves[AFTER].restore.sizeHint().width())
            split = self.width() * needs[BEFORE] // sum(needs)
            columns = [(0, split), (split, self.width() - split)]
        for half, (left, width) in zip(self.halves, columns, strict=True):
            half.fit(width)
            half.setGeometry(left, 1, width, self.height() - 2)


class _DateLabel(ElidedLabel):
    """A label that is shortened in the middle, because the time at its end often tells two versions apart."""

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, self.width() + 1)
        set_tooltip(self, "" if shown == self.text() else self.text())
        QPainter(self).drawText(self.rect(), self.alignment(), shown)


class _Half(QWidget):
    """One version's name, its restore button if it has one, and its menu. It can be dragged out."""

    def __init__(self, strip: VersionStrip, side: int) -> None:
        super().__init__(strip)
        self._side = side
        self._version = VersionInfo("", "", None, "")
        self._pressed_at: QPoint | None = None
        self.label = ElidedLabel(role="strong")
        self.when = _DateLabel(role="muted")
        self.restore = Button("", partial(strip.restore_requested.emit, side), "compact-primary")
        self.more = Button(role="quiet", icon_name="more", name=_("More for this version"))
        menu = QMenu(self)
        self._actions = [
            menu.addAction(text, partial(signal.emit, side))
            for text, signal in (
                (_("Open"), strip.open_requested),
                (_("Save a copy…"), strip.copy_requested),
                (_("Restore this version"), strip.restore_requested),
                (_("Show in folder"), strip.reveal_requested),
            )
        ]
        self.more.setMenu(menu)
        self._row = row(
            self.label, self.when, STRETCH, self.restore, self.more, spacing=6, margins=(margin(), 0, 14, 0)
        )
        self._row.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._row)

    def show_version(self, version: VersionInfo) -> None:
        self._version = version
        self.label.setText(version.label)
        exists = version.size is not None
        offered = [exists and version.can_open] * 2 + [exists and version.can_restore, version.can_reveal]
        for action, possible in zip(self._actions, offered, strict=True):
            action.setVisible(possible)
        self.more.setVisible(any(offered))
        self.restore.setVisible(bool(version.restore_label))
        set_role(self.restore, "compact-primary" if version.is_likely else "compact")
        self.setCursor(Qt.CursorShape.OpenHandCursor if offered[0] else Qt.CursorShape.ArrowCursor)
        for button, text in ((self.restore, version.restore_label), (self.more, _("More for this version"))):
            button.setAccessibleName(f"{text}: {', '.join(filter(None, (version.label, version.when)))}")

    def show_as_key(self, key: bool) -> None:
        colours = mark_colours(self._side)
        look = f"color: {colours.text}; background: {colours.mark}; border-radius: 4px; padding: 1px 5px"
        self.label.setStyleSheet(f"QLabel {{ {look} }}" if key else "")
        self._row.setAlignment(self.label, Qt.AlignmentFlag.AlignVCenter)

    def needed_width(self, *, with_remark: bool = True) -> int:
        self.restore.set_label(self._version.restore_label)
        if self._version.restore_label:
            self.restore.show()
        self.when.setText(", ".join(filter(None, (self._version.when, self._version.remark * with_remark))))
        self.when.show()
        self.label.setMinimumWidth(0)
        self._row.invalidate()
        return self._row.sizeHint().width()

    def fit(self, width: int) -> None:
        """When room is short the remark gives way first, then the button's words and the date, and last the name."""
        lacking = self.needed_width() - width
        if lacking > 0 and self._version.remark:
            lacking = self.needed_width(with_remark=False) - width
        if (
            lacking > 0
            and self._version.restore_label
            and self._side == AFTER
            and not self._version.is_likely
        ):
            lacking -= self.restore.sizeHint().width() + self._row.spacing()
            self.restore.hide()  # two bare “Restore”s could not be told apart, and its menu has this one
        elif lacking > 0 and self._version.restore_label == _("Restore this version"):
            lacking -= self.restore.sizeHint().width()
            self.restore.set_label(_("Restore"))
            lacking += self.restore.sizeHint().width()
        if self.when.sizeHint().width() - max(0, lacking) >= min(
            self.when.sizeHint().width(), theme().px(48)
        ):
            self.label.setMinimumWidth(self.label.sizeHint().width())
        else:
            self.when.hide()
        set_tooltip(self, self._version.when if self.when.isHidden() else "")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        can_drag = event.button() == Qt.MouseButton.LeftButton and self._actions[0].isVisible()
        self._pressed_at = event.position().toPoint() if can_drag else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        strip = self.parentWidget()
        if self._pressed_at is not None and isinstance(strip, VersionStrip):
            moved = (event.position().toPoint() - self._pressed_at).manhattanLength()
            if moved >= QApplication.startDragDistance():
                self._pressed_at = None
                strip.drag_requested.emit(self._side)
