"""Draws the two columns of text: backgrounds, ribbons, rows, folds and links, in that order."""

import re
from dataclasses import dataclass

from PySide6.QtCore import QLineF, QLocale, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from timemachine.compare.looks import Anchor, AnchorKind
from timemachine.compare.values import Op, Style
from timemachine.system.language import _, ngettext
from timemachine.ui.comparison.colours import (
    document_fill,
    faded,
    mark_colours,
    paint_absence,
    paint_found,
    paint_mark,
    signal_colour,
    wash,
)
from timemachine.ui.comparison.text.columns import ColumnLayout, Placed
from timemachine.ui.comparison.text.folds import Fold
from timemachine.ui.comparison.text.links import Does, Link
from timemachine.ui.comparison.text.looks import anchor_font
from timemachine.ui.comparison.text.selection import Selection
from timemachine.ui.comparison.text.typeset import TypesetRow
from timemachine.ui.comparison.versions import AFTER, BEFORE
from timemachine.ui.style.icons import paint_icon
from timemachine.ui.style.theme import theme


@dataclass
class Emphasis:
    """What the user has highlighted: the current change, the selection, matches and the hovered link."""

    change: int | None = None  # a block
    chosen: frozenset[int] = frozenset()  # more blocks, to be put back together
    selection: Selection | None = None
    pattern: re.Pattern[str] | None = None
    match: Selection | None = None
    hovered: Link | Fold | None = None
    pointed_at: int | None = None  # the block under the mouse
    keyboard_fold: Fold | None = None  # the one that Enter would open
    copied: int | None = None  # the block whose old text was copied a moment ago


def fold_text(column_layout: ColumnLayout, fold: Fold) -> str:
    column = column_layout.rows.columns[AFTER]
    (first, offset), (last, last_offset) = (
        column.locate(fold.after),
        column.locate(fold.after + fold.size - 1),
    )
    if first == last and (offset or last_offset):
        return _("Unchanged text")
    count = last - first + 1
    if column_layout.in_lines:
        wording = ngettext("{n} unchanged line", "{n} unchanged lines", count)
    else:
        wording = ngettext("{n} unchanged paragraph", "{n} unchanged paragraphs", count)
    return wording.format(n=QLocale().toString(count))


class ColumnPainter:
    """Paints a `ColumnLayout` once."""

    def __init__(self, painter: QPainter, column_layout: ColumnLayout, emphasis: Emphasis) -> None:
        self._painter = painter
        self._column_layout = column_layout
        self._emphasis = emphasis
        self._colours = theme().colours
        self._height = column_layout.scrolling.viewport

    def paint(self) -> None:
        column_layout, painter = self._column_layout, self._painter
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        blank = [side for side in column_layout.versions.sides if not column_layout.rows.columns[side]]
        for index in column_layout.visible_changes():
            self._change(index, with_ribbon=not blank and not column_layout.rows.one_page)
        for side in blank:
            left, width = column_layout.columns[side]
            text = column_layout.versions.absence(side) or _("There is no text in this version")
            paint_absence(painter, QRect(left, 0, width, self._height), text)
        for placed in column_layout.placed:
            if isinstance(placed.content, Fold):
                self._fold(placed.area, placed.content)
            else:
                painter.save()
                painter.translate(placed.area.topLeft())
                self._row(placed, placed.content)
                painter.restore()
        # Buttons on every change would drown the text.
        awake = {
            self._emphasis.change,
            self._emphasis.pointed_at,
            self._emphasis.copied,
            *self._emphasis.chosen,
        }
        awake |= {column_layout.stops.other_half(index) for index in awake if index is not None}
        for link in column_layout.links():
            if link.block in awake or link.does in (Does.NOTHING, Does.FOLLOW_MOVE):
                self._link(link)

    def _extent(self, side: int, index: int) -> tuple[float, float]:
        """Kept near the view: the far end of a change can be millions of pixels away."""
        top, bottom = (
            min(max(y, -self._height), 2 * self._height) for y in self._column_layout.extent(side, index)
        )
        return (top, bottom) if bottom > top else (top - 0.5, top + 0.5)

    def _change(self, index: int, *, with_ribbon: bool) -> None:
        column_layout, painter = self._column_layout, self._painter
        op, partner = column_layout.rows.blocks[index].op, column_layout.stops.other_half(index)
        current = len(column_layout.stops) > 1 and self._emphasis.change in (index, partner)
        current = current or not self._emphasis.chosen.isdisjoint((index, partner))
        strong = signal_colour(op)
        extents = {side: self._extent(side, index) for side in column_layout.versions.sides}
        for side, (top, bottom) in extents.items():
            left, width = column_layout.columns[side]
            if bottom - top <= 1:
                painter.fillRect(QRectF(left, top - 0.5, width, 1), faded(strong, 0.8 if current else 0.35))
                continue
            # The last pixel is left bare, to tell neighbouring changes apart.
            area = QRectF(left, top, width, bottom - top - 1)
            if column_layout.rows.one_page:
                self._wash_rows(area, op)
            else:
                painter.fillRect(area, wash(op, side))
            if current:
                painter.fillRect(QRectF(left, top, 3, bottom - top - 1), strong)
        if with_ribbon:
            self._ribbon(extents[BEFORE], extents[AFTER], faded(strong, 0.3 if current else 0.15))

    def _wash_rows(self, block: QRectF, op: Op) -> None:
        """On one page, each paragraph has the colour of the version that it is in, or a plain one if it is in both."""
        rows = self._column_layout.rows
        assert rows.one_page
        for placed in (each for each in self._column_layout.placed if each.area.intersects(block)):
            paragraph = rows.columns[AFTER].locate(placed.row)[0]
            sides = [side for side in (BEFORE, AFTER) if rows.one_page.origin(side, paragraph) is not None]
            is_woven = len(sides) == 2 and op is Op.CHANGED
            self._painter.fillRect(
                placed.area & block, QColor(self._colours.hover) if is_woven else wash(op, sides[0])
            )

    def _ribbon(self, before: tuple[float, float], after: tuple[float, float], colour: QColor) -> None:
        left, right = sum(self._column_layout.columns[BEFORE]), self._column_layout.columns[AFTER][0]
        middle = (left + right) / 2
        path = QPainterPath(QPointF(left, before[0]))
        path.cubicTo(middle, before[0], middle, after[0], right, after[0])
        path.lineTo(right, after[1])
        path.cubicTo(middle, after[1], middle, before[1], left, before[1])
        self._painter.fillPath(path, colour)

    def _row(self, placed: Placed, row: TypesetRow) -> None:
        painter, colours = self._painter, self._colours
        setter = self._column_layout.typesetters[placed.side]
        for area, fill in row.fills:
            painter.fillRect(area, QColor(document_fill(fill)))
        painter.setPen(QColor(colours.control_line))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for cell in row.cells:
            painter.drawRect(cell.translated(0.5, -0.5))
        if row.picture:
            # Line drawings are often black on nothing.
            painter.fillRect(row.picture[0], Qt.GlobalColor.white)
            painter.drawImage(*row.picture)
            painter.drawRect(row.picture[0])
        if row.style is Style.LABEL:
            run = row.runs[0]
            start, y = run.last_line_end() + 10, round(run.area.center().y())
            painter.fillRect(QRectF(start, y, max(0, run.area.right() - start), 1), QColor(colours.line))
        for area, side in row.marks:
            paint_mark(painter, area, mark_colours(side).mark)
        self._picked_out(placed, row)
        if row.bullet:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.text))
            painter.drawEllipse(row.bullet, theme().px(2), theme().px(2))
        painter.setPen(QColor(colours.muted))
        if row.number:
            painter.setFont(setter.font)
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(QRectF(0, 0, setter.left - 12, setter.leading), right, str(row.number))
        clip = QRectF(0, -placed.area.top(), placed.area.width(), self._height)
        for run in row.runs:
            painter.setPen(QColor(colours.muted if row.style in (Style.LABEL, Style.PICTURE) else run.ink))
            run.layout.draw(painter, QPointF(), [], clip)
        painter.setPen(QPen(QColor(colours.format_text), 1.5, Qt.PenStyle.DotLine))
        for area in row.reformatted if self._column_layout.stops.names else ():
            painter.drawLine(QLineF(area.bottomLeft(), area.bottomRight()).translated(0, -1))
        for area, anchor in row.anchors:
            self._anchor(area, anchor)

    def _anchor(self, area: QRectF, anchor: Anchor) -> None:
        if anchor.kind is AnchorKind.COMMENT:
            size = area.width() - 2
            paint_icon(
                self._painter, "comment", self._colours.muted, QRectF(area.left() + 1, area.top(), size, size)
            )
        else:
            self._painter.setFont(anchor_font())
            self._painter.setPen(QColor(self._colours.text))
            self._painter.drawText(area.adjusted(1, 0, 2, 0), Qt.AlignmentFlag.AlignTop, anchor.label[:4])

    def _picked_out(self, placed: Placed, row: TypesetRow) -> None:
        emphasis = self._emphasis
        paragraph, offset = self._column_layout.rows.columns[placed.side].locate(placed.row)

        def areas(selection: Selection | None) -> list[QRectF]:
            on_this_side = selection and selection.side == placed.side
            covered = (
                selection.within(paragraph, offset, len(row.text)) if selection and on_this_side else None
            )
            return row.rectangles(covered) if covered else []

        for found in emphasis.pattern.finditer(row.text) if emphasis.pattern else ():
            for area in row.rectangles(found.span()):
                paint_found(self._painter, area, current=False)
        for area in areas(emphasis.match):
            paint_found(self._painter, area, current=True)
        for area in areas(emphasis.selection):
            self._painter.fillRect(area, faded(self._colours.primary, 0.5 if self._colours.dark else 0.25))

    def _fold(self, area: QRectF, fold: Fold) -> None:
        painter, colours, px = self._painter, self._colours, theme().px
        by_keyboard = fold == self._emphasis.keyboard_fold
        active = by_keyboard or fold == self._emphasis.hovered
        band = area.adjusted(12.5, px(4) + 0.5, -8.5, -px(4) - 0.5)
        painter.setPen(QColor(colours.accent_text) if by_keyboard else Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.selected if active else colours.panel))
        painter.drawRoundedRect(band, 6, 6)
        painter.setFont(theme().font(0.9))
        self._caption(
            band,
            "unfold",
            fold_text(self._column_layout, fold),
            colours.accent_text if active else colours.muted,
        )

    def _link(self, link: Link) -> None:
        painter, colours = self._painter, self._colours
        if link.floating or link == self._emphasis.hovered or link.does is Does.PUT_BACK:
            painter.setPen(QColor(colours.control_line))
            painter.setBrush(QColor(colours.surface))
            painter.drawRoundedRect(link.area.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
        icon, text = (
            ("check", _("Copied"))
            if link.block == self._emphasis.copied and link.does is Does.COPY
            else (link.icon, link.text)
        )
        painter.setFont(theme().font(0.85))
        inks = {Does.FOLLOW_MOVE: colours.moved_text, Does.NOTHING: colours.format_text}
        self._caption(link.area, icon, text, inks.get(link.does, colours.accent_text))

    def _caption(self, area: QRectF, icon: str, text: str, colour: str) -> None:
        painter, size, gap = self._painter, theme().px(12), theme().px(4)
        metrics = painter.fontMetrics()
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(area.width()) - size - gap)
        left = round(area.center().x() - (metrics.horizontalAdvance(text) + size + gap) / 2)
        paint_icon(painter, icon, colour, QRectF(left, round(area.center().y() - size / 2), size, size))
        painter.setPen(QColor(colour))
        painter.drawText(
            QRectF(left + size + gap, area.top(), area.width(), area.height()),
            Qt.AlignmentFlag.AlignVCenter,
            text,
        )
