"""Which files an unfinished refresh has sent, so that the next need not send them again."""

import re
from pathlib import Path

from timemachine.system import places
from timemachine.system.durable import StorageErrors

_LINE = re.compile(rb"^([0-9a-f]{32}) ([0-9]+) ([0-9]+) ([0-9]+)\n", re.MULTILINE)


class Journal:
    """A line for each part of a pack that has arrived. It is a cache: a lost line costs one upload."""

    def __init__(self, copy_id: str) -> None:
        self.pack_sizes: dict[str, int] = {}
        self.parts: dict[str, dict[int, int]] = {}  # their sizes as stored, by pack and index
        self._file: Path = places.cache_folder() / "uploads" / copy_id

    def load(self) -> None:
        with StorageErrors(self._file.parent):
            lines = _LINE.findall(self._file.read_bytes()) if self._file.exists() else []
        for pack, *numbers in lines:
            self._note(pack.decode(), *map(int, numbers))

    def add(self, pack: str, pack_size: int, index: int, stored_size: int) -> None:
        self._note(pack, pack_size, index, stored_size)
        with StorageErrors(self._file.parent):
            places.make_private(self._file.parent)
            with self._file.open("ab") as file:
                file.write(f"{pack} {pack_size} {index} {stored_size}\n".encode())

    def clear(self) -> None:
        self.pack_sizes, self.parts = {}, {}
        with StorageErrors(self._file.parent):
            self._file.unlink(missing_ok=True)

    def _note(self, pack: str, pack_size: int, index: int, stored_size: int) -> None:
        self.pack_sizes[pack] = pack_size
        self.parts.setdefault(pack, {})[index] = stored_size
