"""The key's files at a place: opening them, mending them, and changing the passphrase.

No one can check `key.age` without the passphrase, so a proof lies beside it: the same bytes, encrypted with the key
itself and numbered. The newest proof says what `key.age` must hold, to every computer that has the key.
"""

import re
from dataclasses import dataclass, field

from timemachine.errors import Locked, StorageFailed
from timemachine.second_copy.encryption import keys, passphrase
from timemachine.second_copy.encryption.keys import Key
from timemachine.second_copy.encryption.vault import Vault, write_checked
from timemachine.second_copy.storage.base import Storage
from timemachine.system.language import _
from timemachine.system.progress import Progress

KEY_FILE = "key.age"
_SPARE = "key.old.age"  # while `key.age` is being replaced, which a server may cut off
_PROOF = re.compile(r"key-([0-9a-f]{12})-([0-9]{4,9})\.age")
_LARGEST_KEY_FILE = 4096

Listing = dict[str, int]


@dataclass(frozen=True)
class Secret:
    """What the user gave to open a place or to lock a new one: one of the two, or neither."""

    passphrase: str = field(default="", repr=False)
    recovery_key: str = field(default="", repr=False)

    def __bool__(self) -> bool:
        return bool(self.passphrase or self.recovery_key)


def key_ids(names: Listing) -> set[str]:
    """The keys that have a proof among these files of a shelf."""
    return {found[1] for name in names if (found := _PROOF.fullmatch(name))}


def has_key(names: Listing) -> bool:
    return bool(key_ids(names)) or KEY_FILE in names


def known_key(names: Listing) -> Key | None:
    return next(filter(None, map(keys.known_key, sorted(key_ids(names)))), None)


def unlock(storage: Storage, names: Listing, secret: Secret) -> Key:
    """The key of a shelf. A secret that is given must be right, even where this computer has the key."""
    known = known_key(names)
    if not secret:
        if known:
            return known
        message = _("The second copy in {place} is encrypted. Give its passphrase or its recovery key.")
        raise Locked(message.format(place=storage.name))
    if secret.recovery_key:
        key = Key(keys.parse_identity(secret.recovery_key), b"", 0)
        message = _("That recovery key belongs to another place than {place}. Look for this one’s sheet.")
        wrong = Locked(message.format(place=storage.name))
    else:
        key, wrong = _unwrap(storage, names, known, secret.passphrase), passphrase.key_file_damaged()
    if key_ids(names) and key.id not in key_ids(names):
        raise wrong
    newest = _proven(storage, names, key.identity) or key
    return known if known and known.id == key.id and known.generation >= newest.generation else newest


def secure(storage: Storage, key_id: str, progress: Progress) -> list[str]:
    """See that the key's files are right, and return the names of those that were not."""
    with keys.holding(key_id, progress):
        return _secure(storage, keys.required_key(key_id, storage.name))[1]


def change_passphrase(storage: Storage, key_id: str, new: str, progress: Progress) -> None:
    """Whenever this is cut off, the old passphrase or the new one opens the place, and the recovery key always does."""
    wrapped = passphrase.wrap(keys.required_key(key_id, storage.name).identity, new)
    with keys.holding(key_id, progress):
        old = _secure(storage, keys.required_key(key_id, storage.name))[0]
        key = Key(old.identity, wrapped, old.generation + 1)
        write_checked(storage, _SPARE, old.wrapped)
        Vault(storage, key.identity).write_checked(_proof_name(key), wrapped)
        _secure(storage, old)  # which finds the new proof, and acts on it


def _secure(storage: Storage, key: Key) -> tuple[Key, list[str]]:
    storage.prepare("")
    names, mended, earlier = storage.list(""), [], key.wrapped
    proven = _proven(storage, names, key.identity)
    if is_newer := bool(proven and proven != key and proven.generation >= key.generation):
        assert proven
        keys.remember(key := proven)
    there = _read(storage, names, KEY_FILE)
    is_right = there == key.wrapped
    if there not in (key.wrapped, earlier) and _SPARE not in names and key_ids(names) - {key.id}:
        message = _(
            "The key in {place} was replaced by another, so nothing was copied there. Choose another place, "
            "and keep the recovery key: it still opens what this computer has copied."
        )
        raise StorageFailed(message.format(place=storage.name))
    if proven != key:
        Vault(storage, key.identity).write_checked(_proof_name(key), key.wrapped)
        mended.append(_proof_name(key))
    if not is_right:
        write_checked(storage, KEY_FILE, key.wrapped)
        mended += [] if is_newer or _SPARE in names else [KEY_FILE]
    for name in sorted(names):
        if name == _SPARE or (name != _proof_name(key) and key_ids({name: 0}) == {key.id}):
            storage.remove(name)
    storage.flush()
    return key, mended


def _unwrap(storage: Storage, names: Listing, known: Key | None, given: str) -> Key:
    stored = [_read(storage, names, name) for name in (KEY_FILE, _SPARE)]
    was_tried = False
    for wrapped in filter(None, dict.fromkeys([*stored, known.wrapped if known else b""])):
        try:
            if identity := passphrase.unwrap(wrapped, given):
                return Key(keys.parse_identity(identity), wrapped, 0)
            was_tried = True
        except passphrase.KeyFileDamaged:  # told below, unless another one serves
            continue
    if not was_tried:
        raise passphrase.key_file_damaged()
    message = _(
        "That passphrase is wrong for the second copy in {place}. Try again, or use the recovery key."
    )
    raise Locked(message.format(place=storage.name))


def _proven(storage: Storage, names: Listing, identity: str) -> Key | None:
    """The key as the newest proof that opens has it."""
    proofs = [found for found in map(_PROOF.fullmatch, names) if found and found[1] == keys.key_id(identity)]
    for found in sorted(proofs, key=lambda found: -int(found[2])):
        if wrapped := Vault(storage, identity).read(found[0], names[found[0]]):
            return Key(identity, wrapped, int(found[2]))
    return None


def _read(storage: Storage, names: Listing, name: str) -> bytes:
    return storage.read(name, min(names.get(name, 0), _LARGEST_KEY_FILE))


def _proof_name(key: Key) -> str:
    return f"key-{key.id}-{key.generation:04}.age"
