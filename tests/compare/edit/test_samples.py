"""Putting every change back in public pairs of files."""

import json

import pytest

from tests.compare.edit.support import validation_errors
from tests.compare.office import MORE, converted, needs_office, needs_samples, resolved
from timemachine.compare import engine

pytestmark = needs_samples


@needs_office
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("is_resaved", [False, True])
def test_word_pairs_go_wholly_back_or_are_refused(editing, tmp_path, is_resaved):
    folder = MORE / "word-pairs"
    pairs = {
        tuple(each[::turn]) for each in json.loads((folder / "pairs.json").read_text()) for turn in (1, -1)
    }
    files = sorted(folder.glob("*.docx"))
    current = converted(files, "docx", tmp_path / "again") if is_resaved else files
    today = {each.name: each for each in current}
    errors = {each: validation_errors(each) for each in {*files, *current}}
    results = {}
    for names in sorted(pairs):
        old, new = (folder / name for name in names)
        now = today[new.name]
        merged = editing.merge("a.docx", old.read_bytes(), new.read_bytes(), now.read_bytes())
        if merged.complete:
            result = editing.file("a.docx", merged.data or now.read_bytes())
            results[result] = old
            # What LibreOffice changed in saving is today's, and stays.
            noise = {edit.name for edit in engine.compare("a.docx", new, now).edits}
            assert {edit.name for edit in engine.compare("a.docx", old, result).edits} <= noise, names
            assert validation_errors(result) <= errors[old] | errors[now], names
    print(f"{len(results)} of {len(pairs)} went wholly back")
    assert len(results) >= 0.9 * len(pairs)
    wanted, opened = (
        converted(resolved(each, "Accept", tmp_path / name), "txt:Text", tmp_path / name)
        for name, each in (("wanted", files), ("opened", list(results)))
    )
    for old, text in zip(results.values(), opened, strict=True):
        # LibreOffice leaves zero-width spaces of its own around a text box that it has accepted.
        expected = wanted[files.index(old)].read_text().replace("\u200b", "")
        assert text.read_text().split() == expected.split(), old.name


@pytest.mark.parametrize(
    "before", sorted(MORE.glob("edits/*.before.*x")) if MORE else [], ids=lambda path: path.name
)
def test_a_single_edit_goes_back_both_ways(editing, before):
    one, other = (
        before.read_bytes(),
        before.with_name(before.name.replace(".before.", ".after.")).read_bytes(),
    )
    for old, new in ((one, other), (other, one)):
        if (
            all(edit.can_put_back for edit in editing.edits(before.name, old, new))
            and before.suffix != ".pptx"
        ):
            editing.assert_same(before.name, old, editing.put_back(before.name, old, new))
        else:
            assert all(edit.reason for edit in editing.edits(before.name, old, new))
