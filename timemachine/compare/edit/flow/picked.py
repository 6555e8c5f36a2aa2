"""Which differences between the other version and the base were chosen, told by the lines that they lie on."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from timemachine.compare.flow.model import NOTES, Atom, Block, Flow, Node, Role, walk
from timemachine.compare.values import Edit, EditKind

_ByLine = tuple[
    dict[int, str], dict[int, str]
]  # the id of the edit on each line of the other, and of the base
_LISTED = (*NOTES, Role.COMMENT_EDGE)


class Picked:
    """Answers whether a difference is to be taken, and remembers which edits have been dealt with."""

    def __init__(self, edits: list[Edit], ids: list[str] | None, other: Flow, base: Flow) -> None:
        self.chosen = {edit.id for edit in edits} if ids is None else set(ids)
        # Differences that are no edit, such as empty lines at the end, come along only then.
        self.is_everything = self.chosen >= {edit.id for edit in edits}
        self.met: set[str] = set()
        self._flows = other, base
        self._text: _ByLine = ({}, {})
        self._formatting: _ByLine = ({}, {})
        for edit in edits:
            assert edit.text
            lines = self._formatting if edit.kind is EditKind.FORMATTING else self._text
            for side, span in zip(lines, (edit.text.before, edit.text.after), strict=True):
                side.update(dict.fromkeys(range(*span), edit.id))

    def takes(self, other: Sequence[Node], base: Sequence[Node], *, along: bool = False) -> bool:
        """Whether the other's nodes are to replace the base's. `along` decides if they are in no edit."""
        own, listed, near = set[str](), set[str](), set[str]()
        for side, nodes in enumerate((other, base)):
            for node in walk(nodes):
                is_listed = node.role in _LISTED
                found = _on(self._text[side], node.lines if is_listed else ())
                listed.update(found, _on(self._text[side], self._link_line(side, node)))
            for node in walk(nodes, notes=False):
                if node.role not in _LISTED:
                    own.update(_on(self._text[side], _own_lines(node)))
                near.update(_on(self._formatting[side], (node.line, *node.lines)))
        if not own and not listed and not near:  # a break is named on the line after it
            for side, nodes in enumerate((other, base)):
                near.update(
                    _on(
                        self._formatting[side],
                        [node.line + 1 for node in nodes if node.lines or _is_break(node)],
                    )
                )
        deciding = own or listed or near
        is_taken = bool(deciding & self.chosen) if deciding else along or self.is_everything
        if is_taken:
            self.met |= own | listed | (near if self.is_everything or deciding is near else set())
        return is_taken

    def takes_words(self, other: Sequence[Node], base: Sequence[Node]) -> bool:
        """The same for a difference within a paragraph, which may be no more than a space or a break."""
        nodes = zip(self._text, (other, base), strict=True)
        around = {id for lines, each in nodes for id in _on(lines, [node.line for node in each])}
        is_taken = self.takes(other, base, along=bool(around & self.chosen))
        if is_taken:
            self.met |= around & self.chosen
        return is_taken

    def takes_formatting(self, other: Node, base: Node, *, is_link: bool = False) -> bool:
        """Formatting that is no edit of its own goes with the edit of its words."""
        nodes = (other, base)
        links = {
            id for n in (0, 1) for id in _on(self._text[n], self._link_line(n, nodes[n]) if is_link else ())
        }
        formatting, text = (
            {id for n in (0, 1) for id in _on(lines[n], (nodes[n].line,))}
            for lines in (self._formatting, self._text)
        )
        deciding = formatting | links or text
        is_taken = bool(deciding & self.chosen) if deciding else self.is_everything
        if is_taken:
            self.met |= formatting | links
        return is_taken

    def takes_all(self, other: Block, base: Block) -> bool:
        """Whether every edit within two blocks is chosen."""
        inside = {
            id
            for lines in (self._text, self._formatting)
            for side, block in zip(lines, (other, base), strict=True)
            for id in _on(side, block.lines)
        }
        return inside <= self.chosen

    def _link_line(self, side: int, node: Node) -> Sequence[int]:
        lines = self._flows[side].link_lines
        return (lines[node.look.link],) if isinstance(node, Atom) and node.look.link in lines else ()


def narrowed(edits: list[Edit], line: int) -> tuple[list[Edit], list[str]]:
    """The edits, and the ids of those on one line of the other version. A removed line becomes an edit of its own."""
    found = [edit for edit in edits if edit.text and edit.text.before[0] <= line < edit.text.before[1]]
    place = found[0].text if found else None
    if place and place.after[0] == place.after[1] and place.before != (line, line + 1):
        alone = replace(found[0], id="alone", text=replace(place, before=(line, line + 1)))
        return [*edits, alone], [alone.id]
    return edits, [edit.id for edit in found]


def _on(edits: dict[int, str], lines: Iterable[int]) -> Iterator[str]:
    return (edits[line] for line in lines if line in edits)


def _own_lines(node: Node) -> Sequence[int]:
    return (node.line, *node.lines) if isinstance(node, Atom) and node.text.strip() else node.lines


def _is_break(node: Node) -> bool:
    return isinstance(node, Atom) and node.text == "\n"
