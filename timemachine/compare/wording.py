"""Phrases that the summaries of several kinds of file share."""


def counted(*phrases: tuple[int, str]) -> str:
    """Joins the phrases whose count is not zero, with each count in place of {n}."""
    return ", ".join(phrase.format(n=count) for count, phrase in phrases if count)
