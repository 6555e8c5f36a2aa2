"""Tracebacks go to a file, never to the user."""

import logging
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from timemachine.errors import TimeMachineError
from timemachine.system import places
from timemachine.system.display import printable
from timemachine.system.language import _


def record_failure(what: str, error: BaseException) -> None:
    try:
        logger = _logger(places.log_file())
    except OSError:
        _last_resort(what, error)
    else:
        logger.error("%s", what, exc_info=error)


def capture_logging() -> None:
    """Sends what our modules log through `logging` to the same file."""
    ours = logging.getLogger("timemachine")
    ours.setLevel(logging.INFO)
    ours.addHandler(_FORWARDER)


class _Forwarder(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            _logger(places.log_file()).handle(record)
        except OSError as error:
            _last_resort(record.getMessage(), error)


_FORWARDER = _Forwarder()


def _last_resort(what: str, error: BaseException | None) -> None:
    if sys.stderr:  # a windowed program on Windows has none
        print(printable(f"{what}: {error}"), file=sys.stderr)


@cache
def _logger(file: Path) -> logging.Logger:
    from logging.handlers import RotatingFileHandler

    class Handler(RotatingFileHandler):
        def emit(self, record: logging.LogRecord) -> None:
            """Never left open: on Windows, no other process of ours could then start a new file."""
            super().emit(record)
            stream, self.stream = self.stream, None
            if stream:
                with suppress(OSError):  # it was flushed, or that failure has been told
                    stream.close()

        def handleError(self, record: logging.LogRecord) -> None:
            """Mostly a full disk. Python's own answer is a traceback on standard error."""
            _last_resort(record.getMessage(), record.exc_info[1] if record.exc_info else None)

    places.make_private(file.parent)
    handler = Handler(
        file, maxBytes=1_000_000, backupCount=1, encoding="utf-8", delay=True, errors="backslashreplace"
    )
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger = logging.Logger("timemachine")
    logger.addHandler(handler)
    return logger


def as_user_error(error: Exception) -> TimeMachineError:
    if isinstance(error, TimeMachineError):
        return error
    record_failure("Unexpected failure", error)
    message = _(
        "Something went wrong in this app ({cause}); your history is safe. Try again, or see the log file."
    )
    return TimeMachineError(message.format(cause=type(error).__name__))
