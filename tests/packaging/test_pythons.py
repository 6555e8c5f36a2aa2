"""Which Pythons the set-up script takes, and what it says of the others."""

import importlib
import os
import sys
from pathlib import Path

import pytest

from tests.support import posix_only

LINUX, WINDOWS = ("linux", "x86_64", (2, 36)), ("win32", "amd64", ())


@pytest.fixture
def pythons(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "packaging")
    return importlib.import_module("pythons")


@pytest.mark.parametrize(
    ("version", "system"),
    [
        ((3, 11), LINUX),
        ((3, 15), WINDOWS),
        ((3, 14), ("darwin", "arm64", (13, 6))),
        ((3, 15), ("darwin", "x86_64", (26, 1))),
    ],
)
def test_a_served_python_is_taken(pythons, version, system):
    assert pythons.objection(version, pythons.System(*system)) is None


@pytest.mark.parametrize(
    ("version", "system", "cause", "advice"),
    [
        ((3, 9), ("darwin", "arm64", (15, 0)), "3.11 to 3.15, and this is 3.9", "Install Python 3.14"),
        ((3, 16), WINDOWS, "this is 3.16", "Windows installer (64-bit)"),
        ((3, 14), ("win32", "arm64", ()), "x64 Python", "Windows installer (64-bit)"),
        ((3, 15), ("darwin", "arm64", (13, 6)), "later version of this system", "Install Python 3.14"),
        ((3, 12), ("linux", "x86_64", (2, 31)), "do not exist for this system", "glibc 2.34"),
    ],
)
def test_another_is_refused_with_the_cause_and_what_to_get(pythons, version, system, cause, advice):
    objection = pythons.objection(version, pythons.System(*system))
    assert cause in objection and advice in objection


@posix_only
def test_a_suitable_python_is_found_among_the_installed_ones(pythons, tmp_path, monkeypatch):
    (tmp_path / "python3.14").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "python3.14").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(pythons, "objection_to_this", lambda: "Too old. Install Python 3.14")
    run = importlib.import_module("run")
    with pytest.raises(SystemExit, match=r"Install Python 3\.14, then run this again"):
        run.suitable_python()
    os.symlink(sys.executable, tmp_path / "python3.12")
    assert run.suitable_python() == str(tmp_path / "python3.12")
