"""The first upload of a history against restic's first backup, to one S3 server on loopback.

    python -m tests.benchmarks.upload_speed [MEGABYTES]

It needs `rclone` and `restic`. Making the key is left out for both, as `restic init` is.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.second_copy.servers import BUCKET, LOGIN, RunningServer

_RUNS = 3
_MOST_MEGABYTES = 150


def run(command, environment):
    """Seconds, and peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL)
    _pid, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def make_files(folder, megabytes):
    """Half photos, which do not compress, and half text."""
    folder.mkdir()
    chance = random.Random(1)
    words = [chance.randbytes(chance.randint(1, 5)).hex() for _ in range(5000)]
    for number in range(megabytes // 4):
        (folder / f"{number}.jpg").write_bytes(chance.randbytes(2_000_000))
        for page in range(10):
            (folder / f"{number}-{page}.txt").write_text(" ".join(chance.choices(words, k=28_500)))


def one_run(scratch, server, number):
    host, app = f"http://127.0.0.1:{server.port}", [sys.executable, "-m", "timemachine"]
    plain = os.environ | {
        "HOME": str(scratch),
        "TIMEMACHINE_HOME": str(scratch / f"app{number}"),
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
    }
    ours = plain | {"TIMEMACHINE_STORAGE_USER": LOGIN.user, "TIMEMACHINE_STORAGE_SECRET": LOGIN.secret}
    theirs = plain | {
        "AWS_ACCESS_KEY_ID": LOGIN.user,
        "AWS_SECRET_ACCESS_KEY": LOGIN.secret,
        "RESTIC_PASSWORD": "p",
    }
    place = ["copy", "--all-folders", "--to", f"s3://{BUCKET}/ours{number}", "--endpoint", host]
    restic = ["restic", "--repo", f"s3:{host}/{BUCKET}/restic{number}", "-o", "s3.region=us-east-1"]
    run([*app, *place], ours | {"TIMEMACHINE_PASSPHRASE": "p"})
    run([*restic, "init"], theirs)
    return {
        "first snapshot": run([*app, "protect", scratch / "files"], plain),
        "first upload": run([*app, "copy", "--all-folders"], plain),
        "restic backup": run([*restic, "backup", scratch / "files"], theirs),
    }


def main():
    scratch = Path(tempfile.mkdtemp())
    server = RunningServer("rclone-s3", scratch / "served")
    try:
        make_files(scratch / "files", int(sys.argv[1]) if sys.argv[1:] else 400)
        runs = [one_run(scratch, server, number) for number in range(_RUNS)]
    finally:
        server.kill()
        shutil.rmtree(scratch)
    results = {
        job: (statistics.median(r[job][0] for r in runs), max(r[job][1] for r in runs)) for job in runs[0]
    }
    for job, (seconds, megabytes) in results.items():
        print(f"{job}: {seconds:.2f} s, {megabytes:.0f} MB")
    seconds, megabytes = results["first upload"]
    return 0 if seconds <= results["restic backup"][0] and megabytes <= _MOST_MEGABYTES else 1


if __name__ == "__main__":
    sys.exit(main())
