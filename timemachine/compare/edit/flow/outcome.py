"""What a merge of flowing documents has left undone."""

from timemachine.compare.content import Document
from timemachine.compare.edit.flow.state import State
from timemachine.compare.edit.values import Merged
from timemachine.compare.values import Edit, EditKind, Style
from timemachine.system.language import _


def outcome(state: State, data: bytes | None, written: Document) -> Merged:
    """The answer, with a refusal for each chosen edit that the merge never came to."""
    for edit in state.edits:
        if edit.id in state.picked.chosen and edit.id not in state.picked.met and not _follows(state, edit):
            is_formatting = edit.kind is EditKind.FORMATTING
            reason = (
                _("This change of formatting cannot be made by itself.")
                if is_formatting
                else _("This change belongs to another one. Choose the two together.")
            )
            state.findings.refuse(edit.reason or reason, edit.where, edit.id)
    state.findings.note_details(state.base.document, written, state.other.document)
    return state.findings.merged(data)


def _follows(state: State, edit: Edit) -> bool:
    """Whether an edit is only in our own captions or list of links, which follow from the rest."""
    assert edit.text
    sides = ((state.other, edit.text.before), (state.base, edit.text.after))
    return state.picked.is_everything and all(
        flow.document.styles.get(line) is Style.LABEL or flow.document.paragraphs[line] in flow.link_lines
        for flow, span in sides
        for line in range(*span)
    )
