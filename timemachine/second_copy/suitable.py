"""Which directories may hold a second copy."""

import os
from collections.abc import Iterable
from pathlib import Path

from timemachine.errors import BadInput
from timemachine.second_copy.config import CopyConfig
from timemachine.second_copy.locate import not_connected
from timemachine.second_copy.place import is_inside_copy
from timemachine.system import files
from timemachine.system.display import printable
from timemachine.system.language import _

Reserved = tuple[list[Path], list[Path]]  # the protected folders, and the places with the app's own data


def inside_folder(place: Path, folder: Path) -> BadInput:
    message = _(
        "{place} is inside the protected folder {folder}, so a second copy there would be lost with it. "
        "Choose a place outside it, best on another drive."
    )
    return BadInput(message.format(place=printable(str(place)), folder=printable(str(folder))))


def require_outside(reserved: Reserved, destination: Path, place: Path) -> None:
    folders, own = reserved
    for each in folders:
        if destination.is_relative_to(each):
            raise inside_folder(place, each)
    if any(map(destination.is_relative_to, own)):
        message = _("{place} is where this app keeps its own data. Choose a place on another drive.")
        raise BadInput(message.format(place=printable(str(place))))


def require_usable(place: Path, in_use: Iterable[CopyConfig]) -> None:
    shown = printable(str(place))
    if is_inside_copy(place):
        message = _("{place} belongs to another second copy. Choose the drive or folder that holds it.")
        raise BadInput(message.format(place=shown))
    if os.path.lexists(place) and not os.path.isdir(place):
        raise BadInput(_("{place} is a file, not a folder. Choose a folder or a drive.").format(place=shown))
    if not os.path.isdir(place.parent):
        raise BadInput(_("{place} does not exist. Check the name, or connect its drive.").format(place=shown))
    # What an unplugged drive leaves behind: nothing, or an empty folder on the computer's own disk.
    for old in in_use:
        if not old.server and place in (old.path.parent, old.path.parent.parent):
            is_gone = not os.path.isdir(place)
            if is_gone or (files.volume_id(place) != old.volume and not os.path.ismount(old.place.drive)):
                raise not_connected(old)
