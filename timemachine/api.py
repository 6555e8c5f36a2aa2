"""The Python API: a third face, beside the command line and the window. Import it from `timemachine`."""

import functools
import inspect
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from types import TracebackType
from typing import ParamSpec, Self, TypeVar

from timemachine import model
from timemachine.cleanup.bounds import keep_within_bounds
from timemachine.errors import BadInput, TimeMachineError
from timemachine.history.diff import changes_between
from timemachine.history.restore import requests
from timemachine.service import runs
from timemachine.service.events import subscribers
from timemachine.service.library import Library
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.clock import local_time
from timemachine.system.language import _
from timemachine.system.progress import Progress

P = ParamSpec("P")
T = TypeVar("T")
AnyPath = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """The whole folder at one moment."""

    id: str
    time: datetime
    name: str | None
    kind: str
    branch: str
    note: str | None = None


@dataclass(frozen=True, kw_only=True)
class Change:
    """One path that differs. `change` is "added", "removed", "changed" or "moved"."""

    path: str
    change: str
    moved_from: str | None


@dataclass(frozen=True, kw_only=True)
class Restored:
    """What a restore, an undo or a switch did. `left` has the reason for each path that was left as it is."""

    changes: list[Change]
    verified: bool
    left: dict[str, str]
    safety: Snapshot | None


Ref = Snapshot | str  # or a checkpoint's name, an id, the start of one, or "latest"


def open_folder(path: AnyPath = ".") -> "Folder":
    """The protected folder that holds `path`."""
    return Folder(Library(_warn).find(_absolute(path)))


def protect(path: AnyPath) -> "Folder":
    """Protect the folder, if it is not yet, and save it."""
    return Folder(Library(_warn).protect(_absolute(path), Progress())[0])


class Folder:
    """A protected folder, from `open_folder` or `protect`. Any thread may use it."""

    def __init__(self, _folder: ProtectedFolder) -> None:
        self._folder = _folder

    def __repr__(self) -> str:
        return f"<timemachine.Folder {str(self.path)!r}>"

    @property
    def path(self) -> Path:
        return self._folder.path

    def snapshot(self, name: str | None = None, *, note: str | None = None) -> Snapshot:
        """Save now; with a name, as a checkpoint. With no name and no change, gives the latest snapshot."""
        saved = self._folder.save(Progress(), name, note)
        keep_within_bounds(self._folder.history, Progress())
        if unsaved := [skip.path for skip in saved.skipped if skip.is_failure]:
            message = _("These could not be read, and were not saved: {paths}").format(paths=unsaved)
            warnings.warn(message, stacklevel=2)
        return self._public(saved.snapshot)

    def snapshots(self) -> list[Snapshot]:
        """The snapshots of the current branch, newest first."""
        found, branches = self._folder.history.log(), self._folder.history.every_branch()
        return [_snapshot(each, branches) for each in found]

    def diff(self, before: Ref = model.LATEST, after: Ref | None = None) -> list[Change]:
        """The changes from one snapshot to another, or to the folder as it is now."""
        folder = self._folder
        earlier = folder.history.view(self._resolve(before))
        later = folder.view_now(Progress()) if after is None else folder.history.view(self._resolve(after))
        return list(map(_change, changes_between(earlier, later)))

    def restore(self, snapshot: Ref, *paths: AnyPath) -> Restored:
        """Put back the folder, or only these paths. The present state is saved first."""
        source = self._resolve(snapshot)
        chosen = tuple(self._folder.relative_path(os.fspath(path), source) for path in paths) or ("",)
        return self._perform(model.Request(action=model.Action.RESTORE, source=source.id, paths=chosen))

    def undo(self, snapshot: Ref | None = None) -> Restored:
        """Take back the last restore, switch or undo; or a snapshot's changes. Later work is kept."""
        return self._perform(
            requests.undo(self._folder.history, None if snapshot is None else self._resolve(snapshot))
        )

    def branch(self, name: str, start: Ref | None = None) -> Restored:
        """Start a branch, from a snapshot or from the folder as it is now, and switch to it."""
        return self._perform(
            requests.start_branch(self._folder.history, name, None if start is None else self._resolve(start))
        )

    def switch(self, name: str) -> Restored:
        """Save, then move the folder to another branch."""
        return self._perform(requests.switch(self._folder.history.branch_named(name)))

    def guard(self, label: str = "Python", *, rollback: bool = False) -> "_Guard":
        """A context manager and decorator that makes a step a run: saved before and after, and undoable as one.

        With `rollback`, an exception takes the step's changes back, and then goes on its way.
        """
        if not isinstance(label, str):
            raise TypeError("write @folder.guard(), with the brackets")
        return _Guard(lambda: _guarding(self._folder, label, rollback))

    def on_snapshot(self, subscriber: Callable[[Snapshot], object]) -> Callable[[], None]:
        """Call it after each new snapshot by this process. Gives a function that ends the subscription."""
        return subscribers.subscribe(
            self._folder.id, lambda news: isinstance(news, model.Snapshot) and subscriber(self._public(news))
        )

    def on_restore(self, subscriber: Callable[[Restored], object]) -> Callable[[], None]:
        """Call it after each restore, undo and switch by this process. Gives a function that ends the subscription."""
        return subscribers.subscribe(
            self._folder.id, lambda news: isinstance(news, model.Outcome) and subscriber(self._restored(news))
        )

    def close(self) -> None:
        """Let go of the history's files. Using the folder again opens them again."""
        self._folder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _resolve(self, ref: Ref) -> model.Snapshot:
        return self._folder.history.resolve(ref.id if isinstance(ref, Snapshot) else ref)

    def _perform(self, request: model.Request) -> Restored:
        return self._restored(self._folder.perform(request, Progress()))

    def _public(self, snapshot: model.Snapshot) -> Snapshot:
        return _snapshot(snapshot, self._folder.history.every_branch())

    def _restored(self, outcome: model.Outcome) -> Restored:
        return Restored(
            changes=list(map(_change, outcome.changes)),
            verified=outcome.verified,
            left={left.path: left.reason.value for left in outcome.left},
            safety=self._public(outcome.safety) if outcome.safety else None,
        )


class _Guard:
    def __init__(self, start: Callable[[], AbstractContextManager[None]]) -> None:
        self._start = start
        self._entered: list[AbstractContextManager[None]] = []

    def __enter__(self) -> None:
        step = self._start()
        step.__enter__()
        self._entered.append(step)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._entered.pop().__exit__(kind, error, trace)

    def __call__(self, function: Callable[P, T]) -> Callable[P, T]:
        tests = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
        if any(test(function) for test in tests):  # the call would be over before the work began
            raise TypeError("guard cannot decorate a coroutine or a generator: use “with” inside it")

        @functools.wraps(function)
        def guarded(*arguments: P.args, **keywords: P.kwargs) -> T:
            with self._start():
                return function(*arguments, **keywords)

        return guarded


@contextmanager
def _guarding(folder: ProtectedFolder, label: str, rollback: bool) -> Iterator[None]:
    with runs.overseeing() as markers:
        before = runs.begin(folder, label, markers.owner, Progress())
        try:
            yield
        except BaseException as error:
            is_failure = not isinstance(error, GeneratorExit) and not (
                isinstance(error, SystemExit) and not error.code
            )
            try:
                after = runs.end(folder, markers.owner, Progress())
                if after and rollback and is_failure:
                    outcome = folder.perform(requests.undo(folder.history, after), Progress())
                    if missed := [left.path for left in outcome.left if left.missed]:
                        error.add_note(_("These could not be rolled back: {paths}").format(paths=missed))
            except TimeMachineError as failure:  # it must not hide the step's own exception
                note = _("The step’s changes are still there: {cause} The snapshot from before it is {id}.")
                error.add_note(note.format(cause=failure, id=before.id))
            raise
        runs.end(folder, markers.owner, Progress())


def _snapshot(snapshot: model.Snapshot, branches: Mapping[str, model.Branch]) -> Snapshot:
    return Snapshot(
        id=snapshot.id,
        time=local_time(snapshot.time),
        name=snapshot.name,
        kind=snapshot.kind.value,
        branch=branches[snapshot.branch].name,
        note=snapshot.note,
    )


def _change(change: model.Change) -> Change:
    return Change(path=change.path, change=change.kind.value, moved_from=change.moved_from)


def _absolute(path: AnyPath) -> Path:
    if not os.fspath(path) or "\0" in os.fspath(path):
        raise BadInput(_("The folder’s name is empty or not valid. Name a folder, or “.” for this one."))
    return Path(path).absolute()


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)
