"""From a listing to its rows: filtered, grouped by folder, or opened as a tree. No Qt here."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from timemachine.compare.formats import kind_by_name
from timemachine.compare.values import Kind
from timemachine.history.diff import list_skips
from timemachine.history.packages import count_documents, is_package, is_plain_folder
from timemachine.history.today import Today
from timemachine.history.versions.thumbnails import has_thumbnail
from timemachine.model import Change, ChangeKind, Entry, ancestors, join, parent_of
from timemachine.search.file_history import DeletedFile
from timemachine.search.tokens import fold
from timemachine.system.display import natural_order
from timemachine.system.progress import Progress
from timemachine.ui.files.listings import ChangeListing, FileListing, FileRow, Listing

FEW = 8  # up to so many files need no list
_FEWEST_FOR_A_GRID = 6
_PICTURES_SHARE = 0.6


class Group(Struct, frozen=True):
    """The heading above one subfolder's files."""

    path: str
    count: int
    is_open: bool


Row = Change | FileRow | DeletedFile | Group


class Choices(Struct, frozen=True):
    """How the user wants files shown."""

    filter: str = ""
    by_folder: bool = True
    pictures: bool | None = None  # None: if most of the files are pictures
    opened: frozenset[str] = frozenset()  # the tree's subfolders
    closed: frozenset[str] = frozenset()  # groups
    inside: str = ""  # the subfolder that a grid of all files shows


class Arranged(Struct, frozen=True):
    """A listing's rows, ready to show."""

    rows: Sequence[Row]
    total: int  # of files, whatever the filter and the closed groups hide
    is_grid: bool
    has_thumbnails: bool
    has_folders: bool = False  # so that grouping would make a difference
    inside: str = ""


def arrange(listing: Listing, choices: Choices, progress: Progress) -> Arranged:
    if isinstance(listing, FileListing):
        return _arrange_all_files(listing, choices, progress)
    everything: Sequence[Change | DeletedFile] = listing.rows
    is_few, are_changes = len(everything) <= FEW, isinstance(listing, ChangeListing)
    if is_few and are_changes:
        return Arranged(everything, len(everything), False, False)
    words = [] if is_few else fold(choices.filter).split()
    rows = [row for row in everything if _matches(row.path, words)]
    paths = [row.path for row in everything]
    has_thumbnails, has_folders = (
        any(map(has_thumbnail, paths)),
        not is_few and len(set(map(parent_of, paths))) > 1,
    )
    # A changed document is there to be compared, however many pictures came with it.
    is_grid = has_thumbnails and _wants_grid(paths, choices, 1 if are_changes else _PICTURES_SHARE, fewest=2)
    shown = (
        list(_grouped(rows, choices.closed)) if has_folders and choices.by_folder and not is_grid else rows
    )
    return Arranged(shown, len(everything), is_grid, has_thumbnails, has_folders)


def _grouped(rows: list[Change | DeletedFile], closed: frozenset[str]) -> Iterator[Row]:
    def order(row: Change | DeletedFile) -> tuple[str, str]:
        return natural_order(parent_of(row.path)), parent_of(row.path)

    for (_folded, folder), found in groupby(sorted(rows, key=order), order):
        members = list(found)
        yield Group(folder, len(members), folder not in closed)
        yield from () if folder in closed else members


def _matches(path: str, words: list[str]) -> bool:
    return not words or all(map(fold(path).__contains__, words))


def _wants_grid(paths: list[str], choices: Choices, share: float, fewest: int) -> bool:
    if choices.pictures is not None:
        return choices.pictures
    pictures = sum(kind_by_name(path) is Kind.IMAGE for path in paths)
    return pictures >= max(fewest, share * len(paths))


def _arrange_all_files(listing: FileListing, choices: Choices, progress: Progress) -> Arranged:
    view, words = listing.view, fold(choices.filter).split()
    today = Today(listing.folder.history) if view.snapshot else None

    def children(path: str, folder: Entry | None) -> list[tuple[str, Entry]]:
        progress.stop_if_cancelled()
        found = [item for item in view.load(folder).items() if not (item[1].skip and item[1].skip.is_clutter)]
        found.sort(key=lambda item: (not is_plain_folder(*item), natural_order(item[0])))
        return [(join(path, name), entry) for name, entry in found]

    def walk(path: str, folder: Entry, opened: frozenset[str] | None) -> Iterator[tuple[str, Entry]]:
        for child, entry in children(path, folder):
            yield child, entry
            if is_plain_folder(child, entry) and (opened is None or child in opened):
                yield from walk(child, entry, opened)

    def row(path: str, entry: Entry, level: int) -> FileRow:
        since = None
        if today and entry.is_saved and today.lacks(path):
            since = ChangeKind.REMOVED
        elif today and entry.is_saved and not is_plain_folder(path, entry) and today.differs(path, entry):
            since = ChangeKind.CHANGED
        files = count_documents(view.load, entry) if is_plain_folder(path, entry) else 1
        skips = list_skips(view.load, entry) if is_package(path, entry) else []
        unsaved = next((each for each in skips if each.needs_attention), None)
        return FileRow(path, entry, level, path in choices.opened, since, files, unsaved)

    places = (choices.inside, *ancestors(choices.inside))
    inside = next(path for path in places if is_plain_folder(path, view.entry(path)))
    if words:
        found = [(path, entry) for path, entry in walk("", view.root, None) if _matches(path, words)]
    else:
        found = children(inside, view.entry(inside))
    paths = [path for path, entry in found if not is_plain_folder(path, entry)]
    is_grid = _wants_grid(paths, choices, _PICTURES_SHARE, _FEWEST_FOR_A_GRID)
    is_tree = not words and not is_grid
    found = list(walk("", view.root, choices.opened)) if is_tree else found
    rows = [row(path, entry, path.count("/") + 1 if is_tree else 0) for path, entry in found]
    has_thumbnails = is_grid or any(has_thumbnail(each.path) or each.is_folder for each in rows)
    total = count_documents(view.load, view.root)
    return Arranged(rows, total, is_grid, has_thumbnails, inside="" if words else inside)
