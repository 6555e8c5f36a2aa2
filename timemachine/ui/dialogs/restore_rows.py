"""What the restore preview says of each file."""

from collections import Counter

from msgspec import Struct

from timemachine.history.packages import is_plain_folder
from timemachine.history.reasons import why_left
from timemachine.model import (
    Action,
    Change,
    ChangeKind,
    Preview,
    Snapshot,
    Untouched,
    UntouchedReason,
    name_of,
    parent_of,
)
from timemachine.system.display import printable
from timemachine.system.language import _, ngettext
from timemachine.ui import times
from timemachine.ui.widgets.item_list import Item, name_and_place


def in_order_of_concern(preview: Preview) -> list[Change | Untouched]:
    """Orders the rows so that what replaces or removes present work comes first, where it is seen."""
    order = (ChangeKind.CHANGED, ChangeKind.REMOVED, ChangeKind.MOVED, ChangeKind.ADDED)
    return [*sorted(preview.documents, key=lambda change: order.index(change.kind)), *preview.left]


class Group(Struct, frozen=True):
    """The heading above the rows of one subfolder."""

    path: str
    rows: list[Change | Untouched]


def grouped(rows: list[Change | Untouched]) -> list[Group | Change | Untouched]:
    """Rows under a heading for each subfolder. Both keep the order of concern, by their first row."""
    groups: dict[str, list[Change | Untouched]] = {}
    for row in rows:
        groups.setdefault(parent_of(row.path), []).append(row)
    if len(groups) == 1:
        return list(rows)
    return [each for path, own in groups.items() for each in (Group(path, own), *own)]


def overview(preview: Preview, rows_shown: int) -> str:
    """A line for when the list is empty, or longer than can be seen."""
    is_switch = preview.request.action is Action.SWITCH
    if not preview.documents:
        return _("No file has to change.") if is_switch else _("There is nothing to change.")
    if len(preview.documents) + len(preview.left) <= rows_shown:
        return ""
    counts = Counter(
        _pill(row.kind if isinstance(row, Change) else None, is_switch)
        for row in in_order_of_concern(preview)
    )
    return "  ·  ".join(_("{what}: {n:,}").format(what=what, n=count) for what, count in counts.items())


def present(row: Change | Untouched, flipped: bool, is_switch: bool, source: Snapshot | None) -> Item:
    """One row of the preview. `flipped` means that the user unticked a change, or ticked a file to be left."""
    if isinstance(row, Untouched):
        return _present_left(row, flipped)
    note, kind = "", None if flipped else row.kind
    if row.moved_from is not None:
        note = _("now {path}").format(path=printable(row.moved_from))
    elif row.kind is ChangeKind.REMOVED and source and not is_switch:
        note = _("added after {time}").format(time=times.when_in_sentence(source.time))
    if row.kind is ChangeKind.REMOVED and is_switch:  # it may have nothing to do with the branch
        pill, link = (_("Comes along"), _("Leave it")) if flipped else (_pill(kind, True), _("Bring along"))
        return Item(*name_and_place(row.path), pill=pill, kind=kind, link=link)
    return Item(
        *name_and_place(row.path),
        note,
        _pill(kind, is_switch),
        kind,
        ticked=None if is_switch else not flipped,
        link=_("Compare")
        if row.kind is ChangeKind.CHANGED and not is_plain_folder(row.path, row.entry)
        else "",
    )


def later_work(forced: list[str]) -> str:
    """What an undo does to work done since, given the edited files that the user has ticked."""
    if not forced:
        return _("Later work is kept.")
    words = ngettext(
        "Later work in {name} is taken back too.", "Later work in {n:,} files is taken back too.", len(forced)
    )
    return words.format(name=printable(name_of(forced[0])), n=len(forced))


def _present_left(left: Untouched, flipped: bool) -> Item:
    name, place = name_and_place(left.path)
    if left.reason is not UntouchedReason.EDITED_SINCE:
        pill = (
            _("Older version")
            if left.was_written
            else _("Not undone")
            if left.is_beyond_undo
            else _pill(None, False)
        )
        return Item(name, place, why_left(left), pill)
    if flipped:
        return Item(
            name,
            place,
            _("loses its later changes"),
            _pill(ChangeKind.CHANGED, False),
            ChangeKind.REMOVED,
            ticked=True,
        )
    return Item(name, place, why_left(left), _pill(None, False), ticked=False)


def _pill(kind: ChangeKind | None, is_switch: bool) -> str:
    return {
        ChangeKind.CHANGED: _("Will be replaced"),
        ChangeKind.ADDED: _("Will be added") if is_switch else _("Will be brought back"),
        ChangeKind.REMOVED: _("Not on that branch") if is_switch else _("Will be removed"),
        ChangeKind.MOVED: _("Will be moved") if is_switch else _("Will be moved back"),
        None: _("Left as it is"),
    }[kind]
