"""What a hook costs an agent, against a bare Python start. Run with `python tests/benchmarks/hook_speed.py`."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 40
FILES = 2000
TARGET = 4  # times a bare start, for the later calls


def timed(command, event=None, **more):
    data = json.dumps({"hook_event_name": event, "session_id": "one", "cwd": os.getcwd(), **more}).encode()
    began = time.perf_counter()
    subprocess.run(command, input=data, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def measure(folder):
    program = [sys.executable, "-P", "-m", "timemachine"]
    hook = [*program, "hook", "claude"]
    for number in range(FILES):
        (folder / str(number % 50)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number % 50}/{number}.txt").write_text(f"file {number}\n" * 100)
    os.chdir(folder)
    timed([*program, "protect", "."])
    for number in range(ROUNDS):  # interleaved, so that a busy machine slows all alike
        file = folder / f"{number}/new.txt"
        yield "bare Python start", timed([sys.executable, "-c", "pass"])
        yield "prompt", timed(hook, "UserPromptSubmit")
        yield "first call that may write", timed(hook, "PreToolUse", tool_name="Bash")
        yield "later call", timed(hook, "PreToolUse", tool_name="Write", tool_input={"file_path": str(file)})
        file.write_text("new")
        yield "end of the run", timed(hook, "Stop")


def main():
    times = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TIMEMACHINE_HOME"] = str(Path(scratch, "app"))
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for name, seconds in measure(Path(scratch, "folder")):
            times.setdefault(name, []).append(seconds)
        os.chdir(Path(scratch).parent)
    medians = {name: statistics.median(each) for name, each in times.items()}
    for name, median in medians.items():
        print(f"{name:<28}{median * 1000:6.0f} ms {median / medians['bare Python start']:6.1f} ×")
    return medians["later call"] > TARGET * medians["bare Python start"]


if __name__ == "__main__":
    sys.exit(main())
