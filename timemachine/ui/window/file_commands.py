"""What can be done with the files that are selected, whether from a button, a menu or a drag."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from timemachine.history.versions.package_copies import package_to_open
from timemachine.history.versions.temp_copies import Version
from timemachine.system.language import _
from timemachine.ui.actions.drag_out import DragOut
from timemachine.ui.files.listings import ChangeListing
from timemachine.ui.opening import show_in_folder, show_on_desktop
from timemachine.ui.session import Session
from timemachine.ui.sides import Side
from timemachine.ui.window.workspace import Workspace


class FileCommands(QObject):
    """Runs each action on the detail panel's selection, in the folder that the selection belongs to."""

    def __init__(self, session: Session, window: QWidget, space: Workspace) -> None:
        super().__init__(window)
        self._session, self._window, self._space, self._detail = session, window, space, space.detail
        self._drag_out = DragOut(session, window)
        detail, preview = self._detail, self._detail.preview
        detail.send_button.clicked.connect(self.send)
        detail.history.restore_requested.connect(
            lambda side: space.act(space.restore_actions.restore_versions, [side])
        )
        preview.pane.put_back_requested.connect(partial(self._act_inside, space.put_back_actions.put_back))
        preview.pane.history_requested.connect(partial(self._act_inside, space.put_back_actions.show_history))
        preview.open_requested.connect(self.open)
        preview.copy_requested.connect(self.save_copy)
        preview.reveal_requested.connect(self.reveal)
        preview.restore_requested.connect(lambda side: self.restore([side]))
        preview.drag_requested.connect(lambda side: self._drag([side]))
        for page in detail.pages:
            page.opened.connect(lambda: self.open(self.shown_side()))
            page.drag_requested.connect(lambda: self._drag(self._latest_sides()))

    def shown_side(self) -> Side | None:
        """Of the one file that is selected, the later version, or the earlier if the file is gone."""
        sides = self._latest_sides()
        return sides[0] if len(sides) == 1 else None

    def open(self, side: Side | None) -> None:
        if side and side.is_package and side.entry and side.snapshot:
            version = Version(self._detail.pairs()[0].folder.history, side.path, side.entry)
            self._session.read(
                _("That version could not be opened."),
                partial(package_to_open, version, side.snapshot.time),
                partial(show_on_desktop, self._session),
            )
        elif side and side.is_document:
            self._space.save_copy_actions.open_version(self._detail.pairs()[0].folder, side)

    def save_copy(self, side: Side | None) -> None:
        if side:
            self._act(lambda state: self._space.save_copy_actions.save_version(state.folder, side))

    def reveal(self, side: Side | None) -> None:
        if side:
            show_in_folder(self._session, self._detail.pairs()[0].folder.path / side.home)

    def restore(self, sides: list[Side]) -> None:
        if sides:
            self._act(self._space.restore_actions.restore_versions, sides)

    def forget(self) -> None:
        if side := self.shown_side():
            self._act(self._space.snapshot_actions.forget_file, side.path)

    def send(self) -> None:
        from timemachine.ui.dialogs.send import SendDialog

        detail, pair = self._detail, self._detail.preview.pair
        if pair and pair.before:
            listing = detail.snapshot.listing if detail.page() is detail.snapshot else None
            changes = listing if isinstance(listing, ChangeListing) else None
            SendDialog.for_pair(self._window, self._session, pair, changes).open()

    def _latest_sides(self) -> list[Side]:
        return [pair.latest for pair in self._detail.pairs() if pair.latest]

    def _drag(self, sides: list[Side]) -> None:
        if sides:
            self._drag_out.start(self._detail.pairs()[0].folder, sides)

    def _act(self, action: Callable[..., object], *arguments: object) -> None:
        self._space.act_in(self._detail.pairs()[0].folder, action, *arguments)

    def _act_inside(self, action: Callable[..., object], what: object) -> None:
        preview = self._detail.preview
        self._act(action, preview.pair, preview.pane.comparison(), what)
