"""The clean-up that follows a save when nothing is watching. It loads the rest only if one is called for."""

from timemachine.cleanup.space import keep_reserve, space_of
from timemachine.errors import TimeMachineError
from timemachine.history.history import History
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress


def keep_within_bounds(history: History, progress: Progress) -> TimeMachineError | None:
    """Clean up if the history has outgrown its bounds. The save stands, so a failure is returned, not raised."""
    try:
        keep_reserve(history)
        if space_of(history).calls_for_cleanup:
            from timemachine.cleanup.clean_up import clean_up

            clean_up(history, progress)
    except TimeMachineError as error:
        record_failure(f"The history of {history.path} could not be kept within its bounds", error)
        return error
    return None
