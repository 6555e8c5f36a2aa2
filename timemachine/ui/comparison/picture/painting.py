"""Drawing a stack of pictures in each of the three ways of comparing them."""

from dataclasses import dataclass, field
from enum import IntEnum

from PySide6.QtCore import QLocale, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from timemachine.compare.values import Op, Pairing, Region
from timemachine.system.language import _
from timemachine.ui.comparison.colours import faded, paint_absence, signal_colour
from timemachine.ui.comparison.picture.decoded import MASK, DecodedPictures
from timemachine.ui.comparison.picture.stack import Stack
from timemachine.ui.comparison.versions import AFTER, BEFORE, Versions
from timemachine.ui.comparison.view import overview_width, side_columns
from timemachine.ui.style.icons import paint_icon
from timemachine.ui.style.theme import theme


class Mode(IntEnum):
    """The ways to compare two pictures."""

    SIDE_BY_SIDE = 0
    SWIPE = 1
    HIGHLIGHT = 2


@dataclass
class Scene:
    """Everything that a `PictureCanvas` shows: the pictures, their positions, and the mode."""

    versions: Versions
    stack: Stack
    pages: list[Pairing] = field(default_factory=list)  # none for a lone picture
    decoded: dict[int, DecodedPictures] = field(default_factory=dict)
    mode: Mode = Mode.SIDE_BY_SIDE
    swipe: float = 0.5  # how far across the view the divider is
    current: Region | None = None

    def frames(self, width: int, height: int) -> list[QRect]:
        """Where each side is drawn. Outside the side-by-side mode, they share the whole view."""
        if self.mode is Mode.SIDE_BY_SIDE and not self.versions.alone:
            return [QRect(left, 0, each, height) for left, each in side_columns(width, False)]
        return [QRect(0, 0, width - overview_width(), height)] * 2


def page_title(index: int, op: Op) -> str:
    wording = {
        Op.ADDED: _("Page {number}, added"),
        Op.REMOVED: _("Page {number}, removed"),
        Op.MOVED: _("Page {number}, moved"),
    }.get(op, _("Page {number}"))
    return wording.format(number=QLocale().toString(index + 1))


class ScenePainter:
    """Paints a `Scene` once."""

    def __init__(self, painter: QPainter, scene: Scene, frames: list[QRect]) -> None:
        self._painter = painter
        self._scene = scene
        self._frames = frames
        self._colours = theme().colours

    def paint(self) -> None:
        scene, frames = self._scene, self._frames
        if scene.mode is Mode.SIDE_BY_SIDE:
            for side in scene.versions.sides:
                self._side(side, frames[side])
        elif scene.mode is Mode.HIGHLIGHT:
            self._side(AFTER, frames[AFTER])
        else:
            divider = round(frames[AFTER].width() * scene.swipe)
            self._side(BEFORE, frames[BEFORE].adjusted(0, 0, divider - frames[BEFORE].width(), 0))
            self._side(AFTER, frames[AFTER].adjusted(divider, 0, 0, 0))
            self._divider(divider)

    def _side(self, side: int, clip: QRect) -> None:
        painter, scene = self._painter, self._scene
        painter.save()
        painter.setClipRect(clip)
        if absence := scene.versions.absence(side):
            paint_absence(painter, clip, absence)
        else:
            for index in scene.stack.on_screen():
                self._slot(
                    side, index, QRectF(*scene.stack.slot(index)).translated(self._frames[side].left(), 0)
                )
        painter.restore()

    def _slot(self, side: int, index: int, slot: QRectF) -> None:
        painter, scene = self._painter, self._scene
        decoded = scene.decoded.get(index)
        page = scene.pages[index] if scene.pages else None
        number = (page.before, page.after)[side] if page else None
        if page and number is None:
            self._blank(
                slot, _("This page was not there") if side == BEFORE else _("This page is no longer there")
            )
            return
        if decoded is None or not decoded.ready:
            self._blank(slot, _("Drawing the page…") if page else "")
        elif not decoded.has(side):
            failure = _("This page could not be drawn") if page else _("This picture could not be shown")
            self._blank(slot, decoded.comparison.note or failure)
        else:
            area = decoded.area(side, slot)
            # Line drawings are often black on nothing, whatever the theme.
            painter.fillRect(area, Qt.GlobalColor.white)
            decoded.draw(painter, side, area)
            if scene.mode is Mode.HIGHLIGHT and decoded.has(MASK):
                painter.fillRect(area, faded("#ffffff", 0.6))
                painter.setOpacity(0.75)
                decoded.draw(painter, MASK, area)
                painter.setOpacity(1)
            self._outline(area, QPen(QColor(self._colours.control_line)))
            if scene.mode is not Mode.SWIPE:
                for region in decoded.comparison.regions if all(decoded.pictures) else ():
                    self._region(side, region, area)
        if page and number is not None:
            self._page_number(slot, number, page.op)

    def _blank(self, slot: QRectF, text: str) -> None:
        self._outline(slot, QPen(QColor(self._colours.control_line), 1, Qt.PenStyle.DashLine))
        self._painter.setFont(theme().font())
        self._painter.setPen(QColor(self._colours.muted))
        visible = slot.adjusted(12, 0, -12, 0).intersected(self._painter.clipBoundingRect())
        self._painter.drawText(visible, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)

    def _outline(self, area: QRectF, pen: QPen) -> None:
        self._painter.setPen(pen)
        self._painter.setBrush(Qt.BrushStyle.NoBrush)
        self._painter.drawRect(area)

    def _region(self, side: int, region: Region, picture: QRectF) -> None:
        painter, scene = self._painter, self._scene
        area = QRectF(
            picture.left() + region.x * picture.width(),
            picture.top() + region.y * picture.height(),
            region.width * picture.width(),
            region.height * picture.height(),
        ).adjusted(-2, -2, 2, 2)
        by_side = Op.REMOVED if side == BEFORE else Op.ADDED
        if region.op is not Op.CHANGED:
            if region.op is by_side:
                self._words(area.adjusted(1, 2, -1, -2), by_side)
            return
        colour = signal_colour(Op.CHANGED if scene.mode is Mode.HIGHLIGHT else by_side)
        width = 3 if region == scene.current else 1.5
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not scene.pages:
            # A photo can be any colour, including that of the outline.
            painter.setPen(QPen(faded("#ffffff", 0.85), width + 2))
            painter.drawRoundedRect(area, 3, 3)
        elif scene.mode is Mode.SIDE_BY_SIDE:
            painter.setBrush(faded(colour, 0.12))
        painter.setPen(QPen(colour, width))
        painter.drawRoundedRect(area, 3, 3)
        painter.restore()

    def _words(self, area: QRectF, op: Op) -> None:
        colour = signal_colour(op)
        self._painter.fillRect(area, faded(colour, 0.25))
        self._painter.setPen(QPen(colour, 1))
        y = area.center().y() if op is Op.REMOVED else area.bottom()
        self._painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))

    def _page_number(self, slot: QRectF, number: int, op: Op) -> None:
        painter = self._painter
        left = max(slot.left(), painter.clipBoundingRect().left() + 4)
        painter.setFont(theme().font(0.9, bold=True))
        painter.setPen(QColor(self._colours.muted))
        painter.drawText(QPointF(left, slot.top() - theme().px(6)), page_title(number, op))

    def _divider(self, x: int) -> None:
        painter, colours = self._painter, self._colours
        height, radius = self._frames[AFTER].height(), theme().px(14)
        painter.fillRect(x - 2, 0, 4, height, Qt.GlobalColor.white)
        painter.fillRect(x - 1, 0, 2, height, QColor(colours.primary))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(Qt.GlobalColor.white, 1.5))
        painter.setBrush(QColor(colours.primary))
        painter.drawEllipse(QPointF(x, height / 2), radius, radius)
        size = radius * 1.2
        paint_icon(
            painter, "swipe", colours.on_primary, QRectF(x - size / 2, (height - size) / 2, size, size)
        )
        for side, direction in ((BEFORE, -1), (AFTER, 1)):
            self._tag(self._scene.versions[side].label, QPointF(x + 8 * direction, 8), direction)

    def _tag(self, text: str, corner: QPointF, direction: int) -> None:
        painter = self._painter
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(theme().font(0.85, bold=True))
        metrics = painter.fontMetrics()
        width = (metrics.horizontalAdvance(text) + 14) * direction
        area = QRectF(corner.x(), corner.y(), width, metrics.height() + 4).normalized()
        painter.setPen(QColor(self._colours.control_line))
        painter.setBrush(QColor(self._colours.surface))
        painter.drawRoundedRect(area, 6, 6)
        painter.setPen(QColor(self._colours.text))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()
