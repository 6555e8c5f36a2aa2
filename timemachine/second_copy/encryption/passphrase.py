"""Putting a key under a passphrase, and taking it out.

That takes half a gigabyte and holds up every thread for seconds, so a process of its own does it.
"""

import subprocess
import sys
import unicodedata

import msgspec

from timemachine.errors import Locked
from timemachine.system.language import _
from timemachine.system.processes.one_shot import run_worker

_PATIENCE_SECONDS = 120
_WRONG_PASSPHRASE = "Decryption failed"
_TOO_SLOW = "Excessive work"


class KeyFileDamaged(Locked):
    """The bytes are no key under any passphrase."""


def wrap(identity: str, passphrase: str) -> bytes:
    return _ask(True, f"{identity}\n".encode(), passphrase)[0]


def unwrap(wrapped: bytes, passphrase: str) -> str | None:
    """The identity, or None if the passphrase is wrong."""
    plain, failure = _ask(False, wrapped, passphrase)
    if failure.startswith(_TOO_SLOW):
        raise Locked(_("This computer is too slow to try the passphrase. Use the recovery key instead."))
    if failure and failure != _WRONG_PASSPHRASE:
        raise key_file_damaged()
    return None if failure else plain.decode(errors="replace")


def key_file_damaged() -> KeyFileDamaged:
    return KeyFileDamaged(
        _("The file key.age there is missing, damaged or not this copy’s own. Use the recovery key instead.")
    )


def serve() -> None:
    """The worker's side: one request on standard input, and its answer on standard output."""
    import pyrage

    encrypt, data, passphrase = msgspec.msgpack.decode(sys.stdin.buffer.read())
    try:
        answer = (pyrage.passphrase.encrypt if encrypt else pyrage.passphrase.decrypt)(data, passphrase), ""
    except pyrage.DecryptError as error:
        answer = b"", str(error)
    sys.stdout.buffer.write(msgspec.msgpack.encode(answer))
    sys.stdout.buffer.flush()


def _ask(encrypt: bool, data: bytes, passphrase: str) -> tuple[bytes, str]:
    if any(unicodedata.category(letter) == "Cs" for letter in passphrase):
        raise Locked(
            _("The passphrase has bytes that are not text. Set the terminal to UTF-8, and try again.")
        )
    # Systems type an accented letter in different ways.
    request = msgspec.msgpack.encode((encrypt, data, unicodedata.normalize("NFC", passphrase)))
    try:
        answer = run_worker(["--passphrase-worker"], request, _PATIENCE_SECONDS)
    except (OSError, subprocess.SubprocessError) as error:
        message = _(
            "Working on the passphrase failed; it needs much memory. Close some programs, and try again."
        )
        raise Locked(message) from error
    return msgspec.msgpack.decode(answer, type=tuple[bytes, str])
