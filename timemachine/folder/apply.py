"""The one piece of code that changes a user's files.

Every new file is first written under a temporary name and flushed. Only then is anything renamed or removed,
and only after looking once more that it is still exactly what the plan expects. Where the drive cannot hold
all the new files beside the old ones, or very many are only added, that is done in batches.
"""

import errno
import itertools
import os
import stat
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from typing import TypeVarTuple

from timemachine.errors import Damaged
from timemachine.folder import databases, new_files, room, stable_read
from timemachine.folder.new_files import OTHERS, ask_for_mode, set_time
from timemachine.folder.room import needs_writing
from timemachine.folder.safe_paths import Locations, Refused, check_name, inside
from timemachine.folder.skip_rules import OUR_TEMPORARY_FILE, is_file_managers
from timemachine.folder.stable_read import Stamp
from timemachine.model import (
    Entry,
    EntryKind,
    Step,
    Untouched,
    UntouchedReason,
    ancestors,
    join,
    name_of,
    parent_of,
)
from timemachine.system import durable, files, path_case
from timemachine.system.files import tags
from timemachine.system.progress import Progress

Ts = TypeVarTuple("Ts")
# Gives, in any order, each id's place in the list and that file's pieces, which raise if they are wrong.
ReadFiles = Callable[[Sequence[bytes]], Generator[tuple[int, Iterable[bytes]], None, None]]
# What the plan expects at the paths of a database and its journals, or of a package's parts.
Group = Mapping[str, Entry | None]
_TAKES_DESCRIPTORS = {os.utime, os.chmod} <= os.supports_fd


def is_our_temporary_file(path: str, owner: str) -> bool:
    match = OUR_TEMPORARY_FILE.fullmatch(name_of(path))
    return match is not None and owner.startswith(match[1])


class PlanApplier:
    """Carries out a plan's steps in the user's folder, and records in `left` whatever it could not do."""

    def __init__(
        self,
        root: str,
        owner: str,
        read: ReadFiles,
        trusted_stamps: Mapping[str, Stamp],
        progress: Progress,
    ) -> None:
        """`owner` is the history's id: it marks our temporary files."""
        self._root = root
        self._locations = Locations(root, trusted_stamps)
        self._owner = owner[:6]
        self._read = read
        self._progress = progress
        # Counted, since among 100,000 random names of this length two are likely to be the same.
        self._serials = itertools.count(int.from_bytes(os.urandom(4)))
        self._staged: dict[str, str] = {}
        self._touched: set[str] = set()
        self._new_folders: dict[str, int] = {}  # with their permissions
        self._groups: dict[str, Group] = {}  # by each of their paths
        self._groups_checked: set[int] = set()
        self._groups_left: set[int] = set()
        self._stand_ins: dict[str, str] = {}  # for each new folder, the one in which its files wait
        self._shields: dict[str, int] = {}
        self._unwanted_folders: set[str] = set()
        self.left: dict[str, Untouched] = {}
        self.without_tags: list[Untouched] = []
        self.held_modes: dict[str, int] = {}  # where the disk could not hold the permissions asked for
        self.respelled: set[str] = set()  # unwanted folders that became wanted ones, by their old spelling

    def apply(
        self,
        steps: list[Step],
        unwanted_folders: Collection[str] = (),
        together: Collection[Group] = (),
        make_root: Callable[[], None] = lambda: None,
    ) -> None:
        """`steps` list each folder before its contents. What cannot be done ends up in `left`.

        `unwanted_folders` stay only for the skipped files in them. The files of each group in `together` change
        only if all of them can. Raises NoRoom, before any change and before `make_root`, if the drive is too small.
        """
        batches = room.in_batches(self._root, steps, together)
        make_root()
        self._new_folders = {
            step.path: step.after.mode
            for step in steps
            if step.after and step.after.is_folder and not _is_folder(step.before)
        }
        self._unwanted_folders = set(unwanted_folders)
        self._groups = {path: group for group in together for path in group}
        with ExitStack() as afterwards:
            afterwards.callback(self._close_folders, steps)
            afterwards.callback(self._discard_staged)
            self._each(self._open_up, (step for step in steps if _is_folder(step.before)))
            for batch in batches:
                self._stage([step for step in batch if needs_writing(step)])
                self._each(self._check_group, (step for step in batch if step.path in self._groups))
                self._each(self._remove, (step for step in reversed(batch) if _needs_removing(step)))
                self._each(self._put_in_place, (step for step in batch if step.after))
                self._discard_staged()
        self._flush_folders()

    def sweep(self, paths: Iterable[str]) -> None:
        """Remove temporary files that a crash of ours left behind. One that will not go ends up in `left`."""
        for path in paths:
            assert is_our_temporary_file(path, self._owner)
            self._attempt(path, self._remove_leftover, path)
        self._flush_folders()

    def _remove_leftover(self, path: str) -> None:
        files.remove(self._locations.of(path))
        self._touched.add(parent_of(path))

    def _each(self, do: Callable[[Step], None], steps: Iterable[Step]) -> None:
        for step in steps:
            if step.path in self.left:
                continue
            if self._groups_left and id(self._groups.get(step.path)) in self._groups_left:
                self.left[step.path] = Untouched(step.path, UntouchedReason.WITH_DATABASE, missed=True)
            else:
                self._attempt(step.path, do, step)

    def _attempt(self, path: str, do: Callable[[*Ts], None], *arguments: *Ts) -> None:
        detail = ""
        try:
            do(*arguments)
            return
        except Refused as refusal:
            reason = refusal.reason
        except Damaged:
            reason = UntouchedReason.DAMAGED
        except stable_read.KeepsChanging:
            reason = UntouchedReason.CHANGED_MEANWHILE
        except FileExistsError:
            reason = UntouchedReason.IN_THE_WAY
        except OSError as error:
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            reason = UntouchedReason.NO_ROOM if is_full else UntouchedReason.CANNOT_CHANGE
            detail = files.explain(error)
        self.left.setdefault(path, Untouched(path, reason, missed=True, detail=detail))
        if path in self._groups:
            self._groups_left.add(id(self._groups[path]))

    def _open_up(self, step: Step) -> None:
        """Makes a folder that is itself to change writable, and as private as it will be, before anything is in it."""
        assert step.before
        closing_to = OTHERS & ~step.after.mode if step.after and step.after.is_folder else 0
        if (meanwhile := step.before.mode & ~closing_to | stat.S_IRWXU) != step.before.mode:
            ask_for_mode(self._locations.folder(step.path), meanwhile, is_ours=False)

    def _check_group(self, step: Step) -> None:
        """Looks at all of a group's files once more, before the first of them changes."""
        if step.before and not step.before.is_folder:
            self._locations.unchanged(step)
        if id(group := self._groups[step.path]) in self._groups_checked:
            return
        self._groups_checked.add(id(group))
        for path, expected in group.items():
            is_new = expected is None and os.path.lexists(self._locations.unchecked(path))
            if is_new and not path.endswith(databases.SHARED_INDEX):
                raise Refused(UntouchedReason.CHANGED_MEANWHILE)

    def _stage(self, steps: list[Step]) -> None:
        steps = [step for step in steps if step.path not in self.left]
        written = [step for step in steps if _kind(step.after) is EntryKind.FILE]
        with (
            closing(self._read([step.after.ref for step in written if step.after])) as contents,
            closing(durable.FlushBatch(len(steps))) as batch,
        ):
            links = (step for step in steps if _kind(step.after) is EntryKind.LINK)
            self._each(lambda step: self._make_temporary(step, self._write_link), links)
            for place, pieces in contents:
                self._attempt(
                    written[place].path, self._make_temporary, written[place], self._write_file, pieces, batch
                )
            batch.finish()

    def _make_temporary(self, step: Step, write: Callable[[Step, str, *Ts], None], *arguments: *Ts) -> None:
        check_name(step.path)
        folder = self._nearest_there(parent_of(step.path))
        temporary = self._temporary_in(folder)
        self._touched.add(folder)
        self._staged[step.path] = temporary
        try:
            write(step, temporary, *arguments)
        except BaseException:
            if os.path.lexists(temporary):
                files.remove(temporary)  # at once: on a full disk the next file needs the room
            del self._staged[step.path]
            raise
        self._progress.files += 1

    def _temporary_in(self, folder: str) -> str:
        name = f".tm-{self._owner}-{next(self._serials) % 2**32:08x}.tmp"
        return inside(self._locations.folder(folder), name)

    def _shielded_bits(self, path: str) -> int:
        """The permissions that a file must not have while it waits outside the private folder that will hold it."""
        if (folder := parent_of(path)) not in self._new_folders:
            return 0
        if folder not in self._shields:
            mode = self._new_folders[folder]
            # Shut to others means the group too: that of the folder in which it waits may be another.
            own = OTHERS if not mode & stat.S_IXOTH else 0 if mode & stat.S_IXGRP else stat.S_IRWXG
            self._shields[folder] = own | self._shielded_bits(folder)
        return self._shields[folder]

    def _nearest_there(self, folder: str) -> str:
        if folder in self._new_folders and folder not in self._stand_ins:
            self._stand_ins[folder] = self._nearest_there(parent_of(folder))
        return self._stand_ins.get(folder, folder)

    def _write_link(self, step: Step, temporary: str) -> None:
        assert step.after
        target = files.decode_name(step.after.ref)
        files.make_link(target, temporary, self._leads_to_folder(step.path, target))

    def _leads_to_folder(self, path: str, target: str) -> bool:
        """Whether a link's target is a folder, even one that is yet to be made. Windows has to be told."""
        within = os.path.normpath(os.path.join(parent_of(path), target)).replace(os.sep, "/")
        location = os.path.join(os.path.dirname(self._locations.unchecked(path)), target)
        return within in self._new_folders or os.path.isdir(os.path.normpath(location))

    def _write_file(
        self, step: Step, temporary: str, pieces: Iterable[bytes], batch: durable.FlushBatch
    ) -> None:
        assert step.after
        mode = step.after.mode & ~self._shielded_bits(step.path)
        with files.create_new(temporary) as file:
            new_files.fill(file, step.after, pieces, self._progress)
            if step.before and step.before.kind is EntryKind.FILE:
                try:
                    files.carry_over_attributes(self._locations.of(step.path), temporary)
                except FileNotFoundError:
                    raise Refused(UntouchedReason.CHANGED_MEANWHILE) from None
            self._tag(step, temporary)
            opened = file.fileno() if _TAKES_DESCRIPTORS else temporary
            set_time(opened, step.after.mtime)
            ask_for_mode(opened, mode, is_ours=True)
            batch.add(file.fileno())
        status = os.lstat(temporary)
        self._note_mode(step.path, status, mode)
        # Windows and network drives may stamp a file once more as it is closed.
        if status.st_mtime_ns != step.after.mtime:
            set_time(temporary, step.after.mtime)

    def _tag(self, step: Step, location: str) -> None:
        """Gives back the saved tags. A file keeps those that it has got since, such as the mark of a download."""
        assert step.after
        kept = step.before.tags if step.before and step.before.kind is step.after.kind else ()
        if (kept or step.after.tags) and tags.write(location, dict(kept + step.after.tags).items()):
            self.without_tags.append(Untouched(step.path, UntouchedReason.WITHOUT_TAGS))

    def _remove(self, step: Step) -> None:
        if _is_folder(step.before):
            self._remove_folder(step.path)
        else:
            files.remove(self._locations.unchanged(step), lambda: self._locations.unchanged(step))
        self._touched.add(parent_of(step.path))

    def _remove_folder(self, path: str) -> None:
        """Removes a folder that is empty but for what a file manager has left in it."""
        location = self._locations.folder(path)
        names = os.listdir(location)
        if all(is_file_managers(name) and join(path, name) not in self.left for name in names):
            for name in names:
                files.remove(inside(location, name))
        files.remove_folder(location)

    def _put_in_place(self, step: Step) -> None:
        assert step.after
        if self.left and any(
            each in self._new_folders and each in self.left for each in ancestors(step.path)
        ):
            raise Refused(UntouchedReason.IN_THE_WAY)
        if step.path in self._new_folders:
            self._make_folder(step)
        elif step.path in self._staged:
            if step.after.mode & self._shielded_bits(step.path):
                self._unshield(step.path, step.after.mode)
            if step.before is None or step.before.is_folder:
                files.rename_new(self._staged[step.path], self._locations.of(step.path))
            else:
                files.replace(
                    self._staged[step.path],
                    self._locations.unchanged(step),
                    lambda: self._locations.unchanged(step),
                )
            del self._staged[step.path]
        elif step.after.kind is EntryKind.FILE:
            self._set_mode(step.path, self._locations.unchanged(step), step.after.mode)
        self._touched.add(parent_of(step.path))

    def _unshield(self, path: str, mode: int) -> None:
        """Moves a waiting file into its private folder, and only there gives it its own permissions."""
        moved = self._temporary_in(parent_of(path))
        files.replace(self._staged[path], moved)
        self._staged[path] = moved
        ask_for_mode(moved, mode, is_ours=True)
        self.held_modes.pop(path, None)
        self._note_mode(path, os.lstat(moved), mode)

    def _make_folder(self, step: Step) -> None:
        assert step.after
        check_name(step.path)
        try:
            files.make_folder(self._locations.of(step.path), step.after.mode | stat.S_IRWXU)
        except FileExistsError:
            location = self._locations.folder(step.path)
            parent, name = os.path.split(location)
            listed = path_case.as_listed(parent, name)
            if listed == name:  # made meanwhile; its files are still safe
                return
            # To this disk both spellings are one folder. Unless the other was to go, the two must not mix.
            other_spelling = join(parent_of(step.path), listed)
            unwanted = [
                folder for folder in self._unwanted_folders if path_case.are_alike(folder, other_spelling)
            ]
            if not unwanted:
                raise
            os.rename(os.path.join(parent, listed), location)
            self._unwanted_folders.difference_update(unwanted)
            self.respelled.update(unwanted)

    def _discard_staged(self) -> None:
        """Removes the unused temporary files. If any stays, the restore counts as interrupted and is swept later."""
        with ExitStack() as removals:
            while self._staged:
                removals.callback(_remove_if_there, self._staged.popitem()[1])

    def _close_folders(self, steps: list[Step]) -> None:
        """Innermost first, give each folder its final permissions and date; one that had to stay gets its own back."""
        for step in reversed(steps):
            if _is_folder(step.before) or _is_folder(step.after):
                self._attempt(step.path, self._close_folder, step)

    def _close_folder(self, step: Step) -> None:
        folder = step.before if step.path in self.left else step.after
        if folder and folder.is_folder:
            location = self._locations.folder(step.path)
            if step.path in self._new_folders:
                self._tag(step, location)
                if folder.mtime:
                    set_time(location, folder.mtime)
            self._set_mode(step.path, location, folder.mode)

    def _flush_folders(self) -> None:
        durable.flush_folders([self._locations.unchecked(path) for path in self._touched])

    def _set_mode(self, path: str, location: str, mode: int) -> None:
        ask_for_mode(location, mode, is_ours=path in self._new_folders)
        self._note_mode(path, os.lstat(location), mode)

    def _note_mode(self, path: str, status: os.stat_result, wanted: int) -> None:
        if (held := files.permission_bits(status)) != wanted:
            self.held_modes[path] = held


def _remove_if_there(location: str) -> None:
    with suppress(FileNotFoundError):
        files.remove(location)


def _kind(entry: Entry | None) -> EntryKind | None:
    return entry.kind if entry else None


def _is_folder(entry: Entry | None) -> bool:
    return entry is not None and entry.is_folder


def _needs_removing(step: Step) -> bool:
    return step.before is not None and (not step.after or step.before.is_folder != step.after.is_folder)
