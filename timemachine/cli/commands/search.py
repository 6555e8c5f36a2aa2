"""Finding what was lost: `search`, and the `--path` and `--deleted` of `log`.

The service's side is imported late, so that the other commands start without it.
"""

from collections.abc import Iterator
from contextlib import closing

import click

from timemachine.cli.context import Context, command
from timemachine.cli.output import lines as shapes
from timemachine.errors import BadInput
from timemachine.model import Snapshot
from timemachine.service.protected_folder import ProtectedFolder
from timemachine.system.display import printable
from timemachine.system.language import _


def list_versions(context: Context, folder: ProtectedFolder, path: str, every_branch: bool) -> None:
    from timemachine.search import queries

    with context.progress() as progress:
        versions = queries.history_of(folder, path, progress, every_branch=every_branch)
    branches = folder.every_branch()
    context.answer(
        lambda: {
            "snapshots": [
                shapes.snapshot_json(each.snapshot, branches) | {"path": each.path, "change": each.kind.value}
                for each in versions
            ]
        },
        lambda: (
            [_line(each.snapshot, f"{shapes.change_word(each.kind):<8} {each.path}") for each in versions]
            or [_("It has not been saved yet.")]
        ),
    )


def list_deleted(context: Context, folder: ProtectedFolder, within: str) -> None:
    from timemachine.search import queries

    with context.progress() as progress:
        deleted = [
            each
            for each in queries.deleted_files(folder, progress)
            if not each.lives_on and (not within or (each.path + "/").startswith(within + "/"))
        ]

    def lines() -> Iterator[str]:
        yield from (_line(each.last, each.path, each.deleted_at) for each in deleted)
        yield (
            _("Bring one back with “timemachine restore ID --path PATH”.")
            if deleted
            else _("Nothing has been deleted.")
        )

    context.answer(
        lambda: {"files": [{"path": each.path, "snapshot": each.last.id} for each in deleted]}, lines
    )


@command("search")
@click.argument("text", nargs=-1, required=True)
@click.option("--rebuild", is_flag=True, help="Read every version afresh first.")
def search(context: Context, text: tuple[str, ...], rebuild: bool) -> None:
    """Find the versions whose text or name holds all the words, in any order."""
    from timemachine.history.versions.temp_copies import Comparisons
    from timemachine.search import queries

    folder, query = context.folder(), " ".join(text)
    if not query.strip():
        raise BadInput(
            _("There is nothing to search for. Type a few words that the file held, or part of its name.")
        )
    if rebuild:
        queries.rebuild(folder)
    with context.progress() as progress, closing(Comparisons()) as reader:
        queries.read_texts(folder, reader, progress, everything=True)
        found = queries.find(folder, query, progress)

    def lines() -> Iterator[str]:
        yield from (_line(each, f"★ {each.name}") for each in found.checkpoints)
        for match in found.matches:
            until = (
                _("until {time}").format(time=shapes.when(match.until)) if match.until else _("still there")
            )
            yield _line(match.snapshot, f"{match.path} ({until})")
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
            "checkpoints": [shapes.snapshot_json(each, folder.every_branch()) for each in found.checkpoints],
        },
        lines,
    )


def _line(snapshot: Snapshot, text: str, moment: int | None = None) -> str:
    return shapes.log_line(snapshot, printable(text), moment)


COMMANDS = (search,)
