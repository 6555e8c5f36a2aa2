"""Tracebacks go to a file, never to the user."""

import logging
from functools import cache
from pathlib import Path

from timemachine.system import places


def record_failure(what: str, error: BaseException) -> None:
    try:
        logger = _logger(places.log_file())
    except OSError:
        logger = logging.getLogger("timemachine")  # falls back to standard error
    logger.error("%s", what, exc_info=error)


@cache
def _logger(file: Path) -> logging.Logger:
    from logging.handlers import RotatingFileHandler

    places.make_private(file.parent)
    handler = RotatingFileHandler(
        file, maxBytes=1_000_000, backupCount=1, encoding="utf-8", errors="backslashreplace"
    )
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger = logging.Logger("timemachine")
    logger.addHandler(handler)
    return logger
