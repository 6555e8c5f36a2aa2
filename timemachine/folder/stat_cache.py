"""The stat cache, which lets a scan pass over files and whole directories that have not changed.

It holds no names and no ids, only fingerprints. A file's fingerprint says that with this stamp the file has the
content that the last scan found. A directory's says that the last scan's tree is right for this listing. A
fingerprint that is lost or damaged matches nothing, so the file is read again.
"""

import hashlib
import marshal
from collections.abc import Callable, Iterable, Mapping

from timemachine.folder.stable_read import Stamp
from timemachine.system import files
from timemachine.system.files.dir_entry import StatFields

_FILES, _LISTING = b"f/", b"l/"
_FINGERPRINT_BYTES = 8
CROWDED = b"crowded"  # in place of the fingerprint of a directory that is too long to list


def file_fingerprint(stamp: Stamp, file_id: bytes) -> bytes:
    """A short hash of a file's stamp together with the id of its content."""
    # BLAKE2 is quicker to start than SHA-256, which counts for an input this short.
    return hashlib.blake2s(marshal.dumps(stamp, 2) + file_id, digest_size=_FINGERPRINT_BYTES).digest()


def listing_fingerprint(fields: dict[str, StatFields]) -> bytes:
    """A short hash of every name in a directory with its stat fields, in the order of the listing."""
    return _fingerprint(marshal.dumps(fields, 2))  # later versions write equal values in more than one way


def _fingerprint(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:_FINGERPRINT_BYTES]


def _key(kind: bytes, folder: str) -> bytes:
    return kind + _fingerprint(files.encode_name(folder))


class StatCache:
    """The fingerprints of one folder's files and listings. Changes collect in `changes`, for the caller to store."""

    def __init__(
        self, stored: Callable[[bytes], bytes | None], stored_under: Callable[[bytes], Mapping[bytes, bytes]]
    ) -> None:
        self.stored = stored
        self._stored_under = stored_under
        self._listings: Mapping[bytes, bytes] = {}
        self.changes: dict[bytes, bytes | None] = {}  # to be stored together with the scan that made them

    def load_listings(self) -> None:
        self._listings = self._stored_under(_LISTING)

    def listing(self, folder: str) -> bytes | None:
        return self._listings.get(_key(_LISTING, folder))

    def set_listing(self, folder: str, fingerprint: bytes | None) -> None:
        self.changes[_key(_LISTING, folder)] = fingerprint

    def files_in(self, folder: str) -> set[bytes]:
        fingerprints = self.stored(_key(_FILES, folder)) or b""
        return {
            fingerprints[start : start + _FINGERPRINT_BYTES]
            for start in range(0, len(fingerprints), _FINGERPRINT_BYTES)
        }

    def set_files(self, folder: str, fingerprints: Iterable[bytes]) -> None:
        self.changes[_key(_FILES, folder)] = b"".join(fingerprints) or None

    def add_files(self, folder: str, fingerprints: Iterable[bytes]) -> None:
        """Adds fingerprints to a directory's. Outdated ones match nothing, and go when it is next scanned whole."""
        self.set_files(folder, [self.stored(_key(_FILES, folder)) or b"", *fingerprints])

    def forget(self, folder: str) -> None:
        self.changes[_key(_FILES, folder)] = self.changes[_key(_LISTING, folder)] = None
