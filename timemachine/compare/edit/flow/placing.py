"""Putting the elements of a merged story in their order, and leaving all else in today's XML where it is."""

from collections.abc import Callable, Sequence

from timemachine.compare.align import longest_increasing
from timemachine.compare.flow.model import Block, Story, Wrapper
from timemachine.compare.readers.package import Element


class Placer:
    """Arranges the blocks of one story. `enclose` makes an empty copy of a wrapper, such as a list item."""

    def __init__(
        self,
        holder: Element,
        counterpart: Callable[[Wrapper], Wrapper],
        enclose: Callable[[Wrapper, Block], Element],
        split: Callable[[Element], Element] | None = None,
    ) -> None:
        """`split` makes the second half of a wrapper that a block has to stand in the middle of, if it may be cut."""
        self._holder, self._counterpart, self._enclose, self._split = holder, counterpart, enclose, split
        self._made: dict[Wrapper, Element] = {}

    def arrange(self, story: Story, elements: Sequence[Element], end: Element | None) -> None:
        """`elements` are those of `story.blocks`. In a story without blocks, new ones go in front of `end`."""
        old = story.replaces.blocks if story.replaces else []
        places = {block.element: n for n, block in enumerate(old)}
        kept = [n for n, element in enumerate(elements) if element in places]
        staying = {kept[n] for n in longest_increasing([places[elements[n]] for n in kept])}
        following: list[Element | None] = [None] * len(elements)
        for n in reversed(range(len(elements) - 1)):
            following[n] = elements[n + 1] if n + 1 in staying else following[n + 1]
        wrappers = [wrapper.element for block in old for wrapper in block.wrappers]
        for element in places.keys() - {elements[n] for n in staying}:
            assert element is not None
            detach(element)
        for n, (block, element) in enumerate(zip(story.blocks, elements, strict=True)):
            if n not in staying:
                self._place(block, element, elements[n - 1] if n else None, following[n], end)
        used = (
            {ancestor for element in elements for ancestor in element.iterancestors()} if wrappers else set()
        )
        for wrapper in dict.fromkeys(wrappers):
            if wrapper is not None and wrapper not in used:
                detach(wrapper)

    def _place(
        self,
        block: Block,
        element: Element,
        above: Element | None,
        below: Element | None,
        end: Element | None,
    ) -> None:
        around = {a for each in (above, below) if each is not None for a in each.iterancestors()}
        homes = [self._made.get(each, self._counterpart(each).element) for each in block.wrappers]
        depth = max((n + 1 for n, home in enumerate(homes) if home in around), default=0)
        parent = homes[depth - 1] if depth else self._holder
        for wrapper in reversed(block.wrappers[depth:]):
            self._made[wrapper] = self._enclose(wrapper, block)
            self._made[wrapper].append(element)
            element = self._made[wrapper]
        upper, lower = _child_of(parent, above), _child_of(parent, below)
        while (
            upper is not None and upper is lower
        ):  # both neighbours lie in one wrapper that it has no part in
            if self._split:
                lower = self._cut(upper, above, self._split)
            else:
                upper, lower = _child_of(upper, above), _child_of(upper, below)
        if upper is not None:
            upper.addnext(element)
        elif lower is not None or end is not None:
            (end if lower is None else lower).addprevious(element)  # type: ignore[union-attr]
        else:
            self._holder.append(element)

    def _cut(self, wrapper: Element, above: Element | None, split: Callable[[Element], Element]) -> Element:
        """Moves what follows `above` in a wrapper to a new one after it, and returns that."""
        inner = _child_of(wrapper, above)
        assert inner is not None
        if inner is not above:
            rest = self._cut(inner, above, split)
            if not len(rest):
                detach(rest)
        second = split(wrapper)
        second.extend(list(inner.itersiblings()))
        wrapper.addnext(second)
        return second


def detach(element: Element) -> None:
    """Takes an element out of its tree, and leaves the text that follows it."""
    parent, previous = element.getparent(), element.getprevious()
    if parent is None:
        return
    if element.tail and previous is None:
        parent.text = (parent.text or "") + element.tail
    elif element.tail and previous is not None:
        previous.tail = (previous.tail or "") + element.tail
    element.tail = None
    parent.remove(element)


def _child_of(parent: Element | None, inner: Element | None) -> Element | None:
    while inner is not None and inner.getparent() is not parent:
        inner = inner.getparent()
    return inner
