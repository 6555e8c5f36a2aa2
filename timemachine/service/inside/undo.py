"""Undoing inside the files that were edited since, so that later work in them is kept."""

from contextlib import closing

from msgspec.structs import replace

from timemachine.compare.edit.values import Selection
from timemachine.errors import NotFound, Unavailable
from timemachine.history.diff import lookup
from timemachine.history.restore import requests
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import version_of
from timemachine.model import Action, Request, UntouchedReason
from timemachine.service.inside.present import present_version, rewrite_of
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.progress import Progress


def with_inside(folder: ProtectedFolder, request: Request, progress: Progress) -> Request:
    """The same undo, which also edits each file that it would have left, if all its changes can be taken back."""
    if request.action is not Action.UNDO or request.settle:
        return request
    history, left = folder.history, folder.preview(request, progress).left
    paths = [each.path for each in left if each.reason is UntouchedReason.EDITED_SINCE]
    if not paths:
        return request
    now, at, rewrites = folder.view_now(progress), history.snapshot(request.source), []
    roots = requests.ends(history, now.root, request)
    with closing(Comparisons()) as editor:
        for path in paths:
            before, after = (
                version_of(history, path, lookup(history.store.trees.load, root, path)) for root in roots
            )
            if not before or not after or before.entry.skip or after.entry.skip:
                continue
            try:
                today = present_version(history, path, at, now, progress)
            except (NotFound, Unavailable):  # the undo lists it as left
                continue
            merged = editor.merge(after, today, before, Selection(), progress)
            if merged.complete and (merged.data or editor.compare(before, after, progress).edits):
                rewrites.append(rewrite_of(today, merged.data, answers=path))
    return replace(request, rewrites=tuple(rewrites))
