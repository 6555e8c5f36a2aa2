"""Records: everything in a history that is not content. Each has a key, and its highest number wins."""

import msgspec
from msgspec import Struct

from timemachine.errors import Damaged
from timemachine.model import Alarm, Branch, EarlyRemoval, FolderSettings, OpenRun, Operation, Place, Snapshot
from timemachine.system.language import _


class Head(Struct, frozen=True, tag="head"):
    """The branch that the folder is on, and the restore that is under way or was the last."""

    branch: str
    last_operation: str | None = None  # the snapshot that holds it
    intent: Operation | None = None  # begun and not yet finished
    removed_early: EarlyRemoval | None = None


class OpenRuns(Struct, frozen=True, tag="open-runs"):
    """The runs that have not reported their end."""

    runs: tuple[OpenRun, ...] = ()


class Removal(Struct, frozen=True, tag="removal"):
    """A removed snapshot. It has the snapshot's key, so that no older record can bring that back."""

    id: str


class Retirement(Struct, frozen=True, tag="retirement"):
    """Packs whose needed contents are all in others. Only this lets a pack go, here or in a second copy."""

    id: str
    packs: tuple[str, ...]


Record = Snapshot | Branch | Head | OpenRuns | Place | FolderSettings | Alarm | Removal | Retirement

UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_encoder = msgspec.msgpack.Encoder()
_decoder: msgspec.msgpack.Decoder[Record] = msgspec.msgpack.Decoder(Record)


def key_of(record: Record) -> tuple[str, str]:
    return type_of(Snapshot if isinstance(record, Removal) else type(record)), getattr(record, "id", "")


def type_of(record_type: type[Struct]) -> str:
    return str(record_type.__struct_config__.tag)


def encode(record: Record) -> bytes:
    return _encoder.encode(record)


def decode(data: bytes) -> Record:
    try:
        return _decoder.decode(data)
    except UNDECODABLE as error:
        raise damaged() from error


def damaged() -> Damaged:
    return Damaged(
        _(
            "Part of the history is damaged and cannot be read. Check and repair the history, or try another snapshot."
        )
    )
