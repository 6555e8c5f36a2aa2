"""Settings as text, for `config` and the settings dialog: a folder's own, and the app's language."""

import re

from msgspec.structs import asdict, replace

from timemachine.errors import BadInput, StorageFailed
from timemachine.folder.skip_rules import is_valid_pattern
from timemachine.model import FolderSettings
from timemachine.service.events import commands
from timemachine.system import durable, files, language, places
from timemachine.system.display import printable
from timemachine.system.language import _

Value = bool | int | str | tuple[str, ...]

LARGEST_NUMBER = 1_000_000_000
_MAY_BE_ZERO = {"max_history_mb"}
_YES, _NO = {"true", "yes", "on", "1"}, {"false", "no", "off", "0"}


def values(settings: FolderSettings) -> dict[str, Value]:
    return asdict(settings)


def value_of(settings: FolderSettings, key: str) -> Value:
    known = values(settings)
    if key not in known:
        message = _("There is no setting named “{key}”. Choose one of: {keys}.")
        raise BadInput(message.format(key=printable(key), keys=", ".join((*known, *commands.KEYS))))
    return known[key]


def as_text(value: Value) -> str:
    if isinstance(value, str):
        return value
    return ",".join(value) if isinstance(value, tuple) else str(value).lower()


def with_text(settings: FolderSettings, key: str, text: str) -> FolderSettings:
    current, text = value_of(settings, key), text.strip()
    value: Value
    if isinstance(current, tuple):
        value = patterns(text.split(","))
    elif isinstance(current, bool):
        if text.lower() not in _YES | _NO:
            raise BadInput(_("{key} is on or off. Give “true” or “false”.").format(key=key))
        value = text.lower() in _YES
    else:
        least = 0 if key in _MAY_BE_ZERO else 1
        if not re.fullmatch("[0-9]{1,10}", text) or not least <= int(text) <= LARGEST_NUMBER:
            message = _("“{text}” cannot be used here. Give a whole number from {least} to {most}.")
            raise BadInput(message.format(text=printable(text), least=least, most=LARGEST_NUMBER))
        value = int(text)
    return replace(settings, **{key: value})


def patterns(texts: list[str]) -> tuple[str, ...]:
    found = tuple(dict.fromkeys(filter(None, map(str.strip, texts))))
    for pattern in found:
        if printable(pattern) != pattern or not is_valid_pattern(pattern):
            message = _(
                "“{pattern}” is not a pattern. Write a name such as *.iso, or a folder such as private/."
            )
            raise BadInput(message.format(pattern=printable(pattern)))
    return found


def choose_language(code: str) -> None:
    """Store the app's language: one of `language.NAMES`, or `language.SYSTEM`."""
    file = language.setting_file()
    try:
        places.make_private(file.parent)
        durable.write_atomically(file, f"{code}\n".encode())
    except OSError as error:
        message = _("The language could not be noted ({cause}). Check for free space, then try again.")
        raise StorageFailed(message.format(cause=files.explain(error))) from error
