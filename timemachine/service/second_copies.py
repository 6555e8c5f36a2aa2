"""Setting up and stopping second copies, for one folder or for all."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from timemachine.errors import BadInput, Cancelled, NotFound, TimeMachineError
from timemachine.second_copy import prepare, setup, shared, sheet
from timemachine.second_copy.config import (
    CopyConfig,
    change_copies,
    read_copies,
    required_config,
)
from timemachine.second_copy.encryption import key_files
from timemachine.second_copy.encryption.key_files import Secret
from timemachine.second_copy.locate import find_storage
from timemachine.second_copy.place import CopyPlace
from timemachine.second_copy.storage.server import Login, Server, forget_login
from timemachine.service.library import Library
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.language import _
from timemachine.system.log import record_failure
from timemachine.system.path_case import real_path
from timemachine.system.progress import Progress


@dataclass(frozen=True)
class PlaceRequest:
    """A place that the user wants second copies in. On a server they are always encrypted."""

    where: Path | Server
    encrypt: bool = False
    add: bool = False  # keep the other places
    secret: Secret = field(default_factory=Secret)
    login: Login | None = None


@dataclass(frozen=True)
class PlaceReady:
    """The result of setting up a place. Nothing has been copied yet."""

    place: CopyPlace
    remarks: list[str]


def is_sample(folder: ProtectedFolder) -> bool:
    return not shared.takes_part(folder.path)


def all_folders(library: Library) -> list[ProtectedFolder]:
    return [each for each in library.folders() if not is_sample(each)]


def set_up(
    library: Library, folder: ProtectedFolder | None, request: PlaceRequest, progress: Progress
) -> PlaceReady:
    """Give a folder a second copy or, with None, all folders and those added later."""
    before = [each.place for each in _in_use(library, None)]
    ready = _set_up(library, folder, request, progress)
    _forget_unused_logins(library, before)
    return ready


def _set_up(
    library: Library, folder: ProtectedFolder | None, request: PlaceRequest, progress: Progress
) -> PlaceReady:
    where, reserved, in_use = request.where, library.reserved_places(), _in_use(library, folder)
    if isinstance(where, Path) and not (request.encrypt or prepare.is_encrypted_already(where, in_use)):
        directory = where

        def attach(each: ProtectedFolder) -> list[str]:
            return setup.set_up(each.history, directory, reserved, progress, add=request.add)

        if folder:
            remarks = attach(folder)
            return PlaceReady(read_copies(folder.history.path).active[-1].place, remarks)
        place = prepare.plain_place(real_path(where), reserved, in_use)
    else:
        place = prepare.encrypted_place(where, request.secret, request.login, reserved, in_use, progress)

        def attach(each: ProtectedFolder) -> list[str]:
            return setup.set_up_encrypted(each.history, place, progress, add=request.add)

    return PlaceReady(place, attach(folder) if folder else _attach_all(library, place, attach, request.add))


def _attach_all(
    library: Library, place: CopyPlace, attach: Callable[[ProtectedFolder], list[str]], add: bool
) -> list[str]:
    remarks: list[str] = []
    attached = []
    for each in all_folders(library):
        try:
            remarks += attach(each)
            attached.append(each)
        except Cancelled:
            raise
        except TimeMachineError as error:  # it joins once its history can be used
            remarks.append(f"{each.name}: {error}")
    shared_id = shared.share(place, add=add)
    for each in attached:
        setup.mark_shared(each.history, place, shared_id)
    return list(dict.fromkeys(remarks))


def stop(
    library: Library,
    folder: ProtectedFolder | None,
    is_meant: Callable[[CopyPlace], bool],
    progress: Progress,
) -> None:
    """Stop copying to some places, for a folder or, with None, for all. What is there stays."""
    if folder:
        stopped = [
            each.place for each in setup.stop(folder.history, progress, lambda each: is_meant(each.place))
        ]
    else:
        in_use = _in_use(library, None)
        stopped = [each.place for each in in_use if is_meant(each.place)]
        stopped += [each.place for each in shared.in_use() if is_meant(each.place)]
        if not stopped:
            raise setup.no_copy_there(in_use) if in_use else NotFound(_("No folder has a second copy."))
        shared.unshare(lambda each: is_meant(each.place))
        for each in library.folders():
            change_copies(
                each.history.path, lambda old: old.without(lambda one: is_meant(one.place)), mending=True
            )
    _forget_unused_logins(library, stopped)


def _forget_unused_logins(library: Library, once_used: list[CopyPlace]) -> None:
    still = {each.place.name for each in shared.in_use()} | {
        each.place.name for each in _in_use(library, None)
    }
    for place in once_used:
        if place.server and place.name not in still:
            forget_login(place.server)


def change_passphrase(folder: ProtectedFolder, copy_id: str, new: str, progress: Progress) -> None:
    """Change it for all folders at that copy's place. This computer has the key, so the old one is not needed."""
    if not new:
        raise BadInput(_("The passphrase is empty. Choose one, and try again."))
    config = required_config(folder.history, copy_id)
    key_files.change_passphrase(find_storage(config, progress), config.key_id, new, progress)


def save_sheet(place: CopyPlace, file: Path) -> Path:
    """Write the recovery sheet as a PDF or a web page, which must be a new file."""
    from timemachine.service.send import write_page  # late: it brings the comparisons with it

    file = real_path(file)
    if file.suffix.lower() not in (".pdf", ".html"):
        raise BadInput(_("The recovery sheet is a .pdf or an .html file. Give it one of those endings."))
    if not place.server and file.is_relative_to(place.shelf.parent):
        raise BadInput(
            _("Beside the second copy, the sheet would open it for anyone. Save it somewhere else.")
        )
    write_page(sheet.sheet_html(place), file)
    return file


def _in_use(library: Library, folder: ProtectedFolder | None) -> list[CopyConfig]:
    found: list[CopyConfig] = []
    for each in [folder] if folder else library.folders():
        try:
            found += setup.readable_copies(each.history).active
        except TimeMachineError as error:  # its own status tells of it
            record_failure(f"The second copies of {each.path} are not known", error)
    return found
