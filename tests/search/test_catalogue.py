"""The catalogue has neither the words' positions nor a copy of plain text, and a search must not show it."""

import random
import sqlite3
from contextlib import closing

import pytest

from timemachine.cleanup.forget import forget_file, forget_snapshot
from timemachine.errors import Cancelled
from timemachine.history.diff import diff
from timemachine.history.versions.comparisons import Comparisons
from timemachine.search import database, document_queue, file_events, indexing, queries
from timemachine.service.sample import documents
from timemachine.store.free_space import CATALOGUE_FILE
from timemachine.system import places
from timemachine.system.progress import Progress


def prose(seed, lines):
    chooser = random.Random(seed)
    words = ["".join(chooser.choices("abcdefghijklmnop", k=6)) for _ in range(2000)]
    weights = [1 / rank for rank in range(1, 2001)]
    return [" ".join(chooser.choices(words, weights, k=20)) for _ in range(lines)]


def opened(desk):
    return closing(sqlite3.connect(desk.folder.history.path / CATALOGUE_FILE, isolation_level=None))


def shown(matches):
    return [(each.path, each.excerpt) for each in matches]


@pytest.mark.parametrize(
    ("query", "together", "apart"),
    [
        ("e-mail", "an e-mail", "mail from e"),
        ("3.1.4", "section 3.1.4", "4.1.3"),
        ("東京都", "東京都に", "東京と京都"),
        ("ann@exam", "ann@example.org", "example for ann"),
    ],
)
def test_words_that_stand_apart_are_no_phrase(desk, search, query, together, apart):
    desk.edit({"a.txt": together, "a.html": f"<p>{together}!"})
    desk.edit({"a.txt": apart, "b.txt": apart + ".", "b.html": f"<p>{apart}!"})
    expected = [("a.html", together + "!"), ("a.txt", together)]
    assert shown(search(query, as_typed=True, most_files=2)) == expected


def test_an_excerpt_is_cut_from_the_right_place_in_the_history(desk, search):
    lines = [f"e\u0301 🦓 {line}\r\n \r\n" for line in prose(1, 100)]
    lines[70] = "The walrus sleeps.\r\n"
    desk.edit({"a.txt": ("\ufeff" + "".join(lines)).encode()})
    assert shown(search("walrus")) == [("a.txt", "The walrus sleeps.")]


def test_the_catalogue_of_plain_texts_is_smaller_than_their_history(desk, search):
    desk.edit({f"{number}.txt": "\n".join(prose(0, 8000)[number::4]) for number in range(4)})
    assert search(prose(0, 1)[0])
    assert database.size_on_disk(desk.folder.history) < desk.folder.history.store.stored_bytes()


def test_many_versions_of_a_long_text_are_searched_without_reading_each(desk, search, monkeypatch):
    lines = prose(2, 500)
    for number in range(8):
        lines[250] = f"The walrus counts to {number}."
        desk.edit({"a.txt": "\n".join(lines)})
    search("walrus")
    store, reads = desk.folder.history.store, []
    read = store.read
    monkeypatch.setattr(store, "read", lambda ref: reads.append(ref) or read(ref))
    assert len(search("walrus")) == 8
    assert len(reads) == 1


def test_a_document_keeps_its_text_when_a_plain_twin_is_forgotten(desk, search):
    desk.edit({"a.txt": "The walrus sleeps."})
    search("walrus")
    desk.edit({"b.html": "<p>The walrus sleeps."})
    assert len(search("walrus")) == 2
    forget_file(desk.folder.history, "a.txt", Progress(), skip=True)
    assert shown(search("walrus")) == [("b.html", "The walrus sleeps.")]


@pytest.mark.parametrize("name", ["a.txt", "a.html"])
def test_a_forgotten_version_leaves_no_word_and_takes_none_of_the_others(desk, search, name):
    lines = [f"<p>{line}" for line in prose(3, 300)]
    secret = desk.edit({name: "\n".join([*lines, "<p>zyxwvutsrq 東京"])})
    desk.edit({name: "\n".join([*lines, "<p>walrus"])})
    assert search("zyxwvutsrq")
    forget_snapshot(desk.folder.history, secret, Progress())
    assert desk.holders_of("xwvutsrq") == desk.holders_of("東") == []
    assert search("zyxwvutsrq") == []
    assert len(search(f"walrus {lines[0][3:]}")) == 1
    with opened(desk) as catalogue:
        catalogue.execute("INSERT INTO passage_words (passage_words) VALUES ('integrity-check')")
        counts = "SELECT count(*) FROM passages", "SELECT count(*) FROM digests"
        left = [catalogue.execute(each).fetchone() for each in counts]
    queries.rebuild(desk.folder.history)
    search("walrus")
    with opened(desk) as catalogue:
        assert left == [catalogue.execute(each).fetchone() for each in counts]


def test_a_version_that_was_damaged_since_is_listed_without_an_excerpt(desk, search):
    snapshot = desk.edit({"a.txt": "The walrus sleeps."})
    desk.edit({"b.txt": "Another walrus."})
    search("walrus")
    desk.damage(desk.folder.history.view(snapshot).entry("a.txt"))
    assert shown(search("walrus")) == [("b.txt", "Another walrus."), ("a.txt", "")]


def test_a_garbled_value_has_the_catalogue_built_again(desk, search):
    search("one")
    with opened(desk) as catalogue:
        catalogue.execute("UPDATE layouts SET layout = x'00'")
    assert queries.find(desk.folder.history, "one", Progress()).unread == 3
    assert shown(search("one")) == [("plan.txt", "one")]


def test_more_documents_than_the_queue_holds_are_all_read(desk, search, monkeypatch):
    monkeypatch.setattr(document_queue, "_MOST_FILES", 2)
    desk.edit({f"{number}.html": f"<p>walrus {number}" for number in range(8)})
    desk.edit({"no ending": documents.word_file("A walrus")})
    assert len(search("walrus")) == 9
    assert list((places.cache_folder() / "compared").iterdir()) == []


def test_cancelling_leaves_no_copies_and_the_rest_for_next_time(desk, search, monkeypatch):
    desk.edit({f"{number}.html": f"<p>walrus {number}" for number in range(8)})
    progress = Progress()
    with closing(Comparisons()) as reader:
        compare = reader.paragraphs

        def cancel_and_compare(*paths):
            progress.cancelled = True
            return compare(*paths)

        monkeypatch.setattr(reader, "paragraphs", cancel_and_compare)
        with pytest.raises(Cancelled):
            indexing.read_texts(desk.folder.history, reader, progress, everything=True)
    assert list((places.cache_folder() / "compared").iterdir()) == []
    assert len(search("walrus")) == 8


def test_a_first_snapshot_is_listed_as_diff_lists_it(desk):
    (desk / "empty" / "inner").mkdir(parents=True)
    root = desk.edit({"only skipped/.DS_Store": "x", "sub/a/b.txt": "b", "sub.txt": "c"}).root
    load = desk.folder.history.store.trees.load
    assert list(file_events._all_added(load, root, "")) == diff(load, None, root)
