"""Setting one row in type: its font, wrapping, marks, and the way between offsets and pixels."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QImage, QTextCharFormat, QTextLayout, QTextOption

from timemachine.compare.looks import Align, Anchor, Layout
from timemachine.compare.values import Span, Style
from timemachine.ui.comparison.colours import document_fill, document_ink
from timemachine.ui.comparison.text.looks import Styling, anchor_width
from timemachine.ui.comparison.text.rows import Column
from timemachine.ui.comparison.text.table_columns import TableColumns, cells_of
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
_NO_LAYOUT = Layout()
_POINTS_PER_STEP = 36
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
        self.ink = ""
        self.hanging = 0.0  # the indent of every line but the first

    def wrap(self, area: QRectF, leading: int, styling: Styling, align: Align, fill: str = "") -> None:
        """Takes the top and the sides from `area`. `fill` is the document's colour behind the text."""
        flag = Qt.AlignmentFlag
        is_right = self.right_to_left != (align is Align.END)
        option = QTextOption(
            flag.AlignHCenter if align is Align.CENTRE else flag.AlignRight if is_right else flag.AlignLeft
        )
        behind = document_fill(fill)
        self.ink = document_ink("", behind)
        option.setTextDirection(
            Qt.LayoutDirection.RightToLeft if self.right_to_left else Qt.LayoutDirection.LeftToRight
        )
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        metrics = QFontMetricsF(self.layout.font())
        option.setTabStopDistance(4 * metrics.horizontalAdvance("0"))
        self.layout.setTextOption(option)
        self.layout.setFormats(
            [self._format(*each) for each in styling.formats(self.start, self.end, behind)]
        )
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

    def place_after(self, offset: int) -> QRectF:
        """The character before an offset, with any room that it leaves; at the start, the room before the first."""
        if offset > self.start and (found := self.rectangles((offset - 1, offset))):
            return found[-1]
        return QRectF(self.area.left(), self.area.top(), 0, self._leading)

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
    marks: list[tuple[QRectF, int]] = field(default_factory=list)  # each with the side whose colour it has
    reformatted: list[QRectF] = field(default_factory=list)
    anchors: list[tuple[QRectF, Anchor]] = field(default_factory=list)
    cells: list[QRectF] = field(default_factory=list)
    fills: list[tuple[QRectF, str]] = field(default_factory=list)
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
        self._column, self._side = column, side
        self._tables = TableColumns(column.content)
        self._code = code
        self.font = theme().font(0.95, code=True) if code else theme().font(1.04)
        metrics = QFontMetricsF(self.font)
        self.leading = round(metrics.height() * (1.15 if code else 1.2))
        self.padding = 0 if code else theme().px(5 if spacious else 2)
        digits = max(2, len(str(len(column.content.paragraphs))))
        self.left = math.ceil(metrics.horizontalAdvance("0" * digits)) + 20 if code else margin()
        self.width = max(40, width - self.left - (6 if code else 12))
        self._per_line = max(1, int(self.width / metrics.horizontalAdvance("n")))

    def estimates(self, start: int, end: int) -> list[int]:
        leading, per_line, least = self.leading, self._per_line, self.leading + 2 * self.padding
        lengths = self._column.lengths[start:end]
        by_length = {length: least + length // per_line * leading for length in set(lengths)}
        return list(map(by_length.__getitem__, lengths))

    def set(self, row: int) -> TypesetRow:
        paragraph, offset = self._column.locate(row)
        result = TypesetRow(self._column.text(row), self._column.style(row))
        marks = self._column.marks(row)
        styling = Styling(
            self._side,
            marks,
            self._column.looks(row),
            self._column.anchors(row),
            set(self._column.struck(row)),
        )
        if result.style is Style.TABLE_ROW and len(result.text) == len(
            self._column.content.paragraphs[paragraph]
        ):
            self._set_cells(result, styling, paragraph)
        else:
            self._set_paragraph(result, styling, paragraph, offset)
        result.reformatted = [
            area for each in self._column.reformatted(row) for area in result.rectangles(each)
        ]
        result.anchors = list(_anchor_areas(result, styling.anchors))
        result.marks = [(area, styling.side_of(mark)) for mark in marks for area in result.rectangles(mark)]
        if self._code and not offset:
            result.number = self._column.line_number(paragraph)
        return result

    def _set_paragraph(self, result: TypesetRow, styling: Styling, paragraph: int, offset: int) -> None:
        px, style = theme().px, result.style
        layout = self._column.content.layouts.get(paragraph, _NO_LAYOUT)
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
        steps = layout.level - 1 if layout.level else layout.indent[0] / _POINTS_PER_STEP
        inset = min(max(steps, 0) * px(18), self.width / 3)
        area.adjust(0 if run.right_to_left else inset, 0, -inset if run.right_to_left else 0, 0)
        if style is Style.LIST_ITEM:
            indent = px(16)
            if bullet := _OWN_BULLET.match(result.text):
                run.hanging = min(QFontMetricsF(font).horizontalAdvance(bullet.group()), self.width / 3)
            elif not offset:
                x = area.right() - px(5) if run.right_to_left else area.left() + px(5)
                result.bullet = QPointF(x, area.top() + leading / 2)
                area.adjust(0 if run.right_to_left else indent, 0, -indent if run.right_to_left else 0, 0)
        run.wrap(area, leading, styling, layout.align, layout.shading)
        result.runs, result.fills = [run], [(run.area, layout.shading)] if layout.shading else []
        goes_on = offset + len(result.text) < len(self._column.content.paragraphs[paragraph])
        result.height = round(run.area.bottom()) + (0 if goes_on else self.padding)

    def _set_cells(self, result: TypesetRow, styling: Styling, paragraph: int) -> None:
        """A row with too many cells for the column goes on underneath, in cells of equal width."""
        px, inset, cells = theme().px, theme().px(3), cells_of(self._column.content, paragraph)
        texts, edges = result.text.split("\t"), self._tables.edges(paragraph)
        across, most_across = len(cells), max(1, self.width // px(44))
        if across > most_across:
            cells = cells[: len(texts)]
            across = math.ceil(len(cells) / math.ceil(len(cells) / most_across))
            edges = [at / across for at in range(across + 1)]
        xs = [round(self.left + edge * self.width) for edge in edges]
        top, start = self.padding if self._tables.is_first(paragraph) else 0, 0
        for first in range(0, len(cells), across):
            band, runs = cells[first : first + across], []
            for cell, text, (left, right) in zip(band, texts[first:], pairwise(xs), strict=False):
                shown = (
                    "".join("\n" if at in cell.breaks else each for at, each in enumerate(text))
                    if cell.breaks
                    else text
                )
                runs.append(Run(shown, start, theme().font(0.95)))
                area = QRectF(left + inset + 2, top + inset, max(right - left - 2 * inset - 4, px(8)), 0)
                runs[-1].wrap(area, self.leading, styling, (cell.layouts or [_NO_LAYOUT])[0].align, cell.fill)
                start += len(text) + 1
            bottom = round(max(run.area.bottom() for run in runs)) + inset
            for cell, (left, right) in zip(band, pairwise(xs), strict=False):
                result.cells.append(QRectF(left, top, right - left, bottom - top))
                result.fills += [(result.cells[-1], cell.fill)] if cell.fill else []
            result.runs += runs
            top = bottom
        result.height = top + (self.padding if self._tables.is_last(paragraph) else 0)


def _anchor_areas(row: TypesetRow, anchors: list[Anchor]) -> Iterator[tuple[QRectF, Anchor]]:
    taken: dict[int, float] = {}
    for anchor in reversed(anchors):
        run = next((each for each in row.runs if anchor.offset <= each.end), row.runs[-1])
        place, width = run.place_after(anchor.offset), anchor_width(anchor)
        taken[anchor.offset] = taken.get(anchor.offset, 0) + width
        yield QRectF(place.right() - taken[anchor.offset], place.top(), width, place.height()), anchor
