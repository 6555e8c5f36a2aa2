"""What the window does differently on macOS, with stand-ins."""

from types import SimpleNamespace

from PySide6.QtGui import QAction

from timemachine.ui.app import tray


def test_a_branchs_name_takes_over_no_system_menu_item(app, desk):
    desk.branch("Options B")
    app.start()
    menu = app.space.sidebar.branch_button.choices

    def entries():
        menu.aboutToShow.emit()
        return [each for each in menu.actions() if each.text() == "Options B"]

    app.wait(entries)
    assert entries()[0].menuRole() is QAction.MenuRole.NoRole


def test_a_click_on_the_menu_bars_icon_does_not_raise_the_window(app, desk, monkeypatch):
    app.start()
    icon, opened = tray.Tray(app.window, app.session, QAction(), QAction()), []
    icon.open_requested.connect(lambda _folder: opened.append(tray.sys.platform))
    for system in ("darwin", "linux"):
        monkeypatch.setattr(tray, "sys", SimpleNamespace(platform=system))
        icon.activated.emit(icon.ActivationReason.Trigger)
    assert opened == ["linux"]
