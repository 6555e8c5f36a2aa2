"""Two versions of a text, side by side."""

from PySide6.QtGui import QColor, QTextCharFormat
from PySide6.QtWidgets import QPlainTextEdit

from timemachine.compare.values import Side, TextComparison
from timemachine.ui.comparison.versions import BEFORE, Versions
from timemachine.ui.comparison.view import View
from timemachine.ui.theme import theme
from timemachine.ui.widgets import row


class TextView(View):
    def __init__(self, text: TextComparison, versions: Versions) -> None:
        super().__init__()
        self.setLayout(row(*(_marked((text.before, text.after)[side], side) for side in versions.sides)))


def _marked(content: Side, side: int) -> QPlainTextEdit:
    editor = QPlainTextEdit()
    editor.setReadOnly(True)
    plain, marked, colours = QTextCharFormat(), QTextCharFormat(), theme().colours
    marked.setBackground(QColor(colours.removed_mark if side == BEFORE else colours.added_mark))
    marked.setFontStrikeOut(side == BEFORE)
    marked.setFontUnderline(side != BEFORE)
    cursor = editor.textCursor()
    for index, paragraph in enumerate(content.paragraphs):
        done = 0
        for start, end in content.marks.get(index, ()):
            cursor.insertText(paragraph[done:start], plain)
            cursor.insertText(paragraph[start:end], marked)
            done = end
        cursor.insertText(paragraph[done:] + "\n", plain)
    return editor
