"""Bundles the app, tries the bundle, and wraps it as this system installs programs."""

import argparse
import shutil
import subprocess
import sys

from desktop import DIST, RECIPES, WORK, linux, macos, windows
from desktop.trial import try_out


def main() -> None:
    parser = argparse.ArgumentParser("packaging/build.py", description=__doc__)
    parser.add_argument("--bundle-only", action="store_true", help="stop before making the installer")
    bundle_only = parser.parse_args().bundle_only
    system = {"linux": linux, "win32": windows, "darwin": macos}.get(sys.platform)
    if not system:
        sys.exit(f"There is no desktop build for {sys.platform}. Use packaging/run.py instead.")
    if not bundle_only and not system.find_tool():
        sys.exit(f"{system.NO_TOOL} With --bundle-only, the app is built without its installer.")
    if WORK.exists():
        shutil.rmtree(WORK)
    places = [f"--distpath={WORK}", f"--workpath={WORK / 'pyinstaller'}"]
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--log-level=WARN", *places, RECIPES / "app.spec"], check=True
    )
    try_out(system.COMMAND_LINE)
    if bundle_only:
        print(f"Built {system.BUNDLE}")
        return
    DIST.mkdir(exist_ok=True)
    installer = system.wrap()
    print(f"Built {installer} ({installer.stat().st_size / 1e6:.0f} MB)")


try:
    main()
except subprocess.CalledProcessError as error:
    sys.exit(f"The build failed; the cause is above. The step was: {' '.join(map(str, error.cmd))}")
