"""Small files by which the processes of a run know of each other. Light enough for every call of a hook."""

import os
import time
from pathlib import Path

from timemachine.system import places

_STALE_SECONDS = 7 * 24 * 3600


class RunMarkers:
    """The marker files of one owner of runs: an agent's session, or a process that oversees a run."""

    def __init__(self, owner: str) -> None:
        self.owner = owner
        self.folder = _folder()
        self.notes = self.folder / f"{owner}.json"  # a session's: which folders its hooks have seen to
        self.turn = self.folder / f"{owner}.turn"  # a lock: one of a session's hooks works at a time
        self.life = self.folder / f"{owner}.lock"  # held by an overseeing process for as long as it lives
        self.heard = self.folder / f"{owner}.heard"  # its date is that of the last sign of life
        self.doubted = self.folder / f"{owner}.doubted"  # one of its runs is presumed over

    def is_overseen(self) -> bool:
        from timemachine.system.locks import is_locked

        return is_locked(self.life)

    def last_heard(self) -> int | None:
        try:
            return self.heard.stat().st_mtime_ns
        except FileNotFoundError:
            return None

    def clear(self) -> None:
        for file in (self.notes, self.heard, self.doubted, self.life, self.life.with_suffix(".probe")):
            file.unlink(missing_ok=True)


def sweep() -> None:
    """Remove the markers of sessions that never ended and of processes that were killed."""
    for file in _folder().iterdir():
        try:
            if (
                time.time() - file.stat().st_mtime > _STALE_SECONDS
                and not RunMarkers(file.stem).is_overseen()
            ):
                os.unlink(file)
        except FileNotFoundError:  # its owner, or another sweeper, was quicker
            continue


def _folder() -> Path:
    return places.data_folder() / "runs"
