"""The history of one paragraph or cell: only the moments at which it changed."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from timemachine.compare.edit.values import Position
from timemachine.compare.references import cell_name
from timemachine.compare.text.words import changed_words
from timemachine.errors import TimeMachineError
from timemachine.model import ChangeKind
from timemachine.search.passage_history import Moment
from timemachine.service.inside.passages import PassageHistory
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress
from timemachine.ui import times
from timemachine.ui.dialogs.basic import Dialog
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.widgets.item_list import Item, ItemList

_ROWS_SHOWN = 7
_CONTEXT = 30  # characters in front of the first word that changed


class PassageHistoryDialog(Dialog):
    """Lists what a passage became, newest first. Each earlier state can be put back."""

    put_back_requested = Signal(object)  # a Moment

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        name: str,
        position: Position,
        load: Callable[[Progress], PassageHistory],
    ) -> None:
        is_cell = position.sheet is not None
        title = _("History of this cell") if is_cell else _("History of this paragraph")
        super().__init__(
            parent, title, _("Reading the versions of {name}…").format(name=name), _("Close"), width=720
        )
        self._name, self._position = name, position
        self._moments: list[Moment] = []
        self.activity = QProgressBar(maximum=0, textVisible=False)
        self.list = ItemList(title, inset=6, lines=2)
        self.list.link_clicked.connect(self._put_back)
        self.list.opened.connect(self._put_back)
        self.list.hide()
        self.body.addWidget(self.list)
        self.body.addWidget(self.activity)
        self.cancel_button.hide()
        self._loading = LatestJob(session)
        self.finished.connect(self._loading.abandon)
        self._loading.start(load, self._show, self._fail)

    def _show(self, found: PassageHistory) -> None:
        self._moments, count = found.moments, len(found.moments)
        if self._position.sheet is not None:
            cell = cell_name(self._position.row, self._position.column)
            self.title.setText(f"{printable(found.label)} ({cell})" if found.label else cell)
        lead = ngettext(
            "{name}. It changed in {changed:,} of {n:,} version.",
            "{name}. It changed in {changed:,} of {n:,} versions.",
            found.version_count,
        )
        self.lead.setText(lead.format(name=self._name, changed=count, n=found.version_count))
        self.activity.hide()
        self.list.show_values(found.moments, self._present)
        self.list.setFixedHeight(self.list.row_height() * min(count, _ROWS_SHOWN))
        self.list.setVisible(count > 0)
        self.fit()

    def _fail(self, error: TimeMachineError) -> None:
        self.activity.hide()
        self.lead.hide()
        self.show_problem(error)

    def _present(self, moment: Moment) -> Item:
        at = self._moments.index(moment)
        earlier = self._moments[at + 1] if at + 1 < len(self._moments) else None
        said = [{ChangeKind.ADDED: _("written"), ChangeKind.REMOVED: _("removed")}.get(moment.kind, "")]
        if earlier and earlier.formula and moment.position and not moment.formula:
            said = [_("typed over the formula")]
        snapshot = moment.version.snapshot
        said += [
            _("as it was last saved") if at == 0 and moment.position else "",
            f"★ {snapshot.name}" if snapshot.name else "",
        ]
        return Item(
            times.when(snapshot.time),
            "; ".join(filter(None, said)),
            link=_("Put back") if at and moment.position else "",
            excerpt=_marked(earlier, moment),
        )

    def _put_back(self, moment: Moment) -> None:
        if moment.position:
            self.accept()
            self.put_back_requested.emit(moment)


def _marked(earlier: Moment | None, moment: Moment) -> list[tuple[str, bool]]:
    """The passage, from just before its first new word on."""
    text, old = moment.formula or moment.text, (earlier.formula or earlier.text) if earlier else ""
    spans = changed_words([old], [text])[1].get(0, []) if old else []
    first = spans[0][0] if spans else 0
    position = text.rfind(" ", 0, max(first - _CONTEXT, 0)) + 1
    pieces = [("…", False)] if position else []
    for start, end in spans:
        pieces += [(text[position:start], False), (text[start:end], True)]
        position = end
    return [(printable(words), is_new) for words, is_new in (*pieces, (text[position:], False))]
