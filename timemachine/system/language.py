"""Translation. Every layer words messages for the user, so this is gettext rather than Qt's `tr`."""

import gettext
import os
import re
import string
import sys
from functools import cache
from pathlib import Path

from timemachine.system import places
from timemachine.system.resources import resource

SYSTEM = "system"
ENGLISH = "en"
NAMES = {ENGLISH: "English", "de": "Deutsch", "es": "Español"}
_DECIMAL_COMMA = {"de", "es"}


def _(message: str) -> str:
    return _with_local_numbers(_catalogue().gettext(message))


def ngettext(singular: str, plural: str, count: int) -> str:
    return _with_local_numbers(_catalogue().ngettext(singular, plural, count))


def local_number(english: str) -> str:
    """“1,234.5” as the language in use writes it."""
    return english.translate(str.maketrans(",.", ".,")) if in_use() in _DECIMAL_COMMA else english


def setting_file() -> Path:
    """The file that holds the chosen language. It is apart from the settings, whose errors need a language."""
    return places.config_folder() / "language"


def chosen() -> str:
    try:
        code = setting_file().read_text("ascii").strip()
    except (OSError, ValueError):  # only a preference
        return SYSTEM
    return code if code in NAMES else SYSTEM


@cache
def in_use() -> str:
    """The code of the language in use. It is fixed until `reload`, so that one window never mixes two languages."""
    preferred = (re.split("[-_.@]", name)[0].lower() for name in (chosen(), *_system_languages()))
    return next((code for code in preferred if code in NAMES), ENGLISH)


def reload() -> None:
    in_use.cache_clear()
    _catalogue.cache_clear()


@cache
def _catalogue() -> gettext.NullTranslations:
    if in_use() == ENGLISH:
        return gettext.NullTranslations()
    return gettext.translation("timemachine", resource("translations"), [in_use()])


def _system_languages() -> list[str]:
    if named := next(filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))), ""):
        return named.split(":")
    if sys.platform == "win32":
        import ctypes
        import locale

        return [locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")]
    if sys.platform == "darwin":  # an app that the Finder starts has none of the variables
        import plistlib

        try:
            preferences = (Path.home() / "Library/Preferences/.GlobalPreferences.plist").read_bytes()
            return list(plistlib.loads(preferences).get("AppleLanguages", ()))
        except (OSError, ValueError):
            return []
    else:
        return []


class _LocalNumbers(string.Formatter):
    def format_field(self, value: object, format_spec: str) -> str:
        text = format(value, format_spec)
        return local_number(text) if format_spec == "," else text


class _MessageWithNumbers(str):
    """A message whose `{n:,}` takes the language's own separator."""

    def format(self, *values: object, **named: object) -> str:
        return _LocalNumbers().vformat(self, values, named)


def _with_local_numbers(message: str) -> str:
    return _MessageWithNumbers(message) if ":,}" in message and in_use() != ENGLISH else message
