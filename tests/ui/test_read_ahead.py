"""Stepping through a file's versions finds the next comparison ready, and never waits for another."""

import threading

import pytest

from tests.compare.builders import pdf
from timemachine.cleanup import forget
from timemachine.errors import Damaged
from timemachine.history.versions.comparisons import Comparisons
from timemachine.service.jobs import Queue
from timemachine.system.progress import Progress


@pytest.fixture
def drafts(desk):
    for text in ("two", "three", "four", "five"):
        desk.edit({"plan.txt": text})
    return desk


@pytest.fixture
def asked(monkeypatch):
    """For each comparison, the queue that made it and the later version's text. `ahead` runs before reading ahead."""

    class Asked(list):
        def ahead(self):
            return None

    calls, compare = Asked(), Comparisons.compare

    def noting(self, before, after, progress):
        queue = Queue(threading.current_thread().name)
        calls.append((queue, b"".join(after.history.read(after.entry)).decode(errors="replace")))
        if queue is Queue.READ_AHEAD:
            calls.ahead()
        return compare(self, before, after, progress)

    monkeypatch.setattr(Comparisons, "compare", noting)
    return calls


@pytest.fixture
def gate(app):
    gate = threading.Event()
    yield gate
    gate.set()


def open_history(app, desk, name="plan.txt", count=5):
    app.start().window.show_path(desk / name)
    app.says(f"version {count} of {count}")
    app.wait(app.detail.preview.pane.comparison)
    return app.detail.history


def settle(app):
    app.wait(lambda: not app.session.jobs.is_busy(Queue.COMPARE, Queue.READ_AHEAD))


def test_each_step_shows_its_comparison_at_once(app, drafts, asked):
    page = open_history(app, drafts)
    settle(app)
    asked.clear()
    for button, added in [(page.older, "four"), (page.older, "three"), (page.newer, "four")]:
        button.click()
        assert app.detail.preview.pane.comparison().added() == [added]
        settle(app)
    assert asked == [(Queue.READ_AHEAD, "three"), (Queue.READ_AHEAD, "two"), (Queue.READ_AHEAD, "five")]


def test_a_jump_does_not_wait_for_what_is_read_ahead(app, drafts, asked, gate):
    asked.ahead = gate.wait
    page = open_history(app, drafts)
    app.wait(lambda: (Queue.READ_AHEAD, "four") in asked)
    page.list.go_to(3)
    app.marked("one", "two")


def test_a_step_takes_over_the_comparison_that_is_under_way(app, drafts, asked, gate):
    asked.ahead = gate.wait
    page = open_history(app, drafts)
    app.wait(lambda: (Queue.READ_AHEAD, "four") in asked)
    page.older.click()
    gate.set()
    app.marked("three", "four")
    assert (Queue.COMPARE, "four") not in asked


def test_a_failure_to_read_ahead_is_not_shown_and_not_repeated(app, drafts, asked):
    def fail():
        raise Damaged("no")

    asked.ahead = fail
    page = open_history(app, drafts)
    settle(app)
    page.older.click()
    app.marked("three", "four")
    assert [queue for queue, text in asked if text == "four"] == [Queue.READ_AHEAD, Queue.COMPARE]


def test_the_pages_of_a_pdf_that_was_read_ahead_are_its_own(app, desk, monkeypatch):
    for drawing in ("", "0 0 50 50 re f", ""):
        desk.edit({"scan.pdf": pdf([], drawing=drawing + " " * len(desk.packs()))})
    page, pane, drawn = open_history(app, desk, "scan.pdf", 3), app.detail.preview.pane, []
    settle(app)
    monkeypatch.setattr(pane, "show_pages", lambda pairing, pictures: drawn.append(pictures))
    page.older.click()
    app.wait(lambda: drawn)
    assert len(drawn[0].after.data) > len(drawn[0].before.data)  # the page with the square


def test_leaving_the_history_ends_the_worker(app, drafts):
    open_history(app, drafts)
    settle(app)
    ahead = app.detail.preview._ahead
    process = ahead._comparisons._comparer._worker.process
    app.detail.leave_history()
    app.wait(lambda: process.poll() is not None)
    assert len(ahead._known) <= 1  # the pair on show


def test_forgetting_a_file_leaves_nothing_in_the_window_or_its_workers(app, drafts):
    open_history(app, drafts)
    settle(app)
    workers = [each._comparer._worker for each in app.session._comparisons]
    processes = [worker.process for worker in workers if worker]
    forget.forget_file(drafts.folder.history, "plan.txt", Progress(), skip=True)
    app.wait(lambda: all(process.poll() is not None for process in processes))
    app.wait(lambda: not app.detail.preview._ahead._known)
    assert len(processes) >= 2
