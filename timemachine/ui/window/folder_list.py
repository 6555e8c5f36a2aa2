"""The list of protected folders, which drops down from the folder's name."""

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from timemachine.service.status.status import Health
from timemachine.system.display import printable, size_text
from timemachine.system.language import _
from timemachine.ui.notices.status_text import copy_age, last_times, status_line
from timemachine.ui.session import FolderState
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import STRETCH, Button, Label, column, fitting, frame, plain_tooltip, row
from timemachine.ui.widgets.row_list import RowList, draw_text, fill_rounded

_MOST_ROWS = 7


def has_problem(state: FolderState) -> bool:
    return state.status.health in (Health.ATTENTION, Health.UNAVAILABLE)


def dot_colour(state: FolderState) -> str:
    colours = theme().colours
    return (
        colours.star
        if has_problem(state)
        else colours.good
        if state.status.health is Health.PROTECTED
        else colours.muted
    )


class FolderList(RowList):
    """Each protected folder, with its status and the age of its second copy."""

    picked = Signal(object)  # a folder's id
    corner_radius = 8

    def __init__(self) -> None:
        self.states: list[FolderState] = []
        super().__init__(_("Protected folders"))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda index: self.picked.emit(self.states[index.row()].folder.id))
        self.fit_rows()

    def show_states(self, states: list[FolderState]) -> None:
        if len(states) == len(self.states):
            self.states = states
        else:
            self.row_model.beginResetModel()
            self.states = states
            self.row_model.endResetModel()
        self.fit_rows()

    def row_count(self) -> int:
        return len(self.states)

    def row_height(self) -> int:
        return theme().px(48)

    def sizeHint(self) -> QSize:
        return QSize(100, self.row_height() * min(len(self.states), _MOST_ROWS))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def fit_rows(self) -> None:
        super().fit_rows()
        self.updateGeometry()

    def describe(self, row: int) -> str:
        state = self.states[row]
        return f"{state.name}, {status_line(state)}, {copy_age(state.status.second_copies)}"

    def tooltip(self, row: int) -> str:
        state = self.states[row]
        return plain_tooltip(
            "\n".join([printable(str(state.folder.path)), status_line(state), *last_times(state)])
        )

    def paint_row(self, painter: QPainter, area: QRect, row: int, selected: bool) -> None:
        state, look, px = self.states[row], theme(), theme().px
        colours, small = look.colours, look.font(0.9)
        line = QRect(area.left() + px(26), area.top() + px(5), area.width() - px(34), px(19))
        dot = QRect(area.left() + px(11), line.center().y() - px(3), px(8), px(8))
        fill_rounded(painter, dot, dot_colour(state), px(8) / 2)
        draw_text(painter, line, state.name, look.font(bold=True), colours.text)
        line.translate(0, px(18))
        if has_problem(state):
            draw_text(painter, line, status_line(state), small, colours.warning_text)
        else:
            copy, is_well = copy_age(state.status.second_copies), state.status.health is Health.PROTECTED
            brief = copy if is_well and not state.status.second_copies else status_line(state)
            wordings = (f"{status_line(state)} · {copy}", brief)
            draw_text(painter, line, fitting(wordings, small, line.width()), small, colours.muted)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.clicked.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)


class FolderPopup(QFrame):
    """The folders, the button for adding one, and the links to the chosen one's storage and settings."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setProperty("role", "popup")
        self.folders = FolderList()
        self.protect_button = Button(_("Protect a folder"), role="link", icon_name="plus")
        self.last_times = Label(role="small", wrap=True)
        self.last_times.setContentsMargins(6, 0, 0, 0)
        self.storage_button, self.settings_button = (
            Button(role="small-link"),
            Button(_("Settings"), role="small-link"),
        )
        links = row(self.storage_button, self.settings_button, STRETCH)
        adding = row(self.protect_button, STRETCH)
        self.setLayout(
            column(
                self.folders, adding, frame("rule"), self.last_times, links, spacing=6, margins=(8, 8, 8, 8)
            )
        )
        self.folders.picked.connect(self.hide)
        for button in (self.protect_button, self.storage_button, self.settings_button):
            button.clicked.connect(self.hide)

    def show_folders(self, states: list[FolderState], current: FolderState | None) -> None:
        self.folders.show_states(states)
        if current:
            if not self.isVisible():
                self.folders.go_to(states.index(current))
            self.last_times.setText(" · ".join([current.name, *last_times(current)]))
            self.storage_button.set_label(
                _("History uses {size}").format(size=size_text(current.status.used_bytes))
            )

    def drop_from(self, button: QWidget) -> None:
        self.setFixedWidth(theme().px(380))
        self.adjustSize()
        self.move(button.mapToGlobal(QPoint(0, button.height())))
        self.show()
        self.folders.setFocus()
