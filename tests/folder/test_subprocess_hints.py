import threading
from contextlib import closing

from tests.support import linux_only
from timemachine.folder.watch import hints
from timemachine.folder.watch.subprocess_hints import hints_from_subprocess


@linux_only
def test_one_batch_has_all_that_was_heard_while_no_one_was_asking(tmp_path):
    (watched := tmp_path / "watched").mkdir()
    child, clock = (
        listen([str(each)], threading.Event())
        for listen, each in ((hints_from_subprocess, watched), (hints.hints, tmp_path))
    )
    with closing(child), closing(clock):
        next(child)
        for name in "abc":
            (watched / name).touch()
            for _tick in range(2):  # long enough for the child to print a batch of its own
                next(clock)
        assert {place[-1] for place, _has_appeared in next(child)} == set("abc")
