"""Laying out a page of HTML on paper: as a PDF, in a process of its own, or for a printer."""

import os
import sys
from typing import TYPE_CHECKING

from PySide6.QtCore import QLocale, QMarginsF, QSizeF
from PySide6.QtGui import (
    QGuiApplication,
    QPagedPaintDevice,
    QPageLayout,
    QPageSize,
    QPdfWriter,
    QTextDocument,
)

if TYPE_CHECKING:
    from PySide6.QtWidgets import QWidget

_DOTS_PER_INCH = 96  # the page's lengths are a screen's
_MARGIN_MM = 15


def write_pdf(html: str, path: str) -> None:
    if sys.platform == "linux":  # elsewhere the usual one needs no display, and this one has no fonts
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    _application = QGuiApplication([])
    writer = QPdfWriter(path)
    is_letter = QLocale.system().measurementSystem() is QLocale.MeasurementSystem.ImperialUSSystem
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.Letter if is_letter else QPageSize.PageSizeId.A4))
    writer.setResolution(_DOTS_PER_INCH)
    lay_out(html, writer)


def print_page(html: str, parent: "QWidget") -> bool:
    """Asks for a printer, and says whether the page was printed."""
    from PySide6.QtPrintSupport import QPrintDialog, QPrinter

    printer = QPrinter()
    if is_chosen := bool(QPrintDialog(printer, parent).exec()):  # the systems' own print dialogs are modal
        lay_out(html, printer)
    return is_chosen


def lay_out(html: str, paper: QPagedPaintDevice) -> None:
    paper.setPageMargins(QMarginsF(*[_MARGIN_MM] * 4), QPageLayout.Unit.Millimeter)
    document = QTextDocument()
    document.setHtml(html)
    document.setPageSize(QSizeF(paper.pageLayout().paintRectPixels(_DOTS_PER_INCH).size()))
    document.print_(paper)
