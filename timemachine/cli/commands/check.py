"""The command that checks and repairs a history."""

from collections.abc import Iterator

import click

from timemachine.cli.context import DONE, FAILED, Context, command
from timemachine.system.language import _, ngettext


@command("check")
@click.option("--repair", is_flag=True, help="Mend what can be, saving again what the folder still has.")
def check(context: Context, repair: bool) -> int:
    """Read and verify the whole history. Your files are never changed."""
    folder = context.folder()
    with context.progress() as progress:
        report = folder.check(progress, repair=repair)

    def lines() -> Iterator[str]:
        yield from report.repaired
        yield from (problem.message for problem in report.problems)
        if report.ok:
            yield ngettext(
                "Checked {n:,} snapshot: nothing is damaged.",
                "Checked {n:,} snapshots: nothing is damaged.",
                report.snapshots,
            ).format(n=report.snapshots)
        elif repair:
            yield _("This damage could not be repaired. Everything else can still be restored.")
        else:
            yield _("The history is damaged. Run “timemachine check --repair” to mend what can be.")

    context.answer(
        lambda: {
            "ok": report.ok,
            "problems": [
                {"message": problem.message, "path": problem.path, "snapshot": problem.snapshot}
                for problem in report.problems
            ],
            "repaired": report.repaired,
            "snapshots": report.snapshots,
        },
        lines,
    )
    return DONE if report.ok else FAILED


COMMANDS = (check,)
