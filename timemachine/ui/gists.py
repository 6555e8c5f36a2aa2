"""A comparison's gist in words, from the fullest to the briefest, so that a row can show one that fits."""

from timemachine.compare.values import Gist
from timemachine.compare.wording import with_place
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext


def wordings(gist: Gist) -> list[str]:
    """For a file that was changed."""
    if not gist.summary:
        return []
    count = ngettext("{n:,} change", "{n:,} changes", gist.changes).format(n=gist.changes)
    return [gist.summary, *with_places(count if gist.changes else _("Changed"), gist)]


def with_places(what: str, gist: Gist) -> list[str]:
    """`what` with the places that have changes by name, then by number, and last alone."""
    names, count = list(map(printable, gist.places)), gist.place_count
    if count < 2:
        return [*(with_place(what, name, 0) for name in names), what]
    both = _("{change} in “{one}” and “{other}”").format(change=what, one=names[0], other=names[1])
    counted = ngettext("{change} in {n:,} place", "{change} in {n:,} places", count)
    return [
        both if count == 2 else with_place(what, names[0], count - 1),
        counted.format(change=what, n=count),
        what,
    ]
