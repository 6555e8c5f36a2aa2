"""Turning bytes into text without being told the encoding."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from timemachine.compare import limits
from timemachine.compare.content import well_formed
from timemachine.system.language import _

SAMPLE_BYTES = 65_536
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CONTROL = re.compile(rb"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1a\ue000-\uf8ff\ufffd-\uffff]")
_NOT_ASCII_LINE = re.compile(rb"^[\x00-\x09\x0b-\x7f]*+[\x80-\xff].*", re.MULTILINE)
_NAMES = {"mac-roman": "Mac Roman", "cp932": "Shift JIS", "cp949": "EUC-KR", "big5hkscs": "Big5"}


@dataclass(frozen=True)
class Decoded:
    text: str  # with \n as its only line ending
    storage: dict[str, str]


def looks_like_text(head: bytes, *, expected: bool = False) -> bool:
    """A file that is `expected` to be text may have more stray control characters."""
    if head.startswith(tuple(mark for mark, _codec in _BYTE_ORDER_MARKS)) or _unmarked_utf16(head):
        return True
    # A crash can leave a text file padded with zeros.
    body = head.rstrip(b"\0")
    return bool(body) and len(_CONTROL.findall(body)) * (10 if expected and b"\n" in body else 200) <= len(
        body
    )


def decode_file(path: Path, other_version: Path | None) -> Decoded:
    if path.stat().st_size > limits.MAX_TEXT_BYTES:
        raise limits.too_many_bytes(limits.MAX_TEXT_BYTES)
    data = path.read_bytes()
    text, name = _decode(data, other_version)
    storage = {_("text encoding"): name}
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
    return Decoded(well_formed(text.rstrip("\0\x1a")), storage)


def _decode(data: bytes, other_version: Path | None) -> tuple[str, str]:
    for mark, codec in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            name = _("UTF-8 with a byte order mark") if codec == "utf-8" else _name(codec)
            return data[len(mark) :].decode(codec, "replace").lstrip("\ufeff"), name
    if wide := _unmarked_utf16(data[:SAMPLE_BYTES]):
        return data.decode(wide, "replace"), _name(wide)
    if data.isascii() and b"\x1b$B" in data:
        return data.decode("iso2022_jp_ext", "replace"), "ISO-2022-JP"
    text = data.decode("utf-8", "surrogateescape")
    if _mostly_utf8(text):
        # A stray byte is most often pasted Windows text.
        return re.sub("[\udc80-\udcff]", lambda bad: _windows_character(bad[0]), text), "UTF-8"
    codec = _legacy_codec(data, other_version)
    return data.decode(codec, "replace"), _name(codec)


def _windows_character(escaped: str) -> str:
    return escaped.encode("utf-8", "surrogateescape").decode("cp1252", "replace")


def _mostly_utf8(text: str) -> bool:
    if text.isascii():
        return True
    bad = len(text) - len(text.encode("utf-8", "ignore").decode())
    return bad * 10 <= len(text) - len(text.encode("ascii", "ignore"))


def _unmarked_utf16(head: bytes) -> str | None:
    """Spaces, digits and line ends put a zero in every other byte, whatever the language."""
    head = head.rstrip(b"\0") + b"\0"
    head = head[: len(head) // 2 * 2]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) < max(2, len(head) // 200) or min(even, odd) * 3 > max(even, odd):
        return None
    codec = "utf-16-le" if odd > even else "utf-16-be"
    text = head.decode(codec, "replace")[:-1]
    return codec if len(_NOT_TEXT.findall(text)) * 200 <= len(text) else None


def _legacy_codec(data: bytes, other_version: Path | None) -> str:
    """Guessing is shaky on short texts, so the other version is evidence too: it shares most of the words."""
    from timemachine.compare.readers.legacy_encoding import likely_codecs

    other = b""
    if other_version:
        with other_version.open("rb") as file:
            other = file.read(limits.MAX_TEXT_BYTES)
    other_text = _certain_text(other)
    samples = {_telling_part(data)}
    if other_text is None and looks_like_text(other[:SAMPLE_BYTES]):
        mine, theirs = (set(re.findall(rb"\S*[\x80-\xff]\S*", side[:SAMPLE_BYTES])) for side in (data, other))
        # Both versions then get the same guess, and a wrong one at least shows no false change.
        if mine & theirs:
            samples.add(_telling_part(other))
    codecs_to_try = likely_codecs(b"\n".join(sorted(samples)))
    if other_text:
        known = _accented_words(other_text)
        sample = _telling_part(data)
        return max(
            codecs_to_try, key=lambda codec: len(known & _accented_words(sample.decode(codec, "ignore")))
        )
    return codecs_to_try[0]


def _certain_text(data: bytes) -> str | None:
    for mark, codec in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return data.decode(codec, "replace")
    text = data.decode(_unmarked_utf16(data[:SAMPLE_BYTES]) or "utf-8", "replace")
    return None if "\ufffd" in text else text


def _accented_words(text: str) -> set[str]:
    return {word for word in well_formed(text[: 16 * SAMPLE_BYTES]).split() if not word.isascii()}


def _telling_part(data: bytes) -> bytes:
    if len(data) <= SAMPLE_BYTES:
        return data
    return b"\n".join(_NOT_ASCII_LINE.findall(data))[:SAMPLE_BYTES]


def _name(codec: str) -> str:
    name = codecs.lookup(codec).name
    if name.startswith("cp125"):
        return "Windows-" + name[2:]
    return _NAMES.get(name, name.upper().removesuffix("-LE").replace("ISO8859", "ISO-8859"))
