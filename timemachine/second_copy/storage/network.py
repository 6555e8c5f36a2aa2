"""S3 and WebDAV as storage, through Apache OpenDAL, with time-outs, retries and errors in the user's words."""

import asyncio
import re
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import opendal
from opendal import exceptions

from timemachine.errors import SignInRefused, StorageFailed, TimeMachineError, Unavailable
from timemachine.second_copy.storage.base import Storage
from timemachine.second_copy.storage.server import SERVER_SHELF, Login, Server
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.system.progress import Progress

_AT_ONCE = 3
_ANSWER_SECONDS = 20.0
_SLOWEST_BYTES_A_SECOND = 10_000  # for each of the requests that share a line
_PAUSES = (0.5, 2.0)  # before each further try
_POLL_SECONDS = 0.1
# OpenDAL's errors have no base of their own.
_FAILURES: tuple[type[Exception], ...] = (
    TimeoutError,
    *(each for each in vars(exceptions).values() if isinstance(each, type) and issubclass(each, Exception)),
)

T = TypeVar("T")
R = TypeVar("R")


class NetworkStorage(Storage):
    """Every request can be cancelled. They are OpenDAL's asynchronous ones, since the others hold up all threads."""

    def __init__(self, server: Server, login: Login, progress: Progress) -> None:
        self.name = server.name
        self._login, self._progress = login, progress
        self._shelf = server.shelf
        self._has_folders = not server.is_s3
        try:
            self._operator = _operator(server, login, self._shelf)
        except _FAILURES as error:
            raise self._in_words(error) from None

    def location(self, folder: str) -> str:
        return f"{self._shelf}/{folder}".removesuffix("/")

    def list(self, folder: str) -> dict[str, int]:
        async def names() -> dict[str, int]:
            found = {}
            entries = aiter(await self._operator.list(folder or "/"))
            while entry := await asyncio.wait_for(anext(entries, None), _ANSWER_SECONDS):
                found[entry.path.removeprefix(folder)] = entry.metadata.content_length
            return {name: size for name, size in found.items() if name not in ("", "/")}

        return self._request(names, seconds=30 * _ANSWER_SECONDS)

    def read(self, path: str, size: int) -> bytes:
        async def content() -> bytes:
            try:
                return await self._operator.read(path, size=size)
            except exceptions.NotFound:
                return b""

        return self._request(content, _seconds_for(size)) if size else b""

    def write(self, path: str, data: bytes) -> None:
        self._request(lambda: self._operator.write(path, data), _seconds_for(len(data)))

    def remove(self, path: str) -> None:
        self._request(lambda: self._operator.delete(path), _ANSWER_SECONDS)

    def prepare(self, folder: str) -> None:
        if self._has_folders and folder:  # or uploads side by side would each try to make it
            self._request(lambda: self._operator.create_dir(folder), _ANSWER_SECONDS)

    def flush(self) -> None:
        """A server answers only once it has the file."""

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        with ThreadPoolExecutor(_AT_ONCE, "transfer") as pool:
            running: deque[Future[R]] = deque()
            for item in items:
                if len(running) == _AT_ONCE:
                    yield running.popleft().result()
                running.append(pool.submit(work, item))
            while running:
                yield running.popleft().result()

    def _request(self, start: Callable[[], Awaitable[T]], seconds: float) -> T:
        pauses = list(_PAUSES)
        while True:
            self._progress.stop_if_cancelled()
            try:
                return asyncio.run(self._answer(start, seconds))
            except _FAILURES as error:
                if not (pauses and _may_pass(error)):
                    raise self._in_words(error) from None  # a server's words must not reach the log unchecked
                pause = pauses.pop(0)
                if isinstance(error, TimeoutError):  # which has been slow enough: one more try
                    pauses.clear()
            time.sleep(pause)

    async def _answer(self, start: Callable[[], Awaitable[T]], seconds: float) -> T:
        request = asyncio.ensure_future(start())
        try:
            async with asyncio.timeout(seconds):
                while not (await asyncio.wait([request], timeout=_POLL_SECONDS))[0]:
                    self._progress.stop_if_cancelled()
            return request.result()
        finally:
            request.cancel()

    def _in_words(self, error: Exception) -> TimeMachineError:
        text, status = str(error).replace(self._login.secret, "…"), _status(error)
        kind: type[TimeMachineError] = StorageFailed
        if status == 401 or isinstance(error, exceptions.PermissionDenied):
            kind = SignInRefused
            message = _(
                "{place} did not accept the user name and password, or they do not allow this. "
                "Check them, and give them again."
            )
        elif not status and "certificate" in text.partition("Source:")[2]:
            message = _(
                "The certificate of {place} is not trusted ({cause}), so nothing was sent. "
                "Check the address and this computer’s clock, or ask whoever runs the server."
            )
        elif status == 507:
            message = _("{place} is full. What the copy already holds is safe. Free some space there.")
        elif _may_pass(error):
            kind = Unavailable
            message = _(
                "{place} could not be reached ({cause}). Check the address and the network connection."
            )
        elif status in (404, 405, 409):
            message = _(
                "The server answers, but {place} is no storage there. Check the address or the bucket."
            )
        else:
            message = _("{place} could not be used ({cause}). Check its settings, then try again.")
        return kind(message.format(place=self.name, cause=_cause(text) or _("no answer in time")))


def _operator(server: Server, login: Login, shelf: str) -> opendal.AsyncOperator:
    if not server.is_s3:
        above = shelf.removesuffix(f"/{SERVER_SHELF}")
        return opendal.AsyncOperator(
            "webdav", endpoint=above, root=f"/{SERVER_SHELF}", username=login.user, password=login.secret
        )
    bucket, _slash, prefix = shelf.removeprefix("s3://").partition("/")
    return opendal.AsyncOperator(
        "s3",
        bucket=bucket,
        root=f"/{prefix}",
        endpoint=server.endpoint,
        region=server.region,
        access_key_id=login.user,
        secret_access_key=login.secret,
        # Otherwise it looks for keys in the environment and the home directory, and asks a metadata service.
        disable_config_load="true",
        disable_ec2_metadata="true",
    )


def _seconds_for(size: int) -> float:
    return _ANSWER_SECONDS + size / _SLOWEST_BYTES_A_SECOND


def _status(error: Exception) -> int:
    found = re.search(r"Parts \{ status: (\d{3})", str(error))
    return int(found[1]) if found else 0


def _may_pass(error: Exception) -> bool:
    if isinstance(error, TimeoutError | exceptions.RateLimited):
        return True
    return "(temporary)" in str(error).partition("\n")[0] and "invalid peer certificate" not in str(error)


def _cause(text: str) -> str:
    """The few telling words in one of OpenDAL's long reports."""
    if found := re.search(r'S3Error \{ code: "(\w+)"', text):
        return found[1]
    if found := re.search(r"Parts \{ status: (\d{3})", text):
        return f"HTTP {found[1]}"
    found = re.search(r"\nSource:\n\s*(.*)", text) or re.search(r"=> (.*)", text)
    return printable(re.sub(r" \(os error \d+\)", "", found[1]).rpartition(": ")[2][:120]) if found else ""
