"""The key of an encrypted place, and this computer's store of them."""

import hashlib
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec
import pyrage
from msgspec import Struct

from timemachine.errors import Locked
from timemachine.second_copy.encryption import passphrase
from timemachine.store import lock_files
from timemachine.store.records import UNDECODABLE
from timemachine.system import durable, places
from timemachine.system.durable import StorageErrors
from timemachine.system.language import _
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

PREFIX = "AGE-SECRET-KEY-1"
_LOOK_ALIKES = str.maketrans("OB", "08")  # a key never has these letters


class Key(Struct, frozen=True):
    """An age identity, with what `key.age` should hold."""

    identity: str  # the recovery key
    wrapped: bytes  # the identity under the passphrase
    generation: int  # counts the passphrases that it has had

    @property
    def id(self) -> str:
        return key_id(self.identity)

    def __repr__(self) -> str:
        return f"Key({self.id})"


def key_id(identity: str) -> str:
    """A name for a key, which tells nothing of it."""
    return hashlib.sha256(identity.encode()).hexdigest()[:12]


def new_key(new_passphrase: str) -> Key:
    identity = str(pyrage.x25519.Identity.generate())
    return Key(identity, passphrase.wrap(identity, new_passphrase), 1)


def parse_identity(typed: str) -> str:
    """A recovery key as it may be typed from the sheet: in groups, over several lines, in any letter case."""
    text = "".join(typed.split()).upper()
    text = text[: len(PREFIX)] + text[len(PREFIX) :].translate(_LOOK_ALIKES)
    try:
        if text.isascii():
            return str(pyrage.x25519.Identity.from_str(text))
    except pyrage.IdentityError:  # its checksum catches a slip
        pass
    message = _(
        "That is not a recovery key, or it has a typing mistake. "
        "It starts with AGE-SECRET-KEY-1 and has 74 characters; compare it with the sheet."
    )
    raise Locked(message)


def remember(key: Key) -> None:
    with StorageErrors(_folder()):
        places.make_private(_folder())
        durable.flush_folder(_folder().parent)
        durable.write_atomically(_file(key.id), msgspec.json.encode(key))


def known_key(wanted_id: str) -> Key | None:
    with StorageErrors(_folder()):
        try:
            key = msgspec.json.decode(_file(wanted_id).read_bytes(), type=Key)
        except FileNotFoundError:
            return None
        except UNDECODABLE as error:  # the passphrase brings it back
            record_failure(f"{_file(wanted_id)} is damaged", error)
            return None
    return key if key.id == wanted_id else None


def required_key(wanted_id: str, place: str) -> Key:
    if key := known_key(wanted_id):
        return key
    message = _(
        "This computer no longer has the key to the second copy in {place}. "
        "Choose that place again, and give its passphrase or recovery key."
    )
    raise Locked(message.format(place=place))


def holding(wanted_id: str, progress: Progress) -> AbstractContextManager[None]:
    """The lock under which a key is changed, here or at its place. All folders share it."""
    with StorageErrors(_folder()):
        return lock_files.holding(places.make_private(_folder()), f"{wanted_id}.lock", progress)


def _folder() -> Path:
    return places.data_folder() / "keys"


def _file(wanted_id: str) -> Path:
    return _folder() / f"{wanted_id}.json"
