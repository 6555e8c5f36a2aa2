"""The icon of each kind of file: a coloured tile with the letters that people know it by."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from timemachine.compare.formats import extension, kind_by_name
from timemachine.compare.values import Kind
from timemachine.ui.style.icons import paint_icon
from timemachine.ui.style.theme import theme

TILE_COLOURS = {
    Kind.DOCUMENT: "#2d5bd0",
    Kind.TABLE: "#1b7a43",
    Kind.SLIDES: "#b8480f",
    Kind.PDF: "#c0392b",
    Kind.IMAGE: "#0b7285",
    Kind.TEXT: "#667085",
    Kind.BINARY: "#667085",
}
_INITIALS = {"doc": "W", "xls": "X", "ppt": "P"}
_INK = "#ffffff"


def paint_file_icon(painter: QPainter, path: str, area: QRectF) -> None:
    ending = extension(path)
    kind = Kind.BINARY if ending == "zip" else kind_by_name(path)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(TILE_COLOURS[kind]))
    painter.drawRoundedRect(area, area.width() / 6, area.width() / 6)
    letters = _INITIALS.get(ending[:3], ending.upper() if len(ending) <= 3 and ending.isalnum() else "")
    if kind is Kind.IMAGE or not letters:
        square = QRectF(0, 0, area.width() * 0.75, area.width() * 0.75)
        square.moveCenter(area.center())
        paint_icon(painter, "picture" if kind is Kind.IMAGE else "file", _INK, square)
        return
    font = theme().font(bold=True)
    font.setPixelSize(round(area.width() * (0.55 if len(letters) == 1 else 0.38)))
    painter.setFont(font)
    painter.setPen(QColor(_INK))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, letters)
