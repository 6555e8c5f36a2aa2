"""A compared pair of pictures, decoded and ready to draw."""

from concurrent.futures import ThreadPoolExecutor

from PySide6.QtCore import QBuffer, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QImageReader, QPainter

from timemachine.compare.values import PictureComparison

MASK = 2  # after BEFORE and AFTER
_HIGHLIGHT = QColor("#ff1f8f")  # hardly ever part of the picture itself
_PIXELS_WORTH_SEEING = 3  # at this enlargement, smoothing would hide the very pixels that differ
_decoder = ThreadPoolExecutor(1, "decode")


def _decoded(layer: int, data: bytes) -> QImage:
    source = QBuffer()
    source.setData(data)
    image = QImageReader(source).read()  # unlike `QImage.fromData`, lets other threads run
    if layer == MASK and not image.isNull():
        image = image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
        painter = QPainter(image)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(image.rect(), _HIGHLIGHT)
        painter.end()
    return image


class DecodedPictures:
    """The two pictures of a comparison and the mask of their differences, decoded on a background thread."""

    def __init__(self, comparison: PictureComparison) -> None:
        self.comparison = comparison
        self.pictures = (comparison.before, comparison.after)
        data = [*(picture.data if picture else None for picture in self.pictures), comparison.mask]
        self._waiting = {
            layer: _decoder.submit(_decoded, layer, each) for layer, each in enumerate(data) if each
        }
        self._images: dict[int, QImage] = {}
        self._reduced: dict[int, QImage] = {}

    @property
    def aspect(self) -> float | None:
        return max((each.height / each.width for each in self.pictures if each), default=None)

    @property
    def ready(self) -> bool:
        return not self._waiting

    def collect(self) -> bool:
        """Takes the decoded images once all are done, and returns whether that has just happened."""
        if self.ready or not all(each.done() for each in self._waiting.values()):
            return False
        waiting, self._waiting = self._waiting, {}
        self._images = {layer: each.result() for layer, each in waiting.items() if not each.result().isNull()}
        return True

    def has(self, layer: int) -> bool:
        return layer in self._images

    def area(self, side: int, slot: QRectF) -> QRectF:
        """Where one side is drawn. The slot is as tall as the taller picture; the other sits in its middle."""
        picture = self.pictures[side]
        height = slot.width() * picture.height / picture.width if picture else slot.height()
        return QRectF(slot.left(), slot.center().y() - height / 2, slot.width(), height)

    def draw(self, painter: QPainter, layer: int, area: QRectF) -> None:
        image = self._images[layer]
        ratio = painter.device().devicePixelRatioF()
        size = QSize(max(1, round(area.width() * ratio)), max(1, round(area.height() * ratio)))
        # The painter's own scaling drops pixels when it shrinks much, which breaks up small print.
        if size.width() < image.width() * 0.7:
            if layer not in self._reduced or self._reduced[layer].size() != size:
                self._reduced[layer] = image.scaled(
                    size, Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation
                )
            image = self._reduced[layer]
        smooth = size.width() < image.width() * _PIXELS_WORTH_SEEING and size != image.size()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        painter.drawImage(area, image)
