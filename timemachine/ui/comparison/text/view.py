"""Two versions of a text, side by side: what the mouse, the keyboard and a search do to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import (
    QAccessible,
    QContextMenuEvent,
    QFocusEvent,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QMenu

from timemachine.compare.values import Edit, TextComparison
from timemachine.system.language import _
from timemachine.ui.comparison.text.canvas import TextCanvas
from timemachine.ui.comparison.text.folds import Fold
from timemachine.ui.comparison.text.links import Does, Link
from timemachine.ui.comparison.text.reader import TextReader, spoken_lines
from timemachine.ui.comparison.text.selection import Selection, search, word_at
from timemachine.ui.comparison.versions import AFTER, BEFORE, Versions
from timemachine.ui.comparison.view import Match, Spot, came_by_keyboard, is_copy_or_select_all

Key = Qt.Key
Standard = QKeySequence.StandardKey
_READ_AT_ONCE = 200_000  # characters of both versions, with 50 more for each paragraph


class TextView(TextCanvas):
    """The view of two versions of a text, with selecting, copying, finding and keyboard scrolling."""

    def __init__(
        self,
        text: TextComparison,
        versions: Versions,
        edits: Sequence[Edit] = (),
        *,
        spacious: bool = True,
        one_page: bool = False,
    ) -> None:
        super().__init__(text, versions, edits, spacious=spacious, one_page=one_page)
        self._side = self._with_text[-1] if self._with_text else AFTER
        self._dragged_to: QPointF | None = None
        self._drag_scroll = QTimer(self, interval=30)
        self._drag_scroll.timeout.connect(self._scroll_towards_pointer)
        self.setMouseTracking(True)
        self.reader: TextReader | None = None
        if QAccessible.isActive():
            self._add_reader()

    @property
    def _with_text(self) -> list[int]:
        return [side for side in self.column_layout.versions.sides if self.column_layout.rows.columns[side]]

    def set_one_page(self, one_page: bool) -> None:
        super().set_one_page(one_page)
        self._side = self._side if self._side in self._with_text else AFTER

    def go_to_change(self, index: int) -> None:
        super().go_to_change(index)
        if self.reader and self.reader.is_filled:
            spot = self._spot_at(None)
            self.reader.go_to(self.joint.on_page(spot.side, spot.row))

    def _add_reader(self) -> None:
        """Tab now leads to the reader, while the mouse still works on what is painted."""
        self.reader = TextReader(
            self, self.accessibleName(), lambda: spoken_lines(self.joint, is_marked=not self._versions.alone)
        )
        # Some desktops always say that a screen reader is listening, and a long text takes a moment.
        if (
            sum(sum(column.lengths) + 50 * len(column) for column in self.column_layout.rows.columns)
            < _READ_AT_ONCE
        ):
            self.reader.fill()
        self.reader.moved.connect(self._follow_reader)
        self.reader.setGeometry(self.rect())
        self.reader.show()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def _follow_reader(self, on_page: int) -> None:
        """Shows the paragraph that is being read, and makes its change the one that “Put back” takes."""
        side, paragraph = (AFTER, on_page) if self.is_one_page() else self.joint.newest_origin(on_page)
        rows, stops = self.column_layout.rows, self.column_layout.stops
        if side not in self._with_text or not self.column_layout.typesetters:
            return
        row, self._side = rows.columns[side].row_of(paragraph), side
        self.reveal_text(side, row, (0, 1))
        if stops.is_changed(index := rows.block_of(side, row)):
            self._set_current(stops.of_block(index)[0])
        length = len(rows.columns[side].content.paragraphs[paragraph])
        self._select(Selection(side, (paragraph, 0), (paragraph, length)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.reader:
            self.reader.setGeometry(self.rect())

    def searchable(self) -> bool:
        return bool(self._with_text)

    def search(self, pattern: re.Pattern[str]) -> Iterator[list[Match]]:
        return search(self.column_layout.rows.text, self.column_layout.versions.sides, pattern)

    def highlight(self, pattern: re.Pattern[str] | None) -> None:
        self.emphasis.pattern, self.emphasis.match = pattern, None
        self.update()

    def show_match(self, match: Match) -> None:
        side, paragraph, start, end = match
        self.emphasis.match = Selection(side, (paragraph, start), (paragraph, end))
        column = self.column_layout.rows.columns[side]
        row = column.row_of(paragraph, start)
        offset = column.locate(row)[1]
        if self.column_layout.typesetters:
            self.reveal_text(side, row, (start - offset, end - offset))

    def selected_text(self) -> str:
        selection = self.emphasis.selection
        return selection.text(self.column_layout.rows.columns[selection.side].content) if selection else ""

    def copy(self) -> None:
        if text := self.selected_text():
            QGuiApplication.clipboard().setText(text)

    def select_all(self) -> None:
        if paragraphs := self.column_layout.rows.columns[self._side].content.paragraphs:
            self._select(Selection(self._side, (0, 0), (len(paragraphs) - 1, len(paragraphs[-1]))))

    def context_menu(self, point: QPointF | None) -> QMenu:
        """For the change under a point, or for the current one."""
        column_layout, menu = self.column_layout, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(_("Copy"), self.copy).setEnabled(bool(self.selected_text()))
        menu.addAction(_("Select all"), self.select_all).setEnabled(bool(self._with_text))
        index = self._change_at(point) if point else self.emphasis.change
        if index is not None and self.edits_to_put_back():
            menu.addAction(_("Put back"), lambda: self._put_back_block(index))
        if self.offers.history and self._with_text:
            spot = self._spot_at(point)
            menu.addAction(_("History of this paragraph"), lambda: self.history_requested.emit(spot))
        if index is not None and self.old_text(index):
            menu.addAction(_("Copy old text"), lambda: self.copy_block(index))
        if index is not None and (other := column_layout.stops.other_half(index)) is not None:
            menu.addAction(_("Show the other end of this move"), lambda: self.reveal_block(other))
        if column_layout.folds.closed:
            menu.addSeparator()
            menu.addAction(_("Show all unchanged text"), self.open_all_folds)
        return menu

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        if by_mouse:
            self._side = self._side_at(QPointF(event.pos()))
        self.context_menu(QPointF(event.pos()) if by_mouse else None).popup(event.globalPos())

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
            return
        notches = event.angleDelta().y() / 120
        self.scroll_by(-(event.pixelDelta().y() or notches * QApplication.wheelScrollLines() * self._line()))
        self._hover(event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        self._by_keyboard = False
        point = event.position()
        target = self._target_at(point)
        if isinstance(target, Fold):
            self.open_fold(target)
        elif target:
            self._follow(target)
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier and self.edits_to_put_back():
            self._pick(self._change_at(point))
        elif self._with_text:
            self.emphasis.chosen = frozenset()
            if (index := self._change_at(point)) is not None:
                self._set_current(self.column_layout.stops.of_block(index)[0])
            if not (event.modifiers() & Qt.KeyboardModifier.ShiftModifier and self.emphasis.selection):
                self._side = self._side_at(point)
                position = self.column_layout.position_at(self._side, point)
                self._select(Selection(self._side, position, position))
            self._drag_to(point)
        self._hover(point)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if event.button() == Qt.MouseButton.LeftButton and self._with_text and not self._target_at(point):
            self._side = self._side_at(point)
            paragraph, offset = self.column_layout.position_at(self._side, point)
            start, end = word_at(
                self.column_layout.rows.columns[self._side].content.paragraphs[paragraph], offset
            )
            self._select(Selection(self._side, (paragraph, start), (paragraph, end)))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged_to is None:
            self._hover(event.position())
        else:
            self._drag_to(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged_to = None
        self._drag_scroll.stop()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(QPointF(-1, -1))

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._by_keyboard = came_by_keyboard(event)
        super().focusInEvent(event)
        if QAccessible.isActive() and not self.reader:  # the screen reader was started meanwhile
            self._add_reader()
        if self.reader and event.reason() is not Qt.FocusReason.MouseFocusReason:
            self.reader.setFocus()

    def event(self, event: QEvent) -> bool:
        if is_copy_or_select_all(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, line = event.key(), self._line()
        shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        page = max(line, self.height() - 2 * line)
        distances: dict[int, int] = {
            Key.Key_Up: -2 * line,
            Key.Key_Down: 2 * line,
            Key.Key_PageUp: -page,
            Key.Key_PageDown: page,
            Key.Key_Space: -page if shift else page,
        }
        if event.matches(Standard.Copy):
            self.copy()
            return
        if event.matches(Standard.SelectAll):
            self.select_all()
            return
        if key in (Key.Key_Up, Key.Key_Down) and shift:
            self._select_paragraph(1 if key == Key.Key_Down else -1)
        elif key in distances:
            self.scroll_by(distances[key])
        elif key in (Key.Key_Home, Key.Key_End):
            self.scroll_to(0 if key == Key.Key_Home else len(self.column_layout.rows.blocks))
        elif key in (Key.Key_Left, Key.Key_Right) and self._with_text:
            self._side = self._with_text[0 if key == Key.Key_Left else -1]
            self._select(None)
            self._select_paragraph(1)
        elif key in (Key.Key_Return, Key.Key_Enter) and shift:
            self.open_all_folds()
        elif key in (Key.Key_Return, Key.Key_Enter) and (fold := self.fold_for_keyboard()):
            self.open_fold(fold)
        else:
            super().keyPressEvent(event)
            return
        self._by_keyboard = True
        self.update()

    def _follow(self, link: Link) -> None:
        if link.does is Does.PUT_BACK:
            self._put_back_block(link.block)
        elif link.does is Does.COPY:
            self.copy_block(link.block)
        elif (other := self.column_layout.stops.other_half(link.block)) is not None:
            self.reveal_block(other)

    def _put_back_block(self, index: int) -> None:
        """Its words and its formatting, and with it any other changes that are selected along with it."""
        stops = self.column_layout.stops
        own, selected = sorted({stops.edits[stop] for stop in stops.of_block(index)}), self.selected_changes()
        self._set_current(stops.of_block(index)[0])
        self.put_back_requested.emit(selected if set(own) < set(selected) else own)

    def _pick(self, index: int | None) -> None:
        if index is not None:
            started = self.emphasis.chosen or {self.column_layout.stops.blocks[self.current_change()]}
            self.emphasis.chosen = frozenset(started ^ {index})
            self._select(None)

    def _spot_at(self, point: QPointF | None) -> Spot:
        spot = self._spot_in_columns(point)
        return Spot(*self.joint.newest_origin(spot.row)) if self.is_one_page() else spot

    def _spot_in_columns(self, point: QPointF | None) -> Spot:
        if point is not None or self.emphasis.change is None:
            side = self._side_at(point) if point else self._side
            return Spot(side, self.column_layout.position_at(side, point or QPointF())[0])
        rows = self.column_layout.rows
        block = rows.blocks[self.emphasis.change]
        side, row = (AFTER, block.after[0]) if block.after[0] < block.after[1] else (BEFORE, block.before[0])
        return Spot(side, rows.columns[side].locate(row)[0])

    def _line(self) -> int:
        return self.column_layout.typesetters[AFTER].leading

    def _select(self, selection: Selection | None) -> None:
        self.emphasis.selection = selection
        self.state_changed.emit()
        self.update()

    def _select_paragraph(self, direction: int) -> None:
        """Selects the first paragraph on screen, or takes the selection one paragraph further."""
        if not self._with_text:
            return
        selection = self.emphasis.selection
        if selection is None:
            start = (self.column_layout.position_at(self._side, QPointF())[0], 0)
            selection = Selection(self._side, start, start)
        column = self.column_layout.rows.columns[selection.side]
        paragraphs = column.content.paragraphs
        paragraph, offset = selection.cursor
        paragraph = max(0, paragraph + (0 if direction < 0 and offset else direction))
        cursor = (paragraph, 0) if paragraph < len(paragraphs) else (paragraph - 1, len(paragraphs[-1]))
        self._select(replace(selection, cursor=cursor))
        self.reveal_text(selection.side, column.row_of(*cursor), (0, 1))

    def _side_at(self, point: QPointF) -> int:
        side = BEFORE if point.x() < self.column_layout.columns[AFTER][0] else AFTER
        return side if side in self._with_text else self._side

    def _change_at(self, point: QPointF) -> int | None:
        rows = self.column_layout.rows
        under = [
            rows.block_of(each.side, each.row)
            for each in self.column_layout.placed
            if each.area.contains(point)
        ]
        return next((index for index in under if self.column_layout.stops.is_changed(index)), None)

    def _target_at(self, point: QPointF) -> Link | Fold | None:
        for link in self.column_layout.links():
            if link.area.contains(point) and link.does is not Does.NOTHING:
                return link
        under = (each.content for each in self.column_layout.placed if each.area.contains(point))
        return next((content for content in under if isinstance(content, Fold)), None)

    def _hover(self, point: QPointF) -> None:
        target = self._target_at(point)
        self.setCursor(Qt.CursorShape.PointingHandCursor if target else Qt.CursorShape.IBeamCursor)
        pointed_at = target.block if isinstance(target, Link) else self._change_at(point)
        if (target, pointed_at) != (self.emphasis.hovered, self.emphasis.pointed_at):
            self.emphasis.hovered, self.emphasis.pointed_at = target, pointed_at
            self.update()

    def _drag_to(self, point: QPointF) -> None:
        self._dragged_to = point
        if selection := self.emphasis.selection:
            self._select(replace(selection, cursor=self.column_layout.position_at(selection.side, point)))
        if 0 <= point.y() <= self.height():
            self._drag_scroll.stop()
        elif not self._drag_scroll.isActive():
            self._drag_scroll.start()

    def _scroll_towards_pointer(self) -> None:
        if self._dragged_to is not None:
            y = self._dragged_to.y()
            self.scroll_by(y if y < 0 else y - self.height())
            self._drag_to(self._dragged_to)
