"""Every failure that the user can meet. The message names the cause and the next step; `kind` is stable."""


class TimeMachineError(Exception):
    """The base of every error that is worded for the user."""

    kind = "failed"


class BadInput(TimeMachineError):
    """What the user typed or chose cannot be used."""

    kind = "bad-input"


class NotProtected(TimeMachineError):
    """The path is in no protected folder."""

    kind = "not-protected"


class AlreadyProtected(TimeMachineError):
    """The folder has a history already, its own or an outer folder's."""

    kind = "already-protected"


class NotFound(TimeMachineError):
    """The snapshot, branch, path or copy that was named does not exist."""

    kind = "not-found"


class Ambiguous(TimeMachineError):
    """What the user typed fits more than one thing."""

    kind = "ambiguous"


class NameTaken(TimeMachineError):
    """Another checkpoint or branch has that name."""

    kind = "name-taken"


class NothingToUndo(TimeMachineError):
    """There is no change to take back."""

    kind = "nothing-to-undo"


class Unavailable(TimeMachineError):
    """The folder, a file in it, or the second copy cannot be reached just now."""

    kind = "unavailable"


class Locked(TimeMachineError):
    """An encrypted second copy needs its passphrase or recovery key, or the one given does not open it."""

    kind = "locked"


class SignInRefused(TimeMachineError):
    """A server did not accept the user name and password, or they are not known."""

    kind = "sign-in"


class StorageFailed(TimeMachineError):
    """The history or the settings could not be read or written. Never an OSError: those blame a user's file."""

    kind = "storage"


class NoRoom(StorageFailed):
    """A drive has too little room for what was to be written, so none of it was."""


class Damaged(TimeMachineError):
    """Part of the history does not read back."""

    kind = "damaged"


class NewerFormat(TimeMachineError):
    """A newer version of the app stored this."""

    kind = "newer-format"


class PlanChanged(TimeMachineError):
    """The folder changed after the preview, so nothing was done."""

    kind = "plan-changed"


class SwitchRefused(TimeMachineError):
    """A switch of branch could not be made whole."""

    kind = "switch-refused"


class RunInProgress(TimeMachineError):
    """An agent or a script is still at work in the folder."""

    kind = "run-in-progress"


class CannotStart(TimeMachineError):
    """A command could not be started."""

    kind = "cannot-start"


class GitFailed(TimeMachineError):
    """Exporting to git failed."""

    kind = "git"


class Cancelled(TimeMachineError):
    """The user stopped the work, and nothing was lost."""

    kind = "cancelled"
