"""The sweep's scenarios for the second copy. Its drive is a disk of its own, which loses power on its own."""

import shutil

from tests.faults.scenarios import Trial, scenario
from tests.second_copy.support import (
    by_key,
    desk_of,
    pack_names,
    recover,
    recovered_timeline,
    refresh,
    start_copy,
    start_encrypted,
    timeline,
)
from timemachine.cleanup import clean_up
from timemachine.second_copy import state
from timemachine.system.progress import Progress


def plug_in(desk):
    drive = desk.path.parent / "drive"
    drive.mkdir()
    return drive


def compact(desk):
    clean_up.clean_up(desk.folder.history, Progress())


@scenario
def starting_a_second_copy(desk):
    drive, whole = plug_in(desk), timeline(desk)

    def afterwards(desk, answer):
        if answer:
            assert state.probe_states(desk.folder.history)[0].is_current
        else:
            start_copy(desk, drive)
        assert recovered_timeline(drive) == whole and desk.alerts() == []

    return Trial(lambda desk: start_copy(desk, drive), afterwards=afterwards)


@scenario
def refreshing_the_second_copy(desk):
    """After a compaction, so that every pack in the copy is to be replaced."""
    drive = plug_in(desk)
    copy, earlier = start_copy(desk, drive), timeline(desk)
    desk.edit({"edited": "new"}, "named")
    compact(desk)
    whole = timeline(desk)
    assert not pack_names(copy) & pack_names(desk.folder.registration.history)

    def afterwards(desk, answer):
        assert recovered_timeline(drive) in ([whole] if answer else [earlier, whole])
        if not answer:
            assert not refresh(desk).remarks
        assert pack_names(copy) == pack_names(desk.folder.registration.history) and desk.alerts() == []

    return Trial(refresh, afterwards=afterwards)


@scenario
def healing_from_the_second_copy(desk):
    desk.edit({"edited": "only in the history"})
    pack = desk.packs()[-1]
    desk.edit({"edited": "new"})
    start_copy(desk, plug_in(desk))
    return Trial(lambda desk: desk.check(repair=True), harm=pack.unlink, is_repair=True)


@scenario
def refreshing_an_encrypted_copy(desk):
    """After a compaction, as above."""
    drive = plug_in(desk)
    copy, earlier = start_encrypted(desk, drive), timeline(desk)
    desk.edit({"edited": "new"}, "named")
    compact(desk)
    whole = timeline(desk)

    def afterwards(desk, answer):
        assert recovered_timeline(drive, by_key()) in ([whole] if answer else [earlier, whole])
        if not answer:
            assert not refresh(desk).remarks
        held = {name.partition(".")[0] + ".pack" for name in pack_names(copy)}
        assert held == pack_names(desk.folder.registration.history) and desk.alerts() == []

    return Trial(refresh, afterwards=afterwards)


@scenario
def recovering(desk):
    return recovering_from(desk, start_copy, None)


@scenario
def recovering_from_an_encrypted_copy(desk):
    return recovering_from(desk, start_encrypted, by_key())


def recovering_from(desk, start, secret):
    """A folder whose first computer is gone; the desk's own is only a bystander."""
    drive, original = plug_in(desk), desk.path.with_name("original")
    target = drive / "recovered"
    shutil.copytree(desk / "gone", original / "sub")
    (original / "file").write_text("file")
    first = desk_of(desk.library, desk.library.protect(original, Progress())[0])
    compact(first)
    start(first, drive)
    whole, files = timeline(first), first.picture()
    desk.library.unprotect(first.folder, delete_history=True)
    shutil.rmtree(original)

    def afterwards(desk, answer):
        if not (answer or any(each.path == target for each in desk.library.folders())):
            answer = recover(desk.library, drive, target, secret=secret)
        again = desk_of(desk.library, desk.library.find(target))
        assert not (answer and answer.problems) and len(desk.library.registrations()) == 2
        left = {each.path for each in answer.left} if answer else None
        if left is not None:  # all that it did not name is there
            assert {
                path: value for path, value in files.items() if path not in left
            }.items() <= again.picture().items()
        assert whole.items() <= timeline(again).items() and again.check().ok
        assert left or again.picture() == files

    return Trial(lambda desk: recover(desk.library, drive, target, secret=secret), afterwards=afterwards)
