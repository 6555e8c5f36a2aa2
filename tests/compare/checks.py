"""What holds for every comparison."""

from collections import Counter

from timemachine.compare.text.words import tokens
from timemachine.compare.values import Op, Status, Style


def assert_well_formed(comparison):
    assert comparison.status is Status.OK or comparison.notes
    assert all(comparison.removed()) and all(comparison.added())
    if text := comparison.text:
        i = j = 0
        for block in text.blocks:
            assert (block.before[0], block.after[0]) == (i, j)
            assert block.before[1] > i or block.after[1] > j
            if block.op is Op.SAME:
                assert block.before[1] - i == block.after[1] - j
                assert not text.before.marks.keys() & range(*block.before)
                assert not text.after.marks.keys() & range(*block.after)
            i, j = block.before[1], block.after[1]
        assert (i, j) == (len(text.before.paragraphs), len(text.after.paragraphs))
        assert set(Counter(b.move for b in text.blocks if b.op is Op.MOVED).values()) <= {2}
        for side in (text.before, text.after):
            for index, spans in side.marks.items():
                assert side.styles.get(index) not in (Style.LABEL, Style.PICTURE)
                edges = [0, *(edge for span in spans for edge in span), len(side.paragraphs[index])]
                assert edges == sorted(edges)
    for sheet in comparison.sheets:
        for side, grid in (("before", sheet.before), ("after", sheet.after)):
            rows = [getattr(pair, side) for pair in sheet.rows if getattr(pair, side) is not None]
            columns = {getattr(pair, side) for pair in sheet.columns}
            assert len(rows) == len(set(rows))
            assert {index for index, row in enumerate(grid.rows) if any(row)} <= set(rows)
            assert {column for row in rows for column, cell in enumerate(grid.rows[row]) if cell} <= columns


def unmarked_words(side):
    words = []
    for index, text in enumerate(side.paragraphs):
        for start, end in reversed(side.marks.get(index, [])):
            text = text[:start] + " " + text[end:]
        words += tokens(text)
    return words


def changed_ops(comparison):
    return [block.op for block in comparison.text.blocks if block.op is not Op.SAME]
