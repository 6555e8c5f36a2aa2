"""Pairing the blocks of the base version with those of another, as the comparison pairs their lines."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from timemachine.compare.align import Gap, shared_runs
from timemachine.compare.content import Document
from timemachine.compare.edit.flow.signatures import content, text_of
from timemachine.compare.flow.model import Block, Role
from timemachine.compare.text.blocks import Differ
from timemachine.compare.values import Op, Span


@dataclass
class Links:
    """Which blocks of the base became which blocks of one side."""

    groups: list[Gap] = field(default_factory=list)  # in order: a span of the base, and one of the side
    moves: dict[int, int] = field(default_factory=dict)

    def partners(self) -> dict[int, int]:
        """The blocks that became exactly one block."""
        return {i0: j0 for i0, i1, j0, j1 in self.groups if i1 - i0 == j1 - j0 == 1} | self.moves

    def within(self, span: Span) -> Span | None:
        """The side's blocks for a span of the base that cuts no group."""
        inside = self.groups[bisect_right(self._ends, span[0]) : bisect_right(self._ends, span[1])]
        return (inside[0][2], inside[-1][3]) if inside else None

    def gap_at(self, position: int, length: int) -> Span:
        """The side's own blocks at a place between two blocks of the base. `length` is the side's."""
        passed = bisect_right(self._ends, position)
        passed += passed < len(self.groups) and self.groups[passed][0] < position
        start = self.groups[passed - 1][3] if passed else 0
        return start, self.groups[passed][2] if passed < len(self.groups) else length

    def base_place(self, j: int) -> int:
        """The place between two blocks of the base at which one of the side's own or moved blocks stands."""
        passed = bisect_right(self.groups, j, key=lambda group: group[3])
        return self.groups[passed - 1][1] if passed else 0

    @cached_property
    def _ends(self) -> list[int]:
        return [group[1] for group in self.groups]


class LinePairs:
    """The comparison of a side with the base. Lines that it pairs share a number, which is negative for a move."""

    def __init__(self, side: Document, base: Document) -> None:
        self.differ = Differ(side, base)
        self.differ.compare_all()
        self._base: dict[int, int] = {}
        self._side: dict[int, int] = {}
        departures = {b.move: b.before for b in self.differ.blocks if b.before[0] < b.before[1]}
        for block in self.differ.blocks:
            own, theirs = range(*block.after), range(*block.before)
            if block.op is Op.CHANGED:
                self._base.update(dict.fromkeys(own, own.start))
                self._side.update(dict.fromkeys(theirs, own.start))
            elif block.op in (Op.SAME, Op.MOVED) and own:
                is_move = block.op is Op.MOVED
                for i, j in zip(own, range(*departures[block.move]) if is_move else theirs, strict=True):
                    self._base[i] = self._side[j] = -1 - i if is_move else i

    def link(self, base: Sequence[Block], side: Sequence[Block]) -> Links:
        """Pairs blocks that have lines of their own, such as the body's paragraphs or a table's rows."""
        links = self._linked([block.lines for block in base], [block.lines for block in side])
        groups: list[Gap] = []
        i = j = 0
        for group in [*links.groups, (len(base), 0, len(side), 0)]:
            if i < group[0] and j < group[2]:
                runs = shared_runs(_unseen(base[i : group[0]], 0), _unseen(side[j : group[2]], 1))
                pairs = ((i + a + n, j + b + n) for a, b, length in runs for n in range(length))
                groups += [(a, a + 1, b, b + 1) for a, b in pairs]
                is_alone = not runs and group[0] - i == group[2] - j == 1 and i not in links.moves
                if (
                    is_alone
                    and base[i].role is Role.ROW
                    and j not in links.moves.values()
                    and not (base[i].lines and side[j].lines)
                ):
                    groups.append((i, i + 1, j, j + 1))  # a row that was emptied or filled in
            groups.append(group)
            i, j = group[1], group[3]
        return Links(groups[:-1], links.moves)

    def _linked(self, base: Sequence[Sequence[int]], side: Sequence[Sequence[int]]) -> Links:
        places: dict[int, list[int]] = {}
        for j, lines in enumerate(side):
            for line in lines:
                if line in self._side:
                    places.setdefault(self._side[line], []).append(j)
        links, moved = Links(), dict[int, int]()
        for i, lines in enumerate(base):
            for number in (self._base[line] for line in lines if self._base.get(line) in places):
                if number < 0:
                    moved[i] = places[number][0]
                    continue
                group = (i, i + 1, places[number][0], places[number][-1] + 1)
                while links.groups and (links.groups[-1][1] > group[0] or links.groups[-1][3] > group[2]):
                    last = links.groups.pop()
                    group = (last[0], i + 1, min(last[2], group[2]), max(last[3], group[3]))
                links.groups.append(group)
        if moved:
            own = {i for group in links.groups for i in range(*group[:2])}
            taken = {j for group in links.groups for j in range(*group[2:])}
            for i, j in moved.items():
                if i not in own and j not in taken and len(base[i]) == len(side[j]):
                    links.moves[i] = j
                    taken.add(j)
        return links


def link_by_text(base: Sequence[Block], side: Sequence[Block]) -> Links:
    """Pairs blocks that share their lines with others, as those in a cell or a note do."""
    if len(base) == len(side) == 1:
        return Links([(0, 1, 0, 1)])
    pairs = LinePairs(*(Document(paragraphs=[text_of([b]) for b in blocks]) for blocks in (side, base)))
    return pairs._linked(*([(n,) for n in range(len(blocks))] for blocks in (base, side)))


def _unseen(blocks: Sequence[Block], side: int) -> list[Hashable]:
    """Keys by which only blank blocks match, and paragraphs that end a section."""
    return [
        block.key if block.pinned else (side, n) if block.lines else content(block)
        for n, block in enumerate(blocks)
    ]
