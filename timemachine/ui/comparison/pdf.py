"""A PDF, compared by its words or by how its pages look."""

import re
from collections.abc import Iterator

from PySide6.QtWidgets import QStackedWidget

from timemachine.compare.values import Comparison, Edit, Pairing, PictureComparison
from timemachine.system.language import _
from timemachine.ui.comparison.controls import ChipGroup, Toolbar
from timemachine.ui.comparison.picture.pages import PagesView
from timemachine.ui.comparison.picture.view import mode_choice
from timemachine.ui.comparison.text.selection import has_words
from timemachine.ui.comparison.text.view import TextView
from timemachine.ui.comparison.versions import Versions
from timemachine.ui.comparison.view import Match, View
from timemachine.ui.widgets.basic import column

TEXT, PAGES = 0, 1


class PdfView(View):
    """The view of a PDF, which switches between a `TextView` of its words and a `PagesView` of its pages."""

    def __init__(self, comparison: Comparison, versions: Versions) -> None:
        super().__init__()
        words = comparison.text
        self.text = TextView(words, versions, comparison.edits) if words and has_words(words) else None
        self.pages = PagesView(comparison.pages, versions)
        self.switch = ChipGroup(_("What to compare"), _("Text"), _("Pages"))
        self.modes = mode_choice(self.pages.canvas)
        self._comparable = not versions.alone and not any(map(versions.absence, versions.sides))
        self._shown: View = self.pages
        self._stack = QStackedWidget()
        for view in filter(None, (self.text, self.pages)):
            self._stack.addWidget(view)
            view.state_changed.connect(self.state_changed)
        toolbar = Toolbar(self.switch, self.modes)
        self.setLayout(column(toolbar, self._stack, spacing=0))
        self.switch.setVisible(self.text is not None)
        toolbar.setVisible(self.text is not None or self._comparable)
        # With no changed words, as in a scan, whatever did change can only be seen on the pages.
        first = TEXT if self.text and self.text.change_count() and self._comparable else PAGES
        self.switch.choose(first)
        self.switch.chosen.connect(self._show)
        self._show(first)

    def change_count(self) -> int:
        return self._shown.change_count()

    def current_change(self) -> int:
        return self._shown.current_change()

    def current_edit(self) -> Edit | None:
        return self._shown.current_edit()

    def go_to_change(self, index: int) -> None:
        self._shown.go_to_change(index)

    def step(self, direction: int) -> None:
        self._shown.step(direction)

    def copy_old_text(self) -> None:
        self._shown.copy_old_text()

    def has_one_page(self) -> bool:
        return self._shown.has_one_page()

    def is_one_page(self) -> bool:
        return self._shown.is_one_page()

    def set_one_page(self, one_page: bool) -> None:
        if self.text:
            self.text.set_one_page(one_page)

    def searchable(self) -> bool:
        return self.text is not None

    def search(self, pattern: re.Pattern[str]) -> Iterator[list[Match]]:
        return self.text.search(pattern) if self.text else iter(())

    def highlight(self, pattern: re.Pattern[str] | None) -> None:
        if self.text:
            self.text.highlight(pattern)

    def show_match(self, match: Match) -> None:
        if self.text:
            self.switch.choose(TEXT)
            self.text.show_match(match)

    def show_pages(self, pairing: Pairing, pictures: PictureComparison) -> None:
        self.pages.show_pages(pairing, pictures)

    def ask_for_pages_again(self) -> None:
        self.pages.ask_again()

    def _show(self, choice: int) -> None:
        self._shown = self.text if self.text and choice == TEXT else self.pages
        self._stack.setCurrentWidget(self._shown)
        self.modes.setVisible(self._comparable and self._shown is self.pages)
        self.setFocusProxy(self._shown)
        self.state_changed.emit()
