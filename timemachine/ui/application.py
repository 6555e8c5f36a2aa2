"""The Qt application around the window."""

import gc
import os
import signal
import sys
from types import TracebackType

from PySide6.QtCore import QLibraryInfo, QLocale, QTimer, QtMsgType, QTranslator, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from timemachine.service.jobs import as_user_error
from timemachine.system.frozen import is_frozen
from timemachine.system.language import _
from timemachine.ui.always_on import AlwaysOn
from timemachine.ui.icons import icon
from timemachine.ui.instance import Instance, Wish
from timemachine.ui.launch import missing_library_message, no_display_message
from timemachine.ui.session import Session
from timemachine.ui.window import MainWindow

_HOUSEKEEPING_MS = 500


def run(sample: bool, at_login: bool) -> int:
    app = _start_qt()
    wish = Wish.BACKGROUND if at_login else Wish.SAMPLE if sample else Wish.WINDOW
    instance = Instance()
    if not instance.claim(wish):
        return 0
    session = Session()
    try:
        window = MainWindow(session)
        always_on = AlwaysOn(window)
        always_on.finished.connect(
            lambda: app.exit(0)
        )  # `quit` would ask the windows, and a busy dialog says no
        app.aboutToQuit.connect(window.remember)
        instance.wished.connect(always_on.grant)

        def report(_type: type[BaseException], error: BaseException, _trace: TracebackType | None) -> None:
            if isinstance(error, Exception):
                session.report(_("That did not work."), as_user_error(error))

        sys.excepthook = report
        for stop_signal in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop_signal, lambda *ignored: QTimer.singleShot(0, always_on.quit))
        # The collector must never destroy a Qt object on a worker's thread, so it only runs from this timer,
        # which also gives Python its chance to notice a signal.
        gc.disable()
        gc.freeze()
        housekeeping = QTimer(interval=_HOUSEKEEPING_MS)
        housekeeping.timeout.connect(_collect_garbage)
        housekeeping.start()
        always_on.grant(wish)
        return app.exec()
    finally:
        instance.stop_answering()
        session.close()
        instance.release()


def _start_qt() -> QApplication:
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
    translator = QTranslator(app)
    if translator.load(
        QLocale(), "qtbase", "_", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    ):
        app.installTranslator(translator)
    return app


def _collect_garbage() -> None:
    due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(2 if all(due) else 1 if due[1] else 0)
