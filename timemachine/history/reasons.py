"""Why a path was skipped or left, in words that fit after its name."""

from timemachine.model import SkipReason, Untouched, UntouchedReason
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


def why_left(left: Untouched) -> str:
    if isinstance(left.reason, SkipReason):
        return _("{reason}, so not saved").format(reason=why_skipped(left.reason))
    words = {
        UntouchedReason.SKIPPED_THEN: _("was not saved at that time"),
        UntouchedReason.HOLDS_SKIPPED: _("holds files that are not saved"),
        UntouchedReason.EDITED_SINCE: _("changed again since"),
        UntouchedReason.CHANGED_MEANWHILE: _("changed while the restore was running"),
        UntouchedReason.IN_THE_WAY: _("something else is in its place"),
        UntouchedReason.NAME_NOT_ALLOWED: _("this system does not allow its name"),
        UntouchedReason.CANNOT_CHANGE: _("could not be changed"),
        UntouchedReason.DAMAGED: _("its saved version is damaged"),
        UntouchedReason.MISMATCH: _("did not match when it was checked"),
    }[left.reason]
    return f"{words} ({left.detail})" if left.detail else words
