"""All the protected folders: finding, adding, moving and removing them."""

import os
import stat
import threading
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from timemachine.errors import (
    AlreadyProtected,
    BadInput,
    Damaged,
    NotProtected,
    StorageFailed,
    TimeMachineError,
)
from timemachine.folder.estimate import measure
from timemachine.folder.skip_rules import Rules
from timemachine.history import whereabouts
from timemachine.history.history import History, new_id, place_of
from timemachine.history.spelling import composed
from timemachine.model import FolderSettings, Place, Saved, SkipReason
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.registry import FolderRegistration, Registry
from timemachine.system import files, places
from timemachine.system.clock import Clock, system_clock
from timemachine.system.disk_space import free_space
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.log import record_failure
from timemachine.system.path_case import real_path
from timemachine.system.progress import Progress

_ROOM_FACTOR = 1.5  # a first snapshot may not compress at all, and later ones need room too
_MANY = 12  # folders; each open history takes three descriptors or more
_SPARE_BYTES = 200 * 1024 * 1024


class Estimate(Struct, frozen=True):
    """What a first snapshot would take in: files and bytes by subfolder, with "" for the rest."""

    parts: dict[str, tuple[int, int]]
    free_bytes: int

    @property
    def files(self) -> int:
        return sum(count for count, _size in self.parts.values())

    @property
    def bytes(self) -> int:
        return sum(size for _count, size in self.parts.values())

    @property
    def is_tight(self) -> bool:
        return self.bytes * _ROOM_FACTOR + _SPARE_BYTES > self.free_bytes


class Library:
    """The list of protected folders. It hands out one `ProtectedFolder` for each. Safe to share between threads."""

    def __init__(self, warn: Callable[[str], None], clock: Clock = system_clock) -> None:
        """`warn` hears of trouble that was mended, possibly on another thread."""
        self._registry = Registry(warn)
        self._clock = clock
        self._known: dict[str, ProtectedFolder] = {}
        self._listed: list[FolderRegistration] = []  # as `folders` last found it
        self._mutex = threading.Lock()

    def close(self) -> None:
        for folder in list(self._known.values()):
            folder.close()

    def folders(self) -> list[ProtectedFolder]:
        listed = self._registry.registrations()
        with self._mutex:
            is_news, self._listed = listed != self._listed, listed
            folders = [self._known_as(each) for each in listed if each.protected]
            for folder in folders if is_news else ():
                folder.list_changes += 1
                folder.is_one_of_many = len(folders) > _MANY
        return folders

    def registrations(self) -> list[FolderRegistration]:
        """Every entry of the list, with the folders that are no longer protected."""
        return self._registry.registrations()

    def reserved_places(self) -> tuple[list[Path], list[Path]]:
        """The protected folders, and the places with this app's own data. A second copy may be in none of them."""
        folders = self.folders()
        return [each.path for each in folders], [
            *places.own_folders(),
            *(each.registration.history for each in folders),
        ]

    def enlist(self, registration: FolderRegistration) -> ProtectedFolder:
        """Put a history that was made elsewhere on the list."""
        self._registry.put(registration)
        return self._folder(registration)

    @property
    def usual_home(self) -> Path:
        return self._registry.histories

    def find(self, path: Path, *, even_unprotected: bool = False) -> ProtectedFolder:
        """The innermost protected folder that holds `path`, which need not exist."""
        path = real_path(path)
        listed = self._registry.registrations()
        if not os.path.lexists(path):  # its accents may be typed another way than the disk has them
            alike = [each.folder for each in listed if _composed(path).is_relative_to(_composed(each.folder))]
            if start := max(
                alike, key=lambda each: (len(each.parts), path.is_relative_to(each)), default=None
            ):
                path = start.joinpath(*path.parts[len(start.parts) :])
        holders = [each for each in listed if path.is_relative_to(each.folder)]
        usable = [each for each in holders if each.protected or (even_unprotected and each.folder == path)]
        if usable:
            return self._folder(max(usable, key=lambda each: (len(each.folder.parts), each.protected)))
        if moved := self._moved_here(path, listed):
            return moved
        if holders:
            message = _(
                "{folder} is no longer protected, but its history was kept. Protect it again to use it."
            )
            raise NotProtected(message.format(folder=printable(str(holders[0].folder))))
        if moved := self.formerly_at(path):
            message = _("{folder} is now {place}, and protection has followed it. Name it by its new place.")
            raise NotProtected(message.format(folder=printable(str(path)), place=printable(str(moved.path))))
        message = _(
            "{folder} is not in a protected folder. "
            "Run “timemachine protect FOLDER” first, or name a protected folder with -C."
        )
        raise NotProtected(message.format(folder=printable(str(path))))

    def formerly_at(self, path: Path) -> ProtectedFolder | None:
        """The folder that protection has lately followed away from here."""
        former = ((folder, folder.former_place.get()) for folder in self.folders())
        return next(
            (folder for folder, place in former if place and real_path(path).is_relative_to(place)), None
        )

    def _moved_here(self, path: Path, listed: list[FolderRegistration]) -> ProtectedFolder | None:
        for each in listed if os.path.lexists(path) else ():
            if each.protected and (not os.path.isdir(each.folder) or real_path(each.folder) != each.folder):
                folder = self._folder(each)
                if self.follow(folder, only_to_hold=path):
                    return folder
        return None

    def follow(self, folder: ProtectedFolder, only_to_hold: Path | None = None) -> bool:
        """Relocate a folder that was renamed, or moved with a link left behind, and say whether it was."""
        old = folder.path
        try:
            new = whereabouts.new_place(folder.history)
            if new is None or new == old or (only_to_hold and not only_to_hold.is_relative_to(new)):
                return False
            self.relocate(folder, new)
        except TimeMachineError as error:  # its status says what is wrong, or that it is missing
            record_failure(f"{old} could not be followed", error)
            return False
        folder.former_place.set(str(old))
        return True

    def estimate(self, path: Path, progress: Progress) -> Estimate:
        """Measure a folder before its first snapshot. Raises if it cannot be protected."""
        path = self._protectable(path)
        rules = Rules(FolderSettings(), self._always_skipped(path))
        return Estimate(measure(str(path), rules, progress), free_space(self._registry.histories))

    def protect(
        self, path: Path, progress: Progress, *, keep_in: Path | None = None, skip: tuple[str, ...] = ()
    ) -> tuple[ProtectedFolder, Saved]:
        """Save a folder and list it as protected. One that was protected before carries on with its history."""
        from timemachine.second_copy import shared  # late: most commands start sooner

        folder, saved = self.adopt(self._protectable(path), progress, keep_in=keep_in, skip=skip)
        self.announce(folder)
        try:
            shared.join(folder.history)
        except TimeMachineError as error:  # it is protected all the same, and its watcher tries again
            record_failure(f"{folder.path} did not join the places for second copies", error)
        return folder, saved

    def adopt(
        self, path: Path, progress: Progress, *, keep_in: Path | None = None, skip: tuple[str, ...] = ()
    ) -> tuple[ProtectedFolder, Saved]:
        """Save a real path that is known to be suitable. It is not listed until `announce`."""
        with self._registry.choosing():  # or two programs could each start a history for it
            at_path = [each for each in self._registry.registrations() if each.folder == path]
            registration = max(
                at_path, key=lambda each: (each.protected, each.history.exists()), default=None
            )
            is_new = registration is None or not (registration.protected or registration.history.exists())
            if registration is None or is_new:
                registration = FolderRegistration(path, self._home_for(keep_in) / new_id(), protected=False)
                History.create(
                    registration.history, replace(_place(path), protected=False), FolderSettings(skip=skip)
                )
                self._registry.put(registration)
        folder = self._folder(registration)
        if registration.protected:
            return folder, folder.save(progress)
        try:
            self._set_place(folder, replace(_place(path), protected=False))
            saved = folder.save(progress)
        except BaseException:
            # Never a history that was there before: if it seems empty, that may be damage.
            if is_new and folder.history.tip() is None:
                self._delete_history(folder)
            raise
        return folder, saved

    def announce(self, folder: ProtectedFolder) -> None:
        """List a saved folder as protected, so that a watcher takes it up."""
        self._set_place(folder, replace(folder.history.place(), protected=True))

    def unprotect(self, folder: ProtectedFolder, *, delete_history: bool = False) -> None:
        if delete_history:
            self._delete_history(folder)
            return
        try:
            self._set_place(folder, replace(folder.history.place(), protected=False))
        except (Damaged, StorageFailed) as error:  # a history that is gone or damaged must not keep it listed
            record_failure(
                f"{folder.registration.history} could not be told that it is no longer in use", error
            )
            folder.registration = replace(folder.registration, protected=False)
            self._registry.put(folder.registration)

    def relocate(self, folder: ProtectedFolder, new: Path) -> None:
        """Point a history at the folder's new place. With the old path, it confirms the folder that is there now."""
        old, new = folder.path, self._usable(new)
        others = [each for each in self._registry.registrations() if each.id != folder.id and each.protected]
        if any(each.folder == new for each in others):
            message = _(
                "{folder} is already protected, with a history of its own. Choose the folder that was moved."
            )
            raise AlreadyProtected(message.format(folder=printable(str(new))))
        for inner in others:
            if inner.folder.is_relative_to(old) and not os.path.exists(inner.folder):
                moved_along = new / inner.folder.relative_to(old)
                if os.path.isdir(moved_along):
                    self._set_place(self._folder(inner), _place(moved_along))
        self._set_place(folder, _place(new))

    def move_history(self, folder: ProtectedFolder, keep_in: Path | None, progress: Progress) -> None:
        """Move a history to another drive or, with None, back to the usual place."""
        old, new = (
            folder.registration.history,
            self._home_for(self._usable(keep_in) if keep_in else None) / folder.id,
        )
        history = folder.history
        history.finish_move()
        if new == old:
            return
        if new.is_relative_to(folder.path) and keep_in:
            raise BadInput(
                _("A history inside its own folder would be lost with it. Choose a place outside.")
            )
        if any(new.is_relative_to(each.history) for each in self._registry.registrations()):
            raise BadInput(_("That place is inside a history. Choose another folder or drive."))
        if history.store.stored_bytes() + _SPARE_BYTES // 20 > free_space(new):
            raise BadInput(_("There is not enough room there for this history. Choose another drive."))

        def switch() -> None:
            self._registry.put(moved := replace(folder.registration, history=new))
            folder.registration = moved

        history.move(new, switch, progress)

    def _home_for(self, keep_in: Path | None) -> Path:
        return real_path(keep_in) / "Folder Time Machine" if keep_in else self._registry.histories

    def _folder(self, registration: FolderRegistration) -> ProtectedFolder:
        with self._mutex:
            return self._known_as(registration)

    def _known_as(self, registration: FolderRegistration) -> ProtectedFolder:
        if (folder := self._known.get(registration.id)) is None:
            folder = self._known[registration.id] = ProtectedFolder(
                registration, self._always_skipped, self._protected_places, self._clock
            )
        folder.registration = registration
        return folder

    def _set_place(self, folder: ProtectedFolder, place: Place) -> None:
        if folder.history.place() != place:
            folder.history.update(lambda: place)
        folder.registration = FolderRegistration(
            Path(files.decode_name(place.path)), folder.registration.history, place.protected
        )
        self._registry.put(folder.registration)

    def _delete_history(self, folder: ProtectedFolder) -> None:
        # Watchers let go of it first. It stays listed until it is gone, so that a failure can be tried again.
        try:
            self._registry.put(replace(folder.registration, protected=False))
        except StorageFailed as error:  # deleting may be the very way to get room on a full disk
            record_failure("The list of folders could not be changed before a history was deleted", error)
        folder.delete_history()
        self._registry.drop(folder.id)

    def _protected_places(self) -> list[Path]:
        return [each.folder for each in self._registry.registrations() if each.protected]

    def _always_skipped(self, root: Path) -> dict[str, SkipReason]:
        registrations = self._registry.registrations()
        found = {each.folder: SkipReason.OWN_HISTORY for each in registrations if each.protected}
        own = [*places.own_folders(), *(each.history for each in registrations)]
        found |= dict.fromkeys(own, SkipReason.APP_DATA)
        return {
            path.relative_to(root).as_posix(): why
            for path, why in found.items()
            if root.name.lower() in str(path).lower() and root in path.parents  # `parents` is slow
        }

    def _usable(self, path: Path) -> Path:
        path = real_path(path)
        shown = printable(str(path))
        try:
            if not stat.S_ISDIR(os.stat(path).st_mode):  # Windows has its own words for registration a file
                raise NotADirectoryError
            os.scandir(files.long_path(path)).close()
        except FileNotFoundError:
            raise BadInput(
                _("{folder} does not exist. Check the name, or connect its drive.").format(folder=shown)
            ) from None
        except NotADirectoryError:
            raise BadInput(
                _("{folder} is a file, not a folder. Choose the folder that holds it.").format(folder=shown)
            ) from None
        except OSError as error:
            message = _(
                "{folder} cannot be opened ({cause}). Give this app permission, or choose another folder."
            )
            raise BadInput(message.format(folder=shown, cause=files.explain(error))) from error
        return path

    def _protectable(self, path: Path) -> Path:
        path = self._usable(path)
        self._moved_here(path, self._registry.registrations())  # or it would get a second history
        registrations = self._registry.registrations()
        if any(each.folder == path for each in registrations if each.protected):
            return path
        if any(
            path.is_relative_to(own)
            for own in (*places.own_folders(), *(each.history for each in registrations))
        ):
            message = _("{folder} is where this app keeps its own data. Choose a folder with your files.")
            raise BadInput(message.format(folder=printable(str(path))))
        if any(each.folder == path for each in registrations):
            return path
        for each in registrations:
            if each.protected and each.folder in path.parents:
                message = _("{folder} is already protected, as part of {outer}. Look for its history there.")
                raise AlreadyProtected(
                    message.format(folder=printable(str(path)), outer=printable(str(each.folder)))
                )
        return path


def _composed(path: Path) -> Path:
    return Path(composed(str(path)))


def _place(folder: Path) -> Place:
    try:
        return place_of(folder)
    except OSError as error:
        message = _("{folder} cannot be opened ({cause}). Check that it is still there, then try again.")
        raise BadInput(message.format(folder=printable(str(folder)), cause=files.explain(error))) from error
