"""Bringing back a folder and its whole history from a second copy, as on a new computer.

The history is built aside and appears whole, with a note that says where it came from. Until that note goes,
asking for the same recovery again carries it on, although the folder is no longer empty.
"""

import itertools
import os
import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from timemachine.errors import AlreadyProtected, Ambiguous, BadInput, NotFound, StorageFailed
from timemachine.history.history import new_id
from timemachine.model import Snapshot, Untouched
from timemachine.second_copy import rebuild
from timemachine.second_copy.config import CopyConfig, write_link
from timemachine.second_copy.destination import CopyDirectory, copies_in, copy_errors, is_copy, portable_name
from timemachine.service import checking
from timemachine.service.checking import Problem
from timemachine.service.library import Library, free_space
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.registry import FolderRegistration
from timemachine.store.pack_folder import Soundness
from timemachine.store.records import Place
from timemachine.store.store import StorageErrors
from timemachine.system import durable, files, places
from timemachine.system.display import printable, size_text
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.path_case import real_path
from timemachine.system.progress import Progress

_NOTE = "recovering"


@dataclass(frozen=True)
class FoundCopy:
    path: Path
    id: str
    name: str
    size: int
    history: str = ""  # its id; this and the next two are unknown if the manifest is lost
    former_place: str = ""
    refreshed: int | None = None


@dataclass(frozen=True)
class Recovered:
    folder: ProtectedFolder
    snapshot: Snapshot  # what the folder was rebuilt from
    files: int
    snapshots: int
    left: list[Untouched]
    problems: list[Problem]

    @property
    def verified(self) -> bool:
        return not any(left.missed for left in self.left)


def find_copies(place: Path) -> list[FoundCopy]:
    """The most recently refreshed first. Raises if there is none."""
    place = real_path(place)
    with copy_errors(place):
        found = [each for each in map(_summary, copies_in(place)) if each.size]
    if found:
        return sorted(found, key=lambda each: -(each.refreshed or 0))
    if os.path.lexists(place):
        message = _("There is no second copy in {place}. Choose the drive or folder that was chosen for it.")
    else:
        message = _("{place} does not exist. Check the name, or connect its drive.")
    raise NotFound(message.format(place=printable(str(place))))


def choose(copies: list[FoundCopy], name: str | None) -> FoundCopy:
    """By the folder's name or former place, or the copy's id. Of one folder's copies, the newest."""
    wanted = printable(name or "").casefold()
    matches = [
        each
        for each in copies
        if name is None
        or (wanted and wanted in (each.name.casefold(), each.former_place.casefold(), each.id))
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


def suggest_target(library: Library, copy: FoundCopy, parent: Path) -> Path:
    """The folder's own name in `parent`, with a number if that is taken."""
    parent, listings = real_path(parent), library.listings()
    name = portable_name(copy.name)
    names = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
    in_use = {each.folder for each in listings if each.protected and each.history.exists()}
    return next(
        target
        for target in map(parent.joinpath, names)
        if _interrupted(listings, copy, target) or not (os.path.lexists(target) or target in in_use)
    )


def recover(library: Library, copy: FoundCopy, target: Path, progress: Progress) -> Recovered:
    """Can be cancelled until the first file is written."""
    target = real_path(target)
    with ExitStack() as held:
        with StorageErrors(places.data_folder()):
            lock = Lock(places.make_private(places.data_folder()) / "recover.lock")
            held.callback(lock.release)
            lock.acquire(progress.stop_if_cancelled)
        listing = _interrupted(library.listings(), copy, target) or _bring_history(
            library, copy, target, progress
        )
        return _bring_folder(library, library.enlist(listing), copy, progress)


def _summary(copy: CopyDirectory) -> FoundCopy:
    size, manifest = sum(copy.pack_sizes().values()), copy.manifest
    if manifest is None:
        return FoundCopy(copy.path, copy.id, copy.name, size)
    former = printable(manifest.folder)
    return FoundCopy(copy.path, copy.id, copy.name, size, manifest.history, former, manifest.refreshed)


def _note(history: Path, copy: FoundCopy, worst: Soundness) -> Path:
    """An empty file, so that it is never half-written."""
    return history / f"{_NOTE}-{copy.id}-{worst.name.lower()}"


def _noted(history: Path, copy: FoundCopy) -> list[Soundness]:
    return [each for each in Soundness if os.path.exists(_note(history, copy, each))]


def _interrupted(
    listings: list[FolderRegistration], copy: FoundCopy, target: Path
) -> FolderRegistration | None:
    return next((each for each in listings if each.folder == target and _noted(each.history, copy)), None)


def _bring_history(library: Library, copy: FoundCopy, target: Path, progress: Progress) -> FolderRegistration:
    listings, home = library.listings(), library.usual_home
    # Listed here for this very folder, but deleted with the app's data: the recovered one takes its place.
    lost = [
        each
        for each in listings
        if each.folder == target and each.history.parent == home and not os.path.lexists(each.history)
    ]
    _require_vacant(target, [each for each in listings if each not in lost])
    _require_room(home, copy.size)
    is_taken = any(each.id == copy.history for each in listings) or os.path.lexists(home / copy.history)
    history_id = lost[0].id if lost else copy.history if copy.history and not is_taken else new_id()
    listing, unfinished = FolderRegistration(target, home / history_id, protected=False), home / _NOTE
    place = Place(files.encode_name(str(target)), 0, 0, protected=False)
    with copy_errors(copy.path):
        source = CopyDirectory(copy.path)
    try:
        with StorageErrors(home):
            if unfinished.exists():  # from a crash
                shutil.rmtree(unfinished)
        worst, size = rebuild.rebuild_history(source, unfinished, place, progress)
        _require_room(target, size)
        progress.stop_if_cancelled()
        # Never ours to write to, but whoever deletes something for good should hear that it is there too.
        write_link(unfinished, CopyConfig(copy.id, files.encode_name(str(copy.path)), (), stopped=True))
        with StorageErrors(home):
            files.create_new(_note(unfinished, copy, worst)).close()
            durable.flush_folder(unfinished)
            library.enlist(listing).close()  # it may still have the lost history open
            files.rename_folder(unfinished, listing.history)
            durable.flush_folder(home)
    except BaseException:
        shutil.rmtree(unfinished, ignore_errors=True)  # must not hide why; the next try removes what stays
        raise
    return listing


def _bring_folder(
    library: Library, folder: ProtectedFolder, copy: FoundCopy, progress: Progress
) -> Recovered:
    history, problems = folder.history, []
    worst = _noted(history.store.path, copy)[0]
    if worst is Soundness.WHOLE:  # every pack has just been read
        history.store.condition.note_check(ok=True, repaired=False)
    else:
        problems = checking.check(folder, Progress(), repair=True).problems
    if worst is Soundness.BROKEN:  # no check can tell of snapshots that it never saw
        message = _(
            "Part of the second copy is damaged or missing. All that could be read is recovered, "
            "but the newest changes may not be among it."
        )
        problems = [Problem(message), *problems]
    snapshot = rebuild.newest_snapshot(history, copy.path)
    try:
        left = rebuild.write_folder(history, snapshot, progress)
    except OSError as error:
        message = _(
            "{folder} could not be written ({cause}). Deal with that and recover again, or choose another."
        )
        raise StorageFailed(
            message.format(folder=printable(str(folder.path)), cause=files.explain(error))
        ) from error
    library.relocate(folder, folder.path)  # which protects it
    present = folder.save(Progress()).snapshot.root.files
    with history.store.errors:
        os.unlink(_note(history.store.path, copy, worst))
        durable.flush_folder(history.store.path)
    return Recovered(folder, snapshot, present, len(folder.log_all()), left, problems)


def _require_vacant(target: Path, listings: list[FolderRegistration]) -> None:
    shown = printable(str(target))
    try:
        is_taken = os.path.lexists(target) and (not target.is_dir() or bool(os.listdir(target)))
    except OSError as error:
        message = _(
            "{folder} cannot be opened ({cause}). Give this app permission, or choose another folder."
        )
        raise BadInput(message.format(folder=shown, cause=files.explain(error))) from error
    if is_taken:
        message = _("{place} already exists and is not an empty folder. Choose a new or empty folder.")
        raise BadInput(message.format(place=shown))
    if not os.path.isdir(next(each for each in target.parents if os.path.lexists(each))):
        raise BadInput(_("{folder} would be inside a file. Choose another place.").format(folder=shown))
    own = (*places.own_folders(), *(each.history for each in listings))
    if any(map(target.is_relative_to, own)) or any(map(is_copy, target.parents)):
        message = _(
            "{folder} is inside a second copy or this app’s own data. Choose a place for your own files."
        )
        raise BadInput(message.format(folder=shown))
    for each in listings:
        if each.protected and target.is_relative_to(each.folder):
            message = _("{folder} already has a history on this computer. Recover to a place outside it.")
            raise AlreadyProtected(message.format(folder=printable(str(each.folder))))


def _require_room(place: Path, size: int) -> None:
    if size > (free := free_space(place)):
        message = _(
            "There is not enough room in {place}: {size} is needed, and {free} is free. Free some space."
        )
        raise StorageFailed(
            message.format(place=printable(str(place)), size=size_text(size), free=size_text(free))
        )
