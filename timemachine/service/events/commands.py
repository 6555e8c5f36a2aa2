"""The settings `on_snapshot` and `on_restore`. They are the app's: a history from elsewhere can never run anything."""

import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import msgspec

from timemachine.errors import BadInput, StorageFailed
from timemachine.system import durable, files, places
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.log import record_failure

KEYS = ("on_snapshot", "on_restore")
_INSIDE = "TIMEMACHINE_EVENT"
_WAIT_SECONDS = 3  # after that it carries on beside us
_LONGEST_SECONDS = 600
_LOGGED_BYTES = 2000


def commands() -> dict[str, str]:
    try:
        stored = msgspec.json.decode(_file().read_bytes(), type=dict[str, str])
    except (FileNotFoundError, NotADirectoryError):
        stored = {}
    except (OSError, ValueError, msgspec.DecodeError) as error:
        message = _("{file} cannot be read ({cause}). Delete it, then set on_snapshot and on_restore again.")
        raise StorageFailed(
            message.format(file=printable(str(_file())), cause=files.explain(error))
        ) from error
    return dict.fromkeys(KEYS, "") | stored


def set_command(key: str, text: str) -> None:
    """Store the command to run on an event. An empty text removes it."""
    text = text.strip()
    if text:
        _arguments(text)
    try:
        with Lock(places.make_private(_file().parent) / "commands.lock"):
            durable.write_atomically(_file(), msgspec.json.encode(commands() | {key: text}))
    except OSError as error:
        message = _("The setting could not be stored ({cause}). Check for free space, then try again.")
        raise StorageFailed(message.format(cause=files.explain(error))) from error


def call(key: str, event: Callable[[], object]) -> None:
    # What such a command saves or restores calls no command, or it might never end.
    if _INSIDE in os.environ or not (text := commands()[key]):
        return
    import json
    import subprocess
    import tempfile

    # Files, not pipes: a command that reads nothing, or outlives us, must neither block nor break.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as said:
        given.write(json.dumps(event()).encode() + b"\n")
        given.seek(0)
        child = subprocess.Popen(
            _arguments(text),
            stdin=given,
            stdout=said,
            stderr=said,
            cwd=_file().parent,  # never the protected folder, where an agent could put a program of that name
            env=os.environ | {_INSIDE: key},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        output = os.dup(said.fileno())

    def see_it_end() -> None:
        with open(output, "rb") as words:
            try:
                child.wait(_LONGEST_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()
            if code := child.wait():
                words.seek(max(0, words.seek(0, os.SEEK_END) - _LOGGED_BYTES))
                last_words = words.read().decode(errors="replace")
                record_failure(f"The {key} command ended with {code}", ChildProcessError(last_words))

    waiter = threading.Thread(target=see_it_end, name=key, daemon=True)
    waiter.start()
    waiter.join(_WAIT_SECONDS)


def _arguments(text: str) -> str | list[str]:
    import shlex

    try:
        if printable(text) != text:
            raise ValueError(text)
        if sys.platform == "win32":  # there a program splits its own command line
            return text
        program, *arguments = shlex.split(text)
    except ValueError:
        raise BadInput(
            _("That command cannot be read. Write it on one line, and close every quotation mark.")
        ) from None
    return [os.path.expanduser(program), *arguments]


def _file() -> Path:
    return places.config_folder() / "commands.json"
