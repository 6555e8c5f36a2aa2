"""The actions inside a file: putting changes back, and the history of a paragraph or cell."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from timemachine.compare.edit.values import Position, Selection
from timemachine.compare.values import Comparison, Edit, EditKind
from timemachine.history.versions.temp_copies import Version
from timemachine.model import Outcome, name_of
from timemachine.search.text_index import Match
from timemachine.service.inside.put_back import Wish
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress
from timemachine.ui.actions.restore import RestoreActions
from timemachine.ui.comparison.view import Spot
from timemachine.ui.session import FolderState, Session
from timemachine.ui.sides import Pair, Side


class PutBackActions(QObject):
    """Opens the dialogs, whose modules load on first use, and announces what was put back."""

    def __init__(self, session: Session, window: QWidget, restore_actions: RestoreActions) -> None:
        super().__init__(window)
        self._session, self._window, self._restore_actions = session, window, restore_actions

    def put_back(self, state: FolderState, pair: Pair, comparison: Comparison, edits: list[Edit]) -> None:
        from timemachine.ui.comparison.clipboard import copy_edits

        before, after = pair.version(pair.before), pair.version(pair.after)
        assert pair.before and pair.before.snapshot and before
        wish = Wish(
            pair.before.snapshot, before, after, pair.after.snapshot, Selection([edit.id for edit in edits])
        )
        takes_out = not any(edit.before or edit.kind in (EditKind.CELL, EditKind.PICTURE) for edit in edits)
        if takes_out:
            headline = _("It is taken out of {name}.")
        elif len(edits) == 1 and edits[0].kind is EditKind.TEXT and not edits[0].after:
            headline = _("The passage is back in {name}.")
        else:
            headline = ngettext(
                "The change is put back in {name}.", "The changes are put back in {name}.", len(edits)
            )
        copy = None if takes_out else partial(copy_edits, comparison, edits)
        self._propose(state, lambda _progress: wish, headline, copy, takes_out)

    def put_back_found(self, state: FolderState, match: Match) -> None:
        from timemachine.service.inside.passages import wish_for_words

        version = Version(state.folder.history, match.path, match.entry)
        words = " ".join(match.excerpt[start:end] for start, end in match.marks)
        wish = partial(
            wish_for_words, state.folder, version, match.snapshot, [match.excerpt.strip("… "), words]
        )
        self._propose(state, wish, _("The passage is back in {name}."), None)

    def show_history(self, state: FolderState, pair: Pair, comparison: Comparison, spot: Spot) -> None:
        from timemachine.search.passage_history import Moment
        from timemachine.service.inside.passages import at_position, wish_for_moment
        from timemachine.ui.dialogs.passage_history import PassageHistoryDialog

        def put_back(moment: Moment) -> None:
            wish = wish_for_moment(state.folder, moment)
            copy = partial(QGuiApplication.clipboard().setText, moment.formula or moment.text)
            self._propose(state, lambda _progress: wish, _("The passage is back in {name}."), copy)

        side = pair.before if spot.side == 0 and pair.before else pair.after
        if version := pair.version(side):
            position = Position(
                spot.row, spot.column, None if spot.sheet is None else comparison.sheets[spot.sheet].name
            )
            load = partial(at_position, state.folder, version, side.snapshot, position)
            dialog = PassageHistoryDialog(
                self._window, self._session, printable(name_of(side.path)), position, load
            )
            dialog.put_back_requested.connect(put_back)
            dialog.open()

    def _propose(
        self,
        state: FolderState,
        wish: Callable[[Progress], Wish],
        headline: str,
        copy: Callable[[], object] | None,
        takes_out: bool = False,
    ) -> None:
        from timemachine.ui.dialogs.put_back import PutBackDialog

        def announce(outcome: Outcome) -> None:
            assert dialog.prepared
            path = dialog.prepared.today.path
            self._restore_actions.announce(
                state, outcome, headline.format(name=printable(name_of(path))), edited=path
            )

        def keep_both(made: Wish) -> None:
            self._restore_actions.keep_both(state, Side(made.source, made.before.path, made.before.entry))

        dialog = PutBackDialog(
            self._window,
            self._session,
            state.folder,
            self._restore_actions.editor,
            wish,
            copy,
            takes_out=takes_out,
        )
        dialog.carried_out.connect(announce)
        dialog.keep_both_requested.connect(keep_both)
        dialog.open()
