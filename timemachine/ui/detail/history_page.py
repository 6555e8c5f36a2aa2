"""The history of one file, through its renames, or of one subfolder: a strip of versions to step through."""

from msgspec import Struct
from PySide6.QtCore import Signal

from timemachine.model import ChangeKind, Entry, Snapshot, name_of
from timemachine.search import queries
from timemachine.search.file_history import FileVersion
from timemachine.service.describe import count_files
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable, size_text
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui import gists, times
from timemachine.ui.cached_jobs import Summaries, Thumbnails
from timemachine.ui.comparison.view import announce
from timemachine.ui.detail.against import list_changes
from timemachine.ui.detail.page import UNLIMITED, Page, Room
from timemachine.ui.detail.snapshot_page import ROOMS
from timemachine.ui.detail.version_bars import VersionBars
from timemachine.ui.files.browser import FileBrowser
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.sides import Pair, Side
from timemachine.ui.widgets.basic import Button, ElidedLabel, FittingLabel, column, row
from timemachine.ui.widgets.item_list import Item, ItemList, pill_for

_ROWS_ABOVE_FILES = 4


class _Subject(Struct, frozen=True):
    folder: ProtectedFolder
    path: str
    at: Snapshot | None


class HistoryPage(Page):
    """Shows the versions as bars or as a list. For a subfolder, the files that the chosen one changed follow."""

    restore_requested = Signal(object)  # the Side of a whole subfolder

    def __init__(self, session: Session, summaries: Summaries, thumbnails: Thumbnails) -> None:
        super().__init__(session)
        self._summaries = summaries
        self._subject: _Subject | None = None
        self._versions: list[FileVersion] = []  # newest first
        self._is_folder = False
        self._place, self._direction = 0, 1  # in the list, and the way that the last step went
        self._listing = LatestJob(session)
        self.back_button = Button(_("Back"), role="compact", icon_name="chevron-left")
        self.title = ElidedLabel(role="title")
        self.subtitle = FittingLabel("muted")
        self.restore_button = Button("", self._restore_subfolder, "compact")
        self.older = Button(
            "", lambda: self._step(1), "compact", icon_name="chevron-left", name=_("Earlier version")
        )
        self.newer = Button(
            "", lambda: self._step(-1), "compact", icon_name="chevron-right", name=_("Later version")
        )
        self.list_button = Button(_("List"), role="compact")
        self.list_button.setCheckable(True)
        self.bars = VersionBars()
        self.list = ItemList(_("Versions"))
        self.list.setSelectionMode(ItemList.SelectionMode.ExtendedSelection)
        self.list.setDragEnabled(True)
        self.list.setMinimumHeight(self.list.row_height())
        self.browser = FileBrowser(session, summaries, thumbnails)
        stepping = (self.restore_button, self.older, self.newer, self.list_button)
        top = row(self.back_button, 2, self.title, self.subtitle, *stepping)
        top.setStretchFactor(self.subtitle, 1)
        self.lay_out(column(top, self.bars, spacing=6, margins=(20, 10, 16, 4)), self.list, self.browser)
        self.list.chosen.connect(self._show_choice)
        for items in (self.list, self.browser.list):
            self.follow(items)
        self.browser.shown.connect(self.show_contents)
        self.browser.failed.connect(self.show_failure)
        self.list_button.toggled.connect(self._show_parts)
        self.bars.valueChanged.connect(lambda place: self.list.go_to(self._turned(place)))
        self.bars.second_chosen.connect(self._add_second)
        summaries.ready.connect(self.list.repaint_rows)
        summaries.ready.connect(self._describe_choice)

    def show_path(self, folder: ProtectedFolder, path: str, at: Snapshot | None) -> None:
        self._subject = _Subject(folder, path, at)
        self.title.setText(printable(name_of(path)))
        self.setAccessibleName(_("History of {name}").format(name=self.title.text()))
        self._place, self._direction = 0, 1
        self.browser.forget_choices()
        self.say("", _("Looking through the history…"))
        self.reload()

    def reload(self) -> None:
        if subject := self._subject:
            self.loading.start(
                lambda progress: _load(subject, progress), lambda found: self._show(*found), self.show_failure
            )

    def pair(self) -> Pair | None:
        if self._is_folder:
            return self.browser.pair()
        return self._pair(*ends) if (ends := self._chosen_ends()) else None

    def pairs(self) -> list[Pair]:
        return self.browser.pairs() if self._is_folder else super().pairs()

    def neighbours(self) -> list[Pair]:
        if self._is_folder or not (ends := self._chosen_ends()):
            return []
        numbers = (ends[0] + self._direction, ends[0] - self._direction)
        return [self._pair(n, n + 1) for n in numbers if 0 <= n < len(self._versions)]

    def shows_file(self) -> bool:
        return not self._is_folder

    def room_for_contents(self) -> Room:
        if self._is_folder:
            return ROOMS[self.browser.form]
        return Room.SOME if self.list_button.isChecked() else Room.LEAST

    def visible_list(self) -> ItemList:
        return self.browser.list if self._is_folder else self.list

    def take_focus(self) -> None:
        own = self.list if self.list_button.isChecked() else self.bars
        (own if self._versions else self.back_button).setFocus()

    def clear(self) -> None:
        self._versions = []
        self._listing.abandon()
        self.browser.abandon()
        self.list.show_values((), Item)
        self.browser.clear()
        self._show_parts()

    def _chosen_ends(self) -> tuple[int, int] | None:
        chosen = self.list.selected()
        return (chosen[0], chosen[-1] if len(chosen) > 1 else chosen[0] + 1) if chosen else None

    def _pair(self, newer: int, older: int) -> Pair:
        assert self._subject
        before = self._side(older) if older < len(self._versions) else None
        return Pair(self._subject.folder, before, self._side(newer))

    def _side(self, number: int) -> Side:
        version = self._versions[number]
        name = (*version.checkpoints[-1:], _("Version {number:,}").format(number=self._turned(number) + 1))[0]
        return Side(version.snapshot, version.path, version.entry, name, moved_to=self._versions[0].path)

    def _show(self, versions: list[FileVersion], is_folder: bool) -> None:
        assert self._subject
        if not versions:
            self.say(
                _("This has no history yet"),
                _("It is either new or skipped. Settings shows what is not saved."),
            )
            return
        kept = {self._versions[number].snapshot.id for number in self.list.selected()}
        places, at = [n for n, each in enumerate(versions) if each.snapshot.id in kept], self._subject.at
        reached = (
            n for n, each in enumerate(versions) if at is None or each.snapshot.sequence <= at.sequence
        )
        self.list.clearSelection()
        self._versions, self._is_folder = versions, is_folder
        self.bars.show_versions(versions[::-1])
        self.list.show_values(
            range(len(versions)), self._present, choose=places[0] if places else next(reached, 0)
        )
        if len(places) > 1:
            self.list.select_rows(places)
        self._show_parts()
        self.show_contents()
        if self.isVisible() and not kept:
            self.take_focus()

    def _show_parts(self) -> None:
        for widget in (self.older, self.newer, self.list_button):
            widget.setVisible(bool(self._versions))
        self.bars.setVisible(bool(self._versions) and not self.list_button.isChecked())
        self.list.setVisible(self.list_button.isChecked())
        # Above a subfolder's files, the list takes no more than a few rows.
        rows = max(1, min(len(self._versions), _ROWS_ABOVE_FILES)) * self.list.row_height()
        self.list.setMaximumHeight(rows if self._is_folder else UNLIMITED)
        self.list.setMinimumHeight(rows if self._is_folder else self.list.row_height())
        self.browser.setVisible(self._is_folder)
        self.changed.emit()

    def _show_choice(self) -> None:
        self._describe_choice()
        ends = self._chosen_ends()
        # The newest version is the subfolder as it was last saved.
        self.restore_button.setVisible(
            bool(ends and self._is_folder and ends[0] and self._versions[ends[0]].entry)
        )
        if not ends or not self._subject:
            return
        (newer, older), count = ends, len(self._versions)
        if newer != self._place:
            self._place, self._direction = newer, 1 if newer > self._place else -1
        self.bars.show_choice(self._turned(newer), self._turned(older) if older < count else None)
        self.older.setEnabled(newer < count - 1)
        self.newer.setEnabled(newer > 0)
        announce(self, self.subtitle.accessibleName())
        if self._is_folder:
            folder, path, after = self._subject.folder, self._subject.path, self._versions[newer].snapshot
            before = self._versions[older].snapshot if older < count else None
            self.restore_button.set_label(
                _("Restore this folder to version {number:,}…").format(number=self._turned(newer) + 1)
            )
            self._listing.start(
                lambda progress: list_changes(folder, before, folder.history.view(after), progress, path),
                self.browser.show_listing,
                self.show_failure,
            )

    def _describe_choice(self) -> None:
        if not (ends := self._chosen_ends()):
            self.subtitle.say()
            return
        number = _("version {number:,} of {count:,}").format(
            number=self._turned(ends[0]) + 1, count=len(self._versions)
        )
        dated = f"{number}, {times.when_in_sentence(self._versions[ends[0]].snapshot.time)}"
        pair = self._pair(*ends)
        gist = self._summaries.of(pair.version(pair.before), pair.version(pair.after))
        self.subtitle.say(*gists.with_places(f"{dated},", gist)[:-1], dated, number)

    def _present(self, number: int) -> Item:
        version, pair = self._versions[number], self._pair(number, number + 1)
        notes = [""]
        if version.kind is ChangeKind.MOVED and pair.before:
            notes = [_("from {path}").format(path=printable(pair.before.path))]
        elif version.entry and pair.after.is_plain_folder:
            notes = [_files_held(version.entry.files, pair.before.entry if pair.before else None)]
        elif version.entry:
            gist = self._summaries.of(pair.version(pair.before), pair.version(pair.after))
            notes = gists.wordings(gist)[: None if version.kind is ChangeKind.CHANGED else 1] or [
                size_text(version.entry.size)
            ]
        names = "  ".join(f"★ {name}" for name in version.checkpoints)
        when = times.when(version.snapshot.time)
        return Item(when, names, notes[0], pill_for(version.kind), version.kind, brief_notes=notes[1:])

    def _turned(self, number: int) -> int:
        """The bars count from the oldest version, and the list from the newest."""
        return len(self._versions) - 1 - number

    def _step(self, distance: int) -> None:
        if ends := self._chosen_ends():
            self.list.go_to(ends[0] + distance)

    def _add_second(self, place: int) -> None:
        if ends := self._chosen_ends():
            self.list.select_rows(sorted({ends[0], self._turned(place)}))

    def _restore_subfolder(self) -> None:
        if ends := self._chosen_ends():
            self.restore_requested.emit(self._side(ends[0]))


def _files_held(count: int, earlier: Entry | None) -> str:
    held, gained = (
        _("holds {files}").format(files=count_files(count)),
        count - (earlier.files if earlier else count),
    )
    words = _("{held}, {n:,} more than before") if gained > 0 else _("{held}, {n:,} fewer than before")
    return words.format(held=held, n=abs(gained)) if gained else held


def _load(subject: _Subject, progress: Progress) -> tuple[list[FileVersion], bool]:
    """The versions, and whether they are a subfolder's."""
    history, path = subject.folder.history, subject.path
    if versions := queries.package_history(history, path, subject.at, progress):
        return versions, False
    snapshot = subject.at or history.tip()
    entry = history.view(snapshot).entry(path) if snapshot else None
    if not (entry and entry.is_folder):
        versions = queries.file_history(history, path, subject.at, progress)
        if any(each.entry and not each.entry.is_folder for each in versions):
            return versions, False
    return queries.folder_history(history, path, progress), True
