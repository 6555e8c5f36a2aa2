"""The worker reads each version once, and what it keeps never changes an answer."""

import copy
import shutil
from itertools import pairwise

import pytest

from tests.compare.builders import excel, slides, word
from tests.compare.test_mutations import FILES
from tests.support import wait_until
from timemachine.compare import engine
from timemachine.compare.formats import Format
from timemachine.compare.readers import registry
from timemachine.compare.values import Status
from timemachine.compare.worker import client, parsed
from timemachine.compare.worker.client import Comparer
from timemachine.compare.worker.parsed import ParsedVersions

EARLIER = {
    "a.docx": lambda: word("Item", ("Other title", "Heading 1"), "More"),
    "a.xlsx": lambda: excel([["b", (0.5001, "0%"), "c"], [("=B1*3", 1)], ["d"]]),
    "a.pptx": lambda: slides(("First", "One"), ("Plan", "Big tents", "Notes")),
    "a.csv": lambda: b"a;2\nb;3\n",
}


@pytest.fixture
def reads(monkeypatch):
    """The name of each file that is parsed."""
    names, read = [], registry.read
    monkeypatch.setattr(registry, "read", lambda *given: names.append(given[1].name) or read(*given))
    return names


@pytest.fixture
def drafts(tmp_path):
    paths = [tmp_path / str(number) for number in range(parsed.MOST_VERSIONS + 2)]
    for path in paths:
        path.write_text(f"draft {path.name}")
    return paths


@pytest.fixture
def lease(tmp_path):
    (tmp_path / "lease").mkdir()
    return tmp_path / "lease"


def step_through(versions, pairs):
    for pair in pairs:
        assert engine.compare("a.txt", *pair, read=versions.read).added() == [pair[1].name]
        versions.trim()


def test_stepping_back_reads_each_version_once_even_with_room_for_two(drafts, reads, monkeypatch):
    monkeypatch.setattr(parsed, "MOST_VERSIONS", 2)
    step_through(ParsedVersions(), [drafts[2:4], drafts[1:3]])
    assert reads == ["2", "3", "1"]


def test_the_versions_that_were_used_longest_ago_go(drafts, reads):
    step_through(ParsedVersions(), [*pairwise(drafts), drafts[1:3]])
    assert reads == [*(each.name for each in drafts), "1"]


def test_what_is_too_large_is_not_kept(drafts, reads, monkeypatch):
    monkeypatch.setattr(parsed, "MOST_BYTES", 10)
    step_through(ParsedVersions(), [drafts[:2], drafts[:2]])
    assert reads == ["0", "1", "0", "1"]


def test_a_version_is_known_by_its_content_and_its_ending(drafts):
    versions, path = ParsedVersions(), drafts[0]
    assert not versions.read(Format.TEXT, path, "a.txt").code
    assert versions.read(Format.TEXT, path, "a.py").code
    path.write_text("draft 9")
    assert versions.read(Format.TEXT, path, "a.txt").paragraphs == ["draft 9"]


@pytest.mark.parametrize("name", FILES)
def test_comparing_leaves_what_was_parsed_as_it_is(name, tmp_path):
    old, new, versions = tmp_path / "old", tmp_path / "new", ParsedVersions()
    old.write_bytes(EARLIER.get(name, bytes)())
    new.write_bytes(FILES[name]())
    engine.compare(name, old, new, read=versions.read)
    untouched = copy.deepcopy(versions._kept)
    for pair in [(old, new), (new, old), (new, new), (None, new), (new, None), (old, new)]:
        assert engine.compare(name, *pair, read=versions.read) == engine.compare(name, *pair)
    assert versions._kept == untouched


def test_the_worker_ends_with_its_lease_and_the_next_call_works(drafts, lease):
    with Comparer() as comparer:
        assert comparer.compare("a.txt", *drafts[:2], lease).added() == ["1"]
        process = comparer._worker.process
        lease.rmdir()
        wait_until(lambda: process.poll() is not None)
        assert comparer.compare("a.txt", *drafts[1:3]).added() == ["2"]


def test_a_worker_that_ends_just_as_it_is_asked_is_replaced(drafts, lease, monkeypatch):
    ask = client._Worker.ask

    def ask_too_late(worker, request):
        monkeypatch.setattr(client._Worker, "ask", ask)
        lease.rmdir()
        worker.process.wait()
        return ask(worker, request)

    with Comparer() as comparer:
        comparer.compare("a.txt", *drafts[:2], lease)
        monkeypatch.setattr(client._Worker, "ask", ask_too_late)
        assert comparer.compare("a.txt", *drafts[1:3], lease).added() == ["2"]


def test_a_new_lease_gets_a_new_worker(drafts, lease, tmp_path):
    with Comparer() as comparer:
        comparer.compare("a.txt", *drafts[:2], lease)
        process = comparer._worker.process
        comparer.compare("a.txt", *drafts[:2], shutil.copytree(lease, tmp_path / "next"))
        assert process.poll() is not None


def test_kept_versions_do_not_make_another_too_large(tmp_path, lease):
    with Comparer(memory_limit=250_000_000) as comparer:
        for letter in "abcdef":
            (tmp_path / "long").write_text((letter * 999 + "\n") * 35_000)
            assert comparer.compare("a.txt", tmp_path / "long", tmp_path / "long", lease).status is Status.OK
