"""What the search box found: checkpoints, and files with the passage and when it was there."""

from PySide6.QtCore import QTimer, Signal

from timemachine.compare.edit.registry import why_not_editable
from timemachine.compare.formats import Format, format_by_name
from timemachine.model import Branch, Snapshot
from timemachine.search import queries
from timemachine.search.queries import Found
from timemachine.search.text_index import Match
from timemachine.service.describe import count_files
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress
from timemachine.ui import times
from timemachine.ui.detail.page import Page
from timemachine.ui.detail.preview import Pair, Side
from timemachine.ui.session import Session
from timemachine.ui.widgets.basic import Button, ElidedLabel, column, frame, row
from timemachine.ui.widgets.item_list import Item, ItemList, name_and_place

_MOST_FILES = 200
_TYPING_MS = 180
_WHILE_INCOMPLETE_MS = 700


class SearchPage(Page):
    """The page that lists the results of a search. It searches again while the index is incomplete."""

    checkpoint_chosen = Signal(object)
    put_back_requested = Signal(object)  # a Match

    def __init__(self, session: Session) -> None:
        super().__init__(session, ItemList(_("Search results"), lines=2))
        self._session = session
        self._folder: ProtectedFolder | None = None
        self._query = ""
        self._elsewhere: dict[str, Branch] = {}  # the branches that the folder is not on
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.reload)
        self.title = ElidedLabel(role="title")
        self.subtitle = ElidedLabel(role="small")
        self.back_button = Button(_("Done"))
        heading = row(column(self.title, self.subtitle, spacing=2), self.back_button)
        heading.setStretch(0, 1)
        layout = column(column(heading, frame("rule"), margins=(20, 12, 20, 4)), self.body, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.list.link_clicked.connect(self._follow_link)

    def search(self, folder: ProtectedFolder | None, query: str) -> None:
        """Searches once the typing pauses. An empty query ends the search."""
        if not self._query or not query:
            self.say("", _("Searching…"))
            self.subtitle.clear()
        self._folder, self._query = folder, query
        self.loading.abandon()
        self.title.setText(_("Results for “{text}”").format(text=printable(query)))
        self._timer.start(_TYPING_MS)

    def reload(self) -> None:
        folder, query = self._folder, self._query
        if not folder or not query:
            return

        def work(progress: Progress) -> tuple[Found, dict[str, Branch]]:
            branches = folder.history.every_branch()
            del branches[folder.history.current_branch().id]
            return queries.find(
                folder.history, query, progress, as_typed=True, most_files=_MOST_FILES
            ), branches

        self.loading.start(work, lambda result: self._show(*result), self.show_failure)

    def pair(self) -> Pair | None:
        chosen = self.list.selected()
        if not chosen or not self._folder or not isinstance(match := chosen[0], Match):
            return None
        side = Side(_("Saved"), match.snapshot, match.path, match.entry)
        # From the first word to the last, which pins down the passage; but a table is searched cell by cell.
        passage = (
            match.excerpt[match.marks[0][0] : match.marks[-1][1]].partition(" · ")[0] if match.marks else ""
        )
        return Pair(self._folder, None, side, passage)

    def _follow_link(self, result: Snapshot | Match) -> None:
        (self.checkpoint_chosen if isinstance(result, Snapshot) else self.put_back_requested).emit(result)

    def _show(self, found: Found, elsewhere: dict[str, Branch]) -> None:
        self._elsewhere = elsewhere
        files = len({match.file for match in found.matches})
        counted = _("The newest {files}.") if files >= _MOST_FILES else _("Found in {files}.")
        words = [counted.format(files=count_files(files))] if files else []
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
        self.subtitle.setText(" ".join(words) or _("In every version, deleted files and all branches."))
        rows: list[Snapshot | Match] = [*found.checkpoints, *found.matches]
        if rows:
            self.show_list()
            self.list.show_values(
                rows, self._present, _key, choose=len(found.checkpoints) if found.matches else 0
            )
        elif found.unread:
            self.say("", _("Searching…"))
        else:
            self.say(
                _("Nothing found"),
                _("All the words must be in one version of a file. Try fewer, or other words."),
            )

    def _present(self, result: Snapshot | Match) -> Item:
        if isinstance(result, Snapshot):
            saved = _("Checkpoint, {time}").format(time=times.when_in_sentence(result.time))
            return Item(result.name or "", icon="star", excerpt=[(saved, False)], link=_("Show"))
        if result.until is not None:
            note = _("until {time}").format(time=times.when_in_sentence(result.until))
        elif branch := self._elsewhere.get(result.snapshot.branch):
            note = _("on branch “{name}”").format(name=branch.name)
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
        return Item(
            *name_and_place(result.path),
            note,
            icon="folder" if result.entry.is_folder else "file",
            link=_("Put back")
            if result.until is not None and result.marks and _is_editable(result.path)
            else "",
            excerpt=pieces,
        )


def _is_editable(path: str) -> bool:
    return not why_not_editable({format_by_name(path) or Format.TEXT})


def _key(result: Snapshot | Match) -> object:
    return result.id if isinstance(result, Snapshot) else (result.file, result.entry.ref)
