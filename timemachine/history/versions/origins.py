"""Recognising by its text that a new file came from another: by a rename with an edit, or by Save As."""

import posixpath
import re
import zlib
from collections.abc import Mapping
from typing import Self

from timemachine.compare.formats import kind_by_name
from timemachine.compare.text.phrases import PHRASE_LENGTH, phrases_in, plain_words
from timemachine.compare.values import Kind
from timemachine.errors import Damaged, Unavailable
from timemachine.history.history import History
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import Version
from timemachine.history.versions.text import paragraphs_of
from timemachine.model import Change, ChangeKind, Entry, EntryKind, name_of
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

_MOST_CANDIDATES = 20
_LARGEST_READ = 30_000_000
_FEW_WORDS = 12
_ALIKE, _ALIKE_WITH_NAME = 0.6, 0.3  # the share of the shorter text's phrases that the other has
_BY_NAME_ALONE = 0.01
_MOST_GROWTH = 20
_SAMPLES, _SAMPLE_BYTES, _LARGEST_SAMPLED = 40, 24, 4 * 1024 * 1024
_MOST_REMEMBERED = 2_000_000

_Sketch = tuple[frozenset[int], frozenset[int]]  # checksums of a text's phrases, and of its first words
_sketches: dict[bytes, _Sketch] = {}  # by content


class Origins:
    """Compares the texts of versions. The worker process starts only if a document has to be read. Close it."""

    def __init__(self, history: History, progress: Progress) -> None:
        self._history, self._progress, self._reader = history, progress, Comparisons()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._reader.close()

    def source(self, new: Version, others: Mapping[str, Entry], *, have_vanished: bool = False) -> str | None:
        """The one of `others` that a new file most probably came from, if any."""
        fitting = [path for path, entry in others.items() if _may_be_alike(new.path, new.entry, path, entry)]
        fitting.sort(key=lambda path: (not _are_related(new.path, path), -others[path].mtime))
        try:
            scores = {
                path: self._likeness(new, Version(self._history, path, others[path]), have_vanished)
                for path in fitting[:_MOST_CANDIDATES]
            }
        except (Damaged, Unavailable) as error:  # `check` tells the user; the file still stands by itself
            record_failure(f"Where {new.path} came from could not be told", error)
            return None
        return max((path for path in scores if scores[path]), key=scores.__getitem__, default=None)

    def renames(self, changes: list[Change], *, is_live: bool = False) -> dict[str, str]:
        """The earlier name of each added file that is a removed one, edited. `is_live` is for the folder as it is."""
        added, removed = (
            {
                each.path: each.entry
                for each in changes
                if each.kind is kind and each.entry.kind is EntryKind.FILE
            }
            for kind in (ChangeKind.ADDED, ChangeKind.REMOVED)
        )
        found: dict[str, str] = {}
        is_few = len(added) <= _MOST_CANDIDATES and len(removed) <= _MOST_CANDIDATES
        for path, entry in added.items() if removed and is_few else ():
            if source := self.source(
                Version(self._history, path, entry, is_live), removed, have_vanished=True
            ):
                found[path] = source
                del removed[source]
        return found

    def _likeness(self, new: Version, old: Version, has_vanished: bool) -> float:
        """0 unless the two are alike enough."""
        (phrases, words), (old_phrases, old_words) = self._sketch(new), self._sketch(old)
        is_related = _are_related(new.path, old.path)
        is_short = min(len(phrases), len(old_phrases)) < _FEW_WORDS
        if is_short and has_vanished and _extends(new.path, old.path):  # too little text to tell against it
            return _BY_NAME_ALONE + len(words & old_words) / max(len(words | old_words), 1)
        if not words and not old_words:
            return float(has_vanished and not new.is_live and self._share_bytes(new.entry, old.entry))
        if is_short and not has_vanished and not (is_related and len(words & old_words) >= PHRASE_LENGTH):
            return 0
        shared, (fewer, more) = len(phrases & old_phrases), sorted((len(phrases), len(old_phrases)))
        if not shared or more > _MOST_GROWTH * fewer or (shared < PHRASE_LENGTH and not is_related):
            return 0
        return shared / more if shared / fewer >= (_ALIKE_WITH_NAME if is_related else _ALIKE) else 0

    def _sketch(self, version: Version) -> _Sketch:
        if found := _sketches.get(version.entry.ref):
            return found
        paragraphs = paragraphs_of(version, self._reader, self._progress)
        words = plain_words(" ".join(paragraphs or ()))
        phrases = phrases_in(words)
        found = frozenset(map(_checksum, phrases)), frozenset(map(_checksum, words[: 10 * _FEW_WORDS]))
        if sum(len(each[0]) for each in list(_sketches.values())) > _MOST_REMEMBERED:
            _sketches.clear()
        if paragraphs is not None:
            _sketches[version.entry.ref] = found
        return found

    def _share_bytes(self, new: Entry, old: Entry) -> bool:
        if max(new.size, old.size) > _LARGEST_SAMPLED:
            return False
        later, earlier = (b"".join(self._history.read(each)) for each in (new, old))
        starts = range(0, len(earlier) - _SAMPLE_BYTES + 1, max(1, len(earlier) // _SAMPLES))
        samples = (earlier[at : at + _SAMPLE_BYTES] for at in starts)
        # Bytes that repeat, as a picture's plain background does, are in unrelated files too.
        shared = sum(sample in later and earlier.find(sample) == earlier.rfind(sample) for sample in samples)
        # Unrelated documents from one program share most of their bytes.
        return not earlier.startswith(b"PK\x03\x04") and 2 * shared > len(starts)


def with_renames(
    history: History, changes: list[Change], progress: Progress, *, is_live: bool = False
) -> list[Change]:
    """The changes, in which a file that was renamed and edited is one move, and not a removal and an addition."""
    kinds = {each.kind for each in changes}
    if not kinds >= {ChangeKind.ADDED, ChangeKind.REMOVED}:
        return changes
    with Origins(history, progress) as origins:
        renames = origins.renames(changes, is_live=is_live)
    gone = {each.path: each.before for each in changes if each.path in renames.values()}
    return [
        Change(each.path, ChangeKind.MOVED, gone[renames[each.path]], each.after, renames[each.path])
        if each.path in renames
        else each
        for each in changes
        if each.path not in gone
    ]


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _may_be_alike(path: str, entry: Entry, other: str, old: Entry) -> bool:
    if old.kind is not EntryKind.FILE or other == path or not 0 < max(entry.size, old.size) <= _LARGEST_READ:
        return False
    kind = kind_by_name(path)
    return _split(path)[1] == _split(other)[1] or (
        kind is kind_by_name(other) and kind not in (Kind.BINARY, Kind.IMAGE)
    )


def _are_related(one: str, other: str) -> bool:
    """Whether two names start alike, as “Plan v2” and “Plan final” do."""
    first, second = (re.findall(r"[^\W\d_]+|\d+", _split(path)[0])[:1] for path in (one, other))
    return first == second


def _extends(one: str, other: str) -> bool:
    """Whether two names are equal, or one goes on from the other, as “Plan v2” does from “Plan”."""
    (shorter, ending), (longer, other_ending) = sorted(
        map(_split, (one, other)), key=lambda name: len(name[0])
    )
    return ending == other_ending and re.match(re.escape(shorter) + r"([\W_]|$)", longer) is not None


def _split(path: str) -> tuple[str, str]:
    return posixpath.splitext(name_of(path).casefold())
