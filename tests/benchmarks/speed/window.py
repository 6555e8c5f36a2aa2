"""The rows about the window. They use the display if there is one, and otherwise draw off screen."""

import io
import itertools
import json
import os
import random
import subprocess
import sys
import time
from contextlib import closing
from functools import partial

import xlsxwriter

from tests.benchmarks.long_history import extend
from tests.benchmarks.speed.bench import Result, seconds
from tests.benchmarks.speed.tools import PROJECT
from tests.benchmarks.speed.workloads import word_document
from tests.support import Desk
from timemachine.service.library import Library

EMPTY_WINDOW = """
import json, time
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMainWindow
app = QApplication([])
window = QMainWindow()
window.resize(1280, 800)
window.show()
QTimer.singleShot(0, lambda: (window.repaint(), print(json.dumps({"ended": time.time()})), app.quit()))
app.exec()
"""


def ready(bench):
    homes = {count: _with_snapshots(bench, bench.workloads.scaled(count)) for count in (1_000, 10_000)}
    many = homes[10_000]

    def opening(home):
        times = _probe(home, "ready")
        return times["ended"] - times["began"]

    times = bench.interleaved(
        {
            "ours": lambda: _probe(many, "ready")["whole"],
            "empty": lambda: _run(many, "-c", EMPTY_WINDOW)["whole"],
        }
    )
    yield Result(
        "window ready, 10,000 snapshots", seconds(times), times["ours"] / times["empty"], "×", at_most=3
    )
    times = bench.interleaved({f"{count:,}": partial(opening, home) for count, home in homes.items()})
    ratio = times["10,000"] / times["1,000"]
    yield Result("opening the timeline, ten times the snapshots", seconds(times), ratio, "×", at_most=2)


def stalls(bench):
    long, edited = _with_snapshots(bench, bench.workloads.scaled(100_000)), _with_large_edits(bench)
    many, pictures = bench.workloads.folder("many"), _with_pictures(bench)
    jobs = {
        "scrolling 100,000 snapshots": lambda: _probe(long, "scrolling")["stall"],
        "comparing large files": lambda: _probe(edited, "comparing")["stall"],
        "scrolling 10,000 thumbnails": lambda: _probe(pictures, "thumbnails")["stall"],
        "first snapshot of many": lambda: _probe(bench.empty_folder("window"), "protecting", many)["stall"],
    }
    for name, stall in bench.interleaved(jobs).items():
        yield Result(f"longest stall of the GUI thread, {name}", "", 1000 * stall, " ms", at_most=100)


def _probe(home, task, place=""):
    return _run(home, "-m", "tests.benchmarks.speed.window_probe", task, place)


def _run(home, *arguments):
    screen = {} if os.environ.get("DISPLAY") or sys.platform != "linux" else {"QT_QPA_PLATFORM": "offscreen"}
    environment, started = os.environ | screen | {"TIMEMACHINE_HOME": str(home / "app")}, time.time()
    command = [sys.executable, *arguments]
    times = json.loads(subprocess.check_output(command, env=environment, cwd=PROJECT, timeout=600))
    return times | {"whole": times["ended"] - started}


def _desk(home, files):
    os.environ["TIMEMACHINE_HOME"] = str(home / "app")
    return Desk(home / "work", Library(print), files)


def _with_snapshots(bench, count):
    home = bench.empty_folder(f"window-{count}")
    desk = _desk(home, {f"file{number}.txt": "first" for number in range(10)})
    with closing(desk.folder):
        extend(desk.folder, ({f"file{n % 10}.txt": b"draft %d" % n} for n in itertools.count()), count)
        desk.save()
    return home


def _with_pictures(bench):
    home, photo = bench.empty_folder("window-pictures"), bench.workloads.photo(random.Random(1), 400)
    count = bench.workloads.scaled(10_000)
    # Bytes after a JPEG's end make each a content of its own, which needs its own thumbnail.
    _desk(home, {f"DSC_{number:05}.jpg": photo + b"%d" % number for number in range(count)}).folder.close()
    return home


def _with_large_edits(bench):
    """100,000 lines of text, a sheet of 100,000 rows, a document of 5,000 paragraphs and a photo."""
    chooser, count = random.Random(1), bench.workloads.scaled(100_000)
    words = bench.workloads.prose(300_000).decode().split()
    old = [" ".join(chooser.choices(words, k=10)) for _ in range(count)]
    new = [line + " edited" if chooser.random() < 0.01 else line for line in old]

    def files(lines):
        sheet = io.BytesIO()
        with xlsxwriter.Workbook(sheet, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
            rows = book.add_worksheet()
            for number, line in enumerate(lines):
                rows.write_row(number, 0, [number, *line.split()[-4:]])
        return {
            "lines.txt": "\n".join(lines),
            "rows.xlsx": sheet.getvalue(),
            "thesis.docx": word_document(lines[: count // 20], [], time.time()),
            "photo.jpg": bench.workloads.photo(chooser, 4000),
        }

    home = bench.empty_folder("window-edits")
    desk = _desk(home, files(old))
    with closing(desk.folder):
        desk.edit(files(new))
    return home
