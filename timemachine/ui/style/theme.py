"""Colours and type: light, dark or high contrast as the system asks, at the user's text size."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontInfo, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from timemachine.ui.style.stylesheet import stylesheet


@dataclass(frozen=True)
class Colours:
    """The named colours of one theme.

    Each `*_text` has a contrast of 4.5:1 or better on `surface` and on its own `*_wash`, and `text` on
    everything.
    """

    dark: bool
    surface: str
    panel: str
    line: str
    control_line: str
    text: str
    muted: str
    hover: str
    selected: str
    primary: str
    primary_hover: str
    on_primary: str
    accent_text: str
    accent_wash: str
    added_text: str
    added_wash: str
    added_mark: str
    removed_text: str
    removed_wash: str
    removed_mark: str
    warning_text: str
    warning_wash: str
    moved_text: str
    moved_wash: str
    format_text: str
    format_wash: str
    neutral_wash: str
    good: str
    star: str
    bar: str
    lanes: tuple[str, ...]


LIGHT = Colours(
    dark=False,
    surface="#ffffff",
    panel="#f4f5f9",
    line="#e1e4ec",
    control_line="#c9cedb",
    text="#1d2330",
    muted="#5a6377",
    hover="#f0f3fa",
    selected="#e4ebfc",
    primary="#2d5bd0",
    primary_hover="#244cb3",
    on_primary="#ffffff",
    accent_text="#2853c2",
    accent_wash="#e4ebfc",
    added_text="#11602f",
    added_wash="#e9f8ee",
    added_mark="#ace6be",
    removed_text="#96211c",
    removed_wash="#fdeeec",
    removed_mark="#f9c3bd",
    warning_text="#7d5200",
    warning_wash="#fdf1d6",
    moved_text="#0a6473",
    moved_wash="#e3f4f7",
    format_text="#6d35b5",
    format_wash="#f2ebfc",
    neutral_wash="#e9ebf1",
    good="#1f9650",
    star="#d98e0b",
    bar="#a9bdec",
    lanes=("#2d5bd0", "#7d3fc9", "#0b7268", "#b02f78", "#96520a"),
)

DARK = Colours(
    dark=True,
    surface="#1b1e26",
    panel="#14161c",
    line="#2e3340",
    control_line="#474e60",
    text="#e9ebf1",
    muted="#a3abbd",
    hover="#242833",
    selected="#27334f",
    primary="#3b68dc",
    primary_hover="#325cc9",
    on_primary="#ffffff",
    accent_text="#93b3ff",
    accent_wash="#27334f",
    added_text="#97e6b1",
    added_wash="#1b2f25",
    added_mark="#205335",
    removed_text="#ffb8b0",
    removed_wash="#352225",
    removed_mark="#6b2b2b",
    warning_text="#f3cb74",
    warning_wash="#382f1a",
    moved_text="#7fd8e6",
    moved_wash="#193139",
    format_text="#cdaefb",
    format_wash="#2e2642",
    neutral_wash="#2c303c",
    good="#43c276",
    star="#e5a023",
    bar="#44588a",
    lanes=("#7da2ff", "#c19bfa", "#4fd0c0", "#f58cc4", "#f0b264"),
)

ZOOM_STEPS = (0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)
_SMALLEST_POINT_SIZE = 10.0
_PLAIN_FALLBACK_FAMILIES = {"DejaVu Sans", "Bitstream Vera Sans", "Sans Serif"}


def high_contrast(colours: Colours) -> Colours:
    ink, paper = ("#ffffff", "#000000") if colours.dark else ("#000000", "#ffffff")
    return replace(colours, surface=paper, panel=paper, text=ink, muted=ink, line=ink, control_line=ink)


class Theme(QObject):
    """The current colours, fonts and zoom.

    A widget that paints itself reads them then, and repaints on `changed`.
    """

    changed = Signal()
    _is_building = False

    def __init__(self) -> None:
        super().__init__()
        self.colours = LIGHT
        self.zoom = 1.0
        self.appearance = "system"  # or "light", or "dark"
        self._base_font = _system_font()
        self._font_scale = max(1.0, QFontInfo(self._base_font).pixelSize() / 14)
        hints = QGuiApplication.styleHints()
        hints.colorSchemeChanged.connect(self.apply)
        if hasattr(hints, "accessibility"):
            hints.accessibility().contrastPreferenceChanged.connect(self.apply)

    def font(self, scale: float = 1.0, *, bold: bool = False, code: bool = False) -> QFont:
        font = (
            QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont) if code else QFont(self._base_font)
        )
        font.setPointSizeF(self._base_font.pointSizeF() * self.zoom * scale)
        font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        return font

    def px(self, length: float) -> int:
        """Scales a length in pixels by the text size."""
        return round(length * self.zoom * self._font_scale)

    def configure(self, *, appearance: str | None = None, zoom: float | None = None) -> None:
        self.appearance = appearance or self.appearance
        self.zoom = zoom or self.zoom
        self.apply()

    @classmethod
    @contextmanager
    def building(cls) -> Iterator[None]:
        """Delays the style sheet while widgets are built.

        Qt would restyle each whenever an ancestor got a parent.
        """
        cls._is_building = True
        try:
            yield
        finally:
            cls._is_building = False
        theme().apply()

    def apply(self) -> None:
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        hints = app.styleHints()
        system_is_dark = hints.colorScheme() == Qt.ColorScheme.Dark
        dark = system_is_dark if self.appearance == "system" else self.appearance == "dark"
        self.colours = DARK if dark else LIGHT
        if hasattr(hints, "accessibility") and (
            hints.accessibility().contrastPreference() == Qt.ContrastPreference.HighContrast
        ):
            self.colours = high_contrast(self.colours)
        app.setPalette(_palette(self.colours))
        app.setFont(self.font())
        sheet = stylesheet(vars(self.colours), self.font().pointSizeF(), QFontInfo(self.font()).family())
        if not self._is_building and sheet != app.styleSheet():
            app.setStyleSheet(sheet)
        self.changed.emit()


@cache
def theme() -> Theme:
    """The app's one `Theme`, created on first use."""
    QApplication.setStyle("Fusion")
    created = Theme()
    created.apply()
    return created


def _system_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
    # A desktop that chose no font gets a very wide fallback; a better one is often installed beside it.
    if font.family() in _PLAIN_FALLBACK_FAMILIES:
        font.setFamilies(["Inter", "Noto Sans", font.family()])
    font.setPointSizeF(max(font.pointSizeF(), _SMALLEST_POINT_SIZE))
    return font


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.panel), QColor(colours.surface))
    for roles, colour in (
        ((role.Window, role.Base, role.Button, role.ToolTipBase), colours.surface),
        ((role.AlternateBase,), colours.panel),
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), colours.text),
        ((role.PlaceholderText,), colours.muted),
        ((role.Highlight, role.Accent), colours.primary),
        ((role.HighlightedText,), colours.on_primary),
        ((role.Link,), colours.accent_text),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.muted))
    return palette
