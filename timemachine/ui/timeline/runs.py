"""Groups the automatic saves made during an agent's or a script's run, so that the run takes one row."""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from timemachine.model import Run, Snapshot, SnapshotKind


def is_automatic(snapshot: Snapshot) -> bool:
    return snapshot.kind is SnapshotKind.AUTO and not snapshot.name and snapshot.parent is not None


def gather_runs(
    snapshots: Sequence[Snapshot], unfinished: Mapping[Run, int], apart: Collection[str | None]
) -> tuple[list[Snapshot], dict[str, list[Snapshot]]]:
    """The snapshots without the automatic saves that lead up to a run's end; and those saves, by that end's id.

    `unfinished` has the time up to which saves are a run's. Its newest save stands in for its end.
    """
    stand_ins = _stand_ins(snapshots, unfinished)
    rest: list[Snapshot] = []
    saves: dict[str, list[Snapshot]] = {}
    gathering: list[Snapshot] = []
    awaited = None
    for each in snapshots:
        if each.id == awaited and is_automatic(each) and each.id not in apart and each.id not in stand_ins:
            gathering.append(each)
            awaited = each.parent
        elif each.id in stand_ins or (each.run and each.ended_run):
            rest.append(stand_ins.get(each.id, each))
            gathering = saves[each.id] = [each] if each.id in stand_ins else []
            awaited = each.parent
        else:
            rest.append(each)
    return rest, saves


def _stand_ins(snapshots: Sequence[Snapshot], unfinished: Mapping[Run, int]) -> dict[str, Snapshot]:
    found = {}
    for run, until in unfinished.items():
        place = next((number for number, each in enumerate(snapshots) if each.id == run.id), None)
        if place is not None:
            branch = snapshots[place].branch
            within = (
                e for e in snapshots[:place] if e.branch == branch and e.time <= until and is_automatic(e)
            )
            if newest := next(within, None):
                found[newest.id] = replace(newest, run=run)
    return found
