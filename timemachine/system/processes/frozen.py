"""What differs in a desktop build, where PyInstaller has bundled Python with the app."""

import os
import sys
import sysconfig
from pathlib import Path

NAME = "Folder Time Machine"
COMMAND = "timemachine"


def is_frozen() -> bool:
    return getattr(sys, "frozen", False)


def own_command(*, windowed: bool = False) -> list[str]:
    """Starts this installation. On Windows, only the windowed program opens no console, and it cannot print."""
    program = Path(sys.executable)
    if is_frozen():
        if sys.platform == "win32":
            program = program.with_stem(NAME if windowed else COMMAND)
        return [str(program)]
    if sys.platform == "win32":
        wanted = program.with_stem("pythonw" if windowed else "python")
        program = wanted if wanted.exists() else program
    # -P: nothing in the current directory, which is the user's, may be imported.
    return [str(program), "-P", "-m", "timemachine"]


def desktop_command(flag: str) -> list[str]:
    """Starts this installation from the desktop, which will not have TIMEMACHINE_HOME, so that follows the flag."""
    home = os.environ.get("TIMEMACHINE_HOME")
    return [*own_command(windowed=True), flag, *([os.path.abspath(home)] if home else [])]


def restore_environment(at_start: dict[str, str]) -> None:
    """Takes back PyInstaller's changes, so that no program that we start loads our libraries for its own.

    Linux's loader has read LD_LIBRARY_PATH by now, so this process still finds them.
    """
    # With its _PYI_ notes, our own worker would take the search path for set already.
    users = {name: value for name, value in at_start.items() if not name.startswith("_PYI_")}
    if sys.platform == "linux":  # changed before Python started
        users.pop("LD_LIBRARY_PATH", None)
        if "LD_LIBRARY_PATH_ORIG" in users:
            users["LD_LIBRARY_PATH"] = users.pop("LD_LIBRARY_PATH_ORIG")
    for name in os.environ.keys() - users.keys():
        del os.environ[name]
    os.environ.update(users.items() - os.environ.items())


def keep_libraries_private(bundle: str) -> None:
    """On Windows, trades the search path that children inherit for one that they do not."""
    if sys.platform == "win32":
        import ctypes

        os.add_dll_directory(bundle)
        ctypes.windll.kernel32.SetDllDirectoryW(None)


def import_path() -> str:
    """The PYTHONPATH by which a worker finds this very package. Relative entries could name the user's folder."""
    entries = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if os.path.isabs(entry)]
    root = Path(__file__).resolve().parents[3]
    if root != Path(sysconfig.get_path("purelib")).resolve():
        entries.insert(0, str(root))
    return os.pathsep.join(entries)
