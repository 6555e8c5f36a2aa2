"""What the three lists above the comparison have in common."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from timemachine.errors import TimeMachineError
from timemachine.system.language import _
from timemachine.ui.detail.preview import Pair
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.widgets.basic import EmptyState
from timemachine.ui.widgets.item_list import Item, ItemList

_LOADING_DELAY_MS = 250  # a quicker answer replaces the old one with no blank in between


class Page(QWidget):
    """The base class of the pages: a list that loads in the background, or a message in its place."""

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
        self._outdated = QTimer(self, singleShot=True, interval=_LOADING_DELAY_MS)
        self._outdated.timeout.connect(lambda: self.say("", _("Looking…")))
        self.list.chosen.connect(self.changed)
        self.setFocusProxy(self.list)

    def pair(self) -> Pair | None:
        """The versions to show for the selected row, if there are any."""
        raise NotImplementedError

    def empty_words(self) -> tuple[str, str]:
        """What the comparison's place says while there is no pair."""
        return ("", _("Choose a file above to see it.")) if self.list.values else ("", "")

    @property
    def is_empty(self) -> bool:
        """Whether the page has finished loading and has nothing to list."""
        return not self.list.values and bool(self.message.title.text())

    def expect_other_list(self) -> None:
        """Marks the list as outdated, so that “Looking…” replaces it unless the new one comes quickly."""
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
