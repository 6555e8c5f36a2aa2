"""One file's comparison: its name, the two versions, any notes, and the view that suits its kind."""

from importlib import import_module

from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from timemachine.compare.values import Comparison, Kind, Pairing, PictureComparison, Status
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.ui.comparison.find_bar import FindBar
from timemachine.ui.comparison.header import Header
from timemachine.ui.comparison.notes import Notes
from timemachine.ui.comparison.size_and_date import SizeAndDateView
from timemachine.ui.comparison.strip import VersionStrip
from timemachine.ui.comparison.versions import VersionInfo, Versions
from timemachine.ui.comparison.view import Offers, Spot, View
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import EmptyState, column

__all__ = ["ComparisonPane", "Offers", "Spot", "VersionInfo"]

_VIEW_MODULES = ("text.typeset", "text.view", "table.view", "picture.view")
_BETWEEN_LOADS_MS = 50
# A result that comes sooner than this replaces the last one directly, with no "Comparing…" between.
_LOADING_DELAY_MS = 200
# In a narrower pane, two columns would each have only a few words to a line.
_NARROWEST_FOR_TWO = 760


class ComparisonPane(QWidget):
    """Shows one file's comparison, with its header, find bar and notes.

    It reads no files and starts no jobs: it shows what it is given, and asks for the rest through signals.
    """

    open_requested = Signal(object)  # 0 for before, 1 for after
    copy_requested = Signal(object)
    restore_requested = Signal(object)
    reveal_requested = Signal(object)
    drag_requested = Signal(object)
    put_back_requested = Signal(object)  # a list of Edit
    history_requested = Signal(object)  # a Spot
    pages_requested = Signal(object)  # a Pairing from Comparison.pages; answer with `show_pages`

    def __init__(self, *, bare: bool = False) -> None:
        """A `bare` pane is a preview for a dialog: it offers nothing on a change, and has no find button."""
        super().__init__()
        self._offers = Offers(copy=not bare)
        self._one_page: bool | None = None  # None: as the width allows
        self._name = ""
        self.view: View | None = None
        self._versions = Versions(None, VersionInfo("", "", 0, ""))
        self._comparison: Comparison | None = None
        self._view_made_from: object = None
        self._loading_delay = QTimer(self, singleShot=True, interval=_LOADING_DELAY_MS)
        self._loading_delay.timeout.connect(self._show_waiting)
        self._views_to_load = list(_VIEW_MODULES)

        self.header = Header(offers_find=not bare)
        self.header.stepped.connect(self._step)
        self.header.find_requested.connect(self.open_find)
        self.header.put_back_requested.connect(self.put_back)
        self.header.one_page_chosen.connect(self.set_one_page)
        self.header.formatting_chosen.connect(self._apply_choices)
        self.find_bar = FindBar()
        self.strip = VersionStrip()
        self.strip.open_requested.connect(self.open_requested)
        self.strip.copy_requested.connect(self.copy_requested)
        self.strip.restore_requested.connect(self.restore_requested)
        self.strip.reveal_requested.connect(self.reveal_requested)
        self.strip.drag_requested.connect(self.drag_requested)
        self.notes = Notes()
        self.message = EmptyState()
        self._body = QStackedWidget()
        self._body.addWidget(self.message)
        self._body.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        layout = column(self.header, self.find_bar, self.strip, self.notes, spacing=0)
        layout.addWidget(self._body, 1)
        self.setLayout(layout)
        theme().changed.connect(self._apply_choices)
        self.show_empty("")

    def add_header_widget(self, widget: QWidget) -> None:
        """Adds one of the host's own buttons at the end of the first row."""
        self.header.add_widget(widget)

    def show_name(self, shown: bool) -> None:
        """Whether the first row names the file, for a host that does not."""
        self.header.name.setVisible(shown)
        self._update_header()

    def offer(self, offers: Offers) -> None:
        """Sets the controls that stand on each change, for this comparison and later ones."""
        self._offers = offers
        self._apply_choices()

    def set_one_page(self, one_page: bool | None) -> None:
        """Chooses between one column and two. None leaves it to the pane's width."""
        self._one_page = one_page
        self._apply_choices()

    def show_versions(self, before: VersionInfo | None, after: VersionInfo) -> None:
        """Renames the two versions, or changes what they offer, and leaves the view as it is."""
        self._versions = Versions(before, after)
        self.strip.show_versions(self._versions)

    def show_loading(self, name: str, before: VersionInfo | None, after: VersionInfo) -> None:
        """Shows the header for a comparison that is on its way. With no `before`, one version is shown alone."""
        if self.header.isHidden():
            self.message.say("")
        self._comparison = None
        self._name = name
        self.header.name.setText(printable(name))
        self.setAccessibleName(_("Comparison of {name}").format(name=printable(name)))
        self.show_versions(before, after)
        self.header.show()
        self.strip.show()
        if not self._loading_delay.isActive():
            self._loading_delay.start()
        QTimer.singleShot(_BETWEEN_LOADS_MS, self, self._load_a_view)

    def show_comparison(self, comparison: Comparison) -> None:
        self._loading_delay.stop()
        self._comparison = comparison
        self.setAccessibleDescription(" ".join([comparison.summary, *comparison.notes]).strip())
        self.notes.say(comparison.notes, warning=comparison.status is not Status.OK)
        # A refresh that brings nothing new must not lose the reader's place.
        made_from = self._what_the_view_shows(comparison)
        if made_from != self._view_made_from:
            self._set_view(self._make_view(comparison))
            self._view_made_from = made_from
        elif self.view:
            self.view.ask_for_pages_again()

    def show_pages(self, pairing: Pairing, pictures: PictureComparison) -> None:
        """The answer to `pages_requested`. With no pictures in it, the page is said not to be drawable."""
        if self.view:
            self.view.show_pages(pairing, pictures)

    def show_message(self, title: str, hint: str = "") -> None:
        self._loading_delay.stop()
        self._comparison = self._view_made_from = None
        self.setAccessibleDescription(f"{title} {hint}".strip())
        self.message.say(title, hint)
        self.notes.say([])
        self._set_view(None)

    def show_empty(self, title: str, hint: str = "") -> None:
        self.show_message(title, hint)
        self.setAccessibleName(_("Comparison"))
        self.find_bar.dismiss()
        self.header.hide()
        self.strip.hide()

    def comparison(self) -> Comparison | None:
        return self._comparison

    def next_change(self) -> None:
        self._step(1)

    def previous_change(self) -> None:
        self._step(-1)

    def put_back(self) -> None:
        """Asks for the selected changes, or else the current one, to be put back."""
        if self.view and self._comparison:
            self.view.put_back()

    def open_find(self) -> None:
        if self.view and self.view.searchable():
            self.find_bar.open()

    def copy_old_text(self) -> None:
        if self.view and self._comparison:
            self.view.copy_old_text()

    def minimumSizeHint(self) -> QSize:
        return QSize(360, 200)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.notes.limit_height(self.height() * 3 // 10)
        self._apply_choices()

    def _step(self, direction: int) -> None:
        if self.view and self._comparison:
            self.view.step(direction)

    def _apply_choices(self) -> None:
        if view := self.view:
            was_one_page = view.is_one_page()
            view.set_one_page(self._wants_one_page())
            if view.is_one_page() != was_one_page and self.find_bar.isVisible():
                self.find_bar.attach(view)  # its matches were places in the other layout
            view.show_formatting_changes(self.header.formatting.isChecked())
            view.offer(self._offers)
        self._update_header()

    def _wants_one_page(self) -> bool:
        return self.width() < theme().px(_NARROWEST_FOR_TWO) if self._one_page is None else self._one_page

    def _what_the_view_shows(self, comparison: Comparison) -> object:
        versions = self._versions
        # Words and cells are all in the comparison. For anything else, only size and date tell files apart.
        self_contained = comparison.sheets or (comparison.text and not comparison.pages)
        files = [
            versions.absence(side) if self_contained else (versions[side].size, versions[side].modified)
            for side in versions.sides
        ]
        return self._name, files, comparison

    def _request_pages(self, pairing: Pairing) -> None:
        # While the next file loads, the view still belongs to the last one.
        if self._comparison:
            self.pages_requested.emit(pairing)

    def _request_put_back(self, changes: list[int]) -> None:
        if self._comparison:
            self.put_back_requested.emit([self._comparison.edits[index] for index in changes])

    def _request_history(self, spot: Spot) -> None:
        if self._comparison:
            self.history_requested.emit(spot)

    def _load_a_view(self) -> None:
        """Imports the views one at a time while the first comparison is computed, to avoid a long pause."""
        if self._views_to_load:
            import_module(f"timemachine.ui.comparison.{self._views_to_load.pop(0)}")
            QTimer.singleShot(_BETWEEN_LOADS_MS, self, self._load_a_view)

    def _make_view(self, comparison: Comparison) -> View:
        """Creates the view that suits a comparison.

        The views are imported late, so that the window opens sooner.
        """
        if comparison.pages:
            from timemachine.ui.comparison.pdf import PdfView

            view = PdfView(comparison, self._versions)
            view.pages.pages_requested.connect(self._request_pages)
            return view
        if comparison.sheets:
            from timemachine.ui.comparison.table.view import TableView

            return TableView(
                comparison.sheets, self._versions, comparison.edits, one_page=self._wants_one_page()
            )
        if comparison.picture and (comparison.picture.before or comparison.picture.after):
            from timemachine.ui.comparison.picture.view import PictureView

            return PictureView(comparison.picture, self._versions)
        if comparison.text:
            from timemachine.ui.comparison.text.view import TextView

            return TextView(
                comparison.text,
                self._versions,
                comparison.edits,
                spacious=comparison.kind is not Kind.TEXT,
                one_page=self._wants_one_page(),
            )
        return SizeAndDateView(self._versions)

    def _set_view(self, view: View | None) -> None:
        old, self.view = self.view, view
        had_focus = old is not None and old.isAncestorOf(self.window().focusWidget() or self)
        if view:
            self._apply_choices()
            view.state_changed.connect(self._update_header)
            view.put_back_requested.connect(self._request_put_back)
            view.history_requested.connect(self._request_history)
            self._body.addWidget(view)
        self._body.setCurrentWidget(view or self.message)
        if old:
            self._body.removeWidget(old)
            old.deleteLater()
        if view and had_focus:
            view.setFocus()
        self.find_bar.attach(view)
        if view and not view.searchable():
            self.find_bar.dismiss()
        self._update_header()

    def _show_waiting(self) -> None:
        self.show_message("", _("Comparing…") if self._versions.before else _("Opening…"))

    def _update_header(self) -> None:
        self.header.show_view(self.view)
        self.strip.set_one_page(self.view is not None and self.view.is_one_page())
