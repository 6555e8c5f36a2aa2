import gc
import os
import select
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import timemachine
from tests.compare.builders import saved, scene, word
from timemachine.compare.values import Op, Status
from timemachine.compare.worker.client import Comparer
from timemachine.errors import Cancelled

needs_pipes = pytest.mark.skipif(sys.platform == "win32", reason="a named pipe keeps the worker busy")


@pytest.fixture
def letter(tmp_path):
    path = tmp_path / "letter"
    path.write_text("Dear Ann")
    return path


@pytest.fixture
def endless(tmp_path):
    """Opening this pipe for writing returns once the worker reads it, and keeps the worker waiting."""
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


@pytest.fixture
def stalling(tmp_path, endless, monkeypatch):
    """A file on a drive that does not answer: a worker that opens it waits on the `endless` pipe."""
    path, site = tmp_path / "stalling", tmp_path / "site"
    path.write_text("Dear Ann")
    site.mkdir()
    (site / "sitecustomize.py").write_text(
        "import sys\n"
        "def stall(event, arguments):\n"
        f"    if event == 'open' and str(arguments[0]) == {str(path)!r}:\n"
        f"        open({str(endless)!r}, 'rb').read()\n"
        "sys.addaudithook(stall)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.syspath_prepend(site)
    return path


def python(code, *arguments, **options):
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(Path(timemachine.__file__).parents[1]), *sys.path])
    }
    command = [sys.executable, "-P", "-c", code, *arguments]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True, **options)


def test_the_same_path_shows_one_version(comparer, letter):
    result = comparer.compare("a.txt", letter, letter)
    assert (result.summary, result.notes, [b.op for b in result.text.blocks]) == ("2 words", [], [Op.SAME])


@pytest.mark.parametrize(
    "versions",
    [(word("a b"), word("a c")), (saved(scene(), "PNG"), saved(scene(spot=(5, 5)), "PNG"))],
    ids=["docx", "png"],
)
def test_summarising_agrees_with_comparing(compare, comparer, tmp_path, versions):
    summary = compare("a", *versions).summary
    assert summary and comparer.summarise("a", tmp_path / "before", tmp_path / "after").summary == summary


def test_cancelling_when_idle_does_nothing(comparer, letter):
    comparer.cancel()
    assert comparer.summarise("a.txt", None, letter).summary == "2 words"


@needs_pipes
def test_cancelling_ends_the_call_and_the_next_one_works(stalling, endless, letter):
    with Comparer() as comparer, ThreadPoolExecutor() as pool:
        call = pool.submit(comparer.compare, "a.txt", stalling, endless)
        with endless.open("wb"):
            comparer.cancel()
            assert isinstance(call.exception(), Cancelled)
        assert comparer.summarise("a.txt", None, letter).summary == "2 words"


@needs_pipes
def test_a_crash_is_reported_and_the_next_call_works(stalling, endless, letter):
    with Comparer() as comparer, ThreadPoolExecutor() as pool:
        call = pool.submit(comparer.compare, "a.txt", stalling, endless)
        with endless.open("wb"):
            comparer._worker.process.kill()
            result = call.result()
        assert (result.status, "stopped unexpectedly" in result.notes[0]) == (Status.DAMAGED, True)
        assert comparer.summarise("a.txt", None, letter).summary == "2 words"


@needs_pipes
def test_the_time_limit(stalling, endless):
    with Comparer(time_limit=0.2) as comparer:
        result = comparer.compare("a.txt", stalling, endless)
    assert (result.status, "more than 0.2 seconds" in result.notes[0]) == (Status.TOO_LARGE, True)


def test_the_memory_limit(tmp_path, letter):
    (tmp_path / "long").write_text("ab\n" * 10_000_000)
    with Comparer(memory_limit=200_000_000) as comparer:
        result = comparer.compare("a.txt", None, tmp_path / "long")
        assert (result.status, "memory" in result.notes[0]) == (Status.TOO_LARGE, True)
        assert comparer.summarise("a.txt", None, letter).summary == "2 words"


@needs_pipes
def test_a_busy_worker_exits_when_its_parent_dies(stalling, endless):
    code = (
        "import sys, pathlib; from timemachine.compare.worker.client import Comparer;"
        "Comparer().compare('a.txt', *map(pathlib.Path, sys.argv[1:]))"
    )
    with python(code, stalling, endless) as parent, endless.open("wb", buffering=0) as pipe:
        parent.kill()
        parent.wait()
        watch = select.poll()
        watch.register(pipe, select.POLLERR)
        assert watch.poll(60_000), "the worker still has the pipe open"


def test_nothing_in_the_current_folder_is_imported(tmp_path, letter, monkeypatch):
    (tmp_path / "msgspec.py").write_text("raise SystemExit(9)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([".", "", os.environ.get("PYTHONPATH", "")]))
    with Comparer() as comparer:
        assert comparer.summarise("a.txt", None, Path("letter")).summary == "2 words"


def test_a_worker_that_cannot_start_is_reported(letter, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with Comparer() as comparer:
        assert "could not be started" in comparer.compare("a.txt", None, letter).notes[0]


def test_the_app_loads_no_reader():
    with python("import sys, timemachine.compare.worker.client; print(*sys.modules)") as process:
        loaded = set(process.stdout.read().split())
    assert "timemachine.compare.worker.client" in loaded
    assert not loaded & {"lxml", "PIL", "pypdfium2", "rapidfuzz", "chardet", "timemachine.compare.engine"}


def test_the_rows_of_a_long_sheet_are_hidden_from_the_garbage_collector(compare):
    rows = [f"{number},name {number}" for number in range(5000)]
    sheet = compare("a.csv", "\n".join(rows), "\n".join([*rows, "5000,new"])).sheets[0]
    assert sheet.after.rows == [*sheet.before.rows, ["5000", "new"]] and len(sheet.before.rows) == 5000
    assert not any(map(gc.is_tracked, [sheet.rows, sheet.after.rows, *sheet.before.rows, *sheet.after.rows]))
