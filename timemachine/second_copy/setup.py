"""Starting and stopping a history's second copy."""

import os
from pathlib import Path

from msgspec.structs import replace

from timemachine.errors import BadInput
from timemachine.history.history import History
from timemachine.second_copy.config import (
    ConfigDamaged,
    CopyConfig,
    inside_folder,
    located_at,
    not_connected,
    read_config,
    required_config,
    with_new_mark,
    write_config,
)
from timemachine.second_copy.destination import (
    CopyDirectory,
    copies_in,
    copy_errors,
    is_copy,
    shelf_in,
)
from timemachine.second_copy.state import is_on_same_drive, same_drive_warning
from timemachine.store import lock_files
from timemachine.system import files
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.log import record_failure
from timemachine.system.path_case import real_path
from timemachine.system.progress import Progress


def not_encrypted() -> str:
    return _("The second copy is not encrypted: anyone who can open that place can read your files.")


def set_up(
    history: History, place: Path, reserved: tuple[list[Path], list[Path]], progress: Progress
) -> list[str]:
    """Take up this installation's copy in `place`, or start an empty one, and return what the user should know.

    `reserved` has the places to refuse: the protected folders, and those with the app's own data.
    """
    place = real_path(place)
    with lock_files.holding(history.path, lock_files.SECOND_COPY, progress), copy_errors(place):
        try:
            old = read_config(history.path)
        except ConfigDamaged as error:  # this is how it is mended
            record_failure(f"The second copy of {history.path} is set up anew", error)
            old = None
        known = old.known if old else ()
        ours = [(each, copy) for copy in copies_in(place) for each in known if each.owns(copy)]
        _require_outside_folders(reserved, ours[0][1].path if ours else shelf_in(place), place)
        if ours:
            marks, copy = ours[0][0].marks, ours[0][1]
        else:
            _require_usable(history, place, old)
            copy = CopyDirectory.create(place, history.folder_name())
            marks = with_new_mark((), copy)
        if old and old.id == copy.id:
            config = replace(old, stopped=False)
        else:
            config = CopyConfig(
                copy.id, b"", marks, refreshed=copy.manifest.refreshed if copy.manifest else None
            )
        config = replace(located_at(config, copy), former=tuple(each for each in known if each.id != copy.id))
        write_config(history.path, config)
        remarks = [not_encrypted()]
        if is_on_same_drive(history, config):
            remarks.append(same_drive_warning())
        if old and old.id != copy.id and old.refreshed:
            message = _("The earlier second copy in {place} is no longer refreshed. Delete it if you wish.")
            remarks.append(message.format(place=printable(str(old.path))))
        return remarks


def stop(history: History, progress: Progress) -> Path | None:
    """Stop refreshing the copy. It stays at the path returned, and can still be recovered from."""
    with lock_files.holding(history.path, lock_files.SECOND_COPY, progress):
        try:
            config = required_config(history)
        except ConfigDamaged:
            write_config(history.path, None)
            return None
        write_config(history.path, replace(config, stopped=True))
        return config.path


def _require_outside_folders(reserved: tuple[list[Path], list[Path]], destination: Path, place: Path) -> None:
    folders, own = reserved
    for each in folders:
        if destination.is_relative_to(each):
            raise inside_folder(place, each)
    if any(map(destination.is_relative_to, own)):
        message = _("{place} is where this app keeps its own data. Choose a place on another drive.")
        raise BadInput(message.format(place=printable(str(place))))


def _require_usable(history: History, place: Path, old: CopyConfig | None) -> None:
    shown = printable(str(place))
    if any(map(is_copy, (place, *place.parents))):
        message = _("{place} belongs to another second copy. Choose the drive or folder that holds it.")
        raise BadInput(message.format(place=shown))
    if os.path.lexists(place) and not os.path.isdir(place):
        raise BadInput(_("{place} is a file, not a folder. Choose a folder or a drive.").format(place=shown))
    if not os.path.isdir(place.parent):
        raise BadInput(_("{place} does not exist. Check the name, or connect its drive.").format(place=shown))
    # What an unplugged drive leaves behind: nothing, or an empty folder on the computer's own disk.
    if old and not old.stopped and old.path.parent == shelf_in(place):
        is_gone = not os.path.isdir(place)
        if is_gone or (files.volume_id(place) != old.volume and not os.path.ismount(old.drive)):
            raise not_connected(old)
