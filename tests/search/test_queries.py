import base64
import random
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.compare.builders import excel
from tests.support import wait_until
from timemachine.errors import NotFound
from timemachine.search import database, queries, tokens
from timemachine.service.sample import documents
from timemachine.service.watching.indexer import Indexer
from timemachine.system.progress import Progress


def story(desk, path, at=None):
    return [
        (each.kind.value, each.path)
        for each in queries.file_history(desk.folder.history, path, at, Progress())
    ]


def deleted(desk):
    return [
        (each.path, each.last, each.lives_on)
        for each in queries.deleted_files(desk.folder.history, Progress())
    ]


def move(desk, old, new):
    (desk / old).rename(desk / new)
    return desk.save().snapshot


def remove(desk, path):
    (desk / path).unlink()
    return desk.save().snapshot


def test_a_files_history_runs_through_renames_and_deletions(desk):
    desk.edit({"plan.txt": "two"})
    move(desk, "plan.txt", "sub/final.txt")
    remove(desk, "sub/final.txt")
    desk.edit({"sub/final.txt": "three", "plan.txt": "another file"})
    whole = [("added", "sub/final.txt"), ("removed", "sub/final.txt"), ("moved", "sub/final.txt")]
    whole += [("changed", "plan.txt"), ("added", "plan.txt")]
    assert story(desk, "sub/final.txt") == story(desk, "plan.txt", desk.first) == whole
    assert story(desk, "plan.txt") == [("added", "plan.txt")]
    assert queries.nth_version(desk.folder.history, "sub/final.txt", 3, Progress()).snapshot == desk.first
    with pytest.raises(NotFound, match="3 saved versions"):
        queries.nth_version(desk.folder.history, "sub/final.txt", 4, Progress())


def test_a_files_history_is_its_branchs(desk):
    desk.edit({"plan.txt": "main"})
    desk.branch("Other", desk.first)
    assert story(desk, "plan.txt") == [("added", "plan.txt")]
    assert len(queries.history_of(desk.folder.history, "plan.txt", Progress(), every_branch=True)) == 2


def test_deleted_files_newest_first_but_not_moved_or_returned_ones(desk):
    without_plan = remove(desk, "plan.txt")
    moved = move(desk, "notes.txt", "ideas.txt")
    remove(desk, "sub/deep.txt")
    assert deleted(desk) == [("sub/deep.txt", moved, None), ("plan.txt", desk.first, None)]
    desk.restore(without_plan, "sub")
    assert deleted(desk) == [("plan.txt", desk.first, None)]


def test_a_file_on_another_branch_is_not_lost(desk):
    desk.branch("Other")
    last = desk.edit({"only there.txt": "x", "short-lived.txt": "y"})
    remove(desk, "short-lived.txt")
    back = desk.switch("Main").result
    remove(desk, "plan.txt")
    assert deleted(desk) == [("plan.txt", back, "Other"), ("short-lived.txt", last, None)]


def test_a_subfolder_that_went_in_one_go_gets_a_row(desk):
    desk.edit({"sub/inner/more.txt": "more"})
    shutil.rmtree(desk / "sub")
    desk.save()
    rows = queries.with_whole_folders(
        desk.folder.history, queries.deleted_files(desk.folder.history, Progress())
    )
    assert [each.path for each in rows] == ["sub", "sub/deep.txt", "sub/inner/more.txt"]


def test_a_match_names_the_newest_snapshot_that_has_it_and_the_name_there(desk, search):
    desk.edit({"plan.txt": "Intro.\nThe quick brown fox.\n"})
    desk.edit({"plan.txt": "New intro.\nThe quick brown fox.\n"})
    move(desk, "plan.txt", "final.txt")
    last = desk.edit({"notes.txt": "a quick note"})
    cut = desk.edit({"final.txt": "New intro.\n"})
    (match,) = search("FOX quick")
    assert (match.path, match.snapshot, match.until) == ("final.txt", last, cut.time)
    assert [match.excerpt[start:end] for start, end in match.marks] == ["quick", "fox"]
    assert [(each.path, each.until) for each in search("quick")] == [
        ("notes.txt", None),
        ("final.txt", cut.time),
    ]
    assert search("fox note") == []


def test_every_kind_of_document_and_other_branches_are_searched(desk, search):
    desk.branch("Other")
    there = desk.edit(
        {
            "a.docx": documents.word_file("A marmalade sandwich"),
            "b.xlsx": documents.excel_file({"Costs": [("Marmalade", 3)]}),
            "c.pdf": documents.pdf_file(("Title", "More marmalade")),
            "Marmalade recipes/d.jpg": b"\xff\xd8 no words",
            "damaged.docx": b"PK\x03\x04 marmalade",
        }
    )
    desk.switch("Main")
    found = search("marmalade")
    assert {each.path for each in found} == {"a.docx", "b.xlsx", "c.pdf", "Marmalade recipes/d.jpg"}
    assert {each.snapshot.state for each in found} == {there.state}


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("Un CAFÉ à Łódź", "cafe lodz", ["CAFÉ", "Łódź"]),
        ("die Straße", "STRASSE", ["Straße"]),
        ("cafe\u0301 noir", "café", ["café"]),
        ("明日は東京で会議があります", "会議 東京", ["東京", "会議"]),
        ("我们在北京开会", "京", ["京"]),
        ("Привет, мир", "МИР", ["мир"]),
        ("오늘 회의는 서울에서", "서울", ["서울"]),
        ('say "this" AND NOT (that)*', '"this AND NOT (that)*', ["this", "AND", "NOT", "that"]),
        ("write to ann@example.org", "ann@example.org", ["ann@example.org"]),
    ],
)
def test_what_is_typed_is_text_in_any_script(desk, search, text, query, marked):
    desk.edit({"plan.txt": text, "notes.txt": "東の京"})
    (match,) = [each for each in search(query) if each.path == "plan.txt"]
    assert [match.excerpt[start:end] for start, end in match.marks] == marked


def test_words_may_be_far_apart_or_in_the_name_and_the_last_may_be_unfinished(desk, search):
    filler = "".join(f"Line {number} says nothing much.\n" for number in range(500))
    desk.edit({"Thesis.txt": f"alpha\n{filler}omega\n"})
    assert len(search("omega thesis alpha")) == 1
    assert search("alph") == [] and len(search("alph", as_typed=True)) == 1
    assert search("東京") == search('" * -') == []


def test_near_identical_versions_share_their_index_entries(desk, search):
    chooser = random.Random(1)
    lines = [" ".join(f"w{chooser.randrange(9999)}" for _ in range(30)) for _ in range(1000)]
    desk.edit({"long.txt": "\n".join(lines)})
    search("w1")
    one = database.size_on_disk(desk.folder.history)
    for number in range(20):
        lines.insert(chooser.randrange(1000), f"edit{number}")
        desk.edit({"long.txt": "\n".join(lines)})
    assert len(search("edit19")) == 1
    assert database.size_on_disk(desk.folder.history) < 2 * one


def test_it_says_when_it_is_incomplete_and_the_indexer_catches_up(desk, library):
    assert queries.find(desk.folder.history, "deep", Progress()).unread == 3
    indexer = Indexer(library)
    indexer.start()
    try:
        wait_until(lambda: not queries.find(desk.folder.history, "one", Progress()).unread)
    finally:
        indexer.stop()
    assert [each.path for each in queries.find(desk.folder.history, "one", Progress()).matches] == [
        "plan.txt"
    ]


def test_a_damaged_catalogue_is_rebuilt(desk, search):
    assert len(search("one")) == 1
    (desk.folder.registration.history / "catalogue.sqlite").write_bytes(b"junk" * 5000)
    assert len(search("one")) == 1


@given(st.lists(st.text(max_size=40)), st.text(max_size=12), st.integers(1, 400))
def test_passages_lose_no_word_and_marks_stay_inside_the_excerpt(lines, query, repeat):
    paragraphs = [(line + " ") * repeat for line in lines[:3]] + lines
    passages = list(tokens.passages(paragraphs))
    assert [token for each in passages for token in tokens.tokens(each)] == tokens.tokens(
        "\n".join(paragraphs)
    )
    if passages and (terms := tokens.terms_of(query + " " + passages[0][:9])):
        _count, excerpt, marks = tokens.excerpt(passages[0], terms, last_is_prefix=True)
        assert all(0 <= start <= end <= len(excerpt) for start, end in marks)


ESSAY = "The harbour was rebuilt twice, each time after a winter gale.\n"


@pytest.mark.parametrize(
    ("new_name", "new_text", "is_followed"),
    [
        ("chapter.txt", ESSAY + "Both piers still stand.\n", True),
        ("essay v2.txt", "Rewritten from the start.", True),
        ("done/essay.txt", "Rewritten from the start.", True),
        ("essays.txt", "A shopping list, and nothing to do with the harbour.", False),
        ("chapter.md", ESSAY + "Both piers still stand.\n", True),
    ],
)
def test_a_file_renamed_and_edited_at_once_keeps_its_history(desk, new_name, new_text, is_followed):
    desk.edit({"essay.txt": ESSAY})
    (desk.path / "essay.txt").unlink()
    desk.edit({new_name: new_text})
    versions = queries.file_history(desk.folder.history, new_name, None, Progress())
    assert [each.path for each in versions] == [new_name, "essay.txt"][: 1 + is_followed]
    assert len(queries.deleted_files(desk.folder.history, Progress())) == (not is_followed)


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("It costs 1,200.50 now", "1200", "1,200"),
        ("It costs 1,200.50 now", "1200.50", "1,200.50"),
        ("It costs 1200 now", "1,200", "1200"),
        ("It costs 1200 now", "1 200", "1200"),
        ("It costs 1\u202f200 now", "1.200", "1\u202f200"),
        ("Ring 020 7946 0958 today", "02079460958", "020 7946 0958"),
        ("Ring 02079460958 today", "020 7946 0958", "02079460958"),
        ("Pay to DE89 3704 0044 0532", "DE89370400440532", None),
        ("an inter- national fair", "international", "inter- national"),
        ("Send an email", "e-mail", "email"),
        ("as the result12 shows", "result", "result"),
        ("the harbour² was", "harbour", "harbour"),
        ("שָׁלוֹם", "שלום", None),
        ("مُحَمَّدٰ", "محمد", None),
        ("हिंदी में", "हिदी", None),
    ],
)
def test_words_and_numbers_are_found_however_they_are_spelled(desk, search, text, query, marked):
    desk.edit({"a.txt": text})
    (match,) = search(query)
    assert marked is None or [match.excerpt[start:end].split() for start, end in match.marks] == [
        marked.split()
    ]


def test_another_number_is_not_found(desk, search):
    desk.edit({"a.txt": "12.50 for 1,201 people"})
    assert search("1250") == search("1200") == []


@pytest.mark.parametrize(
    ("name", "query"),
    [("TaxReturn2024.txt", "tax"), ("TaxReturn2024.txt", "2024 return"), ("Invoices.txt", "invoice")],
)
def test_parts_of_names_are_found(desk, search, name, query):
    desk.edit({name: ""})
    assert [match.path for match in search(query)] == [name]


def test_formulas_comments_and_mail_are_found_as_they_read(desk, search):
    book = excel([[1, ("=ROUNDUP(A1,0)", 1)]], finish=lambda sheet: sheet.write_comment("A1", "ask Ottilie"))
    mail = "Subject: a\nContent-Transfer-Encoding: base64\n\n" + base64.b64encode(b"zeppelin").decode()
    desk.edit({"a.xlsx": book, "a.eml": mail, "a.html": "<p class='hidden'>har<b>bour</b></p>"})
    found = [
        [match.path for match in search(each)]
        for each in ("roundup", "ottilie", "zeppelin", "harbour", "hidden")
    ]
    assert found == [["a.xlsx"], ["a.xlsx"], ["a.eml"], ["a.html"], []]
