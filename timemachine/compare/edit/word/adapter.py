"""Editing a Word file."""

import io

from lxml import etree

from timemachine.compare.edit.flow.check import check_flow
from timemachine.compare.edit.flow.outcome import outcome
from timemachine.compare.edit.flow.state import State
from timemachine.compare.edit.flow.stories import merge_flows
from timemachine.compare.edit.job import Job, Refused
from timemachine.compare.edit.package import PackageEditor, ParsedPackage
from timemachine.compare.edit.values import Merged
from timemachine.compare.edit.word.references import References, story_parts
from timemachine.compare.edit.word.revisions import resolve
from timemachine.compare.edit.word.writer import Writer
from timemachine.compare.readers.package import Package
from timemachine.compare.readers.word.docx import WordFile
from timemachine.compare.readers.word.paragraphs import pending_changes
from timemachine.system.language import _


def merge_word(job: Job) -> Merged:
    with (
        Package(job.base) as old,
        PackageEditor(job.today) as editor,
        PackageEditor(job.other, drops_signature=True) as new,
    ):
        base, today, other = WordFile(old), WordFile(editor), _as_accepted(new)
        if today.flow.document.read_only:
            raise Refused(today.flow.document.read_only)
        if etree.QName(today.root).namespace != etree.QName(other.root).namespace:
            raise Refused(
                _("The versions are in different formats, so single changes cannot be carried between them.")
            )
        state = State(base.flow, today.flow, other.flow, job.selection, in_lines=False)
        merged = merge_flows(state)
        references = References(editor)
        Writer(state, editor, base, today, other).write(merged)
        if not editor.changed:
            return outcome(state, None, today.flow.document)
        references.tidy()
        data = editor.save()
    with ParsedPackage(io.BytesIO(data)) as package:
        references.check(package)
        written = WordFile(package).flow
    check_flow(merged, written)
    job.readings.today, job.readings.written = today.flow.document, written.document
    return outcome(state, data, written.document)


def _as_accepted(package: PackageEditor) -> WordFile:
    """The other version with its tracked changes accepted, which is how the comparison showed it."""
    file = WordFile(package)
    shown = file.flow.document
    if shown.own_locks.isdisjoint(shown.locks.values()):
        return file
    for part in story_parts(package):
        resolve(package.xml(part), accept=True)
    file = WordFile(package)
    if file.flow.document.keys() != shown.keys():
        raise Refused(pending_changes())
    return file
