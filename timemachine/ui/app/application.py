"""Creates the Qt application and runs its event loop, building the window again when the language changes."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from types import TracebackType

from PySide6.QtCore import QEvent, QLibraryInfo, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QMessageBox

from timemachine.system.language import _
from timemachine.system.log import as_user_error
from timemachine.system.processes.frozen import is_frozen
from timemachine.ui.app.language import apply_chosen_language
from timemachine.ui.app.lifecycle import Lifecycle
from timemachine.ui.app.single_instance import NoAnswer, SingleInstance, Start, StartRequest
from timemachine.ui.session import Session
from timemachine.ui.style.icons import icon
from timemachine.ui.window.main_window import MainWindow

_HOUSEKEEPING_MS = 1000
_SWITCH_SECONDS = 0.0002  # the GUI thread waits so long for a busy one, hundreds of times in one painting
_REOPEN = 100  # how the event loop ends when the window is to be built again in another language


def run(
    request: Start,
    no_display_message: Callable[[], str],
    missing_library_message: Callable[[str], str],
) -> int:
    """Runs the app until it quits, and returns its exit code. The messages explain why Qt could not start."""
    app = _start_qt(no_display_message, missing_library_message)
    instance = SingleInstance()
    try:
        if not instance.claim(request):
            return 0
    except NoAnswer as error:
        is_from_a_menu = request is not StartRequest.BACKGROUND and not sys.stderr.isatty()
        if is_from_a_menu and app.platformName() != "offscreen":
            QMessageBox.warning(None, app.applicationName(), str(error))
        raise
    # The collector must never destroy a Qt object on a worker's thread, so it only runs from this timer,
    # which also gives Python its chance to notice a signal.
    gc.disable()
    sys.setswitchinterval(_SWITCH_SECONDS)
    housekeeping = QTimer(interval=_HOUSEKEEPING_MS)
    housekeeping.timeout.connect(_collect_garbage)
    housekeeping.start()
    try:
        while (code := _run_window(app, instance, request)) == _REOPEN:
            apply_chosen_language(app)
            request = StartRequest.WINDOW
        return code
    finally:
        instance.release()


def _run_window(app: QApplication, instance: SingleInstance, request: Start) -> int:
    session, code = Session(), 1
    try:
        window = MainWindow(session)
        lifecycle = Lifecycle(window)
        # `quit` would ask the windows, and a busy dialog says no.
        lifecycle.finished.connect(lambda: app.exit(0))
        window.menus.language_changed.connect(lambda: app.exit(_REOPEN))
        app.aboutToQuit.connect(window.remember)
        instance.start_requested.connect(lifecycle.handle_start)

        def report(_type: type[BaseException], error: BaseException, _trace: TracebackType | None) -> None:
            if isinstance(error, Exception):
                session.report(_("That did not work."), as_user_error(error))

        sys.excepthook = report
        for stop_signal in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop_signal, lambda *ignored: QTimer.singleShot(0, lifecycle.quit))
        if hasattr(signal, "SIGHUP"):  # closing the terminal that started us must not end the protection
            signal.signal(signal.SIGHUP, lambda *ignored: None)
        gc.freeze()
        lifecycle.handle_start(request)
        code = app.exec()
    finally:
        if code != _REOPEN:
            instance.stop_answering()
        session.close()
    if code == _REOPEN:
        window.deleteLater()
        session.deleteLater()
        app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return code


def _start_qt(
    no_display_message: Callable[[], str], missing_library_message: Callable[[str], str]
) -> QApplication:
    said: list[str] = []

    def explain_failure(kind: QtMsgType, _context: object, message: str) -> None:
        said.append(message)
        if kind is QtMsgType.QtFatalMsg:  # Qt aborts as soon as this returns
            everything = " ".join(said).lower()
            no_display = "could not connect" in everything or "failed to create wl_display" in everything
            print(no_display_message() if no_display else missing_library_message(said[0]), file=sys.stderr)
            sys.stderr.flush()
            os._exit(1)

    if is_frozen():  # QT_PLUGIN_PATH may name the plug-ins of another Qt
        QApplication.setLibraryPaths([QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)])
    qInstallMessageHandler(explain_failure)
    app = QApplication(["timemachine"])
    qInstallMessageHandler(None)
    app.setApplicationName("Folder Time Machine")
    app.setQuitOnLastWindowClosed(False)
    app.setWindowIcon(icon("app"))
    apply_chosen_language(app)
    return app


def _collect_garbage() -> None:
    due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(2 if all(due) else 1 if due[1] else 0)
