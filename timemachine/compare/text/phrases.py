"""Runs of a few words, by which a text is recognised within another."""

import re
from collections.abc import Iterator, Sequence

PHRASE_LENGTH = 3
_WORD = re.compile(r"[\u3040-\u9fff]|\w+")


def plain_words(text: str) -> list[str]:
    """The words, without their case or punctuation."""
    return _WORD.findall(text.casefold())


def phrases_in(words: Sequence[str]) -> Iterator[str]:
    return (" ".join(words[at : at + PHRASE_LENGTH]) for at in range(len(words) - PHRASE_LENGTH + 1))
