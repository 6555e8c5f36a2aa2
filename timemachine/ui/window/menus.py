"""The menus and their shortcuts. Each button runs the same action as its menu entry."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QMainWindow, QMenu

from timemachine.model import MAIN_BRANCH_NAME
from timemachine.system import places
from timemachine.system.language import _
from timemachine.ui.actions.add_folder import AddFolderActions
from timemachine.ui.app.language import add_language_menu
from timemachine.ui.detail.against import Against
from timemachine.ui.detail.snapshot_heading import Tab
from timemachine.ui.dialogs.basic import Dialog
from timemachine.ui.opening import show_on_desktop
from timemachine.ui.session import Session
from timemachine.ui.style.theme import ZOOM_STEPS, theme
from timemachine.ui.timeline.selection import Selection
from timemachine.ui.widgets.basic import no_mnemonic
from timemachine.ui.window.file_commands import FileCommands
from timemachine.ui.window.workspace import Workspace

Key = QKeySequence.StandardKey
Keys = str | QKeySequence.StandardKey


class Menus(QObject):
    """Builds the menu bar and the context menus, and enables each entry when it applies to the selection."""

    quit_requested = Signal()
    language_changed = Signal()

    def __init__(
        self,
        window: QMainWindow,
        session: Session,
        workspace: Workspace,
        add_folder_actions: AddFolderActions,
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._space, self._add_folder_actions = (
            window,
            session,
            workspace,
            add_folder_actions,
        )
        self._file_commands = FileCommands(session, window, workspace)
        self._conditions: list[tuple[QAction, Callable[[], object]]] = []
        bar = window.menuBar()
        self.folder_menu = bar.addMenu(_("&Folder"))
        self._folder_menu(self.folder_menu)
        self._edit_menu(bar.addMenu(_("&Edit")))
        self._snapshot_menu(bar.addMenu(_("&Snapshot")))
        self._file_menu(bar.addMenu(_("F&ile")))
        for menu in (bar.addMenu(_("&Branch")), workspace.sidebar.branch_button.choices):
            menu.aboutToShow.connect(partial(self._fill_with_branches, menu))
            self._fill_with_branches(menu)
        self._view_menu(bar.addMenu(_("&View")))
        self._help_menu(bar.addMenu(_("&Help")))
        workspace.changed.connect(self.update)
        self.update()

    def recover(self) -> None:
        from timemachine.ui.dialogs.second_copy.recover import start_recovery

        start_recovery(self._window, self._session, self._add_folder_actions.note_recovered)

    def compare_files(self, *chosen: Path) -> None:
        from timemachine.ui.dialogs.two_files import choose_two_files

        choose_two_files(self._window, self._session, chosen)

    def update(self) -> None:
        for action, condition in self._conditions:
            action.setEnabled(self._space.state is not None and bool(condition()))

    def _add(
        self,
        menu: QMenu,
        text: str,
        do: Callable[[], object],
        *keys: Keys,
        when: Callable[[], object] | None = lambda: True,
        button: QAbstractButton | None = None,
    ) -> QAction:
        """Adds an entry, enabled while a folder is shown and `when` holds. None means always."""
        action = menu.addAction(text)
        action.triggered.connect(lambda: do())
        bindings = [
            each
            for key in keys
            for each in ([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key))
        ]
        action.setShortcuts(list({each.toString(): each for each in bindings}.values()))
        if when:
            self._conditions.append((action, when))
        if button:
            button.clicked.connect(lambda: do())
        return action

    def _folder_menu(self, menu: QMenu) -> None:
        space, add = self._space, partial(self._add, menu)
        folder_actions = space.folder_actions

        def on_folder(action: Callable[..., object]) -> Callable[[], None]:
            return lambda: space.act(action)

        add(
            _("&Protect a folder…"),
            self._add_folder_actions.choose,
            Key.Open,
            when=None,
            button=space.sidebar.popup.protect_button,
        )
        add(_("Go to anoth&er folder…"), self._choose_folder, "Ctrl+L")
        add(_("Try a sa&mple folder"), self._add_folder_actions.try_sample, when=None)
        add(_("Reco&ver from a second copy…"), self.recover, when=None)
        menu.addSeparator()
        shown = [
            add(
                _("&Open the folder"),
                on_folder(lambda state: show_on_desktop(self._session, state.folder.path)),
            ),
            add(_("What is &not saved…"), on_folder(folder_actions.show_skipped)),
            add(
                _("Stor&age…"),
                on_folder(folder_actions.open_storage),
                button=space.sidebar.popup.storage_button,
            ),
            add(
                _("Secon&d copy…"),
                on_folder(folder_actions.open_second_copy),
                button=space.sidebar.copy_button,
            ),
            add(_("&Check the history"), on_folder(space.check_actions.check_history)),
            add(
                _("&Settings…"),
                on_folder(folder_actions.open_settings),
                "Ctrl+,",
                button=space.sidebar.popup.settings_button,
            ),
            add(_("S&top protecting…"), on_folder(folder_actions.stop_protecting)),
        ]
        menu.addSeparator()
        self.quit_action = add(_("&Quit"), self.quit_requested.emit, Key.Quit, "Ctrl+Q", when=None)
        self.quit_action.setMenuRole(QAction.MenuRole.QuitRole)
        context = QMenu(self._window)
        context.addActions(shown)
        name = space.sidebar.folder_button
        name.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        name.customContextMenuRequested.connect(lambda where: context.popup(name.mapToGlobal(where)))

    def _edit_menu(self, menu: QMenu) -> None:
        space, add, pane = self._space, partial(self._add, menu), self._space.detail.preview.pane
        add(
            _("&Undo the last restore or switch…"),
            lambda: space.act(space.restore_actions.undo, Selection()),
            Key.Undo,
        )
        menu.addSeparator()
        add(
            _("&Put this change back…"), pane.put_back, "Ctrl+Shift+B", when=lambda: space.detail.preview.pair
        )
        add(_("Copy &old text"), pane.copy_old_text, "Ctrl+Shift+C", when=lambda: space.detail.preview.pair)
        add(_("&Find in this file"), self._find, Key.Find)
        add(_("&Search names and old text"), self._search, "Ctrl+Shift+F", "Ctrl+K")

    def _snapshot_menu(self, menu: QMenu) -> None:
        space, add, page = self._space, partial(self._add, menu), self._space.detail.snapshot
        restore_actions, heading = space.restore_actions, page.heading

        def is_shown() -> bool:
            return space.detail.page() is page

        def any_snapshot() -> object:
            return is_shown() and space.selection.snapshot

        def is_one() -> object:
            return any_snapshot() and not space.selection.since

        def on_snapshot(action: Callable[..., object]) -> Callable[[], None]:
            return lambda: space.act(action, space.selection.snapshot)

        add(
            _("&Save checkpoint…"),
            lambda: space.act(space.snapshot_actions.save_checkpoint),
            Key.Save,
            button=space.timeline.checkpoint_button,
        )
        menu.addSeparator()
        first_of_context = len(menu.actions())
        restore = add(
            _("&Restore folder…"),
            on_snapshot(restore_actions.restore_folder),
            "Ctrl+Shift+R",
            when=any_snapshot,
            button=heading.restore_button,
        )
        add(_("&Undo these changes…"), space.undo_shown, "Ctrl+U", when=lambda: is_shown() and page.undo)
        heading.undo_run_button.clicked.connect(lambda: space.act(restore_actions.undo, space.selection))
        add(
            _("Save a co&py of the folder…"),
            on_snapshot(lambda state, snapshot: space.save_copy_actions.save_folder(state.folder, snapshot)),
            when=any_snapshot,
        )
        add(_("&Branch from here…"), on_snapshot(restore_actions.start_branch), "Ctrl+B", when=is_shown)
        menu.addSeparator()
        name = add(_("&Name and note…"), on_snapshot(space.snapshot_actions.name_snapshot), "F2", when=is_one)
        heading.double_clicked.connect(name.trigger)
        add(
            _("Remove its na&me"),
            on_snapshot(space.snapshot_actions.remove_name),
            when=lambda: is_one() and space.selection.snapshot and space.selection.snapshot.name,
        )
        add(
            _("Compare with no&w"),
            lambda: page.compare_with(Against(now=True)),
            when=lambda: is_shown() and page.can_compare_with_now(),
        )
        add(_("&Compare with…"), space.pick_what_to_compare_with, when=is_shown)
        menu.addSeparator()
        add(_("&Delete this snapshot…"), on_snapshot(space.snapshot_actions.delete_snapshot), when=is_one)
        context, entries = QMenu(self._window), menu.actions()[first_of_context:]
        context.addActions(entries)
        space.timeline.view.menu_requested.connect(lambda where: context.popup(where))
        heading.more_button.choices.addActions([each for each in entries if each is not restore])

    def _file_menu(self, menu: QMenu) -> None:
        add, detail, commands = partial(self._add, menu), self._space.detail, self._file_commands

        def on_side(command: Callable[..., object]) -> Callable[[], object]:
            return lambda: command(commands.shown_side())

        def is_file() -> object:
            side = commands.shown_side()
            return side and side.entry and not side.is_plain_folder

        add(_("&Open this version"), on_side(commands.open), when=is_file)
        add(_("Save a &copy…"), on_side(commands.save_copy), "Ctrl+Shift+S", when=commands.shown_side)
        add(
            _("&Restore…"),
            lambda: commands.restore(detail.restorable()),
            "Ctrl+R",
            when=detail.restorable,
            button=detail.selection_bar.restore_button,
        )
        add(_("Its &history"), detail.show_history, "Ctrl+Shift+H", when=detail.has_history)
        add(_("Show in &folder"), on_side(commands.reveal), when=commands.shown_side)
        add(_("Remove from all histor&y…"), commands.forget, when=commands.shown_side)
        detail.file_menu.addActions(menu.actions())
        menu.addSeparator()
        add(_("Sen&d these changes…"), commands.send, "Ctrl+E", when=lambda: detail.preview.pair)
        add(_("Compare &two files…"), self.compare_files, when=None)
        add(
            _("&Next change"),
            detail.preview.pane.next_change,
            "F8",
            "Alt+Down",
            when=lambda: detail.preview.pair,
        )
        add(
            _("&Previous change"),
            detail.preview.pane.previous_change,
            "Shift+F8",
            "Alt+Up",
            when=lambda: detail.preview.pair,
        )

    def _fill_with_branches(self, menu: QMenu) -> None:
        space = self._space
        timeline = space.timeline.view.timeline
        menu.clear()
        branches = sorted(
            (each for each in timeline.branches.values() if not each.deleted),
            key=lambda each: (each.name != MAIN_BRANCH_NAME, each.origin is not None, each.name.casefold()),
        )
        others = [branch for branch in branches if branch.id != timeline.current]
        for branch in branches:
            action = menu.addAction(no_mnemonic(branch.name))
            action.setMenuRole(QAction.MenuRole.NoRole)  # or macOS takes “Options B” for the app's settings
            action.setCheckable(True)
            action.setChecked(branch not in others)
            if branch in others:
                action.triggered.connect(
                    lambda _checked, branch=branch: space.act(space.restore_actions.switch, branch)
                )
        menu.addSeparator()
        menu.addAction(
            _("&New branch from now…"), lambda: space.act(space.restore_actions.start_branch, None)
        ).setEnabled(bool(branches))
        if branches:
            current = timeline.branches[timeline.current]
            menu.addAction(
                _("&Rename this branch…"), lambda: space.act(space.snapshot_actions.rename_branch, current)
            )
            if current.name != MAIN_BRANCH_NAME:
                menu.addAction(
                    _("&Make this the main one"), lambda: space.act(space.snapshot_actions.make_main, current)
                )
        if others:
            combine = menu.addMenu(_("Com&bine into {name}").format(name=no_mnemonic(current.name)))
            compare = menu.addMenu(_("&Compare with"))
            for branch in others:
                name = no_mnemonic(branch.name)
                combine.addAction(name + "…", partial(space.act, space.restore_actions.combine, branch))
                compare.addAction(name, partial(space.compare_with_branch, branch))
            delete = menu.addMenu(_("&Delete a branch"))
            for branch in others:
                delete.addAction(
                    no_mnemonic(branch.name), partial(space.act, space.snapshot_actions.delete_branch, branch)
                )

    def _view_menu(self, menu: QMenu) -> None:
        space, add = self._space, partial(self._add, menu)
        for tab, text in zip(Tab, (_("&Changes"), _("&All files"), _("&Deleted files")), strict=True):
            add(text, partial(self._show_tab, tab), f"Ctrl+{tab + 1}")
        menu.addSeparator()
        detail = space.detail
        whole = add(
            _("Use the &whole window"),
            lambda: detail.set_full(not detail.is_full),
            "F11",
            when=lambda: detail.preview.pair,
        )
        whole.setCheckable(True)
        detail.full_changed.connect(whole.setChecked)
        menu.addSeparator()
        menu.addActions(space.timeline.filter_actions)
        space.timeline.filter_button.choices.addAction(add(_("&Jump to a date…"), space.pick_day, "Ctrl+J"))
        menu.addSeparator()
        add(_("&Larger text"), lambda: _zoom(1), Key.ZoomIn, "Ctrl+=", when=None)
        add(_("&Smaller text"), lambda: _zoom(-1), Key.ZoomOut, when=None)
        add(_("&Usual text size"), lambda: theme().configure(zoom=1.0), "Ctrl+0", when=None)
        appearance, group = menu.addMenu(_("A&ppearance")), QActionGroup(self)
        for value, text in (("system", _("As the &system")), ("light", _("&Light")), ("dark", _("&Dark"))):
            action = self._add(appearance, text, partial(theme().configure, appearance=value), when=None)
            action.setCheckable(True)
            action.setChecked(theme().appearance == value)
            group.addAction(action)
        add_language_menu(menu, self._session, self.language_changed.emit)

    def _help_menu(self, menu: QMenu) -> None:
        self._add(menu, _("&Guide"), self._open_guide, Key.HelpContents, when=None)
        self._add(menu, _("Open the &log file"), self._open_log, when=None)
        self._add(menu, _("&About"), self._about, when=None).setMenuRole(QAction.MenuRole.AboutRole)

    def _show_tab(self, tab: Tab) -> None:
        detail = self._space.detail
        detail.show_snapshot()
        detail.set_full(False)
        detail.snapshot.show_tab(tab)
        detail.snapshot.heading.tabs.setFocus()

    def _choose_folder(self) -> None:
        self._space.detail.set_full(False)
        self._space.sidebar.open_folders()

    def _find(self) -> None:
        """Opens the find bar, or focuses the history search if no text is on show."""
        pane = self._space.detail.preview.pane
        pane.open_find() if pane.view and pane.view.searchable() else self._search()

    def _search(self) -> None:
        self._space.detail.set_full(False)
        self._space.timeline.search.setFocus()
        self._space.timeline.search.selectAll()

    def _open_guide(self) -> None:
        from timemachine.ui.window.guide import Guide

        guide = self._window.findChild(Guide) or Guide(self._window)
        guide.show()
        guide.raise_()
        guide.activateWindow()

    def _open_log(self) -> None:
        places.make_private(places.log_file().parent)
        places.log_file().touch(0o600)
        show_on_desktop(self._session, places.log_file())

    def _about(self) -> None:
        from importlib.metadata import version  # slow to load

        lead = _(
            "Version {version}. Free software under the MIT licence. "
            "Your files leave this computer only in a second copy that you set up."
        )
        dialog = Dialog(
            self._window, "Folder Time Machine", lead.format(version=version("timemachine")), _("Close")
        )
        dialog.cancel_button.hide()
        dialog.open()


def _zoom(direction: int) -> None:
    position = min(range(len(ZOOM_STEPS)), key=lambda step: abs(ZOOM_STEPS[step] - theme().zoom))
    theme().configure(zoom=ZOOM_STEPS[max(0, min(position + direction, len(ZOOM_STEPS) - 1))])
