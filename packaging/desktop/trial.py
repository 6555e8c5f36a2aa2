"""Tries a built or installed app. What breaks in a bundle is a missing file, so this reaches each library once."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from desktop import VERSION
from timemachine.service.sample.documents import excel_file, pdf_file, poster, word_file

_PATIENCE_SECONDS = 120
_SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><circle r="{}"/></svg>'


def _documents(day: str) -> dict[str, bytes]:
    return {
        "plan.docx": word_file(f"We leave on {day}"),
        "plan.xlsx": excel_file({"Days": [["Leaving", day]]}),
        "plan.pdf": pdf_file(["Plan", f"We leave on {day}"]),
        "Grüße.txt": f"Schöne Grüße aus München, wir fahren am {day}".encode("cp1252"),
        "poster.png": poster(day, sunny=day == "Sunday"),
        "dot.svg": _SVG.format(20 if day == "Sunday" else 10).encode(),
    }


def try_out(program: Path) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "folder")
        folder.mkdir()
        environment = os.environ | {"TIMEMACHINE_HOME": f"{scratch}/home", "QT_QPA_PLATFORM": "offscreen"}
        environment["RAPIDFUZZ_IMPLEMENTATION"] = "cpp"  # or it would silently do without its compiled part

        environment["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"  # never the builder's own
        environment["NO_PROXY"] = "*"

        def run(*arguments: str, code: int = 0) -> str:
            done = subprocess.run(
                [program, *arguments],
                cwd=folder,
                env=environment,
                capture_output=True,
                timeout=_PATIENCE_SECONDS,
            )
            complaint = done.stderr.decode(errors="replace")
            is_well = done.returncode == code and "Warning" not in complaint
            _expect(is_well, f"“{' '.join(arguments)}” ended with {done.returncode} and said: {complaint}")
            return done.stdout.decode()

        def ask(*arguments: str, code: int = 0) -> dict:
            return json.loads(run(*arguments, "--json", code=code))

        def write(day: str) -> None:
            for name, content in _documents(day).items():
                (folder / name).write_bytes(content)

        _expect(VERSION in run("--version"), "it does not know its version")
        write("Friday")
        (folder / "many").mkdir()
        for number in range(2000):  # enough for workers to read them; one that failed would be in the log
            (folder / f"many/{number}.txt").write_text(str(number))
        first = ask("protect", ".")["snapshot"]["id"]
        write("Sunday")
        for name in _documents("Sunday"):
            content = ask("diff", "--path", name)["content"]
            is_right = content["kind"] == "image" or content["added"] == ["Sunday"]
            _expect(content["status"] == "ok" and is_right, f"comparing {name} gave {content}")
        _expect(ask("search", "Friday")["matches"], "searching found nothing")
        for ending in ("docx", "xlsx", "pdf", "html"):
            sent = Path(scratch, f"sent.{ending}")
            ask("diff", "--path", "plan.xlsx" if ending == "xlsx" else "plan.docx", "--export", str(sent))
            _expect(sent.stat().st_size, f"{sent.name} is empty")
        second = ask("snapshot")["snapshot"]["id"]
        for name in ("plan.docx", "plan.xlsx"):
            ask("put-back", first, second, "--path", name, "--all")
            content = ask("diff", "--path", name, first)["content"]
            _expect(content["edits"] == [], f"putting back in {name} left {content}")
        ask("restore", first)
        _expect((folder / "Grüße.txt").read_bytes().endswith(b"Friday"), "restoring changed nothing")
        environment["TIMEMACHINE_PASSPHRASE"] = "a trial"
        _expect(
            ask("copy", "--to", f"{scratch}/drive", "--encrypt")["recovery_key"], "it gave no recovery key"
        )
        with socket.socket() as closed:  # ours, and it takes no connection
            closed.bind(("127.0.0.1", 0))
            test = ("copy", "--test", "--to", f"http://127.0.0.1:{closed.getsockname()[1]}")
            _expect(ask(*test, code=1)["error"]["kind"] == "sign-in", "it could not ask the keyring")
            environment |= {"TIMEMACHINE_STORAGE_USER": "user", "TIMEMACHINE_STORAGE_SECRET": "secret"}
            _expect(ask(*test, code=1)["error"]["kind"] == "unavailable", "it could not try a server")

        def wait_until(condition: Callable[[], object], problem: str) -> None:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not condition():
                _expect(window.poll() is None and time.monotonic() < deadline, f"{problem}. {logged()}")
                time.sleep(0.5)

        def logged() -> str:
            return "".join(log.read_text(encoding="utf-8") for log in Path(scratch).glob("home/data/*.log"))

        window = subprocess.Popen([program, "demo"], env=environment)
        try:
            wait_until(
                lambda: sum(each["watching"] for each in ask("status")["folders"]) == 2,
                "the window did not open the sample",
            )
            for day in ("Monday", "Tuesday"):  # the first may be found by the scan at the start
                (folder / "note.txt").write_text(day)
                wait_until(lambda: not ask("diff")["changes"], "the window did not save an edit")
        finally:
            window.terminate()
            window.wait(_PATIENCE_SECONDS)
        _expect("Traceback" not in logged(), f"it logged a failure. {logged()}")
    print(
        "The app protects, compares, searches, exports, puts back, restores, encrypts, opens its window and watches."
    )


def _expect(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"The app does not work: {problem}")


if __name__ == "__main__":
    try_out(Path(sys.argv[1]).absolute())
