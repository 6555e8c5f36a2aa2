"""Editing plain text. Lines that are not edited keep their bytes."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from timemachine.compare.content import Document, well_formed
from timemachine.compare.edit.flow.outcome import outcome
from timemachine.compare.edit.flow.state import State
from timemachine.compare.edit.flow.stories import merge_flows
from timemachine.compare.edit.job import CheckFailed, Job
from timemachine.compare.edit.raw_text import RawText
from timemachine.compare.edit.values import Merged
from timemachine.compare.flow.model import Atom, Block, Flow, Role, Story
from timemachine.compare.formats import Format
from timemachine.compare.readers.registry import read

_ENDING = re.compile(r"(\r\r\n|\r\n|\r|\n)")


@dataclass(slots=True, eq=False)
class _Line(Block):
    ending: str = ""


def merge_text(job: Job) -> Merged:
    files = [RawText(path) for path in (job.base, job.today, job.other)]
    paths = zip(files, (job.base, job.today, job.other), strict=True)
    base, today, other = (_flow(file, path, job.name) for file, path in paths)
    state = State(base, today, other, job.selection, in_lines=True)
    lines = merge_flows(state).body.blocks
    endings = Counter(_ENDING.findall(files[1].text or files[2].text))
    usual = max(endings, key=endings.__getitem__, default="\n")
    was, is_open, wanted = (bool(file.text) and file.text[-1] not in "\r\n" for file in files)
    if not files[1].text or (state.picked.is_everything and was != wanted):
        is_open = wanted
    texts = ["".join(atom.text for atom in line.atoms) for line in lines]
    ends = [
        line.ending if isinstance(line, _Line) and line.ending and not line.origin else usual
        for line in lines
    ]
    if is_open and texts and texts[-1]:
        ends[-1] = ""
    text = "".join(map(str.__add__, texts, ends))
    if _split(text)[0] != texts:
        raise CheckFailed("the lines are not the intended ones")
    return outcome(state, files[1].encoded(text), today.document)


def _flow(file: RawText, path: Path, name: str) -> Flow:
    texts, endings = _split(file.text)
    document = read(Format.TEXT, path, name) if file.text else Document()
    assert isinstance(document, Document)
    if document.paragraphs != list(map(well_formed, texts)):
        raise CheckFailed("the lines are not those that were compared")
    lines: list[Block] = [
        _Line(
            Role.PARAGRAPH,
            line=n,
            lines=(n,),
            atoms=[Atom(Role.TEXT, line=n, text=text)] if text else [],
            ending=ending,
        )
        for n, (text, ending) in enumerate(zip(texts, endings, strict=False))
    ]
    return Flow(Story(lines), document=document)


def _split(text: str) -> tuple[list[str], list[str]]:
    parts = _ENDING.split(text)
    return parts[::2] if parts[-1] else parts[:-1:2], [*parts[1::2], ""]
