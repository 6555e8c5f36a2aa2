"""The icons in `resources/icons`, drawn in any colour and sharp at any scale."""

from functools import cache

from PySide6.QtCore import QByteArray, QRectF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from timemachine.system.resources import resource


@cache
def _renderer(name: str, colour: str) -> QSvgRenderer:
    drawing = resource("icons", f"{name}.svg").read_bytes()
    return QSvgRenderer(QByteArray(drawing.replace(b"currentColor", colour.encode())))


def paint_icon(painter: QPainter, name: str, colour: str, area: QRectF) -> None:
    _renderer(name, colour).render(painter, area)


@cache
def icon(name: str, colour: str = "#000000") -> QIcon:
    result = QIcon()
    for size in (16, 24, 32, 48, 64, 128, 256) if name == "app" else (16, 24, 32, 64):
        pixmap = QPixmap(size, size)
        pixmap.fill(Qt.GlobalColor.transparent)
        painter = QPainter(pixmap)
        paint_icon(painter, name, colour, QRectF(0, 0, size, size))
        painter.end()
        result.addPixmap(pixmap)
    return result
