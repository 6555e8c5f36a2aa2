"""Why a path was skipped or left, in words that fit after its name."""

from timemachine.model import Left, LeftReason, SkipReason
from timemachine.system.language import _


def why_skipped(reason: SkipReason) -> str:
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


def why_left(left: Left) -> str:
    if isinstance(left.reason, SkipReason):
        return _("{reason}, so not saved").format(reason=why_skipped(left.reason))
    words = {
        LeftReason.SKIPPED_THEN: _("was not saved at that time"),
        LeftReason.HOLDS_SKIPPED: _("holds files that are not saved"),
        LeftReason.EDITED_SINCE: _("changed again since"),
        LeftReason.CHANGED_MEANWHILE: _("changed while the restore was running"),
        LeftReason.IN_THE_WAY: _("something else is in its place"),
        LeftReason.NAME_NOT_ALLOWED: _("this system does not allow its name"),
        LeftReason.CANNOT_CHANGE: _("could not be changed"),
        LeftReason.DAMAGED: _("its saved version is damaged"),
        LeftReason.MISMATCH: _("did not match when it was checked"),
    }[left.reason]
    return f"{words} ({left.detail})" if left.detail else words
