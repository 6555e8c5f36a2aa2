"""Writing changes to a file that can be sent to someone: one file's, or a report on the folder."""

import os
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

from timemachine.compare.export.page import Section, page_html
from timemachine.compare.formats import Format
from timemachine.compare.values import Comparison, Op
from timemachine.errors import BadInput, Damaged, StorageFailed
from timemachine.history.reasons import cleaned_up
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import document_version, scratch_folder
from timemachine.model import Change, ChangeKind, LoadTree, Snapshot
from timemachine.service.describe import in_reading_order
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system import files
from timemachine.system.clock import local_time
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.processes.one_shot import run_worker
from timemachine.system.progress import Progress

_OFFICE = {".docx": Format.DOCX, ".xlsx": Format.XLSX}
_PAGES = (".html", ".htm", ".pdf")
_MOST_FILES, _MOST_PAGES = 300, 10
_PDF_SECONDS = 300
Labels = tuple[str, str]


def label_of(snapshot: Snapshot | None) -> str:
    """What a moment is called for a reader elsewhere, on another day. None is now."""

    moment = f"{local_time(snapshot.time if snapshot else time.time_ns()):%Y-%m-%d %H:%M}"
    return f"“{snapshot.name}” ({moment})" if snapshot and snapshot.name else moment


def check_destination(destination: Path) -> Path:
    if destination.suffix.lower() not in (*_OFFICE, *_PAGES):
        raise BadInput(_("Give the file one of the endings .html, .pdf, .docx or .xlsx."))
    if os.path.lexists(destination):
        raise _taken(destination)
    return destination


def send_file(
    comparisons: Comparisons, comparison: Comparison, name: str, labels: Labels, destination: Path
) -> list[str]:
    """Writes the comparison that `comparisons` made last. Returns what the file does not mark."""
    if format := _OFFICE.get(destination.suffix.lower()):
        data, unmarked = comparisons.export(format)
        _write(destination, data)
        return unmarked
    html, unmarked = file_page(comparisons, comparison, name, labels)
    write_page(html, destination)
    return unmarked


def send_report(
    folder: ProtectedFolder,
    changes: list[Change],
    labels: Labels,
    destination: Path,
    progress: Progress,
    *,
    is_live: bool,
    load: LoadTree | None = None,
) -> list[str]:
    if destination.suffix.lower() in _OFFICE:
        raise BadInput(
            _("A report on several files is a .pdf or an .html file. Name one file for Word or Excel.")
        )
    html, unmarked = report_page(folder, changes, labels, progress, is_live=is_live, load=load)
    write_page(html, destination)
    return unmarked


def file_page(
    comparisons: Comparisons, comparison: Comparison, name: str, labels: Labels
) -> tuple[str, list[str]]:
    section = _section(comparisons, comparison, printable(name))
    return page_html(section.name, labels, [section]), section.unmarked


def report_page(
    folder: ProtectedFolder,
    changes: list[Change],
    labels: Labels,
    progress: Progress,
    *,
    is_live: bool,
    load: LoadTree | None = None,
) -> tuple[str, list[str]]:
    """`load` reads the packages of the folder as it is now."""
    words = {ChangeKind.ADDED: _("Added"), ChangeKind.REMOVED: _("Removed"), ChangeKind.CHANGED: _("Changed")}
    sections = []
    with closing(Comparisons()) as comparisons:
        for number, change in enumerate(in_reading_order(changes)):
            before = document_version(folder.history, change.paths[-1], change.before)
            after = document_version(folder.history, change.path, change.after, is_live, load)
            section = Section(printable(change.path))
            if any(each and each.was_cleaned_up for each in (change.before, change.after)):
                section.unmarked.append(str(cleaned_up(change.path)))
            elif number < _MOST_FILES and (before and before.entry.content) != (
                after and after.entry.content
            ):
                try:
                    section = _section(
                        comparisons, comparisons.compare(before, after, progress), section.name
                    )
                except Damaged as error:
                    section.unmarked.append(str(error))
            elif number == _MOST_FILES:
                section.unmarked.append(_("From here on, files are only listed."))
            section.happened = words.get(change.kind) or _("Moved from {path}").format(
                path=printable(change.paths[-1])
            )
            sections.append(section)
    html = page_html(folder.name, labels, sections)
    return html, [f"{each.name}: {note}" for each in sections for note in each.unmarked]


def _section(comparisons: Comparisons, comparison: Comparison, name: str) -> Section:
    pages = [pair for pair in comparison.pages if pair.op is not Op.SAME]
    section = Section(name, "", comparison, [comparisons.render_pages(pair) for pair in pages[:_MOST_PAGES]])
    if len(pages) > _MOST_PAGES:
        section.unmarked.append(_("Only the first {n:,} changed pages are pictured.").format(n=_MOST_PAGES))
    return section


def write_page(html: str, destination: Path) -> None:
    data = html.encode(errors="replace")
    _write(destination, _as_pdf(data) if destination.suffix.lower() == ".pdf" else data)


def _as_pdf(html: bytes) -> bytes:
    """Qt lays it out in a process of its own, which needs no display and holds up no window."""
    path = scratch_folder("compared") / "page.pdf"
    try:
        run_worker(["--pdf-worker", str(path)], html, _PDF_SECONDS)
        return path.read_bytes()
    except (OSError, subprocess.SubprocessError) as error:
        raise StorageFailed(
            _("The PDF could not be made. Save the changes as a web page instead.")
        ) from error
    finally:
        path.unlink(missing_ok=True)
        path.parent.rmdir()


def _write(destination: Path, data: bytes) -> None:
    try:
        with destination.open("xb") as file:
            try:
                file.write(data)
                file.flush()
            except OSError:
                with suppress(OSError):
                    file.close()
                destination.unlink()
                raise
    except FileExistsError as error:
        raise _taken(destination) from error
    except OSError as error:
        message = _("{place} could not be written ({cause}). Choose another place.")
        raise StorageFailed(
            message.format(place=printable(str(destination)), cause=files.explain(error))
        ) from error


def _taken(destination: Path) -> BadInput:
    return BadInput(_("{name} already exists. Choose another name.").format(name=printable(str(destination))))
