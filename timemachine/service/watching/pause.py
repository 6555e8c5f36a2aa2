"""A pause in automatic saving. It is a file, so that every process sees it, and it always ends by itself."""

from pathlib import Path

from timemachine.errors import StorageFailed
from timemachine.system import durable, files, places
from timemachine.system.clock import SECOND, Clock, system_clock
from timemachine.system.language import _

USUAL_MINUTES = 60
LONGEST_MINUTES = 24 * 60


def pause(minutes: int = USUAL_MINUTES, clock: Clock = system_clock) -> int:
    """Pause automatic saving, and give the time at which the pause ends."""
    start = clock()
    end = start + minutes * 60 * SECOND
    try:
        places.make_private(_file().parent)
        durable.write_atomically(_file(), f"{start} {end}\n".encode())
    except OSError as error:
        message = _("The pause could not be noted ({cause}), so saving carries on. Check for free space.")
        raise StorageFailed(message.format(cause=files.explain(error))) from error
    return end


def resume() -> None:
    try:
        _file().unlink(missing_ok=True)
    except OSError as error:
        message = _("The pause could not be ended ({cause}). Try again, or wait for it to end by itself.")
        raise StorageFailed(message.format(cause=files.explain(error))) from error


def paused_until(clock: Clock = system_clock) -> int | None:
    """When the pause ends. In any doubt there is none: a wrong clock or a garbled file must not stop the saving."""
    try:
        with files.open_shared(_file()) as file:
            start, end = map(int, file.read(100).split())
    except (OSError, ValueError):
        return None
    return end if start <= clock() < end <= start + LONGEST_MINUTES * 60 * SECOND else None


def _file() -> Path:
    return places.data_folder() / "pause"
