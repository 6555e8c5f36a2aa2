"""A second copy's age, as the window says it."""

from timemachine.second_copy.refresh import CopyInfo
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.ui import times


def copy_age(info: CopyInfo | None) -> str:
    if info is None:
        return _("No second copy")
    if info.refreshed is None:
        return _("Second copy not complete")
    return _("Second copy from {time}").format(time=times.when_in_sentence(info.refreshed))


def copy_standing(info: CopyInfo) -> tuple[str, str]:
    """A headline, and what is behind it."""
    if info.refreshed is None:
        headline, detail = _("It is not complete yet."), _("It is being made in {place}.")
    else:
        headline = _("Up to date.") if info.is_current else _("Newer changes are not in it yet.")
        detail = _("Refreshed {time}, in {place}.")
    detail = detail.format(time=times.when_in_sentence(info.refreshed or 0), place=printable(str(info.place)))
    if not info.is_connected:
        advice = (
            _("Its drive is not connected.")
            if info.is_current
            else _("Connect its drive, and it carries on.")
        )
        headline = f"{headline} {advice}"
    return headline, detail
