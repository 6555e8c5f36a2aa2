"""Keeps to one window per user. A lock decides which start is first; later ones send it a request by socket."""

import hashlib
import os
import re
import time
from enum import Enum
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from timemachine.errors import TimeMachineError
from timemachine.system import places
from timemachine.system.language import _
from timemachine.system.locks import Lock
from timemachine.system.log import record_failure

_TIMEOUT_SECONDS = 20  # the first may be just starting, or finishing a restore before it quits
_RETRY_SECONDS = 0.1
_HEARD = b"heard\n"
_SHOW = b"show "


class StartRequest(Enum):
    """What a start of the app asks for: the window, the sample folder, or only to run in the background."""

    WINDOW = b"window"
    SAMPLE = b"sample"
    BACKGROUND = b"background"


Start = StartRequest | Path  # a path asks for the window at its history


def _encoded(start: Start) -> bytes:
    return _SHOW + os.fsencode(start).hex().encode() if isinstance(start, Path) else start.value


def _decoded(said: bytes) -> Start:
    """What another version of the app asks for may be unknown, and then opens the window."""
    if re.fullmatch(_SHOW + b"([0-9a-f]{2})+", said):
        return Path(os.fsdecode(bytes.fromhex(said.removeprefix(_SHOW).decode())))
    return next((request for request in StartRequest if request.value == said), StartRequest.WINDOW)


class NoAnswer(TimeMachineError):
    """Another instance holds the lock, but does not answer."""

    kind = "already-running"


class SingleInstance(QObject):
    """Makes this process the only instance, or hands its request to the one that is running."""

    start_requested = Signal(object)  # a later start's Start

    def __init__(self) -> None:
        super().__init__()
        self._lock = Lock(places.data_folder() / "window.lock")
        # Not a path in the data folder, which may be too long for a socket.
        self._name = "timemachine-" + hashlib.sha256(os.fsencode(places.data_folder())).hexdigest()[:16]
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)

    def claim(self, request: Start, timeout: float = _TIMEOUT_SECONDS) -> bool:
        """Returns True if this start is the first. Otherwise the first has been given the request."""
        deadline = time.monotonic() + timeout
        while not self._take_lock():
            if self._send_to_first(request, timeout):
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
        """Closes the socket, so that a new start waits for `release` and then becomes the first."""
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

    def _send_to_first(self, request: Start, timeout: float) -> bool:
        socket, wait = QLocalSocket(), round(timeout * 1000)
        socket.connectToServer(self._name)
        if not socket.waitForConnected(wait):
            return False
        socket.write(_encoded(request) + b"\n")
        socket.flush()
        heard = socket.waitForReadyRead(wait)
        socket.abort()
        return heard

    def _accept(self) -> None:
        while socket := self._server.nextPendingConnection():
            socket.readyRead.connect(lambda socket=socket: self._read_request(socket))
            socket.disconnected.connect(socket.deleteLater)
            self._read_request(socket)

    def _read_request(self, socket: QLocalSocket) -> None:
        if socket.canReadLine():
            said = bytes(socket.readLine().data()).strip()
            socket.write(_HEARD)
            socket.flush()
            self.start_requested.emit(_decoded(said))
