"""The window's language: Qt's own words and dates, and the menu that chooses it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu

from timemachine.service import settings
from timemachine.system import language
from timemachine.system.language import _
from timemachine.ui.session import Session


def apply_chosen_language(app: QCoreApplication) -> None:
    """Loads the chosen language for our messages, for Qt's own, and for dates."""
    language.reload()
    system, ours = QLocale.system(), QLocale(language.in_use())
    # Someone whose language we lack reads English, but keeps their own way of writing dates.
    lacks_theirs = language.in_use() == language.ENGLISH and language.chosen() == language.SYSTEM
    QLocale.setDefault(system if lacks_theirs or system.monthName(1) == ours.monthName(1) else ours)
    translator = app.findChild(QTranslator) or QTranslator(app)
    app.removeTranslator(translator)
    if translator.load(ours, "qtbase", "_", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
        app.installTranslator(translator)


def add_language_menu(parent: QMenu, session: Session, changed: Callable[[], object]) -> None:
    menu, chosen = parent.addMenu(_("Lan&guage")), language.chosen()
    group = QActionGroup(menu)

    def choose(code: str) -> None:
        session.write(
            lambda progress: settings.choose_language(code),
            lambda nothing: changed(),
            lambda error: session.report(_("That did not work."), error),
        )

    for code, name in {language.SYSTEM: _("As the &system"), **language.NAMES}.items():
        is_translation = code not in (language.SYSTEM, language.ENGLISH)
        text = _("{language} (machine-translated)").format(language=name) if is_translation else name
        action = group.addAction(menu.addAction(text, partial(choose, code)))
        action.setCheckable(True)
        action.setChecked(code == chosen)
