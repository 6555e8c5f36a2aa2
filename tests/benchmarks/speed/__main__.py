"""Measures the app beside restic, borg and git, which must be on the PATH. Prints the table in docs/performance.md.

python -m tests.benchmarks.speed [ROW…]
"""

import argparse
import compileall
import shutil
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.speed import against_peers, catalogue, idling, on_its_own, window
from tests.benchmarks.speed.bench import Bench
from tests.benchmarks.speed.tools import PEERS, PROJECT
from tests.benchmarks.speed.workloads import USUAL_SOURCES, Workloads

ROWS = {
    "first-small": partial(against_peers.first_snapshot, "small", 3),
    "first-small-cold": partial(against_peers.first_snapshot, "small", 3, cold=True),
    "first-many": partial(against_peers.first_snapshot, "many", 2.5),
    "first-mixed": partial(against_peers.first_snapshot, "mixed", 2),
    "first-mixed-cold": partial(against_peers.first_snapshot, "mixed", None, cold=True),
    "first-big": partial(against_peers.first_snapshot, "big", 1.2),
    "one-edit": against_peers.one_edit,
    "no-change": against_peers.no_change,
    "restore-ten": against_peers.restore_ten,
    "full-restore": against_peers.full_restore,
    "size": against_peers.history_size,
    "docx-growth": against_peers.document_growth,
    "office-growth": against_peers.office_growth,
    "text-growth": against_peers.text_growth,
    "memory": on_its_own.peak_memory,
    "more-files": on_its_own.more_files,
    "most-files": on_its_own.most_files,
    "more-snapshots": on_its_own.more_snapshots,
    "window-ready": window.ready,
    "window-stalls": window.stalls,
    "catalogue-time": catalogue.build_time,
    "catalogue-size": catalogue.size,
    "catalogue-memory": catalogue.peak_memory,
    "idle": on_its_own.idle,
    "idle-many-folders": idling.many_folders,
    "idle-unreadable": idling.unreadable_subfolder,
}


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.speed", description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; by default, all")
    parser.add_argument("--runs", type=int, default=3, help="of each tool, for a median (default: 3)")
    parser.add_argument("--scale", type=float, default=1, help="the workloads' size; 0.1 gives a quick look")
    parser.add_argument("--scratch", type=Path, help="where to work, and keep the workloads for next time")
    parser.add_argument("--source", action="append", default=[], help="one more folder to take files from")
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in ROWS]:
        parser.error(f"there is no row named {unknown[0]}")
    if missing := [peer.name for peer in PEERS if not shutil.which(peer.name)]:
        parser.error(f"install {' and '.join(missing)}, or add to the PATH")
    compileall.compile_dir(PROJECT / "timemachine", quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (options.scratch or Path(temporary)).resolve()
        bench = Bench(
            scratch, Workloads(scratch, USUAL_SOURCES + options.source, options.scale), options.runs
        )
        print("| Job | Measured | Result | Target | Met |\n|---|---|---|---|---|")
        for row in options.rows or ROWS:
            for result in ROWS[row](bench):
                print(result, flush=True)


if __name__ == "__main__":
    main()
