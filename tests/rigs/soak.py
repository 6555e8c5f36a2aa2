"""A soak of `timemachine watch`: no edit may stay unsaved for two minutes while the status says "protected".

    python -m tests.rigs.soak [MINUTES]

Four folders are edited all the while. One has a live database and one a web of links. The watcher is killed and
suspended, and so is a command that holds a write lock. It needs POSIX signals.
"""

import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from tests.support import PROGRAM, Desk, web_of_links, write
from timemachine.service.library import Library

LIMIT = 120
_HOLDER = """
import sys, time
from pathlib import Path
from timemachine.service.library import Library
with Library(print).find(Path(sys.argv[1])).history.store.lock():
    time.sleep(3600)
"""
# Seconds into each ten minutes, and what happens then. Both suspensions outlast the limit.
_TROUBLE = [(40, "kill"), (50, "start"), (100, "suspend"), (235, "resume"), (280, "lock"), (415, "unlock")]
_TROUBLE += [(440, "kill"), (441, "start"), (447, "kill"), (450, "start")]


class Soak:
    def __init__(self, scratch):
        self.scratch, self.library, self.chooser = scratch, Library(print), random.Random(13)
        web_of_links(scratch / "links")
        self.desks = {
            name: Desk(scratch / name, self.library, {"start.txt": name})
            for name in ("documents", "database", "links", "locked")
        }
        self.database = sqlite3.connect(scratch / "database/library.db", isolation_level=None)
        self.database.executescript(
            "pragma journal_mode = wal; pragma wal_autocheckpoint = 50; create table t (n, filler)"
        )
        self.watcher = self.holder = None
        self.edits = 0
        self.unsaved = []  # the folder, a path or None for a row, the edit's number, and when it was made
        self.opened = {}  # the newest row in each snapshot of the database
        self.longest, self.healths, self.violations = 0, Counter(), []

    def start(self):
        self.watcher = subprocess.Popen([*PROGRAM, "watch"], stderr=subprocess.DEVNULL)

    def kill(self):
        self.watcher.kill()
        self.watcher.wait()

    def suspend(self):
        self.watcher.send_signal(signal.SIGSTOP)

    def resume(self):
        self.watcher.send_signal(signal.SIGCONT)

    def lock(self):
        self.holder = subprocess.Popen([sys.executable, "-c", _HOLDER, self.desks["locked"].path])

    def unlock(self):
        self.holder.kill()
        self.holder.wait()

    def edit(self):
        self.edits += 1
        name = self.chooser.choice(list(self.desks))
        top = f"packages/{self.chooser.randrange(30)}" if name == "links" else f"part {self.edits // 20}"
        path = f"{top}/note {self.chooser.randrange(3)}.txt"
        self.desks[name].write({path: str(self.edits)})
        self.database.execute("insert into t values (?, ?)", (self.edits, os.urandom(20_000)))
        now = time.monotonic()
        self.unsaved += [(name, path, self.edits, now), ("database", None, self.edits, now)]

    def is_saved(self, name, path, number):
        history = self.desks[name].folder.history
        tip = history.tip()
        if path is None:
            return self.newest_row(tip) >= number
        entry = history.view(tip).entry(path)
        return entry is not None and int(b"".join(history.read(entry)) or 0) >= number

    def newest_row(self, snapshot):
        if snapshot.id not in self.opened:
            copy, self.opened[snapshot.id] = self.desks["database"].copy_of(snapshot), 0
            if "library.db" in copy:
                with tempfile.TemporaryDirectory(dir=self.scratch) as place:
                    write(place, {path: each[2] for path, each in copy.items() if path.startswith("library")})
                    with closing(sqlite3.connect(Path(place, "library.db"))) as database:
                        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
                        self.opened[snapshot.id] = database.execute("select max(n) from t").fetchone()[0] or 0
        return self.opened[snapshot.id]

    def judge(self):
        asked = time.monotonic()
        answer = subprocess.run([*PROGRAM, "status", "--json"], capture_output=True, check=True, timeout=60)
        health = {Path(each["path"]).name: each["health"] for each in json.loads(answer.stdout)["folders"]}
        self.healths.update(health.values())
        self.unsaved = [edit for edit in self.unsaved if not self.is_saved(*edit[:3])]
        for name, path, _number, made in self.unsaved:
            if health[name] == "protected":
                self.longest = max(self.longest, asked - made)
                if asked - made >= LIMIT:
                    self.violations.append((name, path, round(asked - made)))

    def run(self, seconds):
        began = time.monotonic()
        trouble = [
            (600 * turn + at, what) for turn in range(int(seconds // 600) + 1) for at, what in _TROUBLE
        ]
        self.start()
        try:
            while (passed := time.monotonic() - began) < seconds:
                while trouble and trouble[0][0] <= passed:
                    getattr(self, trouble.pop(0)[1])()
                self.edit()
                self.judge()
                time.sleep(2)
        finally:
            for process in filter(None, (self.watcher, self.holder)):
                process.kill()
        for snapshot in self.desks["database"].folder.history.log_all():
            self.newest_row(snapshot)
        assert all(desk.check().ok for desk in self.desks.values())


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TIMEMACHINE_HOME"] = scratch + "/app"
        soak = Soak(Path(scratch).resolve())
        soak.run(60 * float(sys.argv[1] if sys.argv[1:] else 10))
    print(
        f"{2 * soak.edits} edits; {len(soak.opened)} snapshots of the database, all sound; {dict(soak.healths)}"
    )
    print(f"The longest that an edit was unsaved under “protected”: {soak.longest:.0f} s")
    print(*soak.violations, sep="\n")
    return 1 if soak.violations else 0


if __name__ == "__main__":
    sys.exit(main())
