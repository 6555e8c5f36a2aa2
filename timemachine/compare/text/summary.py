"""Summing up a comparison of text in a few plain words."""

from timemachine.compare.content import Document
from timemachine.compare.text.blocks import Differ
from timemachine.compare.text.edits import Places
from timemachine.compare.text.format_names import listed
from timemachine.compare.text.words import Marks, count_words
from timemachine.compare.values import Op
from timemachine.compare.wording import counted, with_place
from timemachine.system.language import _, ngettext

_MOST_NAMES = 2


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
        return _with_place(_formatting(differ), differ) if differ.reformats else ""
    parts = [_word_changes(differ) or _moves(differ), _picture_changes(differ)]
    if not any(parts):
        parts = [_signs(differ) or _tabling(differ) or _("Spacing or layout changed")]
    if count := len(differ.reformats):
        parts.append(
            ngettext("{n:,} change of formatting", "{n:,} changes of formatting", count).format(n=count)
        )
    return _with_place(", ".join(part for part in parts if part), differ)


def _with_place(summary: str, differ: Differ) -> str:
    """The summary with the heading under which the changes begin, if there is one."""
    if not differ.before.styles and not differ.after.styles:
        return summary
    old, new = Places(differ.before), Places(differ.after)
    found = [
        new.heading(block.after[0]) if block.after[0] < block.after[1] else old.heading(block.before[0])
        for block in differ.blocks
        if block.op is not Op.SAME
    ]
    found += [new.heading(change.place.after[0]) for change in differ.reformats]
    # Notes and links are listed apart, but change with the passage that they belong to.
    apart = {_("Footnotes"), _("Endnotes"), _("Comments"), _("Links")}
    names = list(dict.fromkeys([name for name in found if name not in apart] or found))
    return with_place(summary, names[0], len(names) - 1) if names[0] else summary


def _formatting(differ: Differ) -> str:
    names = list(dict.fromkeys(name for change in differ.reformats for name in change.names))
    if len(names) <= _MOST_NAMES:
        return listed(names)
    count = len(differ.reformats)
    return ngettext("{n:,} change of formatting", "{n:,} changes of formatting", count).format(n=count)


def _signs(differ: Differ) -> str:
    """Names a change whose marks hold no word."""
    in_equation = any(
        stretch.look.equation and stretch.start < end and start < stretch.end
        for document, marks in ((differ.before, differ.removed), (differ.after, differ.added))
        for index, spans in marks.items()
        for stretch in document.looks.get(index, ())
        for start, end in spans
    )
    if in_equation:
        return _("Equation changed")
    return _("Punctuation changed") if differ.removed or differ.added else ""


def _tabling(differ: Differ) -> str:
    """Names the change if the same words went into a table, or out of one."""
    gained = len(differ.after.rows) - len(differ.before.rows)
    return _("Text moved into a table") if gained > 0 else _("Text moved out of a table") if gained else ""


def unmarked_changes(differ: Differ) -> list[str]:
    """Notes on what differs without any word being marked."""
    found = [_picture_changes(differ), "" if differ.after.slide_starts else _moves(differ)]
    if not (any(found) or differ.removed or differ.added) and any(b.op is not Op.SAME for b in differ.blocks):
        if not _tabling(differ):
            return [_("The words are the same; only their order, spacing or layout changed.")]
        found = [_tabling(differ)]
    pictures = (change for change in differ.reformats if change.place.after[0] in differ.after.pictures)
    found += [listed(change.names) for change in pictures]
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
