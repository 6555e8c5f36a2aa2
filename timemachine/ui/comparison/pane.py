"""One file's comparison: its name, the two versions, any notes, and the view that suits its kind."""

from importlib import import_module

from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from timemachine.compare.values import Comparison, Kind, Pairing, PictureComparison, Status
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.ui.comparison.find_bar import FindBar
from timemachine.ui.comparison.notes import Notes
from timemachine.ui.comparison.size_and_date import SizeAndDateView
from timemachine.ui.comparison.strip import VersionStrip
from timemachine.ui.comparison.versions import VersionInfo, Versions
from timemachine.ui.comparison.view import View, margin
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import Button, ElidedLabel, EmptyState, Label, column, row

__all__ = ["ComparisonPane", "VersionInfo"]

_VIEW_MODULES = ("text.typeset", "text.view", "table.view", "picture.view")
_BETWEEN_LOADS_MS = 50
# A result that comes sooner than this replaces the last one directly, with no "Comparing…" between.
_LOADING_DELAY_MS = 200


class ComparisonPane(QWidget):
    """Shows one file's comparison, with its header, find bar and notes.

    It reads no files and starts no jobs: it shows what it is given, and asks for the rest through signals.
    """

    open_requested = Signal(object)  # 0 for before, 1 for after
    copy_requested = Signal(object)
    restore_requested = Signal(object)
    pages_requested = Signal(object)  # a Pairing from Comparison.pages; answer with `show_pages`

    def __init__(self) -> None:
        super().__init__()
        self.view: View | None = None
        self._versions = Versions(None, VersionInfo("", "", 0, ""))
        self._comparison: Comparison | None = None
        self._view_made_from: object = None
        self._loading_delay = QTimer(self, singleShot=True, interval=_LOADING_DELAY_MS)
        self._loading_delay.timeout.connect(self._show_waiting)
        self._views_to_load = list(_VIEW_MODULES)

        self._build_header()
        self.find_bar = FindBar()
        self.strip = VersionStrip()
        self.strip.open_requested.connect(self.open_requested)
        self.strip.copy_requested.connect(self.copy_requested)
        self.strip.restore_requested.connect(self.restore_requested)
        self.notes = Notes()
        self.message = EmptyState()
        self._body = QStackedWidget()
        self._body.addWidget(self.message)
        self._body.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        layout = column(self._header, self.find_bar, self.strip, self.notes, spacing=0)
        layout.addWidget(self._body, 1)
        self.setLayout(layout)
        theme().changed.connect(self._update_header)
        self.show_empty("")

    def _build_header(self) -> None:
        self.name = ElidedLabel(role="strong")
        self.counter = Label(role="small")
        self.previous_button = Button(
            "", self.previous_change, "compact", icon_name="up", name=_("Previous change")
        )
        self.next_button = Button("", self.next_change, "compact", icon_name="down", name=_("Next change"))
        self.find_button = Button(
            "", self.open_find, "compact", icon_name="search", name=_("Find in this file")
        )
        self._header_row = row(
            *(self.name, self.counter, self.previous_button, self.next_button, self.find_button),
            spacing=6,
            margins=(margin(), 7, margin(), 7),
        )
        self._header_row.setStretch(0, 1)
        self._header = QWidget()
        self._header.setLayout(self._header_row)
        # The row keeps its height when the buttons come and go, and never forces the window wider.
        self._header.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._last_in_header: QWidget = self.find_button

    def add_header_widget(self, widget: QWidget) -> None:
        self._header_row.addWidget(widget)
        QWidget.setTabOrder(self._last_in_header, widget)
        self._last_in_header = widget
        self._update_header()

    def show_loading(self, name: str, before: VersionInfo | None, after: VersionInfo) -> None:
        """Shows the header for a comparison that is on its way. With no `before`, one version is shown alone."""
        if self._header.isHidden():
            self.message.say("")
        self._versions = Versions(before, after)
        self._comparison = None
        self.name.setText(printable(name))
        self.setAccessibleName(_("Comparison of {name}").format(name=printable(name)))
        self.strip.show_versions(self._versions)
        self._header.show()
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
        self._header.hide()
        self.strip.hide()

    def comparison(self) -> Comparison | None:
        return self._comparison

    def next_change(self) -> None:
        if self.view and self._comparison:
            self.view.step(1)

    def previous_change(self) -> None:
        if self.view and self._comparison:
            self.view.step(-1)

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
        self._update_header()

    def _what_the_view_shows(self, comparison: Comparison) -> object:
        versions = self._versions
        # Words and cells are all in the comparison. For anything else, only size and date tell files apart.
        self_contained = comparison.sheets or (comparison.text and not comparison.pages)
        files = [
            versions.absence(side) if self_contained else (versions[side].size, versions[side].modified)
            for side in versions.sides
        ]
        return self.name.text(), files, comparison

    def _request_pages(self, pairing: Pairing) -> None:
        # While the next file loads, the view still belongs to the last one.
        if self._comparison:
            self.pages_requested.emit(pairing)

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

            return TableView(comparison.sheets, self._versions)
        if comparison.picture and (comparison.picture.before or comparison.picture.after):
            from timemachine.ui.comparison.picture.view import PictureView

            return PictureView(comparison.picture, self._versions)
        if comparison.text:
            from timemachine.ui.comparison.text.view import TextView

            return TextView(comparison.text, self._versions, spacious=comparison.kind is not Kind.TEXT)
        return SizeAndDateView(self._versions)

    def _set_view(self, view: View | None) -> None:
        old, self.view = self.view, view
        had_focus = old is not None and old.isAncestorOf(self.window().focusWidget() or self)
        if view:
            view.state_changed.connect(self._update_header)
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
        count = self.view.change_count() if self.view else 0
        for widget in (self.counter, self.previous_button, self.next_button):
            widget.setVisible(count > 0)
        self.find_button.setVisible(self.view is not None and self.view.searchable())
        self.name.setMinimumHeight(self.find_button.sizeHint().height())
        if self.view and count:
            numbers = {
                "number": self.locale().toString(self.view.current_change() + 1),
                "count": self.locale().toString(count),
            }
            in_full = _("Change {number} of {count}").format(**numbers)
            roomy = self.width() >= theme().px(520)
            self.counter.setText(in_full if roomy else _("{number} of {count}").format(**numbers))
            self.counter.setAccessibleName(in_full)
