"""Handing a file or a folder to the desktop."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.ui.notices.bar import Notice, Tone
from timemachine.ui.session import Session


def show_on_desktop(session: Session, path: Path) -> None:
    """Opens a file in its usual program, or a folder in the file manager."""
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(str(path))):
        text = _("No program is set up to open it. It is at {path}.").format(path=printable(str(path)))
        session.post(
            Notice(
                "problem",
                Tone.WARNING,
                _("{name} could not be opened.").format(name=printable(path.name)),
                text,
            )
        )
