"""The examples in docs/agents.md and docs/api.md. In their output, "..." and any id stand for anything."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import posix_only, write

DOCS = Path(__file__).parents[2] / "docs"
AGENT = "echo broken > src/app.js; rm notes.txt; echo new > new.txt"


def run_console_examples(page, folder):
    text = (DOCS / page).read_text(encoding="utf-8")
    assert set(re.findall(r"^```(\w+)", text, re.M)) <= {"console", "pycon"}
    blocks = "".join(re.findall(r"^```console\n(.*?)^```", text, re.M | re.S))
    examples = [each.split("\n", 1) for each in re.split(r"^\$ ", blocks, flags=re.M)[1:]]
    assert examples
    program = f"timemachine() {{ '{sys.executable}' -m timemachine \"$@\"; }}; exec 2>&1; "
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    for command, shown in examples:
        done = subprocess.run(
            ["sh", "-c", program + command], cwd=folder, env=environment, capture_output=True
        )
        printed, wanted = done.stdout.decode(), re.sub(r"\b[0-9a-f]{8}\b", "...", shown)
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert done.returncode == 0, printed
        assert doctest.OutputChecker().check_output(wanted, printed, flags), printed


@posix_only
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_page_on_agents(tmp_path):
    write(tmp_path, {"agent.sh": AGENT, "project/notes.txt": "notes", "project/src/app.js": "let a"})
    run_console_examples("agents.md", tmp_path / "project")


def test_the_page_on_the_api(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(DOCS / "api.md"), module_relative=False, encoding="utf-8")
    assert result.attempted and not result.failed
    if os.name == "posix":
        run_console_examples("api.md", tmp_path)
