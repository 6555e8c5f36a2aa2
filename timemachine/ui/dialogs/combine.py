"""The preview of combining another branch into this one. Confirming carries out exactly what it lists."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from timemachine.compare.edit.values import Choice, Clash
from timemachine.errors import PlanChanged, TimeMachineError
from timemachine.history.reasons import why_left
from timemachine.history.versions.comparisons import Comparisons
from timemachine.model import Branch, Outcome, Preview
from timemachine.service.combine.combiner import Choices, Combination, Combiner, Incoming
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress
from timemachine.ui.detail.preview import FilePreview
from timemachine.ui.dialogs.basic import Dialog
from timemachine.ui.notices.bar import Notice, NoticeCard, Tone
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.sides import Pair, Side
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import Button, column
from timemachine.ui.widgets.clash_card import ClashCard, can_keep_both
from timemachine.ui.widgets.item_list import Item, ItemList, name_and_place

_ROWS_SHOWN = 6


class CombineDialog(Dialog):
    """Lists what comes in, asks about each clash in turn, and shows each resulting document on request."""

    carried_out = Signal(object)  # the Outcome

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        folder: ProtectedFolder,
        branches: tuple[Branch, Branch],
        editor: Comparisons,
        comparison: FilePreview,
    ) -> None:
        """`branches` are the folder's and the other. `comparison` is lent, so that its worker outlives the dialog."""
        self._names = branches[0].name, branches[1].name
        title = _("Combine “{other}” into {own}?").format(own=self._names[0], other=self._names[1])
        super().__init__(parent, title, _("Looking at both branches…"), _("Combine"), width=680)
        self.combination: Combination | None = None
        self._session, self._folder, self._comparison = session, folder, comparison
        self._combiner, self._choices = Combiner(folder, branches[1], editor), Choices()
        self._preview: Preview | None = None
        self._shown: str | None = None  # the file whose result is on show
        self._asked = 0  # the clash on show
        self._loading = LatestJob(session)
        self.cards: list[QWidget] = []
        self._cards = column(spacing=6)
        self.list = ItemList(_("What will happen"), inset=6, tick_boxes=True)
        self.list.toggled.connect(self._toggle)
        self.list.link_clicked.connect(self._show_result)
        self.list.hide()
        self.activity = QProgressBar(maximum=0, textVisible=False)
        self.body.addLayout(self._cards)
        self.body.addWidget(self.list)
        self.body.addWidget(self.activity)
        self.next_button = Button(_("Next choice"), self._next_clash)
        self.next_button.hide()
        self.buttons.insertWidget(0, self.next_button)
        self.finished.connect(self._release)
        self._load()

    def confirm(self, even_if_open: bool = False) -> None:
        if not (preview := self._preview):
            return

        def work(progress: Progress) -> Outcome | list[str]:
            in_use = [] if even_if_open else self._folder.open_files(preview)
            return in_use or self._folder.perform(preview.request, progress, preview)

        self.set_working(True)
        self.activity.show()
        self.run(self._session, self._folder, work, self._finish, self._fail)

    def fit(self) -> None:
        if self._shown is None:
            super().fit()

    def _load(self, *notices: Notice) -> None:
        choices = self._choices

        def work(progress: Progress) -> tuple[Combination, Preview]:
            found = self._combiner.work_out(choices, progress)
            return found, self._folder.preview(found.request, progress)

        self._preview = None
        self.confirm_button.setEnabled(False)
        self.activity.show()
        self._loading.start(work, lambda result: self._show(*result, notices), self._fail)

    def _show(self, found: Combination, preview: Preview, notices: tuple[Notice, ...]) -> None:
        self.combination, self._preview = found, preview
        clashes, still_open = self._clashes(), found.open_clashes()
        if still_open:
            self._asked = clashes.index(still_open[0])
        coming = [each for each in found.files if not each.is_left_out]
        said = [ngettext("{n:,} file comes in.", "{n:,} files come in.", len(coming)).format(n=len(coming))]
        if count := len(still_open):
            said.append(
                ngettext("{n:,} place needs your choice.", "{n:,} places need your choice.", count).format(
                    n=count
                )
            )
        has_work = bool(coming or preview.steps)
        nothing = _("“{name}” has nothing new.").format(name=self._names[1])
        self.lead.setText(" ".join([*said, _("You can undo this.")]) if found.files or has_work else nothing)
        self.list.show_values(found.files, self._present, lambda each: each.change.path)
        self.list.setFixedHeight(self.list.row_height() * min(len(found.files), _ROWS_SHOWN))
        self.list.setVisible(bool(found.files))
        self.activity.hide()
        self.confirm_button.setEnabled(has_work and not still_open)
        self._show_cards(*notices)
        if shown := next((each for each in found.files if each.change.path == self._shown), None):
            self._show_result(shown)

    def _clashes(self) -> list[tuple[Incoming, Clash]]:
        return [
            (each, clash)
            for each in (self.combination.files if self.combination else ())
            for clash in each.clashes
        ]

    def _show_cards(self, *notices: Notice) -> None:
        for card in self.cards:
            card.hide()
            card.deleteLater()
        self.cards = [NoticeCard(each) for each in notices]
        if clashes := self._clashes():
            item, clash = clashes[self._asked % len(clashes)]
            title = ": ".join(filter(None, (printable(item.path or item.change.path), clash.place)))
            if len(clashes) > 1:
                title += " " + _("({n:,} of {all:,})").format(
                    n=self._asked % len(clashes) + 1, all=len(clashes)
                )
            choose = partial(self._choose, (item.change.path, clash.id))
            self.cards.append(ClashCard(title, clash, self._names, choose, both=can_keep_both(clash)))
        for card in self.cards:
            self._cards.addWidget(card)
            card.show()
        self.next_button.setVisible(len(clashes) > 1)
        self.fit()

    def _present(self, item: Incoming) -> Item:
        left = next(
            (
                each
                for each in (self._preview.left if self._preview else ())
                if each.path in (item.path, item.target)
            ),
            None,
        )
        is_shown = not item.is_left_out and item.result is not None and item.result != item.now
        return Item(
            *name_and_place(item.target or item.change.path),
            why_left(left) if left else _what_happens(item),
            ticked=not item.is_left_out,
            link=_("See the result") if is_shown else "",
        )

    def _toggle(self, item: Incoming) -> None:
        self._choices = replace(self._choices, left_out=self._choices.left_out ^ {item.change.path})
        self._load()

    def _choose(self, clash: tuple[str, str], choice: Choice) -> None:
        self._choices = replace(self._choices, clashes={**self._choices.clashes, clash: choice})
        self._load()

    def _next_clash(self) -> None:
        self._asked += 1
        self._show_cards()

    def _show_result(self, item: Incoming) -> None:
        if self._shown is None:
            self.body.addWidget(self._comparison, 1)
            self._comparison.show()
            self.resize_in_place(theme().px(940), theme().px(760))
        self._shown = item.change.path
        load = self._preview.load if self._preview else None
        now = Side(None, item.path or item.target, item.now, load=load)
        self._comparison.show_pair(
            Pair(
                self._folder,
                now,
                Side(
                    None,
                    item.target,
                    item.result,
                    _("Afterwards"),
                    is_planned=True,
                    data=item.data,
                    load=load,
                ),
            )
        )

    def _finish(self, result: Outcome | list[str]) -> None:
        if isinstance(result, Outcome):
            self.accept()
            self.carried_out.emit(result)
            return
        self.set_working(False)
        self.activity.hide()
        title = _("{name} is open in another program.").format(name=name_and_place(result[0])[0])
        buttons = ((_("It is closed; go on"), lambda: self.confirm(even_if_open=True)),)
        self._show_cards(
            Notice("open", Tone.WARNING, title, _("Save and close it first, then try again."), buttons)
        )

    def _fail(self, error: TimeMachineError) -> None:
        self.activity.hide()
        if isinstance(error, PlanChanged) and self._preview:
            self.set_working(False)
            self._choices = replace(self._choices, clashes={})  # they may be other clashes now
            self._load(Notice("changed", Tone.WARNING, _("Nothing was done yet."), str(error)))
        else:
            self.show_problem(error)
            self.confirm_button.setEnabled(self._preview is not None)

    def _release(self) -> None:
        self._loading.abandon()
        self._comparison.show_nothing("")
        self._comparison.setParent(self.parentWidget())
        self._comparison.hide()


def _what_happens(item: Incoming) -> str:
    if item.is_left_out:
        return _("stays as it is, and is offered again next time")
    if any(not clash.choice for clash in item.clashes):
        return _("needs your choice")
    if item.keeps_both:
        return _("both files are kept")
    if item.data is not None:
        words = ngettext(
            "{n:,} change comes in; yours stay", "{n:,} changes come in; yours stay", item.edit_count
        )
        return words.format(n=item.edit_count)
    if not item.now or not item.result:
        return _("is added") if item.result else _("is removed") if item.now else _("stays as it is")
    if item.path != item.target:
        return _("is renamed from {name}").format(name=printable(item.path or ""))
    return _("stays as it is") if item.now.content == item.result.content else _("becomes the other branch’s")
