"""Recovering a folder from a second copy, as on a new computer, and putting it on the list of folders."""

import itertools
import os
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from timemachine.check.losses import Problem
from timemachine.errors import AlreadyProtected, BadInput, StorageFailed
from timemachine.history.history import new_id
from timemachine.model import Snapshot, Untouched
from timemachine.second_copy import rebuild
from timemachine.second_copy.destination.plain import portable_name
from timemachine.second_copy.discovery import FoundCopy
from timemachine.second_copy.place import is_inside_copy
from timemachine.service.library import Library
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.registry import FolderRegistration
from timemachine.system import files, places
from timemachine.system.display import printable
from timemachine.system.durable import StorageErrors
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.path_case import real_path
from timemachine.system.progress import Progress


@dataclass(frozen=True)
class Recovered:
    """The result of a recovery."""

    folder: ProtectedFolder
    snapshot: Snapshot  # what the folder was rebuilt from
    files: int
    snapshots: int
    left: list[Untouched]
    problems: list[Problem]

    @property
    def verified(self) -> bool:
        return not any(left.missed for left in self.left)


def suggest_target(library: Library, copy: FoundCopy, parent: Path) -> Path:
    """The folder's own name in `parent`, with a number if that is taken."""
    parent, registrations = real_path(parent), library.registrations()
    name = portable_name(copy.name)
    names = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
    in_use = {each.folder for each in registrations if each.protected and each.history.exists()}
    return next(
        target
        for target in map(parent.joinpath, names)
        if _interrupted(registrations, copy, target) or not (os.path.lexists(target) or target in in_use)
    )


def recover(library: Library, copy: FoundCopy, target: Path, progress: Progress) -> Recovered:
    """Rebuild a history and its folder, and protect it. It can be cancelled until the first file is written."""
    target = real_path(target)
    with ExitStack() as held:
        with StorageErrors(places.data_folder()):
            lock = Lock(places.make_private(places.data_folder()) / "recover.lock")
            held.callback(lock.release)
            lock.acquire(progress.stop_if_cancelled)
        faults: list[Problem] = []
        if not (registration := _interrupted(library.registrations(), copy, target)):
            registration, faults = _bring_history(library, copy, target, progress)
        done = _bring_folder(library, library.enlist(registration), copy, progress)
        return replace(done, problems=faults + done.problems)


def is_here(library: Library, copy: FoundCopy) -> bool:
    """Whether that copy's folder is protected on this computer, with its history."""
    return any(
        each.id == copy.history
        and each.protected
        and each.history.exists()
        and each.folder.is_dir()
        and not rebuild.is_unfinished(each.history, copy)
        for each in library.registrations()
    )


def _interrupted(
    registrations: list[FolderRegistration], copy: FoundCopy, target: Path
) -> FolderRegistration | None:
    return next(
        (
            each
            for each in registrations
            if each.folder == target and rebuild.is_unfinished(each.history, copy)
        ),
        None,
    )


def _bring_history(
    library: Library, copy: FoundCopy, target: Path, progress: Progress
) -> tuple[FolderRegistration, list[Problem]]:
    registrations, home = library.registrations(), library.usual_home
    # Listed here for this very folder, but deleted with the app's data: the recovered one takes its place.
    lost = [
        each
        for each in registrations
        if each.folder == target and each.history.parent == home and not os.path.lexists(each.history)
    ]
    _require_vacant(target, [each for each in registrations if each not in lost])
    is_taken = any(each.id == copy.history for each in registrations) or os.path.lexists(home / copy.history)
    history_id = lost[0].id if lost else copy.history if copy.history and not is_taken else new_id()
    registration = FolderRegistration(target, home / history_id, protected=False)

    def register() -> None:
        library.enlist(registration).close()  # it may still have the lost history open

    return registration, rebuild.build_history(copy, registration.history, target, register, progress)


def _bring_folder(
    library: Library, folder: ProtectedFolder, copy: FoundCopy, progress: Progress
) -> Recovered:
    history = folder.history
    problems = rebuild.find_problems(history, copy)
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
    rebuild.note_finished(history, copy)
    return Recovered(folder, snapshot, present, len(history.log_all()), left, problems)


def _require_vacant(target: Path, registrations: list[FolderRegistration]) -> None:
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
    own = (*places.own_folders(), *(each.history for each in registrations))
    if any(map(target.is_relative_to, own)) or is_inside_copy(target):
        message = _(
            "{folder} is inside a second copy or this app’s own data. Choose a place for your own files."
        )
        raise BadInput(message.format(folder=shown))
    for each in registrations:
        if each.protected and target.is_relative_to(each.folder):
            message = _("{folder} already has a history on this computer. Recover to a place outside it.")
            raise AlreadyProtected(message.format(folder=printable(str(each.folder))))
