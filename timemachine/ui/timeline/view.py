"""The timeline's list: rows in plain words, with branches drawn as lanes."""

from collections.abc import Callable

from msgspec import Struct
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPen

from timemachine.history.versions.temp_copies import version_of
from timemachine.model import Run, Snapshot, SnapshotKind
from timemachine.service.describe import Story
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.language import _, ngettext
from timemachine.ui import times
from timemachine.ui.cached_jobs import Stories, Summaries
from timemachine.ui.style.icons import paint_icon
from timemachine.ui.style.theme import theme
from timemachine.ui.timeline.layout import Lane, Layout, Row, RowKind
from timemachine.ui.widgets.basic import plain_tooltip
from timemachine.ui.widgets.row_list import RIGHT, RowList, draw_text


class Selection(Struct, frozen=True):
    """What is selected in the timeline: a snapshot, a range that ends at it, or (with none) the folder now."""

    snapshot: Snapshot | None = None
    since: Snapshot | None = None
    count: int = 1

    @property
    def run(self) -> Run | None:
        return self.snapshot.ended_run if self.snapshot and not self.since else None


class TimelineView(RowList):
    """The list that paints a `Layout`, and turns the selected rows into a `Selection`."""

    chosen = Signal()
    fold_toggled = Signal(object)  # the row's key

    def __init__(self, stories: Stories, summaries: Summaries, now_text: Callable[[], str]) -> None:
        self.timeline = Layout()
        self.folder: ProtectedFolder | None = None
        self._stories, self._summaries, self._now_text = stories, summaries, now_text
        self._replacing = False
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
        if len(rows) == 1 and rows[0].kind is RowKind.RUN:
            return Selection(rows[0].snapshots[0])
        snapshots = list({each.id: each for row in rows for each in row.snapshots}.values())
        if not snapshots:
            return Selection()
        return Selection(snapshots[0], snapshots[-1] if len(snapshots) > 1 else None, len(snapshots))

    def row_count(self) -> int:
        return len(self.timeline.rows)

    def row_height(self) -> int:
        return theme().px(50)

    def fit_rows(self) -> None:
        super().fit_rows()
        for number in self.timeline.headings:
            self.setRowHeight(number, theme().px(34))

    def is_selectable(self, row: int) -> bool:
        return self.timeline.rows[row].kind is not RowKind.DAY

    def words(self, row: Row) -> tuple[str, str, str]:
        """A row's title, detail and time."""
        if row.day:
            return times.day_heading(row.day), "", ""
        if row.kind is RowKind.NOW or not self.folder:
            return _("Now"), self._now_text(), ""
        newest, oldest = row.snapshots[0], row.snapshots[-1]
        count = 1 if row.kind is RowKind.RUN else len(row.snapshots)
        names = tuple(branch.name for branch in self.timeline.branches.values())
        story = self._stories.of(self.folder, newest, oldest if count > 1 else None, names) or Story(
            newest.name or "", ""
        )
        detail = story.detail
        if count > 1:
            detail = ngettext("{n:,} save", "{n:,} saves", count).format(n=count)
        elif change := story.sole_change:
            versions = (
                version_of(self.folder.history, change.path, entry) for entry in (change.before, change.after)
            )
            detail = self._summaries.of(*versions) or detail
        return story.title, detail, times.span(oldest.time, newest.time)

    def describe(self, row: int) -> str:
        shown = self.timeline.rows[row]
        title, detail, _time = self.words(shown)
        if not shown.snapshots:
            return ", ".join(filter(None, (title, detail)))
        newest = shown.snapshots[0]
        branch = self._branch_label(newest.branch) if len(self.timeline.lanes) > 1 else ""
        words = (_("Checkpoint") if newest.name else "", title, detail, times.when(newest.time), branch)
        return ", ".join(filter(None, words))

    def tooltip(self, row: int) -> str:
        return plain_tooltip(self.describe(row)) if self.is_selectable(row) else ""

    def paint_row(self, painter: QPainter, area: QRect, row: int, selected: bool) -> None:
        shown, look, px = self.timeline.rows[row], theme(), theme().px
        colours = look.colours
        title, detail, time = self.words(shown)
        self._paint_lanes(painter, area, row)
        left = self._column_x(max((lane.column for lane in self.timeline.lanes.values()), default=0)) + px(20)
        left += px(12) if shown.unfolded and shown.kind is RowKind.SNAPSHOT else 0
        line = QRect(left, area.top() + px(6), area.width() - left - px(14), px(19))
        if shown.day:
            line.moveTop(area.bottom() - px(21))
            line.setLeft(16 if row == 0 else left)
            draw_text(painter, line, title, look.font(0.9, bold=True), colours.muted)
            return
        newest = shown.snapshots[0] if shown.snapshots else None
        lane = self.timeline.lanes[newest.branch if newest else self.timeline.current]
        self._paint_dot(painter, self._dot(area, lane), shown, self._colour(lane))
        room = line.adjusted(
            0, 0, -draw_text(painter, line, time, look.font(0.9), colours.muted, RIGHT) - px(8), 0
        )
        draw_text(painter, room, title, look.font(1.02, bold=not newest or bool(newest.name)), colours.text)
        line.translate(0, px(19))
        if lane.branch != self.timeline.current and lane.newest == row:
            label = self._branch_label(lane.branch)
            line.setLeft(
                line.left() + draw_text(painter, line, label, look.font(0.9), self._colour(lane)) + px(8)
            )
        if line.width() > px(50):
            line.setRight(line.right() - (px(16) if shown.can_unfold else 0))
            taken = draw_text(painter, line, detail, look.font(0.9), colours.muted)
            if shown.can_unfold:
                taken = line.width() if shown.kind is RowKind.RUN else taken
                arrow = QRectF(line.left() + taken + px(2), line.top() + px(3), px(14), px(14))
                paint_icon(
                    painter, "chevron-down" if shown.unfolded else "chevron-right", colours.muted, arrow
                )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        number = self.rowAt(round(event.position().y()))
        plain_click = event.button() is Qt.MouseButton.LeftButton and not event.modifiers()
        if number >= 0 and plain_click and (row := self.timeline.rows[number]).can_unfold:
            area, x = self.area_of(number), event.position().x()
            # A run is chosen far more often than unfolded, so only its arrow does that.
            on_handle = (
                x > area.width() - theme().px(40) if row.kind is RowKind.RUN else x < area.width() * 0.6
            )
            if on_handle and event.position().y() > area.center().y():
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
        return 16 + theme().px(8 + 16 * column)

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
        painter.setBrush(QColor(colours.surface if hollow else colour))
        painter.drawEllipse(centre, radius, radius)
