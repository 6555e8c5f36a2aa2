"""A few files in one line, each as a chip. It shows and changes the selection of the list that it stands in for."""

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QAbstractButton, QApplication, QSizePolicy, QWidget

from timemachine.model import ChangeKind
from timemachine.system.language import _, ngettext
from timemachine.ui.files.arranging import Group
from timemachine.ui.style.file_icons import paint_file_icon
from timemachine.ui.style.icons import paint_icon
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import Button, fitting, set_tooltip
from timemachine.ui.widgets.item_list import Item, ItemList
from timemachine.ui.widgets.row_list import draw_text

_MARGIN, _GAP = 18, 8
_NARROWEST, _WIDEST = 165, 270


class FileStrip(QWidget):
    """The chips of the files around the chosen one, and a button for the list if they do not all fit."""

    list_requested = Signal()

    def __init__(self, files: ItemList) -> None:
        super().__init__()
        self.files = files
        self.chips: list[FileChip] = []
        self.list_button = Button("", self.list_requested.emit, "compact", icon_name="chevron-down")
        self.list_button.setParent(self)
        self._rows: list[int] = []
        self._first = self._total = 0
        self._is_whole = True
        self.setAccessibleName(files.accessibleName())
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        files.chosen.connect(self._arrange)
        files.row_model.modelReset.connect(self._find_rows)
        theme().changed.connect(self._arrange)

    def set_total(self, total: int, *, is_whole: bool) -> None:
        """Says how many files there are. Unless the strip `is_whole`, it always offers the way back to the list."""
        self._total, self._is_whole = total, is_whole
        self._arrange()

    def repaint_chips(self) -> None:
        for chip in filter(QWidget.isVisible, self.chips):
            chip.show_row(chip.row)

    def step(self, row: int, distance: int) -> None:
        self.files.go_to(self._rows[max(0, min(self._rows.index(row) + distance, len(self._rows) - 1))])

    def take_focus(self) -> None:
        stops = (chip for chip in self.chips if chip.focusPolicy() & Qt.FocusPolicy.TabFocus)
        next(stops, self.list_button).setFocus()

    def sizeHint(self) -> QSize:
        return QSize(0, theme().px(40) + 2 * _GAP)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def showEvent(self, event: QShowEvent) -> None:
        self._arrange()

    def _find_rows(self) -> None:
        self._rows = [row for row, value in enumerate(self.files.values) if not isinstance(value, Group)]

    def _arrange(self) -> None:
        if self.isHidden():  # showing a row asks for its summary
            return
        px, button = theme().px, self.list_button
        self.updateGeometry()
        rows = self._rows
        room = self.width() - 2 * _MARGIN + _GAP
        button.setVisible(not self._is_whole or len(rows) * (px(_NARROWEST) + _GAP) > room)
        button.set_label(ngettext("All {n:,} file", "All {n:,} files", self._total).format(n=self._total))
        if not button.isHidden():
            size = button.sizeHint()
            corner = QPoint(self.width() - _MARGIN - size.width(), (self.height() - size.height()) // 2)
            button.setGeometry(QRect(corner, size))
            room -= size.width() + _GAP
        count = min(len(rows), max(1, room // (px(_NARROWEST) + _GAP)))
        current = self.files.currentIndex().row()
        place = rows.index(current) if current in rows else 0
        self._first = max(0, min(self._first, place, len(rows) - count), place - count + 1) if count else 0
        had_focus = any(chip.hasFocus() for chip in self.chips)
        while len(self.chips) < count:
            self.chips.append(FileChip(self))
            QWidget.setTabOrder(self.chips[-2] if len(self.chips) > 1 else self.files, self.chips[-1])
        width, selected = min(px(_WIDEST), room // max(1, count) - _GAP), set(self.files.selected_rows())
        for number, chip in enumerate(self.chips):
            is_stop = number < count and self._first + number == place
            chip.setFocusPolicy(Qt.FocusPolicy.StrongFocus if is_stop else Qt.FocusPolicy.ClickFocus)
            if number < count:
                chip.setGeometry(_MARGIN + number * (width + _GAP), _GAP, width, px(40))
                chip.show_row(rows[self._first + number])
                chip.setChecked(chip.row in selected)
            chip.setVisible(number < count)
        if had_focus:
            self.take_focus()


class FileChip(QAbstractButton):
    """One file in the strip: the icon of its kind, its name, and what happened to it."""

    def __init__(self, strip: FileStrip) -> None:
        super().__init__(strip)
        self.row = 0
        self._strip, self._files = strip, strip.files
        self._item = Item("")
        self._pressed_at: QPoint | None = None
        self.setCheckable(True)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_row(self, row: int) -> None:
        self.row, self._item = row, self._files.item(row)
        self.setAccessibleName(self._files.describe(row))
        set_tooltip(self, "\n".join(filter(None, (self._item.title, self._item.context, self._notes()[0]))))
        self.update()

    def nextCheckState(self) -> None:
        if QApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier:
            self._files.select_rows(sorted({self.row}.symmetric_difference(self._files.selected_rows())))
        else:
            self._files.go_to(self.row)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position().toPoint() if event.button() is Qt.MouseButton.LeftButton else None
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None or not event.buttons() & Qt.MouseButton.LeftButton:
            return
        if (
            event.position().toPoint() - self._pressed_at
        ).manhattanLength() >= QApplication.startDragDistance():
            self._pressed_at = None
            self.setDown(False)
            self._choose()
            self._files.drag_requested.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._files.opened.emit(self._files.values[self.row])

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._choose()
        self._files.menu_requested.emit(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, far = Qt.Key, self._files.row_count()
        steps: dict[int, int] = {key.Key_Left: -1, key.Key_Up: -1, key.Key_Right: 1, key.Key_Down: 1}
        steps |= {key.Key_Home: -far, key.Key_End: far}
        if event.key() in steps:
            self._strip.step(self.row, steps[event.key()])
        elif event.key() in (key.Key_Return, key.Key_Enter):
            self._files.opened.emit(self._files.values[self.row])
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self._files.selectAll()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, look, px, item = QPainter(self), theme(), theme().px, self._item
        colours, is_on = look.colours, self.isChecked()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        edge = 2 if self.hasFocus() else 1
        painter.setPen(QPen(QColor(colours.accent_text if is_on or self.hasFocus() else colours.line), edge))
        painter.setBrush(
            QColor(colours.selected if is_on else colours.hover if self.underMouse() else colours.surface)
        )
        painter.drawRoundedRect(QRectF(self.rect()).adjusted(edge / 2, edge / 2, -edge / 2, -edge / 2), 8, 8)
        tile = QRectF(px(8), (self.height() - px(26)) / 2, px(23), px(26))
        if item.file:
            paint_file_icon(painter, item.file, tile)
        else:
            paint_icon(painter, item.icon, colours.accent_text, tile.adjusted(0, px(1.5), 0, -px(1.5)))
        line = QRect(px(38), px(4), self.width() - px(44), px(17))
        draw_text(
            painter,
            line,
            item.title,
            look.font(0.96, bold=is_on),
            colours.text,
            elide=Qt.TextElideMode.ElideMiddle,
        )
        font = look.font(0.87)
        line.translate(0, px(16))
        draw_text(painter, line, fitting(self._notes(), font, line.width()), font, colours.muted)

    def _notes(self) -> list[str]:
        item = self._item
        notes = [item.note, *(each for each in item.brief_notes if each != item.pill)]
        if item.kind is ChangeKind.ADDED:
            return [_("added, {size}").format(size=item.note), _("added")]
        if item.kind is ChangeKind.REMOVED:
            return [_("removed")]
        if item.kind:
            return [*notes, _("moved") if item.kind is ChangeKind.MOVED else _("changed")]
        return [item.warning] if item.warning else notes

    def _choose(self) -> None:
        if not self.isChecked():
            self._files.go_to(self.row)
