"""Photographs the real window.

python packaging/run.py screenshots                  the pictures of the guide and the README, in every language
python packaging/run.py screenshots --to DIR [...]   every screen, to look through
"""

import argparse
import gc
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import ImageOps, ImageQt
from PySide6.QtCore import QLocale, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath
from PySide6.QtWidgets import QApplication, QDialog
from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot

from tests.screenshots import scenes
from tests.ui.driver import Driver
from timemachine.system import language
from timemachine.system.resources import resource
from timemachine.ui.app.language import apply_chosen_language
from timemachine.ui.style.theme import theme
from timemachine.ui.window.guide import Guide

_SETTLING_MS = 900  # summaries and pages arrive in the background, and nothing says when the last has


def photograph(window):
    """A dialog is drawn over the dimmed window, since nothing here gives it a frame."""
    picture = (window.findChild(Guide) or window).grab()
    if popup := QApplication.activePopupWidget():
        with QPainter(picture) as painter:
            painter.drawPixmap(window.mapFromGlobal(popup.pos()), popup.grab())
    for dialog in filter(QDialog.isVisible, window.findChildren(QDialog)):
        place, outline = QRectF(dialog.rect()), QPainterPath()
        place.moveCenter(QRectF(window.rect()).center())
        outline.addRoundedRect(place, 10, 10)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(window.rect(), QColor(90, 96, 112, 130))
            painter.setClipPath(outline, Qt.ClipOperation.ReplaceClip)
            painter.drawPixmap(place.topLeft(), dialog.grab())
    return ImageOps.expand(ImageQt.fromqimage(picture.toImage()).convert("RGB"), 1, "#b8bfce")


def take(options, home):
    os.environ.update(
        HOME=home,
        TIMEMACHINE_HOME=home,
        LANGUAGE=options.language,
        QT_QPA_PLATFORM="offscreen",
        QT_SCALE_FACTOR=options.scale,
    )
    qt = QApplication([])
    qt_api.set_qt_api("pyside6")
    apply_chosen_language(qt)
    QLocale.setDefault(QLocale("en_GB" if options.language == language.ENGLISH else options.language))
    gc.disable()  # as the app does
    app = Driver(QtBot(None)).start()
    theme().configure(appearance="dark" if options.dark else "light")
    app.window.resize(*map(int, options.size.split("x")))
    options.to.mkdir(parents=True, exist_ok=True)
    try:
        for name in scenes.tour(app):
            if name in (scenes.PUBLISHED if options.published else options.only or [name]):
                app.qtbot.wait(_SETTLING_MS)
                picture = photograph(app.window)
                (picture.quantize(256, method=0, dither=0) if options.published else picture).save(
                    options.to / f"{name}.png", optimize=True
                )
    finally:
        app.quit()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--to", type=Path)
    parser.add_argument("--language", choices=language.NAMES, default=language.ENGLISH)
    parser.add_argument("--size", default="1280x800")
    parser.add_argument("--scale", default="1")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--published", action="store_true", help="only the pictures of the guide")
    parser.add_argument("--only", nargs="+", metavar="SCENE")
    options = parser.parse_args()
    if options.to:
        with tempfile.TemporaryDirectory() as home:
            take(options, home)
    else:
        for code in language.NAMES:
            arguments = [
                "--published",
                "--size",
                "1200x730",
                "--language",
                code,
                "--to",
                resource("guide", code),
            ]
            subprocess.run([sys.executable, "-m", "tests.screenshots", *arguments], check=True)
