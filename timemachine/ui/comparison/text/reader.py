"""The compared text for screen readers, which cannot read what a widget paints itself."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QKeyEvent, QKeySequence, QPaintEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from timemachine.compare.values import EditKind, Op, Style
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.ui.comparison.text.one_page import OnePage
from timemachine.ui.comparison.versions import AFTER

_HEADINGS = (Style.HEADING_1, Style.HEADING_2, Style.HEADING_3)


class TextReader(QPlainTextEdit):
    """An unseen, read-only text field over the view. It has a line for each paragraph, with the changes in words."""

    moved = Signal(int)  # to this paragraph of the joint text

    def __init__(self, view: QWidget, name: str, lines: Callable[[], Iterator[str]]) -> None:
        """It is empty until it is filled, or gets the focus."""
        super().__init__(view)
        self._lines: Callable[[], Iterator[str]] | None = lines
        self.setAccessibleName(name)
        self.setReadOnly(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setTabChangesFocus(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setStyleSheet("QPlainTextEdit { background: transparent; border: none }")
        self.cursorPositionChanged.connect(lambda: self.moved.emit(self.textCursor().blockNumber()))

    @property
    def is_filled(self) -> bool:
        return self._lines is None

    def fill(self) -> None:
        if lines := self._lines:
            self._lines = None
            self.blockSignals(True)
            self.setPlainText("\n".join(lines()))
            self.blockSignals(False)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.fill()
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_copy = event.matches(QKeySequence.StandardKey.Copy) and not self.textCursor().hasSelection()
        if is_copy or event.matches(QKeySequence.StandardKey.SelectAll):
            event.ignore()  # the view copies the words themselves, without ours
        else:
            super().keyPressEvent(event)

    def go_to(self, paragraph: int) -> None:
        self.blockSignals(True)
        self.setTextCursor(QTextCursor(self.document().findBlockByNumber(paragraph)))
        self.blockSignals(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        """The view beneath shows the text."""

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        event.ignore()  # for the view's own menu


def spoken_lines(page: OnePage, *, is_marked: bool) -> Iterator[str]:
    content = page.text.after
    remarks = {
        edit.text.after[0]: edit.name for edit in page.edits if edit.text and edit.kind is EditKind.FORMATTING
    }
    for block in page.text.blocks:
        for index in range(*block.after):
            text, marks = content.paragraphs[index], content.marks.get(index, []) if is_marked else []
            struck, pieces, done = set(page.struck.get(index, ())), [], 0
            for start, end in marks:
                words = _("[removed: {text}]") if (start, end) in struck else _("[added: {text}]")
                pieces += [text[done:start], words.format(text=text[start:end])]
                done = end
            line = printable(" ".join(("".join(pieces) + text[done:]).replace("\t", "; ").split()))
            if content.styles.get(index) in _HEADINGS:
                line = _("Heading: {text}").format(text=line)
            is_new = page.origin(AFTER, index) is not None
            if block.op is Op.MOVED:
                line = (_("[moved here] {text}") if is_new else _("[moved away] {text}")).format(text=line)
            elif block.op is not Op.SAME and is_marked and not marks and line:
                line = (_("[added: {text}]") if is_new else _("[removed: {text}]")).format(text=line)
            yield f"{line} [{remarks[index]}]" if index in remarks else line
