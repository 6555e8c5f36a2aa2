"""Files as a grid of thumbnails. It shows and changes the selection of the list that it stands in for."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPen,
)
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from timemachine.model import ChangeKind
from timemachine.system.language import _
from timemachine.ui.style.file_icons import paint_file_icon
from timemachine.ui.style.icons import paint_icon
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import fitting
from timemachine.ui.widgets.item_list import Item, ItemList
from timemachine.ui.widgets.row_list import Index, draw_text, fill_rounded

_TILE = (156, 142)
_PICTURE_HEIGHT = 96
_INSET = 6


class ThumbnailGrid(QListView):
    """The tiles of a list's rows. Only those on screen ask for their thumbnails."""

    entered_tile = Signal(object)  # a double click or Enter, with the row's value

    def __init__(
        self, files: ItemList, caption_of: Callable[[Any], Item], thumbnail_of: Callable[[Any], QImage | None]
    ) -> None:
        super().__init__()
        self.files, self.caption_of, self.thumbnail_of = files, caption_of, thumbnail_of
        self.setAccessibleName(_("Pictures"))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(1000)
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setViewportMargins(14, 0, 0, 0)
        self.setDragEnabled(True)
        self.setItemDelegate(_Tiles(self))
        theme().changed.connect(self.doItemsLayout)

    def set_in_use(self, in_use: bool) -> None:
        """Only a grid in use has the rows, so that a long list costs nothing here."""
        if in_use != (self.model() is not None):
            self.setModel(self.files.row_model if in_use else None)
            if in_use:
                self.setSelectionModel(self.files.selectionModel())
        self.setVisible(in_use)

    def updateGeometries(self) -> None:
        super().updateGeometries()
        self.verticalScrollBar().setSingleStep(theme().px(30))

    def keyboardSearch(self, search: str) -> None:
        """Turns off Qt's search by typing, which would put every tile into words. The filter does this job."""

    def startDrag(self, actions: Qt.DropAction) -> None:
        self.files.drag_requested.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (index := self.indexAt(event.position().toPoint())).isValid():
            self.entered_tile.emit(self.files.values[index.row()])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.entered_tile.emit(self.files.values[self.currentIndex().row()])
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.selectionModel().hasSelection():
            by_mouse = event.reason() is QContextMenuEvent.Reason.Mouse
            on_tile = self.viewport().mapToGlobal(self.visualRect(self.currentIndex()).center())
            self.files.menu_requested.emit(event.globalPos() if by_mouse else on_tile)


class _Tiles(QStyledItemDelegate):
    def __init__(self, grid: ThumbnailGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(*map(theme().px, _TILE))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        look, px, value = theme(), theme().px, self._grid.files.values[index.row()]
        colours, item = look.colours, self._grid.caption_of(value)
        area = option.rect.adjusted(px(_INSET), px(_INSET), -px(_INSET), 0)
        frame = QRectF(area.left(), area.top(), area.width(), px(_PICTURE_HEIGHT))
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        _paint_picture(painter, frame, item, self._grid.thumbnail_of(value))
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        if is_selected or option.state & QStyle.StateFlag.State_HasFocus:
            line_style = Qt.PenStyle.SolidLine if is_selected else Qt.PenStyle.DotLine
            painter.setPen(QPen(QColor(colours.accent_text), 2.5, line_style))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(frame.adjusted(-3, -3, 3, 3), 8, 8)
        line = QRect(area.left(), round(frame.bottom()) + px(4), area.width(), px(17))
        font = look.font(0.9, bold=is_selected)
        draw_text(painter, line, item.title, font, colours.text, elide=Qt.TextElideMode.ElideMiddle)
        is_loss = item.warning or item.kind is ChangeKind.REMOVED
        notes = [item.warning or item.pill or item.note, *item.brief_notes]
        font = look.font(0.85)
        line.translate(0, px(15))
        draw_text(
            painter,
            line,
            fitting(notes, font, line.width()),
            font,
            colours.removed_text if is_loss else colours.muted,
        )
        painter.restore()


def _paint_picture(painter: QPainter, frame: QRectF, item: Item, image: QImage | None) -> None:
    colours, px = theme().colours, theme().px
    fill_rounded(painter, frame, colours.neutral_wash, 6)
    if image is not None and not image.isNull():
        # Whole, not cropped: a face at the edge may be how the photo is known.
        place = QRectF(
            QPoint(), QSizeF(image.size()).scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio)
        )
        place.moveCenter(frame.center())
        outline = QPainterPath()
        outline.addRoundedRect(frame, 6, 6)
        painter.save()
        painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
        painter.drawImage(place, image)
        painter.restore()
        return
    place = QRectF(0, 0, px(40), px(46 if item.file else 40))
    place.moveCenter(frame.center())
    if item.file:
        paint_file_icon(painter, item.file, place)
    else:
        paint_icon(painter, item.icon, colours.accent_text, place)
