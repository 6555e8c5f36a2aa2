"""What the restore preview says of each file."""

from collections import Counter

from timemachine.history.reasons import why_left
from timemachine.model import Action, Change, ChangeKind, Preview, Snapshot, Untouched, UntouchedReason
from timemachine.system.display import printable
from timemachine.system.language import _
from timemachine.ui import times
from timemachine.ui.widgets.item_list import Item, name_and_place


def in_order_of_concern(preview: Preview) -> list[Change | Untouched]:
    """Orders the rows so that what replaces or removes present work comes first, where it is seen."""
    order = (ChangeKind.CHANGED, ChangeKind.REMOVED, ChangeKind.MOVED, ChangeKind.ADDED)
    return [*sorted(preview.changes, key=lambda change: order.index(change.kind)), *preview.left]


def overview(preview: Preview, rows_shown: int) -> str:
    """A line for when the list is empty, or longer than can be seen."""
    is_switch = preview.request.action is Action.SWITCH
    if not preview.changes:
        return _("No file has to change.") if is_switch else _("There is nothing to change.")
    if len(preview.changes) + len(preview.left) <= rows_shown:
        return ""
    counts = Counter(
        _pill(row.kind if isinstance(row, Change) else None, is_switch)
        for row in in_order_of_concern(preview)
    )
    return "  ·  ".join(_("{what}: {n:,}").format(what=what, n=count) for what, count in counts.items())


def present(row: Change | Untouched, flipped: bool, is_switch: bool, source: Snapshot | None) -> Item:
    """One row of the preview. `flipped` means that the user unticked a change, or ticked a file to be left."""
    if isinstance(row, Untouched):
        kind = ChangeKind.CHANGED if flipped else None
        ticked = flipped if row.reason is UntouchedReason.EDITED_SINCE else None
        return Item(*name_and_place(row.path), why_left(row), _pill(kind, is_switch), kind, ticked=ticked)
    note, kind = "", None if flipped else row.kind
    if row.moved_from is not None:
        note = _("now {path}").format(path=printable(row.moved_from))
    elif row.kind is ChangeKind.REMOVED and source and not is_switch:
        note = _("added after {time}").format(time=times.when_in_sentence(source.time))
    return Item(
        *name_and_place(row.path),
        note,
        _pill(kind, is_switch),
        kind,
        ticked=None if is_switch else not flipped,
        link=_("Compare") if row.kind is ChangeKind.CHANGED and not row.entry.is_folder else "",
    )


def _pill(kind: ChangeKind | None, is_switch: bool) -> str:
    return {
        ChangeKind.CHANGED: _("Changes") if is_switch else _("Goes back"),
        ChangeKind.ADDED: _("Appears") if is_switch else _("Comes back"),
        ChangeKind.REMOVED: _("Is put away") if is_switch else _("Is removed"),
        ChangeKind.MOVED: _("Moves") if is_switch else _("Moves back"),
        None: _("Left as it is"),
    }[kind]
