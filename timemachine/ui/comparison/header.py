"""The pane's first row: stepping through the changes, how they are shown, and the host's own buttons."""

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QMenu, QSizePolicy, QWidget

from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.ui.comparison.change_bar import put_back_label
from timemachine.ui.comparison.view import View, margin
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import STRETCH, Button, ElidedLabel, fitting, row
from timemachine.ui.widgets.segmented import Segmented

SIDE_BY_SIDE, ONE_PAGE = 0, 1


class Header(QWidget):
    """Shows the state of a `View`. Controls that do not fit move into a menu."""

    stepped = Signal(int)
    find_requested = Signal()
    put_back_requested = Signal()
    one_page_chosen = Signal(bool)
    formatting_chosen = Signal(bool)

    def __init__(self, *, offers_find: bool) -> None:
        super().__init__()
        self._offers_find = offers_find
        self._view: View | None = None
        self._where = ""
        self.name = ElidedLabel(role="strong")
        self.counter = ElidedLabel(role="muted")
        self.previous = Button("", self._step_back, "compact", icon_name="up", name=_("Previous change"))
        self.next = Button("", self._step_on, "compact", icon_name="down", name=_("Next change"))
        self.put_back = Button("", self.put_back_requested.emit, "compact", icon_name="put-back")
        self.formatting = Button(_("Formatting"), role="compact-toggle", icon_name="check")
        self.formatting.setCheckable(True)
        self.formatting.setChecked(True)
        self.formatting.setAccessibleName(_("Show formatting changes"))
        self.formatting.setToolTip(_("Show formatting changes"))
        self.formatting.toggled.connect(self._choose_formatting)
        self.layouts = Segmented(_("How to compare"), _("Side by side"), _("One page"))
        self.layouts.chosen.connect(self._choose_layout)
        self.find_button = Button(
            "", self.find_requested.emit, "compact", icon_name="search", name=_("Find in this file")
        )
        self.overflow = Button(role="compact", icon_name="more", name=_("View"))
        self.overflow.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(self._fill_menu)
        self._row = row(
            *(self.name, self.previous, self.next, self.counter, STRETCH, self.put_back),
            *(self.formatting, self.layouts, self.find_button, self.overflow),
            spacing=6,
            margins=(margin(), 6, margin() - 4, 6),
        )
        self._row.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._row)
        self.name.hide()
        # The row keeps its height when the buttons come and go, and never forces the window wider.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._last: QWidget = self.overflow
        self._arranged_for: object = None
        theme().changed.connect(self._arrange)

    def add_widget(self, widget: QWidget) -> None:
        self._row.addWidget(widget)
        QWidget.setTabOrder(self._last, widget)
        self._last = widget
        self._arrange()

    def show_view(self, view: View | None) -> None:
        edit = view.current_edit() if view else None
        self._view, self._where = view, printable(edit.where) if edit else ""
        if view:
            self.layouts.blockSignals(True)
            self.layouts.choose(ONE_PAGE if view.is_one_page() else SIDE_BY_SIDE)
            self.layouts.blockSignals(False)
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def event(self, event: QEvent) -> bool:
        # The host shows, hides and renames its own buttons.
        if event.type() == QEvent.Type.LayoutRequest and self._arranged_for != self._row.sizeHint():
            self._arrange()
        return super().event(event)

    def _optional(self) -> dict[QWidget, bool]:
        """The controls that can move into the menu, in the order that they do, and whether each applies."""
        view = self._view
        return {
            self.formatting: view is not None and view.has_formatting_changes(),
            self.find_button: view is not None and view.searchable() and self._offers_find,
            self.layouts: view is not None and view.has_one_page(),
        }

    def _arrange(self) -> None:
        view = self._view
        number, count = view.position() if view else (0, 0)
        chosen = len(view.edits_to_put_back()) if view else 0
        for widget in (self.counter, self.previous, self.next):
            widget.setVisible(count > 0)
        self.put_back.setVisible(chosen > 1)
        self.put_back.set_label(put_back_label(chosen))
        self.setFixedHeight(self.layouts.sizeHint().height() + 12)
        wordings = self._counts(number, count) if count else [""]
        brief = wordings[-1]
        self.counter.setAccessibleName(wordings[0])

        optional = self._optional()
        widths = {each: each.sizeHint().width() + self._row.spacing() for each in (*optional, self.overflow)}
        items = (self._row.itemAt(index) for index in range(self._row.count()))
        others = [each for item in items if item and (each := item.widget()) and not each.isHidden()]
        room = self.width() - 2 * margin() - self.counter.fontMetrics().horizontalAdvance(brief)
        room -= sum(
            min(each.sizeHint().width(), theme().px(140 if each is self.name else 400)) + self._row.spacing()
            for each in others
            if each not in widths and each is not self.counter
        )
        shown = [widget for widget, applies in optional.items() if applies]
        while sum(widths[each] for each in shown) > room and shown not in ([], [self.overflow]):
            shown = [each for each in shown[1:] if each is not self.overflow] + [self.overflow]
        for each in widths:
            each.setVisible(each in shown)
        spare = room - sum(widths[each] for each in shown)
        spare += self.counter.fontMetrics().horizontalAdvance(brief)
        self.counter.setText(fitting(wordings, self.counter.font(), spare - 2 * self._row.spacing()))
        self._row.invalidate()
        self._arranged_for = self._row.sizeHint()

    def _counts(self, number: int, count: int) -> list[str]:
        parts = {
            "number": self.locale().toString(number),
            "count": self.locale().toString(count),
            "where": self._where,
        }
        placed = [_("Change {number} of {count}, in “{where}”")] if self._where else []
        return [
            each.format(**parts)
            for each in (*placed, _("Change {number} of {count}"), _("{number} of {count}"))
        ]

    def _fill_menu(self) -> None:
        menu = self.overflow.menu()
        menu.clear()
        for control, applies in self._optional().items():
            if applies and control.isHidden():
                for button in self.layouts.buttons if control is self.layouts else [control]:
                    assert isinstance(button, Button)
                    action = menu.addAction(button.accessibleName() or button.text(), button.click)
                    action.setCheckable(button.isCheckable())
                    action.setChecked(button.isChecked())
                menu.addSeparator()

    def _step_back(self) -> None:
        self.stepped.emit(-1)

    def _step_on(self) -> None:
        self.stepped.emit(1)

    def _choose_layout(self, choice: int) -> None:
        self.one_page_chosen.emit(choice == ONE_PAGE)

    def _choose_formatting(self, shown: bool) -> None:
        self.formatting.set_icon("check" if shown else "minus")
        self.formatting_chosen.emit(shown)
