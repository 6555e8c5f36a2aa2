"""Keeps the status of every folder fresh, without ever waiting long for one whose drive hangs."""

import os
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.signs import stamp
from timemachine.service.status import liveness
from timemachine.service.status.alerts import Alert, AlertKind, not_answering_alert
from timemachine.service.status.status import Status, status_of
from timemachine.service.watching.pause import paused_until
from timemachine.service.work_queue import WorkQueue
from timemachine.system import places
from timemachine.system.locks import is_locked
from timemachine.system.log import as_user_error

ANSWER_SECONDS = 8.0  # a folder whose status takes longer is not answering
_THREADS = 2
_ID_LENGTH = 24
_BATCHES = 4  # in which many folders take their turns, since waking a thread costs more than a turn
_OVERDUE_SECONDS = 0.5
_STANDS_SECONDS = 600  # the status of one of many folders, while neither it nor its history shows a change


@dataclass
class _Entry:
    """One folder's last status, and the state of the request for the next."""

    folder: ProtectedFolder
    status: Status | None = None
    signs: object = None  # what was known of it without asking, when it was last asked
    asked: int = 0
    answered: int = 0
    asked_at: float = 0
    reading_since: float | None = None
    drive_signs: object = None  # of the folder and its history, just before it was last read
    stands_until: float = 0


class StatusMonitor:
    """Reads each folder's status on a thread of its own. Safe to share between threads.

    A folder is read when it is named, when there are signs of a change, and otherwise in turn, so that the cost
    does not grow with the number of folders. Where there are many, a turn mostly ends with a look at the dates of
    the folder and of its history's files.
    """

    def __init__(self, on_change: Callable[[], object] = lambda: None) -> None:
        """`on_change` is called on a worker thread."""
        self._on_change = on_change
        self._entries: dict[str, _Entry] = {}
        self._queue = WorkQueue("status", _THREADS, overdue_after=_OVERDUE_SECONDS)
        self._changed = threading.Condition()
        self._turns_owed = 0
        self._is_closed = False

    def poll(self, folders: list[ProtectedFolder], turns: int = 0, named: Collection[str] = ()) -> None:
        """Start reading those that are new, named or changed, and the `turns` that were read longest ago."""
        signs = self._signs(folders)
        with self._changed:
            self._entries = {each.id: self._entries.get(each.id) or _Entry(each) for each in folders}
            idle = [key for key, entry in self._entries.items() if entry.asked == entry.answered]
            if folders and folders[0].is_one_of_many:
                self._turns_owed += turns
                turns = self._turns_owed if self._turns_owed >= len(folders) // _BATCHES else 0
                self._turns_owed -= turns
            in_turn = sorted(idle, key=lambda key: self._entries[key].asked_at)[:turns] if turns else ()
            for key, entry in self._entries.items():
                if key in named or signs[key] != entry.signs:
                    entry.signs, entry.stands_until = signs[key], 0
                    self._ask(entry)
                elif key in in_turn:
                    self._ask(entry)
        self._queue.relieve()

    def wait(self, named: Collection[str]) -> None:
        """Wait until these folders, and any new ones, have answered the last poll or are not answering."""
        with self._changed:
            wanted = [
                (entry, entry.asked)
                for key, entry in self._entries.items()
                if key in named or entry.status is None
            ]
            while not self._is_closed and not all(
                entry.answered >= asked or _is_late(entry) for entry, asked in wanted
            ):
                self._changed.wait(_OVERDUE_SECONDS / 2)
                self._queue.relieve()

    def latest(self) -> list[tuple[ProtectedFolder, Status | None]]:
        """Each folder with its status, or with None until it has first answered or failed to."""
        with self._changed:
            return [
                (entry.folder, _not_answering(entry) if _is_late(entry) else entry.status)
                for entry in self._entries.values()
            ]

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._queue.wait(2)

    def _signs(self, folders: list[ProtectedFolder]) -> dict[str, object]:
        """What the app's own directory tells of each folder. No folder's drive is touched."""
        try:
            is_watched = is_locked(places.watch_lock())
            shared: object = is_watched, is_watched and liveness.is_stale(), paused_until()
            notes = _notes_by_folder()
        except OSError:  # each status meets the same error, and tells of it
            shared, notes = None, {}
        return {
            folder.id: (shared, folder.registration, notes.get(folder.id), folder.stall.unwritten)
            for folder in folders
        }

    def _ask(self, entry: _Entry) -> None:
        entry.asked, entry.asked_at = entry.asked + 1, time.monotonic()
        if entry.asked == entry.answered + 1:
            self._queue.submit(lambda: self._read(entry))

    def _read(self, entry: _Entry) -> None:
        if self._is_closed:
            return
        asked, entry.reading_since = entry.asked, time.monotonic()
        stands_until = 0.0
        try:
            status, stands_until = _current_status(entry)
        except Exception as error:  # the last status must not stand as if it were still true
            status = Status(False, alerts=(Alert(AlertKind.HISTORY_UNREADABLE, str(as_user_error(error))),))
        with self._changed:
            is_news = status != entry.status or _is_late(entry)
            entry.status, entry.answered, entry.reading_since = status, asked, None
            entry.stands_until = stands_until if entry.asked == asked else 0
            if entry.asked > asked:
                self._queue.submit(lambda: self._read(entry))
            self._changed.notify_all()
            if is_news and not self._is_closed:
                self._on_change()


def statuses(folders: list[ProtectedFolder]) -> list[tuple[ProtectedFolder, Status]]:
    """The status of each folder, read once."""
    monitor = StatusMonitor()
    monitor.poll(folders)
    monitor.wait(())
    return [(folder, status) for folder, status in monitor.latest() if status]


def _current_status(entry: _Entry) -> tuple[Status, float]:
    """The status, and until when it stands if no sign changes. That of a folder in trouble is always read."""
    folder, now = entry.folder, time.monotonic()
    if not folder.is_one_of_many:
        return status_of(folder), 0
    found = (
        _sign_of_folder(folder.path),
        folder.list_changes,
        folder.signs.of_everything(),
        folder.signs.of_scans(),
        folder.signs.of_room(),
    )
    signs, entry.drive_signs = entry.drive_signs, found
    if entry.status and signs == entry.drive_signs and now < entry.stands_until:
        folder.let_go_if_one_of_many()  # of what the window's own reading has left open
        return entry.status, entry.stands_until
    status = status_of(folder)
    return status, 0 if status.alerts or status.waiting or status.is_restoring else now + _STANDS_SECONDS


def _sign_of_folder(path: Path) -> object:
    try:
        os.scandir(path).close()  # a right can be withdrawn without a trace in the stamp
    except OSError as error:
        return error.errno
    return stamp(path)


def _notes_by_folder() -> dict[str, dict[str, object]]:
    """The stamps of the files in the app's own directory, by the part of their name that is a folder's id."""
    notes: dict[str, dict[str, object]] = {}
    with os.scandir(places.data_folder()) as listing:
        for item in listing:
            if len(start := item.name.partition(".")[0]) == _ID_LENGTH:
                notes.setdefault(start, {})[item.name] = stamp(item.path)
    return notes


def _is_late(entry: _Entry) -> bool:
    since = entry.reading_since
    return since is not None and time.monotonic() - since > ANSWER_SECONDS


def _not_answering(entry: _Entry) -> Status:
    return replace(entry.status or Status(watching=False), alerts=(not_answering_alert(),))
