"""The macOS app bundle's description, and the disk image."""

import platform
import shutil
import subprocess
from pathlib import Path

from desktop import AUTHORS, DIST, VERSION, WORK
from timemachine.system.processes.frozen import COMMAND, NAME

BUNDLE = WORK / f"{NAME}.app"
COMMAND_LINE = BUNDLE / "Contents" / "MacOS" / COMMAND
NO_TOOL = "hdiutil, which is part of macOS, was not found. Add /usr/bin to PATH."
IDENTIFIER = "app.timemachine"

_PRIVATE_PLACES = (
    "DesktopFolder",
    "DocumentsFolder",
    "DownloadsFolder",
    "NetworkVolumes",
    "RemovableVolumes",
)
INFO = {
    "CFBundleName": NAME,
    "CFBundleDisplayName": NAME,
    "CFBundleVersion": VERSION,
    "CFBundleLocalizations": ["en", "de", "es"],
    "LSApplicationCategoryType": "public.app-category.utilities",
    "LSMinimumSystemVersion": "13.0",  # Qt's
    "NSHighResolutionCapable": True,
    "NSHumanReadableCopyright": AUTHORS,
    # What macOS says when it asks the user to let the app in.
    **{
        f"NS{place}UsageDescription": "To save snapshots of the folders that you chose, and to put files back."
        for place in _PRIVATE_PLACES
    },
}


def find_tool() -> str | None:
    return shutil.which("hdiutil")


def wrap() -> Path:
    """The app beside a link to Applications, to drag it onto."""
    contents = WORK / "image"
    subprocess.run(["ditto", BUNDLE, contents / BUNDLE.name], check=True)
    (contents / "Applications").symlink_to("/Applications")
    image = DIST / f"{COMMAND}-{VERSION}-{platform.machine()}.dmg"
    options = ["-volname", NAME, "-srcfolder", contents, "-fs", "HFS+", "-format", "ULMO", "-ov"]
    subprocess.run(["hdiutil", "create", *options, image], check=True)
    return image
