"""How much a comparison may take on, and how a reader says that it cannot."""

from timemachine.compare.values import Comparison, Kind, Status
from timemachine.system.language import _

MAX_FILE_BYTES = 500_000_000
MAX_TEXT_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_CELLS = 20_000_000
MAX_PIXELS = 250_000_000
MAX_PAGES = 10_000
MAX_SECONDS = 120.0
MAX_MEMORY_BYTES = 4_000_000_000


class Unreadable(Exception):
    """A version that cannot be shown. `cause` is a whole sentence."""

    def __init__(self, status: Status, cause: str) -> None:
        super().__init__(cause)
        self.status = status
        self.cause = cause

    def as_comparison(self, kind: Kind, *more_notes: str) -> Comparison:
        summary = {
            Status.LOCKED: _("Protected by a password"),
            Status.DAMAGED: _("Could not be read"),
            Status.TOO_LARGE: "",
            Status.UNSUPPORTED: "",
        }[self.status]
        note = _("{cause} You can still open or restore it.").format(cause=self.cause)
        return Comparison(kind, self.status, summary, [note, *more_notes])


def locked() -> Unreadable:
    return Unreadable(Status.LOCKED, _("This file is protected by a password, so it cannot be shown here."))


def damaged(detail: str) -> Unreadable:
    return Unreadable(Status.DAMAGED, _("This file seems to be damaged: {detail}.").format(detail=detail))


def over_limit(detail: str) -> Unreadable:
    return Unreadable(
        Status.TOO_LARGE, _("This file is too large to compare: {detail}.").format(detail=detail)
    )


def too_many_bytes(limit: int) -> Unreadable:
    return over_limit(_("it is over {n:,} MB").format(n=limit // 1_000_000))


def out_of_memory() -> Unreadable:
    return over_limit(_("it needs more memory than is set aside for comparing"))


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise over_limit(_("it has more than {n:,} cells").format(n=MAX_CELLS))
