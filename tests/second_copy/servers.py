"""Real S3 and WebDAV servers on loopback, each in a process that a test can kill."""

import shutil
import socket
import subprocess
import sys
import threading
from contextlib import suppress

from tests.support import wait_until
from timemachine.second_copy.storage.server import Login, parse_server

LOGIN = Login("anna-user", "storage-secret-4711")
BUCKET = "bucket"
_WEBDAV = """
import sys
from cheroot import wsgi
from wsgidav.wsgidav_app import WsgiDAVApp
root, port, user, password, *certificate = sys.argv[1:]
users = {"user_mapping": {"*": {user: {"password": password}}}}
basic = {"accept_digest": False, "default_to_digest": False}
app = WsgiDAVApp({"provider_mapping": {"/": root}, "simple_dc": users, "http_authenticator": basic, "verbose": 0})
server = wsgi.Server(("127.0.0.1", int(port)), app)
if certificate:
    from cheroot.ssl.builtin import BuiltinSSLAdapter
    server.ssl_adapter = BuiltinSSLAdapter(*certificate)
server.start()
"""
_S3 = """
import sys, threading
from moto.core import DEFAULT_ACCOUNT_ID
from moto.s3.models import s3_backends
from moto.server import ThreadedMotoServer
s3_backends[DEFAULT_ACCOUNT_ID]["aws"].create_bucket(sys.argv[2], "us-east-1")
ThreadedMotoServer("127.0.0.1", int(sys.argv[1]), verbose=False).start()
threading.Event().wait()
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class RunningServer:
    """`program` is "wsgidav", "moto", "rclone-webdav" or "rclone-s3". Only moto keeps its files in memory."""

    def __init__(self, program, root, certificate=()):
        self.root, self.port, self.is_s3 = root, free_port(), program in ("moto", "rclone-s3")
        (root / BUCKET if self.is_s3 else root).mkdir(parents=True, exist_ok=True)
        rclone = [shutil.which("rclone"), "serve", program.removeprefix("rclone-"), root]
        rclone += ["--addr", f"127.0.0.1:{self.port}", "--config", ""]
        self._command = {
            "wsgidav": [
                sys.executable,
                "-c",
                _WEBDAV,
                root,
                self.port,
                LOGIN.user,
                LOGIN.secret,
                *certificate,
            ],
            "moto": [sys.executable, "-c", _S3, self.port, BUCKET],
            "rclone-webdav": [*rclone, "--user", LOGIN.user, "--pass", LOGIN.secret],
            "rclone-s3": [*rclone, "--auth-key", f"{LOGIN.user},{LOGIN.secret}"],
        }[program]
        self.start()

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(list(map(str, self._command)), **quiet)
        wait_until(lambda: is_listening(self.port), 60)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def place(self, folder="copies", port=None):
        host = f"http://127.0.0.1:{port or self.port}"
        return parse_server(f"s3://{BUCKET}/{folder}", host) if self.is_s3 else parse_server(host)


class Relay:
    """Passes connections on to a server and counts what is sent. Past `cut_after` bytes it calls `on_cut`."""

    def __init__(self, server_port):
        self.sent, self.cut_after, self.on_cut, self.is_silent = 0, None, lambda: None, False
        self._listener, self._server_port = socket.create_server(("127.0.0.1", 0)), server_port
        self.port, self._open = self._listener.getsockname()[1], []
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        for each in (self._listener, *self._open):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with suppress(OSError):  # closed
            while True:
                client, server = self._listener.accept()[0], socket.socket()
                self._open += [client, server]
                if server.connect_ex(("127.0.0.1", self._server_port)):
                    client.close()
                    continue
                for ends in ((client, server, True), (server, client, False)):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, sink, is_upload):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                self.sent += len(data) * is_upload
                if is_upload and self.cut_after is not None and self.sent > self.cut_after:
                    self.on_cut()
                    break
                if not self.is_silent:
                    sink.sendall(data)
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
