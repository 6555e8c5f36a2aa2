"""Finding what was lost: one file's history, the deleted files, and old text."""

import os
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from timemachine.compare.formats import as_plain_text
from timemachine.compare.values import Comparison, Style
from timemachine.errors import Damaged, NotFound
from timemachine.history.versions.temp_copies import Comparisons, Version
from timemachine.model import Entry, Snapshot, ancestors
from timemachine.search import database, text_index, tokens
from timemachine.search import file_history as file_histories
from timemachine.search.file_events import Events
from timemachine.search.file_history import DeletedFile, FileVersion
from timemachine.search.text_index import Match
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

__all__ = [
    "DeletedFile",
    "FileVersion",
    "Match",
]  # the catalogue's values, which faces may not import from there

T = TypeVar("T")

_LARGEST_READ = 100 * 1024 * 1024
_READ_DIRECTLY = 256 * 1024
# Names that are never text: unpacking them only to learn so would cost more than all the documents.
_WORDLESS = re.compile(
    r"\.(jpe?g|png|gif|webp|tiff?|bmp|hei[cf]|ico|psd|cr2|nef|arw|dng|mp[34]|m4[av]|wav|flac|ogg|aac|mov|avi|mkv"
    r"|webm|zip|[gx]z|bz2|7z|rar|iso|dmg|exe|dll|so|dylib|pyc)$",
    re.IGNORECASE,
)


class Found(Struct, frozen=True):
    checkpoints: list[Snapshot]
    matches: list[Match]
    unread: int  # versions whose text has not been indexed yet


def with_events(folder: ProtectedFolder, progress: Progress, ask: Callable[[Events], T]) -> T:
    def work(connection: sqlite3.Connection) -> T:
        known = Events(folder.history, connection)
        known.catch_up(progress)
        return ask(known)

    return database.with_catalogue(folder.history, work)


def file_history(
    folder: ProtectedFolder, path: str, at: Snapshot | None, progress: Progress, *, every_branch: bool = False
) -> list[FileVersion]:
    return with_events(
        folder,
        progress,
        lambda known: file_histories.file_history(known, path, at, every_branch=every_branch),
    )


def history_of(
    folder: ProtectedFolder, path: str, progress: Progress, *, every_branch: bool
) -> list[FileVersion]:
    """For a path that the user typed: a file's history, or the snapshots that changed something in a subfolder."""

    def ask(known: Events) -> list[FileVersion]:
        inside = file_histories.subfolder_history(known, path, every_branch=every_branch)
        own = file_histories.file_history(known, path, None, every_branch=every_branch)
        by_sequence = {each.snapshot.sequence: each for each in (*inside, *own)}
        return [by_sequence[sequence] for sequence in sorted(by_sequence, reverse=True)]

    versions = with_events(folder, progress, ask)
    if not versions and not os.path.lexists(folder.path / path):
        raise NotFound(
            _(
                "Neither the folder nor its history has “{path}”. Check the spelling, or try “timemachine search”."
            ).format(path=printable(path))
        )
    return versions


def nth_version(folder: ProtectedFolder, path: str, number: int, progress: Progress) -> FileVersion:
    """1 is the newest. A rename or a deletion makes no new version."""
    found = [each for each in file_history(folder, path, None, progress) if each.entry]
    versions = [each for each, older in zip_longest(found, found[1:]) if not _same_content(each, older)]
    if number > len(versions):
        message = ngettext(
            "{path} has {n} saved version. Run “timemachine log --path” to see it.",
            "{path} has {n} saved versions. Run “timemachine log --path” to see them.",
            len(versions),
        )
        raise NotFound(message.format(path=printable(path), n=len(versions)))
    return versions[number - 1]


def _same_content(one: FileVersion, other: FileVersion | None) -> bool:
    return bool(other and one.entry and other.entry and one.entry.content == other.entry.content)


def deleted_files(folder: ProtectedFolder, progress: Progress) -> list[DeletedFile]:
    return with_events(folder, progress, file_histories.deleted_files)


def find(
    folder: ProtectedFolder,
    query: str,
    progress: Progress,
    *,
    as_typed: bool = False,
    most_files: int | None = None,
) -> Found:
    wanted = tokens.fold(query).split()
    named = [
        each
        for each in folder.history.store.checkpoints()
        if all(word in tokens.fold(each.name or "") for word in wanted)
    ]

    def ask(known: Events) -> Found:
        unread = text_index.unread_count(known.database)
        matches = text_index.search(known, query, progress, as_typed=as_typed, most_files=most_files)
        return Found(sorted(named, key=lambda each: -each.sequence) if wanted else [], matches, unread)

    return with_events(folder, progress, ask)


def read_texts(folder: ProtectedFolder, reader: Comparisons, progress: Progress, *, everything: bool) -> bool:
    """Index the text of versions that are new to the search. True if there may be more to do."""

    def read_text(path: str, entry: Entry) -> list[str]:
        if not 0 < entry.size <= _LARGEST_READ or _WORDLESS.search(path):
            return []
        version = Version(folder, path, entry)
        try:
            data = b"".join(folder.history.store.read(entry.ref)) if entry.size <= _READ_DIRECTLY else None
            if data and (text := as_plain_text(path, data)):
                return text.splitlines()
            return list(_paragraphs(reader.compare(version, version, progress)))
        except Damaged as error:  # `check` tells the user; the rest can still be searched
            record_failure(f"{path} could not be indexed", error)
            return []

    def work(known: Events) -> bool:
        while (more := text_index.read_some(known.database, read_text, progress)) and everything:
            pass
        return more

    return with_events(folder, progress, work)


def drop_what_was_removed(folder: ProtectedFolder, progress: Progress) -> None:
    """And leave no trace of it in the catalogue's file."""
    if database.size_on_disk(folder.history):
        with_events(folder, progress, lambda known: database.shrink(known.database))


def rebuild(folder: ProtectedFolder) -> None:
    database.discard(folder.history)


def _paragraphs(shown: Comparison) -> Iterator[str]:
    if shown.text:
        side = shown.text.after
        ours = (Style.LABEL, Style.PICTURE)
        yield from (
            text for number, text in enumerate(side.paragraphs) if side.styles.get(number) not in ours
        )
    for sheet in shown.sheets:
        yield sheet.name
        yield from (" · ".join(filter(None, row)) for row in sheet.after.rows)


def with_whole_folders(folder: ProtectedFolder, deleted: list[DeletedFile]) -> list[DeletedFile]:
    """Adds a row for each subfolder that went in one go, ahead of its files, so that it can come back in one go."""
    tip = folder.tip()
    if tip is None:
        return deleted
    now = folder.view(tip)
    went = Counter((path, each.last.id) for each in deleted for path in ancestors(each.path))
    rows, tried = [], set()
    for each in deleted:
        top = next((path for path in reversed(list(ancestors(each.path))) if not now.entry(path)), None)
        if top and (top, each.last.id) not in tried:
            tried.add((top, each.last.id))
            entry = folder.view(each.last).entry(top)
            if entry and 1 < entry.files <= went[top, each.last.id]:
                rows.append(replace(each, path=top, entry=entry))
        rows.append(each)
    return rows
