"""Trees: one per directory, shared between snapshots, and split into pages when very large."""

import hashlib
import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, pairwise

import msgspec
from msgspec import Struct
from msgspec.structs import force_setattr, replace

from timemachine.model import Entry, EntryKind, Tree
from timemachine.store.records import UNDECODABLE, damaged
from timemachine.system import files

# Both are part of the format, since a large directory's state is made of its pages' states.
_SPLIT_ABOVE = 512
_PAGE_ENTRIES = 128  # on average; a page ends at a name chosen by its checksum, so edits stay local
_NO_CHILDREN: Tree = {}
_MODES = tuple(range(0o10000))  # shared, since a number of its own for each entry adds up to megabytes

_Entries = list[tuple[bytes, Entry]]


class Page(Struct, frozen=True, array_like=True, gc=False):
    """One part of a large directory's tree, with enough totals to sum the directory up without reading it."""

    last_name: bytes
    ref: bytes
    state: bytes
    saved: int
    size: int
    files: int
    skips: int


class _Node(Struct, frozen=True, array_like=True, gc=False):
    entries: _Entries
    pages: list[Page] = []


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(_Node).decode


class SplitTree(Mapping[str, Entry]):
    """A large directory. Each page is read when it is first needed."""

    def __init__(self, pages: list[Page], read: Callable[[bytes, Page], Tree]) -> None:
        self.pages = pages
        self._last_names = [page.last_name for page in pages]
        self._read = read
        self._parts: list[Tree | None] = [None] * len(pages)

    def page_for(self, name: str) -> int:
        return min(bisect_left(self._last_names, files.encode_name(name)), len(self.pages) - 1)

    def part(self, number: int) -> Tree:
        if (part := self._parts[number]) is None:
            after = self._last_names[number - 1] if number else b""
            part = self._parts[number] = self._read(after, self.pages[number])
        return part

    def only(self, wanted: Callable[[Page], object]) -> Tree:
        """The entries on these pages."""
        parts = (self.part(number) for number, page in enumerate(self.pages) if wanted(page))
        return dict(chain.from_iterable(part.items() for part in parts))

    def __getitem__(self, name: str) -> Entry:
        return self.part(self.page_for(name))[name]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(map(self.part, range(len(self.pages))))

    def __len__(self) -> int:
        return sum(len(self.part(number)) for number in range(len(self.pages)))


class Trees:
    """Loads and saves trees through whatever holds their bytes."""

    def __init__(self, get: Callable[[bytes], bytes], put: Callable[[bytes, bytes], None]) -> None:
        self._get = get
        self._put = put
        self._tree = lru_cache(maxsize=256)(self._read_tree)
        self._page = lru_cache(maxsize=256)(self._read_page)
        self._whole = lru_cache(maxsize=4)(self._join_pages)

    def load(self, entry: Entry | None) -> Tree:
        tree = self.peek(entry)
        return self._whole(entry.ref) if entry and isinstance(tree, SplitTree) else tree

    def peek(self, entry: Entry | None) -> Tree:
        """A tree that is read page by page, for looking at a few names among many. Damage shows only as it is used."""
        if not (entry and entry.is_folder):
            return _NO_CHILDREN
        found = self._tree(entry.ref)
        return SplitTree(found, self._page) if isinstance(found, list) else found

    def save(self, tree: Tree, mode: int) -> Entry:
        entries = _in_order(tree)
        if len(entries) > _SPLIT_ABOVE and sum(entry.is_saved for entry in tree.values()) > _SPLIT_ABOVE:
            return self._save_split(list(map(self._save_page, _runs(entries))), mode)
        whole = self._save_page(entries)
        return Entry(EntryKind.FOLDER, mode, whole.size, 0, whole.ref, whole.state, whole.files, whole.skips)

    def update(self, folder: Entry | None, edits: Mapping[str, Entry | None], mode: int) -> Entry:
        """What `save` would give with these names replaced or (for None) removed. Reads only the pages it must."""
        tree = self.peek(folder)
        if not isinstance(tree, SplitTree):
            return self.save(_edited(tree, edits), mode)
        by_page: dict[int, dict[str, Entry | None]] = {}
        for name, entry in edits.items():
            by_page.setdefault(tree.page_for(name), {})[name] = entry
        pages: list[Page | _Entries] = []
        unended: _Entries = []  # a page that has lost its last name runs on into the next
        for number, page in enumerate(tree.pages):
            if unended or number in by_page:
                runs = list(_runs(unended + _in_order(_edited(tree.part(number), by_page.get(number, {})))))
                unended = runs.pop() if runs and not _ends_page(*runs[-1][-1]) else []
                pages += runs
            else:
                pages.append(page)
        pages += [unended] if unended else []
        saved = (p.saved if isinstance(p, Page) else sum(entry.is_saved for _, entry in p) for p in pages)
        if sum(saved) <= _SPLIT_ABOVE:
            return self.save(_edited(tree, edits), mode)
        return self._save_split([p if isinstance(p, Page) else self._save_page(p) for p in pages], mode)

    def edit(self, root: Entry | None, edits: Mapping[str, Entry | None]) -> Entry:
        """`root` with these paths replaced or (for None) removed. Edits below an edited path apply after it."""
        tree = self.peek(root)
        here: dict[str, Entry | None] = {}
        below: dict[str, dict[str, Entry | None]] = {}
        for path, entry in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                below.setdefault(name, {})[rest] = entry
            else:
                here[name] = entry
        for name, inner in below.items():
            child = here[name] if name in here else tree.get(name)
            if any(inner.values()) or (child and child.is_folder):
                here[name] = self.edit(child, inner)
        if root and root.is_folder:
            return replace(self.update(root, here, root.mode), mtime=root.mtime, tags=root.tags)
        return self.update(root, here, 0o755)

    def _save_page(self, entries: _Entries) -> Page:
        size = count = skips = 0
        essence = []
        for name, entry in entries:
            size += entry.size
            skips += 1 if entry.skip or entry.cause else entry.skips
            if entry.kind:
                count += entry.files if entry.state else 1
                essence.append((name, entry.kind, entry.mode, entry.state or entry.ref))
        ref, last_name = self._save_node(_Node(entries)), entries[-1][0] if entries else b""
        return Page(last_name, ref, _digest(essence), len(essence), size, count, skips)

    def _save_split(self, pages: list[Page], mode: int) -> Entry:
        return Entry(
            EntryKind.FOLDER,
            mode,
            sum(page.size for page in pages),
            ref=self._save_node(_Node([], pages)),
            state=_digest([page.state for page in pages if page.saved]),
            files=sum(page.files for page in pages),
            skips=sum(page.skips for page in pages),
        )

    def _save_node(self, node: _Node) -> bytes:
        data = _encode(node)
        node_id = hashlib.sha256(data).digest()
        self._put(node_id, data)
        return node_id

    def _read_tree(self, tree_id: bytes) -> Tree | list[Page]:
        node = _parsed(self._get(tree_id))
        if not node.pages:
            return _checked(node.entries, b"")
        # Strictly ascending, so a page that is listed again and again cannot fill the memory.
        if node.entries or any(one.last_name >= other.last_name for one, other in pairwise(node.pages)):
            raise damaged()
        return node.pages

    def _read_page(self, after: bytes, page: Page) -> Tree:
        node = _parsed(self._get(page.ref))
        if node.pages or not node.entries or node.entries[-1][0] != page.last_name:
            raise damaged()
        return _checked(node.entries, after)

    def _join_pages(self, tree_id: bytes) -> Tree:
        pages = self._tree(tree_id)
        assert isinstance(pages, list)
        return SplitTree(pages, self._page).only(lambda page: True)


def trees_in(stored_tree: bytes) -> list[bytes]:
    """The ids of a stored tree's pages and subfolders."""
    node = _parsed(stored_tree)
    return [page.ref for page in node.pages] + [entry.ref for _name, entry in node.entries if entry.state]


def _parsed(stored_tree: bytes) -> _Node:
    try:
        return _decode(stored_tree)
    except UNDECODABLE as error:
        raise damaged() from error


def _digest(value: object) -> bytes:
    return hashlib.sha256(_encode(value)).digest()


def _in_order(tree: Tree) -> _Entries:
    return sorted(zip(map(files.encode_name, tree), tree.values(), strict=True))


def _edited(tree: Tree, edits: Mapping[str, Entry | None]) -> Tree:
    return {name: entry for name, entry in {**tree, **edits}.items() if entry}


def _ends_page(name: bytes, entry: Entry) -> bool:
    """Whether a page ends at this entry. None ends at an unsaved one: skips must not show in the state."""
    return zlib.crc32(name) % _PAGE_ENTRIES == 0 and entry.is_saved


def _runs(entries: _Entries) -> Iterator[_Entries]:
    start = 0
    for end, (name, entry) in enumerate(entries, 1):
        if end == len(entries) or _ends_page(name, entry):
            yield entries[start:end]
            start = end


def _checked(entries: Iterable[tuple[bytes, Entry]], last_name: bytes) -> Tree:
    """Validate a tree that was read. Above all, no stored name may lead outside the folder."""
    tree, link = {}, EntryKind.LINK
    for name, entry in entries:
        text = files.decode_name(name)
        if name <= last_name or "/" in text or "\0" in text or text in (".", ".."):
            raise damaged()
        if entry.kind is link and (not entry.ref or b"\0" in entry.ref):
            raise damaged()
        force_setattr(entry, "mode", _MODES[entry.mode])
        tree[text], last_name = entry, name
    return tree


def scratch_trees(get: Callable[[bytes], bytes]) -> Trees:
    """Trees that read through to a store, but keep what is saved in memory."""
    kept: dict[bytes, bytes] = {}
    return Trees(lambda tree_id: kept.get(tree_id) or get(tree_id), kept.__setitem__)
