"""Editing CSV files. Cells that are not edited keep their bytes, quotation marks included."""

import re
import tempfile
from collections import Counter
from pathlib import Path

from timemachine.compare.edit.job import Job, Refused
from timemachine.compare.edit.raw_text import RawText
from timemachine.compare.edit.sheets.check import check_workbook
from timemachine.compare.edit.sheets.plan import SheetPlan
from timemachine.compare.edit.sheets.planner import Planner
from timemachine.compare.edit.values import Merged
from timemachine.compare.readers.sheets.delimited import read_delimited, separator_of
from timemachine.compare.workbook import Sheet, Workbook
from timemachine.system.language import _

_LINE_END = r"\r\r\n|\r\n|\r|\n"


class _Table:
    """A file's cells as they are spelled, and the ending of each row."""

    def __init__(self, path: Path, name: str) -> None:
        self.file, self.book = RawText(path), _read(path, name)
        text = self.file.text
        self.separator, is_stated = separator_of(re.sub(_LINE_END, "\n", text), name)
        first_line = re.match(rf"[^\r\n]*(?:{_LINE_END})", text)
        self.start = first_line[0] if is_stated and first_line else ""
        mark = re.escape(self.separator)
        cell = re.compile(rf'((?: *"(?:[^"]|"")*+")?[^{mark}\r\n]*)({mark}|{_LINE_END}|\Z)')
        self.rows: list[list[str]] = []
        self.endings: list[str] = []
        row: list[str] = []
        for spelled, end in cell.findall(text, len(self.start)):
            row.append(spelled)
            if end != self.separator:
                if end or row != [""]:
                    self.rows.append([] if row == [""] else row)
                    self.endings.append(end)
                row = []
        if list(map(len, self.rows)) != list(map(len, self.book.sheets[0].rows)):
            raise Refused(
                _("A quotation mark in this file is never closed, so its cells cannot be told apart safely.")
            )


def merge_delimited(job: Job) -> Merged:
    today, other = _Table(job.today, job.name), _Table(job.other, job.name)
    planner = Planner(_read(job.base, job.name), today.book, other.book, job.selection, keeps_tail=False)
    (sheet,) = planner.plan.sheets
    if not sheet.writes and not sheet.shifts:
        return planner.merged(None, today.book)
    if all(len(row) < 2 for row in today.rows):
        today.separator = other.separator
    endings = Counter(filter(None, today.endings or other.endings))
    usual = max(endings, key=endings.__getitem__, default="\n")
    written: dict[int, list[int]] = {}
    for row, column in sheet.writes:
        written.setdefault(row, []).append(column)
    lines, ends = [], []
    for row in range(max(sheet.rows.of_today(len(today.rows)) or 0, max(written, default=-1) + 1)):
        own = sheet.rows.source(row)
        is_known = own is not None and own < len(today.rows)
        cells = today.rows[own or 0] if is_known else []
        lines.append(today.separator.join(_cells(sheet, row, cells, written.get(row, []), today, other)))
        ends.append((today.endings[own or 0] if is_known else "") or usual)
    if lines and lines[-1] and today.endings[-1:] == [""]:
        ends[-1] = ""
    data = today.file.encoded(today.start + "".join(map(str.__add__, lines, ends)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result")
        path.write_bytes(data)
        book = _read(path, job.name)
    check_workbook(planner.plan, book)
    return planner.merged(data, book)


def _read(path: Path, name: str) -> Workbook:
    return read_delimited(path, name) if path.stat().st_size else Workbook(sheets=[Sheet(_("Table"))])


def _cells(
    sheet: SheetPlan, row: int, own: list[str], written: list[int], today: _Table, other: _Table
) -> list[str]:
    if not written and not sheet.columns.shifts:
        return own
    cells = {
        at: text for column, text in enumerate(own) if (at := sheet.columns.of_today(column)) is not None
    }
    for column in written:
        source = sheet.writes[row, column].source
        text = sheet.other.text(*source) if source else ""
        is_quoted = bool(
            source and source[1] < len(other.rows[source[0]]) and '"' in other.rows[source[0]][source[1]]
        )
        if is_quoted or text.startswith(" ") or re.search(rf'["\n{re.escape(today.separator)}]', text):
            text = '"' + text.replace('"', '""') + '"'
        cells[column] = text
        if source and today.separator == other.separator and source[1] < len(other.rows[source[0]]):
            cells[column] = other.rows[source[0]][source[1]]
    width = max(cells, default=-1) + 1
    if (
        len(widths := {len(each) for each in today.rows[:100] if each}) == 1 and len(cells) > 1
    ):  # keep it square
        width = max(width, sheet.columns.of_today(widths.pop()) or 0)
    return [cells.get(column, "") for column in range(width)]
