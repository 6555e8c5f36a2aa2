#!/usr/bin/env python3
"""Builds the desktop app for this system into `dist`: a .deb, a Windows installer or a macOS disk image.

Needs only Python and the system's packaging tool; docs/building.md has the rest.
"""

import subprocess
import sys

from run import PROJECT, install_system_packages, make_environment, program

ENVIRONMENT = PROJECT / "build" / "environment"

if __name__ == "__main__":
    # An environment of its own, so that no development tool can end up in the app.
    make_environment(ENVIRONMENT, "requirements.txt", "requirements-build.txt")
    if sys.platform == "linux":  # to try the window, and to learn which packages the .deb depends on
        install_system_packages()
    command = [program("python", ENVIRONMENT), "-m", "desktop", *sys.argv[1:]]
    sys.exit(subprocess.call(command, cwd=PROJECT / "packaging"))
