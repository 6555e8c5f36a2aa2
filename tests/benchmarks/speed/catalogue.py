"""The rows for the search's catalogue: the time to build it, its size, and the memory that building it takes."""

import os
import time
from contextlib import suppress

import psutil

from tests.benchmarks.speed.bench import Result, seconds, sizes, warm
from tests.benchmarks.speed.on_its_own import _memory
from tests.benchmarks.speed.tools import Ours, Restic
from timemachine.store.free_space import CATALOGUE_FILE

_SEARCH = ("search", "zebra")


def build_time(bench):
    folder = bench.workloads.folder("small")

    def build():
        (ours,) = bench.saved_by((Ours,), folder)
        os.sync()
        return ours.command(*_SEARCH)

    def back_up():
        restic = Restic(bench.scratch, folder)
        warm(folder)
        return restic.first()

    times = bench.interleaved({Ours.name: build, Restic.name: back_up})
    job = "building the catalogue, small: time against restic's first backup"
    yield Result(job, seconds(times), times["ours"] / times["restic"], "×", at_most=4)


def size(bench):
    (ours,) = bench.saved_by((Ours,), bench.workloads.folder("small"))
    history = ours.size()
    ours.command(*_SEARCH)
    catalogue = sum(file.stat().st_size for file in ours.store.rglob(CATALOGUE_FILE + "*"))
    figures = sizes({"catalogue": catalogue, "history": history})
    yield Result("catalogue's size against the history's, small", figures, catalogue / history, "", at_most=1)


def peak_memory(bench):
    """The command's peak plus its workers', even if the two did not come at the same moment."""
    (ours,) = bench.saved_by((Ours,), bench.workloads.folder("most"))
    process, own, workers = ours.start(*ours.program, *_SEARCH), 0, 0
    while process.poll() is None:
        with suppress(OSError, psutil.NoSuchProcess):  # one has just ended
            own = max(own, _memory(process.pid, "VmHWM"))
            # Until a child starts its own program, it is shown with its parent's memory.
            command = psutil.Process(process.pid)
            started = [
                each for each in command.children(recursive=True) if each.cmdline() != command.cmdline()
            ]
            workers = max(workers, sum(_memory(each.pid, "VmHWM") for each in started))
        time.sleep(0.05)
    assert process.returncode == 0
    figures = f"the command {own:.0f} MB, its workers {workers:.0f} MB"
    yield Result("peak memory, building the catalogue of most", figures, own + workers, " MB", at_most=200)
