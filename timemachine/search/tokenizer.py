"""Splitting passages into words in a worker process, while the catalogue stores the batch before."""

from collections import deque
from collections.abc import Iterable

from timemachine.search import tokens
from timemachine.system.log import record_failure
from timemachine.system.processes import pipe_worker
from timemachine.system.processes.pipe_worker import PipeWorker, WorkerFailed

_WORTH_A_WORKER = 4_000_000  # characters


class Tokenizer:
    """Takes batches of passages, and gives their `distinct_words` in the same order. Close it.

    It only saves time: a passage that is missing from an answer is left to the caller.
    """

    def __init__(self) -> None:
        self._worker: PipeWorker | None = None
        self._may_start = pipe_worker.usable_cores() > 1
        self._characters = 0
        self._sent: deque[list[str]] = deque()

    def send(self, passages: Iterable[str]) -> None:
        coming = set().union(*self._sent)
        batch = [each for each in dict.fromkeys(passages) if each not in coming]
        self._characters += sum(map(len, batch))
        try:
            if self._may_start and self._characters >= _WORTH_A_WORKER:
                self._may_start, self._worker = False, PipeWorker("--words-worker")
            if self._worker and batch:
                self._worker.send(batch)
        except WorkerFailed as error:
            self._give_up(error)
        self._sent.append(batch if self._worker else [])

    def receive(self) -> dict[str, str]:
        """The answer for the oldest batch."""
        try:
            if (batch := self._sent.popleft()) and self._worker:
                return dict(zip(batch, self._worker.receive(), strict=True))
        except WorkerFailed as error:
            self._give_up(error)
        return {}

    def close(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None

    def _give_up(self, error: WorkerFailed) -> None:
        record_failure("The worker that splits text into words has failed, so that is done without", error)
        self.close()


def serve() -> None:
    pipe_worker.serve(lambda passages: list(map(tokens.distinct_words, passages)))
