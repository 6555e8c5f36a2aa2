"""Translation. Every layer words messages for the user, so this is gettext rather than Qt's `tr`."""

import gettext

from timemachine.system.resources import resource

_catalogue = gettext.translation("timemachine", resource("translations"), fallback=True)


def _(message: str) -> str:
    return _catalogue.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue.ngettext(singular, plural, count)
