"""File history, deleted files and search at 1,000 and 10,000 snapshots, beside `git log -S`.

python -m tests.benchmarks.finding_speed
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.benchmarks.long_history import extend
from tests.support import Desk
from timemachine.history.versions.comparisons import Comparisons
from timemachine.search import queries
from timemachine.search.indexing import read_texts
from timemachine.service.library import Library
from timemachine.system.progress import Progress

FILES = 20_000
SIZES = (1_000, 10_000)
RESULTS = 20  # versions of one file, and deleted files, whatever the history's length
PHRASE = "lighthouse keeper rowed"
WORDS = [f"word{number}" for number in range(20_000)]


def path_of(number):
    return f"part{number % 20}/section{number // 20 % 10}/file{number}.txt"


def text(seed):
    chooser = random.Random(seed)
    return "\n".join(" ".join(chooser.choices(WORDS, k=12)) for _ in range(8)).encode()


def edits(count):
    chooser = random.Random(count)
    for number in range(count):
        files = {path_of(chooser.randrange(100, FILES)): text(FILES + number)}
        step, remainder = divmod(number, count // RESULTS)
        if remainder == 0:
            files["followed.txt"] = text(10**6 + step) + (
                f"\nThe {PHRASE} ashore.".encode() if step == 3 else b""
            )
            files[path_of(step)] = None
        yield files


def same_history_in_git(repository, first, count):
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", repository], check=True)
    with subprocess.Popen(["git", "-C", repository, "fast-import", "--quiet"], stdin=subprocess.PIPE) as git:
        for number, files in enumerate([first, *edits(count)]):
            git.stdin.write(
                b"commit refs/heads/main\ncommitter A <a@example.org> %d +0000\ndata 0\n" % (10**9 + number)
            )
            for path, data in files.items():
                line = (
                    b"M 644 inline %s\ndata %d\n%s\n" % (path.encode(), len(data), data)
                    if data
                    else b"D %s\n" % path.encode()
                )
                git.stdin.write(line)
    subprocess.run(["git", "-C", repository, "gc", "-q"], check=True)


def median_ms(work, runs):
    times = []
    for _run in range(runs):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def measure(scratch, count):
    os.environ["TIMEMACHINE_HOME"] = str(scratch / "app")
    first = {path_of(number): text(number) for number in range(FILES)}
    library = Library(print)
    folder = Desk(scratch / "work", library, first).folder
    extend(folder, edits(count), count)
    with closing(Comparisons()) as reader:
        indexing = median_ms(lambda: read_texts(folder.history, reader, Progress(), everything=True), 1)
    same_history_in_git(scratch / "git", first, count)
    questions = {
        "one file's history": (
            lambda: queries.file_history(folder.history, "followed.txt", None, Progress()),
            RESULTS,
        ),
        "deleted files": (lambda: queries.deleted_files(folder.history, Progress()), RESULTS),
        "search": (lambda: queries.find(folder.history, PHRASE, Progress()).matches, 1),
    }
    commands = {
        "timemachine search, whole process": [
            sys.executable,
            "-m",
            "timemachine",
            "-C",
            folder.path,
            "search",
            PHRASE,
        ],
        "git log -S, whole process": ["git", "-C", scratch / "git", "log", "--format=%H", "-S", PHRASE],
    }
    figures = {"first indexing": indexing}
    for name, (ask, results) in questions.items():
        assert len(ask()) == results, name
        figures[name] = median_ms(ask, 31)
    for name, command in commands.items():
        figures[name] = median_ms(
            lambda command=command: subprocess.run(command, check=True, capture_output=True), 7
        )
    library.close()
    return figures


if __name__ == "__main__":
    columns = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as name:
            columns.append(measure(Path(name), size))
    print(f"{'ms':36}" + "".join(f"{size:>12,}" for size in SIZES))
    for row in columns[0]:
        print(f"{row:36}" + "".join(f"{column[row]:12,.1f}" for column in columns))
