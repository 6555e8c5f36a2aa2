"""The Qt application around the window."""

import gc
import os
import signal
import sys
from types import TracebackType

from PySide6.QtCore import QLibraryInfo, QLocale, QTimer, QtMsgType, QTranslator, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from timemachine.service.jobs import as_user_error
from timemachine.system.language import _
from timemachine.ui.icons import icon
from timemachine.ui.launch import missing_library_message, no_display_message
from timemachine.ui.session import Session
from timemachine.ui.window import MainWindow

_HOUSEKEEPING_MS = 500


def run(sample: bool) -> int:
    app = _start_qt()
    session = Session()
    try:
        window = MainWindow(session)

        def report(_type: type[BaseException], error: BaseException, _trace: TracebackType | None) -> None:
            if isinstance(error, Exception):
                session.report(_("That did not work."), as_user_error(error))

        sys.excepthook = report
        for stop_signal in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop_signal, lambda *ignored: QTimer.singleShot(0, app.closeAllWindows))
        # The collector must never destroy a Qt object on a worker's thread, so it only runs from this timer,
        # which also gives Python its chance to notice a signal.
        gc.disable()
        gc.freeze()
        housekeeping = QTimer(interval=_HOUSEKEEPING_MS)
        housekeeping.timeout.connect(_collect_garbage)
        housekeeping.start()
        window.show()
        if sample:
            window.protecting.try_sample()
        return app.exec()
    finally:
        session.close()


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

    qInstallMessageHandler(explain_failure)
    app = QApplication(["timemachine"])
    qInstallMessageHandler(None)
    app.setApplicationName("Folder Time Machine")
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
