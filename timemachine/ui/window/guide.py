"""The illustrated guide, which is part of the app and needs no network."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QImage,
    QKeySequence,
    QResizeEvent,
    QShortcut,
    QTextBlock,
    QTextCursor,
    QTextDocument,
)
from PySide6.QtWidgets import QFrame, QListWidget, QTextBrowser, QWidget

from timemachine.system import language
from timemachine.system.language import _
from timemachine.system.resources import resource
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import row

_TASK_LEVEL = 2
_HEADING_SCALES = {1: 1.7, _TASK_LEVEL: 1.3}


class Guide(QWidget):
    """Shows the guide in a window of its own, so that it can stay open beside the work."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle(_("Guide to Folder Time Machine"))
        self.page = _Page(resource("guide", language.in_use()))
        self.tasks = QListWidget()
        self.tasks.setProperty("role", "contents")
        self.tasks.setAccessibleName(_("Tasks"))
        self.tasks.setWordWrap(True)
        self.tasks.setFixedWidth(theme().px(230))
        self.tasks.addItems([heading.text() for heading in self.page.headings()])
        self.tasks.currentRowChanged.connect(self.page.show_task)
        self.setLayout(row(self.tasks, self.page, spacing=0))
        self.page.setFocus()  # the list would choose its first task, and scroll past the introduction
        for key in (QKeySequence.StandardKey.Cancel, QKeySequence.StandardKey.Close):
            QShortcut(key, self, self.close)
        self.resize(parent.size().boundedTo(self.screen().availableSize()) * 0.85)


class _Page(QTextBrowser):
    def __init__(self, folder: Path) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(_("Guide"))
        self._folder = folder
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setMarkdown((folder / "README.md").read_text("utf-8"))
        theme().changed.connect(self._typeset)

    def headings(self) -> list[QTextBlock]:
        return [block for block in self._blocks() if block.blockFormat().headingLevel() == _TASK_LEVEL]

    def show_task(self, number: int) -> None:
        top = self.document().documentLayout().blockBoundingRect(self.headings()[number]).top()
        self.verticalScrollBar().setValue(round(top) - theme().px(20))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._typeset()
        super().resizeEvent(event)

    def _blocks(self) -> list[QTextBlock]:
        return [self.document().findBlockByNumber(number) for number in range(self.document().blockCount())]

    def _typeset(self) -> None:
        """Adds spacing and scales the pictures, because Qt sets Markdown tightly and pictures at full size."""
        px, document = theme().px, self.document()
        document.setDefaultFont(theme().font(1.08))
        document.setDocumentMargin(px(28))
        for block in self._blocks():
            cursor, spacing = QTextCursor(block), block.blockFormat()
            level = spacing.headingLevel()
            spacing.setTopMargin(px(30) if level == _TASK_LEVEL else px(2) if block.textList() else px(8))
            spacing.setBottomMargin(px(6))
            cursor.setBlockFormat(spacing)
            cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
            letters = cursor.charFormat()
            if letters.isImageFormat():
                self._fit(letters.toImageFormat().name(), self.viewport().width() - 2 * px(28))
            elif level:
                letters.clearProperty(letters.Property.FontSizeAdjustment)
                letters.setFont(theme().font(_HEADING_SCALES[level], bold=True))
                cursor.setCharFormat(letters)
        document.markContentsDirty(0, document.characterCount())

    def _fit(self, name: str, room: int) -> None:
        picture, ratio = QImage(self._folder / name), self.devicePixelRatioF()
        width = round(max(1, min(room, picture.width())) * ratio)
        fitted = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        fitted.setDevicePixelRatio(ratio)
        self.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), fitted)
