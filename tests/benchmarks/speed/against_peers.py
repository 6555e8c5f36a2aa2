"""The rows that compare the app with restic, borg and git."""

import os
import random
import statistics
import time
from functools import partial

from tests.benchmarks.speed.bench import Result, best_peer, chill, editing, in_process, seconds, sizes, warm
from tests.benchmarks.speed.tools import PEERS, Git, Ours, Restic
from tests.benchmarks.speed.workloads import LARGE_DIRECTORY, MB, word_document, workbook
from timemachine.system.progress import Progress

_EDITS = 100
_TIMES = "×"


def first_snapshot(workload, target, bench, *, cold=False):
    folder = bench.workloads.folder(workload)

    def take(kind):
        tool = kind(bench.scratch, folder)
        (chill if cold else warm)(folder)
        os.sync()
        return tool.first()

    times = bench.interleaved({kind.name: partial(take, kind) for kind in (Ours, *PEERS)})
    yield Result(
        f"first snapshot, {workload}{', cold' if cold else ''}",
        seconds(times),
        best_peer(times) / times["ours"],
        _TIMES,
        target,
    )


def files_to_edit(folder, count, *, in_large_directory):
    files = folder.glob(f"{LARGE_DIRECTORY}/*" if in_large_directory else "*/*/*/*")
    return random.Random(count).choices(sorted(files), k=count)


def watchers_snapshot(protected, file):
    time.sleep(0.03)  # stands for the quiet period
    hint = file.relative_to(protected.path).as_posix()
    started = time.perf_counter()
    assert protected.save_automatically(Progress(), {hint}, everything=False).created
    return time.perf_counter() - started


def one_edit(bench):
    folder = bench.workloads.folder("many")
    ours, git = bench.saved_by((Ours, Git), folder)
    for in_large_directory, where in ((False, "an ordinary directory"), (True, "the large directory")):
        files = files_to_edit(folder, _EDITS, in_large_directory=in_large_directory)
        ours_took, git_took = [], []
        with in_process(ours) as protected, editing(files) as edit:
            for file in files:
                edit(file)
                os.sync()  # or our flush would carry what git left unflushed
                ours_took.append(watchers_snapshot(protected, file))
                git_took.append(git.again())
        slow, usual = statistics.quantiles(ours_took, n=20)[-1], statistics.median(git_took)
        figures = (
            f"ours {1000 * slow:.1f} ms at the 95th percentile (median {1000 * statistics.median(ours_took):.1f} ms), "
            f"git's median {1000 * usual:.0f} ms"
        )
        yield Result(f"watcher's snapshot of one edit in many, in {where}", figures, usual / slow, _TIMES, 25)


def no_change(bench):
    tools = bench.saved_by((Ours, Restic, Git), bench.workloads.folder("many"))
    times = bench.interleaved({tool.name: tool.again for tool in tools})
    job = "full scan with no change, many"
    yield Result(f"{job}: speed against restic", seconds(times), times["restic"] / times["ours"], _TIMES, 4)
    yield Result(f"{job}: time against git", "the same runs", times["ours"] / times["git"], _TIMES, at_most=2)


def restore_ten(bench):
    folder = bench.workloads.folder("many")
    ours, restic = bench.saved_by((Ours, Restic), folder)
    ours.command("name", "latest", "start")
    files = files_to_edit(folder, 8, in_large_directory=False) + files_to_edit(
        folder, 2, in_large_directory=True
    )
    wanted = [file.read_bytes() for file in files]

    def after_edits(restore):
        for file in files:
            edit(file)
        os.sync()
        taken = restore()
        assert [file.read_bytes() for file in files] == wanted
        ours.again()  # restic stamps every file anew, which is not an edit that we are being timed on
        return taken

    restores = {
        "ours": partial(ours.command, "restore", "start"),
        "restic": partial(restic.copy_out, folder, "--delete", "--overwrite", "if-changed"),
    }
    with editing(files) as edit:
        times = bench.interleaved({name: partial(after_edits, each) for name, each in restores.items()})
    yield Result(
        "restore of 10 changed files in many", seconds(times), times["restic"] / times["ours"], _TIMES, 5
    )


def full_restore(bench):
    tools = bench.saved_by((Ours, *PEERS), bench.workloads.folder("small"))
    # Nothing is deleted between the runs: ext4 is slow to reuse the numbers of files that have just gone.
    copies = bench.empty_folder("copies")

    def flushed(tool):
        (destination := copies / str(time.time_ns())).mkdir()
        warm(tool.store)
        os.sync()
        taken, started = tool.copy_out(destination), time.perf_counter()
        os.sync()
        return taken + (time.perf_counter() - started)

    times = bench.interleaved({tool.name: partial(flushed, tool) for tool in tools})
    bench.empty_folder("copies")
    job = "full restore of small, flushed"
    yield Result(f"{job}: against restic", seconds(times), times["restic"] / times["ours"], _TIMES, 1.5)
    yield Result(f"{job}: against the fastest", "the same runs", best_peer(times) / times["ours"], _TIMES, 1)


def history_size(bench):
    counts = {
        tool.name: tool.size() for tool in bench.saved_by((Ours, *PEERS), bench.workloads.folder("small"))
    }
    yield Result("history size, small", sizes(counts), counts["ours"] / best_peer(counts), "", at_most=0.85)


def _growth(bench, name, versions, clean_up):
    grown = _grown(bench, name, versions, clean_up)
    return sizes(grown), grown["ours"] / grown["restic"]


def _grown(bench, name, versions, clean_up):
    file = bench.empty_folder("edited") / name
    file.write_bytes(next(versions))
    ours, restic = tools = bench.saved_by((Ours, Restic), file.parent)
    before = {tool.name: tool.size() for tool in tools}
    for number, version in enumerate(versions):
        file.write_bytes(version)
        ours.command("snapshot", "--name", f"v{number}")  # named, so that clean-up keeps every one
        restic.again()
    if clean_up:
        ours.command("cleanup")
    return {tool.name: tool.size() - before[tool.name] for tool in tools}


def _edited(lines, count):
    chooser = random.Random(count)
    for number in range(count + 1):
        yield lines
        lines[chooser.randrange(len(lines))] += f" Edit number {number} adds this sentence."


def document_growth(bench):
    chooser, photos = random.Random(5), []
    while sum(map(len, photos)) < 5 * MB:
        photos.append(bench.workloads.photo(chooser, 1400))
    paragraphs = [" ".join(each.split()) for each in bench.workloads.prose(60_000).decode().split("\n\n")]
    versions = (
        word_document(text, photos, 1_700_000_000 + 60 * number)
        for number, text in enumerate(_edited(paragraphs, 50))
    )
    job = "growth over 50 text edits of a 5 MB docx with photos"
    yield Result(job, *_growth(bench, "report.docx", versions, clean_up=False), "", at_most=0.1)


def office_growth(bench):
    """With no photos, nearly all of the file is one compressed part, which any edit changes from there on."""
    paragraphs = [" ".join(each.split()) for each in bench.workloads.prose(300_000).decode().split("\n\n")]
    for name, make in (("report.docx", partial(word_document, photos=[])), ("budget.xlsx", workbook)):
        versions = [
            make(text, saved_at=1_700_000_000 + 60 * n)
            for n, text in enumerate(_edited(list(paragraphs), 20))
        ]
        grown = _grown(bench, name, iter(versions), clean_up=False)
        job = f"share of a {len(versions[0]) // 1000} KB {name[-4:]} with no photos that an edit stores again"
        yield Result(job, f"20 edits: {sizes(grown)}", 100 * grown["ours"] / sum(map(len, versions[1:])), "%")


def text_growth(bench):
    lines = bench.workloads.prose(300_000).decode().split("\n")
    versions = ("\n".join(text).encode() for text in _edited(lines, 200))
    job = "growth over 200 edits of a 300 KB text, after clean-up"
    yield Result(job, *_growth(bench, "thesis.txt", versions, clean_up=True), "", at_most=0.25)
