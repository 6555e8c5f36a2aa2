"""Telling the files that the desktop would run from those that it would open."""

import os
from pathlib import Path

# The same on every system, since Wine or an interpreter may be set up to run another system's.
_ENDINGS = """
    appref-ms application appx bat chm cmd com cpl diagcab exe gadget hta inf jse lnk msc msi msix msp mst pif ps1
    psm1 reg scf scr sct settingcontent-ms url vb vbe vbs ws wsc wsf wsh xll
    ahk au3 jar jnlp js php pl py pyc pyw pyz pyzw rb tcl
    appimage bash bin csh desktop fish ksh run sh zsh
    applescript command fileloc inetloc pkg scpt terminal tool
"""
_PACKAGES = {
    ".app",
    ".action",
    ".prefpane",
    ".saver",
    ".scptd",
    ".workflow",
    ".mpkg",
}  # macOS runs these folders
_FILES = {f".{ending}" for ending in _ENDINGS.split()}


def is_program(path: Path) -> bool:
    name = path.name.rstrip(". ").lower()  # Windows drops those
    ending = name[name.rindex(".") :] if "." in name else ""
    if ending in _PACKAGES:
        return True
    if os.path.isdir(path):
        return False
    if not ending:  # with one, the permission says little: on some drives every file has it
        return os.name == "posix" and os.access(path, os.X_OK)
    return ending in _FILES or ending in os.environ.get("PATHEXT", "").lower().split(";")
