"""A text file as characters that turn back into exactly its bytes."""

import codecs
from pathlib import Path

from timemachine.compare.edit.job import Refused
from timemachine.compare.readers.encoding import PADDING, encoding_of
from timemachine.system.language import _

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class RawText:
    """A file's text with its own line endings. Raises Refused if it does not survive decoding and encoding."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        # The codecs that read a byte order mark write this machine's order, whichever the file had.
        marked = next((codec for mark, codec in _MARKS.items() if data.startswith(mark)), None)
        self._codec = marked or (encoding_of(data) if data else None) or "utf-8"
        whole = data.decode(self._codec, "replace")
        if whole.encode(self._codec, "replace") != data:
            raise Refused(
                _("Some characters in this file cannot be read exactly, so editing could damage it.")
            )
        self._is_ascii = data.isascii() and len(whole) == len(data)
        unmarked = whole.lstrip("\ufeff")
        self.text = unmarked.rstrip(PADDING)
        self._ends = whole[: len(whole) - len(unmarked)], unmarked[len(self.text) :]

    def encoded(self, text: str) -> bytes:
        """The bytes of this file with another text. Plain ASCII is taken for UTF-8."""
        try:
            return text.join(self._ends).encode("utf-8" if self._is_ascii else self._codec)
        except UnicodeEncodeError as error:
            reason = _("The file’s encoding has no “{character}”. Save the file as UTF-8, and try again.")
            raise Refused(reason.format(character=error.object[error.start])) from error
