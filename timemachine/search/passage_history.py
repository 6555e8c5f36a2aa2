"""The history of one paragraph or cell: the versions of its file in which it appeared, changed or went."""

import re
from collections.abc import Iterator, Sequence
from typing import Self

import zstandard
from msgspec import Struct, msgpack

from timemachine.compare.edit.values import Position
from timemachine.compare.extract import Extract, follow, reappearance
from timemachine.history.history import History
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import Version
from timemachine.model import ChangeKind
from timemachine.search import tokens
from timemachine.search.database import with_catalogue
from timemachine.search.file_history import FileVersion
from timemachine.system.progress import Progress

_KEEP = "INSERT OR IGNORE INTO extracts SELECT id, ? FROM contents WHERE ref = ?"
_FETCH = "SELECT data FROM extracts JOIN contents ON content = id WHERE ref = ?"


class Moment(Struct, frozen=True):
    """A version of the file, and the passage as it became in it."""

    version: FileVersion
    kind: ChangeKind
    position: Position | None  # None where it went
    text: str = ""
    formula: str = ""


class Extracts:
    """Reads versions in the worker, and keeps what it read in the catalogue, which forgets it with them. Close it."""

    def __init__(self, history: History, progress: Progress) -> None:
        self.history, self._progress, self._reader = history, progress, Comparisons()
        self._packed: dict[bytes, bytes | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._reader.close()

    def prefetch(self, versions: Sequence[FileVersion]) -> None:
        refs = {each.entry.ref for each in versions if each.entry}
        self._packed |= with_catalogue(
            self.history, lambda db: {ref: row[0] for ref in refs for row in db.execute(_FETCH, (ref,))}
        )

    def of(self, version: Version) -> Extract | None:
        """None if it cannot be read."""
        ref = version.entry.ref
        self._progress.stop_if_cancelled()
        if ref not in self._packed:
            data = None if version.entry.was_cleaned_up else self._reader.extract(version, self._progress)
            packed = self._packed[ref] = data and zstandard.compress(data)
            if packed:
                with_catalogue(self.history, lambda db: db.execute(_KEEP, (packed, ref)).close())
        packed = self._packed[ref]
        return msgpack.decode(zstandard.decompress(packed), type=Extract) if packed else None

    def saved(self, version: FileVersion) -> Extract | None:
        return self.of(Version(self.history, version.path, version.entry)) if version.entry else Extract()


def locate(extract: Extract, words: str) -> Position | None:
    """The first paragraph or cell that has these words in a row or, failing that, all of them."""
    wanted = " ".join(tokens.fold(words).split())
    parts = set(re.findall(r"\w+", wanted))
    second = None
    for position, text in _pieces(extract) if wanted else ():
        folded = " ".join(tokens.fold(text).split())
        if wanted in folded:
            return position
        if second is None and parts and parts <= set(re.findall(r"\w+", folded)):
            second = position
    return second


def moments(
    extracts: Extracts, versions: Sequence[FileVersion], start: int, origin: Extract, position: Position
) -> list[Moment]:
    """Newest first, like `versions`. The passage lies at `position` in `origin`, which is that of `versions[start]`.

    With a `start` of -1, `origin` is the file as it is now.
    """
    extracts.prefetch(versions)
    newer = list(_walk(extracts, versions[: max(start, 0)][::-1], origin, position))
    older = list(_walk(extracts, versions[start + 1 :], origin, position))
    own = (
        [(Moment(versions[start], ChangeKind.CHANGED, *_shown(origin, position)), True)] if start >= 0 else []
    )
    # Each state comes with whether it differs from the one that the walk came from, which is older or newer.
    states = [moment for moment, _differs in (*reversed(newer), *own, *older)]
    steps = [differs for _moment, differs in (*reversed(newer), *older[start < 0 :])]
    found = []
    for state, earlier, differs in zip(states, [*states[1:], None], [*steps, True], strict=False):
        was_there = earlier is not None and earlier.position is not None
        if differs and (state.position or was_there):
            kind = (
                ChangeKind.REMOVED
                if not state.position
                else ChangeKind.CHANGED
                if was_there
                else ChangeKind.ADDED
            )
            found.append(Moment(state.version, kind, state.position, state.text, state.formula))
    return found


def _walk(
    extracts: Extracts, versions: Sequence[FileVersion], origin: Extract, position: Position
) -> Iterator[tuple[Moment, bool]]:
    """The passage in each version that can be read, and whether it differs from the one before it in the walk."""
    previous, last, is_there = origin, (origin, position), _shown(origin, position)[0] is not None
    for version in versions:
        if (extract := extracts.saved(version)) is None:
            continue
        if is_there or position.sheet is not None:
            found, is_same = follow(*last, extract)
        else:
            found, is_same = reappearance(last[0].text(last[1]), previous, extract), False
        state = Moment(version, ChangeKind.CHANGED, *_shown(extract, found))
        yield state, not is_same if is_there and state.position else is_there != bool(state.position)
        previous, last, is_there = extract, (extract, found) if found else last, bool(state.position)


def _shown(extract: Extract, position: Position | None) -> tuple[Position | None, str, str]:
    text, formula = (extract.text(position), extract.formula(position)) if position else ("", "")
    return position if text or formula else None, text, formula


def _pieces(extract: Extract) -> Iterator[tuple[Position, str]]:
    yield from ((Position(n), text) for n, text in enumerate(extract.paragraphs))
    for sheet in extract.sheets:
        for row, cells in enumerate(sheet.rows):
            yield from (
                (Position(row, column, sheet.name), text) for column, text in enumerate(cells) if text
            )
        for row, formulas in sheet.formulas.items():
            yield from ((Position(row, column, sheet.name), text) for column, text in formulas.items())
