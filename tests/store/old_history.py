"""Makes a small history with something of everything, to be kept as the fixture of a new format.

python -m tests.store.old_history

It refuses to replace one: a fixture stands for the histories that users already have.
"""

import hashlib
import io
import json
import os
import random
import shutil
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from tests.second_copy.support import start_copy
from tests.support import Desk
from timemachine.cleanup import forget
from timemachine.service import runs
from timemachine.service.library import Library
from timemachine.store.store import FORMAT
from timemachine.system.progress import Progress

FIXTURES = Path(__file__).with_name("fixtures")
_SKIPPED = (".env", "draft.bak")


def summary(picture):
    """A picture as JSON holds it, with each file's SHA-256 for its bytes."""
    return {
        path: [hashlib.sha256(part).hexdigest() if isinstance(part, bytes) else part for part in value]
        for path, value in picture.items()
    }


def _report(text):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr(zipfile.ZipInfo("word/document.xml"), text)
        for number in range(2):
            zipped.writestr(zipfile.ZipInfo(f"photo{number}.jpg"), random.Random(number).randbytes(6000) * 6)
    return archive.getvalue()


def tell_story(place, library):
    """Returns the folder, and what it held at each checkpoint, as read without the app."""
    thesis = "".join(f"Line {number} of the thesis.\n" for number in range(5000))
    files = {f"inbox/letter {number}": str(number % 7) for number in range(530)}
    files |= {"thesis.txt": thesis, "report.docx": _report("one"), "Übersicht 日本 🙂.txt": "", "empty": None}
    files |= {"photo.jpg": random.Random(3).randbytes(3000), "run.sh": "true", ".env": "left out"}
    desk, held = Desk(place, library, files), {}

    def checkpoint(name):
        desk.save(name)
        held[name] = {path: value for path, value in desk.picture().items() if path not in _SKIPPED}

    (desk / "run.sh").chmod(0o755)
    (desk / "latest").symlink_to("thesis.txt")
    desk.configure(skip=("*.bak",), keep=30)
    checkpoint("first draft")
    doomed = desk.edit({"mistake": "deleted for good"})
    (desk / "mistake").unlink()
    desk.write({"thesis.txt": thesis.replace("Line 2500", "Row 2500"), "report.docx": _report("two")})
    desk.write({"inbox/letter 300": "answered", "draft.bak": "left out"})
    checkpoint("second draft")
    forget.forget_snapshot(desk.folder.history, doomed, Progress())
    desk.branch("Shorter")
    for number in range(60):  # enough for an alarm
        (desk / f"inbox/letter {number}").unlink()
    checkpoint("shorter")
    desk.switch("Main")
    runs.begin(desk.folder, "script", "fixture", Progress())
    desk.write({"notes/by a script.txt": "done"})
    runs.end(desk.folder, "fixture", Progress())
    checkpoint("after the script")
    desk.restore(desk.folder.history.resolve("first draft"))
    return desk, held


def main(scratch):
    os.environ["TIMEMACHINE_HOME"] = str(scratch / "app")
    with closing(Library(print)) as library:
        desk, held = tell_story(scratch / "Thesis", library)
        (scratch / "kept").mkdir()
        start_copy(desk, scratch / "kept/drive")
        history = desk.folder.registration.history
        timeline = [[each.id, each.kind, each.name, each.state] for each in desk.folder.history.log_all()]
    ours_alone = shutil.ignore_patterns("second-copy.json", "*.lock", "*.probe", "reserve")
    shutil.copytree(history, scratch / "kept/history" / history.name, ignore=ours_alone)
    expected = {"timeline": timeline, "checkpoints": {name: summary(each) for name, each in held.items()}}
    (scratch / "kept/expected.json").write_text(json.dumps(expected))
    FIXTURES.mkdir(exist_ok=True)
    with zipfile.ZipFile(FIXTURES / f"format-{FORMAT}.zip", "x", zipfile.ZIP_DEFLATED) as fixture:
        for file in sorted((scratch / "kept").rglob("*")):
            fixture.write(file, file.relative_to(scratch / "kept"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary).resolve())
