"""Names and sizes as people read them."""

import re

from timemachine.system.language import _, local_number, ngettext

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(name: str) -> str:
    """A file name with its control characters and undecodable bytes made visible and harmless."""
    return _UNPRINTABLE.sub("\ufffd", name)


def size_text(size: int) -> str:
    if size < 1000:
        return ngettext("{n} byte", "{n} bytes", size).format(n=size)
    amount = size / 1000
    for unit in (_("{n} KB"), _("{n} MB"), _("{n} GB")):
        if amount < 999.5:
            number = f"{amount:.1f}".removesuffix(".0") if amount < 10 else f"{amount:.0f}"
            return unit.format(n=local_number(number))
        amount /= 1000
    return _("{n} TB").format(n=local_number(f"{amount:.1f}"))


def natural_order(name: str) -> str:
    """A key that sorts names as people do: whatever the case, and “Form 2” before “Form 10”."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())
