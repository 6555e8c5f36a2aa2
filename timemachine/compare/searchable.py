"""The text of a shown version, for the search and for telling where a file came from."""

import re
from collections import Counter
from collections.abc import Iterator

from timemachine.compare.values import Comparison, Status, Style

_ROW_NUMBER = re.compile(r"(?<=[A-Z$])\d+")
_MOST_ALIKE = 200


def paragraphs_in(shown: Comparison) -> list[str] | None:
    """The text of a version that was compared with itself, or None if it could not be read."""
    # A worker that died, or ran out of time or memory, gives these answers too.
    return None if shown.status in (Status.DAMAGED, Status.TOO_LARGE) else list(_paragraphs(shown))


def _paragraphs(shown: Comparison) -> Iterator[str]:
    if shown.text:
        side = shown.text.after
        ours = (Style.LABEL, Style.PICTURE)
        yield from (
            text for number, text in enumerate(side.paragraphs) if side.styles.get(number) not in ours
        )
    for sheet in shown.sheets:
        yield sheet.name
        yield from (" · ".join(filter(None, row)) for row in sheet.after.rows)
        yield from (text for row in sheet.after.comments.values() for text in row.values())
        yield from _distinct([text for row in sheet.after.formulas.values() for text in row.values()])


def _distinct(formulas: list[str]) -> Iterator[str]:
    """Of the formulas that were filled down a long column, only the first few are worth finding."""
    seen: Counter[str] = Counter()
    for formula in dict.fromkeys(formulas):
        seen[shape := _ROW_NUMBER.sub("", formula)] += 1
        if seen[shape] <= _MOST_ALIKE:
            yield formula
