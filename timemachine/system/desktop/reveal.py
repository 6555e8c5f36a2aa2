"""Showing a file, selected, in the file manager."""

import shutil
import subprocess
import sys
from pathlib import Path

from timemachine.system.log import record_failure

_SERVICE = "org.freedesktop.FileManager1"
_PATIENCE_SECONDS = 10


def reveal(path: Path) -> bool:
    """Says whether a file manager took the request. May wait for a few seconds."""
    if sys.platform == "win32":
        return _reveal_in_explorer(path)
    if (command := _command(path)) is None:
        return False
    try:
        subprocess.run(command, check=True, capture_output=True, timeout=_PATIENCE_SECONDS)
    except (OSError, subprocess.SubprocessError) as error:
        record_failure("The file manager could not select a file", error)
        return False
    return True


def _command(path: Path) -> list[str] | None:
    if sys.platform == "darwin":
        return ["/usr/bin/open", "-R", str(path)]
    place, method = "/" + _SERVICE.replace(".", "/"), f"{_SERVICE}.ShowItems"
    if program := shutil.which("dbus-send"):  # a URI has no comma or quote that either program would misread
        items = f"array:string:{path.as_uri()}"
        return [program, "--session", "--print-reply", f"--dest={_SERVICE}", place, method, items, "string:"]
    if program := shutil.which("gdbus"):
        where = ["--session", "--dest", _SERVICE, "--object-path", place]
        return [program, "call", *where, "--method", method, f"['{path.as_uri()}']", "''"]
    return None


if sys.platform == "win32":
    import ctypes

    def _reveal_in_explorer(path: Path) -> bool:
        shell, ole = ctypes.WinDLL("shell32"), ctypes.WinDLL("ole32")
        shell.ILCreateFromPathW.restype = ctypes.c_void_p
        is_started = ole.CoInitializeEx(None, 2) >= 0  # COINIT_APARTMENTTHREADED
        item = ctypes.c_void_p(shell.ILCreateFromPathW(str(path)))
        try:
            return bool(item) and shell.SHOpenFolderAndSelectItems(item, 0, None, 0) == 0
        finally:
            shell.ILFree(item)
            if is_started:
                ole.CoUninitialize()
