"""The preview of putting changes back inside a file. Confirming writes exactly what it shows."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from timemachine.compare.edit.values import Choice
from timemachine.errors import PlanChanged, TimeMachineError
from timemachine.history.versions.comparisons import Comparisons
from timemachine.model import Outcome, name_of
from timemachine.service.inside.put_back import Prepared, Wish, prepare
from timemachine.service.jobs import Queue
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.comparison.pane import ComparisonPane, VersionInfo
from timemachine.ui.dialogs.basic import Dialog
from timemachine.ui.notices.bar import Notice, NoticeCard, Tone
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import Button, Label, column
from timemachine.ui.widgets.clash_card import ClashCard, can_keep_both

_MOST_REFUSALS = 3


class PutBackDialog(Dialog):
    """Shows the passage as it will be, asks about each clash in turn, or says why it cannot be done."""

    carried_out = Signal(object)  # the Outcome
    keep_both_requested = Signal(object)  # the Wish

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        folder: ProtectedFolder,
        editor: Comparisons,
        wish: Callable[[Progress], Wish],
        copy: Callable[[], object] | None,
        *,
        takes_out: bool = False,
    ) -> None:
        lead = _("The rest of the file stays as it is now. You can undo this.")
        self._heading = _("Take this out of {name}?") if takes_out else _("Put this back in {name}?")
        verb = _("Take out") if takes_out else _("Put back")
        super().__init__(parent, verb, lead, verb, width=860)
        self.prepared: Prepared | None = None
        self._session, self._folder, self._editor, self._make_wish, self._copy = (
            session,
            folder,
            editor,
            wish,
            copy,
        )
        self._wish: Wish | None = None
        self._choices: dict[str, Choice] = {}
        self._loading = LatestJob(session, Queue.COMPARE)
        self._cards = column(spacing=6)
        self.cards: list[QWidget] = []
        self.status = Label("", "muted", wrap=True)
        self.activity = QProgressBar(maximum=0, textVisible=False)
        self.pane = ComparisonPane(bare=True)
        self.pane.setMinimumHeight(min(theme().px(400), parent.height() * 11 // 20))
        self.pane.show_name(False)
        self.body.addLayout(self._cards)
        for widget in (self.pane, self.status, self.activity):
            self.body.addWidget(widget)
        self.copy_button = Button(_("Copy the old passage"), self._copy_old)
        self.keep_both_button = Button(_("Keep both files"), self._keep_both)
        self.keep_both_button.setToolTip(
            _("Put the old version beside the present one, with its date in the name")
        )
        for index, button in enumerate((self.copy_button, self.keep_both_button)):
            self.buttons.insertWidget(index, button)
            button.hide()
        self.finished.connect(self._loading.abandon)
        self._load()

    def confirm(self, even_if_open: bool = False) -> None:
        if not self.prepared or not (request := self.prepared.request):
            return

        def work(progress: Progress) -> Outcome | None:
            preview = self._folder.preview(request, progress)
            if not even_if_open and self._folder.open_files(preview):
                return None
            return self._folder.perform(request, progress, preview)

        self._set_busy(_("Saving the folder as it is now, then changing and checking it…"))
        self.set_working(True)
        self.run(self._session, self._folder, work, self._finish, self._fail)

    def _load(self, *notices: Notice) -> None:
        known, choices = self._wish, dict(self._choices)

        def work(progress: Progress) -> tuple[Wish, Prepared]:
            wish = known or self._make_wish(progress)
            chosen = replace(wish, selection=replace(wish.selection, choices=choices))
            return wish, prepare(self._folder, chosen, self._editor, progress)

        self.prepared = None
        self.confirm_button.setEnabled(False)
        self._set_busy(_("Trying it on a copy…"))
        self._loading.start(work, lambda result: self._show(*result, notices), self._fail)

    def _show(self, wish: Wish, prepared: Prepared, notices: tuple[Notice, ...]) -> None:
        self._wish, self.prepared, merged = wish, prepared, prepared.merged
        name = printable(name_of(prepared.today.path))
        self.title.setText(self._heading.format(name=name))
        self.setWindowTitle(self.title.text())
        reasons = list(dict.fromkeys(each.reason for each in merged.refusals))[:_MOST_REFUSALS]
        cards: list[QWidget] = [NoticeCard(each) for each in notices]
        if reasons:
            cards.append(
                NoticeCard(
                    Notice("refused", Tone.WARNING, _("This cannot be done safely."), " ".join(reasons))
                )
            )
        elif clash := next(
            (each for each in merged.clashes if not each.choice), next(reversed(merged.clashes), None)
        ):
            title = _("{where}: this was changed again since. Which do you want?").format(where=clash.place)
            if len(merged.clashes) > 1:
                count = _("({n:,} of {all:,})").format(
                    n=merged.clashes.index(clash) + 1, all=len(merged.clashes)
                )
                title = f"{title} {count}"
            names = _("As it is now"), _("As it was")
            cards.append(
                ClashCard(title, clash, names, partial(self._choose, clash.id), both=can_keep_both(clash))
            )
        self._show_cards(cards)
        is_shown = merged.preview is not None and not reasons
        if merged.preview and is_shown:
            sides = (
                VersionInfo(label, "", 0, "", can_open=False, can_restore=False)
                for label in (_("Now"), _("Afterwards"))
            )
            self.pane.show_loading(name, *sides)
            self.pane.show_comparison(merged.preview)
        self.pane.setVisible(is_shown)
        self.lead.setVisible(not reasons)
        self.copy_button.setVisible(bool(reasons and self._copy))
        self.keep_both_button.setVisible(bool(reasons))
        self.confirm_button.setVisible(not reasons)
        self.confirm_button.setEnabled(merged.complete and merged.data is not None)
        if self.confirm_button.isEnabled():
            self.confirm_button.setFocus()
        self._set_busy("")
        if merged.complete and merged.data is None:
            self.status.setText(
                _("Nothing would change.")
                if merged.clashes
                else _("{name} has this already.").format(name=name)
            )
            self.status.show()
        self.fit()

    def _choose(self, clash: str, choice: Choice) -> None:
        self._choices[clash] = choice
        self._load()

    def _finish(self, outcome: Outcome | None) -> None:
        if outcome:
            self.accept()
            self.carried_out.emit(outcome)
            return
        assert self.prepared
        title = _("{name} is open in another program.").format(
            name=printable(name_of(self.prepared.today.path))
        )
        buttons = ((_("It is closed; go on"), lambda: self.confirm(even_if_open=True)),)
        self._show_cards(
            [
                NoticeCard(
                    Notice(
                        "open", Tone.WARNING, title, _("Save and close it first, then try again."), buttons
                    )
                )
            ]
        )
        self.set_working(False)
        self._set_busy("")

    def _fail(self, error: TimeMachineError) -> None:
        self._set_busy("")
        if isinstance(error, PlanChanged) and self.prepared:
            self.set_working(False)
            self._choices.clear()
            self._load(Notice("changed", Tone.WARNING, _("Nothing was done yet."), str(error)))
        else:
            self.show_problem(error)
            self.confirm_button.setEnabled(self.prepared is not None)

    def _copy_old(self) -> None:
        if self._copy:
            self._copy()
            self.copy_button.set_label(_("Copied"))

    def _keep_both(self) -> None:
        self.reject()
        self.keep_both_requested.emit(self._wish)

    def _show_cards(self, cards: list[QWidget]) -> None:
        for card in self.cards:
            card.hide()
            card.deleteLater()
        self.cards = cards
        for card in cards:
            self._cards.addWidget(card)
            card.show()

    def _set_busy(self, words: str) -> None:
        self.status.setText(words)
        for widget in (self.status, self.activity):
            widget.setVisible(bool(words))
        self.fit()
