"""The notices that stand for as long as something is wrong with a folder."""

from collections.abc import Iterator

from timemachine.model import Availability, SkipReason, name_of
from timemachine.service.describe import why_skipped
from timemachine.service.status import Alert, AlertKind
from timemachine.system import places
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.ui.copying import show_on_desktop
from timemachine.ui.managing import Managing
from timemachine.ui.notices import Choice, Notice, Tone
from timemachine.ui.restoring import Restoring
from timemachine.ui.session import FolderState, Session


class StandingNotices:
    def __init__(self, session: Session, managing: Managing, restoring: Restoring) -> None:
        self._session, self._managing, self._restoring = session, managing, restoring

    def of(self, state: FolderState) -> Iterator[Notice]:
        for alert in state.status.alerts:
            tone, title, text, buttons = self._words(state, alert)
            closable = alert.kind is AlertKind.DAMAGED  # nothing may be left to do about it
            yield Notice(alert.kind, tone, title, text, buttons, state.folder.id, closable)
        if (unsaved := state.status.not_protected) and state.status.availability is Availability.PRESENT:
            first, name = unsaved[0], printable(name_of(unsaved[0].path))
            if len(unsaved) > 1:
                title = ngettext(
                    "{n:,} file is not protected.", "{n:,} files are not protected.", len(unsaved)
                )
                title, text = title.format(n=len(unsaved)), _("Everything else is saved.")
            elif first.reason is SkipReason.IN_USE:
                title = _("{name} is open in another program.").format(name=name)
                text = _("It will be saved as soon as you close it.")
            else:
                title = _("{name} is not protected: {reason}.").format(
                    name=name, reason=why_skipped(first.reason)
                )
                text = _("Everything else is saved.")
            details = (_("Details"), lambda: self._managing.show_skipped(self._fresh(state)))
            yield Notice("skipped", Tone.WARNING, title, text, (details,), state.folder.id)

    def _fresh(self, state: FolderState) -> FolderState:
        """A notice may stand for days."""
        return self._session.states.get(state.folder.id, state)

    def _words(self, state: FolderState, alert: Alert) -> tuple[Tone, str, str, tuple[Choice, ...]]:
        managing, restoring = self._managing, self._restoring
        if alert.kind is AlertKind.UNAVAILABLE:
            return self._unavailable(state, alert)
        if alert.kind is AlertKind.INTERRUPTED_RESTORE:
            text = _("Nothing is lost, but some files are restored and others are not.")
            go_back = (_("Go back"), lambda: restoring.take_back_interrupted(self._fresh(state)))
            finish = (_("Finish"), lambda: restoring.finish_interrupted(self._fresh(state)))
            return Tone.WARNING, _("A restore was interrupted."), text, (go_back, finish)
        if alert.kind is AlertKind.DAMAGED:
            repair = (_("Repair"), lambda: managing.check_history(state, repair=True))
            return (
                Tone.PROBLEM,
                _("Part of the history is damaged."),
                _("Your folder is not affected."),
                (repair,),
            )
        open_log = (_("Open the log"), lambda: show_on_desktop(self._session, places.log_file()))
        if alert.kind is AlertKind.SAVE_FAILED:
            try_again = (_("Try again"), lambda: managing.save_now(state))
            return Tone.PROBLEM, _("New changes are not being saved."), alert.message, (open_log, try_again)
        check = (_("Repair"), lambda: managing.check_history(state, repair=True))
        return Tone.PROBLEM, _("The history cannot be opened."), alert.message, (check,)

    def _unavailable(self, state: FolderState, alert: Alert) -> tuple[Tone, str, str, tuple[Choice, ...]]:
        find = (_("Find folder…"), lambda: self._managing.find_folder(state))
        availability = state.status.availability
        if availability is Availability.MISSING:
            title = _("{name} was moved or deleted.").format(name=state.name)
            return (
                Tone.PROBLEM,
                title,
                _("Its history is safe."),
                (find, (_("Bring it back…"), lambda: self._bring_back(state))),
            )
        if availability is Availability.DISCONNECTED:
            title = _("The drive with {name} is not connected.").format(name=state.name)
            return (
                Tone.WARNING,
                title,
                _("Its history is safe. Connect the drive, and saving carries on."),
                (find,),
            )
        return Tone.PROBLEM, "", alert.message, (find,)

    def _bring_back(self, state: FolderState) -> None:
        if snapshot := self._fresh(state).status.last_snapshot:
            self._restoring.restore_folder(state, snapshot)
