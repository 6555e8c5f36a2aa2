"""A desktop notification where there is no tray to show it from, as on stock GNOME."""

import html
import shutil
import subprocess
import sys

from timemachine.system.log import record_failure

_APP = "Folder Time Machine"
_SERVICE = "org.freedesktop.Notifications"
_PATIENCE_SECONDS = 5


def notify(title: str, text: str) -> bool:
    """Shows a notification, and says whether the desktop took it. May wait for a few seconds."""
    command = _command(title, html.escape(text, quote=False))  # the text is markup, and the title is not
    if command is None:
        return False
    try:
        subprocess.run(command, check=True, capture_output=True, timeout=_PATIENCE_SECONDS)
    except (OSError, subprocess.SubprocessError) as error:
        record_failure("A notification could not be shown", error)
        return False
    return True


def _command(title: str, text: str) -> list[str] | None:
    if sys.platform in ("win32", "darwin"):  # they always have a tray
        return None
    if program := shutil.which("notify-send"):
        return [program, f"--app-name={_APP}", "--", title, text.replace("\\", "\\\\")]
    if program := shutil.which("gdbus"):
        where = ["--session", "--dest", _SERVICE, "--object-path", "/org/freedesktop/Notifications"]
        arguments = [_quoted(_APP), "0", "''", _quoted(title), _quoted(text), "[]", "{}", "int32 -1"]
        return [program, "call", *where, "--method", f"{_SERVICE}.Notify", *arguments]
    return None


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
