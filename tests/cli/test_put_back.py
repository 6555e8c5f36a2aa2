"""Putting changes back, undoing inside files, and the history of a paragraph or cell."""

import pytest

from tests.compare.builders import word
from tests.compare.edit.test_word import texts
from tests.compare.edit.test_workbooks import ITEMS, budget
from timemachine.compare.edit.values import Selection
from timemachine.errors import PlanChanged
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import Version
from timemachine.service.inside.put_back import Wish, prepare
from timemachine.system.progress import Progress

LINES = [
    f"Chapter {n} weighs the {n * 7} harbours of region {n} against their winter gales." for n in range(6)
]


@pytest.fixture
def lost(desk):
    """The third paragraph went, and the first was edited, between two snapshots."""
    before = desk.edit({"Plan.docx": word(*LINES)})
    after = desk.edit({"Plan.docx": word(LINES[0] + " Truly.", LINES[1], *LINES[3:])})
    return before.id, after.id, "--path", "Plan.docx"


def test_one_edit_goes_back_in_the_renamed_file_and_can_be_undone(desk, tm, cli, lost):
    (desk / "Plan.docx").unlink()
    desk.edit({"Final.docx": word(LINES[0] + " Truly.", LINES[1], *LINES[3:], "A week of work.")})
    (desk / "Final.docx").rename(desk / "Sent.docx")
    today = (desk / "Sent.docx").read_bytes()
    (edit,) = [each["id"] for each in tm("diff", *lost)["content"]["edits"] if not each["after"]]
    assert tm("put-back", *lost, "--edit", edit, "--dry-run")["changes"] == [
        {"path": "Sent.docx", "change": "changed"}
    ]
    assert (desk / "Sent.docx").read_bytes() == today
    assert tm("put-back", *lost, "--edit", edit)["verified"]
    assert texts((desk / "Sent.docx").read_bytes()) == [LINES[0] + " Truly.", *LINES[1:], "A week of work."]
    assert "Put back in Sent.docx" in cli("-C", desk.path, "log").out
    assert tm("put-back", *lost, "--edit", edit)["changes"] == []
    tm("undo")
    assert (desk / "Sent.docx").read_bytes() == today and not desk.check().problems


def test_a_clash_changes_nothing_and_exits_1(desk, cli, lost):
    desk.write({"Plan.docx": word(LINES[0] + " Surely.", LINES[1], *LINES[3:])})
    before = desk.picture(), len(desk.folder.history.log())
    answer = cli("-C", desk.path, "put-back", *lost, "--all", "--json")
    assert answer.code == 1 and [left["reason"] for left in answer.json["left"]] == ["clash"]
    assert "Surely" in answer.json["left"][0]["message"]
    assert (desk.picture(), len(desk.folder.history.log())) == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "one of the two"),
        (("--edit", "t9"), "no edit “t9”"),
        (("--all", "--path", "."), "not a file in both"),
    ],
)
def test_bad_arguments_say_what_to_do(desk, cli, lost, arguments, words):
    answer = cli("-C", desk.path, "put-back", *lost, *arguments)
    assert answer.code and words in answer.err


def test_a_file_that_is_saved_after_the_preview_is_not_overwritten(desk):
    old = desk.edit({"a.txt": "one\ntwo\n"})
    desk.edit({"a.txt": "one\n"})
    history, editor = desk.folder.history, Comparisons()
    wish = Wish(old, Version(history, "a.txt", history.view(old).entry("a.txt")), None, None, Selection())
    request = prepare(desk.folder, wish, editor, Progress()).request
    editor.close()
    desk.write({"a.txt": "one\nthree\n"})
    with pytest.raises(PlanChanged):
        desk.perform(request)
    assert desk.read("a.txt") == "one\nthree\n"


def test_undo_goes_inside_only_when_asked_and_leaves_what_clashes(desk, tm):
    desk.edit({"a.txt": "one\ntwo\nthree\n", "b.txt": "ten\n"})
    slip = desk.edit({"a.txt": "one\nthree\n", "b.txt": "eleven\n"})
    desk.write({"a.txt": "one\nthree\nfour\n", "b.txt": "twelve\n"})
    assert [left["path"] for left in tm("undo", slip.id)["left"]] == ["a.txt", "b.txt"]
    assert [(left["path"], left["reason"]) for left in tm("undo", slip.id, "--inside")["left"]] == [
        ("b.txt", "edited-since")
    ]
    assert (desk.read("a.txt"), desk.read("b.txt")) == ("one\ntwo\nthree\nfour\n", "twelve\n")


def test_undo_inside_leaves_a_file_whose_margins_it_could_not_take_back(desk, tm):
    def narrow(document):
        document.sections[0].left_margin = 100_000

    desk.edit({"Plan.docx": word(*LINES)})
    slip = desk.edit({"Plan.docx": word(*LINES[1:], finish=narrow)})
    desk.write({"Plan.docx": word(*LINES[1:], "More.", finish=narrow)})
    assert not tm("undo", slip.id, "--inside")["whole"]


def test_a_paragraphs_history_has_only_the_moments_at_which_it_changed(desk, tm):
    old, new = "The van needs a socket and a level spot.", "The van needs two sockets and a level spot."
    versions = [
        LINES,
        [*LINES, old],
        ["New.", *LINES, old],
        [new, "New.", *LINES],
        ["New.", *LINES],
        LINES,
        [new, *LINES],
    ]
    ids = [desk.edit({"a.txt": "\n".join(each)}).id for each in versions]
    for words in ("TWO sockets", "a socket"):
        found = tm("log", "--path", "a.txt", "--text", words)["snapshots"]
        assert [(ids.index(each["id"]), each["change"]) for each in found] == [
            (6, "added"), (4, "removed"), (3, "changed"), (1, "added"),
        ]  # fmt: skip


def test_a_cell_is_followed_through_inserted_rows(desk, tm, cli):
    later = [("Soil", 5, 2), *ITEMS]
    versions = [
        budget(ITEMS),
        budget([*ITEMS[:2], ("Hose", 9, 15), ITEMS[3]]),
        budget(later),
        budget(later, typed="Hose"),
    ]
    ids = [desk.edit({"a.xlsx": each}).id for each in versions]
    desk.write({"a.xlsx": budget([("Bulbs", 1, 1), *later], typed="Hose")})
    found = tm("log", "--path", "a.xlsx", "--cell", "costs!d6")["snapshots"]
    assert [(ids.index(each["id"]), each["formula"]) for each in found] == [(3, None), (0, "=B4*C4")]
    for address, words in (("Nope!A1", "It has: Costs, Summary"), ("4B", "is not a cell")):
        assert words in cli("-C", desk.path, "log", "--path", "a.xlsx", "--cell", address).err
