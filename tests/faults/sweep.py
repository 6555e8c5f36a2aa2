"""Meets an operation with a fault at each of its disk operations in turn, and holds it to the promises.

`python -m tests.faults.sweep [FAULT [SCENARIO]]` prints the number of fault points.
"""

import errno
import itertools
import os
import signal
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from tests.faults import second_copy_scenarios  # noqa: F401 (it adds its own)
from tests.faults.disk import intercepting
from tests.faults.images import PowerSupply, lay_down, take_image
from tests.faults.scenarios import FIRST_FILES, SCENARIOS, standing
from tests.faults.verdict import Expectations, judge, pictures_of
from tests.support import Desk
from timemachine.errors import TimeMachineError
from timemachine.folder import stable_read
from timemachine.service.library import Library
from timemachine.system import durable

# The faults are simulated, so a real disk would only add waiting.
_IN_MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


class Sweep:
    def __init__(self, root, scenario):
        self.root = root
        self.desk = desk = Desk(root / "work", Library(_no_warning), FIRST_FILES)
        self.trial = trial = SCENARIOS[scenario](desk)
        start = standing(desk)
        saved = pictures_of(desk)
        trial.harm()
        desk.library.close()
        self.image = take_image(root)
        trial.operation(desk)
        end = standing(desk)
        self.expected = Expectations(trial, saved, start, end, trial.old or start, trial.new or end)
        if trial.forgets:
            self.expected.saved_at_end = pictures_of(desk)

    def io_error(self):
        """One operation fails, and the next ones work."""
        return self._each_point(lambda operation: True, errno.EIO, lasting=False)

    def full_disk(self):
        """From one operation on, nothing that needs room works."""
        return self._each_point(lambda operation: operation.needs_room, errno.ENOSPC, lasting=True)

    def kill(self):
        for point in itertools.count():
            self._lay_down(self.image)
            if not (child := os.fork()):
                try:
                    self._run_until_killed(point)
                finally:
                    os._exit(1 if sys.exception() else 0)
            if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) == 0:
                break
            assert code == -signal.SIGKILL
            self._judge(None, point, f"killed at change {point}")
        return point

    def power_cut(self):
        self._lay_down(self.image)
        supply, unfinished = PowerSupply(self.root), []

        def before(operation):
            if operation.changes:
                unfinished.extend(image for image in supply.cut() if image not in unfinished)
            if operation.name == "flush":
                supply.note_flush(operation.subject)

        try:
            with intercepting(self.root, before):
                answer = self.trial.operation(self.desk)
            finished = list(supply.cut())
        finally:
            supply.close()
        cuts = [(image, None) for image in unfinished]
        cuts += [(image, answer) for number, image in enumerate(finished) if image not in finished[:number]]
        for point, (image, answered) in enumerate(cuts):
            self._lay_down(image)
            self._judge(answered, point, f"power cut {point} of {len(cuts)}")
        return len(cuts)

    def _each_point(self, counts, code, lasting):
        for point in itertools.count():
            self._lay_down(self.image)
            seen = []

            def before(operation, point=point, seen=seen):
                if counts(operation):
                    seen.append(operation)
                    if len(seen) == point + 1 or (lasting and len(seen) > point):
                        raise OSError(code, os.strerror(code))

            with intercepting(self.root, before):
                try:
                    answer = self.trial.operation(self.desk)
                except TimeMachineError:  # any other kind would reach the user as "something went wrong"
                    answer = None
            if len(seen) <= point:
                break
            self._judge(answer, point, f"{errno.errorcode[code]} at {point}, {seen[point]}")
        return point

    def _run_until_killed(self, point):
        changes = itertools.count()

        def before(operation):
            if operation.changes and next(changes) == point:
                os.kill(os.getpid(), signal.SIGKILL)

        with intercepting(self.root, before):
            self.trial.operation(self.desk)

    def _restart(self):
        self.desk.library.close()
        self.desk.library = Library(_no_warning)
        self.desk.folder = self.desk.library.find(self.desk.path)

    def _lay_down(self, image):
        self.desk.library.close()
        lay_down(self.root, image)
        self._restart()

    def _judge(self, answer, point, fault):
        self._restart()
        try:
            judge(self.desk, self.expected, answer, go_back=point % 2 == 0)
        except Exception as error:
            error.add_note(f"After: {fault}")
            raise


FAULTS = {
    "io-error": Sweep.io_error,
    "full-disk": Sweep.full_disk,
    "kill": Sweep.kill,
    "power-cut": Sweep.power_cut,
}


def sweep(fault, scenario):
    """Returns the number of fault points."""
    with tempfile.TemporaryDirectory(dir=_IN_MEMORY) as scratch, _without_waiting():
        root = Path(scratch).resolve()
        with mock.patch.dict(os.environ, TIMEMACHINE_HOME=str(root / "app")):
            run = Sweep(root, scenario)
            try:
                return FAULTS[fault](run)
            finally:
                run.desk.library.close()


@contextmanager
def _without_waiting():
    """No one else writes here, and no real power cut comes."""
    with (
        mock.patch.object(stable_read, "_FINE_TICK", 0),
        mock.patch.object(os, "fsync", lambda descriptor: None),
        mock.patch.object(durable, "flush_file", lambda descriptor: os.fsync(descriptor)),
        mock.patch("timemachine.system.log._logger", mock.Mock()),
    ):
        yield


def _no_warning(message):
    raise AssertionError(message)


if __name__ == "__main__":
    for each_fault in sys.argv[1:2] or FAULTS:
        for each_scenario in sys.argv[2:3] or SCENARIOS:
            print(each_fault, each_scenario, sweep(each_fault, each_scenario), sep="\t", flush=True)
