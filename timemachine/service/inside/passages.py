"""One paragraph or cell through a file's history, named by its words, its address or its place in a version."""

import re

from msgspec import Struct

from timemachine.compare.edit.values import Position, Selection
from timemachine.compare.extract import Extract
from timemachine.compare.references import MAX_COLUMNS, MAX_ROWS, cell_position, unquoted
from timemachine.errors import BadInput, NotFound
from timemachine.history.versions.temp_copies import Version, version_of
from timemachine.model import Snapshot
from timemachine.search import queries
from timemachine.search.file_history import FileVersion
from timemachine.search.passage_history import Extracts, Moment, locate, moments
from timemachine.service.inside.put_back import Wish
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress

_ADDRESS = re.compile(r"(?:(.+)!)?\$?([A-Za-z]{1,3})\$?([1-9][0-9]{0,6})")


class PassageHistory(Struct, frozen=True):
    """The moments at which a passage changed, newest first, among so many versions of its file."""

    moments: list[Moment]
    version_count: int
    label: str = ""  # of a cell's row


def at_position(
    folder: ProtectedFolder, version: Version, at: Snapshot | None, position: Position, progress: Progress
) -> PassageHistory:
    """For a place in a version, which is today's if no snapshot is given."""
    versions = queries.file_history(folder.history, version.path, at, progress)
    start = (
        next((n for n, each in enumerate(versions) if each.snapshot.sequence <= at.sequence), -1)
        if at
        else -1
    )
    with Extracts(folder.history, progress) as extracts:
        origin = _readable(extracts.of(version), version.path)
        cells = origin.cells(position.sheet) or next(iter(origin.sheets), None)
        if cells:
            position = Position(position.row, position.column, cells.name)
        label = (
            next(filter(None, cells.rows[position.row][: position.column]), "")
            if cells and position.row < len(cells.rows)
            else ""
        )
        return PassageHistory(moments(extracts, versions, start, origin, position), len(versions), label)


def of_words(folder: ProtectedFolder, path: str, words: str, progress: Progress) -> list[Moment]:
    """For the paragraph that has these words, in the newest version in which one does."""
    versions = queries.history_of(folder.history, path, progress, every_branch=False)
    with Extracts(folder.history, progress) as extracts:
        extracts.prefetch(versions)
        for start, version in enumerate(versions):
            if (origin := extracts.saved(version)) and (position := locate(origin, words)):
                return moments(extracts, versions, start, origin, position)
    message = _("No saved version of {name} has “{words}” in one paragraph. Try fewer words.")
    raise NotFound(message.format(name=printable(path), words=printable(words)))


def of_cell(folder: ProtectedFolder, path: str, address: str, progress: Progress) -> list[Moment]:
    """For a cell such as Costs!B4, as it lies now."""
    found = _ADDRESS.fullmatch(address.strip())
    row, column = cell_position(found[2].upper() + found[3]) if found else (MAX_ROWS, 0)
    if not found or row >= MAX_ROWS or column >= MAX_COLUMNS:
        raise BadInput(_("“{text}” is not a cell. Write it like Costs!B4.").format(text=printable(address)))
    versions = queries.history_of(folder.history, path, progress, every_branch=False)
    today = version_of(folder.history, path, folder.view_now(progress).entry(path), is_live=True)
    with Extracts(folder.history, progress) as extracts:
        extracts.prefetch(versions)
        start = -1 if today else next((n for n, each in enumerate(versions) if each.entry), None)
        origin = _readable(
            extracts.of(today) if today else None if start is None else extracts.saved(versions[start]), path
        )
        cells = origin.cells(unquoted(found[1])) if found[1] else next(iter(origin.sheets), None)
        if not cells or start is None:
            message = (
                _("{name} has no such sheet. It has: {sheets}.")
                if origin.sheets
                else _("{name} has no cells.")
            )
            raise NotFound(
                message.format(name=printable(path), sheets=", ".join(each.name for each in origin.sheets))
            )
        return moments(extracts, versions, start, origin, Position(row, column, cells.name))


def wish_for_moment(folder: ProtectedFolder, moment: Moment) -> Wish:
    """To have a passage as it was at a moment."""
    version = moment.version
    assert version.entry
    before = Version(folder.history, version.path, version.entry)
    return Wish(version.snapshot, before, None, None, Selection([], position=moment.position))


def wish_for_words(
    folder: ProtectedFolder, version: Version, at: Snapshot, phrases: list[str], progress: Progress
) -> Wish:
    """To take back the change by which some words were lost. `at` is the last snapshot that has them.

    The first of the `phrases` that one paragraph or cell holds decides.
    """
    later = [
        each
        for each in queries.file_history(folder.history, version.path, at, progress)
        if _is_after(each, at)
    ]
    with Extracts(folder.history, progress) as extracts:
        extract = _readable(extracts.of(version), version.path)
    position = next(filter(None, (locate(extract, words) for words in phrases)), None)
    if position is None:
        raise NotFound(
            _("These words are spread over several paragraphs. Search for a few that stand together.")
        )
    after = version_of(folder.history, later[-1].path, later[-1].entry) if later else None
    return Wish(at, version, after, later[-1].snapshot if later else None, Selection([], position=position))


def _is_after(version: FileVersion, snapshot: Snapshot) -> bool:
    return version.entry is not None and version.snapshot.sequence > snapshot.sequence


def _readable(extract: Extract | None, path: str) -> Extract:
    if extract is None:
        raise NotFound(_("{name} cannot be read as a document or a table.").format(name=printable(path)))
    return extract
