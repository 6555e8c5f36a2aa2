"""What the app and its worker process say to each other: MessagePack, each message after its length."""

import gc
from enum import StrEnum
from typing import IO, TypeVar

from msgspec import Struct, msgpack
from msgspec.structs import replace

from timemachine.compare.edit.values import Merged, Selection
from timemachine.compare.formats import Format
from timemachine.compare.values import Comparison, Gist

_LENGTH_BYTES = 8
_BATCH_ROWS = 2000
_Message = TypeVar("_Message", bound=Struct)


class Task(StrEnum):
    """What the worker is asked to do."""

    COMPARE = "compare"
    SUMMARISE = "summarise"
    RENDER_PAGES = "render-pages"
    MERGE = "merge"
    EXTRACT = "extract"
    READ_WORDS = "read-words"
    EXPORT = "export"
    THUMBNAIL = "thumbnail"


class Request(Struct, frozen=True):
    """One task for the worker, with the files that it is about."""

    task: Task
    name: str
    before: bytes | None  # paths, as bytes because they need not be valid Unicode
    after: bytes | None
    memory_limit: int
    before_page: int | None = None
    after_page: int | None = None
    before_name: str = ""  # if the earlier version has a name of its own
    today: bytes | None = None  # for a merge, in which `after` is the base and `before` the other version
    selection: Selection | None = None
    export: Format | None = None
    # A directory. With one, the worker may keep what it parsed, and it ends once the directory is gone.
    lease: bytes | None = None
    several: tuple[bytes, ...] = ()  # the files whose words are to be read, each by its own name


class Reply(Struct, frozen=True):
    """The worker's answer to one request."""

    comparison: Comparison
    trace: str = ""  # for the log, when something failed
    merged: Merged | None = None  # without its preview, which is `comparison`
    data: bytes | None = (
        None  # an `Extract` as MessagePack, a thumbnail, or an export whose notes say what it lacks
    )
    gist: Gist | None = None
    texts: list[list[str] | None] | None = None  # each file's paragraphs, or None where it could not be read


class _Rows(Struct, frozen=True):
    rows: list[list[str] | int]  # a number stands for that row of the Before side


def send(stream: IO[bytes], message: Struct) -> None:
    data = msgpack.encode(message)
    stream.write(len(data).to_bytes(_LENGTH_BYTES))
    stream.write(data)
    stream.flush()


def receive(stream: IO[bytes], shape: type[_Message]) -> _Message:
    """Reads one message. Raises EOFError when the other process has gone."""
    size = int.from_bytes(_read_exactly(stream, _LENGTH_BYTES))
    return msgpack.decode(_read_exactly(stream, size), type=shape)


def send_reply(stream: IO[bytes], reply: Reply) -> None:
    """Sends a reply, with its sheets' rows in batches: decoding all at once would hold up the app's threads."""
    sheets = reply.comparison.sheets
    bare = [replace(s, before=replace(s.before, rows=[]), after=replace(s.after, rows=[])) for s in sheets]
    send(stream, replace(reply, comparison=replace(reply.comparison, sheets=bare)))
    for sheet in sheets:
        old = sheet.before.rows
        new: list[list[str] | int] = list(sheet.after.rows)
        for pair in sheet.rows:
            if pair.before is not None and pair.after is not None and old[pair.before] == new[pair.after]:
                new[pair.after] = pair.before
        for rows in (old, new):
            for start in range(0, len(rows) + 1, _BATCH_ROWS):
                send(stream, _Rows(list(rows[start : start + _BATCH_ROWS])))


def receive_reply(stream: IO[bytes]) -> Reply:
    reply = receive(stream, Reply)
    # Rows hold no cycles, and looking for some among so many takes longer than receiving them.
    is_collecting = bool(reply.comparison.sheets) and gc.isenabled()
    try:
        if is_collecting:
            gc.disable()
        return _with_rows(stream, reply)
    finally:
        if is_collecting:
            gc.enable()


def _with_rows(stream: IO[bytes], reply: Reply) -> Reply:
    for sheet in reply.comparison.sheets:
        if is_long := len(sheet.rows) > _BATCH_ROWS:
            from timemachine.compare.worker.untracked import untrack

            untrack([sheet.rows, sheet.before.rows, sheet.after.rows])
        for grid in (sheet.before, sheet.after):
            while True:
                batch = receive(stream, _Rows).rows
                if is_long:
                    untrack(batch)
                grid.rows.extend(sheet.before.rows[row] if isinstance(row, int) else row for row in batch)
                if len(batch) < _BATCH_ROWS:
                    break
    return reply


def _read_exactly(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data
