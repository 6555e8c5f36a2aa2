"""Merging a few blocks word by word, so that edits to different words of one paragraph all stay."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace

from timemachine.compare.align import Gap
from timemachine.compare.edit.flow.formatting import LookMerger, merge_layout
from timemachine.compare.edit.flow.signatures import content, frames, text_of
from timemachine.compare.edit.flow.state import State
from timemachine.compare.edit.flow.tokens import Token, differences, match, tokenise
from timemachine.compare.edit.values import Choice
from timemachine.compare.flow.model import Atom, Block, Node, Role, Tracked
from timemachine.compare.text.format_names import same_frame
from timemachine.system.language import _

# Merges the stories of a table, a row, a note or a text box. Its arguments are the base's, today's and the other's.
Inside = Callable[[Node, Node, Node], Node]
_CONTEXT = 12  # tokens that are quoted on each side of a clash


class WordMerger:
    """Merges three versions of one passage."""

    def __init__(self, state: State, inside: Inside, versions: Sequence[Sequence[Block]], line: int) -> None:
        self._state, self._inside, self._line = state, inside, line
        self._blocks = list(versions[1])
        self._base, self._today, self._other = map(tokenise, versions)
        self._mine, self._theirs = match(self._base, self._today), match(self._base, self._other)
        self._merged = self._today.copy()

    def merge(self) -> list[Block]:
        """The merged blocks, which are today's own if nothing changes."""
        state, looks = self._state, LookMerger(self._state)
        # Programs move a text box within its paragraph when they save.
        unmatched = sorted(set(range(len(self._today))) - set(self._mine.values()))
        strays = {self._today[j].key: j for j in unmatched if self._today[j].kind}
        for i, k in sorted(self._theirs.items()):
            if (j := self._mine.get(i, strays.get(self._base[i].key))) is not None:
                self._merged[j] = self._shared(self._base[i], self._today[j], self._other[k], looks)
            elif self._base[i].key != self._other[k].key:  # changed within, and gone today
                del self._theirs[i]
        for i in [i for i, k in self._theirs.items() if state.tracks and self._is_replaced(i, k)]:
            self._merged[self._mine[i]] = self._today[self._mine[i]]
            del self._theirs[i]
        mine = differences(self._mine, len(self._base), len(self._today))
        theirs = [
            gap
            for gap in differences(self._theirs, len(self._base), len(self._other))
            if state.picked.takes_words(
                _nodes(self._other[gap[2] : gap[3]]), _nodes(self._base[gap[0] : gap[1]])
            )
        ]
        tokens: list[Token] = []
        done = 0
        for start, end, new in self._replacements(mine, theirs):
            tokens += self._merged[done:start] + new
            done = end
        tokens += self._merged[done:]
        if tokens == self._today or not state.allows(self._blocks, (), self._line):
            return self._blocks
        if (blocks := _assembled(tokens)) is None:
            state.refuse(_("Too much has changed around this passage to put it in its place."), self._line)
        return self._blocks if blocks is None else blocks

    def _is_replaced(self, i: int, k: int) -> bool:
        """Whether a token changes in a way that Word can only track as a deletion and an insertion."""
        token = self._merged[self._mine[i]]
        is_new = token.block.origin if token.is_whole else any(atom.origin for atom in token.atoms)
        is_regrouped = any(atom.is_compound for atom in token.atoms) and token.key != self._other[k].key
        if is_new or is_regrouped or any("link" in (atom.wanted or ()) for atom in token.atoms):
            self._other[k] = replace(self._other[k], key=self._other[k].key + "\0")
            return True
        return False

    def _shared(self, base: Token, today: Token, other: Token, looks: LookMerger) -> Token:
        if today.is_whole:
            block = self._inside(base.block, today.block, other.block)
            assert isinstance(block, Block)
            return today if block is today.block else replace(today, block=block)
        if today.is_end:
            block = merge_layout(self._state, base.block, today.block, other.block)
            return today if block is today.block else replace(today, block=block)
        old, mine, new = base.seen(), today.seen(), other.seen()
        self._state.pair_wrappers(new[0], mine[0])
        if not mine[0].stories and not mine[0].shown:
            atoms = looks.merge(base, today, other)
            return today if atoms is today.atoms else replace(today, atoms=atoms)
        atom = self._inside(old[0], mine[0], new[0])
        is_resized = not all(map(same_frame, frames(old[0]), frames(new[0])))
        if is_resized and self._state.picked.takes_formatting(new[0], old[0]):
            is_untouched = all(map(same_frame, frames(old[0]), frames(mine[0])))
            names = _("Picture moved, resized or cropped"), _("As it was")
            differs = content(atom) == content(new[0]) and not all(
                map(same_frame, frames(mine[0]), frames(new[0]))
            )
            if differs and (is_untouched or self._state.clash(mine[0].line, *names) is Choice.THEIRS):
                atom = self._state.imported(new[0])
        assert isinstance(atom, Atom)
        return (
            today
            if atom is mine[0]
            else replace(today, atoms=[atom if a is mine[0] else a for a in today.atoms])
        )

    def _replacements(self, mine: list[Gap], theirs: list[Gap]) -> Iterator[tuple[int, int, list[Token]]]:
        """Stretches of today's tokens, each with what takes its place."""
        shift = 0  # from a place in the base to the same place today
        for start, end, own, taken in self._clusters(mine, theirs):
            grown = sum(j1 - j0 - (i1 - i0) for i0, i1, j0, j1 in own)
            first, last = start + shift, end + shift + grown
            shift += grown
            if not taken:
                continue
            old, now = self._base[start:end], self._merged[first:last]
            new: list[Token] = []
            for i0, i1, k0, k1 in [*taken, (end, end, 0, 0)]:
                new += [self._kept(i) for i in range(start, i0)] + self._other[k0:k1]
                start = i1
            if _content(now) == _content(new):
                continue
            choice = Choice.THEIRS
            if _content(now) != _content(old):
                around = self._today[max(first - _CONTEXT, 0) : first], self._today[last : last + _CONTEXT]
                texts = (text_of(_nodes([*around[0], *each, *around[1]])) for each in (now, new))
                choice = self._state.clash(now[0].block.line if now else self._line, *texts, both=True)
            gone = now if choice is Choice.THEIRS or all(token.key == " " for token in now) else []
            if choice is Choice.MINE or not self._state.allows(_blocks(new), _nodes(gone + new), self._line):
                continue
            if len(gone) == len(now):
                yield first, last, self._exchanged(now, new)
            elif any(token.key != " " for token in new):
                is_apart = any(token.closes or token.key.isspace() for token in (now[-1], new[0]))
                space = [] if is_apart else [_space(now[-1])]
                yield last, last, space + self._exchanged([], new)

    def _kept(self, i: int) -> Token:
        """The other version's token for one of the base that lies within a clash."""
        return self._other[self._theirs[i]] if i in self._theirs else self._plain(self._base[i])

    def _plain(self, token: Token) -> Token:
        """A token of the base, whose file is not at hand, as bare text."""
        block = self._other[0].block if self._other else token.block
        return Token(token.key, block, [Atom(Role.TEXT, text=text_of(token.nodes()) or " ")])

    def _clusters(
        self, mine: list[Gap], theirs: list[Gap]
    ) -> Iterator[tuple[int, int, list[Gap], list[Gap]]]:
        """Spans of the base, each with today's differences and the other's that have to be decided together."""
        tagged = [(gap, self._today) for gap in mine] + [(gap, self._other) for gap in theirs]
        tagged.sort(key=lambda each: (each[0][0], each[0][1], not self._adds_blocks(*each)))
        cluster: list[tuple[Gap, list[Token]]] = []
        end = 0
        for entry in [*tagged, None]:
            if cluster and not (entry and (entry[0][0] < end or self._touch(cluster[-1], entry))):
                own, taken = (
                    [gap for gap, side in cluster if side is each] for each in (self._today, self._other)
                )
                yield cluster[0][0][0], end, own, taken
                cluster = []
            if entry:
                cluster.append(entry)
                end = max(end, entry[0][1])

    def _touch(self, first: tuple[Gap, list[Token]], second: tuple[Gap, list[Token]]) -> bool:
        """Whether two differences that only meet cannot both be made."""
        (a, _side), (b, side) = first, second
        if a[1] != b[0] or self._adds_blocks(*second):
            return a == b and a[0] == a[1] and _content(first[1][a[2] : a[3]]) == _content(side[b[2] : b[3]])
        if self._adds_blocks(*first):
            return False
        # Words on both sides of the seam would run together, or lose their paragraph.
        inserts = a[0] == a[1] and (b[0] == b[1] or any(token.closes for token in self._base[b[0] : b[1]]))
        return inserts or (a[0] < a[1] and b[0] < b[1])

    def _adds_blocks(self, gap: Gap, side: list[Token]) -> bool:
        i0, i1, j0, j1 = gap
        return i0 == i1 and side[j1 - 1].closes and (j0 == 0 or side[j0 - 1].closes)

    def _exchanged(self, now: list[Token], new: list[Token]) -> list[Token]:
        """The other's tokens for today's. A bookmark or a field that reaches beyond them stays as it is today."""
        state = self._state
        markers = [[a for token in each for a in token.atoms if a.role is Role.MARKER] for each in (now, new)]
        counts = [Counter(atom.group for atom in each) for each in markers]

        def lies_within(atom: Atom, side: int) -> bool:
            return bool(atom.group) and counts[side][atom.group] == state.group_sizes[side][atom.group]

        def comes(atom: Atom) -> bool:
            if atom.role is not Role.MARKER:
                return True
            return lies_within(atom, 1) if atom.group else all(atom.key != each.key for each in markers[0])

        tokens = [
            replace(
                token,
                atoms=[state.imported(atom) for atom in token.atoms if comes(atom)],
                block=state.imported(replace(token.block, atoms=[])) if token.closes else token.block,
            )
            for token in new
        ]
        if state.tracks:
            return tokens + [
                replace(
                    token,
                    atoms=[replace(atom, tracked=Tracked.INSERTED) for atom in token.atoms],
                    block=replace(token.block, tracked=Tracked.INSERTED) if token.closes else token.block,
                )
                for token in now
            ]
        holder = next((token.block for token in now if not token.is_whole), None)
        if holder and (staying := [atom for atom in markers[0] if not lies_within(atom, 0)]):
            opening, closing = ([a for a in staying if a.opens is opens] for opens in (True, False))
            return [Token("", holder, opening), *tokens, Token("", holder, closing)]
        return tokens


def _assembled(tokens: list[Token]) -> list[Block] | None:
    """None if some words are left without a paragraph."""
    blocks: list[Block] = []
    waiting: list[Token] = []
    for token in tokens:
        if token.is_whole:
            if any(each.seen() for each in waiting):
                return None
            blocks.append(token.block)
            continue
        waiting.append(token)
        if token.is_end:
            atoms = [atom for each in waiting for atom in _in_paragraph(each, token.block)]
            blocks.append(replace(token.block, atoms=atoms, signature=None))
            waiting = []
    return None if any(each.seen() for each in waiting) else blocks


def _in_paragraph(token: Token, block: Block) -> list[Atom]:
    """A token's atoms. In a paragraph of another style, their look follows that style and is not known."""
    if token.block.layout.style == block.layout.style and token.block.layout.look == block.layout.look:
        return token.atoms
    return [replace(atom, properties=None) for atom in token.atoms]


def _nodes(tokens: Sequence[Token]) -> list[Node]:
    return [node for token in tokens for node in token.nodes()]


def _blocks(tokens: Sequence[Token]) -> list[Block]:
    return [token.block for token in tokens]


def _content(tokens: Sequence[Token]) -> list[Hashable]:
    return [token.key for token in tokens]


def _space(after: Token) -> Token:
    return Token(" ", after.block, [Atom(Role.TEXT, text=" ")])
