"""A folder that is one document: it is restored whole, and counted once."""

import io
import shutil
import zipfile
from contextlib import closing

import pytest
from msgspec.structs import replace

from tests.compare.more_builders import keynote
from tests.history.test_alarms import raised
from tests.history.test_slow_damage import noise, photo
from tests.support import Desk, listed, picture, posix_only, reasons
from timemachine.compare.edit.values import Choice
from timemachine.errors import BadInput
from timemachine.folder.apply import PlanApplier
from timemachine.history import alarms
from timemachine.history.diff import document_diff
from timemachine.history.packages import count_documents, has_package_name, package_around
from timemachine.history.reasons import why_left
from timemachine.history.restore import requests
from timemachine.history.today import Today
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import document_version
from timemachine.search import queries
from timemachine.service import runs
from timemachine.service.describe import story_of
from timemachine.service.inside.undo import with_inside
from timemachine.system import files
from timemachine.system.progress import Progress

TALK = "Talk.key"


def parts(name, word, count=14):
    return {f"{name}/Index/{number}.iwa": f"{name} {word} {number}" for number in range(count)}


def unzipped(name, data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {f"{name}/{member}": archive.read(member) for member in archive.namelist()}


def remove(desk, *paths):
    for path in paths:
        shutil.rmtree(desk / path) if (desk / path).is_dir() else (desk / path).unlink()


def save_again(desk, word="new", name=TALK):
    """As a program saves: most parts are rewritten, one goes and one comes."""
    remove(desk, name)
    return desk.edit(parts(name, word, 13) | {f"{name}/Data/{word}.jpg": word})


def documents(desk, before, after):
    return listed(document_diff(desk.folder.history.store.trees.load, before.root, after.root))


def deleted(desk):
    history = desk.folder.history
    return queries.with_whole_folders(history, queries.deleted_files(history, Progress()))


@pytest.fixture
def talk(tmp_path, library):
    return Desk(tmp_path / "talks", library, parts(TALK, "old") | {"plan.txt": "one"})


@pytest.fixture
def shelf(tmp_path, library):
    """Twelve packages, and so many parts that twelve would be no share of them."""
    every = {path: text for number in range(12) for path, text in parts(f"{number}.pages", "old").items()}
    return Desk(tmp_path / "shelf", library, every)


@pytest.mark.parametrize(
    ("path", "package"),
    [
        ("a/Talk.KEY/Index/1.iwa", "a/Talk.KEY"),
        ("Novel.scriv/Files/Notes.rtfd/TXT.rtf", "Novel.scriv"),
        ("Sums.numbers/x", "Sums.numbers"),
        ("Talk.key", None),
        ("a/.key/x", None),
        ("Talk.keys/x", None),
        ("monkey/x", None),
    ],
)
def test_the_outermost_package_holds_a_path(path, package):
    assert package_around(path) == package
    assert package is None or has_package_name(package)


def test_a_package_is_one_change_and_one_file_and_a_file_of_that_name_is_a_file(talk):
    history, saved = talk.folder.history, save_again(talk)
    assert documents(talk, talk.first, saved) == {TALK: "changed"}
    assert (story_of(history, saved, str).title, story_of(history, talk.first, str).detail) == (
        TALK,
        "2 files",
    )
    (talk / TALK).rename(talk / "Speech.key")
    moved = talk.edit({"server.key": "secret"})
    assert documents(talk, saved, moved) == {"Speech.key": "moved", "server.key": "added"}
    assert count_documents(history.store.trees.load, moved.root) == 3
    (talk / "plan.txt").rename(talk / "Speech.key/plan.txt")
    assert documents(talk, moved, talk.save().snapshot) == {"Speech.key": "changed", "plan.txt": "removed"}


# The alarm


def test_saving_one_package_again_and_again_raises_no_alarm(talk):
    for word in "abcdef":
        save_again(talk, word)
    remove(talk, TALK)
    talk.save()
    assert raised(talk) == []


@pytest.mark.parametrize("harm", ["scrambled", "deleted", "emptied"])
def test_many_packages_raise_the_alarm_which_brings_them_back(shelf, harm):
    before = shelf.picture()
    for number in range(10):
        name = f"{number}.pages"
        if harm == "scrambled":
            shelf.write(parts(name, "scrambled"))
        else:
            remove(shelf, *(parts(name, "") if harm == "emptied" else [name]))
    shelf.save()
    assert raised(shelf) == [(shelf.first.id, *((0, 10) if harm == "scrambled" else (10, 0)))]
    shelf.perform(alarms.undo_request(shelf.folder.history, shelf.first.id))
    assert (shelf.picture(), raised(shelf)) == (before, [])


def test_the_parts_of_a_large_package_do_not_hide_the_loss_of_all_else(tmp_path, library):
    letters = {f"{number}.txt": str(number) for number in range(6)}
    desk = Desk(tmp_path / "few", library, parts("Novel.scriv", "old", 100) | letters)
    remove(desk, *letters)
    desk.save()
    assert raised(desk) == [(desk.first.id, 6, 0)]


@posix_only
def test_new_permissions_in_many_packages_are_no_harm(shelf):
    for part in shelf.path.rglob("*.iwa"):
        part.chmod(0o600)
    assert shelf.save().created and raised(shelf) == []


def test_packages_that_stop_opening_count_once_each(tmp_path, library):
    def pictures(number, content):
        return {f"{number}.key/{each}.jpg": content(100 * number + each, 50) for each in range(50)}

    every = {path: data for number in range(8) for path, data in pictures(number, photo).items()}
    desk = Desk(tmp_path / "slow", library, every)
    before = desk.picture()
    for number in range(4):
        desk.edit(pictures(number, noise))
    assert raised(desk) == []
    desk.edit(pictures(4, noise))
    desk.edit(dict(list(pictures(5, noise).items())[:3]))
    desk.edit(pictures(5, noise))
    assert [each.spoiled for each in alarms.unanswered(desk.folder.history)] == [6]
    desk.perform(alarms.undo_request(desk.folder.history, desk.first.id))
    assert (desk.picture(), raised(desk)) == (before, [])


def test_a_protected_folder_that_is_a_package_is_saved_quietly_and_restored_by_part(tmp_path, library):
    desk = Desk(tmp_path / TALK, library, parts(".", "old"))
    saved = desk.edit(parts(".", "new"))
    assert raised(desk) == []
    assert listed(desk.restore(desk.first, "Index/1.iwa").documents) == {"Index/1.iwa": "changed"}
    desk.restore(saved)
    remove(desk, *parts(".", "", 12))
    desk.save()
    assert [alarm[1:] for alarm in raised(desk)] == [(12, 0)]


# Restoring


@pytest.mark.parametrize("path", [TALK, f"{TALK}/Index", f"{TALK}/Index/1.iwa", f"{TALK}/Data/new.jpg"])
def test_restoring_any_path_in_it_restores_it_whole_and_can_be_undone(talk, path):
    old = picture(talk / TALK)
    save_again(talk)
    talk.edit({"plan.txt": "two"})
    new = talk.picture()
    outcome = talk.restore(talk.first, path)
    assert (picture(talk / TALK), talk.read("plan.txt")) == (old, "two")
    assert outcome.is_whole and listed(outcome.documents) == {TALK: "changed"} and len(outcome.changes) == 15
    talk.undo()
    assert talk.picture() == new


def test_a_version_of_a_part_brings_its_package_even_after_a_rename(talk):
    old, part = picture(talk / TALK), talk.folder.history.view(talk.first).entry(f"{TALK}/Index/1.iwa")
    save_again(talk)
    (talk / TALK).rename(talk / "Speech.key")
    talk.restore(talk.first, versions=(("Speech.key/Index/1.iwa", part),))
    assert picture(talk / "Speech.key") == old and not (talk / TALK).exists()
    stray = talk.folder.history.view(talk.first).entry("plan.txt")
    with pytest.raises(BadInput, match="only restored whole"):
        talk.restore(talk.first, versions=(("Speech.key/plan.txt", stray),))


@pytest.mark.parametrize("unticked", [TALK, f"{TALK}/Index/1.iwa"])
def test_leaving_out_a_package_or_a_part_leaves_all_of_it(talk, unticked):
    save_again(talk)
    talk.edit({"plan.txt": "two"})
    outcome = talk.restore(talk.first, excluded=frozenset({unticked}))
    assert (listed(outcome.changes), outcome.left) == ({"plan.txt": "changed"}, [])


@pytest.mark.parametrize("later", ["Index/0.iwa", "Index/5.iwa", "Data/later.jpg"])
def test_undoing_a_run_leaves_a_package_that_was_edited_since_whole(talk, later):
    old = talk.picture()
    runs.begin(talk.folder, "agent", "one", Progress())
    talk.write(parts(TALK, "agent", 3) | {"plan.txt": "agent"})
    after = runs.end(talk.folder, "one", Progress())
    talk.write({f"{TALK}/{later}": "mine"})
    mine = picture(talk / TALK)
    request = with_inside(talk.folder, runs.undo_request(talk.folder, after, Progress()), Progress())
    outcome = talk.perform(request)
    assert (picture(talk / TALK), talk.read("plan.txt")) == (mine, "one")
    assert reasons(outcome.left) == {TALK: "edited-since"} and not outcome.is_whole
    talk.perform(replace(request, forced=frozenset({TALK})))
    assert talk.picture() == old


def test_an_undo_brings_no_stray_parts_back_into_a_package_that_was_deleted_since(talk):
    saved = save_again(talk)
    remove(talk, TALK)
    assert reasons(talk.undo(saved).left) == {TALK: "edited-since"} and not (talk / TALK).exists()


def test_a_part_that_cannot_be_saved_first_keeps_the_whole_package_as_it_is(talk):
    talk.configure(max_file_mb=1)
    talk.write(parts(TALK, "new") | {f"{TALK}/Index/3.iwa": bytes(2_000_000), "plan.txt": "two"})
    new = picture(talk / TALK)
    outcome = talk.restore(talk.first)
    assert (picture(talk / TALK), talk.read("plan.txt")) == (new, "one")
    assert reasons(outcome.left) == {TALK: "too-large"} and not outcome.verified
    assert why_left(outcome.left[0]) == "a part of it: larger than the size limit, so not saved (Index/3.iwa)"


def test_skipped_files_in_a_package_stay_and_hold_nothing_up(talk):
    talk.configure(max_file_mb=1)
    talk.write(parts(TALK, "new") | {f"{TALK}/film.mov": bytes(2_000_000), f"{TALK}/.DS_Store": "x"})
    assert talk.restore(talk.first, TALK).verified
    assert talk.read(f"{TALK}/Index/3.iwa").endswith("old 3") and (talk / TALK / "film.mov").exists()


def test_a_damaged_part_spares_todays_package_but_not_one_that_is_gone(talk):
    kept = talk.edit({f"{TALK}/Index/3.iwa": noise(1)})
    talk.edit({f"{TALK}/Index/3.iwa": "three", f"{TALK}/Index/4.iwa": "four", f"{TALK}/more": "more"})
    talk.damage(talk.folder.history.view(kept).entry(f"{TALK}/Index/3.iwa"))
    new = talk.picture()
    outcome = talk.restore(kept, TALK)
    assert (talk.picture(), reasons(outcome.left), outcome.changes) == (new, {TALK: "damaged"}, [])
    remove(talk, TALK)
    assert reasons(talk.restore(kept, TALK).left) == {f"{TALK}/Index/3.iwa": "damaged"}
    assert len(list((talk / TALK / "Index").iterdir())) == 13


def fail_at_the_third_part(monkeypatch, error):
    real, done = files.replace, []

    def replace(source, target, *rest):
        if str(target).endswith(".iwa") and (done.append(target) or len(done) == 3):
            raise error
        return real(source, target, *rest)

    monkeypatch.setattr(files, "replace", replace)


def test_a_package_that_fails_part_way_is_said_to_and_can_be_undone(talk, monkeypatch):
    save_again(talk)
    new = talk.picture()
    fail_at_the_third_part(monkeypatch, PermissionError(13, "in use"))
    outcome = talk.restore(talk.first)
    assert reasons(outcome.left) == {TALK: "part-way"} and not outcome.verified
    assert talk.undo().is_whole and talk.picture() == new


@pytest.mark.parametrize("way", [requests.GO_BACK, requests.FINISH])
def test_a_restore_that_was_cut_off_inside_a_package_is_settled_either_way(talk, monkeypatch, way):
    old = talk.picture()
    save_again(talk)
    new = talk.picture()
    fail_at_the_third_part(monkeypatch, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        talk.restore(talk.first)
    assert talk.picture() not in (old, new)
    assert talk.perform(way).is_whole and talk.picture() == (old if way is requests.FINISH else new)


def test_a_part_that_changes_during_the_restore_keeps_the_whole_package(talk, monkeypatch):
    save_again(talk)
    stage = PlanApplier._stage
    monkeypatch.setattr(
        PlanApplier, "_stage", lambda *given: (stage(*given), talk.write({f"{TALK}/Index/9.iwa": "just now"}))
    )
    outcome = talk.restore(talk.first)
    assert (outcome.changes, reasons(outcome.left)) == ([], {TALK: "changed-meanwhile"})
    assert talk.read(f"{TALK}/Index/0.iwa").endswith("new 0") and (talk / TALK / "Data/new.jpg").exists()


def test_a_document_that_switches_between_its_two_forms(desk):
    history = desk.folder.history
    zipped, one = desk.edit({TALK: keynote("Hello Saturday")}), desk.picture()
    remove(desk, TALK)
    opened, other = desk.edit(unzipped(TALK, keynote("Hello Sunday"))), desk.picture()
    assert documents(desk, zipped, opened) == documents(desk, opened, zipped) == {TALK: "changed"}
    assert deleted(desk) == []
    with closing(Comparisons()) as comparisons:
        ends = (document_version(history, TALK, history.view(each).entry(TALK)) for each in (zipped, opened))
        found = comparisons.compare(*ends, Progress())
    assert (found.removed(), found.added()) == (["Saturday"], ["Sunday"])
    assert desk.restore(zipped, f"{TALK}/Index/Document.iwa").is_whole and desk.picture() == one
    assert deleted(desk) == []
    assert desk.restore(opened, f"{TALK}/Index/Document.iwa").is_whole and desk.picture() == other
    assert desk.undo().is_whole and desk.picture() == one
    versions = queries.package_history(history, TALK, None, Progress())
    assert [each.entry.is_folder for each in versions] == [False, True, False, True, False]


def test_todays_package_is_known_until_a_part_is_touched_or_added(talk):
    history = talk.folder.history
    version = history.view(talk.first).entry(TALK)
    assert Today(history).has(TALK, version)
    talk.write({f"{TALK}/Index/more.iwa": ""})
    assert not Today(history).has(TALK, version)
    remove(talk, f"{TALK}/Index/more.iwa")
    talk.write({f"{TALK}/Index/1.iwa": "x"})
    assert not Today(history).has(TALK, version)


# Combining


@pytest.fixture
def forked(talk):
    """Each branch has changed another part."""
    talk.branch("Other")
    talk.edit({f"{TALK}/Index/1.iwa": "theirs"} | parts("New.pages", "theirs"))
    talk.theirs = picture(talk / TALK)
    talk.switch("Main")
    talk.edit({f"{TALK}/Index/2.iwa": "mine"})
    talk.mine = picture(talk / TALK)
    return talk


@pytest.mark.parametrize("choice", [None, Choice.THEIRS, Choice.BOTH])
def test_combining_never_mixes_the_parts_of_two_branches(forked, choice):
    forked.combine("Other", prefer=choice)
    assert picture(forked / TALK) == (forked.theirs if choice is Choice.THEIRS else forked.mine)
    assert picture(forked / "Talk (Other).key") == (forked.theirs if choice is Choice.BOTH else {})
    assert len(picture(forked / "New.pages")) == 15


def test_a_package_that_was_left_out_of_a_combining_is_offered_again(forked):
    forked.combine("Other", left_out=frozenset({"New.pages"}))
    assert not (forked / "New.pages").exists()
    assert listed(forked.combine("Other").documents) == {"New.pages": "added"}


# Finding


def test_a_deleted_package_is_one_row_and_a_lost_part_is_none(talk):
    save_again(talk)
    assert deleted(talk) == []
    (talk / TALK).rename(talk / "Speech.key")
    whole = talk.save().snapshot
    assert deleted(talk) == []
    remove(talk, "Speech.key/Data", "Speech.key/Index/0.iwa")
    talk.save()  # while it was going
    remove(talk, "Speech.key")
    talk.save()
    assert [(row.path, row.last.id, row.entry.files) for row in deleted(talk)] == [
        ("Speech.key", whole.id, 14)
    ]


def test_a_deleted_subfolder_counts_each_package_once(desk):
    desk.edit(parts(f"sub/{TALK}", "old"))
    remove(desk, "sub")
    desk.save()
    assert [(row.path, row.files) for row in deleted(desk)] == [
        ("sub", 2),
        ("sub/deep.txt", 1),
        (f"sub/{TALK}", 1),
    ]


def test_a_packages_history_follows_a_rename_in_both_directions(talk):
    save_again(talk)
    (talk / TALK).rename(talk / "Speech.key")
    talk.save("renamed")
    save_again(talk, "last", "Speech.key")
    for path, at in (("Speech.key", None), (TALK, talk.first)):
        versions = queries.package_history(talk.folder.history, path, at, Progress())
        assert [(each.path, each.kind, each.checkpoints) for each in versions] == [
            ("Speech.key", "changed", ()),
            ("Speech.key", "moved", ("renamed",)),
            (TALK, "changed", ()),
            (TALK, "added", ()),
        ]
