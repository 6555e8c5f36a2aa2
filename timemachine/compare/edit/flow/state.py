"""What one merge of flowing documents knows and has found."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from timemachine.compare.edit.flow.links import LinePairs
from timemachine.compare.edit.flow.picked import Picked, narrowed
from timemachine.compare.edit.job import Findings
from timemachine.compare.edit.values import Choice, Selection
from timemachine.compare.flow.model import Atom, Block, Flow, Node, Tracked, Wrapper, walk
from timemachine.compare.text.edits import Places, list_edits
from timemachine.compare.text.formatting import find_formatting

_N = TypeVar("_N", bound=Node)


class State:
    """The three versions, how they pair up, what was chosen, and the clashes and refusals so far."""

    def __init__(
        self,
        base: Flow,
        today: Flow,
        other: Flow,
        selection: Selection,
        *,
        in_lines: bool,
        tracks: bool = False,
    ) -> None:
        """With `tracks`, what would go stays, and it and what comes are marked as tracked changes."""
        self.tracks = tracks
        self.base, self.today, self.other = base, today, other
        self.theirs = LinePairs(other.document, base.document)
        self.mine = LinePairs(today.document, base.document)
        find_formatting(self.theirs.differ)
        self.edits = list_edits(self.theirs.differ, in_lines=in_lines)
        self.findings = Findings(selection, self.edits)
        ids = selection.edits
        if selection.position:
            self.edits, ids = narrowed(self.edits, selection.position.row)
        self.picked = Picked(self.edits, ids, other, base)
        self.same_paragraphs: list[tuple[Block, Block]] = []  # the other's, and today's
        self._wrappers: dict[Wrapper, Wrapper] = {}
        self._places = Places(today.document)

    def clash(self, line: int, mine: str, theirs: str, *, both: bool = False) -> Choice:
        """Notes a clash on a line of today's version, and returns how it is settled."""
        return self.findings.clash(self._places.name(max(line, 0)), mine, theirs, both=both)

    def refuse(self, reason: str, line: int) -> None:
        self.findings.refuse(reason, self._places.name(max(line, 0)))

    def allows(self, changed: Iterable[Block], come_or_gone: Sequence[Node], line: int) -> bool:
        """Whether these blocks may be changed, and these nodes added or removed. Notes a refusal if not."""
        blocks = [node for node in walk(come_or_gone) if isinstance(node, Block)]
        reasons = [block.lock for block in changed] + [block.lock or block.pinned for block in blocks]
        if reason := next(filter(None, reasons), ""):
            self.refuse(reason, line)
        return not reason

    def pair_wrappers(self, other: Node, today: Node) -> None:
        """Notes that a link or a list around a node of the other version is the one around today's node."""
        for theirs, mine in zip(other.wrappers, today.wrappers, strict=False):
            if theirs.key != mine.key or theirs.atomic:
                break
            self._wrappers.setdefault(theirs, mine)

    def counterpart(self, wrapper: Wrapper) -> Wrapper:
        return self._wrappers.get(wrapper, wrapper)

    def imported(self, node: _N) -> _N:
        """A node of the other version, for the merged tree."""
        copy = replace(node, origin=self.other, tracked=Tracked.DELETED if self.tracks else None)
        copy.stories = [replace(story, blocks=[*map(self.imported, story.blocks)]) for story in node.stories]
        if isinstance(copy, Block):
            copy.atoms = [*map(self.imported, copy.atoms)]
        return copy

    def leaving(self, block: Block) -> list[Block]:
        """What is left of one of today's blocks that goes."""
        atoms = [replace(atom, tracked=Tracked.INSERTED) for atom in block.atoms] if self.tracks else []
        return [replace(block, atoms=atoms, tracked=Tracked.INSERTED)] if self.tracks else []

    @cached_property
    def group_sizes(self) -> tuple[Counter[str], Counter[str]]:
        """How many markers each bookmark or long field has, today and in the other version."""
        return _group_sizes(self.today), _group_sizes(self.other)


def _group_sizes(flow: Flow) -> Counter[str]:
    stories = dict.fromkeys((flow.body, *flow.margins.values()))
    return Counter(node.group for story in stories for node in walk(story.blocks) if isinstance(node, Atom))
