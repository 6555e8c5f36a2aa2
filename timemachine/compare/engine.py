"""From two files to a Comparison. Runs in the worker process, and imports only what the files need."""

import filecmp
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from timemachine.compare import limits
from timemachine.compare.content import Content, Document
from timemachine.compare.edit.registry import why_not_editable
from timemachine.compare.formats import Format, extension, format_by_name
from timemachine.compare.limits import Unreadable
from timemachine.compare.readers.detect import detect
from timemachine.compare.readers.registry import Reader, read
from timemachine.compare.text.blocks import Differ
from timemachine.compare.text.edits import list_edits
from timemachine.compare.text.formatting import find_formatting
from timemachine.compare.text.slides import compare_slides, describe_slides
from timemachine.compare.text.summary import describe, summarise, unmarked_changes
from timemachine.compare.values import Comparison, Kind, Status
from timemachine.compare.workbook import Workbook
from timemachine.system.language import _

_Shape = TypeVar("_Shape", bound=Content)
_PARAGRAPH_KINDS = {Kind.TEXT, Kind.DOCUMENT}


class VersionUnreadable(Exception):
    """One of the versions could not be read. `comparison` is the answer that says which, and why."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison.notes[0])
        self.comparison = comparison


@dataclass
class _Version:
    format: Format
    content: Content | None  # None for a file of 0 bytes


def compare(
    name: str,
    before: Path | None,
    after: Path | None,
    *,
    previews: bool = True,
    before_name: str = "",
    read: Reader = read,
) -> Comparison:
    """Compares two versions of the file `name`. None stands for a version that does not exist."""
    changed = before is not None and after is not None and not _same_bytes(before, after)
    if changed:
        old = _load(read, before_name or name, before, _("The problem is in the earlier version."))
        new = _load(read, name, after, _("The problem is in the later version."))
    else:
        only = _load(read, name, after or before)
        old, new = only if before else None, only if after else None
    versions = [version for version in (old, new) if version]
    filled = [version for version in versions if version.content]
    if not filled:
        return _empty(name)
    kinds = {version.format.kind for version in filled}
    if len(kinds) > 1 and kinds != _PARAGRAPH_KINDS:
        note = _("The file was {old} and is now {new}, so the two cannot be compared.")
        old_kind, new_kind = (_kind_name(version.format.kind) for version in filled)
        return Comparison(Kind.BINARY, notes=[note.format(old=old_kind, new=new_kind)])
    kind = Kind.DOCUMENT if len(kinds) > 1 else kinds.pop()
    result = _compare_content(kind, old.content if old else None, new.content if new else None, previews)
    if changed and before and after and not result.summary and {v.format for v in filled} == {Format.HTML}:
        # The page reads the same, so the change is in its code.
        old, new = (_Version(Format.HTML, read(Format.TEXT, path, name)) for path in (before, after))
        kind, result = Kind.TEXT, _compare_content(Kind.TEXT, old.content, new.content, previews)
    notes = [*result.notes, *_misnamed(name, filled[-1].format)]
    notes += [note for version in filled if version.content for note in version.content.notes]
    summary = result.summary
    if changed and old and new:
        summary, remarks = _explain(kind, summary, old.content, new.content)
        notes = remarks + notes
    elif old and new and before != after:
        summary = _("Contents unchanged")
    edits = result.edits
    if edits and (reason := why_not_editable({version.format for version in filled})):
        edits = [replace(edit, reason=reason) for edit in edits]
    return replace(result, summary=summary, notes=list(dict.fromkeys(notes)), edits=edits)


def content_of(name: str, path: Path | None) -> Content:
    version = _load(read, name, path)
    return (version and version.content) or Content()


def _same_bytes(before: Path, after: Path) -> bool:
    filecmp.clear_cache()  # temporary names get used again
    return before == after or (
        before.exists() and after.exists() and filecmp.cmp(before, after, shallow=False)
    )


def _load(read: Reader, name: str, path: Path | None, *which: str) -> _Version | None:
    if path is None:
        return None
    format = format_by_name(name) or Format.BINARY
    try:
        size = _size(path)
        if not size:
            return _Version(format, None)
        format = detect(path, name)
        return _Version(format, read(format, path, name))
    except Unreadable as problem:
        raise VersionUnreadable(problem.as_comparison(format.kind, *which)) from problem
    except (MemoryError, ImportError):
        raise
    except Exception as error:
        # Each library has errors of its own for bad input. The trace goes to the app's log.
        problem_found = limits.damaged(_("part of it is missing or garbled"))
        raise VersionUnreadable(problem_found.as_comparison(format.kind, *which)) from error


def _size(path: Path) -> int:
    try:
        size = path.stat().st_size
    except OSError as error:
        cause = _("This file could not be read: {reason}.").format(reason=error.strerror)
        raise Unreadable(Status.DAMAGED, cause) from error
    if size > limits.MAX_FILE_BYTES:
        raise limits.too_many_bytes(limits.MAX_FILE_BYTES)
    return size


def _empty(name: str) -> Comparison:
    kind = (format_by_name(name) or Format.TEXT).kind
    text = Differ(Document(), Document()).result({}, {}) if kind in _PARAGRAPH_KINDS else None
    return Comparison(kind, summary=_("Empty"), notes=[_("This file is empty (0 bytes).")], text=text)


def _compare_content(kind: Kind, old: Content | None, new: Content | None, previews: bool) -> Comparison:
    """Compares what the readers made. The summary is empty if both are there and nothing visible differs."""
    if kind is Kind.BINARY:
        return Comparison(kind)
    if kind is Kind.TABLE:
        from timemachine.compare.tables.workbooks import compare_workbooks

        return compare_workbooks(_as(Workbook, old), _as(Workbook, new), previews=previews)
    if kind is Kind.PDF:
        from timemachine.compare.pictures.pdf_pages import compare_pdfs
        from timemachine.compare.readers.pdf import Pdf

        return compare_pdfs(_as(Pdf, old), _as(Pdf, new))
    if kind is Kind.IMAGE:
        from timemachine.compare.pictures.pixels import compare_artwork
        from timemachine.compare.readers.picture import Artwork

        return compare_artwork(_as(Artwork, old), _as(Artwork, new), previews=previews)
    return _compare_documents(kind, _as(Document, old), _as(Document, new), previews)


def _as(shape: type[_Shape], content: Content | None) -> _Shape | None:
    assert content is None or isinstance(content, shape)
    return content


def _compare_documents(kind: Kind, old: Document | None, new: Document | None, previews: bool) -> Comparison:
    differ = Differ(old or Document(), new or Document())
    alone = (new or old) if not old or not new or old is new else None
    remarks: list[str] = []
    if kind is Kind.SLIDES:
        summary, remarks = compare_slides(differ)
        summary = describe_slides(alone) if alone else summary
    else:
        differ.compare_all()
        find_formatting(differ)
        summary = describe(alone) if alone else summarise(differ)
    small: list[dict[int, bytes]] = [{}, {}]
    if previews and (differ.before.pictures or differ.after.pictures):
        from timemachine.compare.pictures.pixels import thumbnails

        small = [thumbnails(differ.before.pictures), thumbnails(differ.after.pictures)]
    notes = [] if alone else unmarked_changes(differ) + remarks
    edits = list_edits(differ, in_lines=kind is Kind.TEXT) if not alone else []
    return Comparison(kind, summary=summary, notes=notes, text=differ.result(*small), edits=edits)


def _explain(kind: Kind, summary: str, old: Content | None, new: Content | None) -> tuple[str, list[str]]:
    """The summary and notes for two versions whose bytes differ."""
    if not new:
        return _("Emptied"), [_("The later version is empty (0 bytes).")]
    if not old:
        return summary, [_("The earlier version is empty (0 bytes).")]
    notes = [
        _("The {what} changed from {old} to {new}.").format(what=what, old=old.storage[what], new=now)
        for what, now in new.storage.items()
        if old.storage.get(what, now) != now
    ]
    details = new.changed_details(old)
    notes = details + notes
    if details and not summary:
        summary = details[0].removesuffix(".")
    if not summary and kind is not Kind.BINARY:
        summary = _("Only formatting or hidden details changed")
        notes.insert(0, _("Only formatting or hidden details changed."))
    return summary, notes


def _misnamed(name: str, found: Format) -> list[str]:
    named = format_by_name(name)
    if not named or named is found or (named.kind is found.kind and found is not Format.CSV):
        return []
    note = _("The name ends in .{ending}, but the file is really {kind}.")
    really = _kind_name(Kind.TEXT if found is Format.CSV else found.kind)
    return [note.format(ending=extension(name), kind=really)]


def _kind_name(kind: Kind) -> str:
    return {
        Kind.TEXT: _("plain text"),
        Kind.DOCUMENT: _("a document"),
        Kind.TABLE: _("a spreadsheet"),
        Kind.SLIDES: _("a presentation"),
        Kind.PDF: _("a PDF"),
        Kind.IMAGE: _("a picture"),
        Kind.BINARY: _("something that cannot be shown here"),
    }[kind]
