"""The menu entry on Windows: a shortcut, made and read through the shell's own COM object."""

import ctypes
import errno
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import UUID

assert sys.platform == "win32"

from timemachine.system import places, store_python
from timemachine.system.language import _

_SHELL_LINK, _I_SHELL_LINK, _I_PERSIST_FILE = (
    UUID(f"{number:08x}-0000-0000-c000-000000000046").bytes_le for number in (0x21401, 0x214F9, 0x10B)
)
# The methods' places in their interfaces.
_QUERY, _RELEASE = 0, 2
_GET_PATH, _GET_ARGUMENTS, _SET_ARGUMENTS, _SET_ICON, _SET_PATH = 3, 10, 11, 17, 20
_LOAD, _SAVE = 5, 6
_APARTMENT, _IN_PROCESS = 2, 1


class Shortcut:
    """A file among the programs of the user's own Start menu."""

    def __init__(self, name: str) -> None:
        self.path = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs", f"{name}.lnk")

    def write(self, arguments: list[str]) -> None:
        from timemachine.system.desktop import app_icon

        icon = app_icon.write(places.make_private(places.data_folder()) / "app.ico")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with _shell_link() as (link, file):
            _call(link, _SET_PATH, arguments[0])
            _call(link, _SET_ARGUMENTS, subprocess.list2cmdline(arguments[1:]))
            _call(link, _SET_ICON, str(icon), 0)
            _call(file, _SAVE, str(self.path), 1)
        if store_python.is_private(self.path):
            self.remove()
            raise OSError(errno.EPERM, _("Python from the Microsoft Store may not add to it"))

    def starts(self, arguments: list[str]) -> bool:
        if not self.path.exists():
            return False
        program, rest = ctypes.create_unicode_buffer(4096), ctypes.create_unicode_buffer(4096)
        with _shell_link() as (link, file):
            _call(file, _LOAD, str(self.path), 0)
            _call(link, _GET_PATH, program, len(program), None, 0)
            _call(link, _GET_ARGUMENTS, rest, len(rest))
        return (Path(program.value), rest.value) == (
            Path(arguments[0]),
            subprocess.list2cmdline(arguments[1:]),
        )

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


@contextmanager
def _shell_link() -> Iterator[tuple[ctypes.c_void_p, ctypes.c_void_p]]:
    """An empty shortcut, as an IShellLinkW and as an IPersistFile."""
    ole, link, file = ctypes.OleDLL("ole32"), ctypes.c_void_p(), ctypes.c_void_p()
    ole.CoUninitialize.restype = None
    with ExitStack() as afterwards:
        ole.CoInitializeEx(None, _APARTMENT)
        afterwards.callback(ole.CoUninitialize)
        ole.CoCreateInstance(_SHELL_LINK, None, _IN_PROCESS, _I_SHELL_LINK, ctypes.byref(link))
        afterwards.callback(_call, link, _RELEASE)
        _call(link, _QUERY, _I_PERSIST_FILE, ctypes.byref(file))
        afterwards.callback(_call, file, _RELEASE)
        yield link, file


def _call(interface: ctypes.c_void_p, method: int, *arguments: object) -> None:
    """Calls a COM method. A failure raises OSError."""
    methods = ctypes.cast(interface, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
    function = ctypes.WINFUNCTYPE(ctypes.HRESULT)(methods[method])
    function.argtypes = [ctypes.c_void_p] * (
        1 + len(arguments)
    )  # takes texts, buffers and small numbers alike
    function(interface, *arguments)
