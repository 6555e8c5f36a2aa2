"""An encrypted copy on a drive, and all that can be done to its files."""

import random
import re
import shutil
import subprocess
import unicodedata
from pathlib import Path

import pytest

from tests.second_copy.support import (
    PASSPHRASE,
    by_key,
    desk_of,
    new_computer,
    recover,
    recovered_timeline,
    refresh,
    set_up_encrypted,
    start_copy,
    start_encrypted,
    stock_key,
    timeline,
)
from tests.support import Desk, flip, picture, posix_only
from timemachine.cleanup import clean_up
from timemachine.errors import BadInput, Damaged, Locked, StorageFailed, Unavailable
from timemachine.second_copy import discovery, sheet
from timemachine.second_copy.config import required_config
from timemachine.second_copy.destination import encrypted
from timemachine.second_copy.encryption import keys, passphrase
from timemachine.second_copy.encryption.key_files import Secret
from timemachine.second_copy.refresh import refresh_if_due
from timemachine.second_copy.storage.directory import DirectoryStorage
from timemachine.service import second_copies
from timemachine.service.status.status import status_of
from timemachine.system.progress import Progress


@pytest.fixture
def drive(tmp_path):
    return tmp_path.resolve() / "drive"


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(encrypted, "PART_BYTES", 4096)


def parts_of(copy, pack):
    return sorted((copy / "packs").glob(f"{pack.stem}.*"))


def test_nothing_there_tells_a_name_or_any_content(desk, drive):
    noise = random.Random(1).randbytes(5000)  # stored as it is
    desk.edit({"secret name.bin": noise}, "planning v2")
    start_encrypted(desk, drive)
    files = [each for each in drive.rglob("*") if each.is_file()]
    everything = b"".join(str(each.relative_to(drive)).encode() + each.read_bytes() for each in files)
    assert {each.suffix for each in files} == {".age"}
    for told in (
        b"work",
        b"secret name",
        b"planning",
        noise[100:132],
        b"FTMPACK",
        b"AGE-SECRET",
        desk.folder.id.encode(),
    ):
        assert told not in everything
    assert not re.search(rb"age1[a-z0-9]{58}", everything)  # with the public key, anyone could forge


def test_it_comes_back_by_passphrase_however_its_accents_are_typed_and_by_a_key_typed_from_the_sheet(
    desk, drive
):
    desk.edit({"plan.txt": "two"}, "planning v2")
    start_encrypted(desk, drive)
    typed = sheet.in_groups(stock_key().identity).lower().replace("0", "o")
    for secret in (Secret(unicodedata.normalize("NFD", PASSPHRASE)), Secret(recovery_key=typed)):
        assert recovered_timeline(drive, secret) == timeline(desk)


@pytest.mark.parametrize(
    ("secret", "said"),
    [
        (Secret(), "is encrypted"),
        (Secret("wrong"), "passphrase is wrong"),
        (Secret(recovery_key="AGE-SECRET-KEY-1QQ"), "typing mistake"),
        (None, "belongs to another place"),
    ],
)
def test_a_wrong_secret_gets_a_plain_message(desk, drive, secret, said):
    start_encrypted(desk, drive)
    other = Secret(recovery_key=str(keys.pyrage.x25519.Identity.generate()))
    with new_computer() as (library, target), pytest.raises(Locked, match=said):
        recover(library, drive, target, secret=other if secret is None else secret)


@pytest.mark.parametrize("harm", ["missing", "cut off", "flipped", "swapped", "forged"])
def test_a_harmed_file_is_named_yields_no_wrong_byte_and_is_mended(desk, drive, small_parts, harm):
    desk.edit({"large.bin": random.Random(1).randbytes(20_000)})
    pack = desk.packs()[-1]
    desk.edit({"large.bin": "small"})
    copy, before = start_encrypted(desk, drive), timeline(desk)
    victim, other = parts_of(copy, pack)[1:3]
    stranger = keys.pyrage.x25519.Identity.generate().to_public()
    {
        "missing": victim.unlink,
        "cut off": lambda: victim.write_bytes(victim.read_bytes()[:-10]),
        "flipped": lambda: flip(victim, 2000),
        "swapped": lambda: shutil.copy(other, victim),
        "forged": lambda: victim.write_bytes(keys.pyrage.encrypt(bytes(4096), [stranger])),
    }[harm]()
    with new_computer() as (library, target):
        done = recover(library, drive, target, secret=by_key())
        assert victim.name in done.problems[0].message
        assert picture(target).items() <= desk.picture().items()
    assert victim.name in refresh(desk).remarks[0] and not refresh(desk).remarks
    assert desk.check().ok and recovered_timeline(drive, by_key()) == before == timeline(desk)


def test_another_folders_packs_are_never_taken_even_with_the_manifests_gone(desk, drive, tmp_path):
    copy, other = start_encrypted(desk, drive), Desk(tmp_path / "other", desk.library, {"foreign.txt": "x"})
    shutil.copytree(start_encrypted(other, drive) / "packs", copy / "packs", dirs_exist_ok=True)
    shutil.rmtree(copy / "manifests")
    with new_computer() as (library, target):
        assert recover(library, drive, target, copy.name, by_key()).problems
        assert picture(target) == desk.picture()


def test_a_plain_copy_planted_beside_it_is_not_used(desk, drive):
    start_encrypted(desk, drive)
    whole = timeline(desk)
    desk.edit({"plan.txt": "planted"})
    start_copy(desk, drive)
    assert recovered_timeline(drive, by_key()) == whole


def test_a_rollback_raises_an_alert_until_the_user_has_heard(desk, drive, tmp_path):
    start_encrypted(desk, drive)
    shutil.copytree(drive, tmp_path / "earlier")
    desk.edit({"plan.txt": "two"})
    refresh(desk)
    shutil.rmtree(drive)
    shutil.copytree(tmp_path / "earlier", drive)
    desk.edit({"plan.txt": "three"})
    refresh_if_due(desk.folder.history, Progress())
    assert "rolled back" in status_of(desk.folder).alerts[0].message
    assert recovered_timeline(drive, by_key()) == timeline(desk)
    assert "rolled back" in refresh(desk).remarks[0] and desk.alerts() == []


def test_manifests_are_numbered_and_one_that_is_cut_off_is_named_and_never_written_over(desk, drive):
    copy = start_encrypted(desk, drive)
    desk.edit({"plan.txt": "two"})
    refresh(desk)
    newest = copy / "manifests/0000000002.age"
    newest.write_bytes(newest.read_bytes()[:300])
    with new_computer() as (library, target):
        assert newest.name in recover(library, drive, target, secret=by_key()).problems[0].message
        assert picture(target) == desk.picture()
    assert newest.name in refresh(desk).remarks[0]
    assert sorted(each.stem for each in (copy / "manifests").iterdir()) == ["0000000001", "0000000003"]


def test_clean_up_reaches_the_copy_and_the_copy_heals_the_history_with_no_prompt(desk, drive, small_parts):
    entry = desk.edit({"large.bin": random.Random(1).randbytes(20_000)}, "kept")
    desk.edit({"large.bin": "small"})
    copy = start_encrypted(desk, drive)
    clean_up.clean_up(desk.folder.history, Progress())
    assert not refresh(desk).remarks
    assert {each.name[:32] for each in (copy / "packs").iterdir()} == {each.stem for each in desk.packs()}
    whole = timeline(desk)
    flip(max(desk.packs(), key=lambda each: each.stat().st_size), 5000)
    assert (
        not desk.check().ok and desk.check(repair=True).ok and timeline(desk) == whole and entry.id in whole
    )


def test_damage_in_the_history_is_not_copied(desk, drive):
    start_encrypted(desk, drive)
    whole = timeline(desk)
    desk.edit({"large.bin": random.Random(1).randbytes(20_000)})
    flip(desk.packs()[-1], 5000)
    with pytest.raises(Damaged):
        refresh(desk)
    assert recovered_timeline(drive, by_key()) == whole


def test_an_unplugged_drive_is_not_made_again(desk, drive):
    start_encrypted(desk, drive)
    drive.rename(drive.with_name("away"))
    for attempt in (lambda: refresh(desk), lambda: set_up_encrypted(desk, drive)):
        with pytest.raises(Unavailable):
            attempt()
    assert not drive.exists() and desk.alerts() == []


def test_a_damaged_key_file_is_named_and_mended(desk, drive):
    key_file = start_encrypted(desk, drive).parent / "key.age"
    key_file.write_bytes(key_file.read_bytes()[:50])
    with (
        new_computer() as (library, target),
        pytest.raises(Locked, match=r"key\.age there is missing, damaged"),
    ):
        recover(library, drive, target, secret=Secret(PASSPHRASE))
    assert "key.age" in refresh(desk).remarks[0] and key_file.read_bytes() == stock_key().wrapped


def test_a_forgotten_passphrase_is_reset_and_another_computer_does_not_bring_the_old_one_back(desk, drive):
    start_encrypted(desk, drive)
    with new_computer() as (library, target):
        there = desk_of(library, recover(library, drive, target, secret=by_key()).folder)
        start_encrypted(there, drive)
        second_copies.change_passphrase(
            there.folder, required_config(there.folder.history).id, "new", Progress()
        )
    assert not refresh(desk).remarks
    assert discovery.find_copies(drive, Secret("new")) and discovery.find_copies(drive, by_key())
    with pytest.raises(Locked, match="wrong"):
        discovery.find_copies(drive, Secret(PASSPHRASE))


@pytest.mark.parametrize("failing_write", range(3))
def test_a_change_of_passphrase_that_is_cut_off_locks_no_one_out(desk, drive, monkeypatch, failing_write):
    """As on a server, which keeps the start of the file under its name."""
    shelf, write, writes = start_encrypted(desk, drive).parent, DirectoryStorage.write, iter(range(9))
    old, new = stock_key().wrapped, b"the key under the new passphrase"
    monkeypatch.setattr(passphrase, "wrap", lambda identity, given: new)

    def cut_off(storage, path, data):
        is_cut = next(writes) == failing_write
        write(storage, path, data[:20] if is_cut else data)
        if is_cut:
            raise Unavailable("cut off")

    monkeypatch.setattr(DirectoryStorage, "write", cut_off)
    with pytest.raises(Unavailable):
        second_copies.change_passphrase(
            desk.folder, required_config(desk.folder.history).id, "new", Progress()
        )
    monkeypatch.setattr(
        passphrase, "unwrap", lambda wrapped, given: stock_key().identity if wrapped == old else None
    )
    assert (
        recovered_timeline(drive, Secret(PASSPHRASE)) == recovered_timeline(drive, by_key()) == timeline(desk)
    )
    refresh(desk)
    assert (shelf / "key.age").read_bytes() in (old, new) and len(list(shelf.glob("*.age"))) == 2


def test_a_clone_of_this_computer_is_noticed(desk, drive):
    start_encrypted(desk, drive)
    config = desk.folder.registration.history / "second-copy.json"
    ours = config.read_bytes()
    refresh(desk)
    config.write_bytes(ours)
    with pytest.raises(StorageFailed, match="Another computer"):
        refresh(desk)


def test_naming_the_place_again_never_turns_encryption_off(desk, drive):
    copy = start_encrypted(desk, drive)
    second_copies.set_up(desk.library, desk.folder, second_copies.PlaceRequest(drive), Progress())
    assert refresh(desk).path == copy and len(list(drive.iterdir())) == 1


def test_the_sheet_says_where_and_how_and_is_not_saved_beside_the_copy(desk, tmp_path):
    place = set_up_encrypted(desk, tmp_path / "R&D drive").place
    page = second_copies.save_sheet(place, tmp_path / "sheet.html").read_text(encoding="utf-8")
    assert "R&amp;D drive" in page and "Recover from a second copy" in page
    assert stock_key().identity in "".join(page.split())
    with pytest.raises(BadInput, match="somewhere else"):
        second_copies.save_sheet(place, tmp_path / "R&D drive/sheet.html")


@posix_only
@pytest.mark.skipif(not shutil.which("age"), reason="needs the age program")
def test_the_recipe_in_the_docs_reads_it_with_age_alone(desk, drive, small_parts, tmp_path):
    desk.edit({"large.bin": random.Random(1).randbytes(20_000)})
    copy = start_encrypted(desk, drive)
    docs = (Path(__file__).parents[2] / "docs/format.md").read_text(encoding="utf-8")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/key.txt").write_text(stock_key().identity)
    recipe = re.search(r"```sh\n(.*?age -d.*?)```", docs, re.DOTALL)[1]
    subprocess.run(["sh", "-ec", recipe, "sh", copy], cwd=tmp_path / "out", check=True)
    assert {each.name: each.read_bytes() for each in (tmp_path / "out/packs").iterdir()} == {
        each.name: each.read_bytes() for each in desk.packs()
    }
