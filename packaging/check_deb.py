#!/usr/bin/env python3
"""Installs the .deb in a new minimal Debian with no Python, and does the main job there in a real window.

Run it as root. It needs debootstrap, xvfb, openbox, xdotool, xclip, imagemagick and procps.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

TOOLS = ("debootstrap", "unshare", "Xvfb", "openbox", "xdotool", "xclip", "import", "ps")
HOME = "/home/user"
PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
OWN_LIBRARIES = f"{HOME}/lib"
PATIENCE_SECONDS = 90


def word_file(file: Path, text: str) -> None:
    schemas = "http://schemas.openxmlformats.org"
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types">'
        f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
        "_rels/.rels": f'<Relationships xmlns="{schemas}/package/2006/relationships"><Relationship Id="r1" '
        f'Type="{schemas}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
        "</Relationships>",
        "word/document.xml": f'<document xmlns="{schemas}/wordprocessingml/2006/main">'
        f"<body><p><r><t>{text}</t></r></p></body></document>",
    }
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


class Computer:
    """The new system, its one user, and a screen."""

    def __init__(self, root: Path, display: str, pictures: Path) -> None:
        self.root, self.home, self._pictures = root, root / HOME[1:], pictures
        self._display, self._steps = display, 0
        os.environ["DISPLAY"] = display

    def as_root(self, script: str) -> str:
        environment = {"PATH": PATH, "DEBIAN_FRONTEND": "noninteractive"}
        command = [shutil.which("chroot"), self.root, "sh", "-ec", script]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{done.stdout}{done.stderr}FAILED: {script}")
        return done.stdout

    def start(self, *command: str, **options: object) -> subprocess.Popen:
        environment = {"HOME": HOME, "PATH": PATH, "LANG": "C.UTF-8", "DISPLAY": self._display}
        environment["LD_LIBRARY_PATH"] = OWN_LIBRARIES
        enter = [shutil.which("chroot"), "--userspec=user:user", self.root, "env", f"--chdir={HOME}"]
        return subprocess.Popen([*enter, *command], env=environment, **options)

    def ask(self, *arguments: str) -> dict:
        command = self.start("timemachine", *arguments, "--json", stdout=subprocess.PIPE)
        return json.loads(command.communicate()[0])

    def snapshots(self) -> list[dict]:
        return self.ask("-C", "Trip", "log").get("snapshots", [])

    def is_watching(self) -> bool:
        return [each["watching"] for each in self.ask("status")["folders"]] == [True]

    def wait(self, what: str, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (is_met := condition()) and time.monotonic() < deadline:
            time.sleep(0.3)
        self._steps += 1
        picture = self._pictures / f"{self._steps:02}.png"
        subprocess.run(["import", "-window", "root", picture], check=True)
        if not is_met:
            sys.exit(f"FAILED: {what}. The screen is in {picture}")
        print(f"{self._steps:2} {what}", flush=True)


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def press(*keys: str) -> None:
    subprocess.run(["xdotool", "key", "--delay", "300", *keys], check=True)


def front_window() -> str:
    return output_of("xdotool", "getactivewindow", "getwindowname")


def copied_old_text() -> str:
    press("ctrl+shift+c")
    return output_of("timeout", "5", "xclip", "-out", "-selection", "clipboard")


def is_running(flag: str) -> bool:
    return flag in output_of("ps", "-eo", "args")


def launched_by(entry: Path) -> list[str]:
    return shlex.split(entry.read_text().partition("\nExec=")[2].splitlines()[0])


def install(computer: Computer, package: Path) -> None:
    shutil.copyfile(package, computer.root / "tmp/app.deb")
    computer.as_root("apt-get update; apt-get install --yes --no-install-recommends /tmp/app.deb")
    computer.wait("It installs with no Python", lambda: not list(computer.root.glob("usr/bin/python*")))
    unmet = computer.as_root(
        "cd /usr/lib/timemachine/_internal; "
        "find . -name '*.so*' -type f ! -name libqgtk3.so -exec env LD_LIBRARY_PATH=$PWD ldd {} + | "
        "grep 'not found' || true"
    )
    computer.wait(f"Its dependencies bring every library that it links to {unmet}", lambda: not unmet)


def main_job(computer: Computer) -> subprocess.Popen:
    wait, plan = computer.wait, computer.home / "Trip/plan.docx"
    word_file(plan, "We leave on Friday.")
    computer.as_root(f"chown -R user:user {HOME}")
    original = plan.read_bytes()

    app = computer.start(*launched_by(computer.root / "usr/share/applications/timemachine.desktop"))
    wait("The menu entry opens the window", lambda: "Folder Time Machine" in front_window())
    press("ctrl+o")
    wait("It asks for a folder", lambda: "Choose a folder" in front_window())
    subprocess.run(["xdotool", "type", f"{HOME}/Trip"], check=True)
    press("Return")
    wait("The folder is protected", computer.is_watching)

    word_file(plan, "We leave on Sunday.")
    wait("An edit makes a snapshot", lambda: len(computer.snapshots()) == 2)
    press("Down", "ctrl+1")  # from “Now” to the snapshot, and its changes
    wait("The window compares the Word file", lambda: "Friday" in copied_old_text())
    wait("The document worker did that", lambda: is_running("--compare-worker"))

    seen = computer.home / "environment"
    press("alt+f", "o")
    wait("It opens the folder in another program", seen.exists)
    variables = seen.read_text().splitlines()
    wait(
        "That program has the user’s own environment",
        lambda: f"LD_LIBRARY_PATH={OWN_LIBRARIES}" in variables and "lib/timemachine" not in str(variables),
    )

    press("ctrl+u")
    wait("It previews the restore", lambda: "Undo" in front_window())
    wait("The file is back, byte for byte", lambda: press("Return") or plan.read_bytes() == original)
    wait("The restore is on the timeline", lambda: computer.snapshots()[0]["kind"] == "restore")
    return app


def log_in_again(computer: Computer, app: subprocess.Popen) -> subprocess.Popen:
    wait, entry = computer.wait, computer.home / ".config/autostart/timemachine.desktop"
    press("alt+f", "l")
    wait("Start at login is turned on", entry.exists)
    press("ctrl+q")
    wait("It says that quitting stops the protection", lambda: "Quit" in front_window())
    press("Return")
    wait("It quits", lambda: app.poll() == 0)
    app, before = computer.start(*launched_by(entry)), len(computer.snapshots())
    wait("At login it watches, with no window", lambda: computer.is_watching() and not front_window())
    word_file(computer.home / "Trip/plan.docx", "We leave on Monday.")
    wait("It saves an edit in the background", lambda: len(computer.snapshots()) > before)
    return app


def uninstall(computer: Computer, app: subprocess.Popen) -> None:
    before = computer.snapshots()
    computer.as_root("dpkg --install /tmp/app.deb")
    computer.wait("It goes on watching through an upgrade", computer.is_watching)
    computer.as_root("apt-get purge --yes timemachine")
    computer.wait(
        "Uninstalling ends it in good order and removes it",
        lambda: app.poll() == 0 and not list((computer.root / "usr").rglob("timemachine*")),
    )
    computer.as_root("dpkg --install /tmp/app.deb")
    computer.wait(
        "Installed again, it has the whole history",
        lambda: computer.snapshots() == before and computer.ask("-C", "Trip", "check")["ok"],
    )
    log = computer.home / ".local/share/timemachine/timemachine.log"
    failures = log.read_text() if log.exists() else ""
    computer.wait(f"Its log holds no failure {failures}", lambda: "Traceback" not in failures)


def check(arguments: argparse.Namespace) -> None:
    """In namespaces of its own, so that its processes and its mount end when it does."""
    root = arguments.inside
    subprocess.run(["mount", "-t", "proc", "proc", root / "proc"], check=True)
    # The X server is reached through its abstract socket, which the new system shares with this one.
    screen = ["Xvfb", *filter(None, [arguments.display]), "-displayfd", "1", "-screen", "0", "1440x900x24"]
    server = subprocess.Popen([*screen, "-nolock", "-nolisten", "unix"], stdout=subprocess.PIPE, text=True)
    computer = Computer(root, f":{server.stdout.readline().strip()}", arguments.screenshots)
    subprocess.Popen(
        ["openbox"],
        env=os.environ | {"HOME": str(root / "root")},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    computer.as_root(f"useradd --create-home user; mkdir {HOME}/Trip")
    opener = root / "usr/local/bin/xdg-open"  # in place of a file manager
    opener.write_text("#!/bin/sh\nenv > ~/partial && mv ~/partial ~/environment\n")
    opener.chmod(0o755)
    install(computer, arguments.package)
    uninstall(computer, log_in_again(computer, main_job(computer)))
    print(f"The package does the main job. Each step’s screen is in {arguments.screenshots}")


def main() -> int:
    dist = Path(__file__).resolve().parent.parent / "dist"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path)
    parser.add_argument("--suite", default="bookworm", help="a release that debootstrap knows")
    parser.add_argument("--display", help="such as :7; by default a free one")
    parser.add_argument("--screenshots", type=Path, default=dist / "check-deb", metavar="FOLDER")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if sys.platform != "linux" or os.geteuid() != 0:
        parser.error("it installs a system in a temporary folder; run it as root on Linux")
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        parser.error(f"{', '.join(missing)} not found; --help lists the packages to install")
    if not arguments.package.is_file():
        parser.error(f"{arguments.package} is not there; packaging/build.py makes the package")
    if arguments.inside:
        check(arguments)
        return 0
    arguments.screenshots.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as root:
        os.chmod(root, 0o755)
        print(f"Installing a minimal {arguments.suite}. This takes a few minutes.", flush=True)
        apart = ["unshare", "--mount", "--pid", "--kill-child", "--mount-proc"]
        system = ["debootstrap", "--variant=minbase", arguments.suite, root]
        if (done := subprocess.run([*apart, *system], capture_output=True, text=True)).returncode:
            sys.exit(
                f"{done.stdout[-2000:]}{done.stderr}debootstrap failed. Check the network and the suite’s name."
            )
        return subprocess.call([*apart, sys.executable, __file__, *sys.argv[1:], "--inside", root])


if __name__ == "__main__":
    sys.exit(main())
