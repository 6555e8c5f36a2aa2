"""Changes that the watcher has heard of and not yet saved, noted where any process's status can see them."""

import json
import os
from collections.abc import Collection
from pathlib import Path

from timemachine.history.diff import lookup
from timemachine.model import Entry, EntryKind, name_of
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system import files, places
from timemachine.system.log import record_failure

_MOST = 100


def _note(folder: ProtectedFolder) -> Path:
    return places.data_folder() / f"{folder.id}.waiting"


class WaitingNote:
    """The file in which a folder's watcher lists the paths that it has yet to save."""

    def __init__(self, folder: ProtectedFolder) -> None:
        self._file = _note(folder)
        self._written: list[str] | None = None

    def set(self, paths: Collection[str]) -> None:
        if (listed := sorted(paths)[:_MOST]) == self._written:
            return
        self._written = listed
        try:
            self._file.unlink(missing_ok=True)
            if listed:
                with files.create_new(self._file) as file:
                    file.write(json.dumps(listed).encode())
        except OSError as error:  # a full disk, which has an alert of its own
            record_failure("The waiting changes could not be noted", error)


def waiting_changes(folder: ProtectedFolder, last_scan: Entry) -> tuple[str, ...]:
    """Those of the noted paths that no snapshot has taken in since, whoever asked for it."""
    try:
        with files.open_shared(_note(folder)) as file:
            paths = json.loads(file.read())
    except (FileNotFoundError, ValueError):  # there is none, or it is being written this very moment
        return ()
    rules, peek = folder.history.rules(), folder.history.store.trees.peek

    def is_unsaved(path: str) -> bool:
        known = lookup(peek, last_scan, path)
        if known and known.skip and not known.skip.is_failure:
            return False
        try:
            status = os.lstat(files.long_path(folder.path / path))
        except OSError:
            return known is not None
        if known is None:
            return not rules.reason(path, name_of(path), os.path.isdir(folder.path / path))
        return known.kind is EntryKind.FILE and (known.size, known.mtime) != (
            status.st_size,
            status.st_mtime_ns,
        )

    return tuple(filter(is_unsaved, paths))
