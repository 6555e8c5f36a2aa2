"""Values as JSON, for the command line and for events. Scripts rely on the keys: add, but never rename or remove."""

from collections.abc import Mapping
from typing import Any

from timemachine.history.reasons import why_left, why_not_saved
from timemachine.model import SHORT_ID, Branch, Change, Outcome, Skip, Snapshot, SnapshotKind, Untouched
from timemachine.system.clock import local_time
from timemachine.system.language import _


def snapshot_json(snapshot: Snapshot, branches: Mapping[str, Branch]) -> dict[str, Any]:
    run = snapshot.run
    return {
        "id": snapshot.id,
        "state": snapshot.state,
        "parent": snapshot.parent,
        "time": local_time(snapshot.time).isoformat(),
        "name": snapshot.name,
        **({"note": snapshot.note} if snapshot.name else {}),
        "kind": snapshot.kind.value,
        "branch": branches[snapshot.branch].name,
        **({"run": {"id": run.id, "by": run.by}, "label": label_of(snapshot)} if run else {}),
    }


def label_of(snapshot: Snapshot) -> str | None:
    """For the two ends of a run. Not a name, which would keep them for good."""
    if not snapshot.run:
        return None
    label = _("Before AI run {id}") if snapshot.kind is SnapshotKind.BEFORE_RUN else _("After AI run {id}")
    return label.format(id=snapshot.run.id[:SHORT_ID])


def change_json(change: Change) -> dict[str, Any]:
    origin = {} if change.moved_from is None else {"from": change.moved_from}
    return {"path": change.path, "change": change.kind.value, **origin}


def skip_json(skip: Skip | Untouched) -> dict[str, Any]:
    part = {"part": skip.part} if isinstance(skip, Untouched) and skip.part else {}
    return {"path": skip.path, "reason": skip.reason.value, "message": why(skip), **part}


def outcome_json(outcome: Outcome) -> dict[str, Any]:
    return {
        "safety": outcome.safety.id if outcome.safety else None,
        "changes": [change_json(change) for change in outcome.changes],
        "verified": outcome.verified,
        "whole": outcome.is_whole,
        "left": [skip_json(left) for left in outcome.left],
    }


def why(skip: Skip | Untouched) -> str:
    return why_not_saved(skip) if isinstance(skip, Skip) else why_left(skip)
