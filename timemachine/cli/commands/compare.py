"""The command that compares any two files on disk."""

from contextlib import closing
from pathlib import Path

import click

from timemachine.cli.context import Context, absolute, command
from timemachine.cli.exports import destination_of, export_json, export_lines, export_option
from timemachine.cli.output.comparison import content_json, content_lines
from timemachine.history.versions.comparisons import Comparisons
from timemachine.service.send import send_file
from timemachine.system.display import printable


@command("compare")
@click.argument("before")
@click.argument("after")
@export_option
def compare(context: Context, before: str, after: str, export: str | None) -> None:
    """Compare any two files. They need not be in a protected folder."""
    paths, destination = [absolute(Path(each)) for each in (before, after)], destination_of(export)
    with closing(Comparisons()) as comparisons:
        comparison = comparisons.compare_files(*paths)
        labels = printable(paths[0].name), printable(paths[1].name)
        unmarked = send_file(comparisons, comparison, labels[1], labels, destination) if destination else None
    context.answer(
        lambda: {"content": content_json(comparison), **export_json(unmarked)},
        lambda: [*content_lines(comparison), *export_lines(destination, unmarked)],
    )


COMMANDS = (compare,)
