"""Comparing PDF files: their text as one flow, and their pages in pairs."""

import hashlib
from collections import Counter
from collections.abc import Hashable
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

from timemachine.compare.content import Document
from timemachine.compare.pairing import match_items, pairings
from timemachine.compare.pictures.pdf_marks import Page, marks
from timemachine.compare.pictures.pixels import preview
from timemachine.compare.readers import pdf_layout
from timemachine.compare.readers.pdf import Pdf, open_pdf, render
from timemachine.compare.text.blocks import Differ
from timemachine.compare.text.edits import list_edits
from timemachine.compare.text.summary import summarise
from timemachine.compare.text.words import tokens
from timemachine.compare.values import Comparison, Kind, Op, Pairing, PictureComparison, Span, Style
from timemachine.compare.wording import counted
from timemachine.system.language import _, ngettext

_PAGE_SIDE = 1600
_GLANCE_SIDE = 500
_MAX_GLANCES = 400  # pages drawn on each side to find changes that are not in the text


def compare_pdfs(before: Pdf | None, after: Pdf | None) -> Comparison:
    shown = after or before
    assert shown
    differ = _compare_text(before, after)
    notes, edits = [], []
    if not differ.before.paragraphs and not differ.after.paragraphs:
        notes.append(_("This PDF holds no text, as is usual for a scan, so only its pages are shown."))
    if not before or not after or before is after:
        count = len(shown.pages)
        op = Op.SAME if before is after else Op.ADDED if after else Op.REMOVED
        pages = [Pairing(op, index if before else None, index if after else None) for index in range(count)]
        summary = ngettext("{n:,} page", "{n:,} pages", count).format(n=count)
    else:
        pages = _pair_pages(before, after)
        counts = Counter(pair.op for pair in pages)
        in_text, edits = summarise(differ), list_edits(differ, in_lines=False)
        whole_pages = counts[Op.SAME] < len(pages) and not counts[Op.CHANGED]
        summary = _page_changes(counts) if whole_pages or not in_text else in_text
        if summary and not in_text and not notes:
            notes.append(_("The words are the same, but the pages look different."))
        if min(len(before.pages), len(after.pages)) > _MAX_GLANCES:
            notes.append(
                _("After page {n}, pages are flagged for changes in their text only.").format(n=_MAX_GLANCES)
            )
    return Comparison(
        Kind.PDF, summary=summary, notes=notes, text=differ.result({}, {}), pages=pages, edits=edits
    )


def render_pair(
    before: Path | None, before_page: int | None, after: Path | None, after_page: int | None
) -> PictureComparison:
    pages: list[Page | None] = []
    with ExitStack() as files:
        for path, index in ((before, before_page), (after, after_page)):
            if path is None or index is None:
                pages.append(None)
                continue
            file = files.enter_context(open_pdf(path))
            if not 0 <= index < len(file):
                return PictureComparison(None, None, note=_("This PDF has no page {n}.").format(n=index + 1))
            pages.append(Page(file, index, render(file, index, _PAGE_SIDE)))
        is_scan = not all(page.file[page.index].get_textpage().count_chars() for page in pages if page)
        old, new = pages
        regions, mask = marks(old, new, is_scan=is_scan) if old and new else ([], None)
    first, second = (preview(page.image, lossy=is_scan) if page else None for page in pages)
    return PictureComparison(first, second, regions, mask)


def _compare_text(before: Pdf | None, after: Pdf | None) -> Differ:
    # What either version shows about hyphens and headers holds for both, so they are read alike.
    versions = [pdf.pages for pdf in (before, after) if pdf]
    hyphenated = {word for pages in versions for word in pdf_layout.hyphenated_words(pages)}
    running = {form for pages in versions for form in pdf_layout.running_lines(pages)}
    old, new = (_document(pdf, hyphenated, running) if pdf else Document() for pdf in (before, after))
    differ = Differ(old, new)
    differ.compare_all()
    # Where paragraphs end is only our guess, so a stretch that differs in nothing else is made one paragraph.
    rebroken = [
        block
        for block in differ.blocks
        if block.op is Op.CHANGED
        and _letters(differ.keys_before, block.before) == _letters(differ.keys_after, block.after)
    ]
    if rebroken:
        texts = [" ".join(new.paragraphs[slice(*block.after)]) for block in rebroken]
        differ = Differ(
            _merged(old, [block.before for block in rebroken], texts),
            _merged(new, [block.after for block in rebroken], texts),
        )
        differ.compare_all()
    return differ


def _letters(keys: list[str], span: Span) -> str:
    return "".join("".join(keys[slice(*span)]).split())


def _merged(document: Document, spans: list[Span], texts: list[str]) -> Document:
    merged = Document()
    replacements = {start: (end, text) for (start, end), text in zip(spans, texts, strict=True)}
    index = 0
    while index < len(document.paragraphs):
        end, text = replacements.get(index, (index + 1, document.paragraphs[index]))
        if document.styles.get(index) is Style.LABEL:
            merged.add_label(document.prefixes[index])
        merged.add(
            text, Style.BODY if index in document.identities else document.styles.get(index, Style.BODY)
        )
        index = end
    return merged


def _document(pdf: Pdf, hyphenated: set[str], running: set[str]) -> Document:
    bodies, margins = pdf_layout.split_margins(pdf.pages, running)
    document = pdf_layout.paragraphs(bodies, hyphenated)
    document.add_section(_("Headers and footers"), margins)
    document.add_section(_("Form entries"), pdf.form)
    document.add_section(_("Comments"), pdf.comments)
    return document


def _pair_pages(before: Pdf, after: Pdf) -> list[Pairing]:
    old, new = (
        ["\n".join(line.text for line in page) or _glance(pdf, index) for index, page in enumerate(pdf.pages)]
        for pdf in (before, after)
    )
    origins = match_items(old, new, lambda i: _features(old[i]), lambda j: _features(new[j]), fill_gaps=True)
    pairs = pairings(origins, len(old), len(new))
    for position, pair in enumerate(pairs):
        i, j = pair.before, pair.after
        if pair.op is Op.SAME and i is not None and j is not None:
            unseen = bool(after.pages[j]) and j < _MAX_GLANCES
            if old[i] != new[j] or (unseen and _glance(before, i) != _glance(after, j)):
                pairs[position] = Pairing(Op.CHANGED, i, j)
    return pairs


def _glance(pdf: Pdf, index: int) -> str:
    if index >= _MAX_GLANCES:
        return "unseen"
    return hashlib.sha256(render(pdf.file, index, _GLANCE_SIDE).tobytes()).hexdigest()


def _features(text: str) -> set[Hashable]:
    words = tokens(text)
    return {*words[:20], *pairwise(words)}


def _page_changes(counts: Counter[Op]) -> str:
    added, removed, moved, changed = (counts[op] for op in (Op.ADDED, Op.REMOVED, Op.MOVED, Op.CHANGED))
    return counted(
        (added, ngettext("{n:,} page added", "{n:,} pages added", added)),
        (removed, ngettext("{n:,} page removed", "{n:,} pages removed", removed)),
        (moved, ngettext("{n:,} page moved", "{n:,} pages moved", moved)),
        (changed, ngettext("{n:,} page changed", "{n:,} pages changed", changed)),
    )
