"""Finding what was lost: one file's history, the deleted files, and old text."""

import os
from collections import Counter
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from timemachine.errors import NotFound
from timemachine.history.history import History
from timemachine.history.packages import count_documents, has_package_name, package_around
from timemachine.history.versions.origins import Origins
from timemachine.model import ChangeKind, Snapshot, ancestors
from timemachine.search import database, text_index, tokens
from timemachine.search.file_events import Events, with_events
from timemachine.search.file_history import (
    DeletedFile,
    FileVersion,
    list_deleted,
    subfolder_history,
    versions_of,
)
from timemachine.search.package_history import package_versions, with_whole_packages
from timemachine.search.text_index import Match
from timemachine.store import lock_files
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.system.progress import Progress


class Found(Struct, frozen=True):
    """The answer to a search."""

    checkpoints: list[Snapshot]
    matches: list[Match]
    unread: int  # versions whose text has not been indexed yet


def file_history(
    history: History, path: str, at: Snapshot | None, progress: Progress, *, every_branch: bool = False
) -> list[FileVersion]:
    return with_events(
        history,
        progress,
        lambda known: versions_of(known, path, at, progress, every_branch=every_branch),
    )


def package_history(
    history: History, path: str, at: Snapshot | None, progress: Progress
) -> list[FileVersion]:
    """The versions of a document that is or was a package; none for any other path."""
    if not has_package_name(path) or package_around(path):
        return []
    return with_events(history, progress, lambda known: package_versions(known, path, at))


def folder_history(history: History, path: str, progress: Progress) -> list[FileVersion]:
    """The snapshots of this branch that changed a subfolder, each with the subfolder as it then was."""
    found = with_events(history, progress, lambda known: subfolder_history(known, path, every_branch=False))
    entries = [history.view(each.snapshot).entry(path) for each in found]
    return [
        replace(
            each,
            entry=entry,
            kind=ChangeKind.REMOVED if not entry else each.kind if earlier else ChangeKind.ADDED,
        )
        for each, entry, earlier in zip_longest(found, entries, entries[1:])
    ]


def history_of(history: History, path: str, progress: Progress, *, every_branch: bool) -> list[FileVersion]:
    """The history of a path that the user typed: a file's versions, or the snapshots that changed a subfolder."""

    def ask(known: Events) -> list[FileVersion]:
        inside = subfolder_history(known, path, every_branch=every_branch)
        own = versions_of(known, path, None, progress, every_branch=every_branch)
        by_sequence = {each.snapshot.sequence: each for each in (*inside, *own)}
        return [by_sequence[sequence] for sequence in sorted(by_sequence, reverse=True)]

    versions = with_events(history, progress, ask)
    if not versions and not os.path.lexists(history.folder() / path):
        raise NotFound(
            _(
                "Neither the folder nor its history has “{path}”. Check the spelling, or try “timemachine search”."
            ).format(path=printable(path))
        )
    return versions


def nth_version(history: History, path: str, number: int, progress: Progress) -> FileVersion:
    """A file's version by number, where 1 is the newest. A rename or a deletion makes no new version."""
    every = package_history(history, path, None, progress) or file_history(history, path, None, progress)
    found = [each for each in every if each.entry]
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


def deleted_files(history: History, progress: Progress) -> list[DeletedFile]:
    with Origins(history, progress) as origins:
        return with_events(history, progress, lambda known: list_deleted(known, origins))


def find(
    history: History,
    query: str,
    progress: Progress,
    *,
    as_typed: bool = False,
    most_files: int | None = None,
) -> Found:
    wanted = tokens.fold(query).split()
    named = [
        each
        for each in history.store.checkpoints()
        if all(word in tokens.fold(f"{each.name} {each.note or ''}") for word in wanted)
    ]

    def ask(known: Events) -> Found:
        unread = text_index.unread_count(known.database)
        matches = text_index.search(known, query, progress, as_typed=as_typed, most_files=most_files)
        return Found(sorted(named, key=lambda each: -each.sequence) if wanted else [], matches, unread)

    return with_events(history, progress, ask)


def drop_what_was_removed(history: History, progress: Progress) -> None:
    """Drop what the history no longer has from the catalogue, and leave no trace of it in the file."""
    if database.size_on_disk(history):
        with_events(history, progress, lambda known: database.shrink(known.database))


def make_room(history: History, progress: Progress) -> None:
    """Throw the catalogue away for a full disk's sake. The next question builds it again."""
    with lock_files.holding(history.path, lock_files.CATALOGUE, progress):
        database.discard(history)


def rebuild(history: History) -> None:
    database.discard(history)


def with_whole_folders(history: History, deleted: list[DeletedFile]) -> list[DeletedFile]:
    """Adds a row for each subfolder that went in one go, ahead of its files, so that it can come back in one go.

    A package is one row.
    """
    tip = history.tip()
    if tip is None:
        return deleted
    now = history.view(tip)
    went = Counter((path, each.last.id) for each in deleted for path in ancestors(each.path))
    rows, tried = [], set()
    for each in deleted:
        top = next((path for path in reversed(list(ancestors(each.path))) if not now.entry(path)), None)
        if top and (top, each.last.id) not in tried:
            tried.add((top, each.last.id))
            entry = history.view(each.last).entry(top)
            if entry and 1 < entry.files <= went[top, each.last.id]:
                count = count_documents(now.load, entry)
                rows += [replace(each, path=top, entry=entry, files=count)] * (count > 1)
        rows.append(each)
    return with_whole_packages(history, rows)
