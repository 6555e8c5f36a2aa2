"""Which adapter edits which format. Each is imported on first use, which keeps the worker's start quick."""

from collections.abc import Callable

from timemachine.compare.edit.job import Job
from timemachine.compare.edit.values import Merged
from timemachine.compare.formats import Format
from timemachine.system.language import _

# An adapter gives the new bytes, the clashes and the refusals, or raises Refused. `merge` adds the preview.
Adapter = Callable[[Job], Merged]

ADAPTERS: dict[Format, Adapter] = {}


def why_not_editable(formats: set[Format]) -> str:
    """Why changes cannot be carried between versions in these formats; "" if they can."""
    if not formats <= ADAPTERS.keys():
        return _("Single changes cannot be made inside this kind of file.")
    if len(formats) > 1:
        return _("The versions are in different formats, so single changes cannot be carried between them.")
    return ""
