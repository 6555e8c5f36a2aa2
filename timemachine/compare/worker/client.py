"""Comparing in a process of its own, so that a bad file cannot take the app down. Cheap to import."""

import contextlib
import logging
import os
import stat
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from timemachine.compare import limits
from timemachine.compare.edit.values import Merged, Refusal, Selection
from timemachine.compare.formats import Format, kind_by_name
from timemachine.compare.limits import MAX_FILE_BYTES, Unreadable
from timemachine.compare.values import Comparison, Gist, PictureComparison, Status
from timemachine.compare.worker.protocol import Reply, Request, Task, receive_reply, send
from timemachine.errors import BadInput, Cancelled, NotFound, Unavailable
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.log import capture_logging
from timemachine.system.processes.frozen import import_path, own_command
from timemachine.system.processes.limits import NO_CONSOLE_FLAGS, OUT_OF_MEMORY_EXIT

_log = logging.getLogger(__name__)
capture_logging()


def too_large(name: str) -> Comparison:
    """What `Comparer.compare` answers for a file of more than MAX_FILE_BYTES."""
    return limits.too_many_bytes(MAX_FILE_BYTES).as_comparison(kind_by_name(name))


class Comparer:
    """Compares files in a worker process, which it starts and replaces as needed. Threads take turns.

    None stands for a version that does not exist. The same path on both sides shows that version alone.
    """

    def __init__(
        self, *, time_limit: float = limits.MAX_SECONDS, memory_limit: int = limits.MAX_MEMORY_BYTES
    ) -> None:
        self._time_limit = time_limit
        self._memory_limit = memory_limit
        self._turn = threading.Lock()
        self._state = threading.Lock()  # guards `_worker` and `_call`, which other threads reach
        self._worker: _Worker | None = None
        self._call: _Call | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def compare(
        self, name: str, before: Path | None, after: Path | None, lease: Path | None = None
    ) -> Comparison:
        """With a `lease`, the worker keeps the versions that it parsed for as long as that directory exists."""
        return self._ask(Task.COMPARE, name, before, after, lease=lease)

    def compare_files(self, before: Path, after: Path) -> Comparison:
        """Compares two of the user's own files, each read by its own name. Raises if one is no readable file."""
        for path in (before, after):
            _check_readable(path)
        answer = self._ask(Task.COMPARE, after.name, before, after, before_name=before.name)
        if before == after and answer.status is Status.OK:
            return replace(answer, summary=_("Contents unchanged"))
        return answer

    def paragraphs(self, paths: Sequence[Path]) -> list[list[str] | None] | None:
        """Each file's text, or None for one that cannot be read. None for all if the worker died or ran out of time."""
        several = tuple(os.fsencode(path.absolute()) for path in paths)
        return self._send(
            Request(Task.READ_WORDS, paths[0].name, None, None, self._memory_limit, several=several)
        ).texts

    def summarise(
        self, name: str, before: Path | None, after: Path | None, lease: Path | None = None
    ) -> Gist:
        request = Request(
            Task.SUMMARISE, printable(name), _encoded(before), _encoded(after), self._memory_limit
        )
        reply = self._send(replace(request, lease=_encoded(lease)))
        return reply.gist or Gist(reply.comparison.summary)

    def thumbnail(self, name: str, path: Path) -> bytes | None:
        """A small picture of a picture or of a PDF's first page, or None if it cannot be read."""
        return self._send(
            Request(Task.THUMBNAIL, printable(name), None, _encoded(path), self._memory_limit)
        ).data

    def render_pages(
        self, before: Path | None, before_page: int | None, after: Path | None, after_page: int | None
    ) -> PictureComparison:
        """One pair of PDF pages. If they cannot be drawn, both pictures are None and `note` says why."""
        answer = self._ask(Task.RENDER_PAGES, Format.PDF.value, before, after, (before_page, after_page))
        return answer.picture or PictureComparison(None, None, note=answer.notes[0])

    def merge(self, name: str, base: Path, today: Path, other: Path, selection: Selection) -> Merged:
        """Makes the selected changes, of those from `base` to `other`, in a copy of `today`. Writes nothing."""
        request = Request(Task.MERGE, printable(name), _encoded(other), _encoded(base), self._memory_limit)
        reply = self._send(replace(request, today=_encoded(today), selection=selection))
        if not reply.merged:
            return Merged(refusals=[Refusal(reply.comparison.notes[0])])
        return replace(reply.merged, preview=None if reply.merged.data is None else reply.comparison)

    def extract(self, name: str, path: Path) -> bytes | None:
        """A version's `Extract` as MessagePack, or None if it cannot be read."""
        return self._send(
            Request(Task.EXTRACT, printable(name), None, _encoded(path), self._memory_limit)
        ).data

    def export(self, name: str, before: Path, after: Path, format: Format) -> tuple[bytes, list[str]]:
        """A Word or Excel file with the changes marked, and what it does not mark. Raises BadInput if there is none."""
        request = Request(Task.EXPORT, printable(name), _encoded(before), _encoded(after), self._memory_limit)
        reply = self._send(replace(request, export=format))
        if reply.data is None:
            reason = reply.merged.refusals[0].reason if reply.merged else reply.comparison.notes[0]
            raise BadInput(f"{reason} {_('A PDF or a web page can show these changes.')}")
        return reply.data, reply.comparison.notes

    def cancel(self) -> None:
        """Makes the call in progress, if there is one, raise Cancelled."""
        with self._state:
            call = self._call
        if call:
            self._interrupt(call, Cancelled(_("The comparison was cancelled.")))

    def close(self) -> None:
        self.cancel()
        with self._turn:
            self._retire_worker()

    def _ask(
        self,
        task: Task,
        name: str,
        before: Path | None,
        after: Path | None,
        pages: tuple[int | None, int | None] = (None, None),
        before_name: str = "",
        lease: Path | None = None,
    ) -> Comparison:
        request = Request(
            task,
            printable(name),
            _encoded(before),
            _encoded(after),
            self._memory_limit,
            *pages,
            printable(before_name),
            lease=_encoded(lease),
        )
        return self._send(request).comparison

    def _send(self, request: Request) -> Reply:
        with self._turn:
            if request.lease and self._worker and self._worker.lease not in (None, request.lease):
                self._retire_worker()
            keeper = self._worker if self._worker and self._worker.lease else None
            reply = self._reply_to(request)
            if keeper and keeper is not self._worker:
                # Its lease may have ended just then, or what it kept took the memory, which can also be a crash.
                no_room = limits.out_of_memory().as_comparison(kind_by_name(request.name))
                if reply.comparison == no_room or reply.comparison.status is Status.DAMAGED:
                    return self._reply_to(request)
            return reply

    def _reply_to(self, request: Request) -> Reply:
        try:
            return self._exchange(request)
        except Unreadable as problem:
            return Reply(problem.as_comparison(kind_by_name(request.name)))

    def _exchange(self, request: Request) -> Reply:
        call = _Call()
        too_slow = limits.over_limit(_("it took more than {n:g} seconds").format(n=self._time_limit))
        timer = threading.Timer(self._time_limit, self._interrupt, (call, too_slow))
        timer.daemon = True
        with self._state:
            worker = self._running_worker()
            self._call = call
        reply = None
        try:
            timer.start()
            reply = worker.ask(request)
        except Unreadable:
            if not call.interruption:
                raise
        finally:
            timer.cancel()
            with self._state:
                self._call = None
            # After a limit, a fresh process gives the memory back.
            if call.interruption or not reply or reply.comparison.status is Status.TOO_LARGE:
                self._retire_worker()
        if call.interruption:
            raise call.interruption
        assert reply
        if reply.trace:
            _log.info("Could not compare %s:\n%s", request.name, reply.trace)
        return reply

    def _running_worker(self) -> "_Worker":
        if self._worker and self._worker.process.poll() is not None:
            self._retire_worker()
        if not self._worker:
            try:
                self._worker = _Worker()
            except OSError as error:
                cause = _("The comparison could not be started: {reason}.").format(reason=error.strerror)
                raise Unreadable(Status.DAMAGED, cause) from error
        return self._worker

    def _interrupt(self, call: "_Call", reason: Exception) -> None:
        with self._state:
            if self._call is call and self._worker:
                call.interruption = reason
                self._worker.process.kill()

    def _retire_worker(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.stop()


class _Call:
    interruption: Exception | None = None


class _Worker:
    def __init__(self) -> None:
        self.lease: bytes | None = None
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the process)
        self.process = subprocess.Popen(
            [*own_command(), "--compare-worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            # Never the user's folder: nothing there may be imported, and Windows would hold it open.
            cwd=Path(sys.executable).parent,
            # A fixed seed gives the same marks every time. A desktop build has it built in.
            env=os.environ | {"PYTHONPATH": import_path(), "PYTHONHASHSEED": "0"},
            creationflags=NO_CONSOLE_FLAGS,
        )

    def ask(self, request: Request) -> Reply:
        assert self.process.stdin and self.process.stdout
        self.lease = request.lease or self.lease
        try:
            send(self.process.stdin, request)
            return receive_reply(self.process.stdout)
        except (EOFError, OSError) as error:
            raise self._cause_of_death() from error

    def _cause_of_death(self) -> Unreadable:
        code = self.process.wait()
        self._errors.seek(0)
        last_words = self._errors.read()[-4000:].decode(errors="replace")
        _log.info("The comparison worker ended with code %s:\n%s", code, last_words)
        # Readers written in Rust abort with these words.
        if code == OUT_OF_MEMORY_EXIT or "memory allocation of" in last_words:
            return limits.out_of_memory()
        cause = _("Reading this file stopped unexpectedly (code {code}), so it may be damaged.")
        return Unreadable(Status.DAMAGED, cause.format(code=code))

    def stop(self) -> None:
        self.process.kill()
        # Closing flushes a request that the dead process can no longer take.
        with contextlib.suppress(OSError), self._errors, self.process:
            pass
        self.process.wait()


def _check_readable(path: Path) -> None:
    shown = printable(str(path))
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise BadInput(_("“{path}” is not a file. Choose two files to compare.").format(path=shown))
        path.open("rb").close()
    except (FileNotFoundError, NotADirectoryError):
        raise NotFound(_("There is no file “{path}”. Check the spelling.").format(path=shown)) from None
    except OSError as error:
        message = _("“{path}” could not be read: {reason}. Check that you can open it, and try again.")
        raise Unavailable(message.format(path=shown, reason=error.strerror)) from error


def _encoded(path: Path | None) -> bytes | None:
    return None if path is None else os.fsencode(path.absolute())
