"""Phrases that the summaries of several kinds of file share."""

from timemachine.system.language import _, ngettext


def counted(*phrases: tuple[int, str]) -> str:
    """Joins the phrases whose count is not zero, with each count in place of {n}."""
    return ", ".join(phrase.format(n=count) for count, phrase in phrases if count)


def with_place(change: str, place: str, others: int) -> str:
    """A summary with the heading, slide or row where the changes begin, and how many other places have some."""
    if not others:
        return _("{change} in “{heading}”").format(change=change, heading=place)
    return ngettext(
        "{change} in “{heading}” and {n:,} other place",
        "{change} in “{heading}” and {n:,} other places",
        others,
    ).format(change=change, heading=place, n=others)
