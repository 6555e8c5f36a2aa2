"""Getting at an old version without changing the folder: open it, or save a copy."""

import time
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from timemachine.history.versions.export import copy_version
from timemachine.history.versions.temp_copies import Version, copy_to_open, dated_name, free_name
from timemachine.model import Entry, Snapshot, Untouched
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.dialogs.basic import choose_new_name
from timemachine.ui.dialogs.left_files import show_left
from timemachine.ui.notices.bar import Choice, Notice, Tone
from timemachine.ui.opening import show_in_folder, show_on_desktop
from timemachine.ui.session import Session
from timemachine.ui.sides import Side

_PRIVATE = 0o700  # for a snapshot that does not hold the permissions of the folder itself


class SaveCopyActions:
    """Opens an old version in its usual program, or saves a copy of a version or of a whole snapshot."""

    def __init__(self, session: Session, window: QWidget) -> None:
        self._session, self._window = session, window

    def open_version(self, folder: ProtectedFolder, side: Side) -> None:
        if side.snapshot is None:
            show_on_desktop(self._session, folder.path / side.path)
        elif side.entry:
            version, moment = Version(folder.history, side.path, side.entry), side.snapshot.time
            self._session.read(
                _("That version could not be opened."),
                lambda progress: copy_to_open(version, moment, progress),
                lambda copy: show_on_desktop(self._session, copy),
            )

    def save_version(self, folder: ProtectedFolder, side: Side) -> None:
        if side.entry:
            moment = side.snapshot.time if side.snapshot else time.time_ns()
            name = dated_name(side.path, moment, is_folder=side.entry.is_folder)
            self._save(folder, side.entry, name, side.snapshot)

    def save_folder(self, folder: ProtectedFolder, snapshot: Snapshot) -> None:
        root = replace(snapshot.root, mode=snapshot.root.mode or _PRIVATE)
        self._save(folder, root, dated_name(folder.name, snapshot.time, is_folder=True), snapshot)

    def _save(self, folder: ProtectedFolder, entry: Entry, name: str, snapshot: Snapshot | None) -> None:
        def write(chosen: Path, progress: Progress) -> tuple[Path, list[Untouched]]:
            source = snapshot or folder.save(progress).snapshot  # copies come from the history
            destination = free_name(chosen)
            return destination, copy_version(folder.history, entry, destination, progress, source.root)

        def announce(result: tuple[Path, list[Untouched]]) -> None:
            copy, left = result
            buttons: list[Choice] = [(_("Show in folder"), lambda: show_in_folder(self._session, copy))]
            title = _("Saved a copy as {name}.").format(name=printable(copy.name))
            text = _("It is in {place}.").format(place=printable(str(copy.parent)))
            if left:
                text = " ".join([text, _("Not all of it is as it was at that time.")])
                buttons.insert(0, (_("Details"), lambda: show_left(self._window, left)))
            tone = Tone.WARNING if left else Tone.GOOD
            self._session.post(Notice("copy", tone, title, text, tuple(buttons), folder.id))

        def start(chosen: Path) -> None:
            self._session.write(
                lambda progress: write(chosen, progress),
                announce,
                lambda error: self._session.report(_("No complete copy was saved."), error),
                folder,
            )

        choose_new_name(self._window, _("Save a copy"), printable(name), start)
