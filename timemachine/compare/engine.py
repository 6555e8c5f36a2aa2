"""From two files to a Comparison. Runs in the worker process."""

from pathlib import Path

from timemachine.compare.content import Document
from timemachine.compare.readers.encoding import SAMPLE_BYTES, looks_like_text
from timemachine.compare.readers.plain import read_text
from timemachine.compare.text.blocks import Differ
from timemachine.compare.text.summary import describe, summarise
from timemachine.compare.values import Comparison, Kind, PictureComparison


class VersionUnreadable(Exception):
    comparison: Comparison


def compare(name: str, before: Path | None, after: Path | None, *, previews: bool = True) -> Comparison:
    documents = []
    for path, other in ((before, after), (after, before)):
        head = path.read_bytes()[:SAMPLE_BYTES] if path else b""
        if head and not looks_like_text(head):
            return Comparison(Kind.BINARY)
        documents.append(read_text(path, name, other) if path else Document())
    differ = Differ(*documents)
    differ.compare_all()
    alone = before is None or after is None or before == after
    summary = describe(documents[after is not None]) if alone else summarise(differ)
    return Comparison(Kind.TEXT, summary=summary, text=differ.result({}, {}))


def render_pages(
    before: Path | None, before_page: int | None, after: Path | None, after_page: int | None
) -> PictureComparison:
    return PictureComparison(None, None, note="PDF pages cannot be drawn.")
