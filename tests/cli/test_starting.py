import subprocess
import sys
from importlib import import_module
from pathlib import Path

import timemachine.cli.commands
from timemachine.cli.main import MODULES


def test_every_command_is_listed_under_its_module():
    names = [file.stem for file in Path(timemachine.cli.commands.__file__).parent.glob("[a-z]*.py")]
    found = {
        name: getattr(import_module(f"timemachine.cli.commands.{name}"), "COMMANDS", ()) for name in names
    }
    assert {name: tuple(each.name for each in found[name]) for name in names if found[name]} == MODULES


def test_a_snapshot_loads_no_other_commands_work(desk):
    code = "import sys; from timemachine.cli.main import run; run(sys.argv[1:], None); print(*sys.modules)"
    child = subprocess.run([sys.executable, "-c", code, "-C", desk.path, "snapshot"], capture_output=True)
    loaded = set(child.stdout.decode().split())
    assert "timemachine.cli.commands.snapshots" in loaded
    unwanted = (
        "cli.commands.folders",
        "service.status.status",
        "check.check",
        "second_copy.refresh",
        "compare",
    )
    assert not loaded & {f"timemachine.{name}" for name in unwanted}
