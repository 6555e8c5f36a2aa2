import random

from tests.support import picture


def test_cleanup_and_a_limit_that_holds_with_no_watcher(tm, desk):
    tm("snapshot", "--name", "kept")
    for number in range(8):
        desk.write({"big": random.Random(number).randbytes(1_000_000)})
        tm("snapshot")
    assert tm("cleanup", "--dry-run")["removed"] == 0
    tm("config", "max_history_mb", "5")
    preview = tm("cleanup", "--dry-run")
    assert preview["removed"] > 2 and len(tm("log")["snapshots"]) == 10
    done = tm("cleanup")
    assert done["snapshots"] == preview["snapshots"] and done["freed_bytes"] > 3_000_000
    for number in range(8, 14):
        desk.write({"big": random.Random(number).randbytes(1_000_000)})
        tm("snapshot")
        assert sum(file.stat().st_size for file in desk.folder.listing.history.rglob("*")) <= 5_000_000
    assert tm("restore", "kept")["verified"] and tm("check")["ok"]


def test_forget_asks_first(tm, cli, desk):
    second = desk.edit({"plan.txt": "two"})
    desk.edit({"plan.txt": "three"})
    for wrong in ([second.id], ["--path", "plan.txt"], ["--yes"], [second.id, "--path", "plan.txt", "--yes"]):
        assert cli("-C", desk.path, "forget", *wrong).code == 2
    tm("forget", second.id, "--yes")
    assert [each["parent"] for each in tm("log")["snapshots"]] == [desk.first.id, None]
    assert tm("forget", "--path", "sub", "--skip", "--yes")["snapshots"] == 2
    assert not tm("snapshot")["created"] and desk.read("sub/deep.txt") == "deep"


def test_move_history(tm, desk, tmp_path):
    (tmp_path / "drive").mkdir()
    desk.library.close()
    assert tm("move-history", tmp_path / "drive")["history_path"].startswith(
        str(tmp_path.resolve() / "drive")
    )
    tm("restore", "latest", "--to", tmp_path / "copy")
    assert picture(tmp_path / "copy") == desk.picture()
