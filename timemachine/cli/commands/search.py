"""The command that searches the names and the text of every saved version."""

from collections.abc import Iterator
from contextlib import closing

import click

from timemachine.cli.context import Context, command
from timemachine.cli.output.lines import file_line, when
from timemachine.errors import BadInput
from timemachine.service.as_json import snapshot_json
from timemachine.system.display import printable
from timemachine.system.language import _


@command("search")
@click.argument("text", nargs=-1, required=True)
@click.option("--rebuild", is_flag=True, help="Read every version afresh first.")
def search(context: Context, text: tuple[str, ...], rebuild: bool) -> None:
    """Find the versions whose text or name holds all the words, in any order."""
    from timemachine.history.versions.comparisons import Comparisons
    from timemachine.search import indexing, queries

    folder, query = context.folder(), " ".join(text)
    if not query.strip():
        raise BadInput(
            _("There is nothing to search for. Type a few words that the file held, or part of its name.")
        )
    if rebuild:
        queries.rebuild(folder.history)
    with context.progress() as progress, closing(Comparisons()) as reader:
        indexing.read_texts(folder.history, reader, progress, everything=True)
        found = queries.find(folder.history, query, progress)

    def lines() -> Iterator[str]:
        yield from (file_line(each, f"★ {each.name}") for each in found.checkpoints)
        for match in found.matches:
            until = _("until {time}").format(time=when(match.until)) if match.until else _("still there")
            yield file_line(match.snapshot, f"{match.path} ({until})")
            if match.excerpt:
                yield f"          {printable(match.excerpt)}"
        if not found.matches and not found.checkpoints:
            yield _("Nothing found. All the words must be in one version of a file.")

    context.answer(
        lambda: {
            "matches": [
                {"path": each.path, "snapshot": each.snapshot.id, "excerpt": each.excerpt}
                for each in found.matches
            ],
            "checkpoints": [snapshot_json(each, folder.history.every_branch()) for each in found.checkpoints],
        },
        lines,
    )


COMMANDS = (search,)
