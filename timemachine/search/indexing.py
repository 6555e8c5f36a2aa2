"""Reading the text of stored versions, to fill the full-text index."""

import re
import time
from collections.abc import Iterator

from timemachine.compare.formats import as_plain_text
from timemachine.compare.values import Comparison, Status, Style
from timemachine.errors import Damaged
from timemachine.history.history import History
from timemachine.history.versions.comparisons import Comparisons
from timemachine.history.versions.temp_copies import Version
from timemachine.model import Entry
from timemachine.search import text_index
from timemachine.search.file_events import Events, with_events
from timemachine.system.log import record_failure
from timemachine.system.progress import Progress

_LARGEST_READ = 100 * 1024 * 1024
_READ_DIRECTLY = 256 * 1024
# Names that are never text: unpacking them only to learn so would cost more than all the documents.
_WORDLESS = re.compile(
    r"\.(jpe?g|png|gif|webp|tiff?|bmp|hei[cf]|ico|psd|cr2|nef|arw|dng|mp[34]|m4[av]|wav|flac|ogg|aac|mov|avi|mkv"
    r"|webm|zip|[gx]z|bz2|7z|rar|iso|dmg|exe|dll|so|dylib|pyc)$",
    re.IGNORECASE,
)


def read_texts(history: History, reader: Comparisons, progress: Progress, *, everything: bool) -> bool:
    """Index the text of versions that are new to the search. True if there may be more to do."""

    def read_text(path: str, entry: Entry) -> list[str] | None:
        if not 0 < entry.size <= _LARGEST_READ or _WORDLESS.search(path):
            return []
        version = Version(history, path, entry)
        try:
            data = b"".join(history.read(entry)) if entry.size <= _READ_DIRECTLY else None
            if data and (text := as_plain_text(path, data)):
                return text.splitlines()
            shown = reader.compare(version, version, progress)
            # A worker that died, or ran out of time or memory, gives these answers too.
            return None if shown.status in (Status.DAMAGED, Status.TOO_LARGE) else list(_paragraphs(shown))
        except Damaged as error:  # `check` tells the user; the rest can still be searched
            record_failure(f"{path} could not be indexed", error)
            return None

    began = time.time()

    def work(known: Events) -> bool:
        while (more := text_index.read_some(known.database, read_text, progress, began)) and everything:
            pass
        return more

    return with_events(history, progress, work)


def _paragraphs(shown: Comparison) -> Iterator[str]:
    if shown.text:
        side = shown.text.after
        ours = (Style.LABEL, Style.PICTURE)
        yield from (
            text for number, text in enumerate(side.paragraphs) if side.styles.get(number) not in ours
        )
    for sheet in shown.sheets:
        yield sheet.name
        yield from (" · ".join(filter(None, row)) for row in sheet.after.rows)
