"""Telling subscribers, and the user's own commands, of snapshots and restores. Called with no lock held."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from timemachine.model import Outcome, Snapshot
from timemachine.service import as_json as shapes
from timemachine.service.events import commands
from timemachine.system.log import record_failure

if TYPE_CHECKING:
    from timemachine.service.protected_folder import ProtectedFolder

Subscriber = Callable[[Snapshot | Outcome], object]

_subscribers: dict[object, tuple[str, Subscriber]] = {}


def subscribe(folder_id: str, subscriber: Subscriber) -> Callable[[], None]:
    """To what this process does. Gives the function that ends the subscription."""
    token = object()
    _subscribers[token] = folder_id, subscriber

    def unsubscribe() -> None:
        _subscribers.pop(token, None)

    return unsubscribe


def tell_of_snapshot(folder: "ProtectedFolder", snapshot: Snapshot) -> None:
    _tell(folder, "snapshot", snapshot, snapshot, dict)


def tell_of_restore(folder: "ProtectedFolder", outcome: Outcome) -> None:
    if outcome.result and (operation := outcome.result.operation):
        action = {"action": operation.action.value}
        _tell(folder, "restore", outcome, outcome.result, lambda: action | shapes.outcome_json(outcome))


def _tell(
    folder: "ProtectedFolder",
    event: str,
    news: Snapshot | Outcome,
    snapshot: Snapshot,
    details: Callable[[], dict[str, object]],
) -> None:
    """The work is done and stored, so nothing that fails here may say otherwise."""

    def as_json() -> dict[str, object]:
        stored = shapes.snapshot_json(snapshot, folder.every_branch())
        return {"event": event, "folder": str(folder.path), "snapshot": stored, **details()}

    listeners = [subscriber for wanted, subscriber in list(_subscribers.values()) if wanted == folder.id]
    listeners.append(lambda _news: commands.call(f"on_{event}", as_json))
    for listener in listeners:
        try:
            listener(news)
        except Exception as error:
            record_failure(f"A listener to the {event} of {folder.path} failed", error)
