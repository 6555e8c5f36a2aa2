"""The Windows installer, from installer.nsi."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from PIL import Image

from desktop import AUTHORS, DIST, RECIPES, VERSION, WORK
from timemachine.system.desktop import app_icon
from timemachine.system.processes.frozen import COMMAND, NAME

BUNDLE = WORK / COMMAND
COMMAND_LINE = BUNDLE / f"{COMMAND}.exe"
ICON = WORK / "app.ico"
NO_TOOL = "makensis was not found. Install NSIS 3."


def version_resource(program: str) -> object:
    """Gives Task Manager, the list of start-up apps and notifications the app's name."""
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*(int(part) for part in re.findall(r"\d+", VERSION)[:3]), 0)
    facts = {
        "ProductName": NAME,
        "FileDescription": NAME,
        "ProductVersion": VERSION,
        "FileVersion": VERSION,
        "CompanyName": AUTHORS,
        "OriginalFilename": f"{program}.exe",
    }
    table = info.StringTable("040904B0", [info.StringStruct(*fact) for fact in facts.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x0409, 0x04B0])])  # English, in Unicode
    return info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), language])


def find_tool() -> str | None:
    usual = Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS")  # its installer leaves PATH alone
    return shutil.which("makensis") or shutil.which("makensis", path=usual)


def wrap() -> Path:
    installer = DIST / f"{COMMAND}-{VERSION}-setup.exe"
    values = {"NAME": NAME, "COMMAND": COMMAND, "VERSION": VERSION, "AUTHORS": AUTHORS}
    values |= {"BUNDLE": BUNDLE, "ICON": ICON, "PANEL": _side_panel(), "INSTALLER": installer}
    definitions = [f"-D{name}={value}" for name, value in values.items()]
    options = ["-V2", "-WX", "-INPUTCHARSET", "UTF8"]
    subprocess.run([find_tool(), *options, *definitions, RECIPES / "installer.nsi"], check=True)
    return installer


def _side_panel() -> Path:
    """The picture beside the installer's first and last pages, in the size that NSIS expects."""
    panel, icon = Image.new("RGB", (164, 314), "#e3eafc"), app_icon.draw(104)
    panel.paste(icon, (30, 40), icon)
    panel.save(file := WORK / "panel.bmp")
    return file
