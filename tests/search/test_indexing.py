"""Filling the catalogue with the help of other processes."""

import pytest

from timemachine.compare.readers.html import read_html
from timemachine.compare.readers.html_words import read_html_words
from timemachine.search import indexing, tokenizer, tokens
from timemachine.system.processes import pipe_worker

PAGE = """<!doctype html><html><head><title>unseen</title><style>p {color: red}</style></head><body>
<h1>Annual<br>report</h1><p>The <b>wal</b>rus was soft&shy;ly
   snoring.<script>hidden()</script> It woke.</p><ul><li>one<li>two</ul>
<pre>first line\nsecond <i>line\nthird</i> line\nfourth</pre><table><tr><td>left<td>right<tr><th>below</table>
before<img alt="a seal" src="seal.png">after<img alt="unsaid" src="data:image/png;base64,AAAA">end
<a href="HTTPS://Example.org/ice%20floe/">Cafe\u0301</a><a href="#top">up</a><a name="x"></a><!-- remark -->
"""


def test_a_page_read_for_its_words_has_the_full_readers_lines(tmp_path):
    (page := tmp_path / "page.html").write_text(PAGE, "utf-8")
    full = [" ".join(line.split()) for line in read_html(page).paragraphs if line not in ("", "Picture")]
    assert list(filter(None, read_html_words(page).paragraphs)) == full
    assert "The walrus was softly snoring. It woke." in full


@pytest.mark.parametrize(
    "page",
    [
        "",
        "<div>" * 5000 + "deep",
        "\0\1\2",
        "<pre>" * 300 + "a\nb",
        "<pre>\x0c&#1;\n",
        "a<o:p>b</o:p>c<h:script>no</h:script><x:>d<y:1>e",
        "one<td>two",
    ],
)
def test_an_odd_page_is_read_for_its_words_as_far_as_the_full_reader_reads_it(tmp_path, page):
    (path := tmp_path / "page.html").write_text("<html><p>walrus</p>" + page + " " * 500, "utf-8")
    full, quick = (tokens.tokens(" ".join(read(path).paragraphs)) for read in (read_html, read_html_words))
    assert quick == full
    assert quick[0] == "walrus"


def test_a_document_that_ends_the_worker_does_not_fail_those_sent_with_it(desk, search, reader, monkeypatch):
    read, sizes = reader.paragraphs, []

    def dying_on_one(paths):
        sizes.append(len(paths))
        return None if any(b"poison" in path.read_bytes() for path in paths) else read(paths)

    monkeypatch.setattr(reader, "paragraphs", dying_on_one)
    desk.edit({f"{n:02}.html": f"<p>walrus {n} {'poison' * (n == 5)}" for n in range(30)})
    assert {match.path for match in search("walrus")} == {f"{n:02}.html" for n in range(30) if n != 5}
    assert max(sizes) > 1


@pytest.fixture
def workers(monkeypatch):
    """The workers that split words. Here they start at once, and batches are small."""
    started = []

    def start(flag):
        started.append(pipe_worker.PipeWorker(flag))
        return started[-1]

    monkeypatch.setattr(tokenizer, "PipeWorker", start)
    monkeypatch.setattr(tokenizer, "_WORTH_A_WORKER", 1)
    monkeypatch.setattr(pipe_worker, "usable_cores", lambda: 2)
    monkeypatch.setattr(indexing, "_BATCH_FILES", 3)
    return started


def notes(desk):
    desk.edit(
        {f"{n}.txt": f"Walrus número{n} 東京" if n % 2 else "the same walrus" + "\n" * n for n in range(20)}
    )


def test_words_that_a_worker_has_split_are_found(desk, search, workers, monkeypatch):
    notes(desk)
    monkeypatch.setattr(tokens, "distinct_words", None)  # in this process only
    assert len(search("walrus")) == 20
    assert [match.path for match in search("numero7 東京")] == ["7.txt"]
    (worker,) = workers
    assert worker._process.poll() is not None


def test_nothing_is_missed_when_the_worker_that_splits_words_dies(desk, search, workers, monkeypatch):
    notes(desk)
    store = indexing._store

    def kill_and_store(*arguments):
        workers[0]._process.kill()
        store(*arguments)

    monkeypatch.setattr(indexing, "_store", kill_and_store)
    assert len(search("walrus")) == 20
    assert len(workers) == 1


def test_little_text_starts_no_worker(desk, search, monkeypatch):
    monkeypatch.setattr(tokenizer, "PipeWorker", None)
    notes(desk)
    assert len(search("walrus")) == 20


def test_a_content_that_comes_up_twice_in_one_batch_keeps_its_text(desk, search, monkeypatch):
    desk.edit({"a.txt": "walrus"})
    unread = indexing._unread
    monkeypatch.setattr(indexing, "_unread", lambda database: 2 * list(unread(database)))
    assert [match.path for match in search("walrus")] == ["a.txt"]
