"""The list of folders, in `settings.json`. Each history says the same of itself, so the list can be rebuilt."""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from io import BufferedReader
from pathlib import Path
from typing import Any

from msgspec import Struct

from timemachine.errors import NewerFormat, TimeMachineError
from timemachine.history.history import History
from timemachine.system import durable, files, places
from timemachine.system.display import printable
from timemachine.system.durable import StorageErrors
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.log import record_failure

_FORMAT = 1
# Beside the histories is a second copy of each registration, for when a history itself cannot be asked.
_NOTE_SUFFIX = ".listing"
_ID = re.compile("[0-9a-f]{24}")
_LARGEST_FILE = 4 * 1024 * 1024


class FolderRegistration(Struct, frozen=True):
    """One entry of the list: a folder, the place of its history, and whether it is being protected."""

    folder: Path
    history: Path
    protected: bool

    @property
    def id(self) -> str:
        return self.history.name


class Registry:
    """Reads and changes the list of folders. Any thread or process may do so at the same time."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.histories = places.data_folder() / "histories"
        self._file = places.config_folder() / "settings.json"
        self._warn = warn

    def registrations(self) -> list[FolderRegistration]:
        with StorageErrors(self._file.parent):
            try:
                return _read(self._file)
            except (FileNotFoundError, ValueError):
                if not self._file.exists() and not self.histories.exists():
                    return []
        return self._update(lambda registrations: registrations)

    def put(self, registration: FolderRegistration) -> None:
        def with_it(registrations: list[FolderRegistration]) -> list[FolderRegistration]:
            _write(places.make_private(self.histories) / (registration.id + _NOTE_SUFFIX), [registration])
            return list(
                ({each.id: each for each in registrations} | {registration.id: registration}).values()
            )

        self._update(with_it)

    def drop(self, history_id: str) -> None:
        def without_it(registrations: list[FolderRegistration]) -> list[FolderRegistration]:
            (self.histories / (history_id + _NOTE_SUFFIX)).unlink(missing_ok=True)
            return [each for each in registrations if each.id != history_id]

        self._update(without_it)

    @contextmanager
    def choosing(self) -> Iterator[None]:
        """Hold the lock that covers the time from looking whether a folder is listed until it is."""
        with ExitStack() as held:
            with StorageErrors(self._file.parent):
                held.enter_context(Lock(places.make_private(self._file.parent) / "adding.lock"))
                if not self._file.exists():  # or a reader would list the histories, one of them half made
                    self._update(lambda registrations: registrations)
            yield

    def _update(
        self, change: Callable[[list[FolderRegistration]], list[FolderRegistration]]
    ) -> list[FolderRegistration]:
        with StorageErrors(self._file.parent), Lock(places.make_private(self._file.parent) / "settings.lock"):
            try:
                registrations = _read(self._file)
            except FileNotFoundError:
                registrations = self._from_histories()
            except ValueError:
                registrations = self._from_histories()
                self._set_aside()
            registrations = change(registrations)
            _write(self._file, registrations)
        return registrations

    def _set_aside(self) -> None:
        kept = self._file.with_name(f"settings.damaged-{time.strftime('%Y%m%d-%H%M%S')}.txt")
        shutil.copyfile(self._file, kept)
        self._warn(
            _(
                "The settings file was damaged, so the list of folders was rebuilt from their histories; "
                "no snapshot was lost. Check that all your folders are listed (the damaged file is kept as {place})."
            ).format(place=printable(str(kept)))
        )

    def _from_histories(self) -> list[FolderRegistration]:
        paths = sorted(self.histories.iterdir()) if self.histories.exists() else []
        found: dict[str, FolderRegistration] = {}
        for note in (path for path in paths if path.suffix == _NOTE_SUFFIX):
            try:
                found |= {registration.id: registration for registration in _read(note)}
            except ValueError as error:  # the history itself is asked next
                record_failure(f"{note} is damaged", error)
        here = {path.name: path for path in paths if _ID.fullmatch(path.name)}
        for path in (
            {registration.id: registration.history for registration in found.values()} | here
        ).values():
            try:
                history = History(path)
                try:
                    found[path.name] = FolderRegistration(history.folder(), path, history.place().protected)
                finally:
                    history.close()
            except TimeMachineError as error:
                record_failure(f"The history in {path} could not be listed", error)
                if path.name not in found:  # otherwise its status says what is wrong
                    self._warn(str(error))
        return list(found.values())


def _write(file: Path, registrations: list[FolderRegistration]) -> None:
    folders = [
        {"path": str(each.folder), "history": str(each.history), "protected": each.protected}
        for each in registrations
    ]
    durable.write_atomically(file, json.dumps({"format": _FORMAT, "folders": folders}, indent=2).encode())


def _read(file: Path) -> list[FolderRegistration]:
    """The folders that a file lists. A ValueError means that it is damaged."""
    with BufferedReader(files.open_shared(os.path.realpath(file))) as opened:
        stored = opened.read(min(os.fstat(opened.fileno()).st_size, _LARGEST_FILE))
    return list(_parse(stored, places.data_folder()))


@lru_cache(maxsize=1)
def _parse(stored: bytes, _data_folder: Path) -> tuple[FolderRegistration, ...]:
    """It is cached, since the list is read every moment. Where a history is depends on the data folder too."""
    try:
        content = json.loads(stored)
        if content["format"] > _FORMAT:
            raise NewerFormat(_("These settings were made by a newer Folder Time Machine. Update the app."))
        if not isinstance(content["folders"], list):
            raise ValueError("not a list")
        return tuple(map(_registration, content["folders"]))
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError("not a list of folders") from error


def _registration(stored: Any) -> FolderRegistration:
    history = places.as_moved(Path(stored["history"]))
    registration = FolderRegistration(Path(stored["path"]), history, stored["protected"])
    paths_are_sound = all(
        path.is_absolute() and b"\0" not in files.encode_name(str(path))
        for path in (registration.folder, registration.history)
    )
    # Deleting a history deletes this path, so it must at least look like one of ours.
    if not (paths_are_sound and _ID.fullmatch(registration.id) and isinstance(registration.protected, bool)):
        raise ValueError("not a folder")
    return registration
