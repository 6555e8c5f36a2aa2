"""What the window does differently on macOS, with stand-ins."""

from types import SimpleNamespace

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from timemachine.ui.app import lifecycle, tray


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


def test_a_notification_is_never_withdrawn(app, desk, monkeypatch):
    app.start()
    icon, timeouts = tray.Tray(app.window, app.session, QAction(), QAction()), []
    monkeypatch.setattr(icon, "showMessage", lambda *message: timeouts.append(message[-1]))
    monkeypatch.setattr(tray, "sys", SimpleNamespace(platform="darwin"))
    icon.say("Many files changed", "", None)
    assert timeouts == [0]


def test_the_dock_reopens_a_closed_window_and_merely_coming_to_the_front_does_not(
    app, desk, qapp, monkeypatch
):
    app.start()
    monkeypatch.setattr(lifecycle, "sys", SimpleNamespace(platform="darwin"))
    lifecycle.Lifecycle(app.window)
    app.window.hide()
    for state in (Qt.ApplicationState.ApplicationInactive, Qt.ApplicationState.ApplicationActive):
        qapp.applicationStateChanged.emit(state)
    assert not app.window.isVisible()
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
    assert app.window.isVisible()
