"""Trees: one per directory, shared between snapshots, and split into pages when very large."""

import hashlib
import zlib
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import chain

import msgspec
from msgspec import Struct

from timemachine.model import Entry, EntryKind, Tree
from timemachine.store.records import UNDECODABLE, damaged
from timemachine.system import files

_SPLIT_ABOVE = 512
_PAGE_ENTRIES = 128  # on average; a page ends at a name chosen by its checksum, so edits stay local
_NO_CHILDREN: Tree = {}


class _Node(Struct, frozen=True, array_like=True):
    entries: list[tuple[bytes, Entry]]
    pages: list[bytes] = []


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(_Node).decode


class Trees:
    """Loads and saves trees through whatever holds their bytes."""

    def __init__(self, get: Callable[[bytes], bytes], put: Callable[[bytes, bytes], None]) -> None:
        self._get = get
        self._put = put
        self._cached = lru_cache(maxsize=512)(self._read)

    def load(self, entry: Entry | None) -> Tree:
        return self._cached(entry.ref) if entry and entry.is_folder else _NO_CHILDREN

    def save(self, tree: Tree, mode: int) -> Entry:
        entries = sorted((files.encode_name(name), entry) for name, entry in tree.items())
        size = count = skips = 0
        essence = []
        for name, entry in entries:
            size += entry.size
            skips += 1 if entry.skip else entry.skips
            if entry.kind:
                count += entry.files if entry.state else 1
                essence.append((name, entry.kind, entry.mode, entry.state or entry.ref))
        node = _Node(entries) if len(entries) <= _SPLIT_ABOVE else _Node([], self._save_pages(entries))
        state = hashlib.sha256(_encode(essence)).digest()
        return Entry(EntryKind.FOLDER, mode, size, 0, self._save_node(node), state, count, skips)

    def edit(self, root: Entry | None, edits: Mapping[str, Entry | None]) -> Entry:
        """`root` with these paths replaced or (for None) removed. Edits below an edited path apply after it."""
        tree = dict(self.load(root))
        below: dict[str, dict[str, Entry | None]] = {}
        for path, entry in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                below.setdefault(name, {})[rest] = entry
            elif entry:
                tree[name] = entry
            else:
                tree.pop(name, None)
        for name, inner in below.items():
            if any(inner.values()) or (name in tree and tree[name].is_folder):
                tree[name] = self.edit(tree.get(name), inner)
        return self.save(tree, root.mode if root and root.is_folder else 0o755)

    def _save_pages(self, entries: list[tuple[bytes, Entry]]) -> list[bytes]:
        pages, start = [], 0
        for end, (name, _) in enumerate(entries, 1):
            if end == len(entries) or zlib.crc32(name) % _PAGE_ENTRIES == 0:
                pages.append(self._save_node(_Node(entries[start:end])))
                start = end
        return pages

    def _save_node(self, node: _Node) -> bytes:
        data = _encode(node)
        node_id = hashlib.sha256(data).digest()
        self._put(node_id, data)
        return node_id

    def _read(self, tree_id: bytes) -> Tree:
        tree, last_name = {}, b""
        try:
            node = _decode(self._get(tree_id))
            for page in chain([node], (_decode(self._get(page_id)) for page_id in node.pages)):
                if page is not node and not page.entries:
                    raise damaged()
                for name, entry in page.entries:
                    # Strictly ascending, so a page that is listed again and again cannot fill the memory.
                    if name <= last_name or not _is_sound(name, entry):
                        raise damaged()
                    tree[files.decode_name(name)], last_name = entry, name
        except UNDECODABLE as error:
            raise damaged() from error
        return tree


def _is_sound(name: bytes, entry: Entry) -> bool:
    """Above all, no stored name may lead outside the folder."""
    if name in (b".", b"..") or b"/" in name or b"\0" in name:
        return False
    return entry.kind is not EntryKind.LINK or (entry.ref != b"" and b"\0" not in entry.ref)


def scratch_trees(get: Callable[[bytes], bytes]) -> Trees:
    """Trees that read through to a store, but keep what is saved in memory."""
    kept: dict[bytes, bytes] = {}
    return Trees(lambda tree_id: kept.get(tree_id) or get(tree_id), kept.__setitem__)
