"""The `--export` option that `diff` and `compare` share."""

from collections.abc import Iterator
from pathlib import Path

import click

from timemachine.cli.context import Json, absolute
from timemachine.system.display import printable
from timemachine.system.language import _

export_option = click.option(
    "--export", metavar="FILE", help="Also write the changes to a new .html, .pdf, .docx or .xlsx file."
)


def destination_of(text: str | None) -> Path | None:
    """Refuses a name that cannot be used, before any work is done."""
    if text is None:
        return None
    from timemachine.service.send import check_destination

    return check_destination(absolute(Path(text)))


def export_json(unmarked: list[str] | None) -> Json:
    return {} if unmarked is None else {"unmarked": unmarked}


def export_lines(destination: Path | None, unmarked: list[str] | None) -> Iterator[str]:
    if destination:
        yield ""
        yield _("Written to {place}.").format(place=printable(str(destination)))
    if unmarked:
        yield _("What it does not mark:")
        yield from (f"  {printable(each)}" for each in unmarked)
