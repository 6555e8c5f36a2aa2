"""The two versions that are being compared."""

from msgspec import Struct

from timemachine.system.language import _

BEFORE = 0
AFTER = 1


class VersionInfo(Struct, frozen=True):
    """What the pane shows about one version, and which actions it offers for it."""

    label: str  # in bold: a checkpoint, a branch or a time
    when: str  # the quiet words after it, such as "Today 10:48"
    size: int | None  # None: the file does not exist on this side
    modified: str  # the file's own date, ready to show
    can_open: bool = True  # its menu has "Open" and "Save a copy…", and it can be dragged out
    can_restore: bool = True  # its menu has "Restore this version"
    can_reveal: bool = False  # its menu has "Show in folder"
    restore_label: str = ""  # the words of its restore button; empty for no button
    is_likely: bool = False  # that button is the screen's filled one
    remark: str = ""  # follows `when` if there is room, such as "as the file is now"


class Versions(Struct, frozen=True):
    """The `VersionInfo` of both sides, indexed by `BEFORE` and `AFTER`."""

    before: VersionInfo | None  # None: one version is shown alone
    after: VersionInfo

    @property
    def alone(self) -> bool:
        return self.before is None

    @property
    def sides(self) -> tuple[int, ...]:
        return (AFTER,) if self.alone else (BEFORE, AFTER)

    def __getitem__(self, side: int) -> VersionInfo:
        return self.before if side == BEFORE and self.before else self.after

    def absence(self, side: int) -> str:
        """What to say in place of a file that does not exist on this side; empty when it does."""
        if self[side].size is not None:
            return ""
        return _("This file was not there") if side == BEFORE else _("This file is no longer there")
