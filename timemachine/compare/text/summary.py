"""Summing up a comparison of text in a few plain words."""

from timemachine.compare.content import Document
from timemachine.compare.text.blocks import Differ
from timemachine.compare.text.words import Marks, count_words
from timemachine.compare.values import Op
from timemachine.compare.wording import counted
from timemachine.system.language import _, ngettext


def describe(document: Document) -> str:
    if document.code:
        lines = len(document.paragraphs)
        return ngettext("{n:,} line", "{n:,} lines", lines).format(n=lines)
    words, pictures = count_words("\n".join(document.paragraphs)), len(document.pictures)
    if pictures and not words:
        return ngettext("{n:,} picture", "{n:,} pictures", pictures).format(n=pictures)
    return ngettext("{n:,} word", "{n:,} words", words).format(n=words)


def summarise(differ: Differ) -> str:
    """The changes in a few words, or "" when nothing visible differs."""
    if all(block.op is Op.SAME for block in differ.blocks):
        return ""
    parts = [_word_changes(differ), _picture_changes(differ)]
    if not parts[0]:
        parts[0] = _moves(differ)
    if any(parts):
        return ", ".join(part for part in parts if part)
    return _("Punctuation changed") if differ.removed or differ.added else _("Spacing or layout changed")


def unmarked_changes(differ: Differ) -> list[str]:
    """Notes on what differs without any word being marked."""
    found = [_picture_changes(differ), "" if differ.after.slide_starts else _moves(differ)]
    if not (any(found) or differ.removed or differ.added) and any(b.op is not Op.SAME for b in differ.blocks):
        return [_("The words are the same; only their order, spacing or layout changed.")]
    return [_("{change}.").format(change=change) for change in found if change]


def _word_changes(differ: Differ) -> str:
    if differ.before.code or differ.after.code:
        return _line_changes(differ)
    added, removed = _marked_words(differ.after, differ.added), _marked_words(differ.before, differ.removed)
    if added and removed:
        text = ngettext("{n:,} word added, {m:,} removed", "{n:,} words added, {m:,} removed", added)
        return text.format(n=added, m=removed)
    if added:
        return ngettext("{n:,} word added", "{n:,} words added", added).format(n=added)
    if removed:
        return ngettext("{n:,} word removed", "{n:,} words removed", removed).format(n=removed)
    return ""


def _picture_changes(differ: Differ) -> str:
    old, new = (
        [document.identities[index] for index in document.pictures]
        for document in (differ.before, differ.after)
    )
    kept = sum(min(old.count(picture), new.count(picture)) for picture in set(old) & set(new))
    removed, added = len(old) - kept, len(new) - kept
    changed = min(removed, added)
    return counted(
        (changed, ngettext("{n:,} picture changed", "{n:,} pictures changed", changed)),
        (added - changed, ngettext("{n:,} picture added", "{n:,} pictures added", added - changed)),
        (removed - changed, ngettext("{n:,} picture removed", "{n:,} pictures removed", removed - changed)),
    )


def _line_changes(differ: Differ) -> str:
    changed = added = removed = 0
    for block in differ.blocks:
        if block.op in (Op.CHANGED, Op.ADDED, Op.REMOVED):
            old, new = block.before[1] - block.before[0], block.after[1] - block.after[0]
            changed, added, removed = (
                changed + min(old, new),
                added + max(new - old, 0),
                removed + max(old - new, 0),
            )
    return counted(
        (changed, ngettext("{n:,} line changed", "{n:,} lines changed", changed)),
        (added, ngettext("{n:,} line added", "{n:,} lines added", added)),
        (removed, ngettext("{n:,} line removed", "{n:,} lines removed", removed)),
    )


def _moves(differ: Differ) -> str:
    moved = sum(
        bool(differ.before.paragraphs[index].strip()) or index in differ.before.pictures
        for block in differ.blocks
        if block.op is Op.MOVED
        for index in range(*block.before)
    )
    if not moved:
        return ""
    if differ.after.code:
        return ngettext("{n:,} line moved", "{n:,} lines moved", moved).format(n=moved)
    return ngettext("{n:,} paragraph moved", "{n:,} paragraphs moved", moved).format(n=moved)


def _marked_words(document: Document, marks: Marks) -> int:
    paragraphs = document.paragraphs
    return count_words(
        "\n".join(paragraphs[i][start:end] for i, spans in marks.items() for start, end in spans)
    )
