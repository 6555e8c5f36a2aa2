"""Choosing the app's language."""

from timemachine.errors import StorageFailed
from timemachine.system import durable, files, language, places
from timemachine.system.language import _


def choose(code: str) -> None:
    """One of `language.NAMES`, or `language.SYSTEM`."""
    file = language.setting_file()
    try:
        places.make_private(file.parent)
        durable.write_atomically(file, f"{code}\n".encode())
    except OSError as error:
        message = _("The language could not be noted ({cause}). Check for free space, then try again.")
        raise StorageFailed(message.format(cause=files.explain(error))) from error
