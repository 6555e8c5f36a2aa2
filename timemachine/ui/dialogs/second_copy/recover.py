"""Recovering folders and their timelines from a second copy."""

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
from timemachine.system.desktop.cloud_sync import cloud_folders
from timemachine.system.display import printable, size_text
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress
from timemachine.ui import times
from timemachine.ui.dialogs.basic import Dialog, ListDialog, choose_folder, documents_folder
from timemachine.ui.dialogs.second_copy.find import FindCopiesDialog
from timemachine.ui.dialogs.second_copy.overview import open_second_copy
from timemachine.ui.notices.bar import Choice, Notice, Tone
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.widgets.basic import Button, Label, column, row
from timemachine.ui.widgets.item_list import Item, ItemList
from timemachine.ui.widgets.progress_meter import ProgressMeter

_MOST_ROWS = 6


def start_recovery(window: QWidget, session: Session, show_folder: Callable[[str], object]) -> None:
    """Asks where the second copy is, and opens the dialog. `show_folder` gets a recovered folder's id."""

    def finish(done: list[Recovered]) -> None:
        show_folder(done[0].folder.id)
        session.post(_result(window, session, done))

    def choose(copies: list[FoundCopy]) -> None:
        session.read(
            _("Nothing was recovered."),
            lambda progress: [copy for copy in copies if recover.is_here(session.library, copy)],
            lambda here: RecoverDialog(window, session, copies, here, finish).open(),
        )

    session.read(
        _("Nothing was recovered."),
        lambda progress: cloud_folders(),
        lambda clouds: FindCopiesDialog(window, session, clouds, choose).open(),
    )


class RecoverDialog(Dialog):
    """Asks which of the copies found to recover and where to, and recovers them one after another.

    The newest copy of each folder is ticked, unless that folder is `here` on this computer.
    """

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        copies: list[FoundCopy],
        here: list[FoundCopy],
        then: Callable[[list[Recovered]], object],
    ) -> None:
        lead = _("Each folder comes back with its whole timeline. The second copy is not changed.")
        super().__init__(parent, _("Recover from a second copy"), lead, _("Recover"), width=600)
        self.target: Path | None = None  # of one folder, or the parent of several
        self._session, self._copies, self._here = session, copies, list(here)
        self._ticked = [copy for copy in discovery.newest_of_each(copies) if copy not in here]
        self._done: list[Recovered] = []
        self._failures: list[str] = []
        self._parent = documents_folder()
        self._running: Progress | None = None
        self._naming = LatestJob(session)
        self.finished.connect(lambda: self._naming.abandon())
        self.finished.connect(lambda: self._done and then(self._done))
        self.list = ItemList(_("Folders in the second copy"), inset=8, lines=2, tick_boxes=True)
        self.list.setFixedHeight(self.list.row_height() * min(len(copies), _MOST_ROWS) + 2)
        self.list.toggled.connect(self._toggle)
        self.destination = Label(role="strong", wrap=True)
        self.change_button = Button(_("Change…"), self._choose_parent)
        self.meter = ProgressMeter()
        where = row(column(Label(_("Recover to"), "muted"), self.destination, spacing=2), self.change_button)
        where.setStretch(0, 1)
        self.body.addWidget(self.list)
        self.body.addLayout(where)
        self.body.addWidget(self.meter)
        self.list.setFocus()
        self._show()

    def confirm(self) -> None:
        if self.target and self._ticked and not self._running:
            self._failures = []
            self.show_problem(None)
            self._recover([copy for copy in self._copies if copy in self._ticked])

    def reject(self) -> None:
        if self._running:  # it closes once the job has answered
            self._running.cancelled = True
            self.cancel_button.setEnabled(False)
        else:
            super().reject()

    def _recover(self, waiting: list[FoundCopy]) -> None:
        library, parent, copy = self._session.library, self._parent, waiting[0]

        def go_on(is_cancelled: bool) -> None:
            self._set_running(None)
            self.meter.stop()
            if is_cancelled:
                self.reject()
            elif waiting[1:]:
                self._recover(waiting[1:])
            elif self._failures:
                self.show_problem(TimeMachineError("\n".join(self._failures)))
                self._show()
            else:
                self.accept()

        def finish(done: Recovered) -> None:
            self._done.append(done)
            self._ticked.remove(copy)
            self._here.append(copy)
            self.list.viewport().update()
            go_on(job.progress.cancelled)

        def fail(error: TimeMachineError) -> None:  # one folder's trouble must not keep the others away
            self._failures.append(
                _("{name} was not recovered. {reason}").format(name=copy.name, reason=error)
            )
            go_on(isinstance(error, Cancelled))

        job = self._session.write(
            lambda progress: recover.recover(
                library, copy, recover.suggest_target(library, copy, parent), progress
            ),
            finish,
            fail,
            queue=Queue.LONG,
        )
        self._set_running(job.progress)
        self.meter.follow(job.progress, copy.size, _("Writing the files…"))
        self.fit()

    def _set_running(self, progress: Progress | None) -> None:
        self._running = progress
        for widget in (self.list, self.change_button, self.confirm_button):
            widget.setEnabled(progress is None)

    def _toggle(self, copy: FoundCopy) -> None:
        self._ticked.remove(copy) if copy in self._ticked else self._ticked.append(copy)
        self._show()

    def _choose_parent(self) -> None:
        def use(parent: Path) -> None:
            self._parent = parent
            self.show_problem(None)
            self._show()

        choose_folder(self, _("Choose where to put the recovered folder"), use)

    def _show(self) -> None:
        def show(target: Path) -> None:
            self.target = target
            self.destination.setText(printable(str(target)))
            self.confirm_button.setEnabled(bool(self._ticked))

        self.list.show_values(
            self._copies, lambda copy: _present(copy, copy in self._ticked, copy in self._here)
        )
        count = len(self._ticked)
        several = ngettext("Recover {n:,} folder", "Recover {n:,} folders", count).format(n=count)
        self.confirm_button.set_label(several if count > 1 else _("Recover"))
        self._naming.abandon()
        if count != 1:
            show(self._parent)
            return
        self.target = None
        self.confirm_button.setEnabled(False)
        library, parent, copy = self._session.library, self._parent, self._ticked[0]
        self._naming.start(
            lambda progress: recover.suggest_target(library, copy, parent), show, self.show_problem
        )


def _present(copy: FoundCopy, is_ticked: bool, is_here: bool) -> Item:
    if copy.refreshed is None:
        age = _("Incomplete or damaged; some of it may be recovered")
    else:
        age = _("Copied {time} from {place}").format(
            time=times.when_in_sentence(copy.refreshed), place=copy.former_place
        )
    note = _("On this computer already") if is_here else size_text(copy.size)
    return Item(copy.name, note=note, ticked=is_ticked, excerpt=((age, False),))


def _result(window: QWidget, session: Session, done: list[Recovered]) -> Notice:
    first = done[0]

    def set_up() -> None:
        if state := session.states.get(first.folder.id):
            open_second_copy(window, session, state)

    files = count_files(sum(each.files for each in done))
    if len(done) == 1:
        title = ngettext(
            "{name} is recovered: {files} and {n:,} snapshot.",
            "{name} is recovered: {files} and {n:,} snapshots.",
            first.snapshots,
        ).format(name=first.folder.name, files=files, n=first.snapshots)
    else:
        title = ngettext(
            "{n:,} folder is recovered: {files}.", "{n:,} folders are recovered: {files}.", len(done)
        )
        title = title.format(n=len(done), files=files)
    buttons: tuple[Choice, ...] = ((_("Set up a second copy…"), set_up),)
    missing = []
    for each in done:
        missing += [Item(problem.message, each.folder.name) for problem in each.problems]
        missing += [Item(printable(left.path), each.folder.name, why_left(left)) for left in each.left]
    if not missing:
        text = _("New changes are protected, but have no second copy until you set one up.")
        return Notice("result", Tone.GOOD, title, text, buttons, first.folder.id)
    lead = _("Everything else is back. Other versions of these files may be in the timeline.")
    details = (
        _("Details"),
        lambda: ListDialog(window, _("What could not be recovered"), lead, missing, lambda item: item).open(),
    )
    text = _("Some of it could not be brought back as it last was.")
    return Notice("result", Tone.WARNING, title, text, (details, *buttons), first.folder.id)
