"""A Word file with real tracked changes: accepting them all gives After, and rejecting them all gives Before.

It is After with every change put back, except that nothing is removed: what would go is marked as inserted, and
what comes back as deleted.
"""

import tempfile
from collections.abc import Sequence
from copy import deepcopy
from itertools import groupby
from pathlib import Path

from timemachine.compare import engine
from timemachine.compare.edit.flow.state import State
from timemachine.compare.edit.flow.stories import merge_flows
from timemachine.compare.edit.job import Refused
from timemachine.compare.edit.package import PackageEditor
from timemachine.compare.edit.values import Selection
from timemachine.compare.edit.word.references import References, story_parts
from timemachine.compare.edit.word.revisions import Marker, resolve
from timemachine.compare.edit.word.writer import Writer
from timemachine.compare.export.scrub import scrub
from timemachine.compare.flow.model import Atom, Block, Role, Story, Tracked
from timemachine.compare.readers.package import Element, Package, attribute, child, descendants, local_name
from timemachine.compare.readers.word.docx import WordFile
from timemachine.compare.values import Comparison
from timemachine.system.language import _


def tracked_word(name: str, before: Path, after: Path) -> tuple[bytes, list[str]]:
    """The file, and a sentence for each thing that it does not mark."""
    said = []
    with tempfile.TemporaryDirectory() as folder:
        old, new, result, accepted, rejected = (Path(folder, str(n)) for n in range(5))
        if any([_resolved(before, old, accept=True), _resolved(after, new, accept=True)]):
            said.append(_("Tracked changes that the versions had already are taken as accepted."))
        with Package(new) as base, PackageEditor(new) as editor, Package(old) as other:
            files = WordFile(base), WordFile(editor), WordFile(other)
            if files[1].root.tag != files[2].root.tag:
                raise Refused(
                    _(
                        "The versions are in different formats, so single changes cannot be carried between them."
                    )
                )
            state = State(
                files[0].flow, files[1].flow, files[2].flow, Selection(), in_lines=False, tracks=True
            )
            merged, references = merge_flows(state), References(editor)
            _TrackingWriter(state, editor, *files).write(merged)
            equations = (
                each for part in story_parts(editor) for each in descendants(editor.xml(part), "oMath")
            )
            if any(next(each.iterancestors("{*}ins", "{*}del"), None) is not None for each in equations):
                said.append(_("A changed equation is tracked as a whole, which LibreOffice does not show."))
            references.tidy()
            said += scrub(editor, story_parts(editor))
            result.write_bytes(editor.save())
        with Package(result) as written:
            references.check(written)
        _resolved(result, accepted, accept=True)
        _resolved(result, rejected, accept=False)
        said += _missed(engine.compare(name, old, rejected)) + _missed(engine.compare(name, accepted, new))
        said += files[0].flow.document.changed_details(files[2].flow.document)
        return result.read_bytes(), list(dict.fromkeys(said))


def _resolved(source: Path, copy: Path, *, accept: bool) -> bool:
    with PackageEditor(source, drops_signature=True) as editor:
        parts = [part for part in story_parts(editor) if resolve(editor.xml(part), accept=accept)]
        for part in parts:
            editor.edit(part)
        copy.write_bytes(editor.save())
    return bool(parts)


def _missed(comparison: Comparison) -> list[str]:
    words = _("Not marked, in {where}: {what}")
    return [
        words.format(where=e.where, what=e.name or (e.before or e.after)[:80] or _("Picture"))
        for e in comparison.edits
    ]


class _TrackingWriter(Writer):
    """Writes a merged tree whose nodes say what they are to be marked as."""

    def __init__(
        self, state: State, editor: PackageEditor, base: WordFile, today: WordFile, other: WordFile
    ) -> None:
        super().__init__(state, editor, base, today, other)
        self._marker = Marker()
        self._wrapped: list[tuple[Element, Tracked]] = []
        self._ends: list[tuple[Element, Tracked]] = []
        self._whole: list[tuple[Element, Tracked]] = []
        self._settings: list[tuple[Element, str, Element | None]] = []  # as they are in After
        self._holders: list[Element] = []

    def _finish(self) -> None:
        """The marks come last, since formatting is looked up and set on elements that are not yet marked."""
        for element, name, own in self._settings:
            self._marker.mark_formatting(element, name, own)
        for element, tracked in self._whole:
            self._marker.mark_all(element, tracked)
        for mark in [self._marker.wrapped(element, tracked) for element, tracked in self._wrapped]:
            self._marker.separate_shapes(mark)
        for element, tracked in (*self._wrapped, *self._whole):
            self._mark_notes(element, tracked)
        for element, tracked in self._ends:
            self._marker.mark_end(element, tracked)
        for holder in self._holders:
            self._marker.move_last_end(holder)
        super()._finish()

    def _mark_notes(self, element: Element, tracked: Tracked) -> None:
        for reference in descendants(element, "footnoteReference", "endnoteReference"):
            for part in self._editor.related(
                self._today.main, local_name(reference).replace("Reference", "s")
            ):
                for note in self._editor.edit(part):
                    if attribute(note, "id") == attribute(reference, "id"):
                        self._marker.mark_all(note, tracked, but_last_end=True)

    def _story(self, story: Story) -> None:
        super()._story(story)
        if story.replaces and story.element is not None:
            self._holders.append(story.element)

    def _block(self, block: Block, story: Story, *, is_same: bool = False) -> Element:
        own = deepcopy(child(block.element, "pPr"))
        if block.role is Role.CELL:
            block.wanted = None  # a cell's colour stays as it is in After
        element = super()._block(block, story, is_same=is_same)
        if block.tracked:
            (self._ends if block.role is Role.PARAGRAPH else self._whole).append((element, block.tracked))
        elif block.wanted:
            self._settings.append((element, "pPr", own))
        return element

    def _runs(self, atoms: Sequence[Atom], story: Story, runs: list[tuple[Atom, Element]]) -> list[Element]:
        found = []
        for (tracked, _run, wanted), group in groupby(
            atoms, lambda atom: (atom.tracked, atom.run, atom.wanted)
        ):
            alike = list(group)
            for element in super()._runs(alike, story, runs):
                if tracked and local_name(element) in ("r", "oMath", "oMathPara"):
                    self._wrapped.append((element, tracked))
                elif wanted and local_name(element) == "r":
                    self._settings.append((element, "rPr", child(alike[0].run, "rPr")))
                found.append(element)
        return found
