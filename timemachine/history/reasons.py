"""Why a path was skipped or left, in words that fit after its name."""

from timemachine.errors import NotFound
from timemachine.folder import listing
from timemachine.model import Skip, SkipCause, SkipReason, Untouched, UntouchedReason
from timemachine.system.display import printable
from timemachine.system.language import _


def why_not_saved(skip: Skip) -> str:
    if skip.cause == SkipCause.LINK:
        return _("a link to {place}, whose contents are not protected").format(place=printable(skip.target))
    return why_skipped(skip.reason, skip.cause)


def why_skipped(reason: SkipReason, cause: str = "") -> str:
    if cause == SkipCause.CLEANED_UP:
        return _("clean-up removed this version to make room")
    if cause == SkipCause.NO_ROOM:
        return _("too large for the free space on the history’s drive")
    if cause == SkipCause.CROWDED:
        return _("has more than {n:,} files and folders directly in it").format(n=listing.MOST_NAMES)
    if cause == SkipCause.WITH_DATABASE:
        return _("part of a database that could not be saved whole")
    if cause == SkipCause.WAS_SAVED:
        return _("skipped since it was renamed or moved ({reason})").format(reason=why_skipped(reason))
    return {
        SkipReason.VERSION_CONTROL: _("belongs to a version-control program"),
        SkipReason.DEPENDENCIES: _("downloaded or cached by a program"),
        SkipReason.TEMPORARY: _("a temporary file"),
        SkipReason.SYSTEM: _("belongs to the system"),
        SkipReason.CREDENTIALS: _("may hold passwords or keys"),
        SkipReason.PATTERN: _("matches one of your skip patterns"),
        SkipReason.TOO_LARGE: _("larger than the size limit"),
        SkipReason.SPECIAL: _("not an ordinary file"),
        SkipReason.APP_DATA: _("this app’s own data"),
        SkipReason.OWN_HISTORY: _("has a history of its own"),
        SkipReason.CLOUD_ONLY: _("only in the cloud"),
        SkipReason.UNREADABLE: _("cannot be read"),
        SkipReason.IN_USE: _("open in another program"),
        SkipReason.CHANGING: _("kept changing while it was read"),
    }[reason]


def cleaned_up(path: str) -> NotFound:
    message = _(
        "Clean-up removed that version of {path} to make room. Its history has the versions that are left."
    )
    return NotFound(message.format(path=printable(path)))


def why_left(left: Untouched) -> str:
    if not left.part:
        return _why_left(left)
    words = _("a part of it: {reason} ({part})")
    return words.format(part=printable(left.part), reason=_why_left(left))


def _why_left(left: Untouched) -> str:
    if isinstance(left.reason, SkipReason):
        return _("{reason}, so not saved").format(reason=why_skipped(left.reason, left.detail))
    if left.reason is UntouchedReason.OLDER_VERSION:
        return _("an older version, from {date}; later changes were not saved").format(date=left.detail)
    if left.reason is UntouchedReason.SKIPPED_MOVED:
        return _("is not saved, so it stays at {path}; move it back yourself").format(
            path=printable(left.detail)
        )
    words = {
        UntouchedReason.SKIPPED_THEN: _("was not saved at that time"),
        UntouchedReason.HOLDS_SKIPPED: _("holds files that are not saved"),
        UntouchedReason.EDITED_SINCE: _("changed again since"),
        UntouchedReason.CLASH: _("changed again since"),
        UntouchedReason.REFUSED: _("cannot be edited safely"),
        UntouchedReason.CHANGED_MEANWHILE: _("changed while the restore was running"),
        UntouchedReason.IN_THE_WAY: _("something else is in its place"),
        UntouchedReason.NAME_NOT_ALLOWED: _("this system does not allow its name"),
        UntouchedReason.CANNOT_CHANGE: _("could not be changed"),
        UntouchedReason.DAMAGED: _("its saved version is damaged"),
        UntouchedReason.MISMATCH: _("did not match when it was checked"),
        UntouchedReason.CLEANED_UP: _("clean-up removed this version to make room"),
        UntouchedReason.NO_ROOM: _("there is no room for it on the drive"),
        UntouchedReason.WITH_DATABASE: _("part of a database that can only be restored whole"),
        UntouchedReason.SKIPPED_CHANGED: _("was changed, and is not saved, so that is not undone"),
        UntouchedReason.SKIPPED_REMOVED: _("was deleted, and is not saved, so that is not undone"),
        UntouchedReason.PART_WAY: _("only partly restored, so it may not open; restore it again, or undo"),
        UntouchedReason.WITHOUT_TAGS: _("this drive cannot hold its tags"),
    }[left.reason]
    return f"{words} ({left.detail})" if left.detail else words
