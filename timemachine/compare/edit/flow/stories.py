"""Merging stories block by block: what was added, removed and moved. Edited blocks are merged by word."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice, pairwise

from msgspec import structs
from rapidfuzz import fuzz

from timemachine.compare.edit.flow.links import Links, link_by_text
from timemachine.compare.edit.flow.signatures import appearance, content, is_blank, text_of
from timemachine.compare.edit.flow.state import State
from timemachine.compare.edit.flow.words import WordMerger
from timemachine.compare.edit.values import Choice
from timemachine.compare.flow.model import Block, Flow, Node, Role, Story
from timemachine.compare.text.phrases import phrases_in, plain_words
from timemachine.compare.values import Span
from timemachine.system.language import _

_ALIKE = 75  # per cent: a paragraph this like the missing one is that one, typed again
_MOST_NEAR, _MOST_TRIED = 500, 20  # of today's own blocks in one place: those looked at, and those compared
_DISTINCTIVE = 40  # characters: a paragraph this long that stands elsewhere today is not missing
_SHARED = 0.25  # of a paragraph's phrases: a passage that has more is made of that paragraph


def merge_flows(state: State) -> Flow:
    """Today's tree with the chosen changes. Stories that change say which one they replace."""
    base, today, other = state.base, state.today, state.other
    merged = Flow(
        _merge_story(state, (base.body, today.body, other.body), has_lines=True), dict(today.margins)
    )
    done: dict[Story, Story] = {}
    for place in dict.fromkeys((*base.margins, *other.margins)):
        versions = [flow.margins.get(place) or Story([]) for flow in (base, today, other)]
        first = place.rpartition(" ")[0] + " 0"  # programs number the sections differently
        if versions[1] not in done and (
            place in today.margins or first == place or first not in other.margins
        ):
            story = _merge_story(state, versions, has_lines=False)
            if story.replaces and (story.element is not None or not all(map(is_blank, story.blocks))):
                done[versions[1]] = merged.margins[place] = story
    merged.margins = {place: done.get(story, story) for place, story in merged.margins.items()}
    return merged


def _merge_story(state: State, versions: Sequence[Story], *, has_lines: bool) -> Story:
    base, today, other = (story.blocks for story in versions)
    if list(map(appearance, base)) == list(map(appearance, other)):
        return versions[1]
    blocks = _BlockMerger(state, base, today, other, has_lines).merge()
    return versions[1] if blocks == today else replace(versions[1], blocks=blocks, replaces=versions[1])


class _BlockMerger:
    def __init__(
        self, state: State, base: list[Block], today: list[Block], other: list[Block], has_lines: bool
    ) -> None:
        self._state, self._has_lines = state, has_lines
        self._base, self._today, self._other = base, today, other
        self._mine = state.mine.link(base, today) if has_lines else link_by_text(base, today)
        self._theirs = state.theirs.link(base, other) if has_lines else link_by_text(base, other)
        self._slots = [[block] for block in today]
        self._inserted: defaultdict[int, list[Block]] = defaultdict(list)  # in front of today's block
        self._arriving: dict[int, list[Block]] = {}  # by the place in the other version that they move to
        self._moving: set[int] = set()  # those places
        self._own: set[int] = set()  # today's blocks that the base lacks, while nothing has matched them
        self._own_content: dict[Hashable, int] = {}
        self._removed: list[int] = []

    def merge(self) -> list[Block]:
        start = self._state.findings.mark()
        spans = _tangled(self._mine, self._theirs)
        tangled, settled = {i for span in spans for i in range(*span)}, set[int]()
        self._own = set(range(len(self._today)))
        for span in spans:
            settled.update(range(*self._theirs.within(span) or (0, 0)))
            self._own.difference_update(range(*self._mine.within(span) or (0, 0)))
        self._mine.moves = {i: j for i, j in self._mine.moves.items() if i not in tangled and j in self._own}
        self._theirs.moves = {
            i: k for i, k in self._theirs.moves.items() if i not in tangled and k not in settled
        }
        if self._state.tracks:  # a move is marked as a deletion and an insertion
            self._theirs.moves = {}
        self._moving = set(self._theirs.moves.values())
        mine, theirs = self._mine.partners(), self._theirs.partners()
        self._own.difference_update(mine.values())
        self._own_content = {content(self._today[j]): j for j in self._own}
        for i in mine.keys() & theirs.keys():
            self._state.pair_wrappers(self._other[theirs[i]], self._today[mine[i]])
            self._state.same_paragraphs.append((self._other[theirs[i]], self._today[mine[i]]))
        for span in spans:
            self._merge_span(span)
        for i, k in sorted(theirs.items()):
            if i not in tangled:
                self._merge_pair(i, mine.get(i), k)
        settled.update(k for i, k in theirs.items() if i not in self._theirs.moves)
        ends = [(0, 0, 0, 0), *self._theirs.groups, (len(self._base), 0, len(self._other), 0)]
        for (_i, i0, _k, k0), (i1, _i, k1, _k) in pairwise(ends):
            removed = [i for i in range(i0, i1) if i not in theirs and i not in tangled]
            added = [k for k in range(k0, k1) if k not in settled]
            if removed or added:
                self._merge_gap(i0, removed, added, mine)
        lacking = [
            i for i in range(len(self._base)) if i not in mine and i not in theirs and i not in tangled
        ]
        if lacking and self._state.findings.selection.edits is None:
            self._refuse_what_one_side_kept(lacking)
        if self._removed and (declined := self._state.findings.declined_since(start)):
            self._keep_what_did_not_arrive(declined)
        slots = enumerate([*self._slots, []])
        return [block for j, slot in slots for block in (*self._inserted.get(j, ()), *slot)]

    def _merge_span(self, span: Span) -> None:
        """Blocks that one side has split or joined."""
        start = self._mine.gap_at(span[0], len(self._today))[0]
        j0, j1 = self._mine.within(span) or (start, start)
        other = self._other[slice(*self._theirs.within(span) or (0, 0))]
        base = self._base[slice(*span)]
        if list(map(appearance, base)) != list(map(appearance, other)):
            blocks = self._by_word(base, self._today[j0:j1], other, j0)
            self._slots[j0:j1] = [[] for _j in range(j0, j1)]
            self._inserted[j1] += blocks

    def _merge_pair(self, i: int, j: int | None, k: int) -> None:
        base, other = self._base[i], self._other[k]
        if j is None:  # gone today, so only a change of its words is worth asking about
            at = self._mine.gap_at(i, len(self._today))[0]
            is_taken = self._state.picked.takes([other], [base])
            is_missing = content(base) != content(other) and content(other) not in self._own_content
            if (
                is_taken
                and is_missing
                and self._state.clash(self._line(at), "", text_of([other])) is not Choice.MINE
            ):
                self._insert(at, other)
            return
        if appearance(base) != appearance(other):
            self._slots[j] = self._by_word([base], [self._today[j]], [other], j)
        is_moving = i in self._theirs.moves and self._state.picked.takes([other], [base])
        if is_moving and self._may_move(i, j, k) and self._state.allows((), [self._today[j]], self._line(j)):
            self._arriving[k], self._slots[j] = self._slots[j], []

    def _may_move(self, i: int, j: int, k: int) -> bool:
        """Asks, if each side has moved a block to another place and this move was not picked out."""
        if i not in self._mine.moves or self._state.findings.selection.edits is not None:
            return True
        if self._mine.base_place(j) == self._theirs.base_place(k):
            return True
        texts = (text_of(side[max(n - 1, 0) : n + 2]) for side, n in ((self._today, j), (self._other, k)))
        return self._state.clash(self._line(j), *texts) is Choice.THEIRS

    def _merge_gap(self, position: int, removed: list[int], added: list[int], mine: dict[int, int]) -> None:
        """What the other version lacks, and has instead, at one place of the base."""
        picked = self._state.picked
        changes: list[tuple[list[Block], list[Block]]]
        changes = [([], [self._base[i]]) for i in removed] + [([self._other[k]], []) for k in added]
        along = any(
            picked.takes(*each) for each in changes if any(block.lines for side in each for block in side)
        )
        for i in removed:
            if picked.takes([], [self._base[i]], along=along) and i in mine:
                self._remove(self._base[i], mine[i])
        start, end = self._mine.gap_at(position, len(self._today))
        carried = self._mine.moves.get(position - 1)
        if carried is not None and (
            position == len(self._base) or self._mine.moves.get(position) == carried + 1
        ):
            start = end = carried + 1  # its neighbours have moved together
        at = end if self._state.findings.selection.edits is None else start
        for k in added:
            if k in self._moving:
                self._inserted[at] += self._arriving.get(k, [])
            elif picked.takes([self._other[k]], [], along=along):
                at = self._add(self._other[k], at, (start, end))

    def _remove(self, base: Block, j: int) -> None:
        today = self._today[j]
        if content(base) != content(today) and (
            is_blank(base) or self._state.clash(today.line, text_of([today]), "") is not Choice.THEIRS
        ):
            return
        if self._state.allows((), [today], today.line):
            self._slots[j] = self._state.leaving(today)
            self._removed.append(j)

    def _keep_what_did_not_arrive(self, declined: list[str]) -> None:
        """A block that was moved and then split or joined only seems removed. It stays if its arrival is declined."""
        moved = _surviving(self._base, self._other).intersection(_phrases(declined))
        for j in self._removed:
            if _share(self._today[j], moved) > _SHARED:
                self._slots[j] = [self._today[j]]

    def _refuse_what_one_side_kept(self, lacking: list[int]) -> None:
        """Blocks that both sides seem to have removed, of which one side may only have moved and reshaped some."""
        kept = [_surviving(self._base, side) for side in (self._today, self._other)]
        for i in lacking:
            least, most = sorted(_share(self._base[i], each) for each in kept)
            if least <= _SHARED and most > 1 - _SHARED:
                self._state.refuse(
                    _("Too much has changed around this passage to put it in its place."),
                    self._line(self._mine.gap_at(i, len(self._today))[0]),
                )

    def _add(self, block: Block, at: int, near: Span) -> int:
        """Adds a block unless it is there already. Returns the place for the next one."""
        own = list(islice((j for j in range(*near) if j in self._own), _MOST_NEAR))
        text, key = text_of([block]), content(block)
        same = (
            next((j for j in own if content(self._today[j]) == key), None)
            if key in self._own_content
            else None
        )
        if same is not None:
            self._own.remove(same)
            return same + 1
        if len(text) >= _DISTINCTIVE and self._own_content.get(key) in self._own:
            self._own.remove(self._own_content[key])
            return at
        for j in own[:_MOST_TRIED] if len(text) >= _DISTINCTIVE else ():
            typed = text_of([self._today[j]])
            if fuzz.ratio(typed.split(), text.split(), score_cutoff=_ALIKE):
                self._own.remove(j)
                choice = self._state.clash(self._today[j].line, typed, text, both=True)
                if choice is Choice.THEIRS and self._state.allows((), [self._today[j]], self._line(j)):
                    self._slots[j] = []
                if choice is not Choice.MINE:
                    self._insert(j + 1, block)
                return j + 1
        self._insert(at, block)
        return at

    def _insert(self, at: int, block: Block) -> None:
        if self._state.allows((), [block], self._line(at)):
            self._inserted[at].append(self._state.imported(block))

    def _line(self, j: int) -> int:
        return self._today[min(j, len(self._today) - 1)].line if self._today else 0

    def _by_word(self, base: list[Block], today: list[Block], other: list[Block], j: int) -> list[Block]:
        return WordMerger(self._state, self._inside, (base, today, other), self._line(j)).merge()

    def _inside(self, base: Node, today: Node, other: Node) -> Node:
        if isinstance(today, Block) and isinstance(base, Block) and isinstance(other, Block):
            if today.role is Role.TABLE:
                return self._table(base, today, other)
            if today.role is Role.ROW:
                return self._row(base, today, other)
        triples = zip(base.stories, today.stories, other.stories, strict=True)
        stories = [_merge_story(self._state, each, has_lines=False) for each in triples]
        return today if stories == list(today.stories) else replace(today, stories=stories)

    def _table(self, base: Block, today: Block, other: Block) -> Block:
        """A table whose columns or merged cells change is taken whole, if that loses nothing."""
        state = self._state
        mark = state.findings.mark()
        try:
            versions = [table.stories[0] for table in (base, today, other)]
            story = _merge_story(state, versions, has_lines=self._has_lines)
            if story.replaces and not _fits(story.blocks, versions[1].blocks, versions[2].blocks):
                raise _Reshaped
        except _Reshaped:
            state.findings.forget_since(mark)
            is_whole = state.picked.takes_all(other, base) and _look(base) == _look(today)
            state.picked.takes([other], [base])
            if _look(today) == _look(other):
                return today
            if not is_whole:
                reason = _("This changes the columns or merged cells of a table that has other changes too.")
                state.refuse(reason, today.line)
            elif state.allows((), [today, other], today.line):
                return state.imported(other)
            return today
        return replace(today, stories=[story], signature=None) if story.replaces else today

    def _row(self, base: Block, today: Block, other: Block) -> Block:
        state = self._state
        old, now, new = (row.stories[0].blocks for row in (base, today, other))
        if _spans(base) != _spans(other):
            if state.picked.takes([other], [base]) or state.picked.takes_formatting(other, base):
                raise _Reshaped
            return today
        places = (
            dict(enumerate(range(len(now)))) if len(now) == len(old) else link_by_text(old, now).partners()
        )
        cells = list(now)
        for i, (was, wanted) in enumerate(zip(old, new, strict=True)):
            if i not in places:
                if content(was) != content(wanted) and state.picked.takes([wanted], [was]):
                    raise _Reshaped
                continue
            cell = self._inside(was, now[places[i]], wanted)
            assert isinstance(cell, Block)
            is_refilled = was.shape.fill != wanted.shape.fill and state.picked.takes_formatting(wanted, was)
            if is_refilled and cell.shape.fill != wanted.shape.fill:
                names = _("Shading changed"), _("As it was")
                if cell.shape.fill == was.shape.fill or state.clash(today.line, *names) is Choice.THEIRS:
                    cell = replace(
                        cell,
                        shape=structs.replace(cell.shape, fill=wanted.shape.fill),
                        wanted={"fill": wanted},
                    )
            if cell is now[places[i]] or state.allows([today, cell], (), today.line):
                cells[places[i]] = cell
        story = replace(today.stories[0], blocks=cells, replaces=today.stories[0])
        return today if cells == now else replace(today, stories=[story], signature=None)


class _Reshaped(Exception):
    """The chosen changes alter a table's grid."""


def _tangled(mine: Links, theirs: Links) -> list[Span]:
    """The spans of the base in which either side has split or joined blocks."""
    spans: list[Span] = []
    for i0, i1, j0, j1 in sorted(mine.groups + theirs.groups):
        if spans and i0 < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(spans[-1][1], i1))
        elif i1 - i0 > 1 or j1 - j0 > 1:
            spans.append((i0, i1))
    return spans


def _phrases(texts: Iterable[str]) -> Counter[str]:
    return Counter(phrase for text in texts for phrase in phrases_in(plain_words(text)))


def _surviving(base: list[Block], side: list[Block]) -> set[str]:
    """The base's phrases that a side has no fewer of. One that became rarer was deleted somewhere."""
    before, after = (_phrases(text_of([block]) for block in blocks) for blocks in (base, side))
    return {phrase for phrase, count in before.items() if after[phrase] >= count}


def _share(block: Block, phrases: set[str]) -> float:
    """How many of a block's phrases are among these, from 0 to 1."""
    own = _phrases([text_of([block])])
    return len(phrases.intersection(own)) / max(len(own), 1)


def _spans(row: Block) -> list[tuple[int, bool]]:
    return [(cell.shape.columns, cell.shape.continued) for cell in row.stories[0].blocks]


def _look(table: Block) -> Hashable:
    """A table's words, grid and emphasis, which saving in another program leaves alone."""
    return (
        content(table),
        tuple(tuple(_spans(row)) for row in table.stories[0].blocks),
        tuple(_emphasis(table)),
    )


def _emphasis(block: Block) -> Iterator[Hashable]:
    characters = [atom.look for atom in block.atoms for character in atom.text if not character.isspace()]
    yield from ((look, len(list(run))) for look, run in groupby(characters))
    yield block.shape.fill
    for story in block.stories:
        for inner in story.blocks:
            yield from _emphasis(inner)


def _fits(rows: list[Block], today: list[Block], other: list[Block]) -> bool:
    """Whether new rows have the table's width, and each cell that is merged upwards still has the same row above."""
    widths = [max((sum(n for n, _up in _spans(row)) for row in each), default=0) for each in (today, other)]
    if not rows or (widths[0] != widths[1] and any(row.origin for row in rows)):
        return False
    neighbours = {(a.element, b.element) for each in (today, other) for a, b in pairwise(each)}
    neighbours |= {(None, each[0].element) for each in (today, other) if each}
    above = [None, *(row.element for row in rows)]
    return all(
        (upper, row.element) in neighbours
        for upper, row in zip(above, rows, strict=False)
        if any(is_continued for _columns, is_continued in _spans(row))
    )
