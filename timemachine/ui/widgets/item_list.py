"""The list behind every list of files: changes, all files, versions, search results and the restore preview."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from msgspec import Struct
from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QKeyEvent, QMouseEvent, QPainter, QPen

from timemachine.model import ChangeKind, name_of, parent_of
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.ui.style.file_icons import paint_file_icon
from timemachine.ui.style.icons import paint_icon
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import fitting, plain_tooltip
from timemachine.ui.widgets.row_list import RIGHT, RowList, draw_text, fill_rounded

_MIDDLE = Qt.TextElideMode.ElideMiddle


class Item(Struct, frozen=True):
    """What one row of an `ItemList` shows."""

    title: str
    context: str = ""  # follows the title, quietly: usually the subfolder
    note: str = ""  # at the right
    pill: str = ""
    kind: ChangeKind | None = None  # colours the pill
    icon: str = ""
    file: str = ""  # a path, to show the icon of its kind
    is_heading: bool = False  # of a group of rows
    brief_notes: Sequence[str] = ()  # what stands in for `note` where that does not fit, the shortest last
    warning: str = ""  # after the note, in red
    level: int = 0  # in a tree, from 1
    expanded: bool | None = None
    ticked: bool | None = None
    link: str = ""
    excerpt: Sequence[tuple[str, bool]] = ()  # a second line, in pieces that are marked or not


def name_and_place(path: str) -> tuple[str, str]:
    return printable(name_of(path)), printable(parent_of(path))


def pill_for(kind: ChangeKind) -> str:
    return {
        ChangeKind.CHANGED: _("Changed"),
        ChangeKind.ADDED: _("Added"),
        ChangeKind.REMOVED: _("Removed"),
        ChangeKind.MOVED: _("Moved"),
    }[kind]


class ItemList(RowList):
    """A list of any values. It turns a value into an `Item` only when its row is on screen."""

    chosen = Signal()  # the selection changed
    toggled = Signal(object)  # its tick box or its arrow
    link_clicked = Signal(object)
    opened = Signal(object)  # double click, or Enter

    def __init__(self, name: str, *, inset: int = 20, lines: int = 1, tick_boxes: bool = False) -> None:
        self.values: Sequence[Any] = ()
        self._present: Callable[[Any], Item] = Item
        self._key: Callable[[Any], Hashable] = id
        self._inset, self._lines, self.tick_boxes = inset, lines, tick_boxes
        self._replacing = False
        super().__init__(name)
        self.fit_rows()
        self.selectionModel().selectionChanged.connect(self._announce)

    def show_values(
        self,
        values: Sequence[Any],
        present: Callable[[Any], Item],
        key: Callable[[Any], Hashable] = id,
        *,
        choose: int | None = None,
    ) -> None:
        """Replaces the values. Those that were selected stay so; if none is left, row `choose` is selected."""
        wanted = {self._key(value) for value in self.selected()}
        position = self.verticalScrollBar().value()
        self._replacing = True
        self.row_model.beginResetModel()
        self.values, self._present, self._key = values, present, key
        self.row_model.endResetModel()
        kept = [row for row, value in enumerate(values) if key(value) in wanted] if wanted else []
        self.updateGeometries()
        self.verticalScrollBar().setValue(position if kept else 0)
        if kept:
            self.go_to(kept[0])
            self.select_rows(kept)
        elif choose is not None and choose < len(values):
            self.go_to(choose)
        self._replacing = False
        self.chosen.emit()

    def selected(self) -> list[Any]:
        return [self.values[row] for row in self.selected_rows()]

    def item(self, row: int) -> Item:
        return self._present(self.values[row])

    def row_count(self) -> int:
        return len(self.values)

    def row_height(self) -> int:
        return theme().px(10 + 19 * self._lines)

    def describe(self, row: int) -> str:
        item = self.item(row)
        ticks = {True: _("ticked"), False: _("not ticked"), None: ""}
        folds = {True: _("open"), False: _("closed"), None: ""}
        excerpt = "".join(piece for piece, _marked in item.excerpt)
        words = (
            item.pill,
            item.title,
            item.context,
            excerpt,
            item.note,
            item.warning,
            ticks[item.ticked],
            folds[item.expanded],
        )
        return ", ".join(filter(None, words))

    def tooltip(self, row: int) -> str:
        item = self.item(row)
        return plain_tooltip("\n".join(filter(None, (item.title, item.context, item.note))))

    def paint_row(self, painter: QPainter, area: QRect, row: int, selected: bool) -> None:
        item, look, px = self.item(row), theme(), theme().px
        colours = look.colours
        line = QRect(area.left() + self._inset, area.top() + px(5), area.width() - 2 * self._inset, px(19))
        line.setLeft(line.left() + max(0, item.level - 1) * px(18))
        if item.excerpt:
            self._paint_excerpt(painter, line.translated(0, px(19)), item)
        if self.tick_boxes:
            if item.ticked is not None:
                _paint_tick_box(painter, _square(line, 16), item.ticked)
            line.setLeft(line.left() + px(26))
        if item.icon or item.file:
            if item.expanded is not None:
                paint_icon(
                    painter,
                    "chevron-down" if item.expanded else "chevron-right",
                    colours.muted,
                    _square(line, 14),
                )
            line.setLeft(line.left() + (px(18) if item.level else 0))
            if item.file:
                paint_file_icon(painter, item.file, _square(line, 18))
            else:
                paint_icon(painter, item.icon, colours.accent_text, _square(line, 18))
            line.setLeft(line.left() + px(26))
        if item.pill:
            line.setLeft(line.left() + _paint_pill(painter, line, item, selected) + px(8))
        for wordings, colour in (
            ([item.link], colours.accent_text),
            ([item.note, *item.brief_notes], colours.muted),
            ([item.warning], colours.removed_text),
        ):
            if wordings[0]:
                title_width = QFontMetrics(look.font(bold=True)).horizontalAdvance(item.title) + px(16)
                room = line.adjusted(min(title_width, line.width() // 2), 0, 0, 0)
                text = fitting(wordings, look.font(0.9), room.width())
                line.setRight(
                    line.right() - draw_text(painter, room, text, look.font(0.9), colour, RIGHT) - px(14)
                )
        ink = colours.muted if item.ticked is False else colours.text
        font = look.font(bold=selected or item.is_heading or bool(item.excerpt))
        taken = draw_text(painter, line, item.title, font, ink, elide=_MIDDLE)
        line.setLeft(line.left() + taken + px(8))
        if line.width() > px(30):
            draw_text(painter, line, item.context, look.font(0.9), colours.muted, elide=_MIDDLE)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        row, x, px = self.rowAt(round(event.position().y())), event.position().x(), theme().px
        if row < 0 or event.button() is not Qt.MouseButton.LeftButton:
            return
        item = self.item(row)
        if self._is_on_link(item, x):
            self.link_clicked.emit(self.values[row])
        elif self._can_toggle(item) and x < self._inset + max(1, item.level) * px(18) + px(4):
            self.toggled.emit(self.values[row])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        row = self.rowAt(round(event.position().y()))
        is_on_link = row >= 0 and self._is_on_link(self.item(row), event.position().x())
        self.viewport().setCursor(
            Qt.CursorShape.PointingHandCursor if is_on_link else Qt.CursorShape.ArrowCursor
        )

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (row := self.rowAt(round(event.position().y()))) >= 0:
            (self.toggled if self._can_toggle(self.item(row)) else self.opened).emit(self.values[row])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row, key = self.currentIndex().row(), event.key()
        item = self.item(row) if row >= 0 else None
        enter = key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        arrow = {Qt.Key.Key_Right: False, Qt.Key.Key_Left: True}.get(Qt.Key(key))
        folds = item is not None and item.expanded is not None and (enter or arrow is item.expanded)
        if folds or (item and self._can_toggle(item) and key == Qt.Key.Key_Space):
            self.toggled.emit(self.values[row])
        elif item and enter:
            (self.link_clicked if item.link else self.opened).emit(self.values[row])
        else:
            super().keyPressEvent(event)

    def _is_on_link(self, item: Item, x: float) -> bool:
        width = QFontMetrics(theme().font(0.9)).horizontalAdvance(item.link)
        return bool(item.link) and x >= self.viewport().width() - self._inset - width - theme().px(6)

    def _can_toggle(self, item: Item) -> bool:
        return item.ticked is not None or item.expanded is not None

    def _announce(self) -> None:
        if not self._replacing:
            self.chosen.emit()

    def _paint_excerpt(self, painter: QPainter, line: QRect, item: Item) -> None:
        font, colours = theme().font(0.93), theme().colours
        line.setLeft(line.left() + theme().px(26))
        for piece, marked in item.excerpt:
            if line.width() < theme().px(12):
                break
            if marked:
                width = min(QFontMetrics(font).horizontalAdvance(piece), line.width())
                fill_rounded(
                    painter,
                    QRect(line.left() - 1, line.top() + 1, width + 2, line.height() - 2),
                    colours.warning_wash,
                    3,
                )
            font.setUnderline(marked)
            line.setLeft(
                line.left() + draw_text(painter, line, piece, font, colours.text if marked else colours.muted)
            )


def _square(line: QRect, size: int) -> QRectF:
    side = theme().px(size)
    return QRectF(line.left(), line.top() + (line.height() - side) // 2, side, side)


def _paint_tick_box(painter: QPainter, area: QRectF, ticked: bool) -> None:
    colours = theme().colours
    if ticked:
        fill_rounded(painter, area, colours.primary, 4)
        paint_icon(painter, "check", colours.on_primary, area.adjusted(2, 2, -2, -2))
    else:
        painter.setPen(QPen(QColor(colours.muted), 1.2))
        painter.setBrush(QColor(colours.surface))
        painter.drawRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)


def _paint_pill(painter: QPainter, line: QRect, item: Item, selected: bool) -> int:
    colours, font = theme().colours, theme().font(0.84, bold=True)
    ink, wash = {
        ChangeKind.CHANGED: (colours.accent_text, colours.accent_wash),
        ChangeKind.ADDED: (colours.added_text, colours.added_wash),
        ChangeKind.REMOVED: (colours.removed_text, colours.removed_wash),
        ChangeKind.MOVED: (colours.moved_text, colours.moved_wash),
        None: (colours.muted, colours.neutral_wash),
    }[item.kind]
    area = QRect(line)
    area.setWidth(QFontMetrics(font).horizontalAdvance(item.pill) + theme().px(16))
    fill_rounded(painter, area, colours.surface if selected else wash, area.height() / 2)
    draw_text(painter, area, item.pill, font, ink, Qt.AlignmentFlag.AlignCenter)
    return area.width()
