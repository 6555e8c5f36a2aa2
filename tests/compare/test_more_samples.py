"""More real files from other programs: single edits, files that once failed, and files that were only saved again."""

import json

import pytest

from tests.compare.checks import assert_well_formed
from tests.compare.office import MORE, converted, needs_office, needs_samples

pytestmark = needs_samples
CASES = json.loads((MORE / "manifest.json").read_text("utf-8")) if MORE else []
EDITS = sorted(MORE.glob("edits/*.before.*")) if MORE else []
_CONTENT = ("equation", "value", "number-to-text", "link", "chart-title", "dropdown", "named")
# LibreOffice really changes these: a text box's font, and a deletion that it cannot keep as tracked.
_CHANGED_BY_SAVING = ("WC048", "WC012-Math-After", "WC066-Textbox-Before-Ins-Mod")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["after"])
def test_the_manifest_holds(comparer, case):
    path = MORE / case["after"]
    result = comparer.compare(path.name, None, path)
    assert_well_formed(result)
    assert (result.kind, result.status) == (case["kind"], "ok")
    assert [word for word in case["contains"] if word not in "\n".join(result.added())] == []


@pytest.mark.parametrize("before", EDITS, ids=lambda path: path.name)
def test_a_single_edit_is_named(comparer, before):
    result = comparer.compare(
        before.name, before, before.with_name(before.name.replace(".before.", ".after."))
    )
    assert_well_formed(result)
    assert "hidden details" not in result.summary and (result.edits or result.notes)
    if any(word in before.name for word in _CONTENT):
        assert all(edit.kind != "formatting" for edit in result.edits)


@needs_office
@pytest.mark.timeout(900)
@pytest.mark.parametrize(("ending", "open_ending"), [("docx", "odt"), ("xlsx", "ods"), ("pptx", "odp")])
def test_saving_again_in_libreoffice_shows_no_change(comparer, tmp_path, ending, open_ending):
    found = [*MORE.glob(f"edits/*.after.{ending}"), *MORE.glob(f"word-pairs/**/*.{ending}")]
    files = [
        each
        for each in {each.name: each for each in found}.values()
        if not each.name.startswith(_CHANGED_BY_SAVING)
    ]
    opened = converted(files[:12], open_ending, tmp_path / "open")
    pairs = [
        *zip(files, converted(files, ending, tmp_path / "again"), strict=True),
        *zip(opened, converted(opened, open_ending, tmp_path / "again"), strict=True),
    ]
    summaries = {old.name: comparer.compare(old.name, old, new).summary for old, new in pairs}
    unchanged = ("Only formatting or hidden details changed", "Contents unchanged")
    assert (
        len(pairs) >= 10 and {name: said for name, said in summaries.items() if said not in unchanged} == {}
    )
