import hashlib
import io
import os
import random
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import Desk, picture, posix_only
from timemachine.errors import Damaged, NewerFormat
from timemachine.history.names import name_snapshot
from timemachine.history.versions.export import copy_out
from timemachine.model import Entry, EntryKind
from timemachine.store import chunking
from timemachine.store.trees import Trees
from timemachine.system.progress import Progress


def growth(desk, files):
    before = desk.folder.history.store.stored_bytes()
    desk.edit(files)
    return desk.folder.history.store.stored_bytes() - before


def prose(seed, words):
    chooser = random.Random(seed)
    return " ".join(f"{chooser.getrandbits(24):x}" for _ in range(words)).encode()


def office_file(text, saved_at):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr(zipfile.ZipInfo("document.xml", saved_at), text)
        for number in range(8):
            zipped.writestr(
                zipfile.ZipInfo(f"photo{number}.jpg", saved_at), random.Random(number).randbytes(200_000)
            )
    return archive.getvalue()


@pytest.mark.parametrize(
    "size", [0, 1, chunking.WHOLE_BELOW - 1, chunking.WHOLE_BELOW, chunking.AT_FIRST_WHOLE_BELOW, 9_000_000]
)
def test_a_files_id_is_the_sha256_of_its_bytes(desk, size):
    data = random.Random(size).randbytes(size)
    entry = desk.folder.history.view(desk.edit({"file": data})).entry("file")
    assert entry.ref == hashlib.sha256(data).digest()
    assert b"".join(desk.folder.history.store.read(entry.ref)) == data


@settings(max_examples=40)
@given(st.integers(0, 1_700_000), st.binary(min_size=1, max_size=8))
def test_cutting_a_damaged_zip_loses_nothing(position, damage):
    data = bytearray(office_file("text", (2020, 1, 1, 0, 0, 0)))
    position = len(data) - 1 - position % 700 if position % 2 else position % len(data)
    data[position : position + len(damage)] = damage
    assert b"".join(map(b"".join, chunking.cut(io.BytesIO(data), len(data)))) == data


def test_content_is_compressed_and_stored_once(desk):
    text = b"the same line again\n" * 50_000
    assert growth(desk, {"a.txt": text}) < 10_000
    noise = os.urandom(500_000)
    assert growth(desk, {"one": noise, "two": noise}) < 505_000


def test_an_edit_stores_little_more_than_itself(desk):
    text = prose(1, 60_000)
    desk.edit({"long.txt": text, "plan.docx": office_file("one", (2020, 1, 1, 0, 0, 0))})
    assert growth(desk, {"long.txt": text[:200_000] + b"inserted " + text[200_000:]}) < 40_000
    assert growth(desk, {"plan.docx": office_file("two words", (2021, 2, 2, 0, 0, 0))}) < 5_000


def test_a_middling_file_is_whole_in_the_first_snapshot_and_cut_once_it_is_edited(tmp_path, library):
    text = prose(1, 30_000)
    desk = Desk(tmp_path / "work", library, {"long.txt": text})
    first = desk.folder.history.tip()
    assert desk.folder.history.store.data(hashlib.sha256(text).digest()) == text
    assert growth(desk, {"copy.txt": text}) < 2_000
    desk.edit({"copy.txt": text + b" once"})
    assert growth(desk, {"copy.txt": text + b" twice"}) < 40_000
    assert (
        desk.copy_of(first)["long.txt"][2] == text
        and desk.copy_of(desk.folder.history.tip()) == desk.picture()
    )


def test_a_middling_file_that_was_lost_whole_is_mended(tmp_path, library):
    desk = Desk(tmp_path / "work", library, {"photo.jpg": random.Random(1).randbytes(200_000)})
    first = desk.folder.history.tip()
    desk.damage(desk.folder.history.view(first).entry("photo.jpg"))
    assert not desk.check().ok and desk.check(repair=True).ok
    assert desk.copy_of(first) == desk.picture()


def test_a_large_directory_is_split_so_that_an_edit_stores_one_page(desk):
    desk.edit({f"many/{number}.txt": str(number) for number in range(3000)})
    assert growth(desk, {"many/1500.txt": "edited"}) < 30_000
    view = desk.folder.history.view(desk.folder.history.tip())
    assert len(view.load(view.entry("many"))) == 3000


def test_files_are_streamed(desk, tmp_path):
    with open(desk / "film", "wb") as film:
        for _ in range(96):
            film.write(os.urandom(1 << 20))
    tracemalloc.start()
    try:
        assert copy_out(
            desk.folder.history, desk.save().snapshot.root, ("film",), tmp_path / "copy", Progress()
        ).verified
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 40 << 20 and (tmp_path / "copy/film").stat().st_size == 96 << 20


@pytest.mark.parametrize(
    "damage", [lambda index: index.unlink(), lambda index: index.write_bytes(b"junk" * 5000)]
)
def test_the_index_is_rebuilt_from_the_packs_alone(desk, tmp_path, damage):
    wanted = desk.picture()
    name_snapshot(desk.folder.history, desk.first.id, "draft")
    name_snapshot(desk.folder.history, desk.first.id, "final")
    desk.configure(skip=("*.iso",))
    desk.branch("Idea")
    log = desk.folder.history.log_all()
    desk.folder.close()
    damage(desk.folder.registration.history / "index.sqlite")
    assert (desk.folder.history.log_all(), desk.folder.history.current_branch().name) == (log, "Idea")
    assert desk.folder.history.settings().skip == ("*.iso",)
    copy_out(
        desk.folder.history, desk.folder.history.resolve("final").root, ("",), tmp_path / "copy", Progress()
    )
    assert picture(tmp_path / "copy") == wanted


@pytest.mark.parametrize("damage", [os.unlink, lambda pack: os.truncate(pack, 20)])
def test_no_new_snapshot_points_at_a_lost_pack(desk, tmp_path, damage):
    desk.edit({"large": os.urandom(900_000), "small": "small"})
    damage(desk.packs()[-1])
    desk.folder.close()
    snapshot = desk.edit({"plan.txt": "two"})
    assert copy_out(desk.folder.history, snapshot.root, ("",), tmp_path / "copy", Progress()).verified
    assert picture(tmp_path / "copy") == desk.picture()


def test_a_newer_format_is_refused(desk):
    desk.folder.close()
    (desk.folder.registration.history / "format").write_text("Folder Time Machine history, format 99\n")
    with pytest.raises(NewerFormat, match="Update"):
        desk.save()


@posix_only
def test_only_its_user_can_read_a_history(desk):
    history = desk.folder.registration.history
    assert [path for path in (history, *history.rglob("*")) if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("name", ["..", ".", "", "a/b", "a\0"])
def test_no_stored_name_leads_outside(name):
    held = {}
    trees = Trees(held.__getitem__, held.__setitem__)
    with pytest.raises(Damaged):
        trees.load(trees.save({name: Entry(EntryKind.FILE)}, 0))
