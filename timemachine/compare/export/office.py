"""Choosing the writer of an Office export. Runs in the worker process."""

from pathlib import Path

from timemachine.compare.edit.job import Refused
from timemachine.compare.export.marked import marked_workbook
from timemachine.compare.export.tracked import tracked_word
from timemachine.compare.formats import Format
from timemachine.compare.readers.detect import detect
from timemachine.system.language import _


def export_office(name: str, before: Path, after: Path, format: Format) -> tuple[bytes, list[str]]:
    if any(not path.stat().st_size or detect(path, name) is not format for path in (before, after)):
        raise Refused(_("Both versions have to be {ending} files for this.").format(ending=format.value))
    return tracked_word(name, before, after) if format is Format.DOCX else marked_workbook(before, after)
