"""Finding the second copies in a place, and choosing the one to recover."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from timemachine.errors import Ambiguous, NotFound
from timemachine.second_copy.destination.base import Destination
from timemachine.second_copy.destination.encrypted import EncryptedCopy, copy_ids
from timemachine.second_copy.destination.plain import CopyDirectory, copies_in
from timemachine.second_copy.encryption import key_files
from timemachine.second_copy.encryption.key_files import Secret
from timemachine.second_copy.encryption.keys import Key
from timemachine.second_copy.encryption.vault import Vault
from timemachine.second_copy.place import ENCRYPTED_SHELF, open_storage
from timemachine.second_copy.storage.directory import copy_errors
from timemachine.second_copy.storage.server import SERVER_SHELF, Login, Server
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.path_case import are_alike, real_path
from timemachine.system.progress import Progress


@dataclass(frozen=True)
class Unlocked:
    """An encrypted shelf, with all that it takes to read there."""

    where: Path | Server
    key: Key
    login: Login | None = field(default=None, repr=False)


@dataclass(frozen=True)
class FoundCopy:
    """A second copy as it is listed for the user to choose from."""

    path: Path | str
    id: str
    name: str
    size: int
    shelf: Unlocked | None  # if it is encrypted
    # Unknown if the manifest is lost:
    history: str = ""  # its id
    former_place: str = ""
    refreshed: int | None = None

    def open(self, progress: Progress) -> Destination:
        if self.shelf is None:
            with copy_errors(self.path):
                return CopyDirectory(Path(self.path))
        storage = open_storage(self.shelf.where, progress, self.shelf.login)
        return EncryptedCopy(Vault(storage, self.shelf.key.identity), self.id, progress)


def find_copies(
    place: Path | Server,
    secret: Secret | None = None,
    login: Login | None = None,
    progress: Progress | None = None,
) -> list[FoundCopy]:
    """The copies in a place, the most recently refreshed first. Raises if there is none, or they are locked.

    Where a secret opens encrypted copies, plain ones are left out: anyone could have put those there.
    """
    secret, progress = secret or Secret(), progress or Progress()
    place = real_path(place) if isinstance(place, Path) else place
    shelf = _encrypted_shelf(place) if isinstance(place, Path) else place
    found = _encrypted_copies(shelf, secret, login, progress) if shelf else []
    if isinstance(place, Path) and not (found and secret):
        found += plain_copies(place)
    if found:
        return _newest_first(found)
    if isinstance(place, Server):
        message = _("There is no second copy in {place}. Check the address against the recovery sheet.")
    elif os.path.lexists(place):
        message = _("There is no second copy in {place}. Choose the drive or folder that was chosen for it.")
    else:
        message = _("{place} does not exist. Check the name, or connect its drive.")
    raise NotFound(message.format(place=place.name if isinstance(place, Server) else printable(str(place))))


def plain_copies(place: Path) -> list[FoundCopy]:
    with copy_errors(place):
        found = [_summary(copy, None) for copy in copies_in(real_path(place))]
    return _newest_first([each for each in found if each.size])


def left_out(plain: list[FoundCopy], found: list[FoundCopy]) -> str:
    """A remark on the folders that have only a plain copy, where encrypted ones were opened."""
    held = {each.history for each in found}
    if not (
        others := [each for each in newest_of_each(plain) if each not in found and each.history not in held]
    ):
        return ""
    message = _("These have only a copy that is not encrypted: {names}. To recover them, choose {place}.")
    names = ", ".join(each.name for each in others)
    return message.format(names=names, place=printable(str(Path(others[0].path).parent)))


def newest_of_each(copies: list[FoundCopy]) -> list[FoundCopy]:
    """One copy for each folder, from a list with the newest first."""
    newest: dict[str, FoundCopy] = {}
    for copy in copies:
        newest.setdefault(copy.history or copy.id, copy)
    return list(newest.values())


def choose(copies: list[FoundCopy], name: str | None) -> FoundCopy:
    """Choose by the folder's name or former place, or the copy's id. Of one folder's copies, the newest."""
    wanted = printable(name or "")
    matches = [
        each
        for each in copies
        if name is None
        or (wanted and any(are_alike(wanted, known) for known in (each.name, each.former_place, each.id)))
    ]
    if len({each.history or each.id for each in matches}) == 1:
        return matches[0]
    names = ", ".join(f"“{each.name}” ({each.id})" for each in matches or copies)
    if matches:
        message = _(
            "There are second copies of several folders: {names}. Give a name or an id with --folder."
        )
        raise Ambiguous(message.format(names=names))
    message = _("There is no second copy of “{name}” there. Choose one of: {names}.")
    raise NotFound(message.format(name=printable(name or ""), names=names))


def _encrypted_shelf(place: Path) -> Path | None:
    """The shelf in `place`, which may be a part of it, the place chosen at set-up, or the folder above."""

    def is_shelf(path: Path) -> bool:
        return path.name == ENCRYPTED_SHELF or os.path.isfile(path / key_files.KEY_FILE)

    with copy_errors(place):
        inside = sorted(place.iterdir()) if os.path.isdir(place) else []
    downloaded = place / SERVER_SHELF
    candidates = (
        place / ENCRYPTED_SHELF,
        place,
        *place.parents[:2],
        downloaded,
        *(each / ENCRYPTED_SHELF for each in inside),
    )
    return next((each for each in candidates if os.path.isdir(each) and is_shelf(each)), None)


def _encrypted_copies(
    where: Path | Server, secret: Secret, login: Login | None, progress: Progress
) -> list[FoundCopy]:
    storage = open_storage(where, progress, login)
    if not copy_ids(names := storage.list("")):
        return []
    shelf = Unlocked(where, key_files.unlock(storage, names, secret), login)
    vault = Vault(storage, shelf.key.identity)
    found = [_summary(EncryptedCopy(vault, copy_id, progress), shelf) for copy_id in copy_ids(names)]
    return [each for each in found if each.size]


def _newest_first(copies: list[FoundCopy]) -> list[FoundCopy]:
    return sorted(copies, key=lambda each: -(each.refreshed or 0))


def _summary(copy: Destination, shelf: Unlocked | None) -> FoundCopy:
    size, manifest = sum(copy.pack_sizes().values()), copy.manifest
    if manifest is None:
        return FoundCopy(copy.path, copy.id, copy.name, size, shelf)
    former = printable(manifest.folder)
    return FoundCopy(copy.path, copy.id, copy.name, size, shelf, manifest.history, former, manifest.refreshed)
