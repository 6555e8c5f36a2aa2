"""Choosing where a second copy is: a cloud folder, a drive, S3 storage or a WebDAV server."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QFormLayout, QLineEdit, QRadioButton, QWidget

from timemachine.errors import BadInput
from timemachine.second_copy import prepare
from timemachine.second_copy.storage.server import Login, Server, parse_server
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.ui.dialogs.basic import choose_folder
from timemachine.ui.dialogs.second_copy.step import Step, text_field
from timemachine.ui.widgets.basic import Button, ElidedLabel, Label, column, no_mnemonic, row

CloudFolders = list[tuple[str, Path]]


class PlaceForm(QWidget):
    """A choice of the kind of place, and the fields that a server needs."""

    changed = Signal()

    def __init__(self, dialog: Step, clouds: CloudFolders, folder_prompt: str) -> None:
        super().__init__()
        self._dialog, self._folder_prompt = dialog, folder_prompt
        self._group, self._choices = QButtonGroup(self), column(spacing=6)
        self._clouds = {self._choice(name, printable(str(path))): path for name, path in clouds}
        self.drive = self._choice(_("A drive or folder"), _("a USB drive, a NAS or a synced folder"))
        self.webdav = self._choice(_("Nextcloud or WebDAV"), _("your own or a hosted server"))
        self.s3 = self._choice(_("S3-compatible storage"), _("such as Backblaze B2, Wasabi or Amazon S3"))
        self._form = QFormLayout()
        self._form.setContentsMargins(24, 0, 0, 0)
        self._form.setVerticalSpacing(5)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._kinds: dict[QLineEdit, QRadioButton] = {}
        self.address = self._field(
            self.webdav, _("Address"), "https://cloud.example.com/remote.php/dav/files/anna"
        )
        self.user = self._field(self.webdav, _("User name"))
        self.password = self._field(self.webdav, _("Password"), secret=True)
        self.endpoint = self._field(self.s3, _("Endpoint"), "https://s3.eu-central-1.example.com")
        self.bucket = self._field(self.s3, _("Bucket and folder"), "my-bucket/documents")
        self.region = self._field(self.s3, _("Region"), _("Only if your provider names one"))
        self.key_id = self._field(self.s3, _("Access key ID"))
        self.key = self._field(self.s3, _("Secret key"), secret=True)
        self.test_button = Button(_("Test connection"), self._test)
        self.verdict = ElidedLabel(role="strong")
        dialog.buttons.insertWidget(0, self.verdict)
        dialog.buttons.insertWidget(0, self.test_button)
        self._can_test = True
        self._known: Server | None = None
        layout = column(self._choices, spacing=10)
        layout.addLayout(self._form)
        self.setLayout(layout)
        self._group.buttons()[0].setChecked(True)
        self._group.buttonToggled.connect(self._show_fields)
        self._show_fields()

    @property
    def is_server(self) -> bool:
        return self.s3.isChecked() or self.webdav.isChecked()

    def hide_test(self) -> None:
        """For a recovery, which never writes to the place."""
        self._can_test = False
        self._show_fields()

    def fill_in(self, server: Server) -> None:
        """Shows a server that is in use. It keeps what only the command line can set, unless its address is edited."""
        self._known = server
        self.endpoint.setText(server.endpoint)
        self.region.setText(server.region)
        (self.bucket if server.is_s3 else self.address).setText(server.address.removeprefix("s3://"))
        (self.s3 if server.is_s3 else self.webdav).setChecked(True)

    def read(self, then: Callable[[Path | Server, Login | None], object]) -> None:
        """Pass on the place, after asking for a folder if need be. What is wrong is shown in the dialog."""
        if self.drive.isChecked():
            choose_folder(self._dialog, self._folder_prompt, lambda path: then(path, None))
        elif not self.is_server:
            then(next(path for button, path in self._clouds.items() if button.isChecked()), None)
        elif found := self._server():
            then(*found)

    def _server(self) -> tuple[Server, Login] | None:
        needed = [
            field for field, kind in self._kinds.items() if kind.isChecked() and field is not self.region
        ]
        try:
            if empty := next((field for field in needed if not field.text().strip()), None):
                empty.setFocus()
                raise BadInput(_("“{field}” is empty. Fill it in.").format(field=empty.accessibleName()))
            if self.webdav.isChecked():
                return self._parse(self.address.text()), Login(self.user.text().strip(), self.password.text())
            address = "s3://" + self.bucket.text().strip().removeprefix("s3://").lstrip("/")
            server = self._parse(address, self.endpoint.text(), self.region.text())
            return server, Login(self.key_id.text().strip(), self.key.text().strip())
        except BadInput as error:
            self._dialog.show_problem(error)
            return None

    def _parse(self, address: str, endpoint: str = "", region: str = "") -> Server:
        known = self._known
        if known and (address, endpoint) == (known.address, known.endpoint):
            return parse_server(address, endpoint, region, minutes=known.minutes, allow_http=True)
        return parse_server(address, endpoint, region)

    def _test(self) -> None:
        self.verdict.clear()
        if found := self._server():
            self._dialog.work(
                lambda progress: prepare.check_connection(*found, progress),
                lambda _none: self.verdict.setText(_("The connection works.")),
            )

    def _choice(self, name: str, note: str) -> QRadioButton:
        button = QRadioButton(no_mnemonic(name), self)
        button.setAccessibleDescription(note)
        self._group.addButton(button)
        line = row(button, ElidedLabel(note, "muted"))
        line.setStretch(1, 1)
        self._choices.addLayout(line)
        return button

    def _field(self, kind: QRadioButton, name: str, example: str = "", *, secret: bool = False) -> QLineEdit:
        field = text_field(name, example, secret=secret)
        field.setProperty("role", "compact")  # S3's five must fit on a small screen
        field.textChanged.connect(lambda: self.verdict.clear())
        self._kinds[field] = kind
        self._form.addRow(Label(name), field)
        return field

    def _show_fields(self) -> None:
        for field, kind in self._kinds.items():
            self._form.setRowVisible(field, kind.isChecked())
        self.test_button.setVisible(self.is_server and self._can_test)
        self.verdict.clear()
        self.updateGeometry()
        self.changed.emit()
