"""The self-check of an edited document: read again, it must be the merged tree."""

from collections.abc import Iterable, Sequence

from timemachine.compare.edit.flow.signatures import appearance, content, story_content, without_blank_end
from timemachine.compare.edit.job import CheckFailed
from timemachine.compare.flow.model import Atom, Block, Flow, Role, Story
from timemachine.compare.looks import Layout
from timemachine.compare.text.format_names import layout_changes, look_changes

_PLAIN = Layout()


def check_flow(intended: Flow, written: Flow) -> None:
    """Raises CheckFailed unless the two have the same content, and the formatting that was asked for or kept."""
    stories = [(intended.body, written.body)]
    stories += [(story, written.margins.get(place, Story([]))) for place, story in intended.margins.items()]
    for story, found in stories:
        if story_content(story) != story_content(found):
            pairs = zip(story.blocks, found.blocks, strict=False)
            place = next((n for n, (a, b) in enumerate(pairs) if content(a) != content(b)), "the last")
            raise CheckFailed(f"block {place} of {story.part} is not the intended one")
        _check_blocks(story.blocks, found.blocks, is_steady=True)


def _check_blocks(intended: Sequence[Block], written: Sequence[Block], *, is_steady: bool) -> None:
    """A table's style gives a row its look by its place, so looks are not steady where rows came or went."""
    for block, found in zip(without_blank_end(intended), written, strict=False):
        if block.signature is not None and not block.origin and block.signature == appearance(found):
            continue
        is_own = is_steady and not block.origin
        fields = layout_changes(block.layout, found.layout) + ["fill"] * (
            is_own and block.shape != found.shape
        )
        # An equation centres its paragraph.
        if wrong := [
            f for f in fields if f in (block.wanted or ()) or (is_own and not block.wanted and f != "align")
        ]:
            raise CheckFailed(f"a paragraph has the wrong {wrong}")
        for atom, other in _overlapping(block, found):
            _check_atom(atom, other, is_own and not block.wanted)
        for story, inner in zip(block.stories, found.stories, strict=True):
            elements = [[each.element for each in side.blocks] for side in (story, story.replaces or story)]
            is_reordered = block.role is Role.TABLE and elements[0] != elements[1]
            _check_blocks(story.blocks, inner.blocks, is_steady=is_own and not is_reordered)


def _check_atom(atom: Atom, found: Atom, is_own: bool) -> None:
    is_known = is_own and not atom.origin and atom.properties is not None
    if atom.text.strip() and atom.look != found.look:
        changes = look_changes(atom.look, found.look, _PLAIN, _PLAIN)
        if wrong := [field for field in changes if is_known or field in ("link", *(atom.wanted or ()))]:
            raise CheckFailed(f"a word has the wrong {wrong}")
    for story, inner in zip(atom.stories, found.stories, strict=True):
        _check_blocks(story.blocks, inner.blocks, is_steady=not atom.origin)


def _overlapping(block: Block, found: Block) -> Iterable[tuple[Atom, Atom]]:
    """Each pair of atoms, one of each block, that hold a character at the same place."""
    own, other = _sizes(block), _sizes(found)
    if [size for _atom, size in own] == [size for _atom, size in other]:
        return [(a, b) for (a, size), (b, _size) in zip(own, other, strict=True) if size]
    characters = ([atom for atom, size in side for _character in range(size)] for side in (own, other))
    return dict.fromkeys(zip(next(characters), next(characters), strict=True))


def _sizes(block: Block) -> list[tuple[Atom, int]]:
    return [
        (atom, len(atom.text) if atom.role is Role.TEXT else 1)
        for atom in block.atoms
        if atom.role not in (Role.MARKER, Role.COMMENT_EDGE)
    ]
