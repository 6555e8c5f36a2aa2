"""The widget that shows a scene, and zooms, pans and swipes it by mouse, touchpad or keyboard."""

import math

from PySide6.QtCore import QEvent, QPointF, QRect, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QFrame, QWidget

from timemachine.system.language import _
from timemachine.ui.comparison.overview import Overview
from timemachine.ui.comparison.picture.decoded import DecodedPictures
from timemachine.ui.comparison.picture.painting import Mode, Scene, ScenePainter
from timemachine.ui.comparison.versions import AFTER, BEFORE
from timemachine.ui.comparison.view import came_by_keyboard, overview_width, paint_focus
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import Button, row

Key = Qt.Key
_ZOOM_STEP = 1.5
_PAN_STEP = 60
_SWIPE_STEP = 0.05
_DIVIDER_REACH = 16


class PictureCanvas(QWidget):
    """The widget that paints a `Scene`, and handles zooming, panning and swiping."""

    moved = Signal()

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self.scene = scene
        self.overview = Overview(self)
        self.overview.scrolled.connect(self._scroll_to_share)
        self.zoom_out = Button(
            "", lambda: self.zoom_by(1 / _ZOOM_STEP), "quiet", icon_name="minus", name=_("Zoom out")
        )
        self.zoom_in = Button(
            "", lambda: self.zoom_by(_ZOOM_STEP), "quiet", icon_name="plus", name=_("Zoom in")
        )
        self.fit = Button(_("Fit"), lambda: self.zoom_by(1 / scene.stack.zoom), "quiet")
        self._zoom_buttons = QFrame(self)
        self._zoom_buttons.setLayout(
            row(self.zoom_out, self.fit, self.zoom_in, spacing=0, margins=(2, 2, 2, 2))
        )
        self._decoding = QTimer(self, interval=10)
        self._decoding.timeout.connect(self._collect_decoded)
        self._held_at: QPointF | None = None
        self._swiping = False
        self._by_keyboard = False
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self._restyle()
        theme().changed.connect(self._restyle)

    def add_decoded(self, index: int, decoded: DecodedPictures) -> None:
        self.scene.decoded[index] = decoded
        if decoded.aspect:
            self.scene.stack.set_aspect(index, decoded.aspect)
        self._decoding.start()

    def set_mode(self, mode: int) -> None:
        self.scene.mode = Mode(mode)
        self._arrange()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        stack, point = self.scene.stack, None
        if about:
            frames = self._frames()
            frame = frames[AFTER if about.x() >= frames[AFTER].left() else BEFORE]
            point = (about.x() - frame.left(), about.y())
        stack.zoom_to(stack.zoom * factor, point)
        self.refresh()

    def pan(self, right: float, down: float) -> None:
        self.scene.stack.pan(right, down)
        self.refresh()

    def refresh(self) -> None:
        self.overview.show_visible(*self.scene.stack.visible_share())
        self.update()
        self.moved.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), QColor(theme().colours.surface))
        for frame in self._frames():
            painter.fillRect(frame, QColor(theme().colours.panel))
        ScenePainter(painter, self.scene, self._frames()).paint()
        if self.hasFocus() and self._by_keyboard:
            paint_focus(painter, self)

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_by(1 + event.value(), event.position())
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel scrolls pages and zooms a lone picture. A touchpad always pans; Ctrl always zooms."""
        by_touchpad = event.phase() != Qt.ScrollPhase.NoScrollPhase
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier or not (self.scene.pages or by_touchpad):
            self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())
        else:
            distance = (
                event.angleDelta() * (_PAN_STEP / 120) if event.pixelDelta().isNull() else event.pixelDelta()
            )
            self.pan(-distance.x(), -distance.y())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._by_keyboard = False
            self._held_at = event.position()
            self._swiping = self._would_swipe(event.position())
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self._held_at is None:
            panning = (
                Qt.CursorShape.OpenHandCursor if self.scene.stack.zoom > 1 else Qt.CursorShape.ArrowCursor
            )
            self.setCursor(Qt.CursorShape.SplitHCursor if self._would_swipe(point) else panning)
        elif self._swiping:
            self._swipe_to(point.x() / self._frames()[AFTER].width())
        else:
            self.pan(self._held_at.x() - point.x(), self._held_at.y() - point.y())
            self._held_at = point

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held_at = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        zoom = self.scene.stack.zoom
        self.zoom_by(2.5 if math.isclose(zoom, 1) else 1 / zoom, event.position())

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._by_keyboard = came_by_keyboard(event)
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, page = event.key(), self.height() - _PAN_STEP
        pans: dict[int, tuple[int, int]] = {
            Key.Key_Left: (-_PAN_STEP, 0),
            Key.Key_Right: (_PAN_STEP, 0),
            Key.Key_Up: (0, -_PAN_STEP),
            Key.Key_Down: (0, _PAN_STEP),
            Key.Key_PageUp: (0, -page),
            Key.Key_PageDown: (0, page),
            Key.Key_Space: (0, page),
        }
        zooms: dict[int, float] = {
            Key.Key_Plus: _ZOOM_STEP,
            Key.Key_Equal: _ZOOM_STEP,
            Key.Key_Minus: 1 / _ZOOM_STEP,
            Key.Key_0: 1 / self.scene.stack.zoom,
        }
        shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if key in (Key.Key_Left, Key.Key_Right) and self.scene.mode is Mode.SWIPE and not shift:
            self._swipe_to(self.scene.swipe + (_SWIPE_STEP if key == Key.Key_Right else -_SWIPE_STEP))
        elif key in pans:
            self.pan(*pans[key])
        elif key in zooms:
            self.zoom_by(zooms[key])
        elif key in (Key.Key_Home, Key.Key_End):
            self._scroll_to_share(0 if key == Key.Key_Home else 1)
        else:
            super().keyPressEvent(event)

    def _frames(self) -> list[QRect]:
        return self.scene.frames(self.width(), self.height())

    def _would_swipe(self, point: QPointF) -> bool:
        """Whether a drag from here moves the divider: near it, or anywhere while there is nothing to pan."""
        scene = self.scene
        near = abs(point.x() - self._frames()[AFTER].width() * scene.swipe) <= _DIVIDER_REACH
        return scene.mode is Mode.SWIPE and (near or scene.stack.zoom <= 1)

    def _swipe_to(self, share: float) -> None:
        self.scene.swipe = min(max(share, 0), 1)
        self.update()

    def _scroll_to_share(self, share: float) -> None:
        self.scene.stack.move_to_share(share)
        self.refresh()

    def _restyle(self) -> None:
        colours = theme().colours
        self._zoom_buttons.setStyleSheet(
            f"QFrame {{ background: {colours.surface};"
            f" border: 1px solid {colours.control_line}; border-radius: 7px }}"
        )
        self._arrange()

    def _arrange(self) -> None:
        frame = self._frames()[AFTER]
        self.scene.stack.resize(frame.width(), frame.height(), theme().px(28) if self.scene.pages else 0)
        self.overview.setGeometry(self.width() - overview_width(), 0, overview_width(), self.height())
        size = self._zoom_buttons.sizeHint()
        self._zoom_buttons.setGeometry(
            frame.right() - size.width() - 6, frame.bottom() - size.height() - 6, size.width(), size.height()
        )
        self.refresh()

    def _collect_decoded(self) -> None:
        arrived = [decoded for decoded in self.scene.decoded.values() if decoded.collect()]
        if all(decoded.ready for decoded in self.scene.decoded.values()):
            self._decoding.stop()
        if arrived:
            self.refresh()
