"""The folder as it will be after combining, and finding room in it."""

from itertools import count
from pathlib import PurePosixPath

from timemachine.history.diff import FolderView
from timemachine.model import Entry, ancestors, join, parent_of
from timemachine.system import files


class Paths:
    """The changes that are planned to the folder: an entry for each path, or None for one that goes."""

    def __init__(self, now: FolderView, theirs: FolderView, branch_name: str) -> None:
        self.edits: dict[str, Entry | None] = {}
        self._now, self._theirs = now, theirs
        self._label = "".join(
            each if files.is_allowed_name(f"x{each}x") and each != "/" else "_" for each in branch_name
        )[:40]
        self._filled: set[str] = set()  # the folders that something is put in

    def entry(self, path: str) -> Entry | None:
        if path in self.edits:
            return self.edits[path]
        return None if any(each in self.edits for each in ancestors(path)) else self._now.entry(path)

    def obstacle(self, path: str) -> str | None:
        """The path itself if something is there, or a file that is where one of its folders has to be."""
        for each in reversed([path, *ancestors(path)][:-1]):
            if (found := self.entry(each)) and (each == path or not found.is_folder):
                return each
        return None

    def beside(self, path: str, obstacle: str) -> str:
        """The path, with the branch's name added to the part that is taken."""
        taken = PurePosixPath(obstacle)
        names = (f"{taken.stem} ({self._label}{f' {n}' * (n > 1)}){taken.suffix}" for n in count(1))
        free = next(
            each
            for name in names
            if not self.entry(each := join(parent_of(obstacle), name))
            or (obstacle != path and each in self._filled)
        )
        return free + path.removeprefix(obstacle)

    def put(self, path: str, entry: Entry) -> None:
        for folder in reversed(list(ancestors(path))[:-1]):
            if not (found := self.entry(folder)) or not found.is_folder:
                model = self._theirs.entry(folder)
                self.edits[folder] = model if model and model.is_folder else self._now.root
            self._filled.add(folder)
        self.edits[path] = entry

    def remove_if_empty(self, folder: str) -> None:
        found = self._now.entry(folder)
        if found and found.is_folder and folder not in self._filled:
            names = [
                name
                for name, each in self._now.load(found).items()
                if not (each.skip and each.skip.is_clutter)
            ]
            if not any(self.entry(join(folder, name)) for name in names):
                self.edits[folder] = None
