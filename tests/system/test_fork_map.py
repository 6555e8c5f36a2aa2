import os
import signal
import subprocess
import sys

import pytest

from tests.support import Desk, linux_only, wait_until
from timemachine.system.locks import Lock, is_locked
from timemachine.system.processes import fork_map

pytestmark = linux_only


def in_a_process_of_its_own(scenario, *arguments):
    """This one may have Qt's threads."""
    code = f"import runpy, sys; runpy.run_path({__file__!r})[{scenario.__name__!r}](*sys.argv[1:])"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def sharing(scratch, fate):
    parent, started = os.getpid(), os.path.join(scratch, "started")

    def work(number):
        if os.getpid() == parent:
            wait_until(lambda: os.path.exists(started))
            if fate == "our own work fails":
                raise KeyError
        else:
            open(started, "w").close()
            if fate == "it fails":
                raise KeyError
            if fate == "it is killed":
                os.kill(os.getpid(), signal.SIGKILL)
        return number * 2, os.getpid()

    try:
        results = fork_map.share(work, range(600))
        assert [double for double, _by in results] == list(range(0, 1200, 2))
        print(len({by for _double, by in results}))
    except KeyError:
        print("raised")
    with pytest.raises(ChildProcessError):
        os.wait()


@pytest.mark.parametrize(
    ("fate", "outcome"),
    [("all is well", "2"), ("it fails", "1"), ("it is killed", "1"), ("our own work fails", "raised")],
)
def test_every_item_is_done_whatever_becomes_of_the_child_and_no_process_is_left(tmp_path, fate, outcome):
    done = in_a_process_of_its_own(sharing, tmp_path, fate)
    assert (done.stdout.strip(), done.stderr) == (outcome, "")


def dying_with_the_lock(lock):
    def work(_item):
        if os.getpid() == parent:
            wait_until(lambda: os.path.exists(lock + ".started"))
            os.kill(parent, signal.SIGKILL)
        os.closerange(1, 3)
        open(lock + ".started", "w").close()
        wait_until(lambda: os.path.exists(lock + ".seen"))

    parent = os.getpid()
    with Lock(lock):
        fork_map.share(work, range(2))


def test_a_child_does_not_keep_the_lock_of_a_process_that_died(tmp_path):
    assert in_a_process_of_its_own(dying_with_the_lock, tmp_path / "lock").returncode == -signal.SIGKILL
    assert not is_locked(tmp_path / "lock")
    (tmp_path / "lock.seen").touch()


def test_a_shared_scan_finds_every_change(tmp_path, library, monkeypatch):
    monkeypatch.setattr("timemachine.folder.stable_read._COARSE_TICK", 0)
    monkeypatch.setattr("timemachine.folder.stable_read._WRITE_BACK", 0)
    desk = Desk(tmp_path / "work", library, {f"{number}/inner/file": "one" for number in range(60)})
    desk.write({f"{number}/inner/file": "two" for number in range(0, 60, 2)})
    code = "from timemachine import __main__; from timemachine.folder import changed_directories\n"
    code += "changed_directories._WORTH_FORKING = 0; __main__.main()"
    subprocess.run([sys.executable, "-c", code, "-C", desk.path, "snapshot"], check=True, capture_output=True)
    assert desk.copy_of(desk.folder.history.tip()) == desk.picture()
