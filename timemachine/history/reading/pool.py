"""The workers that read small new files for one scan. What they read is stored through the scan's own writer."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from timemachine.folder.lookahead import FileRead
from timemachine.history.reading.worker import BATCH_BYTES, Answer, Request
from timemachine.store import chunking
from timemachine.store.writer import Writer
from timemachine.system.processes.pipe_worker import PipeWorker, usable_cores

_MOST_WORKERS = 4  # the scan's own thread cannot take in more than they deliver
_BATCHES_EACH = 3
_FIRST_BATCH, _MOST_FILES = 8, 256


@dataclass
class _Member:
    process: PipeWorker
    batches: int = 0
    choices: list[bytes] = field(default_factory=list)  # they go with its next request


def would_help() -> bool:
    return usable_cores() > 1


class ReaderPool:
    """A scan's `Readers`. Any call may raise WorkerFailed."""

    def __init__(self, writer: Writer, largest_saved: int) -> None:
        self._writer, self._largest_saved = writer, largest_saved
        self._members: list[_Member] = []
        self._waiting: deque[_Member] = deque()
        self._batch = _FIRST_BATCH

    def room(self) -> int:
        return self._batch if len(self._waiting) < _BATCHES_EACH * (len(self._members) or 1) else 0

    def send(self, locations: list[str]) -> None:
        while len(self._members) < min(usable_cores(), _MOST_WORKERS):
            self._members.append(_Member(PipeWorker("--read-worker")))
        self._ask(min(self._members, key=lambda each: each.batches), locations, is_last=False)

    def receive(self) -> list[FileRead | None]:
        member = self._waiting.popleft()
        answer: Answer = member.process.receive()
        results, offer, frames = answer
        member.batches -= 1
        member.choices.append(self._writer.choose(offer))
        for frame in frames:
            self._writer.put_packed(frame)
        size = sum(result[1] for result in results if result)
        self._batch = max(1, min(_MOST_FILES, 4 * self._batch, len(results) * BATCH_BYTES // (size or 1)))
        return results

    def finish(self) -> None:
        """Takes in the frames that the workers still hold."""
        while self._waiting:
            self.receive()
        for member in self._members:
            self._ask(member, [], is_last=True)
        while self._waiting:
            self.receive()

    def close(self) -> None:
        while self._members:
            self._members.pop().process.close()

    def _ask(self, member: _Member, locations: list[str], *, is_last: bool) -> None:
        request: Request = locations, self._read_below(), member.choices, is_last
        member.process.send(request)
        member.batches, member.choices = member.batches + 1, []
        self._waiting.append(member)

    def _read_below(self) -> int:
        """The scan's own threads are quicker with a file that is cut into chunks: they need no pipe."""
        whole = chunking.AT_FIRST_WHOLE_BELOW if self._writer.is_first else chunking.WHOLE_BELOW
        return min(whole, self._largest_saved)


@contextmanager
def reading_for(writer: Writer, largest_saved: int) -> Iterator[ReaderPool]:
    """A pool for one scan. Unless this ends without an error, some of what the scan found is not stored."""
    with writer.taking_offers(), closing(ReaderPool(writer, largest_saved)) as pool:
        yield pool
        pool.finish()
