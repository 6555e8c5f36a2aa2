"""Merging the formatting of words and paragraphs that all three versions have."""

from dataclasses import replace
from itertools import groupby, islice

from msgspec import structs

from timemachine.compare.edit.flow.state import State
from timemachine.compare.edit.flow.tokens import Token
from timemachine.compare.edit.values import Choice
from timemachine.compare.flow.model import Atom, Block, Node
from timemachine.compare.looks import Layout, Look
from timemachine.compare.text.format_names import (
    layout_changes,
    layout_names,
    listed,
    look_changes,
    look_name,
)
from timemachine.system.language import _

_PLAIN = Layout()


def merge_layout(state: State, base: Block, today: Block, other: Block) -> Block:
    """Today's paragraph, with the other version's changes to its style, alignment and the like."""
    fields = layout_changes(base.layout, other.layout)
    if not fields or not state.picked.takes_formatting(other, base):
        return today
    shown = state.today.document.layouts.get(today.line, _PLAIN)
    if "new_page" in fields and shown.new_page and not today.layout.new_page and not other.layout.new_page:
        state.refuse(
            _("This change of formatting cannot be made by itself."), today.line
        )  # it is a break today
    fields = [field for field in layout_changes(today.layout, other.layout) if field in fields]
    mine = layout_changes(base.layout, today.layout)
    if both := [field for field in fields if field in mine]:
        names = (
            listed(list(layout_names(both, base.layout, each.layout, row=False))) for each in (today, other)
        )
        if state.clash(today.line, *names) is not Choice.THEIRS:
            return today
    if not fields:
        return today
    values = {field: getattr(other.layout, field) for field in fields}
    layout = structs.replace(today.layout, **values) if mine else other.layout
    return replace(today, layout=layout, wanted=dict.fromkeys(fields, other), signature=None)


class LookMerger:
    """Merges the looks of the words in one passage. All that clash in it are one question."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._choice: Choice | None = None

    def merge(self, base: Token, today: Token, other: Token) -> list[Atom]:
        """Today's atoms, cut where only a part of one changes."""
        layouts = base.block.layout, other.block.layout
        was, wanted = _characters(base), _characters(other)
        if layouts[0].style == layouts[1].style and [a.look for a in was] == [a.look for a in wanted]:
            return today.atoms
        atoms: list[Atom] = []
        pairs = zip(was, wanted, strict=False)
        for atom in today.atoms:
            start = 0
            for (old, new), run in groupby(islice(pairs, len(atom.text))):
                end = start + len(list(run))
                piece = atom if end - start == len(atom.text) else replace(atom, text=atom.text[start:end])
                atoms.append(self._merged(old, piece, new, layouts))
                start = end
            if not start:
                atoms.append(atom)
        return atoms if any(atom.wanted for atom in atoms) else today.atoms

    def _merged(self, base: Atom, today: Atom, other: Atom, layouts: tuple[Layout, Layout]) -> Atom:
        fields = list(look_changes(base.look, other.look, *layouts))
        if layouts[0].style != layouts[1].style:  # what was set by hand has to outlast the change of style
            by_hand = _differing(base.look, layouts[0].look) + _differing(other.look, layouts[1].look)
            fields += [field for field in by_hand if field not in (*fields, "link")]
        if not fields or not self._state.picked.takes_formatting(other, base, is_link="link" in fields):
            return today
        mine, left = _differing(base.look, today.look), _differing(today.look, other.look)
        if both := [field for field in fields if field in mine and field in left]:
            names = (look_name(both[0], base.look, each.look) for each in (today, other))
            self._choice = self._choice or self._state.clash(today.line, *names)
            if self._choice is not Choice.THEIRS:
                return today
        if layouts[0].style == layouts[1].style:
            fields = [field for field in fields if field in left]
        if not fields:
            return today
        wanted: dict[str, Node] = dict.fromkeys(fields, other)
        look = structs.replace(today.look, **{field: getattr(other.look, field) for field in fields})
        wrappers = today.wrappers
        if "link" in fields:
            links = [each for each in other.wrappers if each.key.startswith("link ")]
            wrappers = (*links, *(each for each in wrappers if not each.key.startswith("link ")))
        return replace(today, look=look, wanted=wanted, wrappers=wrappers)


def _differing(old: Look, new: Look) -> tuple[str, ...]:
    return look_changes(old, new, _PLAIN, _PLAIN)


def _characters(token: Token) -> list[Atom]:
    return [atom for atom in token.atoms for _character in atom.text]
