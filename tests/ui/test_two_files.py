"""Comparing any two files in the window."""

import os

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from tests.support import write
from timemachine.ui.dialogs.two_files import TwoFilesDialog


def test_two_selected_files_are_compared(app, desk):
    desk.edit({"plan.txt": "We meet on Saturday", "plan v2.txt": "We meet on Sunday"})
    os.utime(desk / "plan.txt", (1, 1))
    desk.save("both")
    app.start()
    app.menu("All files")
    app.click_row(app.files, "plan v2.txt")
    app.click_row(app.files, "plan.txt", modifier=Qt.KeyboardModifier.ControlModifier)
    app.marked("Saturday", "Sunday")


def test_two_dropped_files_are_compared_with_no_folder_protected(app, tmp_path):
    write(tmp_path, {"new.txt": "on Sunday", "old.txt": "on Saturday"})
    os.utime(tmp_path / "old.txt", (1, 1))
    app.start()
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(tmp_path / name)) for name in ("new.txt", "old.txt")])
    drop = QDropEvent(
        QPointF(9, 9), Qt.DropAction.CopyAction, data, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    )
    app.window.dropEvent(drop)
    comparison = app.wait(app.dialog(TwoFilesDialog).pane.comparison)
    assert (comparison.removed(), comparison.added()) == (["Saturday"], ["Sunday"])
