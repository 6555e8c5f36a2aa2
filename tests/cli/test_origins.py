"""A file that came from another, by Save As or by a rename with an edit."""

import io

import pytest
from PIL import Image

from tests.compare.builders import word

THESIS = [
    f"Chapter {n} weighs the {n * 7} harbours of region {n} against their {n * 3} winter gales."
    for n in range(9)
]
OTHER = [f"Recipe {n} takes {n + 2} eggs, some flour and {n * 5} minutes in a hot oven." for n in range(9)]


def paths(tm, path):
    return [each["path"] for each in tm("log", "--path", path)["snapshots"]]


@pytest.mark.parametrize("name", ["Thesis v2 final.docx", "For Anna.docx", "sub/Sent.docx"])
def test_save_as_continues_the_history_up_to_that_moment(desk, tm, name):
    desk.edit({"Thesis.docx": word(*THESIS[:8]), "Thesis recipes.docx": word(*OTHER)})
    desk.edit({"Thesis.docx": word(*THESIS)})
    desk.edit({name: word("A new start.", *THESIS[1:])})
    desk.edit({"Thesis.docx": word("Later work on the old one.")})
    assert paths(tm, name) == [name, "Thesis.docx", "Thesis.docx"]
    assert paths(tm, "Thesis.docx") == ["Thesis.docx"] * 3


def test_a_rename_with_an_edit_is_reported_the_same_way_everywhere(desk, tm, cli):
    before = desk.edit({"Thesis.docx": word(*THESIS)})
    (desk / "Thesis.docx").unlink()
    desk.write({"Final.docx": word(*THESIS, "The end.")})
    moved = [{"path": "Final.docx", "change": "moved", "from": "Thesis.docx"}]
    assert tm("diff")["changes"] == moved
    desk.save()
    shown = tm("diff", before.id, "latest", "--path", "Final.docx")
    assert (shown["changes"], shown["content"]["added"]) == (moved, ["The end."])
    assert tm("log", "--path", "Final.docx")["snapshots"][0]["change"] == "moved"
    assert tm("log", "--deleted")["files"] == []
    assert "Renamed from Thesis.docx, and edited" in cli("-C", desk.path, "log").out


def test_a_like_name_with_another_text_is_another_file(desk, tm):
    desk.edit({"Thesis.docx": word(*THESIS)})
    (desk / "Thesis.docx").unlink()
    desk.edit({"Thesis v2.docx": word(*OTHER)})
    assert paths(tm, "Thesis v2.docx") == ["Thesis v2.docx"]
    assert [each["path"] for each in tm("log", "--deleted")["files"]] == ["Thesis.docx"]


def test_two_plain_pictures_are_not_taken_for_one_that_was_renamed(tm, desk):
    def plain(colour):
        data = io.BytesIO()
        Image.new("RGB", (800, 600), colour).save(data, "JPEG")
        return data.getvalue()

    desk.edit({"IMG_1.jpg": plain("salmon")})
    (desk / "IMG_1.jpg").unlink()
    desk.edit({"IMG_2.jpg": plain("skyblue")})
    assert [each["path"] for each in tm("log", "--deleted")["files"]] == ["IMG_1.jpg"]
