"""A result claims only what was done."""

import os
import sqlite3
import sys
import time
from contextlib import closing

import pytest


def left(answer):
    return {each["path"]: each["reason"] for each in answer.json["left"]}


@pytest.fixture
def run(cli, desk, monkeypatch):
    def call(code):
        monkeypatch.setattr(sys.stderr, "fileno", lambda: 2)
        return cli("-C", desk.path, "run", "--json", "--", sys.executable, "-c", f"import os; {code}")

    return call


def test_a_copy_of_a_file_that_outgrew_the_limit_is_named_as_older_with_its_date(cli, desk, tmp_path):
    os.utime(desk / "plan.txt", (1e9, 1e9))
    desk.configure(max_file_mb=1)
    desk.edit({"notes.txt": "two"})
    desk.edit({"plan.txt": bytes(2_000_000), "notes.txt": "three"})
    answer = cli("-C", desk.path, "restore", "latest", "--to", tmp_path / "copy")
    assert answer.code == 3 and (tmp_path / "copy/plan.txt").read_text() == "one"
    assert "plan.txt: an older version, from 2001-09-0" in answer.out and "Checked" not in answer.out


@pytest.mark.parametrize(
    ("code", "change", "reason"),
    [
        ("open('.env', 'w')", "changed", "skipped-changed"),
        ("os.remove('.env')", "removed", "skipped-removed"),
    ],
)
@pytest.mark.parametrize("more", ["", "; os.remove('plan.txt')"])
def test_a_skipped_file_that_a_run_harmed_is_named_as_not_undone(cli, desk, run, code, change, reason, more):
    desk.edit({".env": "KEY=1"})
    done = run(code + more)
    assert done.json["skipped_changes"] == [{"path": ".env", "change": change}] and ".env" in done.err
    assert left(cli("-C", desk.path, "undo-run", "--dry-run", "--json")) == {".env": reason}
    answer = cli("-C", desk.path, "undo-run")
    assert answer.code == 3 and "run is undone" not in answer.out and desk.read("plan.txt") == "one"


@pytest.mark.parametrize("skipped", [".git/HEAD", ".env", "node_modules/x.js"])
def test_an_undo_that_parts_a_folder_from_its_skipped_files_is_not_verified(cli, desk, run, skipped):
    desk.edit({f"sub/{skipped}": "x"})
    run("os.rename('sub', 'new')")
    answer, name = cli("-C", desk.path, "undo-run", "--json"), skipped.split("/")[0]
    assert not answer.json["verified"] and left(answer)[f"sub/{name}"] == "skipped-moved"
    assert desk.read(f"new/{skipped}") == "x"


def test_a_run_that_only_adds_or_edits_skipped_files_names_them(desk, run):
    desk.configure(skip=("*.log",))
    desk.edit({"a.log": "x"})
    done = run("open('a.log', 'w'); open('b.log', 'w')").json
    assert done["run"] is None and [each["change"] for each in done["skipped_changes"]] == [
        "changed",
        "added",
    ]


def test_an_undo_that_spares_later_work_is_verified_but_not_whole(cli, desk):
    edits = desk.edit({"plan.txt": "two", "notes.txt": "two"})
    desk.write({"plan.txt": "three"})
    answer = cli("-C", desk.path, "undo", edits.id, "--json")
    assert (answer.code, answer.json["verified"], answer.json["whole"]) == (0, True, False)


def test_files_that_a_runs_undo_writes_are_newer_than_what_the_run_built(cli, desk, run):
    desk.configure(skip=("*.o",))
    os.utime(desk / "plan.txt", (1e9, 1e9))
    run("open('plan.txt', 'w'); open('plan.o', 'w')")
    built = time.time_ns()
    cli("-C", desk.path, "undo-run")
    assert desk.read("plan.txt") == "one" and (desk / "plan.txt").stat().st_mtime_ns >= built - 10**7


@pytest.mark.parametrize("how", [("latest",), ("--version", "1")])
def test_a_database_is_never_restored_beside_a_journal_from_another_moment(cli, desk, how):
    with closing(sqlite3.connect(desk / "library.db")) as database:
        database.executescript("pragma journal_mode=wal; create table t(x); insert into t values (1), (2)")
    desk.save()
    with closing(sqlite3.connect(desk / "library.db")) as database:
        database.executescript("delete from t")
        crashed = {path.name: path.read_bytes() for path in desk.path.glob("library.db*")}
    desk.write(crashed)

    def rows():
        with closing(sqlite3.connect(f"file:{desk / 'library.db'}?mode=ro", uri=True)) as database:
            return database.execute("select count(*) from t").fetchone()[0]

    assert cli("-C", desk.path, "restore", *how, "--path", "library.db", "--json").json["verified"]
    assert not (desk / "library.db-wal").exists()
    desk.undo()
    assert (desk / "library.db-wal").read_bytes() == crashed["library.db-wal"] and rows() == 0
    desk.undo()
    assert rows() == 2


def test_deleting_a_branch_names_its_own_files_first(cli, desk):
    desk.branch("Idea")
    desk.write({"poem.txt": "only here"})
    desk.switch("Main")
    answer = cli("-C", desk.path, "branch", "--delete", "Idea")
    assert answer.code == 2 and "poem.txt is only on this branch" in answer.err
