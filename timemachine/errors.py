"""Every failure that the user can meet. The message names the cause and the next step; `kind` is stable."""


class TimeMachineError(Exception):
    kind = "failed"


class BadInput(TimeMachineError):
    kind = "bad-input"


class NotProtected(TimeMachineError):
    kind = "not-protected"


class AlreadyProtected(TimeMachineError):
    kind = "already-protected"


class NotFound(TimeMachineError):
    kind = "not-found"


class Ambiguous(TimeMachineError):
    kind = "ambiguous"


class NameTaken(TimeMachineError):
    kind = "name-taken"


class NothingToUndo(TimeMachineError):
    kind = "nothing-to-undo"


class Unavailable(TimeMachineError):
    kind = "unavailable"


class StorageFailed(TimeMachineError):
    """The history or the settings could not be read or written. Never an OSError: those blame a user's file."""

    kind = "storage"


class Damaged(TimeMachineError):
    kind = "damaged"


class NewerFormat(TimeMachineError):
    kind = "newer-format"


class PlanChanged(TimeMachineError):
    """The folder changed after the preview, so nothing was done."""

    kind = "plan-changed"


class SwitchRefused(TimeMachineError):
    kind = "switch-refused"


class RunInProgress(TimeMachineError):
    kind = "run-in-progress"


class CannotStart(TimeMachineError):
    kind = "cannot-start"


class GitFailed(TimeMachineError):
    kind = "git"


class Cancelled(TimeMachineError):
    kind = "cancelled"
