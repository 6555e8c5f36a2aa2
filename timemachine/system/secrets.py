"""Passwords, kept in the system's keyring or, where that does not take them, in a file only this user can read."""

import hashlib
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from timemachine.system import durable, places
from timemachine.system.log import record_failure

_SERVICE = "Folder Time Machine"
_PATIENCE_SECONDS = 20  # a keyring that waits for an answer from an absent user never returns

T = TypeVar("T")


def store(name: str, secret: str) -> None:
    """May raise OSError."""
    import keyring

    def put() -> str | None:
        keyring.set_password(_SERVICE, name, secret)
        return keyring.get_password(_SERVICE, name)  # one that is switched off takes it, and keeps nothing

    if _ask_keyring(put) == secret:
        _file(name).unlink(missing_ok=True)
    else:
        places.make_private(_file(name).parent)
        durable.write_atomically(_file(name), secret.encode())


def load(name: str) -> str | None:
    """The secret, or None if there is none or the keyring is locked. May raise OSError."""
    if _file(name).exists():
        return _file(name).read_bytes().decode(errors="replace")
    import keyring

    return _ask_keyring(lambda: keyring.get_password(_SERVICE, name))


def forget(name: str) -> None:
    """May raise OSError."""
    import keyring

    _file(name).unlink(missing_ok=True)
    if _ask_keyring(lambda: keyring.get_password(_SERVICE, name)):
        _ask_keyring(lambda: keyring.delete_password(_SERVICE, name))


def _file(name: str) -> Path:
    return places.data_folder() / "secrets" / hashlib.sha256(name.encode()).hexdigest()[:32]


def _ask_keyring(call: Callable[[], T]) -> T | None:
    from keyring.errors import NoKeyringError

    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(call())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=run, name="keyring", daemon=True).start()
    try:
        return answer.result(_PATIENCE_SECONDS)
    except NoKeyringError:
        return None
    except Exception as error:  # each system's keyring has errors of its own
        record_failure("The system's keyring could not be used", error)
        return None
