import io
import random
import textwrap

import pytest
from PIL import Image

from tests.compare.builders import pdf, saved, scene
from tests.compare.checks import changed_ops
from timemachine.compare.values import Kind, Op


def report(paragraphs, width=70):
    lines = [line for paragraph in paragraphs for line in (*textwrap.wrap(paragraph, width), "")]
    pages = [(lines[start : start + 20] + [""] * 20)[:20] for start in range(0, len(lines), 20)]
    return pdf(
        *(["Fair report", "", *page, "", "", f"Page {n} of {len(pages)}"] for n, page in enumerate(pages, 1))
    )


def sentences(count):
    rng = random.Random(count)
    return [
        " ".join(f"word{rng.randrange(900)}" for _ in range(rng.randrange(20, 90))) + "."
        for _ in range(count)
    ]


def test_text_that_flows_on_across_lines_and_pages_is_unmarked(compare):
    before = sentences(12)
    extra = " ".join(["more"] * 70)
    result = compare("a.pdf", report(before), report([f"{extra} {before[0]}", *before[1:]]))
    assert (result.kind, result.removed(), result.added()) == (Kind.PDF, [], [extra])
    assert changed_ops(result) == [Op.CHANGED]
    assert result.text.after.paragraphs[-2:] == ["Fair report", "Page # of #"]


def test_other_margins_change_no_word(compare):
    result = compare("a.pdf", report(sentences(9)), report(sentences(9), 55))
    assert changed_ops(result) == []
    assert result.notes == ["The words are the same, but the pages look different."]


def test_hyphens_at_line_ends_are_no_change(compare):
    before = pdf(["This is a really very well-", "known and most inter-", "esting fair."])
    assert (
        changed_ops(
            compare("a.pdf", before, pdf(["This is a really very well-known and most interesting fair."]))
        )
        == []
    )


def test_pages_are_paired_around_an_inserted_one(compare):
    result = compare("a.pdf", pdf(["One"], ["Three"]), pdf(["One"], ["Two"], ["Three"]))
    assert [(p.op, p.before, p.after) for p in result.pages] == [
        (Op.SAME, 0, 0),
        (Op.ADDED, None, 1),
        (Op.SAME, 1, 2),
    ]
    assert (result.summary, result.added()) == ("1 page added", ["Two"])


def test_a_change_outside_the_text_is_found_and_marked(compare, comparer, tmp_path):
    result = compare("a.pdf", pdf(["Map"]), pdf(["Map"], drawing="297 0 100 421 re f"))
    assert (result.summary, result.pages[0].op) == ("1 page changed", Op.CHANGED)
    pair = comparer.render_pages(tmp_path / "before", 0, tmp_path / "after", 0)
    assert [(round(r.x, 2), round(r.y, 2), round(r.height, 2)) for r in pair.regions] == [(0.5, 0.5, 0.5)]
    assert Image.open(io.BytesIO(pair.after.data)).size == (pair.after.width, pair.after.height)
    assert comparer.render_pages(None, None, tmp_path / "after", 0).before is None
    assert comparer.render_pages(None, None, tmp_path / "after", 5).note == "This PDF has no page 6."


def test_scans_are_compared_by_their_look(compare, comparer, tmp_path):
    result = compare("a.pdf", saved(scene(), "PDF"), saved(scene(spot=(400, 300)), "PDF"))
    assert (result.summary, "scan" in result.notes[0]) == ("1 page changed", True)
    assert len(comparer.render_pages(tmp_path / "before", 0, tmp_path / "after", 0).regions) == 1


def test_form_entries_and_comments_are_read(compare):
    annotations = (
        "/Annots[<</Type/Annot/Subtype/Widget/FT/Tx/T(Name)/V(Ann)/Rect[0 0 90 20]>>"
        "<</Type/Annot/Subtype/Text/Contents(Sign here)/Rect[0 50 9 59]>>]"
    )
    file = pdf(["Form"], page_entries=annotations, catalogue_entries="/AcroForm<</Fields[]>>")
    assert compare("a.pdf", pdf(["Form"]), file).added() == ["Name", "Ann", "Sign here"]


def marks_on(comparer, tmp_path, page):
    regions = comparer.render_pages(tmp_path / "before", page, tmp_path / "after", page).regions
    return [(region.op, round(region.x * 595), round(region.width * 595)) for region in regions]


def test_a_page_marks_the_edited_words_and_not_those_that_they_pushed_along(compare, comparer, tmp_path):
    before = sentences(12)
    first, rest = before[0].split(" ", 1)
    compare("a.pdf", report(before), report([f"{'new ' * 32}{rest}", *before[1:]]))
    # Courier's letters are 6 points wide, and the margin is 50.
    assert marks_on(comparer, tmp_path, 0) == [
        (Op.REMOVED, 50, 6 * len(first)),
        (Op.ADDED, 50, 6 * (17 * 4 - 1)),
        (Op.ADDED, 50, 6 * (15 * 4 - 1)),
    ]
    assert marks_on(comparer, tmp_path, 1) == []


def test_a_new_drawing_is_marked_beside_the_words_but_a_pushed_one_is_not(compare, comparer, tmp_path):
    before = pdf(["Map"], drawing="100 500 80 80 re f")
    compare("a.pdf", before, pdf(["Our Map"], drawing="100 480 80 80 re f 300 100 40 40 re f"))
    assert marks_on(comparer, tmp_path, 0) == [
        (Op.ADDED, 50, 18),
        (Op.CHANGED, 300, pytest.approx(40, abs=1)),
    ]


def test_words_on_a_turned_page_are_marked_where_they_are_shown(compare, comparer, tmp_path):
    compare("a.pdf", *(pdf([text], page_entries="/Rotate 90") for text in ("Map", "Our Map")))
    (region,) = comparer.render_pages(tmp_path / "before", 0, tmp_path / "after", 0).regions
    assert (round(region.x, 1), round(region.y * 595), round(region.height * 595)) == (0.9, 50, 18)
