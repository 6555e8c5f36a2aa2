"""Combining branches."""

import random

import pytest

from tests.compare.builders import word
from tests.compare.edit.test_text import WORDS
from tests.compare.edit.test_word import texts
from tests.compare.edit.test_workbooks import ITEMS, budget
from timemachine.cleanup.thinning import _pinned
from timemachine.compare.readers.sheets.xlsx import read_xlsx

LINES = [
    f"Chapter {n} weighs the {n * 7} harbours of region {n} against their winter gales." for n in range(8)
]


def apart(desk, base, mine, theirs):
    """Main and Idea each make their edits. A file that is None goes."""

    def make(edits):
        desk.write({path: content for path, content in edits.items() if content is not None})
        for path in (path for path, content in edits.items() if content is None):
            (desk / path).unlink()
        return desk.save().snapshot

    make(base)
    desk.branch("Idea")
    tip = make(theirs)
    desk.switch("Main")
    make(mine)
    return tip


def test_whole_files_and_the_insides_of_documents_come_in_as_one_undoable_row(desk, tm, cli):
    base = {
        "Plan.docx": word(*LINES),
        "Costs.xlsx": budget(ITEMS),
        "old/gone.txt": "gone",
        "name.txt": "a name",
    }
    mine = {
        "Plan.docx": word("Mine.", *LINES),
        "Costs.xlsx": budget([("Soil", 5, 2), *ITEMS]),
        "name.txt": "a new name",
    }
    theirs = {
        "Plan.docx": None,
        "Final.docx": word(*LINES, "Theirs."),
        "Costs.xlsx": budget(ITEMS[:3]),
        "new/a.txt": "a",
    }
    apart(desk, base, mine, theirs | {"old/gone.txt": None, "name.txt": None, "renamed.txt": "a name"})
    before = desk.picture()
    assert tm("combine", "Idea", "--dry-run")["clashes"] == [] and desk.picture() == before
    assert tm("combine", "Idea")["verified"]
    assert texts((desk / "Final.docx").read_bytes()) == ["Mine.", *LINES, "Theirs."]
    assert [row[0] for row in read_xlsx(desk / "Costs.xlsx").sheets[0].rows] == [
        "Item",
        "Soil",
        "Seeds",
        "Gate",
        "Hose",
        "Total",
    ]
    assert read_xlsx(desk / "Costs.xlsx").sheets[0].formula(5, 3) == "=SUM(D2:D5)"
    assert desk.read("renamed.txt") == "a new name" and desk.read("new/a.txt") == "a"
    assert not any((desk / path).exists() for path in ("Plan.docx", "old/gone.txt", "name.txt"))
    assert "Combined “Idea”" in cli("-C", desk.path, "log").out
    assert tm("combine", "Idea")["changes"] == []
    tm("undo")
    assert desk.picture() == before
    assert len(tm("combine", "Idea")["changes"]) == 6


CLASHES = {
    "words": ({"a.txt": "pay 30\n"}, {"a.txt": "pay 14\n"}, {"a.txt": "pay 60\n"}, {"a.txt": "pay 14 60\n"}),
    "deleted": ({"a.txt": "x"}, {"a.txt": None}, {"a.txt": "y"}, {"a.txt": "y"}),
    "one name": ({}, {"a.txt": "x"}, {"a.txt": "y"}, {"a.txt": "x", "a (Idea).txt": "y"}),
    "a folder": ({}, {"a": "x"}, {"a/b": "y"}, {"a": "x", "a (Idea)/b": "y"}),
    "binary": (
        {"a.bin": "\0\1"},
        {"a.bin": "\0\2"},
        {"a.bin": "\0\3"},
        {"a.bin": "\0\2", "a (Idea).bin": "\0\3"},
    ),
    "a cell": (
        {"a.csv": "n,v\nx,1\n"},
        {"a.csv": "n,v\nx,2\n"},
        {"a.csv": "n,v\nx,3\n"},
        {"a.csv": "n,v\nx,2\n", "a (Idea).csv": "n,v\nx,3\n"},
    ),
}


@pytest.mark.parametrize("prefer", ["mine", "theirs", "both"])
@pytest.mark.parametrize("kind", CLASHES)
def test_a_clash_is_never_decided_silently(desk, cli, tm, kind, prefer):
    base, mine, theirs, both = CLASHES[kind]
    apart(desk, base, mine, theirs)
    before = desk.picture()
    answer = cli("-C", desk.path, "combine", "Idea", "--json")
    assert (answer.code, len(answer.json["clashes"]), desk.picture()) == (1, 1, before)
    assert len(tm("combine", "Idea", "--dry-run")["clashes"]) == 1
    tm("combine", "Idea", "--prefer", prefer)
    found = {
        path: desk.read(path)
        for path, value in desk.picture().items()
        if path[0] == "a" and value[0] == "file"
    }
    assert found == {
        path: text for path, text in {"mine": mine, "theirs": theirs, "both": both}[prefer].items() if text
    }
    assert tm("combine", "Idea")["clashes"] == []


def test_combining_again_brings_only_what_is_newer_and_what_was_left_out(desk, tm):
    tip = apart(desk, {"a.txt": "one\n"}, {}, {"a.txt": "one\ntwo\n", "b.txt": "b"})
    assert [each["path"] for each in tm("combine", "Idea", "--path", "a.txt")["changes"]] == ["a.txt"]
    desk.edit({"a.txt": "one\n"})  # thought better of it
    desk.switch("Idea")
    desk.edit({"a.txt": "nought\none\ntwo\n"})
    desk.switch("Main")
    history = desk.folder.history
    assert any(history.snapshot(id).state == tip.state for id in _pinned(history) if id)
    tm("combine", "Idea")
    assert (desk.read("a.txt"), desk.read("b.txt")) == ("nought\none\n", "b")


def test_restoring_the_folder_to_before_it_counts_as_undoing_it(desk, tm):
    apart(desk, {}, {"m.txt": "m"}, {"b.txt": "b"})
    before = desk.folder.history.tip()
    tm("combine", "Idea")
    desk.restore(before)
    assert [each["path"] for each in tm("combine", "Idea")["changes"]] == ["b.txt"]


@pytest.mark.parametrize("seed", range(12))
def test_edits_to_different_places_combine_alike_in_either_order_and_none_vanishes(desk, tm, seed):
    rng = random.Random(seed)
    name, build = [("a.txt", "\n".join), ("a.docx", lambda lines: word(*lines))][seed % 2]
    lines = [" ".join(rng.sample(WORDS, 8)) for _n in range(20)]
    places = rng.sample(range(0, 20, 2), 6)
    edits = {n: rng.choice(([], [f"{lines[n]} more{n}"], [lines[n], f"New line {n}"])) for n in places}

    def version(chosen):
        return [each for n in range(20) for each in (edits[n] if n in chosen else [lines[n]])]

    def content():
        return texts((desk / name).read_bytes()) if seed % 2 else desk.read(name).split("\n")

    mine = places[: seed % 4]  # with none, the result is the other branch
    apart(desk, *({name: build(version(each))} for each in ((), mine, places[len(mine) :])))
    tm("combine", "Idea")
    assert content() == version(places)
    tm("undo")
    desk.switch("Idea")
    tm("combine", "Main")
    assert content() == version(places)
