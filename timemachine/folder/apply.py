"""The one piece of code that changes a user's files.

Every new file is first written under a temporary name and flushed. Only then is anything renamed or removed,
and only after looking once more that it is still exactly what the plan expects.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager

from timemachine.errors import Damaged
from timemachine.folder import reading
from timemachine.folder.reading import Stamp
from timemachine.folder.rules import OUR_TEMPORARY_FILE
from timemachine.model import Entry, EntryKind, Left, LeftReason, Step, ancestors, name_of, parent_of
from timemachine.system import durable, files
from timemachine.system.progress import Progress

_CANNOT_HOLD = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS)


def is_our_temporary_file(path: str, owner: str) -> bool:
    match = OUR_TEMPORARY_FILE.fullmatch(name_of(path))
    return match is not None and owner.startswith(match[1])


class _Refused(Exception):
    def __init__(self, reason: LeftReason) -> None:
        self.reason = reason


class Changer:
    def __init__(
        self,
        root: str,
        owner: str,
        read: Callable[[bytes], Iterable[bytes]],
        vouched: Mapping[str, Stamp],
        progress: Progress,
    ) -> None:
        """`owner` is the history's id: it marks our temporary files. `read` must raise on wrong bytes."""
        self._root = files.long_path(root)
        self._owner = owner[:6]
        self._read = read
        self._vouched = vouched
        self._progress = progress
        self._staged: dict[str, str] = {}
        self._touched: set[str] = set()
        self._new_folders: set[str] = set()
        self.left: dict[str, Left] = {}
        self.held_modes: dict[str, int] = {}  # where the disk could not hold the permissions asked for

    def apply(self, steps: list[Step]) -> None:
        """`steps` list each folder before its contents. What cannot be done ends up in `left`."""
        self._new_folders = {step.path for step in steps if _is_folder(step.after) > _is_folder(step.before)}
        try:
            self._each(self._open_up, (step for step in steps if _is_folder(step.before)))
            self._stage([step for step in steps if _needs_writing(step)])
            self._each(self._remove, (step for step in reversed(steps) if _needs_removing(step)))
            self._each(self._put_in_place, (step for step in steps if step.after))
        finally:
            while self._staged:
                files.remove(self._staged.popitem()[1])
            self._close_folders(steps)
        folders = map(self._location, self._touched)
        durable.flush_folders([folder for folder in folders if _can_list(folder)])

    def sweep(self, paths: Iterable[str]) -> None:
        """Remove temporary files that a crash of ours left behind. One that will not go is tried next time."""
        for path in paths:
            assert is_our_temporary_file(path, self._owner)
            with self._leaving_on_failure(path):
                files.remove(self._checked_location(path))

    def _each(self, do: Callable[[Step], None], steps: Iterable[Step]) -> None:
        for step in steps:
            if step.path not in self.left:
                with self._leaving_on_failure(step.path):
                    do(step)

    @contextmanager
    def _leaving_on_failure(self, path: str) -> Iterator[None]:
        detail = ""
        try:
            yield
            return
        except _Refused as refusal:
            reason = refusal.reason
        except Damaged:
            reason = LeftReason.DAMAGED
        except reading.KeepsChanging:
            reason = LeftReason.CHANGED_MEANWHILE
        except FileExistsError:
            reason = LeftReason.IN_THE_WAY
        except OSError as error:
            reason, detail = LeftReason.CANNOT_CHANGE, files.explain(error)
        self.left.setdefault(path, Left(path, reason, missed=True, detail=detail))

    def _open_up(self, step: Step) -> None:
        """A read-only folder that is itself to change must let us in first."""
        assert step.before
        if step.before.mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(self._checked_location(step.path, is_folder=True), step.before.mode | stat.S_IRWXU)

    def _stage(self, steps: list[Step]) -> None:
        with closing(durable.FlushBatch(len(steps))) as batch:
            self._each(lambda step: self._write_temporary(step, batch), steps)
            batch.finish()

    def _write_temporary(self, step: Step, batch: durable.FlushBatch) -> None:
        assert step.after
        self._check_name(step.path)
        folder = next(folder for folder in ancestors(step.path) if folder not in self._new_folders)
        name = f".tm-{self._owner}-{os.urandom(4).hex()}.tmp"
        temporary = os.path.join(self._checked_location(folder, is_folder=True), name)
        self._touched.add(folder)
        try:
            if step.after.kind is EntryKind.LINK:
                files.make_link(files.decode_name(step.after.ref), temporary)
            else:
                self._write_file(step, temporary, batch)
        except BaseException:
            if os.path.lexists(temporary):
                files.remove(temporary)
            raise
        self._staged[step.path] = temporary
        self._progress.files += 1

    def _write_file(self, step: Step, temporary: str, batch: durable.FlushBatch) -> None:
        assert step.after
        with files.create_new(temporary) as file:
            for piece in self._read(step.after.ref):
                file.write(piece)
                self._progress.bytes += len(piece)
            file.flush()
            if step.before and step.before.kind is EntryKind.FILE:
                files.carry_over_attributes(self._existing_location(step.path), temporary)
            os.utime(temporary, ns=(step.after.mtime, step.after.mtime))
            self._set_mode(step.path, temporary, step.after.mode)
            batch.add(file.fileno())

    def _remove(self, step: Step) -> None:
        if _is_folder(step.before):
            os.rmdir(self._checked_location(step.path, is_folder=True))
        else:
            files.remove(self._unchanged_location(step))
        self._touched.add(parent_of(step.path))

    def _put_in_place(self, step: Step) -> None:
        assert step.after
        if any(folder in self._new_folders and folder in self.left for folder in ancestors(step.path)):
            raise _Refused(LeftReason.IN_THE_WAY)
        if step.path in self._new_folders:
            self._check_name(step.path)
            self._make_folder(step)
        elif step.path in self._staged:
            if step.before is None or step.before.is_folder:
                files.rename_new(self._staged[step.path], self._checked_location(step.path))
            else:
                files.replace(self._staged[step.path], self._unchanged_location(step))
            del self._staged[step.path]
        elif step.after.kind is EntryKind.FILE:
            self._set_mode(step.path, self._unchanged_location(step), step.after.mode)
        self._touched.add(parent_of(step.path))

    def _make_folder(self, step: Step) -> None:
        assert step.after
        try:
            os.mkdir(self._checked_location(step.path), step.after.mode | stat.S_IRWXU)
        except FileExistsError:
            # Made meanwhile, or spelled differently on a disk that ignores case. Its files are still safe.
            self._checked_location(step.path, is_folder=True)

    def _close_folders(self, steps: list[Step]) -> None:
        """Innermost first, give each folder its final permissions; one that had to stay gets its own back."""
        for step in reversed(steps):
            stayed = step.path in self.left
            folder = step.before if stayed else step.after
            if folder and folder.is_folder:
                with self._leaving_on_failure(step.path):
                    self._set_mode(step.path, self._checked_location(step.path, is_folder=True), folder.mode)

    def _set_mode(self, path: str, location: str, mode: int) -> None:
        try:
            os.chmod(location, mode)
        except OSError as error:
            someone_elses = error.errno == errno.EPERM and not OUR_TEMPORARY_FILE.fullmatch(
                os.path.basename(location)
            )
            if error.errno not in _CANNOT_HOLD or (someone_elses and path not in self._new_folders):
                raise
        if (held := files.permission_bits(os.lstat(location))) != mode:
            self.held_modes[path] = held

    def _check_name(self, path: str) -> None:
        if not all(map(files.is_allowed_name, path.split("/"))):
            raise _Refused(LeftReason.NAME_NOT_ALLOWED)

    def _location(self, path: str) -> str:
        return os.path.join(self._root, *path.split("/")) if path else self._root

    def _checked_location(self, path: str, *, is_folder: bool = False) -> str:
        """Where the path is, provided that no link leads there."""
        names = path.split("/") if path else []
        location = self._root
        for name in names if is_folder else names[:-1]:
            location = os.path.join(location, name)
            status = os.lstat(location)
            if files.is_link(status) or not stat.S_ISDIR(status.st_mode):
                raise _Refused(LeftReason.IN_THE_WAY)
        return self._location(path)

    def _existing_location(self, path: str) -> str:
        location = self._checked_location(path)
        if not os.path.lexists(location):
            raise _Refused(LeftReason.CHANGED_MEANWHILE)
        return location

    def _unchanged_location(self, step: Step) -> str:
        """Where the file is, provided that it still holds the bytes that are safe in the history."""
        assert step.before
        location = self._existing_location(step.path)
        status = os.lstat(location)
        if step.before.kind is EntryKind.LINK:
            unchanged = files.is_link(status) and files.encode_name(os.readlink(location)) == step.before.ref
        elif not stat.S_ISREG(status.st_mode) or files.is_cloud_only(status):
            unchanged = False
        elif reading.stamp_of(status) == self._vouched.get(step.path):
            unchanged = True
        else:
            file_id, read_status = reading.read_stable(location, reading.hash_file, Progress())
            stamps = reading.stamp_of(read_status), reading.stamp_of(os.lstat(location))
            unchanged = file_id == step.before.ref and stamps[0] == stamps[1]
        if not unchanged:
            raise _Refused(LeftReason.CHANGED_MEANWHILE)
        return location


def _is_folder(entry: Entry | None) -> bool:
    return entry is not None and entry.is_folder


def _needs_writing(step: Step) -> bool:
    if step.after is None or step.after.is_folder:
        return False
    return not step.before or (step.before.kind, step.before.ref) != (step.after.kind, step.after.ref)


def _needs_removing(step: Step) -> bool:
    return step.before is not None and (not step.after or step.before.is_folder != step.after.is_folder)


def _can_list(folder: str) -> bool:
    return os.path.isdir(folder) and os.access(folder, os.R_OK)
