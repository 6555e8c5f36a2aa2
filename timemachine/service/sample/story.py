"""The sample's story: a committee plans a summer fair."""

import os
import re
import shutil
import time
from collections.abc import Mapping
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from timemachine.history.restore import requests
from timemachine.history.versions.temp_copies import free_name
from timemachine.model import Action, Request, Snapshot
from timemachine.service.library import Library
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.service.sample import documents
from timemachine.system import places
from timemachine.system.clock import SECOND
from timemachine.system.durable import StorageErrors
from timemachine.system.progress import Progress
from timemachine.system.resources import resource

CHECKPOINT = "planning v2"
_NAME = "Summer fair"
_SMALL_EDITS = (
    ("two long tables", "three long tables"),
    ("at noon", "at half past eleven"),
    ("lemonade", "iced lemonade"),
    ("at two", "at half past two"),
    ("the information table", "the information table by the gate"),
)
_BIG_EDITS = (
    ("Saturday", "Sunday"),
    ("at ten", "at eleven"),
    ("Face painting is cancelled.\n", ""),
    ("Thank you", "Parking is behind the library. Please bring change for the meter.\nThank you"),
)


def open_sample(library: Library, progress: Progress) -> ProtectedFolder:
    """The sample that is already protected, or a new one."""
    home = places.data_folder() / "samples"
    for folder in library.folders():
        if folder.path.is_relative_to(home) and folder.path.is_dir():
            return folder
    with StorageErrors(home):
        path = free_name(places.make_private(home) / _NAME)
        path.mkdir()
        story = _Story(path, progress)
        with closing(story.library):
            try:
                story.tell()
            except BaseException:
                story.abandon()
                raise
    return library.find(path)


class _Story:
    def __init__(self, path: Path, progress: Progress) -> None:
        self._path, self._progress = path, progress
        self._now = 0
        self._folder: ProtectedFolder | None = None
        self.library = Library(
            lambda warning: None, clock=lambda: self._now
        )  # the caller's library has warned

    def tell(self) -> None:
        plan, letter, guests = (
            resource("sample", name).read_text(encoding="utf-8")
            for name in ("plan.txt", "letter.txt", "guests.csv")
        )
        self._at(days_ago=4, hour=9, minute=14)
        self._write(
            {
                "Plan.docx": documents.word_file(plan),
                "Budget.xlsx": _budget(1200),
                "Guests.csv": guests,
                "Letter to parents.txt": letter,
                "Old notes.txt": "Ideas from last year\n\nThe pony rides were popular, but the queue was too long.\n",
                "Poster.png": documents.poster("Saturday 12 June", sunny=False),
                "Quote.pdf": _quote(450),
                "Invoices/Printing.txt": "200 posters and 500 tickets: 64.00, paid.\n",
            }
        )
        folder = self._folder = self.library.adopt(self._path, self._progress)[0]
        self._at(days_ago=3, hour=19, minute=5)
        self._save(
            {
                "Letter to parents.txt": letter.replace("by Friday", "by Monday 7 June").replace(
                    "to bake", "to bake cakes"
                )
            }
        )
        self._at(days_ago=2, hour=11, minute=32)
        self._save({"Quote.pdf": _quote(400)})
        self._at(days_ago=2, hour=16, minute=48)
        plan = re.sub("The ice-cream van.*\n", "", plan)  # two slips, for “Put back” to mend
        self._save({"Plan.docx": documents.word_file(plan), "Budget.xlsx": _budget(1200, income=3000)})
        self._at(days_ago=1, hour=12, minute=40)
        sent = self._save({"Poster.png": documents.poster("Sunday 12 June", sunny=True)}, "Sent to committee")

        self._at(days_ago=1, hour=14, minute=55)
        main = folder.history.current_branch()
        folder.perform(requests.start_branch(folder.history, "Indoor version", sent), self._progress)
        self._at(days_ago=1, hour=15, minute=2)
        self._save({"Poster.png": documents.poster("In the school hall", sunny=False)})
        self._at(days_ago=1, hour=15, minute=30)
        folder.perform(requests.switch(main), self._progress)

        self._at(days_ago=1, hour=17, minute=11)
        self._save({"Guests.csv": "".join(guests.splitlines(keepends=True)[:3])})
        self._at(days_ago=1, hour=17, minute=20)
        folder.perform(Request(action=Action.RESTORE, source=sent.id, paths=("Guests.csv",)), self._progress)

        for number, (old, new) in enumerate(_SMALL_EDITS):
            self._lately(minutes_ago=180 - 9 * number)
            self._save({"Plan.docx": documents.word_file(plan := plan.replace(old, new))})
        self._lately(minutes_ago=125)
        for old, new in _BIG_EDITS:
            plan = plan.replace(old, new)
        (self._path / "Old notes.txt").unlink()
        (self._path / "Quote.pdf").rename(self._path / "Invoices/Quote.pdf")
        site_map = documents.pdf_file(
            (
                "Site map: the field",
                "By the gate: cakes, books, tombola",
                "Far end: games and the steel band",
            ),
            ("Site map: the hall", "Kitchen hatch: tea and coffee", "Office: cash boxes"),
        )
        self._save(
            {"Plan.docx": documents.word_file(plan), "Site map.pdf": site_map},
            CHECKPOINT,
            "Date moved after the meeting",
        )
        self._lately(minutes_ago=12)
        self._save({"Budget.xlsx": _budget(1500, income=3000)})
        self.library.announce(folder)

    def abandon(self) -> None:
        if self._folder:
            self.library.unprotect(self._folder, delete_history=True)
        shutil.rmtree(self._path)

    def _at(self, days_ago: int, hour: int, minute: int) -> None:
        moment = (datetime.now() - timedelta(days=days_ago)).replace(hour=hour, minute=minute, second=0)
        self._now = int(moment.timestamp()) * SECOND

    def _lately(self, minutes_ago: int) -> None:
        self._now = time.time_ns() - minutes_ago * 60 * SECOND

    def _write(self, files: Mapping[str, str | bytes]) -> None:
        for name, content in files.items():
            file = self._path / name
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)
            os.utime(file, ns=(self._now, self._now))

    def _save(self, files: Mapping[str, str | bytes], name: str | None = None, note: str = "") -> Snapshot:
        assert self._folder
        self._write(files)
        if name:
            return self._folder.save(self._progress, name, note).snapshot
        return self._folder.save_automatically(self._progress, files, everything=True).snapshot


def _budget(catering: int, income: documents.Cell = ("SUM(B2:B4)", 3250)) -> bytes:
    return documents.excel_file(
        {
            "Costs": [
                ("Item", "Cost"),
                ("Tents", 400),
                ("Catering", catering),
                ("Music", 250),
                ("Printing", 64),
            ],
            "Income": [
                ("Source", "Expected"),
                ("Tickets", 1800),
                ("Stalls", 1100),
                ("Tombola", 350),
                ("Total", income),
            ],
        }
    )


def _quote(price: int) -> bytes:
    return documents.pdf_file(
        ("Quote for tent hire", "Three tents for one weekend", "Delivery is included", f"Total: {price}")
    )
