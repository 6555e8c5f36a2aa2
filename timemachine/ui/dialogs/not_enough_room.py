"""When a folder may not fit: keep its history on another drive, or protect fewer subfolders."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from timemachine.history.skip_patterns import pattern_for_subfolder
from timemachine.service.jobs import Queue
from timemachine.service.library import Estimate
from timemachine.system.disk_space import free_space
from timemachine.system.display import printable, size_text
from timemachine.system.language import _
from timemachine.ui.dialogs.basic import Dialog, choose_folder
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import Button, Label, set_role
from timemachine.ui.widgets.item_list import Item, ItemList
from timemachine.ui.widgets.size_bar import Part, SizeBar


class NotEnoughRoomDialog(Dialog):
    """Asks, before a first snapshot that may not fit, where to keep the history and what to leave out."""

    def __init__(self, parent: QWidget, session: Session, name: str, estimate: Estimate) -> None:
        lead = _("Keep its history on another drive, or untick subfolders that need no protection.")
        super().__init__(parent, _("There may not be room for {name}").format(name=name), lead, "", width=580)
        self.keep_in: Path | None = None
        self._whole = estimate
        self._free = estimate.free_bytes
        self._unticked: set[str] = set()
        self._loading = LatestJob(session, Queue.READ)
        self.finished.connect(lambda: self._loading.abandon())
        self.list = ItemList(_("Subfolders"), inset=8, tick_boxes=True)
        self.list.show_values(
            sorted(estimate.parts, key=lambda part: -estimate.parts[part][1]), self._present
        )
        self.list.setFixedHeight(self.list.row_height() * min(len(estimate.parts), 7) + 2)
        self.list.toggled.connect(self._toggle)
        self.verdict = Label(role="strong", wrap=True)
        self.drive_button = Button(_("Use another drive…"), self._choose_drive)
        self.body.addWidget(self.list)
        self.bar = SizeBar()
        self.body.addWidget(self.bar)
        self.body.addWidget(self.verdict)
        self.buttons.insertWidget(0, self.drive_button)
        self._update()

    def estimate(self) -> Estimate:
        return Estimate(
            {name: part for name, part in self._whole.parts.items() if name not in self._unticked}, self._free
        )

    def skip_patterns(self) -> tuple[str, ...]:
        return tuple(map(pattern_for_subfolder, sorted(self._unticked)))

    def _present(self, part: str) -> Item:
        size = size_text(self._whole.parts[part][1])
        if not part:
            return Item(_("Files outside the subfolders"), note=size)
        return Item(printable(part), note=size, ticked=part not in self._unticked)

    def _toggle(self, part: str) -> None:
        self._unticked ^= {part}
        self._update()

    def _choose_drive(self) -> None:
        def measure(place: Path) -> None:
            self._loading.start(
                lambda progress: free_space(place), lambda free: use(place, free), self.show_problem
            )

        def use(place: Path, free: int) -> None:
            self.keep_in, self._free = place, free
            self._update()

        choose_folder(self, _("Choose where to keep the history"), measure)

    def _update(self) -> None:
        estimate = self.estimate()
        colours, is_tight = theme().colours, estimate.is_tight
        self.bar.show_parts(
            [Part(_("To protect"), estimate.bytes, colours.star if is_tight else colours.good)],
            Part(_("Free"), self._free, colours.muted),
        )
        if not is_tight:
            verdict = _("There is room now.")
        elif estimate.bytes > self._free:
            verdict = _("That is more than is free. Saving would stop before the disk is full.")
        else:
            verdict = _("That leaves little room for later versions.")
        where = _("The history will be kept in {place}.").format(place=printable(str(self.keep_in)))
        self.verdict.setText(f"{verdict} {where}" if self.keep_in else verdict)
        self.confirm_button.set_label(_("Protect anyway") if is_tight else _("Protect"))
        set_role(self.confirm_button, "" if is_tight else "primary")
        set_role(self.drive_button, "primary" if is_tight else "")
        (self.drive_button if is_tight else self.confirm_button).setDefault(True)
        self.fit()
        self.list.repaint_rows()
