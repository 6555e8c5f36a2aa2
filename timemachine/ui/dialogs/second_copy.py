"""Setting up a folder's second copy, and seeing how it stands."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from timemachine.errors import TimeMachineError
from timemachine.second_copy import refresh, setup
from timemachine.second_copy.refresh import Refreshed
from timemachine.second_copy.state import CopyInfo, probe_state, same_drive_warning
from timemachine.service.jobs import Queue
from timemachine.system.display import size_text
from timemachine.system.language import _
from timemachine.ui.dialogs.basic import Dialog, ask, choose_folder
from timemachine.ui.notices.bar import Notice, Tone
from timemachine.ui.notices.status_text import copy_state_text
from timemachine.ui.session import FolderState, LatestJob, Session
from timemachine.ui.widgets.basic import Button, Label, column, frame, set_role
from timemachine.ui.widgets.progress_meter import ProgressMeter


def open_second_copy(window: QWidget, session: Session, state: FolderState) -> None:
    SecondCopyDialog(window, session, session.states.get(state.folder.id, state)).open()


class SecondCopyDialog(Dialog):
    """Shows the state of a folder's second copy, and sets it up, refreshes it or stops it.

    Its jobs run on the read queue, so that a long first copy never holds up a restore.
    """

    def __init__(self, parent: QWidget, session: Session, state: FolderState) -> None:
        lead = _(
            "Keep the history on another drive, a network drive or a synced folder too, and the folder can be "
            "recovered even if this computer is lost. The copy is refreshed whenever that place is there."
        )
        super().__init__(parent, _("Second copy of {name}").format(name=state.name), lead, "", width=600)
        self._session, self._state = session, state
        self._info = state.status.second_copy
        self._is_open, self._is_copying = True, False
        self._loading = LatestJob(session)
        self.finished.connect(self._release)
        self.headline = Label(role="strong", wrap=True)
        self.place = Label(wrap=True)
        self.place.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.meter = ProgressMeter()
        self.remarks = Label(role="muted", wrap=True)
        self.card = frame(
            Tone.INFO, column(self.headline, self.place, self.meter, spacing=4, margins=(14, 12, 14, 12))
        )
        self.stop_button = Button(_("Stop copying…"), self._ask_to_stop)
        self.change_button = Button(_("Change place…"), self._choose)
        self.body.addWidget(self.card)
        self.body.addWidget(self.remarks)
        self.buttons.insertWidget(0, self.stop_button)
        self.buttons.insertWidget(0, self.change_button)
        self._remark([setup.not_encrypted()])
        self._show(self._info)
        self._load()

    def confirm(self) -> None:
        if self._info:
            self._refresh()
        else:
            self._choose()

    def _release(self) -> None:
        self._is_open = False
        self._loading.abandon()

    def _load(self) -> None:
        self._loading.start(
            lambda progress: probe_state(self._state.folder.history), self._show, self.show_problem
        )

    def _show(self, info: CopyInfo | None) -> None:
        self._info = info
        if info:
            headline, detail = copy_state_text(info)
            self.headline.setText(_("Being refreshed…") if self._is_copying else headline)
            self.place.setText(detail)
        else:
            self.headline.setText(_("There is no second copy yet."))
            size = size_text(self._state.status.stored_bytes)
            self.place.setText(
                _("The history is only on this computer. A copy takes {size}.").format(size=size)
            )
        is_well = info and info.is_current and not (info.problem or info.is_on_same_drive)
        set_role(self.card, Tone.INFO if self._is_copying else Tone.GOOD if is_well else Tone.WARNING)
        if info and info.problem and not self._is_copying and self.problem.isHidden():
            self.show_problem(TimeMachineError(info.problem))
        self.confirm_button.set_label(_("Refresh now") if info else _("Choose a place…"))
        self.cancel_button.set_label(_("Carry on in the background") if self._is_copying else _("Close"))
        self.confirm_button.setVisible(not self._is_copying)
        for button in (self.change_button, self.stop_button):
            button.setVisible(info is not None and not self._is_copying)
        self.fit()

    def _remark(self, remarks: list[str]) -> None:
        # That warning lasts, so the card has it.
        self.remarks.setText("\n\n".join(each for each in remarks if each != same_drive_warning()))

    def _choose(self) -> None:
        choose_folder(self, _("Choose where to keep the second copy"), self._set_up)

    def _set_up(self, place: Path) -> None:
        library, folder = self._session.library, self._state.folder

        def start(remarks: list[str]) -> None:
            if self._is_open:
                self._remark(remarks)
                self._refresh()

        self._session.jobs.start(
            Queue.READ,
            lambda progress: setup.set_up(folder.history, place, library.reserved_places(), progress),
            start,
            self._fail,
        )
        self.show_problem(None)
        self.confirm_button.setEnabled(False)

    def _refresh(self) -> None:
        folder = self._state.folder
        job = self._session.jobs.start(
            Queue.LONG, lambda progress: refresh.refresh(folder.history, progress), self._finish, self._fail
        )
        self._is_copying = True
        self.meter.follow(job.progress, self._state.status.stored_bytes, _("Finishing…"))
        self.show_problem(None)
        self._show(self._info)
        self._load()

    def _finish(self, done: Refreshed) -> None:
        if not self._is_open:
            title = _("The second copy of {name} is up to date.").format(name=self._state.name)
            text = " ".join(done.remarks) or _("All of it was checked as it was copied.")
            self._session.post(Notice("result", Tone.GOOD, title, text, folder_id=self._state.folder.id))
            return
        self._remark(list(dict.fromkeys([*self.remarks.text().split("\n\n"), *done.remarks])))
        self._settle()

    def _fail(self, error: TimeMachineError) -> None:
        if self._is_open:
            self.show_problem(error)
            self._settle()
        else:
            self._session.report(_("The second copy was not refreshed."), error)

    def _settle(self) -> None:
        self._is_copying = False
        self.meter.stop()
        self._session.refresh(self._state.folder)
        self._load()

    def _ask_to_stop(self) -> None:
        def stopped(_left_at: Path | None) -> None:
            if self._is_open:
                self._remark([setup.not_encrypted()])
                self.show_problem(None)
                self._settle()

        folder = self._state.folder
        ask(
            self,
            _("Stop refreshing the second copy?"),
            _("What it holds stays there until you delete it. New changes will be only on this computer."),
            _("Stop copying"),
            lambda: self._session.jobs.start(
                Queue.READ, lambda progress: setup.stop(folder.history, progress), stopped, self._fail
            ),
        )
