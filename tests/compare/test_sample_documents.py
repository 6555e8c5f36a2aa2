"""Real files from other programs. They are not ours to ship, so a variable names their folder."""

import json
import os
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.compare.checks import assert_well_formed
from timemachine.compare.text.words import tokens
from timemachine.compare.values import Op, Status

FOLDER = os.environ.get("TIMEMACHINE_SAMPLE_DOCUMENTS")
CASES = json.loads(Path(FOLDER, "manifest.json").read_text("utf-8")) if FOLDER else []

pytestmark = pytest.mark.skipif(not FOLDER, reason="TIMEMACHINE_SAMPLE_DOCUMENTS is not set")


def compared(comparer, name):
    case = next(case for case in CASES if case["after"].endswith("/" + name) or case["after"] == name)
    before = case["before"] and Path(FOLDER, case["before"])
    return comparer.compare(name, before, Path(FOLDER, case["after"]))


def words(texts):
    return Counter(word for text in texts for word in tokens(text))


def all_text(result, side):
    paragraphs = getattr(result.text, side).paragraphs if result.text else []
    return paragraphs + [cell for sheet in result.sheets for row in getattr(sheet, side).rows for cell in row]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["after"])
def test_the_manifest_holds(comparer, case):
    result = compared(comparer, case["after"])
    assert_well_formed(result)
    assert result.kind == case["kind"]
    assert result.status is (Status.LOCKED if case.get("locked") else Status.OK), result.notes
    assert set(case["removed_words"]) <= set(re.findall(r"\w+", " ".join(result.removed())))
    assert set(case["added_words"]) <= set(re.findall(r"\w+", " ".join(result.added())))
    assert [word for word in case["contains"] if word not in "\n".join(result.added())] == []
    assert result.summary


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if case["before"] and case["kind"] != "image"],
    ids=lambda case: case["after"],
)
def test_unchanged_text_is_left_unmarked(comparer, case):
    result = compared(comparer, case["after"])
    kept = words(all_text(result, "before")) & words(all_text(result, "after"))
    marked_on_both_sides = words(result.removed()) & words(result.added())
    # A rewritten sentence or row shares a few words with the old one by chance.
    assert marked_on_both_sides.total() <= max(2, kept.total() * 0.2)
    if result.text:
        gone, come = (
            {side.paragraphs[i] for i, spans in side.marks.items() if spans == [(0, len(side.paragraphs[i]))]}
            for side in (result.text.before, result.text.after)
        )
        assert not {paragraph for paragraph in gone & come if len(paragraph.split()) > 3}


@pytest.mark.parametrize("case", [c for c in CASES if not c.get("locked")], ids=lambda case: case["after"])
def test_a_version_shown_alone_has_no_marks(comparer, case):
    path = Path(FOLDER, case["after"])
    result = comparer.compare(path.name, path, path)
    assert (result.status, result.removed(), result.added()) == (Status.OK, [], [])


def test_a_changed_picture_marks_no_word(comparer):
    result = compared(comparer, "WC013-Image-After.docx")
    assert (result.removed(), result.added()) == ([], [])
    assert "picture" in result.summary and "picture" in result.notes[0]
    assert result.text.after.pictures


def test_a_change_of_case_marks_only_those_words(comparer):
    result = compared(comparer, "WC027-Twenty-Paras-After-2.docx")
    assert [word.lower() for word in result.removed()] == [word.lower() for word in result.added()]


def test_a_new_formula_shows_though_its_value_is_the_same(comparer):
    result = compared(comparer, "ss_with_formula.xlsx")
    assert result.removed() == result.added() != []
    assert "formula" in result.notes[0]


def test_a_scan_has_pages_and_says_that_it_has_no_text(comparer):
    result = compared(comparer, "testOCR.pdf")
    assert [pair.op for pair in result.pages] == [Op.ADDED]
    assert "scan" in result.notes[0]


def test_a_photo_is_turned_upright_before_it_is_compared(comparer):
    picture = compared(comparer, "Landscape_6.jpg").picture
    assert (picture.before.width, picture.before.height) == (picture.after.width, picture.after.height)
    assert 0 < sum(region.width * region.height for region in picture.regions) < 0.1
