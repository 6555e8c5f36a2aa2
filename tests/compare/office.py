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


_MACRO = """<?xml version="1.0" encoding="UTF-8"?>
<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" script:language="StarBasic">
Sub Resolve(file, verb, result)
  Dim hidden(0) As New com.sun.star.beans.PropertyValue, kind(0) As New com.sun.star.beans.PropertyValue
  hidden(0).Name = "Hidden" : hidden(0).Value = True : kind(0).Name = "FilterName" : kind(0).Value = "MS Word 2007 XML"
  document = StarDesktop.loadComponentFromURL(file, "_blank", 0, hidden())
  helper = createUnoService("com.sun.star.frame.DispatchHelper")
  helper.executeDispatch(document.CurrentController.Frame, ".uno:" + verb + "AllTrackedChanges", "", 0, Array())
  document.storeToURL(result, kind())
  document.close(True)
End Sub
Sub Main
{calls}
End Sub
</script:module>"""


def resolved(files, verb, folder):
    """Each Word file after LibreOffice's own "Accept" or "Reject" of all its tracked changes."""
    converted(files[:1], "txt", folder)  # makes the profile
    results = [folder / file.name for file in files]
    calls = (
        f'Resolve("{a.as_uri()}", "{verb}", "{b.as_uri()}")' for a, b in zip(files, results, strict=True)
    )
    (folder / "profile/user/basic/Standard/Module1.xba").write_text(_MACRO.format(calls="\n".join(calls)))
    command = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    subprocess.run([*command, "macro:///Standard.Module1.Main"], check=True, capture_output=True, timeout=600)
    return results
