"""Handing a file or a folder to the desktop."""

import os
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from timemachine.errors import NotFound
from timemachine.system.desktop.programs import is_program
from timemachine.system.desktop.reveal import reveal
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.notices.bar import Notice, Tone
from timemachine.ui.session import Session


def show_on_desktop(session: Session, path: Path) -> None:
    """Opens a file in its usual program, or a folder in the file manager. A program is only shown."""
    if is_program(path):
        title = _("{name} is a program or a script, so it was not started.").format(name=printable(path.name))
        show = (_("Show in folder"), lambda: show_in_folder(session, path))
        text = _("To read a script, open it from a text editor.")
        session.post(Notice("problem", Tone.INFO, title, text, (show,)))
    elif not QDesktopServices.openUrl(QUrl.fromLocalFile(str(path))):
        text = _("No program is set up to open it. It is at {path}.").format(path=printable(str(path)))
        session.post(
            Notice(
                "problem",
                Tone.WARNING,
                _("{name} could not be opened.").format(name=printable(path.name)),
                text,
            )
        )


def show_in_folder(session: Session, path: Path) -> None:
    """Selects a file in the file manager or, where that cannot be done, opens the folder that holds it."""

    def work(progress: Progress) -> bool:
        if not os.path.lexists(path):
            raise NotFound(_("It is no longer at {path}.").format(path=printable(str(path))))
        return reveal(path)

    failed = _("{name} could not be shown.").format(name=printable(path.name))
    session.read(failed, work, lambda is_shown: None if is_shown else show_on_desktop(session, path.parent))
