"""Stands between the engine and the real disk, so that a test can step in before any one operation."""

import os
import sqlite3
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BufferedWriter, FileIO
from unittest import mock

from timemachine.store.index.database import Database
from timemachine.system import files

_NEEDS_ROOM = {"create", "write", "mkdir", "link", "symlink", "rename", "replace", "flush", "commit"}
_CHANGES = _NEEDS_ROOM | {"unlink", "rmdir", "chmod", "utime", "committed"}
_BY_PATH = "mkdir link symlink rename replace unlink rmdir chmod utime scandir listdir lstat"


@dataclass(frozen=True)
class Operation:
    name: str
    subject: object  # a path or a descriptor

    @property
    def changes(self):
        return self.name in _CHANGES

    @property
    def needs_room(self):
        return self.name in _NEEDS_ROOM


@contextmanager
def intercepting(root, before):
    """Calls `before(operation)` ahead of everything done under `root`. It may raise an OSError in its place.

    SQLite does its own I/O, so the index is stopped as a whole: before a commit, and just after one.
    Flushes are announced but not carried out, since only the simulated power cut depends on them.
    """
    busy = []

    def announce(name, subject):
        if not busy:
            busy.append(name)
            try:
                before(Operation(name, subject))
            finally:
                busy.pop()

    def announce_for_index(name):
        try:
            announce(name, "index")
        except OSError as error:
            failure = sqlite3.OperationalError(error.strerror)
            failure.sqlite_errorcode = sqlite3.SQLITE_IOERR
            raise failure from error

    def by_path(name, real):
        def call(*arguments, **options):
            if isinstance(arguments[0], int) or any(str(root) in str(argument) for argument in arguments):
                announce(name, arguments[-1] if name == "symlink" else arguments[0])
            return real(*arguments, **options)

        return call

    class File(FileIO):
        def write(self, data):
            half = super().write(data[: len(data) // 2])  # so that a fault leaves a torn file
            announce("write", self.fileno())
            return half + super().write(data[half:])

        def readinto(self, buffer):
            announce("read", self.fileno())
            return super().readinto(buffer)

        def read(self, size=-1):
            announce("read", self.fileno())
            return super().read(size)

    def reopened(name, real, mode):
        def call(path):
            announce(name, path)
            with real(path) as file:
                return File(os.dup(file.fileno()), mode)

        return call

    create = reopened("create", files.create_new, "w")
    transaction, overwrite = Database.transaction, Database._overwrite_with

    @contextmanager
    def watched_transaction(database):
        with transaction(database) as connection:
            yield connection
            if database._path:
                announce_for_index("commit")
        if database._path:
            announce_for_index("committed")

    def watched_overwrite(database, other):
        announce_for_index("commit")
        return overwrite(database, other)

    replacements = [
        *((os, name, by_path(name, getattr(os, name))) for name in _BY_PATH.split()),
        (os, "fsync", lambda descriptor: announce("flush", descriptor)),
        (files, "create_new", lambda path: BufferedWriter(create(path))),
        (files, "open_shared", reopened("open", files.open_shared, "r")),
        (Database, "transaction", watched_transaction),
        (Database, "_overwrite_with", watched_overwrite),
    ]
    with ExitStack() as patches:
        for owner, name, replacement in replacements:
            patches.enter_context(mock.patch.object(owner, name, replacement))
        yield
