"""The one interface to every kind of storage."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Storage(ABC):
    """The files of one shelf. Paths have slashes, and that of a folder ends in one. Errors are worded for the user."""

    name: str  # of the place, as the user knows it

    @abstractmethod
    def location(self, folder: str) -> Path | str:
        """Where a folder is, as a path on this computer or an address."""

    @abstractmethod
    def list(self, folder: str) -> dict[str, int]:
        """The names and sizes of what a folder holds. One that is missing holds nothing."""

    @abstractmethod
    def read(self, path: str, size: int) -> bytes:
        """At most `size` bytes of a file, and none if it is gone."""

    @abstractmethod
    def write(self, path: str, data: bytes) -> None:
        """Store a file. If this fails, the start of it may be left under its name. Follow with `flush`."""

    @abstractmethod
    def remove(self, path: str) -> None: ...

    @abstractmethod
    def prepare(self, folder: str) -> None:
        """Make a folder ready for its one writer."""

    @abstractmethod
    def flush(self) -> None:
        """Make the writing and removing so far survive a power cut."""

    def is_cloud_only(self, path: str) -> bool:
        """Whether reading the file would make a sync service download it."""
        return False

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """The results in order, worked out side by side where that pays."""
        return map(work, items)
