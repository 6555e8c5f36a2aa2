"""Turning a file's bytes into text, in whichever encoding chardet finds, with uniform line endings."""

import codecs
from dataclasses import dataclass
from pathlib import Path

from timemachine.compare import limits
from timemachine.compare.content import well_formed
from timemachine.system.language import _

SAMPLE_BYTES = 65_536
PADDING = "\0\x1a"  # zeros that a crash left, and the end-of-file mark of DOS
_NAMES = {"mac-roman": "Mac Roman", "cp932": "Shift JIS", "cp949": "EUC-KR", "big5hkscs": "Big5"}


@dataclass(frozen=True)
class Decoded:
    """A file's text, and how it was stored: its encoding and line ending, worded for the user."""

    text: str  # with \n as its only line ending
    storage: dict[str, str]


def encoding_of(data: bytes) -> str | None:
    """The name of the codec that reads these bytes, or None if they are not text."""
    import chardet  # late, since only text and unknown files need it

    return chardet.detect(
        data, max_bytes=len(data), prefer_superset=True, encoding_era=chardet.EncodingEra.ALL
    )["encoding"]


def decode_file(path: Path) -> Decoded:
    """Reads a text file. Raises Unreadable if it is too large, or turns out not to be text."""
    if path.stat().st_size > limits.MAX_TEXT_BYTES:
        raise limits.too_many_bytes(limits.MAX_TEXT_BYTES)
    data = path.read_bytes()
    codec = encoding_of(data)
    if codec is None:
        raise limits.damaged(_("part of it is missing or garbled"))
    text = data.decode(codec, "replace").lstrip("\ufeff")
    # Plain ASCII is named as UTF-8, so that typing the first accent is no change of encoding.
    is_ascii = text.isascii() and len(text) == len(data)
    storage = {_("text encoding"): "UTF-8" if is_ascii else _display_name(codec)}
    windows = text.count("\r\n")
    endings = {
        "Windows": windows,
        "Unix": text.count("\n") - windows,
        _("old Mac"): text.count("\r") - windows,
    }
    if used := [system for system, found in endings.items() if found]:
        storage[_("line ending")] = used[0] if len(used) == 1 else _("mixed")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return Decoded(well_formed(text.rstrip(PADDING)), storage)


def _display_name(codec: str) -> str:
    name = codecs.lookup(codec).name
    if name == "utf-8-sig":
        return _("UTF-8 with a byte order mark")
    if name.startswith("cp125"):
        return "Windows-" + name[2:]
    return _NAMES.get(name, name.upper().removesuffix("-LE").replace("ISO8859", "ISO-8859"))
