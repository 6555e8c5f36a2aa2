"""Putting a PDF's lines back into paragraphs, so that text which only flowed on is not a change."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median, median_low

from timemachine.compare.content import Document
from timemachine.compare.readers.fields import PAGE_NUMBER
from timemachine.compare.values import Style

HYPHEN = "\ufffe"  # PDFium's sign for a hyphen at the end of a line
_ITEM = re.compile(r"[•◦▪■●‣\uf000-\uf0ff]|[-–*] |\(?(\d{1,2}|[a-z])[.)] ")
UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_MARGIN_LINES = 2


@dataclass(frozen=True)
class Line:
    """One line of text on a PDF page, and where it stands."""

    text: str
    left: float
    right: float
    bottom: float
    height: float


def hyphenated_words(pages: list[list[Line]]) -> set[str]:
    text = " ".join(line.text for page in pages for line in page if "-" in line.text)
    return {found.lower() for found in re.findall(r"\b(?=(\w+-\w+))", text)}


def running_lines(pages: list[list[Line]]) -> set[str]:
    """Headers and footers: what stands at the same height in the margin of many pages, page numbers apart."""
    seen = Counter(
        key
        for index, page in enumerate(pages)
        for key in {(form, round(line.bottom / 4)) for line in _margins(page) for form in _forms(line, index)}
    )
    return {form for (form, _height), count in seen.items() if count >= max(2, len(pages) * 0.4)}


def split_margins(pages: list[list[Line]], running: set[str]) -> tuple[list[list[Line]], Document]:
    """The pages without their headers and footers, and each of those once."""
    bodies, found = [], set()
    for index, page in enumerate(pages):
        dropped = set()
        for line in _margins(page):
            if form := next((form for form in _forms(line, index) if form in running), None):
                dropped.add(line)
                found.add(re.sub("\0[-0-9]*\0", PAGE_NUMBER, form))
        bodies.append([line for line in page if line not in dropped])
    margins = Document()
    margins.add("\n".join(sorted(found)))
    return bodies, margins


def paragraphs(pages: list[list[Line]], hyphenated: set[str]) -> Document:
    document = Document()
    lines = [line for page in pages for line in page]
    if not lines:
        return document
    usual_height = median(line.height for line in lines)
    steps = [
        (a.bottom - b.bottom) / a.height for a, b in pairwise(lines) if a.bottom - b.bottom > a.height / 2
    ]
    usual_step = median_low(sorted(steps)[: len(steps) // 2 + 1]) if steps else 1.0
    edges = [edge for page in pages for edge in _right_edges(page)]
    start = 0
    for index, line in enumerate(lines):
        if index + 1 == len(lines) or not _runs_on(line, lines[index + 1], edges[index], usual_step):
            text = _joined([part.text for part in lines[start : index + 1]], hyphenated)
            large = line.height > usual_height * 1.15 and len(text) < 200
            document.add(re.sub("^[\uf000-\uf0ff]", "•", text), Style.HEADING_2 if large else Style.BODY)
            start = index + 1
    return document


def _margins(page: list[Line]) -> list[Line]:
    """The top and bottom lines, if white space sets them apart from the rest."""
    ordered = sorted(page, key=lambda line: line.bottom)
    found = []
    for lines in (ordered, ordered[::-1]):
        for count, (line, inner) in enumerate(pairwise(lines[: _MARGIN_LINES + 1]), 1):
            if abs(line.bottom - inner.bottom) > line.height * 1.6:
                found += lines[:count]
                break
    return found


def _forms(line: Line, page_index: int) -> list[str]:
    """The line as it is, and with each number in turn taken for the page number."""
    text = re.sub(r"(?<=\d)( of | ?/ ?)\d+$", r"\1" + PAGE_NUMBER, line.text)
    numbers = list(re.finditer(r"\b\d{1,5}\b", text))[:4]
    return [
        *(f"{text[: n.start()]}\0{int(n[0]) - page_index}\0{text[n.end() :]}" for n in numbers),
        line.text,
    ]


def _right_edges(page: list[Line]) -> list[float]:
    """For each line, how far the lines around it in its column reach."""
    return [
        max(o.right for o in page[max(index - 12, 0) : index + 12] if o is line or o.left < line.right)
        for index, line in enumerate(page)
    ]


def _runs_on(line: Line, following: Line, edge: float, usual_step: float) -> bool:
    if line.text.endswith(HYPHEN):
        return True
    if _ITEM.match(following.text) or abs(line.height - following.height) > line.height * 0.15:
        return False
    step = (line.bottom - following.bottom) / line.height
    if step > usual_step * 1.25:
        return False
    if step < 0 and line.text.endswith((".", "!", "?", ":", "。")):  # the next page or column
        return False
    first_word = 1 if UNSPACED.match(following.text) else len(following.text.split()[0]) + 3
    width = line.right - line.left
    return width > line.height * 8 and edge - line.right < first_word * 1.3 * width / len(line.text)


def _joined(lines: list[str], hyphenated: set[str]) -> str:
    pieces = []
    for line, following in pairwise([*lines, ""]):
        if broken := re.search(rf"(\w+)[-{HYPHEN}]$", line[-60:]):
            rest = re.match(r"\w*", following)
            word = f"{broken[1]}-{rest[0] if rest else ''}"
            real = word.lower() in hyphenated or not (following[:1].islower() and broken[1].isalpha())
            pieces.append(line[:-1] + "-" * real)
        elif UNSPACED.match(line[-1]) and UNSPACED.match(following):
            pieces.append(line)
        else:
            pieces.append(line + " ")
    return "".join(pieces)
