"""The problems that a status can carry, and the words for each."""

from enum import StrEnum

from msgspec import Struct

from timemachine.cleanup.space import Space
from timemachine.history import alarms
from timemachine.history.alarms import MassMove
from timemachine.history.history import History
from timemachine.model import Alarm
from timemachine.system.clock import local_time
from timemachine.system.display import printable, size_text
from timemachine.system.language import _, ngettext


class AlertKind(StrEnum):
    """What an alert is about. Scripts see these values."""

    UNAVAILABLE = "unavailable"
    INTERRUPTED_RESTORE = "interrupted-restore"
    SAVE_FAILED = "save-failed"
    MASS_CHANGE = "mass-change"
    EMPTIED = "emptied"
    HISTORY_UNREADABLE = "history-unreadable"
    DAMAGED = "damaged"
    OVER_LIMIT = "over-limit"
    LOW_SPACE = "low-space"
    SECOND_COPY = "second-copy"
    UNPROTECTED_RUN = "unprotected-run"
    NOT_ANSWERING = "not-answering"
    NOT_SAVING = "not-saving"


class Alert(Struct, frozen=True):
    """A problem that the user has to know of, with its cause and the next step."""

    kind: AlertKind
    message: str
    alarm: Alarm | None = None

    @property
    def topic(self) -> str:
        """A key that stays the same for as long as it is the same problem, however its message changes."""
        return f"alarm {self.alarm.id}" if self.alarm else self.kind.value


def space_alerts(space: Space) -> list[Alert]:
    alerts = []
    if space.is_stuck_over_limit:
        alerts.append(Alert(AlertKind.OVER_LIMIT, _over_limit(space)))
    if space.shortfall:
        message = _(
            "The disk that holds the history is almost full, and saving will stop before it is. "
            "Free some space, or move the history to another drive."
        )
        alerts.append(Alert(AlertKind.LOW_SPACE, message))
    return alerts


def _over_limit(space: Space) -> str:
    message = _(
        "The history is over its limit of {limit}, and clean-up does not trade recent work or checkpoints for room."
    )
    said = [message.format(limit=size_text(space.limit or 0))]
    if largest := space.last.largest:
        names = ", ".join(f"{path} ({size_text(size)})" for path, size in largest.items())
        said.append(_("The most room goes to {files}.").format(files=names))
    return " ".join((*said, _("Raise the limit, or remove large files or checkpoints from the history.")))


def alarm_alert(alarm: Alarm) -> Alert:
    when = _("at {time}").format(time=f"{local_time(alarm.time):%Y-%m-%d %H:%M}")
    # So few files raise an alarm only by being all that there were.
    is_few = alarm.removed + alarm.rewritten < alarms.FEWEST
    message = (
        _("The folder was emptied: {what} The snapshot from just before is being kept.")
        if is_few
        else _("{what} The snapshot from just before is being kept.")
    )
    kind = AlertKind.EMPTIED if is_few else AlertKind.MASS_CHANGE
    return Alert(kind, message.format(what=what_happened(alarm, when)), alarm)


def damage_alerts(history: History) -> list[Alert]:
    damage = history.store.damage
    if damage.has_losses():
        message = _(
            "Some earlier versions are damaged and cannot be restored; the rest of the history is safe. "
            "Check the history to see which."
        )
        return [Alert(AlertKind.DAMAGED, message)]
    return [needs_repair_alert()] if damage.needs_repair() else []


def needs_repair_alert() -> Alert:
    message = _(
        "Part of the history is damaged; the folder itself is not affected. Check and repair the history."
    )
    return Alert(AlertKind.DAMAGED, message)


def not_answering_alert() -> Alert:
    message = _(
        "The drive that holds this folder or its history is not answering, so changes are not being saved. "
        "Check the drive or the network; saving carries on by itself."
    )
    return Alert(AlertKind.NOT_ANSWERING, message)


def what_happened(alarm: Alarm, when: str) -> str:
    count = alarm.removed + alarm.rewritten
    if alarm.spoiled:
        words = ngettext(
            "{n:,} file no longer opens: something has overwritten it, starting {when}.",
            "{n:,} files no longer open: something has been overwriting them, starting {when}.",
            count,
        )
    elif not alarm.rewritten:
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


def what_was_followed(former_place: str) -> str:
    return _("This folder used to be {place}. Protection has followed it, with all its history.").format(
        place=printable(former_place)
    )
