#!/usr/bin/env python3
"""Installs the project away from the checkout, from a wheel and from its git URL, and tries each.

python packaging/check_install.py [FOLDER FOR SCREENSHOTS]

The git URL gives what is committed. With no display, the window opens off screen.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from run import PROJECT, program

OPEN_THE_SAMPLE = """
import sys, time
from PySide6.QtWidgets import QApplication
app = QApplication([])
import timemachine
from timemachine.ui.style.icons import icon
from timemachine.ui.session import Session
from timemachine.ui.window.main_window import MainWindow

assert "site-packages" in timemachine.__file__, timemachine.__file__
assert icon("app").pixmap(64).toImage().pixelColor(8, 40).alpha() == 255, "the icon is not drawn"
session = Session()
window = MainWindow(session)
window.show()
window.welcome.sample_button.click()
deadline = time.monotonic() + 60
while not ((shown := window.workspace.detail.preview.pane.comparison()) and "Sunday" in shown.added()):
    assert time.monotonic() < deadline, "the sample's comparison never showed"
    app.processEvents()
    time.sleep(0.01)
app.processEvents()
window.grab().save(sys.argv[1])
session.close()
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        pictures = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else scratch
        pictures.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", scratch, PROJECT], check=True
        )
        for label, source in (("wheel", next(scratch.glob("*.whl"))), ("git", f"git+{PROJECT.as_uri()}")):
            python, app = (program(name, scratch / label) for name in ("python", "timemachine"))
            environment = os.environ | {"TIMEMACHINE_HOME": str(scratch / f"{label}-data")}
            environment["PYTHONPATH"] = str(
                PROJECT / "packaging"
            )  # for the trial, and never the checkout itself
            if sys.platform == "linux" and "DISPLAY" not in environment:
                environment["QT_QPA_PLATFORM"] = "offscreen"
            for command in (
                [sys.executable, "-m", "venv", scratch / label],
                [python, "-m", "pip", "install", "-q", source],
                [python, "-c", OPEN_THE_SAMPLE, pictures / f"{label}.png"],
                [python, "-m", "desktop.trial", app],
            ):
                subprocess.run(command, check=True, cwd=scratch, env=environment)
            print(f"Installed from the {label} source: the window, the sample and the main job work.")


if __name__ == "__main__":
    main()
