"""What the three pages above the comparison have in common."""

from enum import Enum, auto

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QBoxLayout, QLayout, QWidget

from timemachine.errors import TimeMachineError
from timemachine.system.language import _
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.sides import Pair
from timemachine.ui.widgets.basic import EmptyState, column, frame
from timemachine.ui.widgets.item_list import ItemList

UNLIMITED = 2**24 - 1  # Qt's largest size for a widget
_LOADING_DELAY_MS = 250  # a quicker answer replaces the old one with no blank in between


class Room(Enum):
    """How much of the height a page takes from the comparison."""

    LEAST = auto()
    SOME = auto()
    ALL = auto()


class Page(QWidget):
    """The base class of the pages: a heading above contents that load in the background, or a message."""

    changed = Signal()  # `pair`, `pairs` or `room` may be different
    opened = Signal()  # these three are about what is selected
    menu_requested = Signal(object)  # where, on the screen
    drag_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.message = EmptyState()
        self.contents = frame("", column(spacing=0))
        self.loading = LatestJob(session)
        self._outdated = QTimer(self, singleShot=True, interval=_LOADING_DELAY_MS)
        self._outdated.timeout.connect(lambda: self.say("", _("Looking…")))

    def lay_out(self, heading: QBoxLayout, *contents: QWidget) -> None:
        inner, layout = self.contents.layout(), column(heading, frame("rule"), spacing=0)
        assert inner
        for widget in contents:
            inner.addWidget(widget)
        for widget in (self.contents, self.message):
            layout.addWidget(widget, 1)
        self.setLayout(layout)
        self.contents.hide()

    def follow(self, items: ItemList) -> None:
        """Passes on what the user does in a list."""
        items.chosen.connect(self.changed)
        items.opened.connect(lambda _value: self.opened.emit())
        items.menu_requested.connect(self.menu_requested)
        items.drag_requested.connect(self.drag_requested)

    def pair(self) -> Pair | None:
        """The versions to show for what is selected, if there are any."""
        raise NotImplementedError

    def pairs(self) -> list[Pair]:
        """The versions of everything that is selected."""
        return list(filter(None, [self.pair()]))

    def neighbours(self) -> list[Pair]:
        """What one step from `pair` would show, the likelier first."""
        return []

    def room(self) -> Room:
        return Room.ALL if self.contents.isHidden() else self.room_for_contents()

    def room_for_contents(self) -> Room:
        raise NotImplementedError

    def is_for_browsing(self) -> bool:
        """Whether its list leads to single versions, and not to comparisons."""
        return False

    def least_height(self) -> int:
        """The height that it needs as it is now, with one row of each list. Qt would only know it later."""
        for layout in reversed(self.findChildren(QLayout)):
            layout.invalidate()
        for widget in reversed(self.findChildren(QWidget)):
            widget.updateGeometry()
        return self.minimumSizeHint().height()

    def visible_list(self) -> ItemList:
        """The list that takes the room when the page has `Room.SOME`."""
        raise NotImplementedError

    def take_focus(self) -> None:
        raise NotImplementedError

    def clear(self) -> None:
        """Empties the lists."""
        raise NotImplementedError

    def expect_other_contents(self) -> None:
        """Marks the contents as outdated, so that “Looking…” replaces them unless new ones come quickly."""
        self._outdated.start()

    def show_contents(self) -> None:
        self._outdated.stop()
        self.message.hide()
        self.contents.show()
        self.changed.emit()

    def say(self, title: str, hint: str = "") -> None:
        self._outdated.stop()
        self.message.say(title, hint)
        self.contents.hide()
        self.message.show()
        self.clear()
        self.changed.emit()

    def show_failure(self, error: TimeMachineError) -> None:
        self.say(_("This cannot be shown"), str(error))
