"""Runs in a process of its own: starts the app as a user does, uses its window, and prints what it timed."""

import json
import os
import random
import sys
import time
import traceback
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

import timemachine.__main__
from timemachine.ui.app import launch


def until(condition):
    while not condition():
        yield


def ready(window, _place):
    """Until the timeline's rows are drawn."""
    view = window.workspace.timeline.view
    yield from until(lambda: view.row_count() > 2)
    view.viewport().repaint()


def scrolling(window, _place):
    timeline = window.workspace.timeline
    view, chooser = timeline.view, random.Random(1)
    yield from until(lambda: view.row_count() > 2 and view.timeline.rows[-1].snapshots[-1].parent is None)
    rows = view.row_count()
    timeline.unfold({row.key for row in view.timeline.rows})
    yield from until(lambda: view.row_count() > rows)
    for turn in range(600):
        if turn % 20:
            view.verticalScrollBar().setValue(chooser.randrange(view.verticalScrollBar().maximum()))
        else:
            view.go_to(view.timeline.row_for_day(date.today() - timedelta(chooser.randrange(40))))
        yield


def comparing(window, _place):
    detail = window.workspace.detail
    yield from until(lambda: detail.snapshot.browser.list.values)
    for number, change in enumerate(detail.snapshot.browser.list.values):
        detail.snapshot.browser.list.go_to(number)
        yield from until(lambda change=change: detail.preview.pair.after.path == change.path)
        yield from until(detail.preview.pane.comparison)
        for _change in range(100):
            detail.preview.pane.next_change()
            yield


def thumbnails(window, _place):
    browser, chooser = window.workspace.detail.snapshot.browser, random.Random(1)
    yield from until(lambda: browser.grid.isVisible() and browser.grid.verticalScrollBar().maximum())
    bar = browser.grid.verticalScrollBar()
    for turn in range(900):
        bar.setValue(bar.value() + 40 if turn % 60 else chooser.randrange(bar.maximum()))
        yield


def protecting(window, place):
    yield from until(lambda: window.session.is_loaded)
    window.add_folder_actions.protect(Path(place))
    yield from until(lambda: window.workspace.detail.snapshot.browser.list.values)


def drive(lifecycle, request):
    """Each step is one turn of the event loop, so the longest gap between two is the longest stall."""
    from PySide6.QtCore import Qt, QTimer

    handle_start(lifecycle, request)
    window = lifecycle.parent()
    steps, turns = globals()[task](window, place), []
    timer = QTimer(window, interval=4, timerType=Qt.TimerType.PreciseTimer)

    def step():
        turns.append(time.time())
        if next(steps, "done"):
            gaps = [later - earlier for earlier, later in pairwise(turns)]
            print(
                json.dumps({"began": turns[0], "ended": time.time(), "stall": max(gaps, default=0)}),
                flush=True,
            )
            timer.stop()
            lifecycle.quit()

    def give_up(*failure):
        """The app would show the error and carry on, and a task that ended early would pass for a quick one."""
        traceback.print_exception(*failure)
        os._exit(1)

    sys.excepthook = give_up
    timer.timeout.connect(step)
    timer.start()


if __name__ == "__main__":
    task, place = sys.argv[1:]
    del sys.argv[1:]
    launch.load_qt()
    from timemachine.ui.app.lifecycle import Lifecycle

    handle_start, Lifecycle.handle_start = Lifecycle.handle_start, drive
    timemachine.__main__.main()
