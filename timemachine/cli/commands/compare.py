"""The command that compares any two files on disk."""

from pathlib import Path

import click

from timemachine.cli.context import Context, absolute, command
from timemachine.cli.output.comparison import content_json, content_lines
from timemachine.compare.worker.client import Comparer


@command("compare")
@click.argument("before")
@click.argument("after")
def compare(context: Context, before: str, after: str) -> None:
    """Compare any two files. They need not be in a protected folder."""
    with Comparer() as comparer:
        comparison = comparer.compare_files(absolute(Path(before)), absolute(Path(after)))
    context.answer(lambda: {"content": content_json(comparison)}, lambda: content_lines(comparison))


COMMANDS = (compare,)
