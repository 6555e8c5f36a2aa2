"""Reading the text of stored versions, to fill the full-text index."""

import time

from timemachine.errors import Damaged
from timemachine.history.history import History
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import Version
from timemachine.history.versions.text import paragraphs_of
from timemachine.model import Entry
from timemachine.search import text_index
from timemachine.search.file_events import Events, with_events
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress


def read_texts(history: History, reader: Comparisons, progress: Progress, *, everything: bool) -> bool:
    """Index the text of versions that are new to the search. True if there may be more to do."""

    def read_text(path: str, entry: Entry) -> list[str] | None:
        try:
            return paragraphs_of(Version(history, path, entry), reader, progress)
        except Damaged as error:  # `check` tells the user; the rest can still be searched
            record_failure(f"{path} could not be indexed", error)
            return None

    began = time.time()

    def work(known: Events) -> bool:
        while (more := text_index.read_some(known.database, read_text, progress, began)) and everything:
            pass
        return more

    return with_events(history, progress, work)
