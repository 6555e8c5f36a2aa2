"""One folder's settings, and the list of what is not saved."""

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from timemachine.history import skip_patterns
from timemachine.history.reasons import why_not_saved
from timemachine.model import FolderSettings, Skip, SkipCause, SkipReason
from timemachine.service import settings
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.ui.dialogs.agents import AgentsDialog
from timemachine.ui.dialogs.basic import Dialog, ListDialog
from timemachine.ui.dialogs.second_copy.overview import open_second_copy
from timemachine.ui.dialogs.storage import StorageDialog
from timemachine.ui.session import FolderState, Session
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import STRETCH, Button, Label, column, frame, row
from timemachine.ui.widgets.item_list import Item, name_and_place

_FOR_PROGRAMMERS = ("skip_dependencies", "skip_version_control")


class SettingsDialog(Dialog):
    """Edits which files a folder skips, and leads to the dialogs for storage, the second copy and agents."""

    def __init__(
        self, parent: QWidget, session: Session, state: FolderState, current: FolderSettings
    ) -> None:
        title = _("Settings for {name}").format(name=state.name)
        super().__init__(parent, title, printable(str(state.folder.path)), _("Save"), width=560)
        self._session, self._folder = session, state.folder
        kinds = {
            "skip_temporary": _("Temporary and lock files"),
            "skip_system": _("The system’s hidden files, such as Thumbs.db"),
            "skip_credentials": _("Files that may hold passwords or keys, such as .env"),
            "skip_dependencies": _("Downloads and caches of programming tools"),
            "skip_version_control": _("Version-control folders, such as .git"),
        }
        self.boxes = {key: QCheckBox(text) for key, text in kinds.items()}
        self.largest = QLineEdit(str(current.max_file_mb))
        self.largest.setMaximumWidth(theme().px(90))
        self.skip = QLineEdit(", ".join(current.skip), placeholderText=_("For example: *.iso, private/"))
        self.include = QLineEdit(", ".join(current.include), placeholderText=_("For example: .env"))
        advanced = column(spacing=6)
        self.advanced = frame("", advanced)
        self.advanced_button = Button(_("Advanced"), role="link", icon_name="chevron-right")
        self.advanced_button.setCheckable(True)
        self.advanced_button.toggled.connect(self._show_advanced)
        self.body.setSpacing(6)
        self.body.addWidget(Label(_("Do not save"), "section"))
        for key, box in self.boxes.items():
            box.setChecked(getattr(current, key))
            (advanced if key in _FOR_PROGRAMMERS else self.body).addWidget(box)
        self.body.addLayout(
            row(self._caption(_("Files larger than"), self.largest), self.largest, Label(_("MB")), STRETCH)
        )
        for caption, field in (
            (_("Also do not save these names"), self.skip),
            (_("Always save these names"), self.include),
        ):
            advanced.addSpacing(6)
            advanced.addWidget(self._caption(caption, field, "section"))
            advanced.addWidget(field)
        self.body.addLayout(row(self.advanced_button, STRETCH))
        self.body.addWidget(self.advanced)
        self.advanced.hide()
        more = (
            Button(_("What is not saved…"), lambda: SkippedDialog(self, None, state).open(), "compact"),
            Button(_("Storage…"), lambda: StorageDialog(self, session, state).open(), "compact"),
            Button(_("Second copy…"), lambda: open_second_copy(self, session, state), "compact"),
        )
        self.body.addSpacing(8)
        self.body.addLayout(row(*more, STRETCH))
        connect = Button(_("Connect an AI agent…"), lambda: AgentsDialog(self, session).open(), "compact")
        agents = row(
            Label(_("Undo what an AI agent does in your folders."), "muted", wrap=True),
            connect,
        )
        agents.setStretch(0, 1)
        self.body.addSpacing(6)
        self.body.addWidget(frame("rule"))
        self.body.addSpacing(6)
        self.body.addLayout(agents)

    def _show_advanced(self, is_shown: bool) -> None:
        self.advanced.setVisible(is_shown)
        self.advanced_button.set_icon("chevron-down" if is_shown else "chevron-right")
        self.fit()

    def _caption(self, text: str, field: QWidget, role: str = "") -> Label:
        field.setAccessibleName(text)
        return Label(text, role)

    def confirm(self) -> None:
        values = {key: box.isChecked() for key, box in self.boxes.items()}
        texts = {"max_file_mb": self.largest.text(), "skip": self.skip.text(), "include": self.include.text()}

        def change(current: FolderSettings) -> FolderSettings:
            for key, text in texts.items():
                current = settings.with_text(current, key, text)
            return replace(current, **values)

        self.write(
            self._session,
            self._folder,
            lambda progress: self._folder.history.change_settings(change),
            lambda nothing: None,
        )


class SkippedDialog(ListDialog):
    """Lists the files that are not saved, with the reasons, and offers to include those that a rule skips."""

    def __init__(self, parent: QWidget, session: Session | None, state: FolderState) -> None:
        """With no session, it only informs."""
        skipped = sorted(state.status.skipped, key=lambda skip: not skip.needs_attention)
        lead = (
            _("These are in the folder but not in its history. A restore never touches them.")
            if skipped
            else _("Everything in this folder is saved.")
        )
        self._session = session
        self._folder: ProtectedFolder = state.folder
        super().__init__(
            parent, _("Not saved in {name}").format(name=state.name), lead, skipped, self._present
        )
        self.list.link_clicked.connect(self._include)

    def _present(self, skip: Skip) -> Item:
        fixed = (SkipReason.SPECIAL, SkipReason.APP_DATA, SkipReason.OWN_HISTORY)
        can_include = (
            self._session and skip.reason.is_rule and skip.reason not in fixed and not skip.is_failure
        )
        offer = _("Protect it too") if self._session and skip.cause == SkipCause.LINK else ""
        return Item(
            *name_and_place(skip.path),
            note=why_not_saved(skip),
            pill=_("Not protected") if skip.needs_attention else _("Skipped"),
            link=_("Include anyway") if can_include else offer,
        )

    def _include(self, skip: Skip) -> None:
        def change(current: FolderSettings) -> FolderSettings:
            return replace(current, include=(*current.include, skip_patterns.pattern_for(skip.path)))

        if self._session and skip.cause == SkipCause.LINK:
            self.accept()
            self._session.protection_wanted.emit(skip.target)
        elif self._session:
            self.write(
                self._session,
                self._folder,
                lambda progress: self._folder.history.change_settings(change),
                lambda nothing: None,
            )
