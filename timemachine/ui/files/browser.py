"""The files of a listing in whichever form suits them, with the controls for filtering and folding."""

from enum import Enum, auto
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from timemachine.history.packages import is_plain_folder
from timemachine.history.versions.thumbnails import has_thumbnail
from timemachine.model import Change, ancestors, name_of, parent_of
from timemachine.service.describe import count_files
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.ui.cached_jobs import Summaries, Thumbnails
from timemachine.ui.comparison.controls import Chip
from timemachine.ui.files.arranging import FEW, Arranged, Choices, Group, Row, arrange
from timemachine.ui.files.grid import ThumbnailGrid
from timemachine.ui.files.listings import ChangeListing, FileListing, FileRow, Listing
from timemachine.ui.files.strip import FileStrip
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.sides import Pair
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import (
    STRETCH,
    Button,
    ElidedButton,
    ElidedLabel,
    EmptyState,
    SearchField,
    column,
    frame,
    row,
)
from timemachine.ui.widgets.item_list import Item, ItemList, name_and_place, pill_for
from timemachine.ui.widgets.segmented import Segmented


class Form(Enum):
    """How the files are shown."""

    STRIP = auto()
    LIST = auto()
    GRID = auto()


class FileBrowser(QWidget):
    """Shows a listing as a strip, a list or a grid. The list holds the rows and the selection for all three."""

    shown = Signal()  # a listing has been arranged, or the form is different
    failed = Signal(object)  # an error

    def __init__(self, session: Session, summaries: Summaries, thumbnails: Thumbnails) -> None:
        super().__init__()
        self.listing: Listing | None = None
        self.form = Form.STRIP
        self._summaries, self._thumbnails = summaries, thumbnails
        self._arranging = LatestJob(session)
        self._wanted: Listing | None = None
        self._arranged = Arranged((), 0, False, False)
        self._choices = Choices()
        self._folded: dict[object, bool] = {}  # what the user chose, by `_fold_key`
        self._build()
        summaries.ready.connect(self.list.repaint_rows)
        summaries.ready.connect(self.strip.repaint_chips)
        thumbnails.ready.connect(self.grid.viewport().update)

    def _build(self) -> None:
        self.up_button = ElidedButton(role="link", icon_name="chevron-left")
        self.up_button.clicked.connect(self._go_up)
        self.place, self.count = ElidedLabel(role="strong"), ElidedLabel(role="muted")
        self.filter = SearchField(_("Filter by name"))
        self.filter.setProperty("role", "compact")
        self.filter.textChanged.connect(lambda text: self._choose(filter=text))
        self.by_folder = Chip(_("By folder"))
        self.by_folder.setChecked(True)
        self.by_folder.toggled.connect(lambda on: self._choose(by_folder=on))
        self.forms = Segmented(_("How to show the files"), _("List"), _("Pictures"))
        self.forms.chosen.connect(self._choose_form)
        self.fold_button = Button(
            "", self.fold, "compact", icon_name="chevron-up", name=_("Fold the list away")
        )
        controls = (self.by_folder, self.filter, self.forms, self.fold_button)
        self.bar = frame(
            "", row(self.up_button, self.place, self.count, STRETCH, *controls, margins=(20, 6, 16, 6))
        )
        self.list = ItemList(_("Files"))
        self.list.setSelectionMode(ItemList.SelectionMode.ExtendedSelection)
        self.list.setDragEnabled(True)
        self.list.setMinimumHeight(self.list.row_height())
        self.list.toggled.connect(self._toggle)
        self.strip = FileStrip(self.list)
        self.strip.list_requested.connect(self.unfold)
        self.grid = ThumbnailGrid(self.list, self._caption, self._thumbnail)
        self.grid.entered_tile.connect(self._enter)
        self._no_match = EmptyState(_("No file has that name"), _("Try fewer letters, or empty the filter."))
        self.setLayout(column(self.bar, self.list, self.strip, self.grid, self._no_match, spacing=0))
        self._show_form()

    def show_listing(self, listing: Listing) -> None:
        """The rows change, and `shown` is emitted, once it has been arranged."""
        if self._wanted and type(listing) is not type(self._wanted):
            self._clear_filter()
            self._folded.pop(FileListing, None)
        self._wanted = listing
        self._arrange()

    def abandon(self) -> None:
        """Gives up a listing that is still being arranged."""
        self._arranging.abandon()

    def clear(self) -> None:
        self.listing, self._arranged = None, Arranged((), 0, False, False)
        self.list.show_values((), Item)

    def forget_choices(self) -> None:
        self._clear_filter()
        self._choices = Choices(by_folder=self._choices.by_folder)
        self._folded.clear()

    def chosen(self) -> list[Any]:
        return [each for each in self.list.selected() if not isinstance(each, Group)]

    def pair(self) -> Pair | None:
        """What the comparison shows. It has no room beside a grid."""
        chosen = self.chosen() if self.form is not Form.GRID else []
        if isinstance(self.listing, FileListing) and len(chosen) == 2:
            return self.listing.pair_of_two(*chosen)
        return self.listing.pair(chosen[0]) if self.listing and len(chosen) == 1 else None

    def pairs(self) -> list[Pair]:
        return list(map(self.listing.pair, self.chosen())) if self.listing else []

    def fold(self) -> None:
        self._set_folded(True)

    def unfold(self) -> None:
        self._set_folded(False)

    def take_focus(self) -> None:
        if self.form is Form.STRIP:
            self.strip.take_focus()
        else:
            (self.grid if self.form is Form.GRID else self.list).setFocus()

    def _set_folded(self, folded: bool) -> None:
        self._folded[self._fold_key()] = folded
        if folded and not self.chosen():
            files = (at for at, each in enumerate(self.list.values) if not isinstance(each, Group))
            self.list.go_to(next(files, -1))
        self._show_form()
        self.take_focus()
        self.shown.emit()
        if not folded:
            (self.grid if self.form is Form.GRID else self.list).scrollTo(self.list.currentIndex())

    def _clear_filter(self) -> None:
        self.filter.blockSignals(True)
        self.filter.clear()
        self.filter.blockSignals(False)
        self._choices = replace(self._choices, filter="")

    def _choose(self, **changes: Any) -> None:
        self._choices = replace(self._choices, **changes)
        if self.listing and self._wanted:
            self._arrange()

    def _choose_form(self, choice: int) -> None:
        chosen = [each for each in self.chosen() if isinstance(each, FileRow)]
        inside = self._choices.inside
        if choice and chosen:
            inside = chosen[0].path if chosen[0].is_folder else parent_of(chosen[0].path)
        self._choose(
            pictures=bool(choice), inside=inside, opened=self._choices.opened | {inside, *ancestors(inside)}
        )

    def _toggle(self, row: Row) -> None:
        if isinstance(row, Group):
            self._choose(closed=self._choices.closed ^ {row.path})
        else:
            opened = self._choices.opened ^ {row.path}
            self._choose(opened=opened, inside=row.path if row.path in opened else "")

    def _enter(self, row: Row) -> None:
        if isinstance(row, FileRow) and row.is_folder:
            self._clear_filter()
            self._choose(opened=self._choices.opened | {row.path, *ancestors(row.path)}, inside=row.path)
        else:
            self.fold()

    def _go_up(self) -> None:
        inside = self._arranged.inside
        self._choose(opened=self._choices.opened - {inside}, inside=parent_of(inside))

    def _arrange(self) -> None:
        listing, choices = self._wanted, self._choices
        assert listing
        self._arranging.start(
            lambda progress: arrange(listing, choices, progress),
            lambda arranged: self._show(listing, arranged),
            self.failed.emit,
        )

    def _show(self, listing: Listing, arranged: Arranged) -> None:
        had_focus = self.list.hasFocus() or self.grid.hasFocus() or self.up_button.hasFocus()
        self.listing, self._arranged = listing, arranged
        files = (at for at, each in enumerate(arranged.rows) if not isinstance(each, Group))
        waits = arranged.is_grid or (isinstance(listing, FileListing) and not self._choices.filter)
        first = None if waits and not self._is_folded() else next(files, None)
        self.form = self._form()
        self.grid.set_in_use(self.form is Form.GRID)
        self.list.show_values(
            arranged.rows, self._present, lambda each: (isinstance(each, Group), each.path), choose=first
        )
        self._show_form()
        if had_focus:
            self.take_focus()
        self.shown.emit()

    def _is_few(self) -> bool:
        return isinstance(self.listing, ChangeListing) and self._arranged.total <= FEW

    def _fold_key(self) -> object:
        """A choice holds for all long lists of a kind, but for a few changes only while those are on show."""
        listing = self.listing
        if isinstance(listing, ChangeListing) and self._is_few():
            return listing.before and listing.before.id, listing.after and listing.after.id
        return type(listing)

    def _is_folded(self) -> bool:
        return self._folded.get(self._fold_key(), self._is_few()) and bool(self._arranged.rows)

    def _form(self) -> Form:
        return Form.STRIP if self._is_folded() else Form.GRID if self._arranged.is_grid else Form.LIST

    def _show_form(self) -> None:
        arranged, form = self._arranged, self._form()
        self.form = form
        is_all = isinstance(self.listing, FileListing)
        inside = arranged.inside if form is Form.GRID else ""
        count = len(arranged.rows) if is_all and arranged.is_grid else arranged.total
        self.up_button.setVisible(bool(inside))
        if inside and self.listing:
            self.up_button.set_label(printable(name_of(parent_of(inside))) or self.listing.folder.name)
        self.place.setText(printable(name_of(inside)))
        self.place.setVisible(bool(inside))
        self.count.setText(count_files(count))
        self.filter.setFixedWidth(
            self.filter.fontMetrics().horizontalAdvance(self.filter.placeholderText()) + theme().px(56)
        )
        self.filter.setVisible(is_all or arranged.total > FEW)
        self.by_folder.setVisible(arranged.has_folders and form is Form.LIST)
        self.forms.setVisible(arranged.has_thumbnails)
        self.forms.blockSignals(True)
        self.forms.choose(int(arranged.is_grid))
        self.forms.blockSignals(False)
        self.fold_button.setVisible(form is Form.LIST and bool(arranged.rows))
        self.bar.setVisible(form is not Form.STRIP)
        self.list.setVisible(form is Form.LIST and bool(arranged.rows))
        self.grid.set_in_use(form is Form.GRID and bool(arranged.rows))
        self.strip.setVisible(form is Form.STRIP)
        self.strip.set_total(count, is_whole=self._is_few())
        self._no_match.setVisible(not arranged.rows and bool(self._choices.filter))

    def _present(self, row: Any) -> Item:
        if isinstance(row, Group):
            name = printable(row.path) or (self.listing.folder.name if self.listing else "")
            return Item(
                name, count_files(row.count), icon="folder", is_heading=True, level=1, expanded=row.is_open
            )
        assert self.listing
        item = self.listing.present(row, self._summaries)
        is_grouped = isinstance(self._arranged.rows[0], Group) and self.form is Form.LIST
        return replace(item, context="", level=2) if is_grouped else item

    def _caption(self, row: Any) -> Item:
        """A tile's words. They need no summary, which would mean comparing every picture on screen."""
        if isinstance(row, Change):
            icon, file = ("folder", "") if is_plain_folder(row.path, row.entry) else ("", row.path)
            return Item(
                *name_and_place(row.path), pill=pill_for(row.kind), kind=row.kind, icon=icon, file=file
            )
        item = self._present(row)
        is_plain = isinstance(row, FileRow) and not row.is_folder and not row.entry.skip
        return replace(item, note="") if is_plain else item

    def _thumbnail(self, row: Any) -> QImage | None:
        pair = self.listing.pair(row) if self.listing and has_thumbnail(row.path) else None
        version = pair.version(pair.latest) if pair else None
        return self._thumbnails.of(version) if version else None
