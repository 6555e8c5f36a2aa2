"""Checking and repairing a history from the window."""

from PySide6.QtWidgets import QWidget

from timemachine.check.check import CheckReport
from timemachine.errors import Cancelled, TimeMachineError
from timemachine.service.jobs import Queue
from timemachine.system.language import _, ngettext
from timemachine.ui.dialogs.basic import ListDialog
from timemachine.ui.notices.bar import Choice, Notice, Tone
from timemachine.ui.session import FolderState, Session
from timemachine.ui.widgets.item_list import Item


class CheckActions:
    """Runs a check or a repair as a job, and shows its progress and its result as notices."""

    def __init__(self, session: Session, window: QWidget) -> None:
        self._session, self._window = session, window

    def check_history(self, state: FolderState, *, repair: bool = False) -> None:
        def stop() -> None:
            job.progress.cancelled = True

        def failed(error: TimeMachineError) -> None:
            self._post_check(
                state,
                Tone.INFO if isinstance(error, Cancelled) else Tone.PROBLEM,
                _("The check did not finish."),
                str(error),
            )

        job = self._session.write(
            lambda progress: state.folder.check(progress, repair=repair),
            lambda report: self._announce_check(state, report, repair),
            failed,
            state.folder,
            Queue.LONG,
        )
        title = _("Repairing the history…") if repair else _("Checking the history…")
        self._post_check(state, Tone.INFO, title, _("Every saved version is being read."), (_("Stop"), stop))

    def _announce_check(self, state: FolderState, report: CheckReport, repaired: bool) -> None:
        if report.ok:
            text = ngettext(
                "Its {n:,} snapshot can be restored.",
                "All {n:,} snapshots can be restored.",
                report.snapshots,
            )
            title = _("The history is repaired.") if report.repaired else _("The history is sound.")
            self._post_check(state, Tone.GOOD, title, text.format(n=report.snapshots))
            return
        lead = _("Everything that is not listed here can still be restored. Your folder was not touched.")
        details = (
            _("Details"),
            lambda: ListDialog(
                self._window, _("What is damaged"), lead, report.problems, lambda each: Item(each.message)
            ).open(),
        )
        if repaired:
            self._post_check(
                state,
                Tone.WARNING,
                _("Some old versions could not be repaired."),
                _("Everything else can be restored."),
                details,
            )
        else:
            repair = (_("Repair"), lambda: self.check_history(state, repair=True))
            self._post_check(
                state,
                Tone.PROBLEM,
                _("Part of the history is damaged."),
                _("Your folder is not affected."),
                details,
                repair,
            )

    def _post_check(self, state: FolderState, tone: Tone, title: str, text: str, *buttons: Choice) -> None:
        self._session.post(Notice("check", tone, title, text, buttons, state.folder.id))
