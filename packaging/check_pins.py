"""Checks that the pinned packages can be installed, from wheels, for every Python and system that `pythons` lists."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from pythons import VERSIONS, System, dotted, systems_for

HERE = Path(__file__).resolve().parent
PIN_FILES = (["requirements.txt", "requirements-build.txt"], ["requirements-dev.txt"])


def problem_with(files: list[str], version: tuple[int, ...], system: System) -> str:
    """What stands in the way, or "" if nothing does."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate"]
    command += [
        "--only-binary=:all:",
        f"--python-version={dotted(version)}",
        f"--python-platform={_target(system)}",
    ]
    macos = {"MACOSX_DEPLOYMENT_TARGET": f"{system.release[0]}.0"} if system.name == "darwin" else {}
    for source in (["--offline"], []):  # all cases read the same pages of the index, so most need no network
        done = subprocess.run(
            [*command, *source, *files], cwd=HERE, env=os.environ | macos, capture_output=True, text=True
        )
        if not done.returncode:
            break
    if done.returncode:
        return done.stderr
    needed = done.stdout.split()
    if unpinned := set(needed) - {word for name in files for word in (HERE / name).read_text().split()}:
        return f"Not pinned: {' '.join(sorted(unpinned))}"
    is_newest = version == VERSIONS[-1] and system == systems_for(version)[0]
    return _refusal_of_python(needed, version) if is_newest and sys.platform == "linux" else ""


def _target(system: System) -> str:
    processor = {"arm64": "aarch64", "amd64": "x86_64"}.get(system.processor, system.processor)
    if system.name == "linux":
        return f"{processor}-manylinux_{system.release[0]}_{system.release[1]}"
    return f"{processor}-{'apple-darwin' if system.name == 'darwin' else 'pc-windows-msvc'}"


def _refusal_of_python(pins: list[str], version: tuple[int, ...]) -> str:
    """uv overlooks a package's upper limit on Python. pip, which users have, obeys it."""
    with tempfile.TemporaryDirectory() as nowhere:
        command = [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--quiet",
            "--dry-run",
            "--no-deps",
            "--ignore-installed",
        ]
        command += ["--only-binary=:all:", f"--python-version={dotted(version)}", f"--target={nowhere}"]
        done = subprocess.run([*command, *pins], capture_output=True, text=True)
    return done.stderr if done.returncode else ""


def main() -> int:
    cases = [
        (files, each, system) for files in PIN_FILES for each in VERSIONS for system in systems_for(each)
    ]
    failed = 0
    for files, version, system in cases:
        if problem := problem_with(files, version, system):
            print(f"{' and '.join(files)}, Python {dotted(version)}, {_target(system)}:\n{problem}")
            failed += 1
    print(f"The pins resolve in {len(cases) - failed} of {len(cases)} cases.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
