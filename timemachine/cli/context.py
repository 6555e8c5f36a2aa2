"""What every command needs: the folder that it is about, and a way to answer."""

import io
import json
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from timemachine.errors import BadInput, NotProtected
from timemachine.system.display import size_text
from timemachine.system.language import _
from timemachine.system.progress import Progress

if TYPE_CHECKING:  # the engine is loaded by the commands that use it
    from timemachine.service.library import Library
    from timemachine.service.protected_folder import ProtectedFolder

DONE, FAILED, WRONG_USAGE, INCOMPLETE = range(4)
_PROGRESS_SECONDS = 0.25

Json = dict[str, Any]
OpenWindow = Callable[[bool, Path | None], int]  # whether on the sample, and at which path's history


def command(name: str) -> Callable[[Callable[..., int | None]], click.Command]:
    """Declares a command that takes `--json` and gets the `Context` as its first argument."""

    def decorate(function: Callable[..., int | None]) -> click.Command:
        takes_json = click.option("--json", is_flag=True, expose_value=False, help="Print one JSON object.")
        return click.command(name)(takes_json(click.pass_obj(function)))

    return decorate


class Context:
    """The state of one command: its global options, the library of folders, and its output."""

    def __init__(self, as_json: bool, open_window: OpenWindow) -> None:
        self.as_json = as_json
        self.open_window = open_window
        self.where: Path | None = None
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")

    @cached_property
    def library(self) -> "Library":
        from timemachine.service.library import Library

        return Library(self.remark)

    def close(self) -> None:
        if "library" in vars(self):
            self.library.close()

    def folder(self, *, even_unprotected: bool = False, even_if_followed: bool = False) -> "ProtectedFolder":
        place = absolute(self.where or Path())
        try:
            return self.library.find(place, even_unprotected=even_unprotected)
        except NotProtected:
            if even_if_followed and (moved := self.library.formerly_at(place)):
                return moved
            raise

    def answer(self, value: Callable[[], Json], lines: Callable[[], Iterable[str]]) -> None:
        """Prints the command's result as JSON or as lines. Only the form that was asked for is computed."""
        if self.as_json:
            print(json.dumps(value()))
        else:
            remaining = iter(lines())
            while some := list(islice(remaining, 1000)):  # each echo is a write of its own
                click.echo("\n".join(some))

    def remark(self, message: str) -> None:
        """Prints a message on standard error, where it does not disturb the JSON."""
        click.echo(message, err=True)

    def fail(self, kind: str, message: str) -> None:
        self.remark(message)
        if self.as_json:
            print(json.dumps({"error": {"kind": kind, "message": message}}))

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        """Yields a `Progress` whose counts are shown on standard error, if that is a terminal."""
        progress, finished = Progress(may_fork=True), threading.Event()
        if not sys.stderr.isatty():
            yield progress
            return
        shower = threading.Thread(target=_show, args=(progress, finished))
        shower.start()
        try:
            yield progress
        finally:
            finished.set()
            shower.join()


def absolute(path: Path) -> Path:
    """Makes a path absolute, even if the current directory was deleted, as it may be before a restore."""
    try:
        return path.absolute()
    except FileNotFoundError:
        if "PWD" not in os.environ:
            raise BadInput(_("The current directory no longer exists. Name the folder with -C.")) from None
        return Path(os.environ["PWD"], path)


def _show(progress: Progress, finished: threading.Event) -> None:
    from timemachine.service.describe import count_files

    width = 0
    while not finished.wait(_PROGRESS_SECONDS):
        counted = f"{count_files(progress.files)}, {size_text(progress.bytes)}…"
        line = _("Waiting for another save to finish…") if progress.waiting else counted
        width = max(width, len(line))
        click.echo(f"\r{line:<{width}}", nl=False, err=True)
    if width:
        click.echo(f"\r{'':<{width}}\r", nl=False, err=True)
