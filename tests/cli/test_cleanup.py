import random
import subprocess
import sys
from pathlib import Path

from tests.support import picture

_DIES_AT_A_CHANGE = """
import itertools, os, pathlib, sys
from tests.faults.disk import intercepting
from timemachine.cli.main import run

changes = itertools.count()
def before(operation):
    if operation.changes and next(changes) == int(sys.argv[1]):
        os._exit(9)
with intercepting(pathlib.Path(os.environ["TIMEMACHINE_HOME"]).resolve(), before):
    run(["-C", sys.argv[2], "snapshot"], open_window=None)
"""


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
        assert sum(file.stat().st_size for file in desk.folder.registration.history.rglob("*")) <= 5_000_000
    assert tm("restore", "kept")["verified"] and tm("check")["ok"]


def test_a_limit_holds_through_kills_and_their_leftovers_are_swept(tm, desk):
    """Hazard 22, scaled down. The kills fall in the save and in the clean-up after it."""
    history, checkpoints = desk.folder.registration.history, {}
    tm("config", "max_history_mb", "8")  # for two checkpoints, the last two versions and the reserve
    for number, kill_at in enumerate([None, None, None, 2, None, 6, None, 12, None, 20, None]):
        desk.write({"big": random.Random(number).randbytes(3_000_000 if kill_at else 1_000_000)})
        if kill_at:
            command = [sys.executable, "-c", _DIES_AT_A_CHANGE, str(kill_at), desk.path]
            assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == 9
            continue
        if number in (0, 4):
            checkpoints[tm("snapshot", "--name", f"kept {number}")["snapshot"]["id"]] = desk.picture()
        tm("snapshot")
        assert sum(file.stat().st_size for file in history.rglob("*")) <= 8_000_000
        assert {file.suffix for file in (history / "packs").iterdir()} == {".pack"}
    assert all(
        desk.copy_of(desk.folder.history.resolve(each)) == wanted for each, wanted in checkpoints.items()
    )
    assert tm("check")["ok"] and desk.alerts() == []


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
