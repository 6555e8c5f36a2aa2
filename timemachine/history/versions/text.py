"""The text of a stored version, as a reader sees it."""

import re
import unicodedata

from timemachine.compare.formats import Format, as_plain_text, format_by_name
from timemachine.compare.searchable import paragraphs_in
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import Version
from timemachine.system.progress import Progress

_LARGEST_READ = 100 * 1024 * 1024
_READ_DIRECTLY = 1024 * 1024
# Names that are never text: unpacking them only to learn so would cost more than all the documents.
_WORDLESS = re.compile(
    r"\.(jpe?g|png|gif|webp|tiff?|bmp|hei[cf]|ico|psd|cr2|nef|arw|dng|mp[34]|m4[av]|wav|flac|ogg|aac|mov|avi|mkv"
    r"|webm|zip|[gx]z|bz2|7z|rar|iso|dmg|exe|dll|so|dylib|pyc)$",
    re.IGNORECASE,
)


def paragraphs_of(version: Version, reader: Comparisons, progress: Progress) -> list[str] | None:
    """None means that it could not be read, perhaps only this time."""
    lines = plain_lines(version)
    return paragraphs_in(reader.compare(version, version, progress)) if lines is None else lines


def plain_lines(version: Version) -> list[str] | None:
    """The lines of a plain text, and none for a file without words. None if it takes the worker to tell."""
    if not 0 < version.entry.size <= _LARGEST_READ or _WORDLESS.search(version.path):
        return []
    named = format_by_name(version.path)
    if version.entry.size > _READ_DIRECTLY or version.is_live or named not in (None, Format.TEXT, Format.SVG):
        return None
    data = b"".join(version.history.read(version.entry))
    if named is Format.SVG and b"<svg" in data:  # the worker would draw it, and give no words
        return []
    text = as_plain_text(version.path, data)
    return text.splitlines() if text else None


def plain_lines_again(data: bytes) -> list[str]:
    """What `plain_lines` gave for these bytes, without the work of telling whether they are plain."""
    return unicodedata.normalize("NFC", data.decode("utf-8-sig")).splitlines()
