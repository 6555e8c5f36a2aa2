"""Matching what the user types to stored names. An accent can be one character or two, and both look the same."""

import os
import unicodedata
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from timemachine.errors import Damaged
from timemachine.history.history import History
from timemachine.model import Entry, Snapshot, join


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def stored_spelling(history: History, path: str, preferred: Iterable[Snapshot] = ()) -> str:
    """The path as the `preferred` snapshots spell it, or else the folder, or else the newest snapshot that has it."""
    if path.isascii():
        return path
    names, folder = path.split("/"), history.registered_folder()
    fruitless: set[tuple[bytes, int]] = set()  # snapshots share most of their trees

    def in_tree(entry: Entry, depth: int = 0) -> str | None:
        if depth == len(names):
            return ""
        if (entry.ref, depth) in fruitless:
            return None
        fruitless.add((entry.ref, depth))
        try:
            tree = history.store.trees.load(entry)
        except Damaged:  # reading it has noted the damage, and another snapshot may have the path
            return None
        return _first_match(names[depth], tree, lambda name: in_tree(tree[name], depth + 1))

    def on_disk(place: Path, depth: int = 0) -> str | None:
        if depth == len(names):
            return ""
        try:
            listed = os.listdir(place)
        except OSError:  # gone, or a file: the history may still know the path
            return None
        return _first_match(names[depth], listed, lambda name: on_disk(place / name, depth + 1))

    def in_any(snapshots: Iterable[Snapshot]) -> str | None:
        return next(filter(None, (in_tree(each.root) for each in snapshots)), None)

    return in_any(preferred) or on_disk(folder) or in_any(history.every_snapshot()) or path


def _first_match(typed: str, names: Collection[str], rest_below: Callable[[str], str | None]) -> str | None:
    """The first name that looks like `typed` and has the rest of the path below it. The exact spelling wins."""
    wanted = composed(typed)
    alike = [name for name in names if composed(name) == wanted]
    for name in sorted(alike, key=lambda each: each != typed):
        if (rest := rest_below(name)) is not None:
            return join(name, rest) if rest else name
    return None
