import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.faults.scenarios import SCENARIOS
from tests.faults.sweep import sweep
from tests.support import posix_only
from timemachine.errors import Damaged
from timemachine.folder.apply import PlanApplier
from timemachine.store import packs
from timemachine.system import durable

_QUICK_SAMPLE = ("snapshot", "restore")  # the rest of the sweep runs with the slow tests
each_scenario = pytest.mark.parametrize(
    "scenario",
    [pytest.param(name, marks=() if name in _QUICK_SAMPLE else pytest.mark.slow) for name in SCENARIOS],
)
_FEWEST_POINTS = 3  # fewer would mean that the engine reaches the disk by a way that we do not intercept


@each_scenario
@pytest.mark.parametrize("fault", ["io-error", "full-disk", pytest.param("power-cut", marks=posix_only)])
def test_the_promises_hold_at_every_fault_point(fault, scenario):
    assert sweep(fault, scenario) >= _FEWEST_POINTS


@each_scenario
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_promises_hold_wherever_the_process_is_killed(scenario):
    # In a process of its own: this one may have Qt's threads, and those do not survive a fork.
    command = [sys.executable, "-m", "tests.faults.sweep", "kill", scenario]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout.split()[-1]) >= _FEWEST_POINTS


def nothing(*arguments):
    pass


@posix_only
@pytest.mark.parametrize(
    ("scenario", "owner", "name", "stand_in"),
    [
        (
            "snapshot",
            packs,
            "durable",
            SimpleNamespace(flush_file=nothing, flush_folder=durable.flush_folder),
        ),
        (
            "snapshot",
            packs,
            "durable",
            SimpleNamespace(flush_file=lambda file: os.fsync(file), flush_folder=nothing),
        ),
        ("restore", durable.FlushBatch, "add", nothing),
        ("restore", PlanApplier, "_flush_folders", nothing),
    ],
    ids=["a pack", "the packs' folder", "a restored file", "a restored file's folder"],
)
def test_the_sweep_notices_a_missing_flush_of(monkeypatch, scenario, owner, name, stand_in):
    monkeypatch.setattr(owner, name, stand_in)
    with pytest.raises((AssertionError, Damaged)) as caught:
        sweep("power-cut", scenario)
    assert caught.value.__notes__[0].startswith("After: power cut")
