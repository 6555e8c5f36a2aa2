"""Plain text and source code."""

from pathlib import Path

from timemachine.compare.content import Document
from timemachine.compare.formats import extension
from timemachine.compare.readers.encoding import decode_file

_PROSE = {
    "txt",
    "text",
    "md",
    "markdown",
    "rst",
    "adoc",
    "org",
    "tex",
    "srt",
    "vtt",
    "fountain",
    "qmd",
}
_CODE = set(
    """py pyi js jsx mjs ts tsx c h cc cpp hpp cs java kt go rs rb php swift sh bash zsh bat cmd ps1 sql r m lua
    pl css scss html htm xml json jsonl ipynb yaml yml toml ini cfg conf log lock diff patch vue""".split()  # noqa: SIM905
)
_CODE_SIGNS = "{}[]<>=;_$\\|#\t"


def read_text(path: Path, name: str) -> Document:
    decoded = decode_file(path)
    lines = decoded.text.split("\n")
    if not lines[-1]:
        lines.pop()
    return Document(storage=decoded.storage, paragraphs=lines, code=_is_code(name, decoded.text[:20_000]))


def _is_code(name: str, sample: str) -> bool:
    ending = extension(name)
    if ending in _PROSE or ending in _CODE:
        return ending in _CODE
    return sample.startswith("#!") or sum(map(sample.count, _CODE_SIGNS)) * 60 > len(sample)
