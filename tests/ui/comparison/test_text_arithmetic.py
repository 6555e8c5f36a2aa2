import random
import re
from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ui.comparison.builders import added, changed, filler, moved_away, moved_here, removed, same, text
from timemachine.compare.values import Op
from timemachine.ui.comparison.navigation import OverviewMark, next_stop, overview_marks
from timemachine.ui.comparison.text.folds import Folds
from timemachine.ui.comparison.text.heights import Heights
from timemachine.ui.comparison.text.rows import LONGEST_ROW, Rows, span
from timemachine.ui.comparison.text.scrolling import Scrolling
from timemachine.ui.comparison.text.selection import Selection, describe, search
from timemachine.ui.comparison.text.stops import Stops


def words(count):
    chance = random.Random(1)
    return ["".join(chance.choices("abcdefgh", k=5)) for _ in range(count)]


def scrolling(*parts, row_height=20):
    rows = Rows(text(*parts))
    result = Scrolling(rows, (0, 1))
    result.heights = [Heights([row_height] * len(column)) for column in rows.columns]
    result.viewport = 200
    result.move_to(0)
    return result


def tops(view):
    return view.top(0), view.top(1)


def test_heights_agree_with_plain_sums_across_chunks_and_hidden_rows():
    chance = random.Random(1)
    plain = [chance.choice([0, 0, 7, 20]) for _ in range(1024)]
    heights = Heights(plain.copy())
    plain[200:800] = [0] * 599 + [5]
    heights.replace(200, plain[200:800])
    sums = [0, *accumulate(plain)]
    assert [heights.top(row) for row in range(1025)] == sums
    for y in range(0, heights.total, 3):
        assert sums[heights.row_at(y)] <= y < sums[heights.row_at(y) + 1]
    assert heights.row_at(heights.total) == 1024


@pytest.mark.parametrize(
    "huge", ["x" * 30_000, " ".join(words(5000)), "好。" * 9000], ids=["solid", "words", "cjk"]
)
def test_huge_paragraphs_become_short_rows_that_lose_nothing(huge):
    comparison = text(
        same("first", huge),
        changed(f"[{huge}]", "[short]"),
        added("a", f"[{huge}]"),
        changed(huge, huge + " [end]"),
    )
    rows = Rows(comparison)
    for side, column in enumerate(rows.columns):
        rebuilt = [""] * len(column.content.paragraphs)
        for row in range(len(column)):
            paragraph, offset = column.locate(row)
            assert (offset, column.row_of(paragraph, offset)) == (len(rebuilt[paragraph]), row)
            rebuilt[paragraph] += column.text(row)
        assert rebuilt == column.content.paragraphs
        assert max(column.lengths) <= LONGEST_ROW
        spans = [(0, 0), *(span(block, side) for block in rows.blocks), (len(column), 0)]
        assert all(earlier[1] == later[0] for earlier, later in pairwise(spans))


def test_two_edits_in_a_huge_paragraph_are_two_changes_with_matching_text_between():
    old = words(17_000)
    new = old.copy()
    old[3000], new[3000], new[12_000] = "[one]", "[" + "much longer " * 200 + "]", new[12_000] + " [two]"
    rows = Rows(text(changed(" ".join(old), " ".join(new))))
    assert [block.op for block in rows.blocks] == [Op.SAME, Op.CHANGED, Op.SAME, Op.CHANGED, Op.SAME]
    for block in rows.blocks[::2]:
        before, after = (list(map(rows.columns[side].text, range(*span(block, side)))) for side in (0, 1))
        assert before == after
    assert describe(rows, rows.blocks[3]) == "Added: two"
    assert len(Folds(rows).closed) == 3


def test_folds_keep_context_and_the_heading_above_a_change():
    rows = Rows(
        text(
            filler(20),
            changed("[a]", "[b]"),
            same(*["x" * 80] * 10, "@ Slide 2", *["y" * 80] * 10),
            added("c"),
        )
    )
    folds = Folds(rows)
    shown = [rows.columns[1].text(row)[:7] for row in range(43) if not folds.hiding(1, row)]
    assert shown == ["Paragra", "Paragra", "b", "xxxxxxx", "Slide 2", "yyyyyyy", "c"]


def test_nothing_is_folded_when_nothing_changed():
    assert Folds(Rows(text(filler(100)))).closed == []


def test_one_side_waits_while_the_other_scrolls_through_an_insertion():
    view = scrolling(filler(20), added(*"x" * 30), filler(20))
    view.move_by(100)
    assert tops(view) == (100, 100)
    view.move_to(1)
    view.move_by(300)
    assert tops(view) == (340, 640)
    view.move_to(2)
    view.move_by(40)
    assert tops(view) == (380, 980)


@given(
    st.lists(st.tuples(st.sampled_from([filler, added, removed]), st.integers(1, 30)), min_size=1, max_size=8)
)
def test_scrolling_shows_every_row_and_never_jumps_or_runs_backwards(shape):
    view = scrolling(*(make(count) if make is filler else make(*"x" * count) for make, count in shape))
    seen = [tops(view)]
    for _step in range(130):
        view.move_by(50)
        seen.append(tops(view))
    assert seen[0] == (0, 0)
    assert seen[-1] == tuple(max(0, heights.total - 200) for heights in view.heights)
    assert all(0 <= later[side] - earlier[side] <= 51 for earlier, later in pairwise(seen) for side in (0, 1))
    for _step in range(130):
        view.move_by(-50)
    assert tops(view) == (0, 0)


def test_measuring_rows_above_does_not_move_what_is_being_read():
    view = scrolling(filler(500))
    view.move_by(4000)
    row = view.heights[0].row_at(view.top(0))
    view.heights[0].replace(10, [333])
    assert [view.heights[side].row_at(view.top(side)) for side in (0, 1)] == [row, row]


def test_dragging_the_overview_lands_where_it_was_asked():
    view = scrolling(filler(200), removed(*"x" * 300), filler(100))
    view.move_to_share(0.6)
    assert view.visible_share()[0] == pytest.approx(0.6, abs=0.001)


def test_a_lone_change_among_thousands_still_gets_its_mark():
    places = [index / 100_000 for index in range(30_000)] + [0.9]
    found = overview_marks(
        len(places), lambda at: OverviewMark(places[at], places[at] + 1e-6, Op.ADDED, at), resolution=100
    )
    assert found[-1].change == 30_000
    assert 30 <= len(found) <= 33


@pytest.mark.parametrize(
    ("current", "on_screen", "forwards", "backwards"),
    [(2, range(1, 4), 3, 1), (4, range(4, 5), 0, 3), (0, range(3, 3), 3, 2), (0, range(5, 5), 0, 4)],
)
def test_stepping_goes_on_from_where_the_reader_is(current, on_screen, forwards, backwards):
    assert [next_stop(5, current, on_screen, direction) for direction in (1, -1)] == [forwards, backwards]


def test_a_move_is_one_change():
    stops = Stops(
        Rows(text(moved_away("m"), same("s"), added("a"), moved_here("m"))), (), with_formatting=True
    )
    assert (stops.blocks, stops.other_half(0), stops.of_block(3)) == ([0, 2], 3, range(1))


def test_neighbouring_edited_lines_are_one_change_but_paragraphs_are_not():
    line, paragraph = changed("[a]", "[b]"), changed("[a]" + "x" * 200, "[b]" + "x" * 200)
    comparison = text(line, line, line, paragraph, line, same("s"), line, line)
    joined = Rows(comparison, in_lines=True).blocks
    assert [block.after for block in joined] == [(0, 3), (3, 4), (4, 5), (5, 6), (6, 8)]
    assert Rows(comparison).blocks == comparison.blocks


def test_search_finds_unchanged_text_once_and_changed_text_on_both_sides():
    comparison = text(same("a cat"), changed("[cat] one", "one [cats]"))
    found = [match for batch in search(comparison, (0, 1), re.compile("cat")) for match in batch]
    assert found == [(1, 0, 2, 5), (0, 1, 0, 3), (1, 1, 4, 7)]


def test_search_pauses_inside_a_huge_line_without_missing_a_match_at_the_seam():
    batches = list(search(text(same("x" * 199_998 + "needle" + "x" * 300_000)), (1,), re.compile("needle")))
    assert len(batches) > 2
    assert [match for batch in batches for match in batch] == [(1, 0, 199_998, 200_004)]


def test_a_selection_made_backwards_reads_forwards():
    assert Selection(1, (2, 2), (0, 1)).text(text(same("one", "two", "three")).after) == "ne\ntwo\nth"
