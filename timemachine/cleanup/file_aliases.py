"""Every name that a file has had, so that forgetting it leaves no version behind under another."""

from collections import defaultdict
from dataclasses import dataclass

from timemachine.model import ancestors
from timemachine.search.file_events import MOVED_AWAY, Event, Events
from timemachine.system import files


@dataclass(frozen=True)
class FileAliases:
    """Where a file, or all that was in a subfolder, has been."""

    path: str
    other_names: dict[str, set[bytes]]  # and what it held there: other files may have had those names too
    copies: list[str]  # other files with the same bytes, which stay


def aliases_of(events: Events, path: str) -> FileAliases:
    start = files.encode_name(path)
    within = "paths.path = ? OR (paths.path > ? AND paths.path < ?) ORDER BY sequence"
    here = events.select(within, start, start + b"/", start + b"0")
    # A file that left a subfolder, or left its name to another file, is not what the user means.
    followed = {
        event.file for event in {event.file: event for event in here}.values() if event.kind != MOVED_AWAY
    }
    followed.update(event.file for event in here[-1:] if event.path == path)
    own: list[Event] = [event for number in followed for event in events.select("file = ?", number)]
    other_names = defaultdict(set)
    for event in own:
        if not _is_within(event.path, path):
            other_names[event.path].add(event.entry.content)
    same_bytes = "content = (SELECT id FROM contents WHERE ref = ?)"
    copies = {
        event.path
        for ref in {event.entry.ref for event in (*own, *here) if event.entry.size}
        for event in events.select(same_bytes, ref)
        if event.file not in followed and not _is_within(event.path, path)
    }
    return FileAliases(path, dict(other_names), sorted(copies))


def _is_within(path: str, top: str) -> bool:
    return top in (path, *ancestors(path))
