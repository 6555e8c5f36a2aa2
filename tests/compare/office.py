"""LibreOffice, and the folders of public sample files, for the tests that need them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

MORE = Path(place) if (place := os.environ.get("TIMEMACHINE_MORE_DOCUMENTS")) else None
needs_samples = pytest.mark.skipif(not MORE, reason="TIMEMACHINE_MORE_DOCUMENTS is not set")


def needs_office(test):
    return pytest.mark.slow(pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")(test))


def converted(files, ending, folder):
    """Each file as LibreOffice saves it in that format, which may name a filter after a colon."""
    profile = (folder / "profile").as_uri()
    command = [
        "soffice",
        f"-env:UserInstallation={profile}",
        "--headless",
        "--convert-to",
        ending,
        "--outdir",
    ]
    subprocess.run([*command, folder, *files], check=True, capture_output=True, timeout=600)
    return [folder / f"{file.stem}.{ending.partition(':')[0]}" for file in files]
