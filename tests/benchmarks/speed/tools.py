"""The app and its peers behind one face. Each keeps everything, its caches too, in a place of its own."""

import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

PROJECT = Path(__file__).parents[3]


def size_of(place):
    return sum(path.stat().st_size for path in place.rglob("*") if path.is_file())


class Seconds(float):
    """A time on the clock, with the processor time that went into it, that of workers included."""

    def __new__(cls, passed, busy):
        self = super().__new__(cls, passed)
        self.busy = busy
        return self

    def __add__(self, other):
        return Seconds(float(self) + float(other), self.busy + getattr(other, "busy", 0))


def _children_busy():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


class Tool:
    def __init__(self, scratch, folder):
        self.folder = folder
        self.place = scratch / self.name
        self.store = self.place / "store"
        shutil.rmtree(self.place, ignore_errors=True)
        self.place.mkdir(parents=True)
        self.prepare()

    def prepare(self):
        """Whatever comes before a first snapshot, and is not timed."""

    def first(self):
        return self.again()

    def size(self):
        return size_of(self.store)

    def start(self, *command, inside=None):
        environment = os.environ | {"HOME": str(self.place), "XDG_CACHE_HOME": str(self.place / "cache")}
        return subprocess.Popen(
            list(map(str, command)),
            cwd=inside or self.folder,
            env=environment | self.environment(),
            stdout=subprocess.DEVNULL,
        )

    def run(self, *command, inside=None):
        """Returns the seconds that the whole process took."""
        started, busy = time.perf_counter(), _children_busy()
        if self.start(*command, inside=inside).wait():
            raise SystemExit(f"This failed: {' '.join(map(str, command))}")
        return Seconds(time.perf_counter() - started, _children_busy() - busy)


class Ours(Tool):
    name = "ours"
    program = (sys.executable, "-m", "timemachine")

    def environment(self):
        return {"TIMEMACHINE_HOME": str(self.store), "PYTHONPATH": str(PROJECT)}

    def command(self, *arguments):
        return self.run(*self.program, *arguments)

    def first(self):
        return self.command("protect", self.folder)

    def again(self):
        return self.command("snapshot")

    def copy_out(self, destination):
        return self.command("restore", "latest", "--to", destination)


class Restic(Tool):
    name = "restic"

    def environment(self):
        return {"RESTIC_REPOSITORY": str(self.store), "RESTIC_PASSWORD": "benchmark"}

    def prepare(self):
        self.run("restic", "-q", "init")

    def again(self):
        return self.run("restic", "-q", "backup", ".")

    def copy_out(self, destination, *options):
        return self.run("restic", "-q", "restore", "latest", "--target", destination, *options)


class Borg(Tool):
    name = "borg"

    def environment(self):
        return {"BORG_REPO": str(self.store), "BORG_BASE_DIR": str(self.place)}

    def prepare(self):
        self.run("borg", "init", "--encryption", "none")

    def again(self):
        self.latest = f"::{time.time_ns()}"
        return self.run("borg", "create", "--compression", "zstd,3", self.latest, ".")

    def copy_out(self, destination):
        return self.run("borg", "extract", self.latest, inside=destination)


class Git(Tool):
    """As it comes, so it does not flush what it adds. It is only kept from packing in the background."""

    name = "git"

    def environment(self):
        return {"GIT_DIR": str(self.store), "GIT_WORK_TREE": str(self.folder), "GIT_CONFIG_NOSYSTEM": "1"}

    def prepare(self):
        settings = "[user]\nname = Benchmark\nemail = benchmark@example.org\n[gc]\nauto = 0\n"
        (self.place / ".gitconfig").write_text(settings)
        self.run("git", "init", "-q", "-b", "main")

    def again(self):
        return self.run("git", "add", "-A") + self.run(
            "git", "commit", "-q", "--allow-empty", "-m", "snapshot"
        )

    def size(self):
        self.run("git", "gc", "-q")
        return super().size()

    def copy_out(self, destination):
        index = self.place / "copy-index"  # keeps the folder's own as it is
        index.unlink(missing_ok=True)
        checkout = ("git", "--work-tree", destination, "read-tree", "--reset", "-u", "main")
        return self.run("env", f"GIT_INDEX_FILE={index}", *checkout, inside=destination)


PEERS = (Restic, Borg, Git)
