"""What the app and its worker process say to each other: MessagePack, each message after its length."""

from enum import StrEnum
from typing import IO, TypeVar

from msgspec import Struct, msgpack

from timemachine.compare.values import Comparison

_LENGTH_BYTES = 8
_Message = TypeVar("_Message", bound=Struct)


class Task(StrEnum):
    COMPARE = "compare"
    SUMMARISE = "summarise"
    RENDER_PAGES = "render-pages"


class Request(Struct, frozen=True):
    task: Task
    name: str
    before: bytes | None  # paths, as bytes because they need not be valid Unicode
    after: bytes | None
    memory_limit: int
    before_page: int | None = None
    after_page: int | None = None


class Reply(Struct, frozen=True):
    comparison: Comparison
    trace: str = ""  # for the log, when something failed


def send(stream: IO[bytes], message: Struct) -> None:
    data = msgpack.encode(message)
    stream.write(len(data).to_bytes(_LENGTH_BYTES))
    stream.write(data)
    stream.flush()


def receive(stream: IO[bytes], shape: type[_Message]) -> _Message:
    """Raises EOFError when the other process has gone."""
    size = int.from_bytes(_read_exactly(stream, _LENGTH_BYTES))
    return msgpack.decode(_read_exactly(stream, size), type=shape)


def _read_exactly(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data
