"""Blocks as one sequence of words, spaces, things and paragraph ends, and matching two such sequences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from timemachine.compare.align import Gap, gaps
from timemachine.compare.edit.flow.signatures import text_of
from timemachine.compare.flow.model import Atom, Block, Node, Role, Wrapper
from timemachine.compare.text.words import Passage, match_words, pieces

_END, _PAGE_BREAK = "\0end", "\0page"


@dataclass(slots=True, eq=False)
class Token:
    """The smallest thing that is taken or left. Markers travel with the token beside them."""

    key: str
    block: Block  # the paragraph that it lies in or ends, or the table or row that it is
    atoms: list[Atom] = field(default_factory=list)
    kind: str = ""  # two of one kind with different keys are one thing, such as a note, whose insides differ
    is_end: bool = False

    @property
    def is_whole(self) -> bool:
        return self.block.role is not Role.PARAGRAPH

    @property
    def closes(self) -> bool:
        return self.is_end or self.is_whole

    def nodes(self) -> Sequence[Node]:
        """What it is made of. A paragraph's end is a paragraph with nothing in it."""
        if self.is_end:
            return [
                *self.atoms,
                replace(self.block, atoms=[], lines=() if self.block.atoms else self.block.lines),
            ]
        return [self.block] if self.is_whole else self.atoms

    def seen(self) -> list[Atom]:
        return [atom for atom in self.atoms if atom.role is not Role.MARKER]


def tokenise(blocks: Sequence[Block]) -> list[Token]:
    found: list[Token] = []
    for block in blocks:
        if block.role is Role.PARAGRAPH:
            found += _of_paragraph(block)
        else:
            kind = block.role.name if block.stories else ""
            found.append(Token(f"\0{block.role.name} {block.key} {text_of([block])}", block, kind=kind))
    return found


def match(base: list[Token], side: list[Token]) -> dict[int, int]:
    """Which tokens of the base are which of the side. Words are matched first, so that spaces decide nothing."""
    ends = bool(base and side and base[-1].is_end and base[-1].key == side[-1].key)
    places = [[n for n in range(len(each) - ends) if each[n].key.strip()] for each in (base, side)]
    old, new = (
        Passage([], [[each[n].key for n in found]]) for each, found in zip((base, side), places, strict=True)
    )
    runs = match_words(old, new)
    anchors = [(places[0][i + n], places[1][j + n], 1) for i, j, length in runs for n in range(length)]
    anchors += [(len(base) - 1, len(side) - 1, 1)] * ends
    pairs = {i: j for i, j, _one in anchors}
    for gap in gaps(anchors, len(base), len(side)):
        _match_within(base, side, gap, pairs)
    return pairs


def differences(pairs: dict[int, int], base_length: int, side_length: int) -> list[Gap]:
    runs = [(i, j, 1) for i, j in sorted(pairs.items())]
    return [gap for gap in gaps(runs, base_length, side_length) if gap[0] < gap[1] or gap[2] < gap[3]]


def _match_within(base: list[Token], side: list[Token], gap: Gap, pairs: dict[int, int]) -> None:
    i0, i1, j0, j1 = gap
    while i0 < i1 and j0 < j1:
        if base[i0].key == side[j0].key:
            pairs[i0] = j0
            i0, j0 = i0 + 1, j0 + 1
        elif base[i1 - 1].key == side[j1 - 1].key:
            i1, j1 = i1 - 1, j1 - 1
            pairs[i1] = j1
        else:
            kinds = {side[j].kind: j for j in reversed(range(j0, j1)) if side[j].kind}
            i = next((i for i in range(i0, i1) if base[i].kind in kinds), None)
            if i is None:
                return
            j = pairs[i] = kinds[base[i].kind]
            _match_within(base, side, (i0, i, j0, j), pairs)
            i0, j0 = i + 1, j + 1


def _of_paragraph(block: Block) -> list[Token]:
    found: list[Token] = []
    waiting: list[Atom] = []
    for holder, group in groupby(block.atoms, _holder):
        atoms = list(group)
        if holder is None:
            cut = list(_words(block, atoms))
        elif isinstance(holder, Atom):
            cut = [_thing(block, holder)]
        else:
            cut = [Token("\0field " + text_of(atoms), block, atoms)]
        for token in cut:
            if token.seen():
                token.atoms[:0], waiting = waiting, []
                found.append(token)
            elif found and not waiting and not token.atoms[0].opens:
                found[-1].atoms += token.atoms
            else:
                waiting += token.atoms
    return [*found, Token(_END + block.key, block, waiting, is_end=True)]


def _holder(atom: Atom) -> Wrapper | Atom | None:
    """What keeps an atom from being cut into words: a field around it, or its own nature."""
    if whole := next((wrapper for wrapper in atom.wrappers if wrapper.atomic), None):
        return whole
    is_plain = atom.role is Role.MARKER or (atom.role is Role.TEXT and atom.text not in ("\n", "\t"))
    return None if is_plain else atom


def _thing(block: Block, atom: Atom) -> Token:
    if atom.role is Role.TEXT:
        return Token(_PAGE_BREAK if atom.new_page else atom.text, block, [atom])
    kind = f"{atom.role.name} {atom.key}" if atom.stories else ""
    return Token(f"\0{atom.role.name} {atom.key} {text_of([atom])}", block, [atom], kind)


def _words(block: Block, atoms: list[Atom]) -> Iterator[Token]:
    """Words and spaces. A marker between two of them is a token without a key."""
    rest, used = iter(atoms), 0
    atom = next(rest, None)
    for word in [*filter(None, pieces("".join(atom.text for atom in atoms))), ""]:
        while atom and not atom.text:
            if atom.role is Role.MARKER:
                yield Token("", block, [atom])
            atom = next(rest, None)
        token, missing = Token(word, block), len(word)
        while atom and missing:
            text = atom.text[used : used + missing]
            token.atoms.append(atom if text == atom.text else replace(atom, text=text))
            used, missing = used + len(text), missing - len(text)
            if used == len(atom.text):
                atom, used = next(rest, None), 0
        if word:
            yield token
