"""What another branch's changes do to each file of this one."""

import hashlib
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from timemachine.compare.edit.values import Choice, Clash, Merged, Selection
from timemachine.errors import BadInput, NotFound
from timemachine.history.ancestry import common_root, path_mark
from timemachine.history.diff import FolderView, document_diff, within
from timemachine.history.packages import document_of, is_plain_folder
from timemachine.history.saving import scan_only
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.origins import with_renames
from timemachine.history.versions.temp_copies import version_of
from timemachine.model import Action, Branch, Change, Combining, Entry, Request, ancestors, same
from timemachine.service.combine.paths import Paths
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable, size_text
from timemachine.system.language import _
from timemachine.system.progress import Progress


class Choices(Struct, frozen=True):
    """What the user has decided. Files are named by their path on the other branch, or where they last were."""

    clashes: Mapping[tuple[str, str], Choice] = {}  # by the file and the clash's id
    prefer: Choice | None = None
    left_out: frozenset[str] = frozenset()
    only: tuple[str, ...] = ()  # files or subfolders; none is everything


@dataclass
class Incoming:
    """One file or package that the other branch changed."""

    change: Change  # from the common ancestor to the other branch
    path: str | None  # where it is now; None if it is not
    now: Entry | None
    target: str = ""
    result: Entry | None = None
    data: bytes | None = None  # if it was combined inside
    edit_count: int = 0  # of the changes that come into it
    clashes: list[Clash] = field(default_factory=list)
    keeps_both: bool = False
    is_left_out: bool = False


class Combination(Struct, frozen=True):
    """All that comes in. The request keeps this branch's side of any clash that is still open."""

    files: list[Incoming]
    request: Request

    def open_clashes(self) -> list[tuple[Incoming, Clash]]:
        return [(each, clash) for each in self.files for clash in each.clashes if not clash.choice]


class Combiner:
    """Works out one combining, again for each new set of choices. It remembers what it has merged."""

    def __init__(self, folder: ProtectedFolder, branch: Branch, editor: Comparisons) -> None:
        self._history, self._branch, self._editor = folder.history, branch, editor
        self._merged: dict[object, Merged] = {}

    def work_out(self, choices: Choices, progress: Progress) -> Combination:
        history, trees = self._history, self._history.store.scratch_trees()
        own, tip = history.tip(), history.tip(self._branch)
        if self._branch.id == history.current_branch().id or not own or not tip:
            raise BadInput(
                _("The folder is on “{name}” already. Name another branch.").format(name=self._branch.name)
            )
        if history.interrupted():
            raise BadInput(_("A restore was interrupted. Finish or undo it first."))
        base = FolderView(common_root(history, trees, own, tip) or trees.save({}, 0), trees.load, None)
        now = FolderView(scan_only(history, trees, progress), trees.load, None)
        theirs = FolderView(tip.root, trees.load, tip)
        changes = with_renames(history, document_diff(trees.load, base.root, theirs.root), progress)
        mine = {
            each.paths[-1]: each
            for each in with_renames(
                history, document_diff(trees.load, base.root, now.root), progress, is_live=True
            )
        }
        for path in choices.only:
            if not any(view.entry(path) for view in (base, now, theirs)):
                raise NotFound(
                    _("Neither branch has “{path}”. Check the spelling.").format(path=printable(path))
                )
        asked = {each.path for path in choices.only or ("",) for each in within(changes, document_of(path))}
        paths = Paths(now, theirs, self._branch.name)
        files = [
            self._incoming(each, mine.get(each.paths[-1]), now, choices, progress)
            for each in changes
            if each.path in asked and (_file(each.path, each.before) or _file(each.path, each.after))
        ]
        taken = [each for each in changes if each.path in asked and each.path not in choices.left_out]
        _place([each for each in files if not each.is_left_out], taken, paths, base, theirs, choices)
        left_out = {
            path
            for each in changes
            if each.path not in asked or each.path in choices.left_out
            for path in each.paths
        }
        combining = Combining(
            tuple((path, entry, _content(now.entry(path))) for path, entry in paths.edits.items()),
            tuple(each.data for each in files if each.data is not None and not each.is_left_out),
            frozenset(map(path_mark, left_out)),
            {path: each.change.paths for each in files for path in filter(None, (each.path, each.target))},
        )
        shown = [
            each
            for each in files
            if each.clashes
            or each.is_left_out
            or not same(each.now, each.result)
            or (each.now and each.path != each.target)
        ]
        return Combination(
            shown, Request(action=Action.RESTORE, source=tip.id, paths=(), combining=combining)
        )

    def _incoming(
        self, change: Change, mine: Change | None, now: FolderView, choices: Choices, progress: Progress
    ) -> Incoming:
        """What becomes of the file's content and name, were there room for it."""
        base, theirs = _file(change.paths[-1], change.before), _file(change.path, change.after)
        path = None if base is None else mine.path if mine else change.paths[-1]
        own = _file(path, now.entry(path)) if path else None
        item = Incoming(
            change, path if own else None, own, change.path if change.moved_from or not own else path or ""
        )
        item.is_left_out, item.result = change.path in choices.left_out, theirs
        if item.is_left_out or base is None:
            return item
        is_renamed = mine is not None and mine.moved_from is not None
        if own is None or theirs is None:
            if (own or theirs) and (change.moved_from or is_renamed or not same(base, own or theirs)):
                sides = (_("changed") if each else _("deleted") for each in (own, theirs))
                choice = _ask(item, choices, "file", "", *sides)
                item.result = (
                    theirs if choice is Choice.THEIRS else own or theirs if choice is Choice.BOTH else own
                )
            return item
        if change.moved_from and is_renamed and path != change.path:
            choice = _ask(
                item, choices, "name", _("its name"), printable(path or ""), printable(change.path), both=True
            )
            item.target, item.keeps_both = (
                change.path if choice is Choice.THEIRS else path or "",
                choice is Choice.BOTH,
            )
        mode = own.mode if base.mode == theirs.mode else theirs.mode
        if own.is_folder != theirs.is_folder:  # a file's permissions do not suit a package
            mode = theirs.mode if base.content == own.content else own.mode
        if theirs.content in (base.content, own.content):
            item.result = replace(own, mode=mode)
        elif base.content == own.content:
            item.result = replace(theirs, mode=mode)
        else:
            self._merge(item, base, replace(own, mode=mode), theirs, choices, progress)
        return item

    def _merge(
        self, item: Incoming, base: Entry, own: Entry, theirs: Entry, choices: Choices, progress: Progress
    ) -> None:
        name, merged = item.change.path, Merged()
        chosen = {id: choice for (path, id), choice in choices.clashes.items() if path == name}
        key = base.ref, own.ref, theirs.ref, choices.prefer, *sorted(chosen.items())
        old, today, other = (
            version_of(self._history, item.path or name, each, each is own) for each in (base, own, theirs)
        )
        if old and today and other:
            if key not in self._merged:
                self._merged[key] = self._editor.merge(
                    old, today, other, Selection(None, chosen, choices.prefer), progress
                )
            merged = self._merged[key]
        if merged.refusals or not (old and today and other):
            reason = merged.refusals[0].reason if merged.refusals else ""
            choice = _ask(
                item, choices, "file", reason, _describe(name, own), _describe(name, theirs), both=True
            )
            item.result, item.keeps_both = (
                theirs if choice is Choice.THEIRS else own,
                item.keeps_both or choice is Choice.BOTH,
            )
            return
        for clash in merged.clashes:
            # Two values do not fit in one cell, so both files are kept.
            is_apart = not clash.choice and chosen.get(clash.id, choices.prefer) is Choice.BOTH
            item.clashes.append(replace(clash, choice=Choice.BOTH) if is_apart else clash)
            item.keeps_both |= is_apart
        item.result, item.data = own, merged.data
        if merged.data is not None:
            ref = hashlib.sha256(merged.data).digest()
            item.result = replace(own, ref=ref, size=len(merged.data), mtime=time.time_ns(), sparse=False)
            item.edit_count = len(merged.preview.edits) if merged.preview else 0


def _place(
    files: list[Incoming],
    changes: list[Change],
    paths: Paths,
    base: FolderView,
    theirs: FolderView,
    choices: Choices,
) -> None:
    """First all that goes makes room, and then all that comes takes it."""
    for item in files:
        if item.path and (item.result is None or item.target != item.path):
            paths.edits[item.path] = None
        elif item.path and item.result and not same(item.now, item.result):
            paths.edits[item.path] = item.result
    folders = {
        each for change in changes for path in change.paths for each in (path, *ancestors(path)) if each
    }
    for folder in sorted(folders, reverse=True):
        if is_plain_folder(folder, base.entry(folder)) and not is_plain_folder(folder, theirs.entry(folder)):
            paths.remove_if_empty(folder)
    for item in files:
        if item.result and item.target != item.path:
            _arrive(item, item.result, paths, choices)
        if item.keeps_both and item.change.after:
            obstacle = paths.obstacle(item.change.path)
            paths.put(
                paths.beside(item.change.path, obstacle) if obstacle else item.change.path, item.change.after
            )
    for change in changes:
        if change.after and is_plain_folder(change.path, change.after) and not paths.obstacle(change.path):
            paths.put(change.path, change.after)


def _arrive(item: Incoming, result: Entry, paths: Paths, choices: Choices) -> None:
    if obstacle := paths.obstacle(item.target):
        there = paths.entry(obstacle)
        assert there
        if obstacle == item.target and (there.kind, there.content) == (result.kind, result.content):
            item.path, item.now, item.result = item.path or item.target, item.now or there, there
            return
        choice = _ask(
            item,
            choices,
            "place",
            _("two with one name"),
            _describe(obstacle, there),
            _describe(item.target, result),
            both=True,
        )
        if choice is Choice.THEIRS:
            paths.edits[obstacle] = None
        elif choice is Choice.BOTH or item.path:
            stays = choice is not Choice.BOTH and item.path and not paths.obstacle(item.path)
            item.target = item.path if stays and item.path else paths.beside(item.target, obstacle)
        else:
            item.result = None
            return
    paths.put(item.target, result)


def _ask(
    item: Incoming, choices: Choices, id: str, where: str, mine: str, theirs: str, *, both: bool = False
) -> Choice | None:
    choice = choices.clashes.get((item.change.path, id), choices.prefer)
    item.clashes.append(Clash(id, where, mine, theirs, choice, both))
    return choice


def _describe(path: str, entry: Entry) -> str:
    if entry.is_folder:  # a package's own date says little, since its parts change without it
        return _("a folder") if is_plain_folder(path, entry) else size_text(entry.size)
    return _("{size}, changed on {date}").format(
        size=size_text(entry.size), date=time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.mtime / 1e9))
    )


def _file(path: str, entry: Entry | None) -> Entry | None:
    return None if is_plain_folder(path, entry) else entry


def _content(entry: Entry | None) -> bytes:
    return entry.content if entry else b""
