"""Reading and writing the encrypted files of a shelf."""

from io import BytesIO

import pyrage

from timemachine.errors import StorageFailed
from timemachine.second_copy.encryption.keys import key_id
from timemachine.second_copy.storage.base import Storage
from timemachine.system.language import _

_LARGEST_FILE = 64 * 1024 * 1024  # bounds what a forged one can make us read


class Vault:
    """Storage with a key. Each file's first line is its own path, so that none can stand in for another."""

    def __init__(self, storage: Storage, identity: str) -> None:
        self.storage, self.key_id = storage, key_id(identity)
        self._identity = pyrage.x25519.Identity.from_str(identity)

    def write(self, path: str, content: bytes | memoryview) -> int:
        """Store a file, and return its size there."""
        encrypted = self._encrypt(path, content)
        self.storage.write(path, encrypted)
        return len(encrypted)

    def write_checked(self, path: str, content: bytes) -> None:
        write_checked(self.storage, path, self._encrypt(path, content))

    def read(self, path: str, size: int) -> bytes | None:
        """A file's content, or None if it is missing, cut off, forged or another file's."""
        if size > _LARGEST_FILE:
            return None
        encrypted, plain = BytesIO(self.storage.read(path, size)), BytesIO()
        try:
            pyrage.decrypt_io(encrypted, plain, [self._identity])
        except (pyrage.DecryptError, OSError):  # the second is for damage after the header
            return None
        plain.seek(0)
        return plain.read() if plain.readline() == _label(path) else None

    def _encrypt(self, path: str, content: bytes | memoryview) -> bytes:
        # Of pyrage's functions only this lets other threads run. It can miss a failed write, so it writes to memory.
        encrypted = BytesIO()
        pyrage.encrypt_io(BytesIO(_label(path) + content), encrypted, [self._identity.to_public()])
        return encrypted.getvalue()


def write_checked(storage: Storage, path: str, data: bytes) -> None:
    """Store a small file for good, and read it back."""
    storage.write(path, data)
    storage.flush()
    if storage.read(path, len(data)) != data:
        raise did_not_arrive(storage, path)


def did_not_arrive(storage: Storage, path: str) -> StorageFailed:
    message = _(
        "The file {file} did not arrive whole in {place}. What the copy already holds is safe. "
        "Check that there is room there, then try again."
    )
    return StorageFailed(message.format(file=path, place=storage.name))


def _label(path: str) -> bytes:
    return f"{path}\n".encode()
