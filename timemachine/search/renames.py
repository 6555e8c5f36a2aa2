"""Guessing that a file which appeared is one that vanished at the same moment, renamed and edited.

The guess only lengthens a file's listed history. Nothing is hidden or removed on the strength of it.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping

from timemachine.model import Entry, EntryKind, name_of

_MOST_CANDIDATES = 20
_LARGEST_READ = 4 * 1024 * 1024
_SAMPLES, _SAMPLE_BYTES = 40, 24
_ZIP = b"PK\x03\x04"  # unrelated documents from one program share most of their bytes


def earlier_name(
    path: str, entry: Entry, vanished: Mapping[str, Entry], read: Callable[[bytes], Iterable[bytes]]
) -> str | None:
    """The name that an added file probably had before, if exactly one of the vanished files fits."""
    stem, ending = posixpath.splitext(name_of(path).casefold())
    stems = {
        other: parts[0]
        for other, old in vanished.items()
        if old.kind is entry.kind is EntryKind.FILE
        and (parts := posixpath.splitext(name_of(other).casefold()))[1] == ending
    }
    fitting = [other for other in stems if stems[other] == stem] or [
        other for other in stems if _extends(stem, stems[other]) or _extends(stems[other], stem)
    ]
    if not fitting and 0 < len(stems) <= _MOST_CANDIDATES and entry.size <= _LARGEST_READ:
        new = b"".join(read(entry.ref))
        small = [other for other in stems if vanished[other].size <= _LARGEST_READ]
        fitting = [other for other in small if _is_mostly_in(b"".join(read(vanished[other].ref)), new)]
    return fitting[0] if len(fitting) == 1 else None


def _extends(longer: str, shorter: str) -> bool:
    """Whether one name extends the other, as “plan v2” does “plan”."""
    return bool(re.match(re.escape(shorter) + r"[\W_]", longer))


def _is_mostly_in(old: bytes, new: bytes) -> bool:
    size = min(_SAMPLE_BYTES, max(len(old) // 4, 8))
    starts = range(0, len(old) - size + 1, max(1, len(old) // _SAMPLES))
    return not old.startswith(_ZIP) and 2 * sum(old[at : at + size] in new for at in starts) > len(starts)
