"""Deleting a snapshot, or a file from every snapshot, because the user asked, and erasing its bytes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from msgspec.structs import replace

from timemachine.cleanup.file_aliases import FileAliases, aliases_of
from timemachine.cleanup.reclaim import past_losses, reclaim, upkeep
from timemachine.cleanup.space import note_deleted, space_of
from timemachine.errors import BadInput, Damaged, NotFound, StorageFailed
from timemachine.folder.skip_rules import Rules
from timemachine.history import skip_patterns
from timemachine.history.diff import lookup
from timemachine.history.history import History
from timemachine.history.removal import removal_records
from timemachine.history.versions import temp_copies
from timemachine.model import Entry, FolderSettings, Snapshot, name_of
from timemachine.search import file_events, queries
from timemachine.second_copy import state
from timemachine.store import free_space
from timemachine.store.records import Record
from timemachine.store.writer import Writer, writing
from timemachine.system import places
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress


def _without_file(history: History, writer: Writer, aliases: FileAliases) -> list[Record]:
    """The snapshots that held the file, as they will be without it. The caller holds the lock."""
    _refuse_while_interrupted(history)
    trees, load = writer.trees, past_losses(history, writer.trees.load)

    @cache
    def cleared(root: Entry) -> Entry:
        gone = [
            path
            for path, held in aliases.other_names.items()
            if (e := lookup(load, root, path)) and e.content in held
        ]
        folder, _slash, name = aliases.path.rpartition("/")
        if name in load(lookup(load, root, folder)):
            gone.append(aliases.path)
        return trees.edit(root, dict.fromkeys(gone)) if gone else root

    changes: list[Record] = []
    for snapshot in history.store.snapshots():
        operation = snapshot.operation and replace(
            snapshot.operation, outcome=cleared(snapshot.operation.outcome)
        )
        if (without := replace(snapshot, root=cleared(snapshot.root), operation=operation)) != snapshot:
            changes.append(without)
    return changes


def _without_snapshot(history: History, snapshot: Snapshot) -> list[Record]:
    _refuse_while_interrupted(history)
    snapshot = history.snapshot(snapshot.id)
    for branch in history.branches() if snapshot.parent is None else ():
        if branch.id != history.head().branch and history.lineage(history.tip(branch)) == [snapshot]:
            message = _("That snapshot is all that the branch “{name}” has. Delete the branch first.")
            raise BadInput(message.format(name=branch.name))
    return removal_records(history, {snapshot.id})


def _refuse_while_interrupted(history: History) -> None:
    if history.head().intent:
        raise BadInput(
            _("A restore was interrupted, and still needs its snapshots. Finish it or undo it first.")
        )


_MOST_NAMES = 5


@dataclass(frozen=True)
class Forgotten:
    """The result of deleting a snapshot or a file from the history."""

    snapshots: int  # removed, or changed
    freed_bytes: int
    remains: list[str]  # where the bytes still are, in sentences


@dataclass(frozen=True)
class ForgetPreview:
    """What forgetting a file would take, and what it would not."""

    other_names: list[str]
    is_in_folder: bool
    remains: list[str]  # in sentences


def forget_snapshot(history: History, snapshot: Snapshot, progress: Progress) -> Forgotten:
    with _upkeep(history, progress):
        before = space_of(history).used
        with writing(history.store, progress) as writer:
            changes = _without_snapshot(history, snapshot)
            was_tip = history.tip() == history.snapshot(snapshot.id)
            history.store.damage.unfinished_purge.set()
            if was_tip:
                writer.clear_cache()  # it holds names, and would keep the folder's last scan alive
            writer.commit(*changes)
        remains = [_("What the folder still has is saved again with its next snapshot.")] if was_tip else []
        return _purge(history, before, 1, remains + state.where_deleted_bytes_remain(history))


def preview_forgetting(history: History, path: str, progress: Progress) -> ForgetPreview:
    aliases = _aliases(history, path, progress)
    return ForgetPreview(
        sorted(aliases.other_names), bool(_in_folder(history, aliases)), _kept_elsewhere(history, aliases)
    )


def forget_file(history: History, path: str, progress: Progress, *, skip: bool) -> Forgotten:
    """Delete a file from every snapshot. With `skip`, one that is still in the folder is not saved again."""
    if not path:
        raise BadInput(
            _("That is the whole folder. To delete all its history, stop protecting it and say so.")
        )
    with _upkeep(history, progress):
        before = space_of(history).used
        with writing(history.store, progress) as writer:
            aliases = _aliases(history, path, progress)
            changes = _without_file(history, writer, aliases)
            if not changes and not history.store.damage.unfinished_purge.is_set():
                message = _(
                    "The history has no “{path}”. Check the spelling; paths start from the protected folder."
                )
                raise NotFound(message.format(path=printable(path)))
            count = len(changes)
            present = _in_folder(history, aliases)
            if skip and present:
                changes.append(_skipping(history, present))
            if (head := history.head()).removed_early:
                changes.append(replace(head, removed_early=replace(head.removed_early, names=())))
            history.store.damage.unfinished_purge.set()
            writer.clear_cache()  # it holds names, and would keep the folder's last scan alive
            writer.commit(*changes)
        skipped = _("{path} itself is still in the folder, and is skipped from now on.")
        saved_again = _(
            "{path} itself is still in the folder, and will be saved again unless you delete or skip it."
        )
        remains = [(skipped if skip else saved_again).format(path=printable(each)) for each in present]
        return _purge(history, before, count, remains + _kept_elsewhere(history, aliases))


def some_names(paths: list[str]) -> str:
    return printable(", ".join(paths[:_MOST_NAMES])) + (", …" if len(paths) > _MOST_NAMES else "")


def _aliases(history: History, path: str, progress: Progress) -> FileAliases:
    return file_events.with_events(
        history, progress, lambda events: aliases_of(events, path), in_memory=_is_disk_tight(history)
    )


def _is_disk_tight(history: History) -> bool:
    """Whether the catalogue would use up the room that deleting needs."""
    with history.store.errors:
        return free_space.is_tight(history.path)


@contextmanager
def _upkeep(history: History, progress: Progress) -> Iterator[None]:
    """Hold the upkeep lock. On a full disk the catalogue goes whole, since erasing a part of it takes room."""
    with upkeep(history, progress):
        if _is_disk_tight(history):
            queries.make_room(history, progress)
        yield


def _kept_elsewhere(history: History, aliases: FileAliases) -> list[str]:
    message = _("The same content is also saved as {paths}, and stays.")
    copies = [message.format(paths=some_names(aliases.copies))] if aliases.copies else []
    return copies + state.where_deleted_bytes_remain(history)


def _skipping(history: History, paths: list[str]) -> FolderSettings:
    current = history.settings()
    for path in paths:
        pattern = skip_patterns.pattern_for(path)
        include = tuple(each for each in current.include if each != pattern)
        current = replace(current, skip=tuple(dict.fromkeys((*current.skip, pattern))), include=include)
        if not Rules(current, {}).reason(path, name_of(path), os.path.isdir(history.folder() / path)):
            current = replace(current, include=(*include, "!" + pattern))  # a wider “always save” would win
    return current


def _in_folder(history: History, aliases: FileAliases) -> list[str]:
    return [each for each in (aliases.path, *aliases.other_names) if _is_in_folder(history, aliases, each)]


def _is_in_folder(history: History, aliases: FileAliases, path: str) -> bool:
    if path != aliases.path:  # by now another file may have this name
        tip = history.tip()
        entry = history.view(tip).entry(path) if tip else None
        if entry is None or entry.content not in aliases.other_names[path]:
            return False
    return os.path.lexists(history.folder() / path)


def _purge(history: History, used_before: int, snapshots: int, remains: list[str]) -> Forgotten:
    """Erase the bytes of what was just removed. It cannot be cancelled: the user was promised that no trace stays."""
    try:
        reclaim(history, Progress(), shrink=True, tolerance=0)
    except (StorageFailed, Damaged) as error:
        message = _("It is out of the timeline, but not erased yet; the next clean-up does that. {cause}")
        raise type(error)(message.format(cause=error)) from error
    note_deleted(history)
    if not temp_copies.discard_copies():
        message = _("A program still has an old version open from {place}. Close it, and delete that copy.")
        remains.append(message.format(place=printable(str(places.cache_folder()))))
    store = history.store
    is_damaged = store.has_set_aside_packs() or store.damaged_packs() or store.damage.needs_repair()
    if history.store.damage.unfinished_purge.is_set() or is_damaged:
        message = _("Parts of {place} that are damaged or in use may still hold some of it.")
        remains.append(message.format(place=printable(str(store.path))))
    return Forgotten(snapshots, max(0, used_before - space_of(history).used), remains)
