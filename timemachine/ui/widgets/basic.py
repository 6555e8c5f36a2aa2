"""Small widgets that show whatever they are given as plain text: a file may be named `<b>R&D.txt`."""

import html
from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QFont, QFontMetrics, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMenu,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyleOptionButton,
    QStylePainter,
    QVBoxLayout,
    QWidget,
)

from timemachine.system.language import _
from timemachine.ui.style.icons import icon
from timemachine.ui.style.theme import theme


def no_mnemonic(text: str) -> str:
    return text.replace("&", "&&")


def plain_tooltip(text: str) -> str:
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def set_tooltip(widget: QWidget, text: str) -> None:
    """Shows any text as a tooltip. A screen reader gets the text too, and would otherwise read the markup."""
    if widget.toolTip() != plain_tooltip(text):
        widget.setToolTip(plain_tooltip(text))
        widget.setAccessibleDescription(text)


def set_role(widget: QWidget, role: str) -> None:
    """Choose one of the variants in `resources/style.qss`."""
    if widget.property("role") == role:
        return
    widget.setProperty("role", role)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


class Label(QLabel):
    """A label that never reads its text as markup. `role` picks its variant in the style sheet."""

    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False, centred: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        if centred:
            self.setAlignment(Qt.AlignmentFlag.AlignCenter)


class ElidedLabel(Label):
    """A one-line label that shortens its text with an ellipsis when there is no room."""

    def minimumSizeHint(self) -> QSize:
        natural = super().minimumSizeHint()
        return QSize(min(natural.width(), 40), natural.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width() + 1)
        set_tooltip(self, "" if shown == self.text() else self.text())
        QPainter(self).drawText(area, self.alignment(), shown)


class FittingLabel(ElidedLabel):
    """A label that takes the room that is left, and shows the first of its wordings that fits there."""

    def __init__(self, role: str = "") -> None:
        super().__init__(role=role)
        self._wordings: Sequence[str] = ("",)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def say(self, *wordings: str) -> None:
        """The fullest comes first."""
        self._wordings = wordings or ("",)
        self.setAccessibleName(self._wordings[0])
        self.setText(fitting(self._wordings, self.font(), self.contentsRect().width()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.say(*self._wordings)


def fitting(wordings: Sequence[str], font: QFont, width: int) -> str:
    """The first wording that fits, or else the last."""
    metrics = QFontMetrics(font)
    return next((each for each in wordings if metrics.horizontalAdvance(each) < width), wordings[-1])


class Button(QPushButton):
    """A push button with plain text. With only an icon, `name` is what the tooltip and a screen reader say."""

    def __init__(
        self,
        text: str = "",
        on_click: Callable[[], object] | None = None,
        role: str = "",
        *,
        icon_name: str = "",
        name: str = "",
    ) -> None:
        super().__init__(no_mnemonic(text))
        self.setProperty("role", role)
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._icon_name = icon_name
        if name:
            self.setAccessibleName(name)
            set_tooltip(self, name)
        if on_click:
            self.clicked.connect(lambda: on_click())
        if icon_name:
            self._tint_icon()
            theme().changed.connect(self._tint_icon)

    def set_label(self, text: str) -> None:
        had_text = bool(self.text())
        self.setText(no_mnemonic(text))
        if self._icon_name and had_text != bool(text):
            self._tint_icon()

    def set_icon(self, name: str) -> None:
        """Replaces the icon of a button that was made with one."""
        self._icon_name = name
        self._tint_icon()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Otherwise Enter on a dialog's Cancel would press its default button.
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def _tint_icon(self) -> None:
        colours = theme().colours
        by_role = {"primary": colours.on_primary, "quiet": colours.muted}
        by_role |= dict.fromkeys(("link", "small-link", "put-back"), colours.accent_text)
        self.setIcon(icon(self._icon_name, by_role.get(self.property("role"), colours.text)))
        self.setIconSize(
            QSize(theme().px(18 if self.text() else 14), theme().px(14))
        )  # Qt leaves almost no gap


class ElidedButton(Button):
    """A button that shortens its text with an ellipsis when there is no room."""

    def __init__(self, text: str = "", role: str = "", *, icon_name: str = "") -> None:
        super().__init__(text, role=role, icon_name=icon_name)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def minimumSizeHint(self) -> QSize:
        return QSize(40, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionButton()
        self.initStyleOption(option)
        if (lacking := self.sizeHint().width() - self.width()) > 0:
            room = self.fontMetrics().horizontalAdvance(self.text()) - lacking
            option.text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, room)
        set_tooltip(self, self.text() if lacking > 0 else "")
        QStylePainter(self).drawControl(QStyle.ControlElement.CE_PushButton, option)


class SearchField(QLineEdit):
    """A text field that Escape, or its cross, empties.

    The cross is our own, because Qt takes a tenth of a second to find one in the desktop's icon theme.
    """

    def __init__(self, name: str) -> None:
        super().__init__(placeholderText=name)
        self.setAccessibleName(name)
        self._cross = QAction(_("Done"), self, visible=False)
        self._cross.triggered.connect(self.clear)
        self.addAction(self._cross, QLineEdit.ActionPosition.TrailingPosition)
        self.textChanged.connect(self._offer_cross)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.clear() if event.key() == Qt.Key.Key_Escape and self.text() else super().keyPressEvent(event)

    def _offer_cross(self, text: str) -> None:
        self._cross.setIcon(icon("close", theme().colours.muted))
        self._cross.setVisible(bool(text))


def frame(role: str, layout: QBoxLayout | None = None) -> QFrame:
    result = QFrame()
    result.setProperty("role", role)
    if layout is not None:
        result.setLayout(layout)
    return result


STRETCH = None
Item = QWidget | QBoxLayout | int | None
Margins = tuple[int, int, int, int]


def row(*items: Item, spacing: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    """Items side by side. A number is a gap, and STRETCH takes the spare room."""
    return _fill(QHBoxLayout(), items, spacing, margins)


def column(*items: Item, spacing: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _fill(QVBoxLayout(), items, spacing, margins)


def _fill(layout: QBoxLayout, items: tuple[Item, ...], spacing: int, margins: Margins) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, int):
            layout.addSpacing(item)
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout


class EmptyState(QWidget):
    """A centred title and hint, for a view that has nothing to show."""

    def __init__(self, title: str = "", hint: str = "") -> None:
        super().__init__()
        self.title = Label(title, "heading", wrap=True, centred=True)
        self.hint = Label(hint, "muted", wrap=True, centred=True)
        self.setLayout(column(STRETCH, self.title, self.hint, STRETCH, spacing=6, margins=(28, 12, 28, 12)))

    def say(self, title: str, hint: str = "") -> None:
        self.title.setText(title)
        self.hint.setText(hint)


class MenuButton(ElidedButton):
    """A button with an arrow after its text, which opens the menu `choices`, or else calls `opens`."""

    def __init__(self, text: str = "", role: str = "", *, opens: Callable[[], object] | None = None) -> None:
        super().__init__(text, role=role, icon_name="chevron-down")
        self.choices = QMenu(self)
        self.clicked.connect(lambda: (opens or self._pop_up)())
        # The icon follows the text only in the opposite direction of writing.
        opposite = Qt.LayoutDirection.LeftToRight if self.isRightToLeft() else Qt.LayoutDirection.RightToLeft
        self.choices.setLayoutDirection(self.layoutDirection())
        self.setLayoutDirection(opposite)

    def _pop_up(self) -> None:
        """Opens under the button, and leftwards where it would otherwise hang out of the window."""
        place, window = self.mapToGlobal(self.rect().bottomLeft()), self.window().geometry()
        if place.x() + (width := self.choices.sizeHint().width()) > window.right():
            place.setX(max(window.left(), place.x() + self.width() - width))
        self.choices.popup(place)
