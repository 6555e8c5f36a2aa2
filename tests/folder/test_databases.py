import sqlite3
from contextlib import closing

from timemachine.folder import databases


def test_any_member_names_the_others():
    whole = ("a/my-b.db", "a/my-b.db-wal", "a/my-b.db-journal", "a/my-b.db-shm")
    assert {databases.members(path) for path in whole} == {whole}
    assert databases.database_of("a/-wal") == "a/-wal"


def test_a_diary_is_no_databases_journal(tmp_path):
    (tmp_path / "travel").write_text("tickets")
    (tmp_path / "travel-journal").write_text("day one")
    assert not databases.is_database_at(str(tmp_path / "travel-journal"))
    with closing(sqlite3.connect(tmp_path / "notes")) as database:
        database.executescript("pragma journal_mode=wal; create table t(x)")
        assert databases.is_database_at(str(tmp_path / "notes-shm"))
