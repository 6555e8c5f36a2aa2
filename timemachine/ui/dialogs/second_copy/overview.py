"""A folder's second copies: how each stands, and adding, refreshing or stopping one."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from timemachine.errors import Cancelled, TimeMachineError
from timemachine.second_copy import refresh
from timemachine.second_copy.refresh import Refreshed
from timemachine.second_copy.state import CopyInfo, probe_states, same_drive_warning
from timemachine.service import second_copies
from timemachine.service.jobs import Job, Queue
from timemachine.service.second_copies import PlaceReady
from timemachine.system.desktop.cloud_sync import cloud_folders
from timemachine.system.display import printable, size_text
from timemachine.system.language import _
from timemachine.ui.dialogs.basic import Dialog
from timemachine.ui.dialogs.second_copy.add_place import AddPlaceDialog
from timemachine.ui.dialogs.second_copy.card import PlaceCard
from timemachine.ui.dialogs.second_copy.passphrase import NewPassphraseDialog
from timemachine.ui.dialogs.second_copy.place_form import CloudFolders
from timemachine.ui.dialogs.second_copy.sheet import open_sheet
from timemachine.ui.notices.bar import Notice, Tone
from timemachine.ui.session import FolderState, LatestJob, Session
from timemachine.ui.widgets.basic import Button, Label, column, frame
from timemachine.ui.widgets.progress_meter import ProgressMeter

_MOST_NAMED = 5


def open_second_copy(window: QWidget, session: Session, state: FolderState) -> None:
    SecondCopyDialog(window, session, session.states.get(state.folder.id, state)).open()


class SecondCopyDialog(Dialog):
    """Lists a folder's places. Refreshes run one after another, and carry on if it is closed."""

    def __init__(self, parent: QWidget, session: Session, state: FolderState) -> None:
        lead = _(
            "Keep the history in another place too, and the folder can be recovered even if this computer is lost. "
            "Each copy is refreshed by itself."
        )
        super().__init__(parent, _("Second copy of {name}").format(name=state.name), lead, "", width=620)
        self._session, self._state, self._folder = session, state, state.folder
        self._is_open = True
        self._waiting: list[tuple[str, bool]] = []  # copies' ids, and whether to verify; the first is running
        self._running: Job | None = None
        self._loading, self._looking = LatestJob(session), LatestJob(session)
        self.cards: dict[str, PlaceCard] = {}
        self._card_list = column()
        size = size_text(state.status.stored_bytes)
        advice = Label(
            _("The history is only on this computer. A copy takes {size}.").format(size=size), wrap=True
        )
        words = column(
            Label(_("There is no second copy yet."), "strong"), advice, spacing=4, margins=(14, 12, 14, 12)
        )
        self.nothing = frame(Tone.WARNING, words)
        self.meter = ProgressMeter()
        self.remarks, self.others = Label(wrap=True), Label(role="muted", wrap=True)
        self.add_button = Button(_("Add a place…"), self._add)
        self.body.addLayout(self._card_list)
        for widget in (self.nothing, self.meter, self.remarks, self.others):
            self.body.addWidget(widget)
        self.buttons.insertWidget(0, self.add_button)
        self.finished.connect(self._release)
        session.changed.connect(self._follow_status)
        self._remark([])
        self._show(list(state.status.second_copies))
        self._load()

    def confirm(self) -> None:
        if self.cards:
            self._remark([])
            self._refresh(list(self.cards))
        else:
            self._add()

    def _release(self) -> None:
        self._is_open = False
        self._session.changed.disconnect(self._follow_status)
        self._loading.abandon()
        self._looking.abandon()

    def _follow_status(self) -> None:
        state = self._session.states.get(self._folder.id, self._state)
        was, self._state = self._state.status.second_copies, state
        if was != state.status.second_copies:
            self._load()
        self._name_others()

    def _load(self) -> None:
        self._loading.start(
            lambda progress: probe_states(self._folder.history), self._show, self.show_problem
        )

    def _show(self, infos: list[CopyInfo]) -> None:
        for gone in self.cards.keys() - {info.id for info in infos}:
            self.cards[gone].hide()
            self.cards.pop(gone).deleteLater()
        copying = {copy_id for copy_id, _verify in self._waiting}
        for info in infos:
            if info.id not in self.cards:
                self.cards[info.id] = self._new_card(info)
            self.cards[info.id].show_info(info, is_copying=info.id in copying)
        if any(info.problem and info.problem == self.problem.text() for info in infos):
            self.problem.hide()  # its card says so
        self.nothing.setVisible(not infos)
        self.add_button.setVisible(bool(infos))
        self.confirm_button.set_label(_("Refresh now") if infos else _("Choose a place…"))
        self.confirm_button.setVisible(not copying)
        self.cancel_button.set_label(_("Carry on in the background") if copying else _("Close"))
        self._name_others()
        self.fit()

    def _name_others(self) -> None:
        others = (each for each in self._session.states.values() if each.folder is not self._folder)
        names = [
            each.name
            for each in others
            if not (each.status.second_copies or second_copies.is_sample(each.folder))
        ]
        named = ", ".join(names[:_MOST_NAMED] + ["…"] * (len(names) > _MOST_NAMED))
        text = _("Other folders with no second copy: {names}.").format(names=named) if names else ""
        if text != self.others.text() or self.others.isHidden() == bool(text):
            self.others.setText(text)
            self.others.setVisible(bool(text))
            self.fit()

    def _new_card(self, info: CopyInfo) -> PlaceCard:
        card = PlaceCard(info)
        add = card.more.choices.addAction
        if info.is_encrypted:
            add(_("Recovery sheet…"), lambda: open_sheet(self, self._session, card.info.place))
            add(_("Change passphrase…"), partial(self._change_passphrase, info.id))
        if info.place.server:
            add(_("Sign in again…"), lambda: self._add(card.info))
        add(_("Check all of it"), lambda: self._refresh([info.id], verify=True))
        add(_("Stop copying…"), lambda: self._ask_to_stop(card.info))
        self._card_list.addWidget(card)
        card.show()
        return card

    def _remark(self, remarks: list[str]) -> None:
        # That warning lasts, so the card has it.
        self.remarks.setText(
            "\n".join(each for each in dict.fromkeys(remarks) if each and each != same_drive_warning())
        )
        self.remarks.setVisible(bool(self.remarks.text()))

    def _add(self, again: CopyInfo | None = None) -> None:
        def ask(clouds: CloudFolders) -> None:
            dialog = AddPlaceDialog(self, self._session, self._folder, clouds, self._start)
            if again and again.place.server:
                dialog.form.fill_in(again.place.server)
                dialog.everything.setChecked(again.is_shared)
            dialog.open()

        self._looking.start(lambda progress: cloud_folders(), ask, self.show_problem)

    def _start(self, ready: PlaceReady, has_new_key: bool) -> None:
        def refresh_behind(infos: list[CopyInfo]) -> None:
            self._show(infos)
            self._refresh([info.id for info in infos if info.place.is_same(ready.place)])

        self._remark(ready.remarks)
        self._looking.start(
            lambda progress: probe_states(self._folder.history), refresh_behind, self.show_problem
        )
        if has_new_key:
            open_sheet(self, self._session, ready.place)

    def _refresh(self, copy_ids: list[str], *, verify: bool = False) -> None:
        self._waiting += [(each, verify) for each in copy_ids]
        self.show_problem(None)
        self._show([card.info for card in self.cards.values()])
        if self._running is None:
            self._refresh_next()

    def _refresh_next(self) -> None:
        self._running = None
        if self._waiting:
            (copy_id, verify), folder = self._waiting[0], self._folder
            self._running = self._session.jobs.start(
                Queue.LONG,
                lambda progress: refresh.refresh(folder.history, progress, verify=verify, copy_id=copy_id),
                self._finish,
                self._fail,
            )
        self._session.refresh(self._folder)
        if self._is_open:
            if self._running:
                self.meter.follow(self._running.progress, self._state.status.stored_bytes, _("Finishing…"))
            else:
                self.meter.stop()
            self._load()

    def _finish(self, done: Refreshed) -> None:
        _copy_id, verify = self._waiting.pop(0)
        remarks = done.remarks or ([_("All of it was read again, and it is sound.")] if verify else [])
        if self._is_open:
            self._remark([*self.remarks.text().split("\n"), *remarks])
        else:
            title = _("The second copy of {name} is up to date.").format(name=self._state.name)
            text = " ".join([printable(str(done.path)), *remarks])
            self._session.post(Notice("result", Tone.GOOD, title, text, folder_id=self._folder.id))
        self._refresh_next()

    def _fail(self, error: TimeMachineError) -> None:
        self._waiting.pop(0)
        if not self._is_open:
            self._session.report(_("The second copy was not refreshed."), error)
        elif not isinstance(error, Cancelled):
            self.show_problem(error)
        self._refresh_next()

    def _change_passphrase(self, copy_id: str) -> None:
        def say(_none: None) -> None:
            self._remark([_("The passphrase is changed. The recovery key stays the same.")])
            self.fit()

        NewPassphraseDialog(
            self,
            self._session,
            _("Choose a new passphrase"),
            _("Change passphrase"),
            lambda secret, progress: second_copies.change_passphrase(
                self._folder, copy_id, secret.passphrase, progress
            ),
            say,
        ).open()

    def _ask_to_stop(self, info: CopyInfo) -> None:
        def stop() -> None:
            folder = None if info.is_shared and everywhere.isChecked() else self._folder
            self._waiting[1:] = [each for each in self._waiting[1:] if each[0] != info.id]
            if self._running and self._waiting[0][0] == info.id:
                self._running.progress.cancelled = True
            self._session.write(
                lambda progress: second_copies.stop(
                    self._session.library, folder, info.place.is_same, progress
                ),
                stopped,
                partial(self._session.report, _("That did not work.")),
                queue=Queue.READ,
            )

        def stopped(_none: None) -> None:
            if self._is_open:
                self._remark([])
                self.show_problem(None)
                self._load()

        lead = _("What it holds stays in {place} until you delete it. New changes will not be copied there.")
        dialog = Dialog(
            self, _("Stop refreshing the second copy?"), lead.format(place=info.place.name), _("Stop copying")
        )
        everywhere = QCheckBox(_("Stop it for all my folders"))
        if info.is_shared:
            dialog.body.addWidget(everywhere)
        dialog.accepted.connect(stop)
        dialog.cancel_button.setDefault(True)
        dialog.open()
