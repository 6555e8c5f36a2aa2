"""Uses the window as a person does: by reading rows and buttons, clicking and typing."""

import re

from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QLabel, QLineEdit

from timemachine.service.watching.timing import Timing
from timemachine.ui.files.browser import FileBrowser, Form
from timemachine.ui.notices.bar import NoticeCard
from timemachine.ui.session import Session
from timemachine.ui.window.main_window import MainWindow

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


class Driver:
    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.window = None

    def start(self, quiet=0.2):
        self.session = Session(Timing(quiet=quiet, look_around=0.05))
        self.window = MainWindow(self.session)
        self.window.resize(1280, 800)
        self.window.show()
        self.window.activateWindow()
        self.space = self.window.workspace
        self.detail = self.space.detail
        self.timeline = self.space.timeline.view
        self.files = self.detail.snapshot.browser.list
        self.wait(
            lambda: self.session.is_loaded and (not self.session.states or self.timeline.selected_ends())
        )
        return self

    def quit(self):
        if self.window:
            self.window.close()
            self.session.close()
            self.window.deleteLater()
            self.session.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.window = None

    def wait(self, condition):
        found = []
        self.qtbot.waitUntil(lambda: bool(found.append(condition()) or found[-1]), timeout=30_000)
        return found[-1]

    def dialog(self, kind=QDialog):
        return self.wait(
            lambda: next((d for d in reversed(self.window.findChildren(kind)) if d.isVisible()), None)
        )

    def no_dialog(self):
        self.wait(lambda: not any(each.isVisible() for each in self.window.findChildren(QDialog)))

    def children(self, within, kind):
        """A notice is found by its title each time, since a card is replaced when its words change."""
        if isinstance(within, NoticeCard):
            cards = [card for card in self.window.findChildren(NoticeCard) if card.isVisible()]
            same = (card for card in cards if card.notice.title == within.notice.title)
            return [child for card in same for child in card.findChildren(kind)]
        return (within or self.window).findChildren(kind)

    def button(self, text, within=None):
        """A “*” in the text stands for any words, such as a time."""

        def find():
            buttons = self.children(within, QAbstractButton)
            pattern = ".+".join(map(re.escape, text.split("*")))
            found = (
                b for b in buttons if re.fullmatch(pattern, b.text()) and b.isVisible() and b.isEnabled()
            )
            return next(found, None)

        return self.wait(find)

    def click(self, text, within=None):
        self.qtbot.mouseClick(self.button(text, within), LEFT)

    def filled(self):
        """The filled buttons that can be seen."""
        buttons = self.window.findChildren(QAbstractButton)
        return [b for b in buttons if b.isVisible() and str(b.property("role")).endswith("primary")]

    def sides(self):
        return [half.label.text() for half in self.detail.preview.pane.strip.halves if half.isVisible()]

    def confirm(self, text):
        self.click(text, self.dialog())
        self.no_dialog()

    def menu(self, text):
        def find():
            actions = self.window.findChildren(QAction)
            return next((a for a in actions if a.text().replace("&", "") == text and a.isEnabled()), None)

        self.wait(find).trigger()

    def rows(self, view):
        return [view.describe(number) for number in range(view.row_count())]

    def row(self, view, text):
        return self.wait(
            lambda: next(([n] for n, words in enumerate(self.rows(view)) if text in words), None)
        )[0]

    def click_row(self, view, text, *, x=None, modifier=PLAIN):
        """`x` counts from the right if it is negative."""
        number = self.row(view, text)
        browser = view.parentWidget()
        if isinstance(browser, FileBrowser) and browser.form is Form.STRIP:
            chips = [chip for chip in browser.strip.chips if chip.isVisible() and chip.row == number]
            if chips:
                self.qtbot.mouseClick(chips[0], LEFT, modifier)
                return
            self.qtbot.mouseClick(browser.strip.list_button, LEFT)
        if isinstance(browser, FileBrowser) and browser.form is Form.GRID:
            self.qtbot.mouseClick(browser.grid.viewport(), LEFT, modifier, self.tile(browser, number))
            return
        view.scrollTo(view.row_model.index(number, 0))
        area = view.area_of(number)
        place = QPoint(area.center().x() if x is None else x % area.width(), area.top() + 10)
        self.qtbot.mouseClick(view.viewport(), LEFT, modifier, place)

    def tile(self, browser, number):
        """The middle of a tile, once it is laid out and in view."""
        grid, index = browser.grid, browser.list.row_model.index(number, 0)
        self.wait(lambda: grid.visualRect(index).isValid())
        grid.scrollTo(index)
        return grid.visualRect(index).center()

    def choose_folder(self, name):
        self.qtbot.mouseClick(self.space.sidebar.folder_button, LEFT)
        self.click_row(self.space.sidebar.folders, name)

    def enter(self, field, text):
        field.selectAll()
        self.qtbot.keyClicks(field, text)
        self.qtbot.keyClick(field, Qt.Key.Key_Return)

    def choose_path(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def drop(self, path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(
                QPoint(600, 300), Qt.DropAction.CopyAction | Qt.DropAction.MoveAction, data, LEFT, PLAIN
            )
            QApplication.sendEvent(self.window, event)
        return event

    def notices(self):
        return [card.accessibleName() for card in self.window.notices.cards]

    def notice(self, text):
        return self.wait(
            lambda: next((c for c in self.window.notices.cards if text in c.accessibleName()), None)
        )

    def says(self, text, within=None):
        return self.wait(
            lambda: any(text in label.text() and label.isVisible() for label in self.children(within, QLabel))
        )

    def marked(self, removed, added, preview=None):
        def shown():
            comparison = (preview or self.detail.preview).pane.comparison()
            return comparison and (" ".join(comparison.removed()), " ".join(comparison.added())) == (
                removed,
                added,
            )

        self.wait(shown)
