"""The line under a grid, or under several chosen files: how many are chosen, and the button that restores them."""

from PySide6.QtWidgets import QFrame

from timemachine.compare.formats import kind_by_name
from timemachine.compare.values import Kind
from timemachine.model import ancestors
from timemachine.service.describe import count_files
from timemachine.system.language import _, ngettext
from timemachine.ui import times
from timemachine.ui.sides import Pair, Side, Standing, Standings
from timemachine.ui.widgets.basic import Button, FittingLabel, row, set_role


class SelectionBar(QFrame):
    """Shows what can be done with a selection that has no comparison on show."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "strip")
        self.words = FittingLabel("muted")
        self.view_button = Button(_("Look closer"))
        self.restore_button = Button(role="primary")
        layout = row(self.words, self.view_button, self.restore_button, margins=(20, 8, 16, 8))
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_selection(
        self, pairs: list[Pair], sides: list[Side], standings: Standings, *, may_fill: bool
    ) -> None:
        """`sides` are those of the selected `pairs` that can be restored."""
        count, earlier = len(pairs), {pair.before for pair in pairs}
        self.words.setMinimumHeight(self.restore_button.sizeHint().height())  # so that nothing jumps
        chosen = ngettext("{n:,} selected.", "{n:,} selected.", count).format(n=count)
        if standings and not sides:
            hint = ngettext("It is the same today.", "They are the same today.", count)
        else:
            hint = ngettext("Drag it out to copy it.", "Drag them out to copy them.", count)
        self.words.say(*((f"{chosen} {hint}", chosen) if count else (_("Click a picture to choose it."),)))
        self.view_button.setVisible(count == 1)
        self.restore_button.setVisible(bool(sides))
        set_role(self.restore_button, "primary" if may_fill else "")
        if sides:
            self.restore_button.set_label(_label(sides, standings, earlier.issuperset(sides)))


def _label(sides: list[Side], standings: Standings, are_earlier: bool) -> str:
    count = sum(side.file_count for side in _outermost(sides))
    if all(kind_by_name(side.path) is Kind.IMAGE for side in sides):
        what = ngettext("{n:,} picture", "{n:,} pictures", count).format(n=count)
    else:
        what = count_files(count)
    moments = {side.snapshot for side in sides if side.snapshot}
    if all(standings[side] is Standing.GONE for side in sides):
        return _("Bring back {files}…").format(files=what)
    if are_earlier:  # their time may read the same as that on the button for the whole folder
        return _("Restore {files} to before these changes…").format(files=what)
    if len(moments) == 1:
        return _("Restore {files} to {time}…").format(files=what, time=times.briefly(moments.pop().time))
    return _("Restore {files}…").format(files=what)


def _outermost(sides: list[Side]) -> list[Side]:
    paths = {side.path for side in sides}
    return [side for side in sides if paths.isdisjoint(ancestors(side.path))]
