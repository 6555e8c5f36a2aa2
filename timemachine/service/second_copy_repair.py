"""The second copy's part in a repair."""

from timemachine.errors import Cancelled, TimeMachineError, Unavailable
from timemachine.history.history import History
from timemachine.second_copy import repair
from timemachine.second_copy.config import active_link, connected_copy
from timemachine.store.maintenance.audit import Audit
from timemachine.system.language import _
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress


class CopyRepairer:
    """Trouble with the copy never stops a repair: it is kept, to be told if damage remains."""

    def __init__(self, history: History, progress: Progress) -> None:
        self._history, self._progress = history, progress
        self._has_helped = False
        self.trouble = ""

    def mend(self, found: Audit, piecemeal: bool) -> bool:
        """Says whether anything came back."""
        store = self._history.store
        bring_back = repair.bring_back_pieces if piecemeal else repair.bring_back_packs
        try:
            link = active_link(store.path)
            count = bring_back(store, connected_copy(link), found, self._progress) if link else 0
        except Cancelled:
            raise
        except Unavailable:
            self.trouble = _("The second copy may hold what is damaged. Connect its drive, and repair again.")
            return False
        except TimeMachineError as error:
            record_failure(f"{store.path} could not be mended from its second copy", error)
            self.trouble = str(error)
            return True  # some may have, before the failure
        self._has_helped |= count > 0
        return count > 0

    def remarks(self, *, ok: bool) -> list[str]:
        helped = (
            [_("Damaged parts of the history were mended from the second copy.")] if self._has_helped else []
        )
        return helped + ([self.trouble] if self.trouble and not ok else [])
