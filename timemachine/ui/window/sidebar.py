"""The left column of the window: the folder's name and status, its timeline, and its second copy."""

from PySide6.QtCore import QPointF, QSize, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from timemachine.system.language import _, ngettext
from timemachine.ui.notices.status_text import copy_age, headline, last_times, status_line
from timemachine.ui.session import FolderState
from timemachine.ui.style.theme import theme
from timemachine.ui.timeline.panel import TimelinePanel
from timemachine.ui.widgets.basic import (
    STRETCH,
    Button,
    ElidedButton,
    Label,
    MenuButton,
    column,
    frame,
    row,
    set_tooltip,
)
from timemachine.ui.window.folder_list import FolderPopup, dot_colour, has_problem

_NARROWEST, _WIDEST_MINIMUM = 284, 400


class Sidebar(QFrame):
    """Holds the timeline, under the folder's name, which opens the list of folders."""

    folder_chosen = Signal(object)  # its id

    def __init__(self, timeline: TimelinePanel) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self._troubled: list[FolderState] = []  # the other folders that have a problem
        self.folder_button = MenuButton(role="folder", opens=self.open_folders)
        self.branch_button = MenuButton(role="compact")
        self.branch_button.setMaximumWidth(theme().px(130))
        self.dot, self.status = _Dot(), Label(role="small", wrap=True)
        self.others_button = ElidedButton(role="warning-link")
        self.others_button.clicked.connect(self._show_troubled)
        self.copy_line = Label(role="small", wrap=True)
        self.copy_button = Button(role="small-link")
        self.popup = FolderPopup(self)
        self.folders = self.popup.folders
        self.folders.picked.connect(self.folder_chosen)
        status, foot = (
            row(6, self.dot, self.status, spacing=5),
            row(self.copy_line, self.copy_button, margins=(15, 9, 10, 11)),
        )
        status.setStretchFactor(self.status, 1)
        foot.setStretch(0, 1)
        name, others = row(self.folder_button, STRETCH, self.branch_button), row(self.others_button, STRETCH)
        layout = column(column(name, status, others, spacing=1, margins=(9, 10, 14, 2)), spacing=0)
        layout.addWidget(timeline, 1)
        layout.addWidget(frame("rule"))
        layout.addLayout(foot)
        self.setLayout(layout)

    def show_folders(self, states: list[FolderState], current: FolderState | None) -> None:
        self.popup.show_folders(states, current)
        if not current:
            return
        self.folder_button.set_label(current.name)
        self.folder_button.setAccessibleName(_("Folder: {name}").format(name=current.name))
        branch = current.status.branch
        self.branch_button.set_label(branch.name if branch else "")
        self.branch_button.setAccessibleName(_("Branch: {name}").format(name=branch.name if branch else ""))
        self.branch_button.setVisible(branch is not None)
        self.status.setText(headline(current))
        set_tooltip(self.status, "\n".join(last_times(current)))
        self.dot.show_colour(dot_colour(current))
        self.copy_line.setText(copy_age(current.status.second_copies))
        self.copy_button.set_label(_("Details") if current.status.second_copies else _("Set up…"))
        self.copy_button.setAccessibleName(_("Second copy…"))
        self._troubled = troubled = [each for each in states if each is not current and has_problem(each)]
        if len(troubled) == 1:
            words = _("{folder}: {status}").format(folder=troubled[0].name, status=status_line(troubled[0]))
        else:
            words = ngettext(
                "{n:,} other folder needs attention", "{n:,} other folders need attention", len(troubled)
            )
            words = words.format(n=len(troubled))
        self.others_button.set_label(words)
        self.others_button.setVisible(bool(troubled))

    def minimumSizeHint(self) -> QSize:
        return super().minimumSizeHint().expandedTo(QSize(min(theme().px(_NARROWEST), _WIDEST_MINIMUM), 0))

    def open_folders(self) -> None:
        self.popup.drop_from(self.folder_button)

    def _show_troubled(self) -> None:
        self.folder_chosen.emit(self._troubled[0].folder.id) if len(
            self._troubled
        ) == 1 else self.open_folders()


class _Dot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._colour = ""

    def show_colour(self, colour: str) -> None:
        self._colour = colour
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(theme().px(9), theme().px(9))

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, radius = QPainter(self), theme().px(8) / 2
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor("transparent"))
        painter.setBrush(QColor(self._colour))
        painter.drawEllipse(QPointF(self.width() / 2, self.height() / 2), radius, radius)
