"""PyInstaller's recipe. It supplies Analysis, PYZ, EXE, COLLECT and BUNDLE."""

import sys
from pathlib import Path

from PyInstaller.utils.hooks import copy_metadata

sys.path.insert(0, str(Path(SPECPATH).parent))

from desktop import PROJECT, RECIPES, VERSION, WORK, contents, licences, macos, windows
from timemachine.system.desktop import app_icon
from timemachine.system.processes.frozen import COMMAND, NAME

found = Analysis(
    [str(RECIPES / "start.py")],
    pathex=[str(PROJECT)],
    datas=[(str(PROJECT / "resources"), "timemachine/resources"), *copy_metadata("timemachine")],
    hiddenimports=contents.hidden_modules(),
    runtime_hooks=[str(RECIPES / "hook_first.py")],
    excludes=contents.UNUSED_MODULES,
    # Modules as plain files: the app runs all day, and an archive replaced by an upgrade could not be read on.
    noarchive=True,
)
files = contents.trim([*found.binaries, *found.datas])
files += licences.collect([*files, *found.pure, *found.scripts], WORK / "licences")
modules = PYZ(found.pure)


def program(name, **options):
    first = [("before_pyinstaller", str(RECIPES / "before_pyinstaller.py"), "PYSOURCE")]
    # A fixed seed gives the same marks in a comparison every time.
    python_options = [("hash_seed=0", None, "OPTION")]
    return EXE(
        first, modules, found.scripts, python_options, name=name, exclude_binaries=True, upx=False, **options
    )


if sys.platform == "win32":
    icon = str(app_icon.write(windows.ICON))
    programs = [
        program(name, console=name == COMMAND, icon=icon, version=windows.version_resource(name))
        for name in (NAME, COMMAND)
    ]
else:
    programs = [program(COMMAND, console=sys.platform != "darwin")]
bundle = COLLECT(*programs, files, name=COMMAND, upx=False)

if sys.platform == "darwin":
    BUNDLE(
        bundle,
        name=macos.BUNDLE.name,
        icon=str(app_icon.write(WORK / "app.icns")),
        bundle_identifier=macos.IDENTIFIER,
        version=VERSION,
        info_plist=macos.INFO,
    )
