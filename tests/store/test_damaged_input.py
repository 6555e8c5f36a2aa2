"""Stored data is input too: whatever is on disk, a reader gives the right answer or a clear error."""

import hashlib
import json
import os
import shutil
import struct
import tempfile
import tracemalloc
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec
import pytest
import zstandard
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support import picture, reasons
from timemachine.errors import Damaged, NewerFormat, TimeMachineError
from timemachine.folder.apply import PlanApplier
from timemachine.history.versions.export import copy_out
from timemachine.model import Entry, EntryKind, Step
from timemachine.service.status.status import status_of
from timemachine.store import packs, records
from timemachine.store.index.index import Index
from timemachine.store.trees import Trees
from timemachine.system import places
from timemachine.system.progress import Progress

edits = st.lists(
    st.tuples(st.integers(0, 999), st.integers(0, 40), st.binary(max_size=9)), min_size=1, max_size=3
)
odd_values = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        2,
        3,
        2**31,
        2**63,
        2**64 - 1,
        1.5,
        "",
        "x",
        b"",
        b"..",
        b"a/b",
        b"\0",
        [],
        {},
        [[]] * 9,
    ]
)
swaps = st.tuples(st.lists(st.integers(0, 30), max_size=6), odd_values)


def mangled(data, changes):
    """Bytes overwritten, added and cut out, at places given in thousandths."""
    data = bytearray(data)
    for place, length, replacement in changes:
        start = len(data) * place // 1000
        data[start : start + (length if length > 30 else len(replacement))] = replacement
    return bytes(data)


def swapped(value, route, replacement):
    """Damage that a checksum would not catch: the form is right, and one value in it is not."""
    if not route or not value or not isinstance(value, list | dict):
        return replacement
    key = list(value)[route[0] % len(value)] if isinstance(value, dict) else route[0] % len(value)
    changed = value.copy()
    changed[key] = swapped(value[key], route[1:], replacement)
    return changed


@contextmanager
def little_memory():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()


@contextmanager
def put_back_afterwards(desk):
    history = desk.folder.registration.history
    desk.folder.close()
    with tempfile.TemporaryDirectory() as kept:
        shutil.copytree(history, kept, dirs_exist_ok=True)
        try:
            yield
        finally:
            desk.folder.close()
            shutil.rmtree(history)
            shutil.copytree(kept, history)


def with_table(frames, stored_table, plain_size):
    digest = hashlib.sha256(stored_table).digest()
    return frames + stored_table + struct.pack("<II32s8s", len(stored_table), plain_size, digest, packs.MAGIC)


@pytest.fixture
def filled(desk):
    desk.named = desk.edit({"long.txt": " ".join(map(str, range(20_000))), "sub/more": "more"}, "named")
    return desk


@settings(max_examples=40)
@given(changes=edits, lose_index=st.booleans())
def test_a_mangled_pack_never_gives_wrong_bytes_and_is_mended_from_the_folder(filled, changes, lose_index):
    wanted, pack = filled.picture(), filled.packs()[-1]
    with put_back_afterwards(filled), tempfile.TemporaryDirectory() as copy:
        pack.write_bytes(mangled(pack.read_bytes(), changes))
        if lose_index:
            filled.lose_index()
        with suppress(Damaged):
            outcome = copy_out(filled.folder.history, filled.named.root, ("",), Path(copy), Progress())
            assert outcome.verified == (picture(copy) == wanted)
        assert picture(copy).items() <= wanted.items()
        assert filled.check(repair=True).ok and filled.copy_of(filled.save().snapshot) == wanted


@settings(max_examples=40)
@given(page=st.integers(0, 99), changes=edits)
@example(page=0, changes=[(4, 1, b"\xff\xff\xff\xff")])
def test_a_mangled_index_loses_nothing(filled, page, changes):
    log, wanted = filled.folder.history.log(), filled.picture()
    with put_back_afterwards(filled):
        index = filled.folder.registration.history / "index.sqlite"
        data = bytearray(index.read_bytes())
        start = page % (len(data) // 4096) * 4096
        # A page is used from both ends, and empty in the middle.
        for part in (slice(start, start + 200), slice(start + 3600, start + 4096)):
            data[part] = mangled(data[part], changes).ljust(part.stop - part.start)[: part.stop - part.start]
        index.write_bytes(data)
        assert status_of(filled.folder).health in ("not-watching", "attention")
        assert filled.check(repair=True).ok
        assert filled.folder.history.log() == log and filled.copy_of(filled.save().snapshot) == wanted


@settings(max_examples=150)
@given(swap=swaps, in_record=st.booleans())
def test_a_pack_with_a_wrong_value_under_a_right_checksum(filled, tmp_path, swap, in_record):
    pack = filled.packs()[-1]
    table = packs.read_table(pack)
    frames = pack.read_bytes()[: len(packs.MAGIC) + sum(frame.stored_size for frame in table.frames)]
    content = msgspec.msgpack.decode(msgspec.msgpack.encode(table))
    if in_record:
        content[1][0][1] = msgspec.msgpack.encode(swapped(msgspec.msgpack.decode(content[1][0][1]), *swap))
    plain = msgspec.msgpack.encode(content if in_record else swapped(content, *swap))
    (tmp_path / pack.name).write_bytes(with_table(frames, plain, len(plain)))
    with little_memory(), closing(Index(None)) as index, suppress(Damaged):
        read = packs.read_table(tmp_path / pack.name)
        index.add([(pack.stem, 1, read)], {})
        assert index.select("1") == [records.decode(data) for _number, data in read.records]
        for _id, _kind, where in index.contents_of(pack.stem):
            assert len(packs.read_frame(tmp_path, where)) == where.plain_size


@pytest.mark.parametrize("claimed", [100, 100 << 20])
def test_a_pack_cannot_make_a_reader_unpack_more_than_the_limit(tmp_path, claimed):
    bomb = zstandard.ZstdCompressor(level=1).compress(bytes(100 << 20))
    (tmp_path / "bomb").write_bytes(with_table(packs.MAGIC, bomb, claimed))
    with little_memory(), pytest.raises(Damaged):
        packs.read_table(tmp_path / "bomb")


@settings(max_examples=200)
@given(damage=swaps.map(lambda swap: ("swap", swap)) | edits.map(lambda changes: ("mangle", changes)))
def test_a_tree_is_refused_or_safe(damage):
    held = {}
    file, link = Entry(EntryKind.FILE, 0o644, 3, 5, b"f" * 32), Entry(EntryKind.LINK, ref=b"target")
    root = Trees(held.__getitem__, held.__setitem__).save({"..a": file, "link": link}, 0)
    how, what = damage
    stored = held[root.ref]
    held[root.ref] = (
        msgspec.msgpack.encode(swapped(msgspec.msgpack.decode(stored), *what))
        if how == "swap"
        else mangled(stored, what)
    )
    with little_memory(), suppress(Damaged):
        for name, entry in Trees(lambda ref: held.get(ref, b""), held.__setitem__).load(root).items():
            assert name not in ("", ".", "..") and "/" not in name and "\0" not in name
            assert 0 <= entry.mode <= 0o7777 and entry.size >= 0 and abs(entry.mtime) <= 2**63
            assert entry.kind is not EntryKind.LINK or b"\0" not in entry.ref


def test_a_tree_cannot_list_one_page_again_and_again():
    page = msgspec.msgpack.encode([[[b"%04d" % number, [1]] for number in range(500)], []])
    held = {
        b"page": page,
        b"root": msgspec.msgpack.encode([[], [[b"0499", b"page", b"", 500, 0, 500, 0]] * 20_000]),
    }
    with little_memory(), pytest.raises(Damaged):
        Trees(held.__getitem__, held.__setitem__).load(Entry(EntryKind.FOLDER, ref=b"root"))


@settings(max_examples=60)
@given(parts=st.lists(st.sampled_from(["..", ".", "/", "\\", "C:", "x", "sub", " "]), min_size=1, max_size=5))
@example(parts=["..", "/", "x"])
@example(parts=["..", "\\", "x"])
def test_no_name_leads_outside_the_folder(parts):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "a/b/folder")
        (folder / "sub").mkdir(parents=True)
        for entry in (Entry(EntryKind.FILE, 0o644, 1), Entry(EntryKind.FOLDER, 0o755)):
            changer = PlanApplier(str(folder), "abcdef", each_gives([b"x"]), {}, Progress())
            changer.apply([Step("".join(parts), None, entry)])
        assert {path for path in picture(scratch) if not path.startswith("a/b/folder")} == {"a", "a/b"}
        shutil.rmtree("\\\\?\\" + str(folder) if os.name == "nt" else folder)


def each_gives(pieces):
    return lambda file_ids: ((place, pieces) for place in range(len(file_ids)))


def test_a_version_cannot_fill_the_disk_beyond_its_stated_size(tmp_path):
    changer = PlanApplier(str(tmp_path), "abcdef", each_gives(iter(lambda: b"endless", None)), {}, Progress())
    changer.apply([Step("file", None, Entry(EntryKind.FILE, 0o644, 100))])
    assert reasons(changer.left.values()) == {"file": "damaged"} and picture(tmp_path) == {}


@settings(max_examples=80)
@given(route=swaps, changes=st.none() | edits)
@example(route=([1, 0, 0], "/\ud800"), changes=None)
@example(route=([1, 0, 1], os.path.abspath("/home")), changes=None)
@example(route=([1], {}), changes=None)
def test_damaged_settings_give_a_usable_list_or_a_clear_error(desk, library, route, changes):
    file = places.config_folder() / "settings.json"
    sound = file.read_bytes()
    wrong_value = json.dumps(swapped(json.loads(sound), *route), default=repr).encode()
    file.write_bytes(mangled(sound, changes) if changes else wrong_value)
    try:
        for folder in library.folders():
            assert status_of(folder).health and len(folder.registration.history.name) == len(desk.folder.id)
    except TimeMachineError as error:
        assert isinstance(error, NewerFormat)
    finally:
        file.write_bytes(sound)
