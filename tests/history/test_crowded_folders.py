"""A directory with more names than the limit, which is lowered here."""

import pytest
from msgspec.structs import replace

from tests.support import reasons
from timemachine.errors import BadInput
from timemachine.folder import listing
from timemachine.history.reasons import why_not_saved

CROWD = {f"sub/{n}": str(n) for n in range(30)}


@pytest.fixture(autouse=True)
def limit(monkeypatch):
    monkeypatch.setattr(listing, "MOST_NAMES", 20)


def test_it_is_named_keeps_its_last_version_and_is_never_changed(desk):
    desk.write(CROWD | {"plan.txt": "two"} | {f"new/{path}": text for path, text in CROWD.items()})
    saved = desk.save()
    assert reasons(saved.skipped) == {"sub": "too-large", "new/sub": "too-large"}
    assert all(each.needs_attention and "more than 20" in why_not_saved(each) for each in saved.skipped)
    assert desk.folder.history.view(saved.snapshot).entry("sub/deep.txt") and not desk.save().created
    desk.restore(desk.first)
    assert (desk.read("plan.txt"), desk.read("sub/29"), desk.read("new/sub/29")) == ("one", "29", "29")


def test_it_is_saved_once_it_is_smaller_or_included(desk):
    desk.edit(CROWD)
    for number in range(15):
        (desk / f"sub/{number}").unlink()
    assert not desk.save().skipped
    desk.write(CROWD)
    assert desk.save().skipped
    desk.folder.history.change_settings(lambda settings: replace(settings, include=("/sub",)))
    assert desk.copy_of(desk.save().snapshot) == desk.picture()


def test_one_that_was_being_saved_goes_on(desk, monkeypatch):
    monkeypatch.setattr(listing, "MOST_NAMES", 1000)
    desk.edit(CROWD)
    monkeypatch.setattr(listing, "MOST_NAMES", 20)
    assert desk.copy_of(desk.edit({"sub/more": "more"})) == desk.picture()


def test_a_crowded_protected_folder_is_refused_with_the_remedy(desk):
    desk.write({str(n): "" for n in range(30)})
    with pytest.raises(BadInput, match="into subfolders"):
        desk.save()
