"""The list of folders, in `settings.json`. Each history says the same of itself, so the list can be rebuilt."""

import json
import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from timemachine.errors import NewerFormat, TimeMachineError
from timemachine.history.history import History
from timemachine.store.store import StorageErrors
from timemachine.system import durable, files, places
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.log import record_failure

_FORMAT = 1
_POINTER_SUFFIX = ".elsewhere"  # stands in the usual place for a history that is kept on another drive


@dataclass(frozen=True)
class Listing:
    folder: Path
    history: Path
    protected: bool

    @property
    def id(self) -> str:
        return self.history.name


class Registry:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self.histories = places.data_folder() / "histories"
        self._file = places.config_folder() / "settings.json"
        self._warn = warn

    def listings(self) -> list[Listing]:
        with StorageErrors(self._file.parent):
            try:
                return self._read()
            except (FileNotFoundError, ValueError):
                if not self._file.exists() and not self.histories.exists():
                    return []
        return self._update(lambda listings: listings)

    def put(self, listing: Listing) -> None:
        def with_it(listings: list[Listing]) -> list[Listing]:
            if listing.history.parent != self.histories:
                pointer = places.make_private(self.histories) / (listing.id + _POINTER_SUFFIX)
                durable.write_atomically(pointer, files.encode_name(str(listing.history)))
            return list(({each.id: each for each in listings} | {listing.id: listing}).values())

        self._update(with_it)

    def drop(self, history_id: str) -> None:
        def without_it(listings: list[Listing]) -> list[Listing]:
            (self.histories / (history_id + _POINTER_SUFFIX)).unlink(missing_ok=True)
            return [each for each in listings if each.id != history_id]

        self._update(without_it)

    def _update(self, change: Callable[[list[Listing]], list[Listing]]) -> list[Listing]:
        with StorageErrors(self._file.parent), Lock(places.make_private(self._file.parent) / "settings.lock"):
            try:
                listings = self._read()
            except FileNotFoundError:
                listings = self._from_histories()
            except ValueError:
                listings = self._from_histories()
                self._set_aside()
            listings = change(listings)
            folders = [
                {"path": str(each.folder), "history": str(each.history), "protected": each.protected}
                for each in listings
            ]
            text = json.dumps({"format": _FORMAT, "folders": folders}, indent=2)
            durable.write_atomically(self._file, text.encode())
        return listings

    def _read(self) -> list[Listing]:
        with files.open_shared(os.path.realpath(self._file)) as file:
            stored = file.readall()
        try:
            content = json.loads(stored)
            if content["format"] > _FORMAT:
                raise NewerFormat(
                    _("These settings were made by a newer Folder Time Machine. Update the app.")
                )
            listings = [
                Listing(Path(each["path"]), Path(each["history"]), each["protected"])
                for each in content["folders"]
            ]
        except (KeyError, TypeError, RecursionError) as error:
            raise ValueError("not a list of folders") from error
        for each in listings:
            paths_are_sound = all(
                path.is_absolute() and "\0" not in str(path) for path in (each.folder, each.history)
            )
            if not paths_are_sound or not isinstance(each.protected, bool):
                raise ValueError("not a folder")
        return listings

    def _set_aside(self) -> None:
        kept = self._file.with_name(f"settings.damaged-{time.strftime('%Y%m%d-%H%M%S')}.txt")
        shutil.copyfile(self._file, kept)
        self._warn(
            _(
                "The settings file was damaged, so the list of folders was rebuilt from their histories; "
                "no snapshot was lost. Check that all your folders are listed (the damaged file is kept as {place})."
            ).format(place=printable(str(kept)))
        )

    def _from_histories(self) -> list[Listing]:
        found = []
        for path in sorted(self.histories.iterdir()) if self.histories.exists() else ():
            if path.suffix == _POINTER_SUFFIX:
                path = Path(files.decode_name(path.read_bytes()))
            elif path.suffix or not path.is_dir():
                continue
            try:
                history = History(path)
                try:
                    found.append(Listing(history.folder(), path, history.place().protected))
                finally:
                    history.store.close()
            except TimeMachineError as error:
                record_failure(f"The history in {path} could not be listed", error)
                self._warn(str(error))
        return found
