import shutil
import subprocess

from tests.support import PROGRAM, posix_only
from timemachine.system import files

MANY = {f"docs/{number}": str(number) for number in range(30)}


def status(tm):
    return tm("status")["folders"][0]


def test_pause_and_resume(tm, cli, desk):
    until = tm("pause")["paused_until"]
    assert (status(tm)["health"], status(tm)["paused_until"]) == ("paused", until)
    assert "Saving is paused until" in cli("status").out
    desk.write({"plan.txt": "two"})
    assert tm("snapshot")["created"]
    tm("resume")
    assert status(tm)["health"] == "not-watching" and status(tm)["last_checked"]
    assert cli("pause", "--minutes", "0").code == 2


def test_snapshot_raises_the_alarm_and_still_succeeds(tm, cli, desk):
    before = desk.edit(MANY)
    shutil.rmtree(desk / "docs")
    saved = cli("-C", desk.path, "snapshot")
    assert saved.code == 0 and "30 files were deleted" in saved.err
    assert [alert["kind"] for alert in status(tm)["alerts"]] == ["mass-change"]
    assert f"timemachine restore {before.id[:8]}" in cli("status").out
    assert tm("that-was-me") == {"answered": 1} and status(tm)["alerts"] == []


def test_a_mass_move_is_a_notice_and_no_alert(tm, desk):
    desk.edit(MANY)
    (desk / "docs").rename(desk / "papers")
    tm("snapshot")
    assert (status(tm)["alerts"], [notice["kind"] for notice in status(tm)["notices"]]) == ([], ["mass-move"])


def test_a_deleted_folder_is_told_the_way_back(cli, desk):
    shutil.rmtree(desk.path)
    said = cli("status").out
    assert "timemachine relocate NEW" in said and f"timemachine restore {desk.first.id[:8]}" in said


def test_cloud_only_files_are_counted_and_a_restore_offers_a_copy(tm, cli, desk, monkeypatch):
    desk.edit({"plan.txt": "two"})
    inode = (desk / "plan.txt").stat().st_ino
    monkeypatch.setattr(files, "is_cloud_only", lambda status: status.st_ino == inode)
    tm("snapshot")
    assert status(tm)["cloud_only"] == 1 and "keeps it on this computer" in cli("status").out
    assert "--to DIR" in cli("-C", desk.path, "restore", desk.first.id, "--path", "plan.txt").out


def test_autostart(cli):
    answers = [cli("autostart", *words, "--json").json["autostart"] for words in ([], ["on"], [], ["off"])]
    assert answers == [False, True, True, False]


@posix_only
def test_watch_prints_an_alarm(desk):
    desk.edit(MANY)
    shutil.rmtree(desk / "docs")
    desk.save()
    with subprocess.Popen([*PROGRAM, "watch"], stderr=subprocess.PIPE, text=True) as watcher:
        try:
            assert any("work: 30 files were deleted" in line for line in watcher.stderr)
        finally:
            watcher.terminate()
