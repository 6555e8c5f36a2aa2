"""The left pane of the window, which lists the protected folders."""

from PySide6.QtCore import QRect, QSize, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFrame, QSizePolicy

from timemachine.service.status.status import Health
from timemachine.system.display import printable, size_text
from timemachine.system.language import _
from timemachine.ui.notices.status_text import copy_age, last_times, status_line
from timemachine.ui.session import FolderState
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import (
    STRETCH,
    Button,
    ElidedButton,
    ElidedLabel,
    Label,
    column,
    plain_tooltip,
    row,
)
from timemachine.ui.widgets.row_list import RowList, draw_text, fill_rounded


class FolderList(RowList):
    """The list of protected folders, each with its name and a one-line status."""

    corner_radius = 8

    def __init__(self) -> None:
        self.states: list[FolderState] = []
        super().__init__(_("Protected folders"))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self.fit_rows()

    def row_count(self) -> int:
        return len(self.states)

    def row_height(self) -> int:
        return theme().px(54)

    def sizeHint(self) -> QSize:
        return QSize(100, self.row_height() * len(self.states))

    def minimumSizeHint(self) -> QSize:
        return QSize(100, self.row_height())

    def fit_rows(self) -> None:
        super().fit_rows()
        self.updateGeometry()

    def describe(self, row: int) -> str:
        return f"{self.states[row].name}, {status_line(self.states[row])}"

    def tooltip(self, row: int) -> str:
        state = self.states[row]
        return plain_tooltip(
            "\n".join([printable(str(state.folder.path)), status_line(state), *last_times(state)])
        )

    def paint_row(self, painter: QPainter, area: QRect, row: int, selected: bool) -> None:
        state, look, px = self.states[row], theme(), theme().px
        colours = look.colours
        line = QRect(area.left() + 10, area.top() + px(8), area.width() - 14, px(19))
        draw_text(painter, line, state.name, look.font(1.04, bold=True), colours.text)
        line.translate(0, px(19))
        dot = {Health.PROTECTED: colours.good, Health.ATTENTION: colours.star}.get(
            state.status.health, colours.muted
        )
        fill_rounded(painter, QRect(line.left(), line.center().y() - px(3), px(8), px(8)), dot, px(8) / 2)
        draw_text(painter, line.adjusted(px(13), 0, 0, 0), status_line(state), look.font(0.9), colours.muted)


class Sidebar(QFrame):
    """The list of folders, with the buttons for adding one and for the chosen one's storage and settings."""

    folder_chosen = Signal(object)  # its id

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self.folders = FolderList()
        self.folders.selectionModel().selectionChanged.connect(self._announce)
        self.protect_button = ElidedButton(_("Protect a folder"), role="link", icon_name="plus")
        self.settings_button = Button(_("Settings"), role="quiet")
        self.copy_button, self.storage_button = ElidedButton(role="quiet"), ElidedButton(role="quiet")
        heading = ElidedLabel(_("Protected folders"), "section")
        self.last_times = Label(role="small", wrap=True)
        for label in (heading, self.last_times):
            label.setContentsMargins(10, 0, 0, 0)
        protect, *at_foot = (
            row(4, button, STRETCH, spacing=0)
            for button in (self.protect_button, self.copy_button, self.storage_button, self.settings_button)
        )
        self.setLayout(
            column(
                heading,
                6,
                self.folders,
                6,
                protect,
                STRETCH,
                self.last_times,
                column(*at_foot, spacing=0),
                spacing=3,
                margins=(10, 17, 10, 12),
            )
        )
        self._layout_is_changing = False

    def show_folders(self, states: list[FolderState], current: FolderState | None) -> None:
        folders = self.folders
        self._layout_is_changing = True
        if len(states) == len(folders.states):
            folders.states = states
        else:
            folders.row_model.beginResetModel()
            folders.states = states
            folders.row_model.endResetModel()
        if current:
            folders.go_to(states.index(current))
            self.last_times.setText("\n".join(last_times(current)))
            self.copy_button.set_label(copy_age(current.status.second_copy))
            size = size_text(current.status.used_bytes)
            self.storage_button.set_label(_("History uses {size}").format(size=size))
        self._layout_is_changing = False
        folders.fit_rows()

    def _announce(self) -> None:
        if not self._layout_is_changing and (row := self.folders.currentIndex().row()) >= 0:
            self.folder_chosen.emit(self.folders.states[row].folder.id)
