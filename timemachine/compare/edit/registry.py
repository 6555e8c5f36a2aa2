"""Which adapter edits which format. Each is imported on first use, which keeps the worker's start quick."""

from collections.abc import Callable

from timemachine.compare.edit.job import Job
from timemachine.compare.edit.values import Merged
from timemachine.compare.formats import Format
from timemachine.system.language import _

# An adapter gives the new bytes, the clashes and the refusals, or raises Refused. `merge` adds the preview.
Adapter = Callable[[Job], Merged]


def _text(job: Job) -> Merged:
    from timemachine.compare.edit.text import merge_text

    return merge_text(job)


def _word(job: Job) -> Merged:
    from timemachine.compare.edit.word.adapter import merge_word

    return merge_word(job)


def _odt(job: Job) -> Merged:
    from timemachine.compare.edit.opendocument.text import merge_odt

    return merge_odt(job)


def _csv(job: Job) -> Merged:
    from timemachine.compare.edit.sheets.delimited import merge_delimited

    return merge_delimited(job)


def _excel(job: Job) -> Merged:
    from timemachine.compare.edit.excel.adapter import merge_excel

    return merge_excel(job)


def _ods(job: Job) -> Merged:
    from timemachine.compare.edit.opendocument.sheets import merge_ods

    return merge_ods(job)


ADAPTERS: dict[Format, Adapter] = {
    Format.TEXT: _text,
    Format.DOCX: _word,
    Format.ODT: _odt,
    Format.CSV: _csv,
    Format.XLSX: _excel,
    Format.ODS: _ods,
}


def why_not_editable(formats: set[Format]) -> str:
    """Why changes cannot be carried between versions in these formats; "" if they can."""
    if not formats <= ADAPTERS.keys():
        return _("Single changes cannot be made inside this kind of file.")
    if len(formats) > 1:
        return _("The versions are in different formats, so single changes cannot be carried between them.")
    return ""
