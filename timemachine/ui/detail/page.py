"""What the three lists above the comparison have in common."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from timemachine.errors import TimeMachineError
from timemachine.system.language import _
from timemachine.ui.detail.preview import Pair
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.widgets.basic import EmptyState
from timemachine.ui.widgets.item_list import Item, ItemList

_PATIENCE_MS = 250  # a quicker answer replaces the old one with no blank in between


class Page(QWidget):
    changed = Signal()  # `pair` or `empty_words` may be different

    def __init__(self, session: Session, items: ItemList) -> None:
        super().__init__()
        self.list = items
        self.message = EmptyState()
        self.body = QStackedWidget()
        self.body.addWidget(self.list)
        self.body.addWidget(self.message)
        self.body.setMinimumHeight(self.list.row_height())
        self.loading = LatestJob(session)
        self._outdated = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._outdated.timeout.connect(lambda: self.say("", _("Looking…")))
        self.list.chosen.connect(self.changed)
        self.setFocusProxy(self.list)

    def pair(self) -> Pair | None:
        raise NotImplementedError

    def empty_words(self) -> tuple[str, str]:
        """What the comparison's place says while there is no pair."""
        return ("", _("Choose a file above to see it.")) if self.list.values else ("", "")

    @property
    def is_empty(self) -> bool:
        """For good, and not just while it loads."""
        return not self.list.values and bool(self.message.title.text())

    def expect_other_list(self) -> None:
        """What is on show answers an earlier question, so it must not stay for long under the new heading."""
        self._outdated.start()

    def show_list(self) -> None:
        self._outdated.stop()
        self.body.setCurrentWidget(self.list)

    def say(self, title: str, hint: str = "") -> None:
        self._outdated.stop()
        self.message.say(title, hint)
        self.body.setCurrentWidget(self.message)
        self.list.show_values((), Item)

    def show_failure(self, error: TimeMachineError) -> None:
        self.say(_("This cannot be shown"), str(error))
