"""Telling subscribers, and the user's own commands, of snapshots and restores. Called with no lock held."""

from collections.abc import Callable

from timemachine.history.history import History
from timemachine.model import Outcome, Snapshot
from timemachine.service import as_json
from timemachine.service.events import commands
from timemachine.system.log import record_failure

Subscriber = Callable[[Snapshot | Outcome], object]

_subscribers: dict[object, tuple[str, Subscriber]] = {}


def subscribe(folder_id: str, subscriber: Subscriber) -> Callable[[], None]:
    """Hear of the snapshots and restores that this process makes. Gives the function that ends the subscription."""
    token = object()
    _subscribers[token] = folder_id, subscriber

    def unsubscribe() -> None:
        _subscribers.pop(token, None)

    return unsubscribe


def tell_of_snapshot(history: History, snapshot: Snapshot) -> None:
    _tell(history, "snapshot", snapshot, snapshot, dict)


def tell_of_restore(history: History, outcome: Outcome) -> None:
    if outcome.result and (operation := outcome.result.operation):
        action = {"action": operation.action.value}
        _tell(history, "restore", outcome, outcome.result, lambda: action | as_json.outcome_json(outcome))


def _tell(
    history: History,
    event: str,
    news: Snapshot | Outcome,
    snapshot: Snapshot,
    details: Callable[[], dict[str, object]],
) -> None:
    """Call every listener. The work is done and stored, so a listener's failure is only logged."""

    def payload() -> dict[str, object]:
        stored = as_json.snapshot_json(snapshot, history.every_branch())
        return {"event": event, "folder": str(history.registered_folder()), "snapshot": stored, **details()}

    listeners = [subscriber for wanted, subscriber in list(_subscribers.values()) if wanted == history.id]
    listeners.append(lambda _news: commands.call(f"on_{event}", payload))
    for listener in listeners:
        try:
            listener(news)
        except Exception as error:
            record_failure(f"A listener to the {event} of {history.path} failed", error)
