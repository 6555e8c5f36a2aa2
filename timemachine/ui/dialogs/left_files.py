"""The list of the files that a restore or a copy left out, or could not write as they were."""

from PySide6.QtWidgets import QWidget

from timemachine.history.reasons import why_left
from timemachine.model import Untouched
from timemachine.system.language import _
from timemachine.ui.dialogs.basic import ListDialog
from timemachine.ui.widgets.item_list import Item, name_and_place


def show_left(parent: QWidget, leftovers: list[Untouched]) -> None:
    title, lead = _("Left as they were"), _("These were not touched, so nothing in them was lost.")
    if any(left.was_written or left.is_beyond_undo for left in leftovers):
        title, lead = _("Not as they were"), ""
    ListDialog(
        parent,
        title,
        lead,
        sorted(leftovers, key=lambda left: not left.missed),
        lambda left: Item(*name_and_place(left.path), why_left(left)),
    ).open()
