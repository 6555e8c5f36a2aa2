"""The rows on what it costs to do nothing: with many folders, and with an unreadable one. They need Linux."""

import json
import os
import resource
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psutil
import watchfiles  # noqa: F401  (loaded while Python's own files are surely within reach)

from tests.benchmarks.speed.bench import Result
from tests.benchmarks.speed.tools import Ours
from tests.support import Desk, as_ordinary_user, wait_until, write
from timemachine.cleanup.clean_up import clean_up
from timemachine.service.library import Library
from timemachine.service.status.status import status_of
from timemachine.service.watching.supervisor import WatchSupervisor
from timemachine.service.watching.timing import Timing
from timemachine.system.progress import Progress

_FOLDERS = 50
_DESCRIPTORS = 256  # macOS's default
_SETTLING_SECONDS = 75  # for the indexing, the day's clean-up, and the first question about a check
_FILES_BESIDE_UNREADABLE = 20_000
_SECONDS_WITH_UNREADABLE = 120  # a whole number of probes and of retries
_ANSWER = "TIMEMACHINE_BENCHMARK_ANSWER"


def _small_folder(number):
    return {f"part {file % 3}/note {file}.txt": f"note {file} of folder {number}" for file in range(20)}


def _processor_seconds(process):
    """With its workers', whether they still run or not."""
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


@contextmanager
def _protecting_many(scratch, *command):
    """The process and the most descriptors that it was seen with, once it has saved a change in every folder."""
    ours = Ours(scratch, scratch)
    os.environ["TIMEMACHINE_HOME"] = str(ours.store)
    with closing(Library(print)) as library:
        desks = [Desk(ours.place / f"folder {n}", library, _small_folder(n)) for n in range(_FOLDERS)]
        for desk in desks:
            desk.write({"new.txt": "made while nothing watched"})
        started = ours.start(*ours.program, *command)
        try:
            resource.prlimit(started.pid, resource.RLIMIT_NOFILE, (_DESCRIPTORS, _DESCRIPTORS))
            process, counts = psutil.Process(started.pid), []

            def has_saved():
                counts.append(process.num_fds())
                return all(desk.folder.history.tip() != desk.first for desk in desks)

            wait_until(has_saved, 300)
            library.close()
            yield process, max(counts)
            os.environ["TIMEMACHINE_HOME"] = str(ours.store)
            assert all(status_of(desk.folder).health == "protected" for desk in desks)
        finally:
            started.terminate()
            started.wait()


def many_folders(bench):
    """Measured for as long as it is from one full scan to the next, so that all periodic work counts."""
    seconds = Timing().full_scan
    with ExitStack() as stack:
        running = {
            face: stack.enter_context(_protecting_many(bench.empty_folder(f"idle {name}"), *command))
            for face, name, command in (("`watch`", "watch", ["watch"]), ("the open window", "window", []))
        }
        time.sleep(_SETTLING_SECONDS)
        before = {face: _processor_seconds(process) for face, (process, _most) in running.items()}
        time.sleep(seconds)
        results = [
            Result(
                f"idle, {face} with {_FOLDERS} small folders: share of one core",
                f"{process.num_threads()} threads and {process.num_fds()} descriptors; "
                f"up to {most} descriptors while all saved at the start, under a limit of {_DESCRIPTORS}",
                100 * (_processor_seconds(process) - before[face]) / seconds,
                "%",
                at_most=1,
            )
            for face, (process, most) in running.items()
        ]
    yield from results


def _idle_with_and_without(work, library):
    """Runs as an ordinary user, for whom permissions count."""
    files = {f"note {number}.txt": str(number) for number in range(_FILES_BESIDE_UNREADABLE)}
    write(work, files | {"locked/plan.txt": "one"})
    for path in work.rglob("*"):
        os.utime(path, (0, time.time() - 3600))  # the dates of new files are not trusted
    time.sleep(3)
    desk, process, found = Desk(work, library, {}), psutil.Process(), []
    clean_up(desk.folder.history, Progress())  # or the day's would fall in the first measurement only
    for mode in (0o700, 0):
        (desk / "locked").chmod(mode)
        supervisor = WatchSupervisor(library)
        supervisor._indexer.start = lambda *_: None  # its worker process may be out of this user's reach
        supervisor.start()
        wait_until(lambda: status_of(desk.folder).watching, 300)
        time.sleep(_SETTLING_SECONDS)
        assert bool(status_of(desk.folder).not_protected) == (mode == 0)
        before = time.process_time()
        time.sleep(_SECONDS_WITH_UNREADABLE)
        share = 100 * (time.process_time() - before) / _SECONDS_WITH_UNREADABLE
        found.append((share, process.num_threads(), process.num_fds()))
        supervisor.stop()
    Path(os.environ[_ANSWER]).write_text(json.dumps(found))


def unreadable_subfolder(bench):
    with tempfile.TemporaryDirectory() as place:
        os.chmod(place, 0o777)
        os.environ[_ANSWER] = str(answer := Path(place, "answer.json"))
        as_ordinary_user(_idle_with_and_without)
        usual, unreadable = json.loads(answer.read_text())
    figures = "; ".join(
        f"{name} {share:.2f}% of a core, {threads} threads and {descriptors} descriptors"
        for name, (share, threads, descriptors) in (("readable", usual), ("unreadable", unreadable))
    )
    job = f"idle, one unreadable subfolder beside {_FILES_BESIDE_UNREADABLE:,} files: time against the usual"
    yield Result(job, figures, unreadable[0] / usual[0], "×", at_most=1.25)
