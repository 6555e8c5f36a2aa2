"""Alarms for the faces: their words, and what the user can do about one."""

from timemachine.history import alarms, saving
from timemachine.history.alarms import MassMove
from timemachine.model import Alarm, Request, Snapshot
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.language import ngettext

__all__ = ["MassMove", "answer", "before_deletions", "undo_request", "what_happened", "what_moved"]


def answer(folder: ProtectedFolder, alarm_id: str | None = None) -> int:
    return alarms.answer(folder.history, alarm_id)


def undo_request(folder: ProtectedFolder, alarm_id: str) -> Request:
    return alarms.undo_request(folder.history, alarm_id)


def before_deletions(folder: ProtectedFolder) -> Snapshot | None:
    look = saving.last_look(folder.history)
    return alarms.before_deletions(folder.history, look.time if look else None)


def what_happened(alarm: Alarm, when: str) -> str:
    count = alarm.removed + alarm.rewritten
    if not alarm.rewritten:
        words = ngettext("{n:,} file was deleted {when}.", "{n:,} files were deleted {when}.", count)
    elif not alarm.removed:
        words = ngettext("{n:,} file was rewritten {when}.", "{n:,} files were rewritten {when}.", count)
    else:
        words = ngettext(
            "{n:,} file was deleted or rewritten {when}.",
            "{n:,} files were deleted or rewritten {when}.",
            count,
        )
    return words.format(n=count, when=when)


def what_moved(move: MassMove, when: str) -> str:
    words = ngettext(
        "{n:,} file was moved or renamed {when}.", "{n:,} files were moved or renamed {when}.", move.files
    )
    return words.format(n=move.files, when=when)
