"""What a node holds, as values that are equal when two nodes read, or look, the same."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby

from timemachine.compare.flow.model import Atom, Block, Node, Role, Story

_TEXT, _UNSEEN = Role.TEXT, (Role.MARKER, Role.COMMENT_EDGE)  # looking a member up is slow


def content(node: Node) -> Hashable:
    """Its words and things, with those of its notes, but not its formatting."""
    stories = tuple(map(story_content, node.stories))
    if isinstance(node, Atom):
        return node.role, node.key, node.text, stories
    assert isinstance(node, Block)
    return node.role, node.key, atoms_content(node.atoms), stories


def atoms_content(atoms: Iterable[Atom]) -> Hashable:
    seen = [atom for atom in atoms if atom.role not in _UNSEEN]
    if all(atom.role is _TEXT for atom in seen):  # as in most paragraphs
        return (text,) if (text := "".join([atom.text for atom in seen])) else ()
    found = (
        "".join(atom.text for atom in group) if is_text else tuple(map(content, group))
        for is_text, group in groupby(
            (atom for atom in seen if atom.text or atom.role is not Role.TEXT), _is_text
        )
    )
    return tuple(found)


def story_content(story: Story) -> Hashable:
    return tuple(map(content, without_blank_end(story.blocks)))


def appearance(block: Block) -> Hashable:
    """Its content with its formatting."""
    if block.signature is None:
        atoms = [
            (atom.role, atom.key, atom.text, atom.look, atom.new_page, frames(atom), _stories(atom))
            for atom in block.atoms
            if atom.role is not Role.MARKER
        ]
        block.signature = (block.role, block.key, block.layout, block.shape, tuple(atoms), _stories(block))
    return block.signature


def frames(atom: Atom) -> tuple[str, ...]:
    """The size, crop and position of each picture in it."""
    return tuple(layout.frame for layout in atom.shown.layouts.values()) if atom.shown else ()


def is_blank(block: Block) -> bool:
    return block.role is Role.PARAGRAPH and not block.key and not atoms_content(block.atoms)


def without_blank_end(blocks: Sequence[Block]) -> Sequence[Block]:
    """A cell or a note must end in a paragraph, so writers add an empty one, which counts for nothing."""
    end = len(blocks)
    while end and is_blank(blocks[end - 1]):
        end -= 1
    return blocks[:end]


def text_of(nodes: Iterable[Node]) -> str:
    """How some nodes read, for the user."""
    return "".join(map(_text, nodes)).strip()


def _text(node: Node) -> str:
    inner = " ".join(text_of(story.blocks) for story in node.stories)
    if isinstance(node, Atom):
        shown = " ".join(map(node.shown.prefixes.get, node.shown.pictures, " ")) if node.shown else ""
        return node.text + (f" [{inner or shown}]" if inner or shown else "")
    assert isinstance(node, Block)
    return "".join(map(_text, node.atoms)) + inner + ("\t" if node.role is Role.CELL else "\n")


def _is_text(atom: Atom) -> bool:
    return atom.role is Role.TEXT


def _stories(node: Node) -> Hashable:
    return tuple(tuple(map(appearance, story.blocks)) for story in node.stories)
