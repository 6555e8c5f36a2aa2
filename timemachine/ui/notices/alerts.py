"""Turns a folder's status into the notices that stay for as long as something is wrong with it."""

from collections.abc import Callable, Iterator

from timemachine.cleanup import early_removal
from timemachine.history.alarms import answer
from timemachine.history.reasons import why_not_saved
from timemachine.model import Alarm, Availability, SkipCause, SkipReason, name_of
from timemachine.service.status.alerts import Alert, AlertKind, what_happened, what_moved, what_was_followed
from timemachine.service.status.status import cloud_only_words
from timemachine.service.watching import pause
from timemachine.system import places
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.ui import times
from timemachine.ui.actions.check import CheckActions
from timemachine.ui.actions.folder import FolderActions
from timemachine.ui.actions.restore import RestoreActions
from timemachine.ui.notices.bar import Choice, Notice, Tone
from timemachine.ui.opening import show_on_desktop
from timemachine.ui.session import FolderState, Session

_MOST_ALARMS = 2  # the newest; the others show as these are answered


class AlertNotices:
    """Words each of a folder's alerts as a notice, with buttons for the actions that deal with it."""

    def __init__(
        self,
        session: Session,
        folder_actions: FolderActions,
        check_actions: CheckActions,
        restore_actions: RestoreActions,
    ) -> None:
        self._session = session
        self._folder_actions = folder_actions
        self._check_actions = check_actions
        self._restore_actions = restore_actions

    def of(self, state: FolderState) -> Iterator[Notice]:
        status, folder_id = state.status, state.folder.id
        # While the folder is away, its own notice has the way back.
        alarms = [alert for alert in status.alerts if alert.alarm and _is_present(state)]
        for alert in (*(each for each in status.alerts if not each.alarm), *alarms[-_MOST_ALARMS:]):
            yield self.of_alert(state, alert)
        if status.paused_until:
            title = _("Saving is paused until {time}.").format(time=times.clock_time(status.paused_until))
            resume = (_("Resume"), lambda: self._write(None, _("Saving is still paused."), pause.resume))
            text = _("What changes meanwhile is saved then.")
            yield Notice("paused", Tone.INFO, title, text, (resume,), folder_id, closable=False)
        if _is_present(state):
            yield from filter(None, (self.of_unsaved_files(state), self.of_cloud_files(state)))
        if move := status.mass_move:
            title = what_moved(move, times.at(move.time))
            yield Notice("moved", Tone.INFO, title, _("Their history follows them."), (), folder_id)
        if status.former_place:
            title = _("{name} was moved or renamed.").format(name=state.name)
            dismiss = self._dismissal(state, state.folder.former_place.clear)
            text = what_was_followed(status.former_place)
            yield Notice("followed", Tone.INFO, title, text, (dismiss,), folder_id, closable=False)
        if status.removed_early:
            yield self._removed_early(state, *early_removal.in_words(status.removed_early))

    def _removed_early(self, state: FolderState, title: str, text: str) -> Notice:
        storage = (_("Storage…"), lambda: self._folder_actions.open_storage(self._fresh(state)))
        buttons = (storage, self._dismissal(state, lambda: early_removal.dismiss(state.folder.history)))
        return Notice("removed-early", Tone.INFO, title, text, buttons, state.folder.id, closable=False)

    def _dismissal(self, state: FolderState, forget: Callable[[], object]) -> Choice:
        return _("Dismiss"), lambda: self._write(state, _("The notice stays."), forget)

    def of_alert(self, state: FolderState, alert: Alert) -> Notice:
        tone, title, text, buttons = self._words(state, alert)
        closable = alert.kind is AlertKind.DAMAGED  # nothing may be left to do about it
        has_primary_button = alert.alarm is not None
        return Notice(alert.topic, tone, title, text, buttons, state.folder.id, closable, has_primary_button)

    def of_unsaved_files(self, state: FolderState) -> Notice | None:
        unsaved = [skip for skip in state.status.not_protected if skip.reason is not SkipReason.CLOUD_ONLY]
        if not unsaved:
            return None
        first, name = unsaved[0], printable(name_of(unsaved[0].path))
        is_all = not state.status.cloud_only and not state.status.alerts and not state.status.paused_until
        text = _("Everything else is saved.") if is_all else ""
        if len(unsaved) > 1:
            title = ngettext("{n:,} file is not protected.", "{n:,} files are not protected.", len(unsaved))
            title = title.format(n=len(unsaved))
        elif first.reason is SkipReason.IN_USE:
            title = _("{name} is open in another program.").format(name=name)
            text = _("It will be saved as soon as you close it.")
        else:
            title = _("{name} is not protected: {reason}.").format(name=name, reason=why_not_saved(first))
        buttons: tuple[Choice, ...] = (self._details(state),)
        if len(unsaved) == 1 and first.cause == SkipCause.LINK:
            title = _("{name} is a link, and what it leads to is not protected.").format(name=name)
            text = printable(first.target)
            buttons += ((_("Protect it too"), lambda: self._session.protection_wanted.emit(first.target)),)
        return Notice("skipped", Tone.WARNING, title, text, buttons, state.folder.id)

    def of_cloud_files(self, state: FolderState) -> Notice | None:
        if not state.status.cloud_only:
            return None
        title, text = cloud_only_words(state.status)
        return Notice("cloud", Tone.WARNING, title, text, (self._details(state),), state.folder.id)

    def _details(self, state: FolderState) -> Choice:
        return _("Details"), lambda: self._folder_actions.show_skipped(self._fresh(state))

    def _write(self, state: FolderState | None, what_failed: str, work: Callable[[], object]) -> None:
        self._session.write_or_report(what_failed, lambda progress: work(), state.folder if state else None)

    def _fresh(self, state: FolderState) -> FolderState:
        """The folder's newest state. A notice's button may be pressed days after the notice was made."""
        return self._session.states.get(state.folder.id, state)

    def _words(self, state: FolderState, alert: Alert) -> tuple[Tone, str, str, tuple[Choice, ...]]:
        folder_actions, restore_actions = self._folder_actions, self._restore_actions
        if alert.alarm:
            return self._alarm(state, alert.alarm)
        if alert.kind is AlertKind.UNAVAILABLE:
            return self._unavailable(state, alert)
        if alert.kind is AlertKind.NOT_ANSWERING:
            return Tone.PROBLEM, _("{name} is not answering.").format(name=state.name), alert.message, ()
        if alert.kind is AlertKind.NOT_SAVING:
            return Tone.PROBLEM, _("New changes are not being saved."), alert.message, ()
        if alert.kind is AlertKind.INTERRUPTED_RESTORE:
            text = _("Nothing is lost, but some files are restored and others are not.")
            go_back = (_("Go back"), lambda: restore_actions.take_back_interrupted(self._fresh(state)))
            finish = (_("Finish"), lambda: restore_actions.finish_interrupted(self._fresh(state)))
            return Tone.WARNING, _("A restore was interrupted."), text, (go_back, finish)
        if alert.kind is AlertKind.DAMAGED:
            repair = (_("Repair"), lambda: self._check_actions.check_history(state, repair=True))
            return (
                Tone.PROBLEM,
                _("Part of the history is damaged."),
                _("Your folder is not affected."),
                (repair,),
            )
        open_log = (_("Open the log"), lambda: show_on_desktop(self._session, places.log_file()))
        if alert.kind is AlertKind.SAVE_FAILED:
            try_again = (_("Try again"), lambda: folder_actions.save_now(state))
            return Tone.PROBLEM, _("New changes are not being saved."), alert.message, (open_log, try_again)
        if alert.kind is AlertKind.SECOND_COPY:
            show = (_("Second copy…"), lambda: folder_actions.open_second_copy(state))
            return Tone.WARNING, _("The second copy needs attention."), alert.message, (show,)
        storage = (_("Storage…"), lambda: folder_actions.open_storage(self._fresh(state)))
        if alert.kind is AlertKind.OVER_LIMIT:
            return Tone.WARNING, _("The history is too large."), alert.message, (storage,)
        if alert.kind is AlertKind.LOW_SPACE:
            return Tone.WARNING, _("Space is running out."), alert.message, (storage,)
        if alert.kind is AlertKind.UNPROTECTED_RUN:
            seen = self._dismissal(state, state.folder.missed_run.clear)
            return Tone.WARNING, _("An AI run is not protected."), alert.message, (seen,)
        if alert.kind is AlertKind.HISTORY_UNREADABLE:
            check = (_("Repair"), lambda: self._check_actions.check_history(state, repair=True))
            return Tone.PROBLEM, _("The history cannot be opened."), alert.message, (check,)
        return Tone.WARNING, _("{name} needs attention.").format(name=state.name), alert.message, ()

    def _alarm(self, state: FolderState, alarm: Alarm) -> tuple[Tone, str, str, tuple[Choice, ...]]:
        status, happened = state.status, what_happened(alarm, times.at(alarm.time))
        kept = _("The snapshot from just before is being kept.")
        mine = (
            _("That was me"),
            lambda: self._write(
                state, _("Your answer was not noted."), lambda: answer(state.folder.history, alarm.id)
            ),
        )
        newest = [alert.alarm for alert in status.alerts if alert.alarm][-1]
        if status.bring_back_from and _is_present(state) and alarm == newest:
            title = _("{name} was emptied.").format(name=state.name)
            find = (_("Find folder…"), lambda: self._folder_actions.find_folder(state))
            bring_back = (_("Bring it back…"), lambda: self._bring_back(state))
            return Tone.PROBLEM, title, f"{happened} {kept}", (mine, find, bring_back)
        review = (_("Review"), lambda: self._restore_actions.review(self._fresh(state), alarm))
        return Tone.PROBLEM, happened, kept, (mine, review)

    def _unavailable(self, state: FolderState, alert: Alert) -> tuple[Tone, str, str, tuple[Choice, ...]]:
        find = (_("Find folder…"), lambda: self._folder_actions.find_folder(state))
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
        return Tone.PROBLEM, _("{name} is not available.").format(name=state.name), alert.message, (find,)

    def _bring_back(self, state: FolderState) -> None:
        if snapshot := self._fresh(state).status.bring_back_from:
            self._restore_actions.bring_back(state, snapshot)


def _is_present(state: FolderState) -> bool:
    return state.status.availability is Availability.PRESENT
