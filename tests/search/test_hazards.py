"""Ways in which something that is in the history could fail to be found."""

import time
import unicodedata
from contextlib import closing

import pytest

import timemachine
from tests.support import Desk, linux_only
from timemachine.compare.worker import client
from timemachine.history.versions.comparisons import Comparisons
from timemachine.search import indexing, queries
from timemachine.service.sample import documents
from timemachine.system.progress import Progress

FORMS = pytest.mark.parametrize(("stored", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])


def deleted(desk):
    history = desk.folder.history
    return [
        (each.path, b"".join(history.read(each.entry))) for each in queries.deleted_files(history, Progress())
    ]


def found(desk, words):
    with closing(Comparisons()) as reader:
        indexing.read_texts(desk.folder.history, reader, Progress(), everything=True)
    return [each.path for each in queries.find(desk.folder.history, words, Progress()).matches]


def test_a_deleted_file_stays_listed_when_another_takes_its_name(desk):
    (desk / "plan.txt").unlink()
    desk.save()
    (desk / "notes.txt").rename(desk / "plan.txt")
    desk.save()
    assert deleted(desk) == [("plan.txt", b"one")]
    (desk / "plan.txt").unlink()
    desk.save()
    assert deleted(desk) == [("plan.txt", b"notes"), ("plan.txt", b"one")]
    desk.restore(desk.first, "plan.txt")
    assert deleted(desk) == []


@linux_only
@FORMS
def test_accents_are_found_however_they_are_typed(tmp_path, library, stored, typed):
    def spelled(form, text):
        return unicodedata.normalize(form, text)

    path = spelled(stored, "été/") + spelled(typed, "é") + spelled(stored, "é.txt")
    desk = Desk(tmp_path / spelled(stored, "thèse"), library, {path: "one", "other.txt": "other"})
    desk.save(spelled(stored, "café"))
    desk.branch(spelled(stored, "Idée"))
    (desk / path).unlink()
    desk.save()
    assert desk.folder.relative_path(spelled(typed, str(desk / path))) == path
    assert desk.folder.history.branch_named(spelled(typed, "idée")).name == "Idée"
    with timemachine.open_folder(spelled(typed, str(desk.path))) as folder:
        assert folder.restore(spelled(typed, "café"), spelled(typed, path)).verified
    assert desk.read(path) == "one"


@linux_only
def test_of_two_spellings_the_typed_one_wins(desk):
    names = [unicodedata.normalize(form, "é.txt") for form in ("NFC", "NFD")]
    desk.edit(dict.fromkeys(names, "text"))
    assert [desk.folder.relative_path(name) for name in names] == names


def test_a_document_is_read_again_after_the_worker_failed(desk, monkeypatch):
    desk.edit({"plan.docx": documents.word_file("The walrus budget")})
    with monkeypatch.context() as broken:
        broken.setattr(client, "own_command", lambda: [str(desk / "no-such-program")])
        for _search in range(4):
            assert found(desk, "walrus") == []
    assert found(desk, "walrus") == []  # it rests after failing so often
    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert found(desk, "walrus") == ["plan.docx"]


@pytest.mark.parametrize("part", ["sub", "sub/deep.txt"])
def test_what_damage_hid_is_found_after_a_repair(desk, part):
    desk.damage(desk.folder.history.view(desk.first).entry(part))
    assert found(desk, "deep txt") == ([] if part == "sub" else ["sub/deep.txt"])
    assert desk.check(repair=True).ok
    assert found(desk, "deep txt") == ["sub/deep.txt"]
    assert queries.find(desk.folder.history, "deep", Progress()).matches[0].excerpt == "deep"
