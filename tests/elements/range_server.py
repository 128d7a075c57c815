"""Serves one file over HTTP on the loopback interface, from any byte on, and prints its URI."""

import contextlib
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FILE = Path(sys.argv[1])


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self) -> None:
        wanted = self.headers.get("Range")
        self.first = int(wanted.removeprefix("bytes=").split("-")[0]) if wanted else 0
        size = FILE.stat().st_size
        self.send_response_only(206 if wanted else 200)
        self.send_header("Accept-Ranges", "bytes")
        self.send_header("Content-Length", str(size - self.first))
        if wanted:
            self.send_header("Content-Range", f"bytes {self.first}-{size - 1}/{size}")
        self.end_headers()

    def do_GET(self) -> None:
        self.do_HEAD()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(FILE.read_bytes()[self.first :])


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port}/{FILE.name}", flush=True)
server.serve_forever()
