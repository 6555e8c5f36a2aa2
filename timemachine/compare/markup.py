"""Paragraphs as HTML, with their formatting. Users' text stays text, and nothing in it fetches or runs."""

import base64
import re
from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby, pairwise

from timemachine.compare.looks import PLAIN, AnchorKind, Look
from timemachine.compare.values import Side, Span, Style

_TAGS = {"bold": "b", "italic": "i", "underline": "u", "strike": "s", "raised": "sup", "lowered": "sub"}
_HEADINGS = {Style.HEADING_1: "h1", Style.HEADING_2: "h2", Style.HEADING_3: "h3", Style.LABEL: "h4"}
_COLOUR = re.compile("[0-9A-Fa-f]{6}")
_WIDEST_PICTURE = 220
Mark = tuple[Sequence[Span], str, str]  # some stretches, and the tags in front of and behind each


def paragraphs_html(
    side: Side, indexes: Iterable[int], marks: Sequence[tuple[dict[int, list[Span]], str, str]] = ()
) -> str:
    """Each of `marks` has stretches by paragraph, and the tags that go around them."""
    found = []
    for is_table, group in groupby(indexes, lambda index: side.styles.get(index) is Style.TABLE_ROW):
        parts = "".join(_paragraph(side, n, [(each.get(n, ()), a, b) for each, a, b in marks]) for n in group)
        found.append(
            f'<table border="1" cellspacing="0" cellpadding="3" class="grid">{parts}</table>'
            if is_table
            else parts
        )
    return "".join(found)


def picture_html(data: bytes, width: int) -> str:
    kind = "png" if data.startswith(b"\x89PNG") else "jpeg"
    return f'<img alt="" width="{width}" src="data:image/{kind};base64,{base64.b64encode(data).decode()}">'


def _paragraph(side: Side, index: int, marks: list[Mark]) -> str:
    text, style = side.paragraphs[index], side.styles.get(index)
    if index in side.pictures:
        return f"<p>{picture_html(side.pictures[index], _WIDEST_PICTURE)}</p>"
    if style is Style.TABLE_ROW:
        edges = [-1, *(n for n, each in enumerate(text) if each == "\t"), len(text)]
        cells = (f"<td>{_words(side, index, (start + 1, end), marks)}</td>" for start, end in pairwise(edges))
        return f"<tr>{''.join(cells)}</tr>"
    tag = _HEADINGS.get(style or Style.BODY, "p")
    return f"<{tag}>{_words(side, index, (0, len(text)), marks) or '&nbsp;'}</{tag}>"


def _words(side: Side, index: int, span: Span, marks: list[Mark]) -> str:
    text, looks = side.paragraphs[index], side.looks.get(index, [])
    notes = [each for each in side.anchors.get(index, []) if each.kind is AnchorKind.NOTE]
    starts = {each.start: each for each in looks}
    edges = {*span, *starts, *(each.end for each in looks), *(each.offset for each in notes)}
    edges.update(edge for spans, _open, _close in marks for each in spans for edge in each)
    openings = [dict(spans) for spans, _open, _close in marks]
    ends, stretch, found = [0] * len(marks), None, []
    for start, end in pairwise(sorted(edges | {0})):
        stretch = starts.get(start, stretch)
        ends = [opening.get(start, until) for opening, until in zip(openings, ends, strict=True)]
        if span[0] <= start < span[1]:
            piece = _looking(
                escape(text[start:end]), stretch.look if stretch and start < stretch.end else PLAIN
            )
            for (_spans, before, after), until in zip(marks, ends, strict=True):
                piece = before + piece + after if start < until else piece
            found += [piece, *(f"<sup>{escape(each.label)}</sup>" for each in notes if each.offset == end)]
    return "".join(found)


def _looking(html: str, look: Look) -> str:
    for field, tag in _TAGS.items():
        html = f"<{tag}>{html}</{tag}>" if getattr(look, field) else html
    colours = (("color", look.colour), ("background-color", look.highlight))
    style = ";".join(f"{name}:#{value}" for name, value in colours if _COLOUR.fullmatch(value))
    return f'<span style="{style}">{html}</span>' if style else html
