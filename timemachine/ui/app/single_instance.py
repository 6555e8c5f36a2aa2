"""One window per user. A lock decides which start is the first; a socket only carries the later ones' wishes."""

import hashlib
import os
import time
from enum import Enum

from PySide6.QtCore import QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from timemachine.errors import TimeMachineError
from timemachine.system import places
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.log import record_failure

_PATIENCE_SECONDS = 20  # the first may be just starting, or finishing a restore before it quits
_RETRY_SECONDS = 0.1
_HEARD = b"heard\n"


class StartRequest(Enum):
    WINDOW = b"window"
    SAMPLE = b"sample"
    BACKGROUND = b"background"


class NoAnswer(TimeMachineError):
    kind = "already-running"


class SingleInstance(QObject):
    start_requested = Signal(object)  # a later start's Wish

    def __init__(self) -> None:
        super().__init__()
        self._lock = Lock(places.data_folder() / "window.lock")
        # Not a path in the data folder, which may be too long for a socket.
        self._name = "timemachine-" + hashlib.sha256(os.fsencode(places.data_folder())).hexdigest()[:16]
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)

    def claim(self, request: StartRequest, patience: float = _PATIENCE_SECONDS) -> bool:
        """True if this start is the first. Otherwise the first has been given the wish."""
        deadline = time.monotonic() + patience
        while not self._take_lock():
            if self._tell_the_first(request, patience):
                return False
            if time.monotonic() > deadline:
                raise NoAnswer(
                    _(
                        "Folder Time Machine is already running, but does not answer. "
                        "Wait a moment and try again, or end it first; your history is safe."
                    )
                )
            time.sleep(_RETRY_SECONDS)
        QLocalServer.removeServer(self._name)  # left by a crash
        if not self._server.listen(self._name):
            record_failure("A second start cannot raise this window", OSError(self._server.errorString()))
        return True

    def stop_answering(self) -> None:
        """A start from now on waits for `release`, and is then the first."""
        self._server.close()

    def release(self) -> None:
        self.stop_answering()
        self._lock.release()

    def _take_lock(self) -> bool:
        try:
            places.make_private(places.data_folder())
            return self._lock.try_acquire()
        except OSError as error:  # files must come back even from a full or read-only disk
            record_failure("Whether a window is already open could not be told", error)
            return True

    def _tell_the_first(self, request: StartRequest, patience: float) -> bool:
        socket, wait = QLocalSocket(), round(patience * 1000)
        socket.connectToServer(self._name)
        if not socket.waitForConnected(wait):
            return False
        socket.write(request.value + b"\n")
        socket.flush()
        heard = socket.waitForReadyRead(wait)
        socket.abort()
        return heard

    def _accept(self) -> None:
        while socket := self._server.nextPendingConnection():
            socket.readyRead.connect(lambda socket=socket: self._hear(socket))
            socket.disconnected.connect(socket.deleteLater)
            self._hear(socket)

    def _hear(self, socket: QLocalSocket) -> None:
        if socket.canReadLine():
            said = bytes(socket.readLine().data()).strip()
            socket.write(_HEARD)
            socket.flush()
            self.start_requested.emit(
                next((request for request in StartRequest if request.value == said), StartRequest.WINDOW)
            )
