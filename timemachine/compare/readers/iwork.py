"""The text of Pages and Keynote files.

Their `.iwa` parts are Snappy blocks that hold protobuf messages, each with an id and a type. Only the few types that
hold text, and the order of slides, are read.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cramjam

from timemachine.compare import limits
from timemachine.compare.content import Document
from timemachine.compare.readers.package import Package
from timemachine.system.language import _

_SHOW, _SLIDE_NODE, _TEXT, _TABLE_STRINGS = 2, 4, (2001, 2005), 6005
_BODY, _NOTE = 0, 4  # kinds of text
_MOST_UNPACKED = 200_000_000


@dataclass(frozen=True)
class _Message:
    id: int
    type: int
    part: str
    data: bytes


def read_pages(path: Path) -> Document:
    document, messages = _document(), _messages(path)
    texts = [each for each in messages if each.type in _TEXT and "Stylesheet" not in each.part]
    for message in sorted(texts, key=lambda each: _kind(each) != _BODY):
        document.add(_text(message))
    _add_table_text(document, messages)
    return document


def read_keynote(path: Path) -> Document:
    document, messages = _document(), _messages(path)
    by_part: dict[str, list[_Message]] = {}
    for message in messages:
        if message.type in _TEXT:
            by_part.setdefault(message.part, []).append(message)
    for part in _slide_parts(messages):
        document.start_slide()
        notes = Document()
        for message in by_part.get(part, ()):
            (notes if _kind(message) == _NOTE else document).add(_text(message))
        document.add_section(_("Notes"), notes)
    if document.slide_starts:
        _add_table_text(document, messages)
    return document


def _document() -> Document:
    return Document(
        notes=[_("Only the text of this file is compared, not its pictures, numbers or formatting.")]
    )


def _slide_parts(messages: list[_Message]) -> list[str]:
    by_id = {each.id: each for each in reversed(messages)}
    trees = (tree for each in messages if each.type == _SHOW for tree in _values(each.data, 3))
    waiting, parts = [node for tree in trees for field in (1, 2) for node in _references(tree, field)], []
    while waiting:
        if (node := by_id.pop(waiting.pop(0), None)) and node.type == _SLIDE_NODE:
            parts += [by_id[slide].part for slide in _references(node.data, 2) if slide in by_id]
            waiting[:0] = _references(node.data, 1)
    return list(dict.fromkeys(parts or [each.part for each in messages if "/Slide" in each.part]))


def _add_table_text(document: Document, messages: list[_Message]) -> None:
    """The texts of table cells, in the order in which they were typed."""
    cells = Document()
    for message in (each for each in messages if each.type == _TABLE_STRINGS):
        for entry in sorted(_values(message.data, 3), key=lambda entry: _number(entry, 1)):
            cells.add(b"".join(_values(entry, 3)).decode(errors="replace"))
    document.add_section(_("Tables"), cells)


def _kind(message: _Message) -> int:
    return _number(message.data, 1, default=3)


def _text(message: _Message) -> str:
    return b"".join(_values(message.data, 3)).decode(errors="replace")


def _messages(path: Path) -> list[_Message]:
    with Package(path) as package:
        if any(name.endswith((".iwpv2", ".iwph")) for name in package.names()):
            raise limits.locked()
        inner = next((name for name in package.names() if name.endswith("Index.zip")), None)
        with Package(io.BytesIO(package.read(inner))) if inner else Package(path) as index:
            parts = sorted(name for name in index.names() if name.endswith(".iwa"))
            return [message for part in parts for message in _in_part(part, _unpacked(index.read(part)))]


def _unpacked(data: bytes) -> bytes:
    plain, position = bytearray(), 0
    while position < len(data):
        end = position + 4 + int.from_bytes(data[position + 1 : position + 4], "little")
        block, position = data[position + 4 : end], end
        if len(plain) + cramjam.snappy.decompress_raw_len(block) > _MOST_UNPACKED:
            raise limits.too_many_bytes(_MOST_UNPACKED)
        plain += bytes(cramjam.snappy.decompress_raw(block))
    return bytes(plain)


def _in_part(part: str, data: bytes) -> Iterator[_Message]:
    position = 0
    while position < len(data):
        size, position = _varint(data, position)
        header, position = data[position : position + size], position + size
        for info in _values(header, 2):
            size = _number(info, 3)
            yield _Message(_number(header, 1), _number(info, 1), part, data[position : position + size])
            position += size


def _references(data: bytes, field: int) -> list[int]:
    return [_number(each, 1) for each in _values(data, field)]


def _values(data: bytes, field: int) -> list[bytes]:
    return [value for key, value in _fields(data) if key == field and isinstance(value, bytes)]


def _number(data: bytes, field: int, default: int = 0) -> int:
    return next((value for key, value in _fields(data) if key == field and isinstance(value, int)), default)


def _fields(data: bytes) -> Iterator[tuple[int, int | bytes]]:
    position = 0
    while position < len(data):
        key, position = _varint(data, position)
        size, position = ({1: 8, 5: 4}[key & 7], position) if key & 7 in (1, 5) else _varint(data, position)
        if key & 7:
            yield key >> 3, data[position : position + size]
            position += size
        else:
            yield key >> 3, size


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[position : position + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, position + count + 1
    raise limits.damaged(_("part of it is missing or garbled"))
