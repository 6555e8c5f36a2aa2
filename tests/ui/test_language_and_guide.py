import re
import subprocess
import sys

import pytest

from tests.screenshots.scenes import PUBLISHED
from timemachine.service import settings
from timemachine.system import language
from timemachine.system.language import _
from timemachine.system.resources import resource
from timemachine.ui.window.guide import Guide

CHOOSE_GERMAN = """
from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication
from timemachine.ui.app import application, launch

def look():
    (window,) = [each for each in QApplication.topLevelWidgets() if each.isVisible()]
    print(window.menus.folder_menu.title())
    german = next(each for each in window.findChildren(QAction) if each.text().startswith("Deutsch"))
    (window.menus.quit_action if german.isChecked() else german).trigger()
    if question := QApplication.activeModalWidget():  # asked at the first Quit
        question.accept()

handle_start = application.Lifecycle.handle_start
application.Lifecycle.handle_start = lambda self, request: (handle_start(self, request), QTimer.singleShot(0, look))
raise SystemExit(launch.launch(False))
"""


def test_choosing_a_language_opens_the_window_again_in_it(desk):
    ended = subprocess.run([sys.executable, "-c", CHOOSE_GERMAN], capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stdout.split()) == (0, ["&Folder", "&Ordner"]), ended.stderr


@pytest.mark.parametrize("code", language.NAMES)
def test_the_guide_opens_from_help_with_its_tasks_and_pictures(app, code):
    settings.choose_language(code)
    language.reload()
    app.start().menu(_("&Guide").replace("&", ""))
    guide = app.window.findChild(Guide)
    assert guide.isVisible() and guide.tasks.count() == 12
    guide.tasks.setCurrentRow(3)
    assert guide.page.verticalScrollBar().value() > 0
    folder = resource("guide", code)
    shown = re.findall(r"\]\((.+)\.png\)", (folder / "README.md").read_text("utf-8"))
    assert sorted(shown) == sorted(PUBLISHED) == sorted(file.stem for file in folder.glob("*.png"))
