"""What the search box found: checkpoints, and files with the passage and when it was there."""

from msgspec import Struct
from PySide6.QtCore import QTimer, Signal

from timemachine.compare.edit.registry import why_not_editable
from timemachine.compare.formats import Format, format_by_name
from timemachine.errors import Cancelled, TimeMachineError
from timemachine.model import Snapshot
from timemachine.search import queries
from timemachine.search.text_index import Match
from timemachine.service.describe import count_files, one_line
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress
from timemachine.ui import times
from timemachine.ui.detail.page import Page, Room
from timemachine.ui.session import Session
from timemachine.ui.sides import Pair, Side
from timemachine.ui.widgets.basic import Button, ElidedLabel, FittingLabel, row
from timemachine.ui.widgets.item_list import Item, ItemList, name_and_place
from timemachine.ui.widgets.segmented import Segmented

_MOST_FILES = 200
_TYPING_MS = 180
_WHILE_INCOMPLETE_MS = 700


class Hit(Struct, frozen=True):
    """One result, with the folder that it was found in."""

    folder: ProtectedFolder
    result: Snapshot | Match
    branch: str = ""  # its name, if the folder is on another


class _Results(Struct):
    hits: list[Hit] = []
    files: int = 0
    is_cut_short: bool = False
    unread: int = 0
    problems: list[str] = []


class SearchPage(Page):
    """The page that lists the results of a search. It searches again while an index is incomplete."""

    link_followed = Signal(object)  # a Hit

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._folder: ProtectedFolder | None = None
        self._query = ""
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.reload)
        self.back_button = Button(_("Back"), role="compact", icon_name="chevron-left")
        self.title = ElidedLabel(role="title")
        self.subtitle = FittingLabel("muted")
        self.scope = Segmented(_("Where to search"), _("This folder"), _("All folders"))
        self.scope.chosen.connect(self.reload)
        self.list = ItemList(_("Search results"), lines=2)
        self.list.setDragEnabled(True)
        self.list.setMinimumHeight(self.list.row_height())
        heading = row(self.back_button, 2, self.title, self.subtitle, self.scope, margins=(20, 10, 16, 8))
        heading.setStretchFactor(self.subtitle, 1)
        self.lay_out(heading, self.list)
        self.follow(self.list)
        self.list.link_clicked.connect(self.link_followed)

    def search(self, folder: ProtectedFolder | None, query: str) -> None:
        """Searches once the typing pauses. An empty query ends the search."""
        if not self._query or not query:
            self.say("", _("Searching…"))
            self.subtitle.say()
        self._folder, self._query = folder, query
        self.loading.abandon()
        self.scope.setVisible(len(self._session.states) > 1)
        self.title.setText(_("Results for “{text}”").format(text=printable(query)))
        self._timer.start(_TYPING_MS)

    def covers_all_folders(self) -> bool:
        return bool(self._query and self.scope.current() and len(self._session.states) > 1)

    def reload(self) -> None:
        own, query = self._folder, self._query
        if own and query:
            others = [state.folder for state in self._session.states.values() if state.folder is not own]
            folders = [own, *others] if self.covers_all_folders() else [own]
            self.loading.start(
                lambda progress: _find(folders, query, progress), self._show, self.show_failure
            )

    def pair(self) -> Pair | None:
        chosen = self.list.selected()
        if not chosen or not isinstance(match := chosen[0].result, Match):
            return None
        # From the first word to the last, which pins down the passage; but a table is searched cell by cell.
        passage = (
            match.excerpt[match.marks[0][0] : match.marks[-1][1]].partition(" · ")[0] if match.marks else ""
        )
        return Pair(chosen[0].folder, None, Side(match.snapshot, match.path, match.entry), passage)

    def room_for_contents(self) -> Room:
        return Room.SOME

    def is_for_browsing(self) -> bool:
        return True

    def visible_list(self) -> ItemList:
        return self.list

    def take_focus(self) -> None:
        if self.list.values:
            self.list.setFocus()

    def clear(self) -> None:
        self.list.show_values((), Item)

    def _show(self, found: _Results) -> None:
        counted = _("The newest {files}.") if found.is_cut_short else _("Found in {files}.")
        words = [*found.problems, *([counted.format(files=count_files(found.files))] if found.files else [])]
        if found.unread:
            words.append(
                ngettext(
                    "Still reading {n:,} version, so there may be more.",
                    "Still reading {n:,} versions, so there may be more.",
                    found.unread,
                ).format(n=found.unread)
            )
            self._session.hurry_indexing()
            self._timer.start(_WHILE_INCOMPLETE_MS)
        self.subtitle.say(" ".join(words) or _("In every version, deleted files and all branches."))
        if found.hits:
            first = next((at for at, hit in enumerate(found.hits) if isinstance(hit.result, Match)), 0)
            self.list.show_values(found.hits, self._present, _key, choose=first)
            self.show_contents()
        elif found.unread:
            self.say("", _("Searching…"))
        else:
            hint = _("All the words must be in one version of a file. Try fewer, or other words.")
            has_others = len(self._session.states) > 1 and not self.covers_all_folders()
            wider = [_("“All folders” searches your other folders too.")] * has_others
            self.say(_("Nothing found"), " ".join([hint, *wider, *found.problems]))

    def _present(self, hit: Hit) -> Item:
        result, folder = hit.result, hit.folder.name if self.covers_all_folders() else ""
        if isinstance(result, Snapshot):
            saved = _("Checkpoint, {time}").format(time=times.when_in_sentence(result.time))
            excerpt = " · ".join(filter(None, (saved, one_line(result.note))))
            return Item(result.name or "", folder, icon="star", excerpt=[(excerpt, False)], link=_("Show"))
        if result.until is not None:
            note = _("until {time}").format(time=times.when_in_sentence(result.until))
        elif hit.branch:
            note = _("on branch “{name}”").format(name=hit.branch)
        else:
            note = _("still there")
        pieces, position = [], 0
        for start, end in result.marks:
            pieces += [
                (printable(result.excerpt[position:start]), False),
                (printable(result.excerpt[start:end]), True),
            ]
            position = end
        pieces.append(
            (printable(result.excerpt[position:]) if result.excerpt else _("Its name matches"), False)
        )
        name, place = name_and_place(result.path)
        can_put_back = result.until is not None and result.marks and _is_editable(result.path)
        return Item(
            name,
            "/".join(filter(None, (folder, place))),
            note,
            icon="folder" if result.entry.is_folder else "",
            file="" if result.entry.is_folder else result.path,
            link=_("Put back") if can_put_back else "",
            excerpt=pieces,
        )


def _find(folders: list[ProtectedFolder], query: str, progress: Progress) -> _Results:
    """Among several folders, one that cannot be searched is named and hides no other's results."""
    results = _Results()
    for folder in folders:
        try:
            history = folder.history
            names = {
                each.id: each.name
                for each in history.every_branch().values()
                if each.id != history.head().branch
            }
            found = queries.find(history, query, progress, as_typed=True, most_files=_MOST_FILES)
        except TimeMachineError as error:
            if len(folders) == 1 or isinstance(error, Cancelled):
                raise
            results.problems.append(
                _("{name} was not searched: {cause}").format(name=folder.name, cause=error)
            )
            continue
        files = len({match.file for match in found.matches})
        results.hits += [Hit(folder, each) for each in found.checkpoints]
        results.hits += [Hit(folder, each, names.get(each.snapshot.branch, "")) for each in found.matches]
        results.files += files
        results.is_cut_short |= files >= _MOST_FILES
        results.unread += found.unread
    return results


def _is_editable(path: str) -> bool:
    return not why_not_editable({format_by_name(path) or Format.TEXT})


def _key(hit: Hit) -> object:
    result = hit.result
    return hit.folder.id, result.id if isinstance(result, Snapshot) else (result.file, result.entry.ref)
