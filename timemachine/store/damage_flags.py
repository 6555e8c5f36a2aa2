"""What is known of a history's damage. Kept beside the index, which may be the very thing that is damaged."""

from pathlib import Path

from timemachine.system.flag_file import FlagFile


class DamageFlags:
    """Flag files that say when a history was last checked, and whether it needs a repair or has losses."""

    def __init__(self, history: Path) -> None:
        self._checked = FlagFile(history / "checked")
        self._unrepaired = FlagFile(history / "needs-repair")
        self._lasting = FlagFile(history / "has-losses")
        # Packs may hold what the user deleted for good.
        self.unfinished_purge = FlagFile(history / "needs-purge")

    def last_checked(self) -> float | None:
        return self._checked.time()

    def needs_repair(self) -> bool:
        return self._unrepaired.is_set()

    def has_losses(self) -> bool:
        """Whether there is damage that a repair could not mend."""
        return self._lasting.is_set()

    def losses_are_final(self) -> bool:
        """Whether a repair has done all that it can, so that what cannot be read may be passed over."""
        return self.has_losses() and not self.needs_repair()

    def note_damage(self) -> None:
        self._unrepaired.set()

    def note_unchecked(self) -> None:
        self._checked.clear()

    def note_check(self, *, ok: bool, repaired: bool) -> None:
        self._checked.set()
        if ok:
            self._lasting.clear()
        elif repaired:
            self._lasting.set()
        if ok or repaired:
            self._unrepaired.clear()
        else:
            self._unrepaired.set()
