"""The Debian package."""

import shutil
import subprocess
from pathlib import Path

from desktop import AUTHORS, DIST, PROJECT, SUMMARY, VERSION, WORK
from timemachine.system.desktop import app_icon
from timemachine.system.processes.frozen import COMMAND, NAME

BUNDLE = WORK / COMMAND
COMMAND_LINE = BUNDLE / COMMAND
NO_TOOL = "dpkg-shlibdeps was not found. On Debian or Ubuntu, install dpkg-dev."
_HOME = f"usr/lib/{COMMAND}"
# Qt does without this plug-in where GTK is missing, so its libraries are no dependency.
_OPTIONAL = "libqgtk3.so"

# The German and Spanish are machine-translated.
_MENU_ENTRY = f"""\
[Desktop Entry]
Type=Application
Name={NAME}
Comment={SUMMARY}
Comment[de]=Zu jeder früheren Version eines Ordners zurückkehren
Comment[es]=Vuelve a cualquier versión anterior de una carpeta
Keywords=history;versions;snapshot;restore;undo;backup;
Exec={COMMAND}
Icon={COMMAND}
Terminal=false
Categories=Utility;Archiving;Qt;
StartupWMClass={COMMAND}
"""

# The format demands an address, and the project has none.
_CONTROL = f"""\
Package: {COMMAND}
Version: {VERSION}
Architecture: {{architecture}}
Maintainer: {AUTHORS} <{COMMAND}@example.invalid>
Installed-Size: {{kilobytes}}
Depends: {{libraries}}, hicolor-icon-theme, xdg-utils
Recommends: libnotify-bin | libglib2.0-bin
Suggests: git, libgtk-3-0
Section: utils
Priority: optional
Description: {SUMMARY[0].lower()}{SUMMARY[1:]}
 {NAME} watches the folders that you choose, saves a snapshot
 whenever something changes, shows what changed side by side, and puts
 things back. Removing it keeps every history.
"""

_BEFORE_REMOVAL = f"""\
#!/bin/sh
# The app runs in the background, and cannot carry on without its files. It ends in good order on TERM.
set -e
if [ "$1" = remove ]; then
    start-stop-daemon --stop --quiet --oknodo --retry TERM/60 --exec /{_HOME}/{COMMAND} ||
        echo "{NAME} is still busy. Quit it when it has finished." >&2
fi
"""


def find_tool() -> str | None:
    return shutil.which("dpkg-shlibdeps")


def wrap() -> Path:
    root = WORK / "debian" / COMMAND  # where dpkg-shlibdeps expects a package's own libraries
    shutil.copytree(BUNDLE, root / _HOME, symlinks=True)
    # Python's own libraries may carry four times their size in debugging data.
    python = [*root.glob(f"{_HOME}/_internal/libpython*"), *root.rglob("lib-dynload/*.so")]
    subprocess.run(["strip", "--strip-unneeded", *python], check=True)
    _place(root, f"usr/bin/{COMMAND}").symlink_to(f"../lib/{COMMAND}/{COMMAND}")
    _place(root, f"usr/share/applications/{COMMAND}.desktop").write_text(_MENU_ENTRY, encoding="utf-8")
    theme = root / "usr/share/icons/hicolor"
    shutil.copyfile(app_icon.DRAWING, _place(theme, f"scalable/apps/{COMMAND}.svg"))
    for size in app_icon.SIZES:
        app_icon.draw(size).save(_place(theme, f"{size}x{size}/apps/{COMMAND}.png"))
    documents = root / "usr/share/doc" / COMMAND
    _place(documents, "licences").symlink_to(f"../../../lib/{COMMAND}/_internal/licences")
    others = f"\nThe parts that come with it are listed in /usr/share/doc/{COMMAND}/licences/README.txt.\n"
    (documents / "copyright").write_text((PROJECT / "LICENSE").read_text(encoding="utf-8") + others, "utf-8")

    files = [path for path in root.rglob("*") if path.is_file() and not path.is_symlink()]
    removal = _place(root, "DEBIAN/prerm")
    removal.write_text(_BEFORE_REMOVAL, encoding="utf-8")
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    control = _CONTROL.format(
        architecture=architecture,
        kilobytes=sum(file.stat().st_size // 1024 + 1 for file in files),
        libraries=_system_libraries(root, files),
    )
    (root / "DEBIAN/control").write_text(control, encoding="utf-8")
    for path in (root, *root.rglob("*")):  # whatever the builder's umask
        if not path.is_symlink():
            path.chmod(0o755 if path.is_dir() or path in (removal, root / _HOME / COMMAND) else 0o644)
    package = DIST / f"{COMMAND}_{VERSION}_{architecture}.deb"
    subprocess.run(["dpkg-deb", "--root-owner-group", "-Zxz", "--build", root, package], check=True)
    return package


def _place(root: Path, name: str) -> Path:
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    return root / name


def _system_libraries(root: Path, files: list[Path]) -> str:
    """The packages, and their oldest versions, that have what the bundle's programs and libraries link to."""
    binaries = [file for file in files if file.name != _OPTIONAL and _is_binary(file)]
    (root.parent / "control").write_text(f"Source: {COMMAND}\n\nPackage: {COMMAND}\nArchitecture: any\n")
    own = sorted({f"-l{file.parent}" for file in binaries})
    answer = subprocess.run(
        ["dpkg-shlibdeps", "-O", "--warnings=0", *own, *binaries], cwd=WORK, capture_output=True, text=True
    )
    # It only warns of a missing library whose name has no version.
    if answer.returncode or "cannot find library" in answer.stderr:
        raise SystemExit(f"{answer.stderr}Install the packages that have these libraries, then build again.")
    return answer.stdout.strip().removeprefix("shlibs:Depends=")


def _is_binary(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"
