"""Plain text, where a paragraph may be just one line of something longer."""

from timemachine.compare.values import Block, Op

_LONGEST_LINE = 160  # anything longer is a paragraph in its own right


def join_edited_lines(blocks: list[Block], lengths: list[int]) -> list[Block]:
    """Neighbouring short lines that were each edited read, and are copied, as one change."""
    changed = Op.CHANGED
    runs: list[list[int]] = []
    for index, block in enumerate(blocks):
        if block.op is changed:
            start, end = block.after
            if end - start == 1 == block.before[1] - block.before[0] and lengths[start] <= _LONGEST_LINE:
                if runs and runs[-1][1] == index - 1:
                    runs[-1][1] = index
                elif index + 1 < len(blocks) and blocks[index + 1].op is changed:
                    runs.append([index, index])
    joined: list[Block] = []
    done = 0
    for first, last in runs:
        top, bottom = blocks[first], blocks[last]
        joined += blocks[done:first]
        joined.append(Block(changed, (top.before[0], bottom.before[1]), (top.after[0], bottom.after[1])))
        done = last + 1
    return joined + blocks[done:]
