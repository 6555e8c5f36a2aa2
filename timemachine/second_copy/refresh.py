"""A folder's second copy: setting it up, refreshing it, and saying how it stands."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from timemachine.errors import BadInput, Cancelled, NotFound, StorageFailed, TimeMachineError, Unavailable
from timemachine.second_copy.config import (
    CopyConfig,
    LinkDamaged,
    active_link,
    connected_copy,
    locate,
    not_connected,
    read_link,
    with_new_mark,
    write_link,
)
from timemachine.second_copy.destination import (
    CopyDirectory,
    Manifest,
    chosen_place,
    copies_in,
    copy_errors,
    is_copy,
    shelf_in,
)
from timemachine.second_copy.mirror import Mirror, leaving, strays
from timemachine.service import checking
from timemachine.service.library import Library
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.second_copy_repair import CopyRepairer
from timemachine.store.pack_folder import Soundness, soundness_of
from timemachine.store.store import Store
from timemachine.system import files, places
from timemachine.system.clock import SECOND, local_time
from timemachine.system.desktop.cloud_sync import sync_service
from timemachine.system.display import printable
from timemachine.system.files.drives import drive_of
from timemachine.system.language import _
from timemachine.system.locks import Lock, is_locked
from timemachine.system.log import record_failure
from timemachine.system.path_case import real_path
from timemachine.system.progress import Progress

_DAY = 24 * 3600 * SECOND
_VERIFY_EVERY = 30 * _DAY
_OVERDUE_AFTER = 14 * _DAY
_READ_IN_A_MOMENT = 200 * 1024 * 1024
_LOCK = "second-copy.lock"


class CopyInfo(Struct, frozen=True):
    path: Path
    refreshed: int | None
    is_connected: bool
    is_current: bool  # it holds everything that the history does
    problem: str = ""  # what the user has to act on

    @property
    def place(self) -> Path:
        return chosen_place(self.path)


class Refreshed(Struct, frozen=True):
    path: Path
    time: int
    copied_bytes: int
    remarks: list[str]


def probe_state(folder: ProtectedFolder) -> CopyInfo | None:
    """Looks for the drive, which may be slow."""
    try:
        link = active_link(folder.listing.history)
    except LinkDamaged as error:  # the status tells of it
        record_failure(f"The second copy of {folder.path} is not known", error)
        return None
    if link is None:
        return None
    try:
        return _info(folder, replace(_at(link, locate(link)), was_connected=True))
    except Unavailable:
        return _info(folder, replace(link, was_connected=False))
    except TimeMachineError as error:
        return _info(folder, replace(link, problem=str(error)))


def last_known_state(folder: ProtectedFolder) -> tuple[CopyInfo | None, str]:
    """The copy as last seen, and its problem. For the status, which must never wait for a sleeping drive."""
    try:
        link = active_link(folder.listing.history)
    except LinkDamaged as error:
        return None, str(error)
    info = _info(folder, link) if link else None
    return info, info.problem if info else ""


def not_encrypted() -> str:
    return _("The second copy is not encrypted: anyone who can open that place can read your files.")


def where_deleted_bytes_remain(folder: ProtectedFolder) -> list[str]:
    """For someone who deletes from the history. It asks no drive."""
    try:
        link = read_link(folder.listing.history)
    except LinkDamaged:  # the status tells of it
        return [
            _("The second copy keeps it too, and is not being refreshed. Delete that copy to be rid of it.")
        ]
    if link is None:
        return []
    remains = []
    if not link.stopped:
        message = _("The second copy in {place} keeps it until its next refresh.")
        remains.append(message.format(place=printable(str(chosen_place(link.path)))))
        if service := sync_service(link.path):
            remains.append(
                _("After that, {service} may keep it among its deleted files.").format(service=service)
            )
    message = _(
        "The second copy in {place} is no longer refreshed, and may keep it until you delete that copy."
    )
    earlier = link.known if link.stopped else link.former
    return remains + [message.format(place=printable(str(each.path))) for each in earlier]


def set_up(library: Library, folder: ProtectedFolder, place: Path, progress: Progress) -> list[str]:
    """Takes up this installation's copy in `place`, or starts an empty one. Returns what the user should know."""
    place, history = real_path(place), folder.listing.history
    with _turn(folder, progress), copy_errors(place):
        try:
            old = read_link(history)
        except LinkDamaged as error:  # this is how it is mended
            record_failure(f"The second copy of {folder.path} is set up anew", error)
            old = None
        known = old.known if old else ()
        ours = [(each, copy) for copy in copies_in(place) for each in known if each.owns(copy)]
        _require_outside_folders(library, ours[0][1].path if ours else shelf_in(place), place)
        if ours:
            marks, copy = ours[0][0].marks, ours[0][1]
        else:
            _require_usable(folder, place, old)
            copy = CopyDirectory.create(place, folder.name)
            marks = with_new_mark((), copy)
        if old and old.id == copy.id:
            link = replace(old, stopped=False)
        else:
            link = CopyConfig(
                copy.id, b"", marks, refreshed=copy.manifest.refreshed if copy.manifest else None
            )
        write_link(
            history, replace(_at(link, copy), former=tuple(each for each in known if each.id != copy.id))
        )
        remarks = [not_encrypted()]
        if _is_on_same_drive(folder, copy.path) and not sync_service(copy.path):
            remarks.append(
                _(
                    "It is on the same drive as the folder or its history, so it will not survive the loss of "
                    "that drive. Another drive is safer."
                )
            )
        if old and old.id != copy.id and old.refreshed:
            message = _("The earlier second copy in {place} is no longer refreshed. Delete it if you wish.")
            remarks.append(message.format(place=printable(str(old.path))))
        return remarks


def stop(folder: ProtectedFolder, progress: Progress) -> Path | None:
    """What was copied stays, at the path returned, and can still be recovered from."""
    with _turn(folder, progress):
        try:
            link = _required_link(folder)
        except LinkDamaged:
            write_link(folder.listing.history, None)
            return None
        write_link(folder.listing.history, replace(link, stopped=True))
        return link.path


def refresh(folder: ProtectedFolder, progress: Progress, *, verify: bool = False) -> Refreshed:
    """For someone who asks. A small copy is read through in any case."""
    return _refresh(folder, progress, verify or folder.history.store.stored_bytes() < _READ_IN_A_MOMENT)


def refresh_if_due(folder: ProtectedFolder, progress: Progress) -> None:
    """Leaves the drive asleep while there is nothing to do."""
    link = active_link(folder.listing.history)
    if link is None or is_locked(folder.listing.history / _LOCK):
        return
    is_level = link.revision == folder.revision() and link.was_connected and not link.problem
    if not is_level or _is_verifying_due(folder, link):
        _refresh(folder, progress, thorough=False)


def _refresh(folder: ProtectedFolder, progress: Progress, thorough: bool) -> Refreshed:
    with _turn(folder, progress):
        link = _required_link(folder)
        try:
            copy = connected_copy(link)
            with copy_errors(copy.path):
                return _mirror(
                    folder, _at(link, copy), copy, progress, thorough or _is_verifying_due(folder, link)
                )
        except Cancelled:
            raise
        except TimeMachineError as error:
            # A drive that is pulled out part-way is no more of a problem than one that was never there.
            is_away = isinstance(error, Unavailable) or not is_copy(_required_link(folder).path)
            _note(folder, was_connected=not is_away, problem="" if is_away else str(error))
            raise


def _mirror(
    folder: ProtectedFolder, link: CopyConfig, copy: CopyDirectory, progress: Progress, thorough: bool
) -> Refreshed:
    history, remarks = folder.history, []
    if copy.path.is_relative_to(folder.path):  # the folder has moved around it
        raise _inside_folder(copy.path, folder.path)
    # Noted before the manifest has it, so that a crash never makes our own refresh look like another's.
    link = replace(link, marks=with_new_mark(link.marks, copy), was_connected=True)
    write_link(history.store.path, link)
    if _may_hold_what_is_lost(history.store, copy):
        spare = CopyRepairer(history, progress)
        report = checking.check(folder, progress, repair=True, spare=spare)
        if spare.trouble and not report.ok:
            raise StorageFailed(spare.trouble)
        remarks += report.repaired
    mirror = Mirror(history.store, copy, progress, thorough=thorough)
    level, now = mirror.add_packs(), history.clock()
    shown = printable(str(folder.path))
    copy.write_manifest(
        Manifest(link.id, link.marks[-1], folder.id, folder.name, shown, now, mirror.verified)
    )
    mirror.remove_retired(level)
    verified = now if thorough else link.verified
    write_link(
        history.store.path,
        replace(link, refreshed=now, verified=verified, revision=level.revision, problem=""),
    )
    if mirror.mended:
        remarks.append(
            _("Part of the second copy was damaged or missing, and was copied again. Check its drive.")
        )
    return Refreshed(copy.path, now, mirror.copied_bytes, remarks)


def _may_hold_what_is_lost(store: Store, copy: CopyDirectory) -> bool:
    """Then the history takes it back first: a pack that is about to leave the copy may be the last to have it."""
    if any(soundness_of(copy.pack(name)) is Soundness.WHOLE for name in strays(store, copy)):
        return True
    condition = store.condition
    is_in_doubt = condition.has_losses() or condition.needs_repair() or condition.last_checked() is None
    return is_in_doubt and bool(leaving(store, copy))


def _note(folder: ProtectedFolder, *, was_connected: bool, problem: str) -> None:
    try:
        link = _required_link(folder)
        if (link.was_connected, link.problem) != (was_connected, problem):
            write_link(folder.listing.history, replace(link, was_connected=was_connected, problem=problem))
    except TimeMachineError as error:  # must not hide the failure that was to be noted
        record_failure(f"A failure of the second copy of {folder.path} could not be noted", error)


def _info(folder: ProtectedFolder, link: CopyConfig) -> CopyInfo:
    is_current, problem = link.revision == folder.revision(), link.problem
    is_overdue = link.refreshed is None or folder.history.clock() - link.refreshed > _OVERDUE_AFTER
    if is_overdue and not (is_current or link.was_connected):
        if link.refreshed is None:
            problem = _(
                "The second copy in {place} is not complete yet. Connect its drive, and it carries on."
            )
        else:
            problem = _(
                "The second copy in {place} has no changes since {date}. Connect its drive to refresh it."
            )
        date = f"{local_time(link.refreshed or 0):%Y-%m-%d}"
        problem = problem.format(place=printable(str(link.path)), date=date)
    return CopyInfo(link.path, link.refreshed, link.was_connected, is_current, problem)


def _is_verifying_due(folder: ProtectedFolder, link: CopyConfig) -> bool:
    return abs(folder.history.clock() - link.verified) > _VERIFY_EVERY


def _at(link: CopyConfig, copy: CopyDirectory) -> CopyConfig:
    with copy_errors(copy.path):
        path, drive = (files.encode_name(str(each)) for each in (copy.path, drive_of(copy.path)))
        return replace(link, stored_path=path, stored_drive=drive, volume=files.volume_id(copy.path))


def _required_link(folder: ProtectedFolder) -> CopyConfig:
    if link := active_link(folder.listing.history):
        return link
    message = _("{folder} has no second copy. Run “timemachine copy --to DIR” to start one.")
    raise NotFound(message.format(folder=folder.name))


def _is_on_same_drive(folder: ProtectedFolder, path: Path) -> bool:
    return files.volume_id(path) in (folder.history.place().volume, files.volume_id(folder.listing.history))


def _require_outside_folders(library: Library, destination: Path, place: Path) -> None:
    folders = library.folders()
    for each in folders:
        if destination.is_relative_to(each.path):
            raise _inside_folder(place, each.path)
    if any(
        map(destination.is_relative_to, (*places.own_folders(), *(each.listing.history for each in folders)))
    ):
        message = _("{place} is where this app keeps its own data. Choose a place on another drive.")
        raise BadInput(message.format(place=printable(str(place))))


def _inside_folder(place: Path, folder: Path) -> BadInput:
    message = _(
        "{place} is inside the protected folder {folder}, so a second copy there would be lost with it. "
        "Choose a place outside it, best on another drive."
    )
    return BadInput(message.format(place=printable(str(place)), folder=printable(str(folder))))


def _require_usable(folder: ProtectedFolder, place: Path, old: CopyConfig | None) -> None:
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


@contextmanager
def _turn(folder: ProtectedFolder, progress: Progress) -> Iterator[None]:
    """The lock is the history's: the copy itself has none, since a synced folder could not keep one."""
    store = folder.history.store
    lock = Lock(store.path / _LOCK)
    try:
        with store.errors:
            lock.acquire(progress.stop_if_cancelled)
        yield
    finally:
        lock.release()
