"""From three files to the merged one, with its preview. Runs in the worker process."""

import tempfile
from pathlib import Path

from msgspec.structs import replace

from timemachine.compare import engine, limits
from timemachine.compare.content import Content
from timemachine.compare.edit.job import CheckFailed, Job, Refused
from timemachine.compare.edit.registry import ADAPTERS, why_not_editable
from timemachine.compare.edit.values import Merged, Selection
from timemachine.compare.formats import Format
from timemachine.compare.readers.detect import detect
from timemachine.compare.readers.registry import read
from timemachine.system.language import _


def merge(name: str, base: Path, today: Path, other: Path, selection: Selection) -> Merged:
    """Makes the selected changes, of those from `base` to `other`, in `today`. Raises Refused or Unreadable."""
    sizes = {path: path.stat().st_size for path in (base, today, other)}
    if max(sizes.values()) > limits.MAX_FILE_BYTES:
        raise limits.too_many_bytes(limits.MAX_FILE_BYTES)
    formats = {detect(path, name) for path, size in sizes.items() if size} or {Format.TEXT}
    if reason := why_not_editable(formats):
        raise Refused(reason)
    format = formats.pop()
    if not all(sizes.values()) and format not in (Format.TEXT, Format.CSV):
        raise Refused(_("One of the versions is empty (0 bytes). Restore the whole file instead."))
    job = Job(name, format, base, today, other, selection)
    merged = ADAPTERS[format](job)
    if merged.data is None or merged.data == today.read_bytes():
        return replace(merged, data=None)
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result")
        result.write_bytes(merged.data)
        known = {(format, today): job.readings.today, (format, result): job.readings.written}

        def read_once(found: Format, path: Path, name: str) -> Content:
            return known.get((found, path)) or read(found, path, name)

        try:
            return replace(merged, preview=engine.compare(name, today, result, read=read_once))
        except engine.VersionUnreadable as error:
            raise CheckFailed("the result cannot be read") from error
