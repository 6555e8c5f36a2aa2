"""Copying old passages with their formatting, so that they can be pasted into a document."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from timemachine.compare.markup import paragraphs_html
from timemachine.compare.values import Comparison, Edit, Side


def copy_paragraphs(side: Side, indexes: Iterable[int], plain: str) -> None:
    data = QMimeData()
    data.setText(plain)
    data.setHtml(f'<meta charset="utf-8">{paragraphs_html(side, indexes)}')
    QGuiApplication.clipboard().setMimeData(data)


def copy_edits(comparison: Comparison, edits: Sequence[Edit]) -> None:
    """Copies what these edits replaced."""
    plain = "\n".join(edit.before for edit in edits)
    if comparison.text:
        indexes = [index for edit in edits if edit.text for index in range(*edit.text.before)]
        copy_paragraphs(comparison.text.before, dict.fromkeys(indexes), plain)
    else:
        QGuiApplication.clipboard().setText(plain)
