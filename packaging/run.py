#!/usr/bin/env python3
"""Sets up everything that Folder Time Machine needs in `.venv`, then runs it. Needs only Python.

python packaging/run.py              open the window
python packaging/run.py COMMAND ...  any `timemachine` command, such as `demo` or `status`
python packaging/run.py test ...     the tests, except the slow ones; further arguments go to pytest
python packaging/run.py test --slow  only the slow tests, such as the whole fault sweep
python packaging/run.py lint         ruff, mypy and import-linter
python packaging/run.py pins         check that the pins resolve for every supported Python and system
python packaging/run.py screenshots  take the pictures of the guide and the README again
python packaging/run.py translations bring the translations in step with the source
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pythons

PROJECT = Path(__file__).resolve().parent.parent
ENVIRONMENT = PROJECT / ".venv"
DEVELOPER_TOOLS = {
    "pins": ["packaging/check_pins.py"],
    "screenshots": ["-m", "tests.screenshots"],
    "translations": ["packaging/translations.py"],
}

# What Qt loads on Linux, and the Debian or Ubuntu package that has it.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libwayland-cursor.so.0": "libwayland-cursor0",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}


def main(arguments: list[str]) -> int:
    task = arguments[0] if arguments else "window"
    is_for_developers = task in ("test", "lint", *DEVELOPER_TOOLS)
    make_environment(ENVIRONMENT, "requirements-dev.txt" if is_for_developers else "requirements.txt")
    if sys.platform == "linux" and task in ("window", "demo", "test", "screenshots"):
        install_system_packages()
    if task == "test":
        # Many tests start the app, which would compile itself each time where Python may not cache.
        subprocess.call([program("python"), "-m", "compileall", "-q", "timemachine"], cwd=PROJECT)
        is_slow, cores = "--slow" in arguments, os.cpu_count() or 1
        processes = min(cores if is_slow else 2 * cores, 4)  # ordinary tests wait for a third of their time
        options = ["-n", str(processes), "-m", "slow" if is_slow else "not slow"]
        options += [each for each in arguments[1:] if each != "--slow"]
        return subprocess.call([program("python"), "-m", "pytest", *options], cwd=PROJECT)
    if task in DEVELOPER_TOOLS:
        return subprocess.call([program("python"), *DEVELOPER_TOOLS[task], *arguments[1:]], cwd=PROJECT)
    if task == "lint":
        checks = [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["lint-imports"]]
        checks += [["mypy", "--strict", "--platform", system] for system in ("linux", "win32", "darwin")]
        return max(subprocess.call([program(name), *rest], cwd=PROJECT) != 0 for name, *rest in checks)
    # The windowed program has no console, so on Windows it outlives the terminal.
    is_windowed = os.name == "nt" and arguments in ([], ["demo"])
    command = [program("timemachine-window" if is_windowed else "timemachine"), *arguments]
    if os.name == "posix":  # so that signals reach the app itself
        os.execv(command[0], command)
    return subprocess.call(command)


def program(name: str, environment: Path = ENVIRONMENT) -> str:
    # Before Python 3.12, `shutil.which` adds no ending to a path.
    return str(environment / (f"Scripts/{name}.exe" if sys.platform == "win32" else f"bin/{name}"))


def make_environment(environment: Path, *pin_files: str) -> None:
    pins = [PROJECT / "packaging" / name for name in pin_files]
    recipe = b"".join(each.read_bytes() for each in (*pins, PROJECT / "pyproject.toml"))
    done = environment / f"{pins[-1].stem}.done"
    fingerprint = hashlib.sha256(recipe + os.fsencode(PROJECT)).hexdigest()
    python = program("python", environment)
    usable = shutil.which(python) and shutil.which(program("pip", environment))
    if usable and done.exists() and done.read_text() == fingerprint:
        return
    say("Setting up. The first time, this takes a minute or two.")
    if not usable:
        step(
            [suitable_python(), "-m", "venv", "--clear", str(environment)],
            "On Debian or Ubuntu, install python3-venv",
        )
    install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    step(
        [*install, "--only-binary=:all:", *(f"--requirement={each}" for each in pins)],
        "Check the network connection",
    )
    step([*install, "--no-deps", "--editable", str(PROJECT)], "Check the network connection")
    done.write_text(fingerprint)


def suitable_python() -> str:
    objection = pythons.objection_to_this()
    if objection is None:
        return sys.executable
    if other := pythons.find_suitable():
        say(f"This Python does not suit, so {other} is used.")
        return other
    sys.exit(f"{objection}, then run this again.")


def install_system_packages() -> None:
    missing = {library: package for library, package in QT_LIBRARIES.items() if not loads(library)}
    if not any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]")):
        missing["a font"] = "fonts-dejavu-core"
    if not missing:
        return
    as_root = [] if os.geteuid() == 0 else ["sudo"] if sys.stdin.isatty() else ["sudo", "--non-interactive"]
    install = ["apt-get", "install", "--yes", "--quiet", "--no-install-recommends", *missing.values()]
    if shutil.which("apt-get") and (not as_root or shutil.which("sudo")):
        say(f"Installing what the window needs: {' '.join(missing.values())}")
        subprocess.call([*as_root, "apt-get", "update", "--quiet"], stdout=sys.stderr)
        if (
            subprocess.call([*as_root, "env", "DEBIAN_FRONTEND=noninteractive", *install], stdout=sys.stderr)
            == 0
        ):
            return
    # Carrying on: a Wayland desktop, and the tests, do without the X11 libraries.
    say(f"The window may not open without {', '.join(missing)}. Install them; on Debian or Ubuntu:")
    say(f"  sudo apt-get install {' '.join(missing.values())}")


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def step(command: list[str], advice: str) -> None:
    if subprocess.call(command, stdout=sys.stderr) != 0:
        sys.exit(f"Setting up failed; the cause is above. {advice}, then run this again.")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
