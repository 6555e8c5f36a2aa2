"""Which files form one database with their journals.

SQLite keeps part of a database in files beside it, named after it. They only make sense together: with a journal
from another moment, a database opens with the wrong rows or not at all.
"""

from timemachine.system import files

WRITE_AHEAD_LOG, ROLLBACK_JOURNAL, SHARED_INDEX = JOURNAL_SUFFIXES = ("-wal", "-journal", "-shm")
HEAD_BYTES = 32
_SMALLEST_PAGE = 512

LOG_MAGIC = (b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83")
JOURNAL_MAGIC = b"\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"
_DATABASE_MAGIC = b"SQLite format 3\0"


def database_of(path: str) -> str:
    """The database that a journal of this name or path would belong to. Any other path is returned as it is."""
    database = path.rpartition("-")[0] if path.endswith(JOURNAL_SUFFIXES) else path
    return database if database and not database.endswith("/") else path


def members(path: str) -> tuple[str, ...]:
    """The database and every journal that it may have, given any one of them. This goes by the name alone."""
    database = database_of(path)
    return database, *(database + suffix for suffix in JOURNAL_SUFFIXES)


def may_be_part(name: str, size: int) -> bool:
    """Whether a file is worth a closer look, without reading it: a database is a whole number of pages long."""
    return (size > 0 and size % _SMALLEST_PAGE == 0) or name.endswith(JOURNAL_SUFFIXES)


def is_database_part(head: bytes) -> bool:
    """Whether a file that starts with these bytes is a database or a journal.

    Files count as one database if this holds for any of the `members`: an encrypted database shows only by its
    journal, and a diary called `travel-journal` has nothing to do with a file called `travel`.
    """
    return head.startswith((_DATABASE_MAGIC, JOURNAL_MAGIC, *LOG_MAGIC))


def head_of(location: str) -> bytes:
    """The first bytes of a file on disk, or none if it is missing, cloud-only or cannot be read."""
    try:
        if files.is_cloud_only(files.status_of(location)):
            return b""
        return files.read_start(location, HEAD_BYTES)[0]
    except OSError:  # whoever goes on to read or replace it meets the error, and reports it
        return b""


def is_database_at(location: str) -> bool:
    """Whether the file at this place on disk, and the other `members` beside it, are one database."""
    return any(is_database_part(head_of(member)) for member in members(location))
