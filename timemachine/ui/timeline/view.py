"""The timeline's list: rows in plain words, with branches drawn as lanes."""

from collections.abc import Callable

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPen

from timemachine.compare.values import Gist
from timemachine.history.versions.temp_copies import document_version
from timemachine.model import SnapshotKind
from timemachine.service.describe import Story, one_line
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.language import _, ngettext
from timemachine.ui import gists, times
from timemachine.ui.cached_jobs import Stories, Summaries
from timemachine.ui.comparison.view import announce
from timemachine.ui.style.icons import paint_icon
from timemachine.ui.style.theme import theme
from timemachine.ui.timeline.layout import Lane, Layout, Row, RowKind
from timemachine.ui.timeline.selection import Selection
from timemachine.ui.widgets.basic import fitting, plain_tooltip
from timemachine.ui.widgets.row_list import RIGHT, RowList, draw_text


class TimelineView(RowList):
    """The list that paints a `Layout`, and turns the selected rows into a `Selection`."""

    chosen = Signal()
    fold_toggled = Signal(object)  # the row's key
    corner_radius = 8
    side_gap = 8

    def __init__(self, stories: Stories, summaries: Summaries, now_text: Callable[[], str]) -> None:
        """`now_text` gives the words for “Now” while the folder may differ from its newest snapshot."""
        self.timeline = Layout()
        self.folder: ProtectedFolder | None = None
        self._stories, self._summaries, self._now_text = stories, summaries, now_text
        self._replacing = False
        self._selected_detail = ""
        super().__init__(_("Timeline"))
        self.setSelectionMode(RowList.SelectionMode.ContiguousSelection)
        self.selectionModel().selectionChanged.connect(self._announce)
        stories.ready.connect(self.repaint_rows)
        summaries.ready.connect(self.repaint_rows)
        self.fit_rows()

    def show_timeline(self, folder: ProtectedFolder | None, timeline: Layout) -> None:
        """Shows a new layout. Within the same folder, the selection and the scroll position are kept."""
        ends = [row for row in self.selected_ends() or () if folder is self.folder]
        top = self.rowAt(0) if self.verticalScrollBar().value() and folder is self.folder else -1
        anchor = (self.timeline.rows[top], self.rowViewportPosition(top)) if top >= 0 else None
        self._replacing = True
        for heading in self.timeline.headings:  # a table keeps its rows' heights through a reset
            self.setRowHeight(heading, self.row_height())
        self.row_model.beginResetModel()
        self.folder, self.timeline = folder, timeline
        self.row_model.endResetModel()
        self.fit_rows()
        self.updateGeometries()
        if found := [number for row in ends if (number := self._find(row)) is not None]:
            self._select(found[0], found[-1])
        place = self._find(anchor[0]) if anchor else None
        offset = (
            self.verticalHeader().sectionPosition(place) - anchor[1] if anchor and place is not None else 0
        )
        self.verticalScrollBar().setValue(offset)
        self._replacing = False

    def selected_ends(self) -> tuple[Row, Row] | None:
        """The newest and the oldest of the selected rows."""
        rows = self.selected_rows()
        return (self.timeline.rows[rows[0]], self.timeline.rows[rows[-1]]) if rows else None

    def selection(self) -> Selection | None:
        if not (ends := self.selected_ends()):
            return None
        first, last = (self.timeline.positions[row.key] for row in ends)
        rows = self.timeline.rows[first : last + 1]
        if len(rows) == 1 and rows[0].is_one_event:
            return Selection(rows[0].snapshots[0])
        snapshots = list({each.id: each for row in rows for each in row.snapshots}.values())
        if not snapshots:
            return Selection()
        return Selection(snapshots[0], snapshots[-1] if len(snapshots) > 1 else None, len(snapshots))

    def replace_selected_detail(self, words: str) -> None:
        """While the pane compares the selection with something else, its row says so and not what it changed."""
        if words != self._selected_detail:
            self._selected_detail = words
            self.repaint_rows()

    def row_count(self) -> int:
        return len(self.timeline.rows)

    def row_height(self) -> int:
        return theme().px(48)

    def fit_rows(self) -> None:
        super().fit_rows()
        for number in self.timeline.headings:
            self.setRowHeight(number, theme().px(30))

    def is_selectable(self, row: int) -> bool:
        return self.timeline.rows[row].kind is not RowKind.DAY

    def words(self, number: int) -> tuple[str, list[str], str]:
        """A row's title, the wordings of its detail from the fullest to the briefest, and its time."""
        row = self.timeline.rows[number]
        if row.day:
            return times.day_heading(row.day), [""], ""
        title, details, time = self._words_of(row) if row.snapshots else (_("Now"), self._now_details(), "")
        if self._selected_detail and self.selectionModel().isRowSelected(number):
            details = [self._selected_detail]
        return title, [each for each in details if each] or [""], time

    def _now_details(self) -> list[str]:
        if (words := self._now_text()) or not self.folder or not self.timeline.tip:
            return [words]
        story = self._stories.of_now(self.folder, self.timeline.tip, self.timeline.names)
        return [story.detail, story.brief] if story else []

    def _words_of(self, row: Row) -> tuple[str, list[str], str]:
        assert self.folder
        newest = row.snapshots[0]
        oldest = newest if row.kind is RowKind.OPERATION else row.snapshots[-1]
        count = 1 if row.is_one_event else len(row.snapshots)
        story = self._stories.of(self.folder, newest, oldest if count > 1 else None, self.timeline.names)
        story, gist = story or Story(newest.name or "", ""), Gist()
        if change := story.sole_change:
            history = self.folder.history
            gist = self._summaries.of(
                *(document_version(history, change.path, e) for e in (change.before, change.after))
            )
        if count > 1:
            saves = ngettext("{n:,} save", "{n:,} saves", count).format(n=count)
            details = [f"{saves}: {story.detail}", saves] if story.brief else gists.with_places(saves, gist)
        elif newest.note:
            details = [one_line(newest.note)]
        else:
            details = gists.wordings(gist) or [story.detail, story.brief]
        return story.title, details, times.span(oldest.time, newest.time)

    def describe(self, row: int) -> str:
        shown = self.timeline.rows[row]
        title, details, _time = self.words(row)
        if not shown.snapshots:
            return ", ".join(filter(None, (title, details[0])))
        newest = shown.snapshots[0]
        branch = self._branch_label(newest.branch) if len(self.timeline.lanes) > 1 else ""
        fold = (_("open") if shown.unfolded else _("closed")) if shown.can_unfold else ""
        words = (
            _("Checkpoint") if newest.name else "",
            title,
            details[0],
            times.when(newest.time),
            branch,
            fold,
        )
        return ", ".join(filter(None, words))

    def tooltip(self, row: int) -> str:
        return plain_tooltip(self.describe(row)) if self.is_selectable(row) else ""

    def paint_row(self, painter: QPainter, area: QRect, row: int, selected: bool) -> None:
        shown, look, px = self.timeline.rows[row], theme(), theme().px
        colours = look.colours
        title, details, time = self.words(row)
        columns = (lane.column for lane in self.timeline.lanes.values() if lane.top <= row <= lane.bottom)
        left = self._column_x(max(columns, default=0)) + px(17)
        left += px(12) if shown.unfolded and shown.kind is RowKind.SNAPSHOT else 0
        line = QRect(left, area.top() + px(6), area.width() - left - px(16), px(19))
        if shown.day:
            line.moveTop(area.bottom() - px(20))
            line.setLeft(16)
            draw_text(painter, line, title, look.font(0.9, bold=True), colours.muted)
            return
        self._paint_lanes(painter, area, row)
        newest = shown.snapshots[0] if shown.snapshots else None
        lane = self.timeline.lanes[newest.branch if newest else self.timeline.current]
        self._paint_dot(painter, self._dot(area, lane), shown, self._colour(lane))
        font, small = look.font(bold=not newest or bool(newest.name)), look.font(0.9)
        lower = line.translated(0, px(18))
        if shown.can_unfold:
            arrow = QRectF(lower.right() - px(11), lower.top() + px(3), px(14), px(14))
            paint_icon(painter, "chevron-down" if shown.unfolded else "chevron-right", colours.muted, arrow)
            lower.setRight(lower.right() - px(14))
        # The time makes way for a long title, by moving to the second line.
        time_width = QFontMetrics(small).horizontalAdvance(time) + px(8)
        is_crowded = QFontMetrics(font).horizontalAdvance(title) > line.width() - time_width
        has_room_below = QFontMetrics(small).horizontalAdvance(details[-1]) < lower.width() - time_width
        timed = lower if is_crowded and has_room_below else line
        draw_text(painter, timed, time, small, colours.muted, RIGHT)
        timed.setRight(timed.right() - time_width)
        draw_text(painter, line, title, font, colours.text)
        if lane.branch != self.timeline.current and lane.newest == row:
            name = self.timeline.branches[lane.branch].name
            lower.setLeft(lower.left() + draw_text(painter, lower, name, small, self._colour(lane)) + px(8))
            details = [*details, ""]
        draw_text(painter, lower, fitting(details, small, lower.width()), small, colours.muted)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        number = self.rowAt(round(event.position().y()))
        plain_click = event.button() is Qt.MouseButton.LeftButton and not event.modifiers()
        if number >= 0 and plain_click and (row := self.timeline.rows[number]).can_unfold:
            area, x = self.area_of(number), event.position().x()
            # A row is chosen far more often than opened, so only its arrow does that.
            if x > area.width() - theme().px(44) and event.position().y() > area.center().y():
                self.fold_toggled.emit(row.key)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        number = self.rowAt(round(event.position().y()))
        if number >= 0 and self.timeline.rows[number].can_unfold:
            self.fold_toggled.emit(self.timeline.rows[number].key)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        number = self.currentIndex().row()
        row = self.timeline.rows[number] if number >= 0 else None
        toggles = (Qt.Key.Key_Space, Qt.Key.Key_Left if row and row.unfolded else Qt.Key.Key_Right)
        if row and row.can_unfold and event.key() in toggles:
            self.fold_toggled.emit(row.key)
            announce(self, _("closed") if row.unfolded else _("open"))
        else:
            super().keyPressEvent(event)

    def _find(self, row: Row) -> int | None:
        if row.key in self.timeline.positions or not row.snapshots:
            return self.timeline.positions.get(row.key)
        return self.timeline.row_holding(row.snapshots[0].id)

    def _select(self, first: int, last: int) -> None:
        model, start = self.selectionModel(), self.row_model.index(first, 0)
        model.setCurrentIndex(start, QItemSelectionModel.SelectionFlag.NoUpdate)
        model.select(
            QItemSelection(start, self.row_model.index(last, 0)),
            QItemSelectionModel.SelectionFlag.ClearAndSelect,
        )

    def _announce(self) -> None:
        if not self._replacing:
            self.chosen.emit()

    def _branch_label(self, branch_id: str) -> str:
        return _("Branch: {name}").format(name=self.timeline.branches[branch_id].name)

    def _colour(self, lane: Lane) -> str:
        lanes = theme().colours.lanes
        return lanes[0] if lane.colour == 0 else lanes[1 + (lane.colour - 1) % (len(lanes) - 1)]

    def _column_x(self, column: int) -> int:
        return 16 + theme().px(9 + 14 * column)

    def _dot(self, area: QRect, lane: Lane) -> QPointF:
        return QPointF(self._column_x(lane.column), area.top() + theme().px(16))

    def _paint_lanes(self, painter: QPainter, area: QRect, row: int) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for lane in self.timeline.lanes.values():
            if not lane.top <= row <= lane.bottom:
                continue
            colour = QColor(self._colour(lane))
            colour.setAlphaF(0.38)
            painter.setPen(QPen(colour, 2, c=Qt.PenCapStyle.FlatCap))
            dot = self._dot(area, lane)
            path = QPainterPath(dot if row == lane.top else QPointF(dot.x(), area.top()))
            if receiver := self.timeline.lanes.get(lane.joins.get(row, "")):
                join = QPainterPath(self._dot(area, receiver))
                join.quadTo(dot, QPointF(dot.x(), area.bottom() + 1))
                painter.drawPath(join)
                if row == lane.top:
                    continue
            if row < lane.bottom:
                path.lineTo(dot.x(), area.bottom() + 1)
            elif parent := self.timeline.lanes.get(lane.grows_from or ""):
                path.quadTo(dot, self._dot(area, parent))
            else:
                path.lineTo(dot)
            painter.drawPath(path)

    def _paint_dot(self, painter: QPainter, centre: QPointF, row: Row, colour: str) -> None:
        colours, px = theme().colours, theme().px
        newest = row.snapshots[0] if row.snapshots else None
        if newest and (newest.name or newest.ended_run):
            icon, ink, ground = (
                ("star", "#ffffff", colours.star) if newest.name else ("run", colours.surface, colour)
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(ground))
            painter.drawEllipse(centre, px(9), px(9))
            paint_icon(painter, icon, ink, QRectF(centre.x() - px(6), centre.y() - px(6), px(12), px(12)))
            return
        hollow = not newest or newest.kind not in (SnapshotKind.AUTO, SnapshotKind.MANUAL)
        radius = px(2 if row.unfolded and row.kind is RowKind.SNAPSHOT else 4)
        painter.setPen(QPen(QColor(colour), 2))
        painter.setBrush(QColor(colours.panel if hollow else colour))
        painter.drawEllipse(centre, radius, radius)
