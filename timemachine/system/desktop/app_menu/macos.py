"""The menu entry on macOS: a small app whose program is a shell script."""

import os
import plistlib
import shlex
import shutil
from pathlib import Path

from timemachine.system import durable


class Launcher:
    """An app bundle in the user's own Applications folder."""

    def __init__(self, name: str) -> None:
        self.path = Path.home() / "Applications" / f"{name}.app"
        self.script = self.path / "Contents/MacOS/start"

    def write(self, arguments: list[str]) -> None:
        from timemachine.system.desktop import app_icon

        info = {
            "CFBundleExecutable": self.script.name,
            "CFBundleIconFile": "app.icns",
            "CFBundleIdentifier": "app.timemachine.launcher",
            "CFBundlePackageType": "APPL",
            # A script names no processor, so macOS would ask for Rosetta.
            "LSArchitecturePriority": ["arm64", "x86_64"],
        }
        contents = self.path / "Contents"
        for folder in (self.script.parent, contents / "Resources"):
            folder.mkdir(parents=True, exist_ok=True)
        app_icon.write(contents / "Resources/app.icns")
        durable.write_atomically(contents / "Info.plist", plistlib.dumps(info))
        durable.write_atomically(self.script, _script(arguments))
        self.script.chmod(0o755)

    def starts(self, arguments: list[str]) -> bool:
        return self.script.read_bytes() == _script(arguments)

    def remove(self) -> None:
        if self.path.exists():
            shutil.rmtree(self.path)


def _script(arguments: list[str]) -> bytes:
    return os.fsencode(f"#!/bin/sh\nexec {shlex.join(arguments)}\n")
