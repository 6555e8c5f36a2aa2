"""The one piece of code that changes a user's files.

Every new file is first written under a temporary name and flushed. Only then is anything renamed or removed,
and only after looking once more that it is still exactly what the plan expects.
"""

import errno
import itertools
import os
import stat
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from typing import TypeVarTuple

from timemachine.errors import Damaged
from timemachine.folder import stable_read
from timemachine.folder.safe_paths import Locations, Refused, check_name, inside
from timemachine.folder.skip_rules import OUR_TEMPORARY_FILE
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
from timemachine.system.progress import Progress

Ts = TypeVarTuple("Ts")
# Gives, in any order, each id's place in the list and that file's pieces, which raise if they are wrong.
ReadFiles = Callable[[Sequence[bytes]], Generator[tuple[int, Iterable[bytes]], None, None]]
_CANNOT_HOLD = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL)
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
        self._locations = Locations(root, trusted_stamps)
        self._owner = owner[:6]
        self._read = read
        self._progress = progress
        # Counted, since among 100,000 random names of this length two are likely to be the same.
        self._serials = itertools.count(int.from_bytes(os.urandom(4)))
        self._staged: dict[str, str] = {}
        self._touched: set[str] = set()
        self._new_folders: set[str] = set()
        self._stand_ins: dict[str, str] = {}  # for each new folder, the one in which its files wait
        self._unwanted_folders: set[str] = set()
        self.left: dict[str, Untouched] = {}
        self.held_modes: dict[str, int] = {}  # where the disk could not hold the permissions asked for
        self.respelled: set[str] = set()  # unwanted folders that became wanted ones, by their old spelling

    def apply(self, steps: list[Step], unwanted_folders: Collection[str] = ()) -> None:
        """`steps` list each folder before its contents. What cannot be done ends up in `left`.

        `unwanted_folders` stay only for the skipped files in them.
        """
        self._new_folders = {step.path for step in steps if _is_folder(step.after) > _is_folder(step.before)}
        self._unwanted_folders = set(unwanted_folders)
        with ExitStack() as afterwards:
            afterwards.callback(self._close_folders, steps)
            afterwards.callback(self._discard_staged)
            self._each(self._open_up, (step for step in steps if _is_folder(step.before)))
            self._stage([step for step in steps if _needs_writing(step)])
            self._each(self._remove, (step for step in reversed(steps) if _needs_removing(step)))
            self._each(self._put_in_place, (step for step in steps if step.after))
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
            if step.path not in self.left:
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
            reason, detail = UntouchedReason.CANNOT_CHANGE, files.explain(error)
        self.left.setdefault(path, Untouched(path, reason, missed=True, detail=detail))

    def _open_up(self, step: Step) -> None:
        """Makes a read-only folder that is itself to change writable for the meantime."""
        assert step.before
        if step.before.mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(self._locations.folder(step.path), step.before.mode | stat.S_IRWXU)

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
        name = f".tm-{self._owner}-{next(self._serials) % 2**32:08x}.tmp"
        temporary = inside(self._locations.folder(folder), name)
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
        with files.create_new(temporary) as file:
            remaining = step.after.size
            for piece in pieces:
                if (remaining := remaining - len(piece)) < 0:
                    raise Refused(UntouchedReason.DAMAGED)
                file.write(piece)
                self._progress.bytes += len(piece)
            file.flush()
            if step.before and step.before.kind is EntryKind.FILE:
                try:
                    files.carry_over_attributes(self._locations.of(step.path), temporary)
                except FileNotFoundError:
                    raise Refused(UntouchedReason.CHANGED_MEANWHILE) from None
            opened = file.fileno() if _TAKES_DESCRIPTORS else temporary
            _set_time(opened, step.after.mtime)
            _ask_for_mode(opened, step.after.mode, is_ours=True)
            batch.add(file.fileno())
        status = os.lstat(temporary)
        self._note_mode(step.path, status, step.after.mode)
        # Windows and network drives may stamp a file once more as it is closed.
        if status.st_mtime_ns != step.after.mtime:
            _set_time(temporary, step.after.mtime)

    def _remove(self, step: Step) -> None:
        if _is_folder(step.before):
            files.remove_folder(self._locations.folder(step.path))
        else:
            files.remove(self._locations.unchanged(step), lambda: self._locations.unchanged(step))
        self._touched.add(parent_of(step.path))

    def _put_in_place(self, step: Step) -> None:
        assert step.after
        if self.left and any(
            each in self._new_folders and each in self.left for each in ancestors(step.path)
        ):
            raise Refused(UntouchedReason.IN_THE_WAY)
        if step.path in self._new_folders:
            self._make_folder(step)
        elif step.path in self._staged:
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

    def _make_folder(self, step: Step) -> None:
        assert step.after
        check_name(step.path)
        try:
            os.mkdir(self._locations.of(step.path), step.after.mode | stat.S_IRWXU)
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
        """Innermost first, give each folder its final permissions; one that had to stay gets its own back."""
        for step in reversed(steps):
            if _is_folder(step.before) or _is_folder(step.after):
                self._attempt(step.path, self._close_folder, step)

    def _close_folder(self, step: Step) -> None:
        folder = step.before if step.path in self.left else step.after
        if folder and folder.is_folder:
            self._set_mode(step.path, self._locations.folder(step.path), folder.mode)

    def _flush_folders(self) -> None:
        durable.flush_folders([self._locations.unchecked(path) for path in self._touched])

    def _set_mode(self, path: str, location: str, mode: int) -> None:
        _ask_for_mode(location, mode, is_ours=path in self._new_folders)
        self._note_mode(path, os.lstat(location), mode)

    def _note_mode(self, path: str, status: os.stat_result, wanted: int) -> None:
        if (held := files.permission_bits(status)) != wanted:
            self.held_modes[path] = held


def _ask_for_mode(location: str | int, mode: int, *, is_ours: bool) -> None:
    try:
        os.chmod(location, mode)
    except OSError as error:
        if error.errno not in _CANNOT_HOLD or (error.errno == errno.EPERM and not is_ours):
            raise


def _set_time(location: str | int, modified: int) -> None:
    try:
        os.utime(location, ns=(modified, modified))
    except OSError as error:  # a date that the disk cannot hold is no reason to withhold the file
        if error.errno not in _CANNOT_HOLD:
            raise


def _remove_if_there(location: str) -> None:
    with suppress(FileNotFoundError):
        files.remove(location)


def _kind(entry: Entry | None) -> EntryKind | None:
    return entry.kind if entry else None


def _is_folder(entry: Entry | None) -> bool:
    return entry is not None and entry.is_folder


def _needs_writing(step: Step) -> bool:
    if step.after is None or step.after.is_folder:
        return False
    return not step.before or (step.before.kind, step.before.ref) != (step.after.kind, step.after.ref)


def _needs_removing(step: Step) -> bool:
    return step.before is not None and (not step.after or step.before.is_folder != step.after.is_folder)
