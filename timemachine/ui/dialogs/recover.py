"""Recovering a folder and its timeline from a second copy."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from timemachine.errors import Cancelled, TimeMachineError
from timemachine.history.reasons import why_left
from timemachine.second_copy import discovery
from timemachine.second_copy.discovery import FoundCopy
from timemachine.service import recover
from timemachine.service.describe import count_files
from timemachine.service.jobs import Queue
from timemachine.service.recover import Recovered
from timemachine.system.display import printable, size_text
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress
from timemachine.ui import times
from timemachine.ui.dialogs.basic import Dialog, ListDialog, choose_folder, documents_folder
from timemachine.ui.dialogs.second_copy import open_second_copy
from timemachine.ui.notices.bar import Choice, Notice, Tone
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.widgets.basic import Button, Label, column, row
from timemachine.ui.widgets.item_list import Item, ItemList
from timemachine.ui.widgets.progress_meter import ProgressMeter

_MOST_ROWS = 6


def start_recovery(window: QWidget, session: Session, show_folder: Callable[[str], object]) -> None:
    """Asks where the second copy is, and opens the dialog. `show_folder` gets the recovered folder's id."""

    def finish(done: Recovered) -> None:
        show_folder(done.folder.id)
        session.post(_result(window, session, done))

    def search(place: Path) -> None:
        session.read(
            _("Nothing was recovered."),
            lambda progress: discovery.find_copies(place),
            lambda copies: RecoverDialog(window, session, copies, finish).open(),
        )

    choose_folder(window, _("Choose the drive or folder that holds the second copy"), search)


class RecoverDialog(Dialog):
    """Asks which of the copies found to recover and where to, and shows the recovery's progress."""

    def __init__(
        self, parent: QWidget, session: Session, copies: list[FoundCopy], then: Callable[[Recovered], object]
    ) -> None:
        lead = _("The folder comes back with its whole timeline. The second copy is not changed.")
        super().__init__(parent, _("Recover from a second copy"), lead, _("Recover"), width=600)
        self.target: Path | None = None
        self._session, self._then = session, then
        self._parent = documents_folder()
        self._running: Progress | None = None
        self._naming = LatestJob(session)
        self.finished.connect(lambda: self._naming.abandon())
        self.list = ItemList(_("Folders in the second copy"), inset=8, lines=2)
        self.list.setSelectionMode(self.list.SelectionMode.SingleSelection)
        self.list.setFixedHeight(self.list.row_height() * min(len(copies), _MOST_ROWS) + 2)
        self.list.chosen.connect(self._name_target)
        self.destination = Label(role="strong", wrap=True)
        self.change_button = Button(_("Change…"), self._choose_parent)
        self.meter = ProgressMeter()
        where = row(column(Label(_("Recover to"), "muted"), self.destination, spacing=2), self.change_button)
        where.setStretch(0, 1)
        self.body.addWidget(self.list)
        self.body.addLayout(where)
        self.body.addWidget(self.meter)
        self.list.show_values(copies, _present, choose=0)
        self.list.setFocus()

    def confirm(self) -> None:
        if not (self.target and (chosen := self.list.selected())):
            return
        library, copy, target = self._session.library, chosen[0], self.target
        job = self._session.write(
            lambda progress: recover.recover(library, copy, target, progress),
            self._finish,
            self._fail,
            queue=Queue.LONG,
        )
        self._set_running(job.progress)
        self.meter.follow(job.progress, copy.size, _("Writing the files…"))
        self.show_problem(None)
        self.confirm_button.setEnabled(False)

    def reject(self) -> None:
        if self._running:  # it closes once the job has answered
            self._running.cancelled = True
            self.cancel_button.setEnabled(False)
        else:
            super().reject()

    def _set_running(self, progress: Progress | None) -> None:
        self._running = progress
        self.list.setEnabled(progress is None)
        self.change_button.setEnabled(progress is None)

    def _finish(self, done: Recovered) -> None:
        self.accept()
        self._then(done)

    def _fail(self, error: TimeMachineError) -> None:
        self._set_running(None)
        self.meter.stop()
        if isinstance(error, Cancelled):
            self.reject()
        else:
            self.show_problem(error)

    def _choose_parent(self) -> None:
        def use(parent: Path) -> None:
            self._parent = parent
            self._name_target()

        choose_folder(self, _("Choose where to put the recovered folder"), use)

    def _name_target(self) -> None:
        def show(target: Path) -> None:
            self.target = target
            self.destination.setText(printable(str(target)))
            self.show_problem(None)

        self.target = None
        self.confirm_button.setEnabled(False)
        self._naming.abandon()
        if chosen := self.list.selected():
            library, parent = self._session.library, self._parent
            self._naming.start(
                lambda progress: recover.suggest_target(library, chosen[0], parent),
                show,
                self.show_problem,
            )


def _present(copy: FoundCopy) -> Item:
    if copy.refreshed is None:
        age = _("Incomplete or damaged; some of it may be recovered")
    else:
        age = _("Copied {time} from {place}").format(
            time=times.when_in_sentence(copy.refreshed), place=copy.former_place
        )
    return Item(copy.name, note=size_text(copy.size), icon="folder", excerpt=((age, False),))


def _result(window: QWidget, session: Session, done: Recovered) -> Notice:
    folder = done.folder

    def set_up() -> None:
        if state := session.states.get(folder.id):
            open_second_copy(window, session, state)

    title = ngettext(
        "{name} is recovered: {files} and {n:,} snapshot.",
        "{name} is recovered: {files} and {n:,} snapshots.",
        done.snapshots,
    ).format(name=folder.name, files=count_files(done.files), n=done.snapshots)
    buttons: tuple[Choice, ...] = ((_("Set up a second copy…"), set_up),)
    missing = [Item(problem.message) for problem in done.problems]
    missing += [Item(printable(left.path), note=why_left(left)) for left in done.left]
    if not missing:
        text = _("It is protected, but has no second copy on this computer yet.")
        return Notice("result", Tone.GOOD, title, text, buttons, folder.id)
    lead = _("Everything else is back. Other versions of these files may be in the timeline.")
    details = (
        _("Details"),
        lambda: ListDialog(window, _("What could not be recovered"), lead, missing, lambda item: item).open(),
    )
    text = _("Some of it could not be brought back as it last was.")
    return Notice("result", Tone.WARNING, title, text, (details, *buttons), folder.id)
