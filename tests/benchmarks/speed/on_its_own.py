"""The rows that need no peer: memory, idling, and how time grows with size. They read Linux's /proc."""

import os
import statistics
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from tests.benchmarks.speed.against_peers import files_to_edit, watchers_snapshot
from tests.benchmarks.speed.bench import Result, editing, in_process, seconds, warm
from tests.benchmarks.speed.tools import Ours
from tests.benchmarks.speed.workloads import MB
from tests.support import wait_until
from timemachine.history.saving import last_scan
from timemachine.service.watching.timing import Timing
from timemachine.system.progress import Progress

_EDITS = 60
_IDLE_SECONDS = 60


def _memory(process_id, field):
    """In MB; 0 once the process has ended."""
    lines = Path(f"/proc/{process_id}/status").read_text().splitlines()
    return sum(int(line.split()[1]) * 1024 / MB for line in lines if line.startswith(field))


def _peak(ours, *arguments):
    """The most that it and its workers, each at its own peak, have together.

    Asked of the processes themselves: what `wait4` reports includes the memory of their parent.
    """
    process, peak = ours.start(*ours.program, *arguments), 0
    while process.poll() is None:
        with suppress(OSError):  # one has just ended
            children = [task.read_text() for task in Path(f"/proc/{process.pid}/task").glob("*/children")]
            workers = [
                each
                for each in "".join(children).split()
                if b"-worker" in Path(f"/proc/{each}/cmdline").read_bytes()
            ]
            peak = max(peak, sum(_memory(each, "VmHWM") for each in (process.pid, *workers)))
        time.sleep(0.005)
    assert process.returncode == 0
    return peak


def _processor_seconds(process_id):
    fields = Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def _watching(ours):
    """The process, once its first scan is done."""
    with in_process(ours) as protected:
        before = last_scan(protected.history)
        process = ours.start(*ours.program, "watch")
        try:
            wait_until(lambda: last_scan(protected.history) != before, 300)
            yield process
        finally:
            process.terminate()
            process.wait()


def peak_memory(bench):
    ours = Ours(bench.scratch, bench.workloads.folder("many"))
    peaks = {"first snapshot of many": _peak(ours, "protect", "."), "full scan": _peak(ours, "snapshot")}
    with _watching(ours) as process:
        peaks["watching"] = _memory(process.pid, "VmHWM")
    peaks["check"] = _peak(ours, "check")
    peaks["clean-up"] = _peak(ours, "cleanup")
    peaks["full restore"] = _peak(ours, "restore", "latest", "--to", bench.empty_folder("copies"))
    ours = Ours(bench.scratch, bench.empty_folder("film"))
    ours.first()
    ours.command("config", "max_file_mb", "6000")
    os.link(bench.workloads.folder("huge") / "film.img", ours.folder / "film.img")
    peaks["saving a 5 GB file"] = _peak(ours, "snapshot")
    assert ours.size() > bench.workloads.scaled(500 * MB)
    peaks["restoring it"] = _peak(ours, "restore", "latest", "--to", bench.empty_folder("copies"))
    bench.empty_folder("copies")
    figures = ", ".join(f"{job} {peak:.0f} MB" for job, peak in peaks.items())
    yield Result("peak memory with no window", figures, max(peaks.values()), " MB", at_most=150)


def most_files(bench):
    tools = {}

    def first(name):
        tools[name] = Ours(bench.scratch / name, bench.workloads.folder(name))
        warm(tools[name].folder)
        return tools[name].first().busy

    busy = bench.interleaved({name: partial(first, name) for name in ("tenth_of_most", "most")})
    figures = f"30,000 files {busy['tenth_of_most']:.2f} s, 300,000 files {busy['most']:.2f} s"
    ratio = busy["most"] / busy["tenth_of_most"]
    yield Result("ten times the files: processor time for a first snapshot", figures, ratio, "×", at_most=12)
    ours = tools["most"]
    peaks = {
        "full restore": _peak(ours, "restore", "latest", "--to", bench.empty_folder("copies")),
        "clean-up": _peak(ours, "cleanup"),
    }
    bench.empty_folder("copies")
    figures = ", ".join(f"{job} {peak:.0f} MB" for job, peak in peaks.items())
    yield Result("peak memory with 300,000 files", figures, max(peaks.values()), " MB", at_most=200)


def _usual_snapshot(protected, files, edit):
    """The median, in milliseconds."""
    taken = []
    for file in files:
        edit(file)
        taken.append(watchers_snapshot(protected, file))
    return 1000 * statistics.median(taken)


def more_files(bench):
    folders = {name: bench.workloads.folder(name) for name in ("tenth", "many")}
    tools = {}

    def first(name):
        tools[name] = Ours(bench.scratch / name, folders[name])
        warm(folders[name])
        os.sync()
        return tools[name].first()

    times = bench.interleaved({name: partial(first, name) for name in folders})
    ratio = times["many"] / times["tenth"]
    yield Result("ten times the files: time for a first snapshot", seconds(times), ratio, "×", at_most=12)
    for in_large_directory, where in ((False, "an ordinary directory"), (True, "the large directory")):
        jobs = {}
        with ExitStack() as stack:
            for name, folder in folders.items():
                files = files_to_edit(folder, _EDITS, in_large_directory=in_large_directory)
                jobs[name] = partial(_snapshots_of, tools[name], files, stack.enter_context(editing(files)))
            took = bench.interleaved(jobs)
        figures = ", ".join(f"{name} {each:.1f} ms" for name, each in took.items())
        job = f"ten times the files: time for a watcher's snapshot, in {where}"
        yield Result(job, figures, took["many"] / took["tenth"], "×", at_most=2)


def _snapshots_of(ours, files, edit):
    with in_process(ours) as protected:
        return _usual_snapshot(protected, files, edit)


def more_snapshots(bench):
    """Every one is a real snapshot with a pack of its own: no clean-up runs meanwhile."""
    folder, total = bench.workloads.folder("many"), bench.workloads.scaled(5000)
    (ours,) = bench.saved_by((Ours,), folder)
    files = files_to_edit(folder, 400, in_large_directory=False) + files_to_edit(
        folder, 100, in_large_directory=True
    )
    took, memory, made = {}, {}, 0
    with in_process(ours) as protected, editing(files) as edit:
        for count in (total // 10, total):
            while made < count:
                batch = [files[number % len(files)] for number in range(made, min(count, made + 50))]
                for file in batch:
                    edit(file)
                time.sleep(0.03)
                for file in batch:
                    hint = file.relative_to(folder).as_posix()
                    made += protected.save_automatically(Progress(), {hint}, everything=False).created
            took[count] = _usual_snapshot(protected, files[:_EDITS], edit)
            memory[count] = _memory(os.getpid(), "VmRSS")
    figures = ", ".join(f"{each:.1f} ms after {count:,}" for count, each in took.items())
    job = "ten times the snapshots: time for a watcher's snapshot"
    yield Result(job, figures, took[total] / took[total // 10], "×", at_most=2)
    figures = ", ".join(f"{each:.1f} MB after {count:,}" for count, each in memory.items())
    yield Result(
        f"memory over {total:,} snapshots", figures, memory[total] / memory[total // 10], "×", at_most=1.1
    )


def idle(bench):
    (ours,) = bench.saved_by((Ours,), bench.workloads.folder("many"))
    ours.command("cleanup")  # or the day's clean-up would fall in the minute that is measured
    indexing = ours.command("search", "zebra")  # done once, and otherwise in that minute too
    with _watching(ours) as process:
        time.sleep(5)
        before = _processor_seconds(process.pid)
        time.sleep(_IDLE_SECONDS)
        waiting = 100 * (_processor_seconds(process.pid) - before) / _IDLE_SECONDS
    with in_process(ours) as protected:
        before, started = time.process_time(), time.monotonic()
        protected.save_automatically(Progress(), (), everything=True)
        between = Timing().between_full_scans(time.monotonic() - started)
        scanning = 100 * (time.process_time() - before) / between
    figures = (
        f"{waiting:.2f}% while waiting, and {scanning:.2f}% for a full scan every {between / 60:.0f} minutes; "
        f"indexing for the search took {indexing:.0f} s beforehand"
    )
    yield Result("idle, watching many: share of one core", figures, waiting + scanning, "%", at_most=0.5)
