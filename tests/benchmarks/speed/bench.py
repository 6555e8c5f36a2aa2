"""What every row is measured with."""

import os
import shutil
import statistics
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.benchmarks.speed.tools import Ours
from tests.benchmarks.speed.workloads import Workloads
from timemachine.service.library import Library


@dataclass(frozen=True)
class Result:
    job: str
    figures: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self):
        if not (self.at_least or self.at_most):
            return f"| {self.job} | {self.figures} | {self.value:.3g}{self.unit} | | |"
        is_met = self.value >= self.at_least if self.at_least else self.value <= self.at_most
        target = f"≥ {self.at_least:g}" if self.at_least else f"≤ {self.at_most:g}"
        cells = (
            self.job,
            self.figures,
            f"{self.value:.3g}{self.unit}",
            target + self.unit,
            "yes" if is_met else "**no**",
        )
        return f"| {' | '.join(cells)} |"


@dataclass(frozen=True)
class Bench:
    scratch: Path
    workloads: Workloads
    runs: int

    def interleaved(self, jobs):
        """Each job's median. They take turns, and each starts with nothing left to write to the disk."""
        taken = {name: [] for name in jobs}
        for _ in range(self.runs):
            for name, job in jobs.items():
                os.sync()
                taken[name].append(job())
        for name, values in taken.items():
            print(f"  {name}:", *(f"{value:.3f}" for value in values), file=sys.stderr)
        return {name: statistics.median_high(values) for name, values in taken.items()}

    def saved_by(self, kinds, folder):
        tools = [kind(self.scratch, folder) for kind in kinds]
        for tool in tools:
            tool.first()
        return tools

    def empty_folder(self, name):
        place = self.scratch / name
        shutil.rmtree(place, ignore_errors=True)
        place.mkdir()
        return place


@contextmanager
def in_process(ours: Ours):
    """The protected folder, as the watcher's process holds it."""
    os.environ["TIMEMACHINE_HOME"] = str(ours.store)
    with closing(Library(print)) as library:
        yield library.find(ours.folder)


@contextmanager
def editing(files):
    """Gives a function that edits one of them. Afterwards all are as they were, since workloads are kept."""
    originals = {file: file.read_bytes() for file in files}

    def edit(file):
        file.write_bytes(originals[file] + f"\nedited at {time.time_ns()}\n".encode())

    try:
        yield edit
    finally:
        for file, data in originals.items():
            file.write_bytes(data)


def warm(folder):
    """Into the system's cache, so that the first tool to run does not do that for the others."""
    for inside, _folders, names in os.walk(folder):
        for name in names:
            with open(os.path.join(inside, name), "rb") as file:
                while file.read(1 << 20):
                    pass


def chill(folder):
    """Its files' contents out of the system's cache. Their names and dates stay in it."""
    os.sync()
    for inside, _folders, names in os.walk(folder):
        for name in names:
            with open(os.path.join(inside, name), "rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def seconds(times):
    return ", ".join(
        f"{name} {taken:.2f} s" + (f" on {taken.busy / taken:.1f} cores" if hasattr(taken, "busy") else "")
        for name, taken in times.items()
    )


def sizes(counts):
    return ", ".join(f"{name} {count / 1e6:.2f} MB" for name, count in counts.items())


def best_peer(values):
    return min(value for name, value in values.items() if name != Ours.name)
