"""What lets a scan pass over files, and whole directories, that have not changed since the last look.

It holds no names and no ids, only marks. A file's mark says that with this stamp it has the content that the last
look found. A directory's says that the last look's tree is right for this listing. A mark that is lost or damaged
matches nothing, so the file is read again.
"""

import hashlib
import marshal
from collections.abc import Callable, Iterable, Mapping

from timemachine.folder.stable_read import Stamp
from timemachine.system import files
from timemachine.system.files.dir_entry import StatFields

_FILES, _LISTING = b"f/", b"l/"
_MARK_BYTES = 8


def file_mark(stamp: Stamp, file_id: bytes) -> bytes:
    return hashlib.blake2s(
        marshal.dumps(stamp, 2) + file_id, digest_size=_MARK_BYTES
    ).digest()  # quicker to start


def listing_mark(signs: dict[str, StatFields]) -> bytes:
    """Of every name in a directory, in the order of its listing."""
    return _mark(marshal.dumps(signs, 2))  # later versions write equal values in more than one way


def _mark(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:_MARK_BYTES]


def _key(kind: bytes, folder: str) -> bytes:
    return kind + _mark(files.encode_name(folder))


class StatCache:
    def __init__(
        self, stored: Callable[[bytes], bytes | None], stored_under: Callable[[bytes], Mapping[bytes, bytes]]
    ) -> None:
        self.stored = stored
        self._stored_under = stored_under
        self._listings: Mapping[bytes, bytes] = {}
        self.changes: dict[bytes, bytes | None] = {}  # to be stored together with the look that made them

    def load_listings(self) -> None:
        self._listings = self._stored_under(_LISTING)

    def listing(self, folder: str) -> bytes | None:
        return self._listings.get(_key(_LISTING, folder))

    def set_listing(self, folder: str, mark: bytes | None) -> None:
        self.changes[_key(_LISTING, folder)] = mark

    def files_in(self, folder: str) -> set[bytes]:
        marks = self.stored(_key(_FILES, folder)) or b""
        return {marks[start : start + _MARK_BYTES] for start in range(0, len(marks), _MARK_BYTES)}

    def set_files(self, folder: str, marks: Iterable[bytes]) -> None:
        self.changes[_key(_FILES, folder)] = b"".join(marks) or None

    def add_files(self, folder: str, marks: Iterable[bytes]) -> None:
        """Those that they replace no longer match, and go when the whole directory is next looked at."""
        self.set_files(folder, [self.stored(_key(_FILES, folder)) or b"", *marks])

    def forget(self, folder: str) -> None:
        self.changes[_key(_FILES, folder)] = self.changes[_key(_LISTING, folder)] = None
