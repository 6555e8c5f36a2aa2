"""A second copy's age, as the window says it."""

from timemachine.service.second_copy import CopyInfo
from timemachine.system.language import _
from timemachine.ui import times


def copy_age(info: CopyInfo | None) -> str:
    if info is None:
        return _("No second copy")
    if info.refreshed is None:
        return _("Second copy not complete")
    return _("Second copy from {time}").format(time=times.when_in_sentence(info.refreshed))


def copy_standing(info: CopyInfo) -> str:
    if info.refreshed is None:
        age = _("It is not complete yet.")
    elif info.is_current:
        age = _("Up to date. Refreshed {time}.")
    else:
        age = _("Refreshed {time}. Newer changes are not in it yet.")
    age = age.format(time=times.when_in_sentence(info.refreshed or 0))
    return age if info.is_connected else _("{age} Its drive is not connected.").format(age=age)
