"""Promise 7: a copy goes only to the address that the user gave."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from timemachine.errors import StorageFailed
from timemachine.second_copy.storage.network import NetworkStorage
from timemachine.second_copy.storage.server import Login, parse_server
from timemachine.system.progress import Progress

COLLECTION = b"""<multistatus xmlns="DAV:"><response><href>/</href><propstat><prop>
<getlastmodified>Mon, 01 Jan 2024 00:00:00 GMT</getlastmodified><resourcetype><collection/></resourcetype>
</prop><status>HTTP/1.1 200 OK</status></propstat></response></multistatus>"""


@contextmanager
def serving(status, location=""):
    """The server's address, and the uploads and downloads that reached it, each with whether it was signed."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self, status, body=b""):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(status)
            self.send_header("Location", location + self.path)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_PROPFIND(self):
            self.answer(207, COLLECTION)

        def do_GET(self):
            heard.append((self.command, "Authorization" in self.headers))
            self.answer(status)

        def do_PUT(self):
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", heard
        finally:
            server.shutdown()


@pytest.mark.parametrize("is_s3", [False, True])
def test_a_redirect_takes_neither_an_upload_nor_the_password_elsewhere(is_s3):
    with serving(404) as (elsewhere, heard_elsewhere), serving(307, elsewhere) as (address, heard):
        server = parse_server("s3://bucket", address) if is_s3 else parse_server(address)
        storage = NetworkStorage(server, Login("anna", "secret"), Progress())
        with pytest.raises(StorageFailed, match="HTTP 307"):
            storage.write("file", b"content")
        assert storage.read("file", 7) == b""
    assert heard == [("PUT", True), ("GET", True)] and heard_elsewhere == [("GET", False)]
