"""What may be said of a restore's result. Every face uses these words, so none claims more than was done."""

from collections import Counter

from timemachine.model import Outcome, Untouched, UntouchedReason
from timemachine.system.language import _, ngettext


def headline_of(outcome: Outcome, if_whole: str) -> str:
    """`if_whole`, such as "Undone.", but only if it is true of all that the user would assume."""
    if outcome.is_whole:
        return if_whole
    return _("Done only in part.") if outcome.changes else _("Nothing was changed.")


def shortfalls(left: list[Untouched]) -> list[str]:
    """A sentence for each way in which a result is less than was asked for."""
    count = Counter(map(_kind_of, left))
    missed, older, edited, unsaved = (count[kind] for kind in ("missed", "older", "edited", "unsaved"))
    sentences = (
        (missed, ngettext("{n:,} file could not be put back.", "{n:,} files could not be put back.", missed)),
        (
            count["clash"],
            ngettext("{n:,} place needs your choice.", "{n:,} places need your choice.", count["clash"]),
        ),
        (
            older,
            ngettext(
                "{n:,} file is in an older version, since its later changes were not saved.",
                "{n:,} files are in older versions, since their later changes were not saved.",
                older,
            ),
        ),
        (
            edited,
            ngettext(
                "{n:,} file has been changed again since, and was left as it is.",
                "{n:,} files have been changed again since, and were left as they are.",
                edited,
            ),
        ),
        (
            unsaved,
            ngettext(
                "What happened to {n:,} skipped file or folder cannot be taken back.",
                "What happened to {n:,} skipped files or folders cannot be taken back.",
                unsaved,
            ),
        ),
    )
    return [sentence.format(n=number) for number, sentence in sentences if number]


def is_worth_retrying(left: list[Untouched]) -> bool:
    """Whether the same request could do more, once the user has dealt with the reasons."""
    return any(
        _kind_of(each) == "missed"
        and each.reason not in (UntouchedReason.CLEANED_UP, UntouchedReason.REFUSED)
        for each in left
    )


def _kind_of(left: Untouched) -> str:
    if left.reason is UntouchedReason.OLDER_VERSION:
        return "older"
    if left.reason is UntouchedReason.CLASH:
        return "clash"
    if left.reason is UntouchedReason.EDITED_SINCE:
        return "edited"
    return "unsaved" if left.is_beyond_undo else "missed" if left.missed else ""
