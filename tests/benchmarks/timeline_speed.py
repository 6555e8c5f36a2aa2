"""The window on 100,000 snapshots: how soon it shows them, and the longest that the GUI thread is held up.

python -m tests.benchmarks.timeline_speed
"""

import gc
import itertools
import os
import random
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from tests.benchmarks.long_history import extend
from tests.support import Desk
from timemachine.service.guard import Timing
from timemachine.service.library import Library
from timemachine.ui.session import Session
from timemachine.ui.window import MainWindow

SNAPSHOTS = 100_000


def turn_until(app, condition, each_turn=lambda: None):
    """Returns the seconds that it took, and the longest turn of the event loop in milliseconds."""
    started, longest = time.perf_counter(), 0
    while not condition():
        before = time.perf_counter()
        each_turn()
        app.processEvents()
        longest = max(longest, time.perf_counter() - before)
        time.sleep(0.008)
    return f"{time.perf_counter() - started:6.2f} s, longest turn {1000 * longest:4.0f} ms"


def main(scratch):
    os.environ["TIMEMACHINE_HOME"] = str(scratch / "app")
    library = Library(print)
    desk = Desk(scratch / "work", library, {f"file{number}.txt": "first" for number in range(10)})
    extend(desk.folder, ({f"file{n % 10}.txt": b"draft %d" % n} for n in itertools.count()), SNAPSHOTS)
    desk.save()
    library.close()
    app = QApplication([])
    gc.disable()  # as the app does
    session = Session(Timing(quiet=0.1, ask_about_space=3600))
    window = MainWindow(session)
    window.show()
    timeline = window.workspace.timeline
    view, bar = timeline.view, timeline.view.verticalScrollBar()
    try:
        print("first rows          ", turn_until(app, lambda: view.row_count() > 2))
        print("all of them         ", turn_until(app, lambda: len(view.timeline.headings) > 400))
        timeline.unfold({row.key for row in view.timeline.rows})
        print("every run unfolded  ", turn_until(app, lambda: view.row_count() > SNAPSHOTS * 0.99))
        chooser, turns = random.Random(1), itertools.count()
        print(
            "300 jumps and scrolls",
            turn_until(
                app, lambda: next(turns) > 300, lambda: bar.setValue(chooser.randrange(bar.maximum()))
            ),
        )
        rows = view.row_count()
        desk.write({"file0.txt": "a new edit"})
        print("a new snapshot      ", turn_until(app, lambda: view.row_count() > rows))
    finally:
        session.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
