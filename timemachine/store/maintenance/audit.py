"""Reading every pack through, to learn what is really there. Changes nothing, and holds no lock meanwhile."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

from timemachine.errors import Damaged, StorageFailed
from timemachine.store import pack_folder, packs, records
from timemachine.store.index.index import Index
from timemachine.store.packs import FrameId, Location, ObjectKind
from timemachine.store.records import Record
from timemachine.store.store import Store
from timemachine.store.writer import writing
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

Copy = tuple[bytes, ObjectKind, Location]


@dataclass
class Audit:
    """What reading every pack through has found: what is whole, what is damaged, and where the index is wrong."""

    records: list[Record] = field(default_factory=list)
    whole: set[bytes] = field(default_factory=set)  # the files, chunks and trees that read back
    bad_frames: set[FrameId] = field(default_factory=set)
    broken_packs: list[str] = field(default_factory=list)  # gone, or no longer able to say what they hold
    unknown_packs: list[str] = field(default_factory=list)  # those of them that the index cannot speak for
    # What only the index still knows of, and a rebuild would lose.
    stranded: list[Copy] = field(default_factory=list)
    stranded_records: list[tuple[int, bytes]] = field(default_factory=list)
    index_is_wrong: bool = False

    @property
    def is_self_sufficient(self) -> bool:
        """Whether the packs alone give all that the index does."""
        return not (self.broken_packs or self.stranded_records or self.index_is_wrong)


def audit(store: Store, progress: Progress) -> Audit:
    store.index.ask(Index.verify)
    store.index.ask(Index.numbered_records)
    try:
        with writing(store, progress):  # a moment with no pack on its way into the index
            auditor = _Auditor(store, progress)
    except StorageFailed as error:
        record_failure(f"{store.path} cannot be written to, so it is checked as it stands", error)
        auditor = _Auditor(store, progress)
    with store.errors:
        return auditor.run()


class _Auditor:
    def __init__(self, store: Store, progress: Progress) -> None:
        self._store = store
        self._progress = progress
        self._found = Audit()
        self._lists: list[tuple[bytes, list[bytes]]] = []
        self._indexed_records = store.index.ask(Index.numbered_records)
        self._indexed = store.index.ask(Index.packs)
        with store.errors:
            self._present = pack_folder.list_packs(store.pack_folder)

    def run(self) -> Audit:
        found = self._found
        stored_records: set[tuple[int, bytes]] = set()
        for name in sorted(self._present.keys() | self._indexed.keys()):
            self._progress.stop_if_cancelled()
            stored_records.update(self._read_pack(name))
        found.whole |= {file_id for file_id, chunks in self._lists if found.whole.issuperset(chunks)}
        found.records = [records.decode(data) for _number, data in self._indexed_records]
        found.stranded_records = [pair for pair in self._indexed_records if pair not in stored_records]
        indexed = {
            records.key_of(record): number
            for record, (number, _data) in zip(found.records, self._indexed_records, strict=True)
        }
        found.index_is_wrong |= any(
            indexed.get(records.key_of(records.decode(data)), 0) < number for number, data in stored_records
        )
        return found

    def _read_pack(self, name: str) -> list[tuple[int, bytes]]:
        """Verify one pack, and return its records if the index should have them."""
        found, store = self._found, self._store
        try:
            table = packs.read_table(packs.path_of(store.pack_folder, name))
        except Damaged:
            found.broken_packs.append(name)
            if name not in self._indexed:
                found.unknown_packs.append(name)
            found.stranded += self._read_copies(store.index.ask(lambda index: index.contents_of(name)))
            return []
        if name not in self._indexed:  # from a writer that died; the next one reads it in
            return []
        copies = list(packs.contents(name, table))
        self._read_copies(copies)
        found.index_is_wrong |= self._indexed[name][0] != self._present.get(name) or not all(
            map(self._is_indexed, copies)
        )
        return table.records

    def _is_indexed(self, copy: Copy) -> bool:
        return copy[2] in self._store.index.ask(lambda index: index.locate(*copy[:2]))

    def _read_copies(self, copies: Iterable[Copy]) -> list[Copy]:
        """Verify these stored objects, and return those that are right."""
        right = []
        for frame_id, members in groupby(copies, lambda copy: copy[2].frame):
            self._progress.stop_if_cancelled()
            frame = None
            for object_id, kind, where in members:
                try:
                    frame = frame or packs.read_frame(self._store.pack_folder, where)
                except Damaged:
                    self._found.bad_frames.add(frame_id)
                    break
                data = where.cut_from(frame)
                if not packs.is_right(object_id, kind, data):
                    self._found.bad_frames.add(frame_id)
                    continue
                right.append((object_id, kind, where))
                self._progress.bytes += len(data)
                if kind is ObjectKind.DATA:
                    self._found.whole.add(object_id)
                else:
                    self._lists.append((object_id, packs.chunks_in(data)))
        return right
