"""The actions that change a folder: restoring, undoing, and starting or switching a branch."""

from functools import cached_property
from secrets import token_hex

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from timemachine.history import alarms
from timemachine.history.packages import document_of, package_around, package_of
from timemachine.history.restore import requests
from timemachine.history.restore.requests import FINISH, GO_BACK
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import dated_name, free_name
from timemachine.model import (
    Action,
    Alarm,
    Branch,
    ChangeKind,
    Outcome,
    Request,
    Run,
    SkipReason,
    Snapshot,
    ancestors,
    join,
    name_of,
    parent_of,
)
from timemachine.service import results, runs
from timemachine.service.describe import count_files
from timemachine.service.status import alerts
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.ui import times
from timemachine.ui.actions.save_copy import SaveCopyActions
from timemachine.ui.detail.preview import FilePreview
from timemachine.ui.dialogs.basic import Dialog
from timemachine.ui.dialogs.left_files import show_left
from timemachine.ui.dialogs.restore import Proposal, RestoreDialog
from timemachine.ui.notices.bar import Choice, Notice, Tone
from timemachine.ui.session import FolderState, Session
from timemachine.ui.sides import Side
from timemachine.ui.timeline.selection import Selection


def called(snapshot: Snapshot) -> str:
    return (
        _("“{name}”").format(name=snapshot.name) if snapshot.name else times.when_in_sentence(snapshot.time)
    )


def _saved_first() -> str:
    return _("The folder as it is now is saved first, so you can undo this.")


class RestoreActions(QObject):
    """Shows each change to the folder as a preview to confirm, and its result as a notice that offers Undo."""

    finished = Signal(object)  # the Outcome

    def __init__(self, session: Session, window: QWidget, save_copy_actions: SaveCopyActions) -> None:
        super().__init__(window)
        self._session, self._window, self._save_copy_actions = session, window, save_copy_actions

    @cached_property
    def _comparison(self) -> FilePreview:
        """The file preview that every restore dialog shares, since each preview has a worker process."""
        preview = FilePreview(self._session, offers_actions=False)
        preview.setParent(self._window)
        preview.hide()
        return preview

    @cached_property
    def editor(self) -> Comparisons:
        """The worker process that edits inside files."""
        return self._session.new_comparisons()

    def restore_folder(self, state: FolderState, snapshot: Snapshot) -> None:
        proposal = Proposal(
            _("Restore {folder} to {snapshot}?").format(folder=state.name, snapshot=called(snapshot)),
            _saved_first(),
            lambda: Request(action=Action.RESTORE, source=snapshot.id),
            snapshot,
            save_copy=lambda: self._save_copy_actions.save_folder(state.folder, snapshot),
        )
        self._propose(state, proposal, _("Restored to {snapshot}.").format(snapshot=called(snapshot)))

    def bring_back(self, state: FolderState, snapshot: Snapshot) -> None:
        lead = _("This is how it was {when}, before the deletions began. You can undo this.")
        proposal = Proposal(
            _("Bring {folder} back?").format(folder=state.name),
            lead.format(when=times.at(snapshot.time)),
            lambda: Request(action=Action.RESTORE, source=snapshot.id),
            snapshot,
            save_copy=lambda: self._save_copy_actions.save_folder(state.folder, snapshot),
        )
        self._propose(state, proposal, _("{folder} is back.").format(folder=state.name))

    def review(self, state: FolderState, alarm: Alarm) -> None:
        happened = alerts.what_happened(alarm, times.at(alarm.time))

        def propose(before: Snapshot) -> None:
            proposal = Proposal(
                _("Undo these changes?"),
                f"{happened} {_saved_first()}",
                lambda: alarms.undo_request(state.folder.history, alarm.id),
                before,
                save_copy=lambda: self._save_copy_actions.save_folder(state.folder, before),
            )
            self._propose(state, proposal, _("Undone."))

        self._session.read(
            _("The changes cannot be shown."),
            lambda progress: state.folder.history.snapshot(alarm.id),
            propose,
        )

    def restore_versions(self, state: FolderState, sides: list[Side]) -> None:
        first, folder = sides[0], state.folder
        assert first.snapshot and first.entry
        snapshot, path = first.snapshot, first.home
        in_cloud = {skip.path for skip in state.status.cloud_only}
        if len(sides) == 1 and in_cloud & {path, *ancestors(path)}:
            self._offer_copy(state, first, path)
            return
        versions = tuple((side.home, replace(side.entry, skip=None)) for side in sides if side.entry)
        request = Request(action=Action.RESTORE, source=snapshot.id, versions=versions)

        if len(sides) > 1:
            what = count_files(len(sides))
            proposal = Proposal(
                _("Restore {files}?").format(files=what), _saved_first(), lambda: request, snapshot
            )
        else:
            what = printable(name_of(document_of(path)))
            is_whole = not first.is_plain_folder and not package_around(path)
            source = (
                _("“{name}”").format(name=first.label) if first.label not in ("", what) else called(snapshot)
            )
            proposal = Proposal(
                _("Restore {name} from {snapshot}?").format(name=what, snapshot=source),
                _saved_first(),
                lambda: request,
                snapshot,
                save_copy=lambda: self._save_copy_actions.save_version(folder, first),
                keep_both=(lambda: _beside(state, first, path)) if is_whole else None,
            )
        self._propose(state, proposal, _("Restored {files}.").format(files=what))

    def keep_both(self, state: FolderState, side: Side) -> None:
        """Offers to put an old version beside the present one."""
        assert side.snapshot
        proposal = Proposal(
            _("Keep both files?"),
            _("The old version comes back beside the present one."),
            lambda: _beside(state, side, side.path),
            side.snapshot,
        )
        self._propose(state, proposal, _("Restored {files}.").format(files=printable(name_of(side.path))))

    def undo(self, state: FolderState, selection: Selection) -> None:
        """Offers to undo the selected changes or, with nothing selected, the last restore, switch or undo."""
        if selection.run:
            self.undo_run(state, selection.run)
            return
        snapshot, folder = selection.snapshot, state.folder

        def propose(request: Request) -> None:
            if request.to_branch:
                self.switch(state, request.to_branch)
                return
            is_edit = snapshot is not None and (
                selection.since is not None
                or not snapshot.operation
                or snapshot.operation.inside
                or snapshot.operation.combines
            )
            title = _("Undo these changes?") if is_edit else _("Undo the restore?")
            self._propose(
                state,
                Proposal(
                    title, _saved_first(), lambda: request, confirm=_("Go back") if request.settle else ""
                ),
                _("Undone."),
            )

        self._session.read(
            _("Nothing was undone."),
            lambda progress: requests.undo(folder.history, snapshot, selection.since),
            propose,
        )

    def undo_run(self, state: FolderState, run: Run) -> None:
        folder = state.folder
        title = _("Undo this run by {name}?").format(name=run.by)
        lead = _("Only the files that it changed go back. {saved_first}")

        def propose(request: Request) -> None:
            proposal = Proposal(title, lead.format(saved_first=_saved_first()), lambda: request)
            self._propose(state, proposal, _("The run is undone."))

        self._session.write(  # a run that was interrupted is ended first
            lambda progress: runs.undo_request(folder, folder.history.snapshot(run.id), progress),
            propose,
            lambda error: self._session.report(_("Nothing was undone."), error),
            folder,
        )

    def finish_interrupted(self, state: FolderState) -> None:
        proposal = Proposal(_("Finish the restore?"), _saved_first(), lambda: FINISH, confirm=_("Finish"))
        self._propose(state, proposal, _("The restore is finished."))

    def take_back_interrupted(self, state: FolderState) -> None:
        proposal = Proposal(
            _("Go back to before the restore?"), _saved_first(), lambda: GO_BACK, confirm=_("Go back")
        )
        self._propose(state, proposal, _("The folder is back as it was."))

    def start_branch(self, state: FolderState, origin: Snapshot | None) -> None:
        folder, current = state.folder, _branch_name(state)
        lead = _(
            "A branch is a separate line of work. The folder will show the new branch; "
            "{branch}’s files are kept, and return when you switch back."
        )
        proposal = Proposal(
            _("Start a branch from {snapshot}?").format(snapshot=called(origin))
            if origin
            else _("Start a branch from now?"),
            lead.format(branch=current),
            lambda: requests.start_branch(
                folder.history, token_hex(8), origin
            ),  # the plan does not depend on the name
            origin,
            confirm=_("Start branch"),
            named_request=lambda name: requests.start_branch(folder.history, name, origin),
        )
        self._propose(state, proposal, "")

    def switch(self, state: FolderState, branch: Branch) -> None:
        lead = _("The folder will show “{new}”. {branch}’s files are kept, and return when you switch back.")
        proposal = Proposal(
            _("Switch to “{name}”?").format(name=branch.name),
            lead.format(new=branch.name, branch=_branch_name(state)),
            lambda: requests.switch(branch),
            confirm=_("Switch"),
        )
        self._propose(state, proposal, "")

    def combine(self, state: FolderState, branch: Branch) -> None:
        from timemachine.ui.dialogs.combine import CombineDialog

        if own := state.status.branch:
            dialog = CombineDialog(
                self._window, self._session, state.folder, (own, branch), self.editor, self._comparison
            )
            headline = _("Combined “{name}”.").format(name=branch.name)
            dialog.carried_out.connect(lambda outcome: self.announce(state, outcome, headline))
            dialog.open()

    def _offer_copy(self, state: FolderState, side: Side, path: str) -> None:
        title = _("{name} is only in the cloud").format(name=printable(name_of(path)))
        lead = _(
            "What it holds now is not on this computer and cannot be saved first, so it is not replaced. "
            "Save a copy of this version instead, or download the file and then restore it."
        )
        dialog = Dialog(self._window, title, lead, _("Save a copy…"))
        dialog.accepted.connect(lambda: self._save_copy_actions.save_version(state.folder, side))
        dialog.open()

    def _propose(self, state: FolderState, proposal: Proposal, headline: str) -> None:
        dialog = RestoreDialog(self._window, self._session, state.folder, proposal, self._comparison)
        dialog.carried_out.connect(lambda outcome: self.announce(state, outcome, headline))
        dialog.open()

    def announce(self, before: FolderState, outcome: Outcome, headline: str, edited: str = "") -> None:
        """Tells the result, and offers Undo. `edited` is a file that was changed only inside."""
        folder, result = before.folder, outcome.result
        if not result or not result.operation:
            return

        def undo() -> None:
            if state := self._session.states.get(folder.id):
                self.undo(state, Selection(result))

        buttons: list[Choice] = [(_("Redo") if result.operation.action is Action.UNDO else _("Undo"), undo)]
        headline, text = results.headline_of(outcome, headline), _check_result(outcome)
        if branch := result.operation.to_branch:
            headline = _("The folder now shows “{name}”.").format(name=branch.name)
            text, buttons = _kept_on(outcome, _branch_name(before)), [(_("Switch back"), undo)]
        if edited and outcome.is_whole:
            text = _("The rest is as you left it.")
            buttons.insert(
                0,
                (
                    _("Open"),
                    lambda: self._save_copy_actions.open_version(folder, Side(None, edited, None)),
                ),
            )
        if outcome.left:
            buttons.insert(0, (_("Details"), lambda: show_left(self._window, outcome.left)))
        tone = (
            Tone.WARNING
            if not outcome.verified
            else Tone.INFO
            if branch or not outcome.is_whole
            else Tone.GOOD
        )
        self._session.post(Notice("result", tone, headline, text, tuple(buttons), folder.id))
        self.finished.emit(outcome)


def _beside(state: FolderState, side: Side, path: str) -> Request:
    """Restores a version next to `path`, with its date in the name."""
    assert side.snapshot and side.entry
    place = parent_of(document_of(path))  # a stray file must not end up inside a package
    free = free_name(state.folder.path / place / dated_name(path, side.snapshot.time))
    version = join(place, free.name), replace(side.entry, skip=None)
    return Request(action=Action.RESTORE, source=side.snapshot.id, versions=(version,), keep_both=True)


def _branch_name(state: FolderState) -> str:
    return state.status.branch.name if state.status.branch else ""


def _check_result(outcome: Outcome) -> str:
    if said := results.shortfalls(outcome.left):
        return " ".join(said)
    is_all_read = not any(
        isinstance(left.reason, SkipReason) and left.reason.needs_attention for left in outcome.left
    )
    # The folder's own count is of parts, which would not fit the rows that were shown.
    has_package = any(package_of(each.path, each.before, each.after) for each in outcome.documents)
    if outcome.exact and is_all_read and outcome.result and len(outcome.changes) > 1 and not has_package:
        count = outcome.result.root.files
        checked = ngettext(
            "Its {n:,} file is exactly as it was then.",
            "All {n:,} files are exactly as they were then.",
            count,
        )
    else:
        count = len(outcome.documents)
        checked = ngettext(
            "The change was made just as shown.", "All {n:,} changes were made just as shown.", count
        )
    untouched = sum(not each.was_written for each in outcome.left)
    left = ngettext("{n:,} was left as it is.", "{n:,} were left as they are.", untouched)
    return checked.format(n=count) + (" " + left.format(n=untouched) if untouched else "")


def _kept_on(outcome: Outcome, branch: str) -> str:
    count = sum(change.kind is not ChangeKind.ADDED for change in outcome.documents)
    if not count:
        return _("{branch} is kept as it was.").format(branch=branch)
    return ngettext("{n:,} file is kept on {branch}.", "{n:,} files are kept on {branch}.", count).format(
        n=count, branch=branch
    )
