"""Setting one row in type: its font, wrapping, marks, and the way between offsets and pixels."""

import math
import re
import unicodedata
from bisect import bisect_left
from dataclasses import dataclass, field

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QTextCharFormat, QTextLayout, QTextOption

from timemachine.compare.values import Span, Style
from timemachine.ui.comparison.colours import mark_colours
from timemachine.ui.comparison.text.rows import Column
from timemachine.ui.comparison.versions import BEFORE
from timemachine.ui.comparison.view import margin
from timemachine.ui.style.theme import theme

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_RIGHT_TO_LEFT = re.compile(
    "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
# Each replacement is one character for one, so that offsets still hold.
_LINE_BREAK = re.compile("[\n\v\f\u2029]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_OWN_BULLET = re.compile(r"\s*([^\w\s]|\S*\d\S*|\(?\w{1,5}[.)])\s")
_SCALES = {Style.HEADING_1: 1.35, Style.HEADING_2: 1.17, Style.HEADING_3: 1.05, Style.LABEL: 0.9}


def reads_right_to_left(text: str) -> bool:
    directions = map(unicodedata.bidirectional, text) if _RIGHT_TO_LEFT.search(text) else iter(())
    return next((each for each in directions if each in ("L", "R", "AL")), "L") != "L"


class Run:
    """Wrapped text: a whole row, or one cell of it. Offsets are code points from the start of the row."""

    def __init__(self, text: str, start: int, font: QFont) -> None:
        self.start, self.end = start, start + len(text)
        self._astral = [found.start() for found in _ASTRAL.finditer(text)]
        self._mixed_directions = _RIGHT_TO_LEFT.search(text) is not None
        self.right_to_left = reads_right_to_left(text)
        shown = _UNPRINTABLE.sub("\ufffd", _LINE_BREAK.sub("\u2028", text.replace("\r", " ")))
        self.layout = QTextLayout(shown, font)
        self.layout.setCacheEnabled(True)
        self.area = QRectF()
        self.hanging = 0.0  # the indent of every line but the first

    def wrap(self, area: QRectF, leading: int, marks: list[Span], marked: QTextCharFormat) -> None:
        """Takes the top and the sides from `area`."""
        option = QTextOption(
            Qt.AlignmentFlag.AlignRight if self.right_to_left else Qt.AlignmentFlag.AlignLeft
        )
        option.setTextDirection(
            Qt.LayoutDirection.RightToLeft if self.right_to_left else Qt.LayoutDirection.LeftToRight
        )
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        metrics = QFontMetricsF(self.layout.font())
        option.setTabStopDistance(4 * metrics.horizontalAdvance("0"))
        self.layout.setTextOption(option)
        self.layout.setFormats([self._format(mark, marked) for mark in marks if self._overlaps(mark)])
        self._leading = leading
        baseline = round((leading - metrics.height()) / 2 + metrics.ascent())
        y = area.top()
        self.layout.beginLayout()
        while (line := self.layout.createLine()).isValid():
            indent = self.hanging if line.lineNumber() else 0
            line.setLineWidth(area.width() - indent)
            line.setPosition(
                QPointF(area.left() + (0 if self.right_to_left else indent), y + baseline - line.ascent())
            )
            y += leading
        self.layout.endLayout()
        self.area = QRectF(area.left(), area.top(), area.width(), max(leading, y - area.top()))

    def rectangles(self, covered: Span) -> list[QRectF]:
        if not self._overlaps(covered):
            return []
        start, end = self._units(covered[0]), self._units(covered[1])
        found = []
        first = self.layout.lineForTextPosition(start)
        for number in range(first.lineNumber() if first.isValid() else 0, self.layout.lineCount()):
            line = self.layout.lineAt(number)
            low, high = max(start, line.textStart()), min(end, line.textStart() + line.textLength())
            if low >= end:
                break
            if self._mixed_directions:
                boxes = [run.boundingRect() for run in line.glyphRuns(low, high - low)]
                stretches = [(box.left(), box.right()) for box in boxes]
            else:
                stretches = [(_x(line.cursorToX(low)), _x(line.cursorToX(high)))]
            top = self.area.top() + number * self._leading
            found += [QRectF(left, top, right - left, self._leading) for left, right in stretches]
        return found

    def offset_at(self, point: QPointF) -> int:
        number = int((point.y() - self.area.top()) // self._leading)
        line = self.layout.lineAt(min(max(number, 0), self.layout.lineCount() - 1))
        units = line.xToCursor(point.x())
        pairs = bisect_left(range(len(self._astral)), units, key=lambda at: self._astral[at] + at)
        return self.start + units - pairs

    def last_line_end(self) -> float:
        return self.layout.lineAt(self.layout.lineCount() - 1).naturalTextRect().right()

    def _overlaps(self, covered: Span) -> bool:
        return covered[0] < self.end and covered[1] > self.start

    def _units(self, offset: int) -> int:
        """Qt counts UTF-16 units, of which a character beyond the basic plane takes two."""
        inside = min(max(offset, self.start), self.end) - self.start
        return inside + bisect_left(self._astral, inside)

    def _format(self, mark: Span, look: QTextCharFormat) -> QTextLayout.FormatRange:
        result = QTextLayout.FormatRange()
        result.start = self._units(mark[0])
        result.length = self._units(mark[1]) - result.start
        result.format = look
        return result


def _x(result: object) -> float:
    """PySide returns the position that it was given along with the x."""
    assert isinstance(result, tuple)
    return float(result[0])


@dataclass
class TypesetRow:
    """One row, wrapped and ready to paint. Positions are from its top left; its width is the whole column's."""

    text: str
    style: Style
    height: int = 0
    runs: list[Run] = field(default_factory=list)
    marks: list[QRectF] = field(default_factory=list)
    cells: list[QRectF] = field(default_factory=list)
    bullet: QPointF | None = None
    picture: tuple[QRectF, QImage] | None = None
    number: int | None = None  # of a line of code

    def rectangles(self, covered: Span) -> list[QRectF]:
        return [rectangle for run in self.runs for rectangle in run.rectangles(covered)]

    def offset_at(self, point: QPointF) -> int:
        above = [run for run in self.runs if run.area.top() <= point.y()] or self.runs[:1]
        band = [run for run in self.runs if run.area.top() == above[-1].area.top()]
        return min(band, key=lambda run: abs(run.area.center().x() - point.x())).offset_at(point)


class Typesetter:
    """Wraps and measures the rows of one column, at one width and in the current theme."""

    def __init__(self, column: Column, side: int, width: int, *, code: bool, spacious: bool) -> None:
        self._column = column
        self._code = code
        self.font = theme().font(0.95, code=True) if code else theme().font(1.04)
        metrics = QFontMetricsF(self.font)
        self.leading = round(metrics.height() * (1.15 if code else 1.2))
        self.padding = 0 if code else theme().px(5 if spacious else 2)
        digits = max(2, len(str(len(column.content.paragraphs))))
        self.left = math.ceil(metrics.horizontalAdvance("0" * digits)) + 20 if code else margin()
        self.width = max(40, width - self.left - (6 if code else 12))
        self._per_line = max(1, int(self.width / metrics.horizontalAdvance("n")))
        self._marked = QTextCharFormat()
        self._marked.setForeground(QColor(mark_colours(side).text))
        self._marked.setFontStrikeOut(side == BEFORE)
        self._marked.setFontUnderline(side != BEFORE)

    def estimates(self, start: int, end: int) -> list[int]:
        leading, per_line, least = self.leading, self._per_line, self.leading + 2 * self.padding
        lengths = self._column.lengths[start:end]
        by_length = {length: least + length // per_line * leading for length in set(lengths)}
        return list(map(by_length.__getitem__, lengths))

    def set(self, row: int) -> TypesetRow:
        paragraph, offset = self._column.locate(row)
        result = TypesetRow(self._column.text(row), self._column.style(row))
        marks = self._column.marks(row)
        if result.style is Style.TABLE_ROW:
            self._set_cells(result, marks, row)
        else:
            self._set_paragraph(result, marks, paragraph, offset)
        result.marks = [rectangle for mark in marks for rectangle in result.rectangles(mark)]
        if self._code and not offset:
            result.number = paragraph + 1
        return result

    def _set_paragraph(self, result: TypesetRow, marks: list[Span], paragraph: int, offset: int) -> None:
        px, style = theme().px, result.style
        font, leading = self.font, self.leading
        area = QRectF(self.left, 0 if offset else self.padding, self.width, 0)
        if style in _SCALES:
            font = theme().font(_SCALES[style], bold=True)
            leading = round(QFontMetricsF(font).height() * 1.15)
            area.translate(0, px(6) if paragraph else 0)
        elif style is Style.PICTURE:
            font = theme().font(0.9)
            image = QImage.fromData(self._column.content.pictures.get(paragraph, b""))
            if not image.isNull():
                scale = min(theme().zoom, self.width / image.width(), px(200) / image.height())
                result.picture = (QRectF(area.topLeft(), image.size().toSizeF() * scale), image)
                area.translate(0, math.ceil(image.height() * scale))
        elif not self._code and not result.text:
            leading = leading // 2
        run = Run(result.text, 0, font)
        if style is Style.LIST_ITEM:
            indent = px(16)
            if bullet := _OWN_BULLET.match(result.text):
                run.hanging = min(QFontMetricsF(font).horizontalAdvance(bullet.group()), self.width / 3)
            elif not offset:
                x = area.right() - px(5) if run.right_to_left else area.left() + px(5)
                result.bullet = QPointF(x, area.top() + leading / 2)
                area.adjust(0 if run.right_to_left else indent, 0, -indent if run.right_to_left else 0, 0)
        run.wrap(area, leading, marks, self._marked)
        result.runs = [run]
        goes_on = offset + len(result.text) < len(self._column.content.paragraphs[paragraph])
        result.height = round(run.area.bottom()) + (0 if goes_on else self.padding)

    def _set_cells(self, result: TypesetRow, marks: list[Span], row: int) -> None:
        """Cells of equal width. A row with too many for the column goes on underneath."""
        px, texts = theme().px, result.text.split("\t")
        most_across = max(1, self.width // px(56))
        across = math.ceil(len(texts) / math.ceil(len(texts) / most_across))
        width, inset = self.width / across, px(3)
        above, below = (
            0 <= other < len(self._column) and self._column.style(other) is Style.TABLE_ROW
            for other in (row - 1, row + 1)
        )
        top, start = 0 if above else self.padding, 0
        for first in range(0, len(texts), across):
            band = []
            for index, text in enumerate(texts[first : first + across]):
                run = Run(text, start, theme().font(0.95))
                area = QRectF(self.left + index * width + inset + 2, top + inset, width - 2 * inset - 4, 0)
                run.wrap(area, self.leading, marks, self._marked)
                band.append(run)
                start += len(text) + 1
            bottom = round(max(run.area.bottom() for run in band)) + inset
            edges = [round(self.left + index * width) for index in range(len(band) + 1)]
            result.cells += [
                QRectF(edges[at], top, edges[at + 1] - edges[at], bottom - top) for at in range(len(band))
            ]
            result.runs += band
            top = bottom
        result.height = top + (0 if below else self.padding)
