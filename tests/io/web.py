"""A web server on loopback, with the faults that real ones have."""

import gzip
import http.server
import re
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tests.store.s3 import serving


@dataclass
class Site:
    folder: Path
    url: str = ""
    ranges: bool = True
    sizes: bool = True
    compresses: bool = False
    head_status: int | None = None
    failures: list = field(default_factory=list)  # for the next GETs: a status, "hang up", "stall" or "break off"
    pause: float = 0  # between tenths of a body
    redirect: str | None = None
    requests: list = field(default_factory=list)
    stopped: threading.Event = field(default_factory=threading.Event)


@contextmanager
def web_server(folder):
    site = Site(folder)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.start(site.head_status) if site.head_status else self.content()

        def do_GET(self):
            site.requests.append(self.headers.get("Range"))
            failure = site.failures.pop(0) if site.failures else None
            if isinstance(failure, int):
                self.start(failure)
            elif failure != "hang up":
                body = self.content()
                step = len(body) // 10 + 1
                for start in range(0, len(body) // 2 if failure else len(body), step):
                    self.wfile.write(body[start : start + step])
                    time.sleep(site.pause)
                if failure == "stall":
                    site.stopped.wait(60)

        def content(self):
            path, headers = folder / unquote(urlsplit(self.path).path[1:]), {}
            if site.redirect and not site.redirect.endswith(self.path):
                return self.start(302, Location=site.redirect)
            if not path.is_file():
                return self.start(404)
            body, status = path.read_bytes(), 200
            if site.compresses and "gzip" in self.headers.get("Accept-Encoding", ""):
                body, headers["Content-Encoding"] = gzip.compress(body), "gzip"
            if site.ranges and (wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))):
                body, status = body[int(wanted[1]) : int(wanted[2]) + 1], 206
            if site.sizes:
                headers["Content-Length"] = len(body)
            self.start(status, **headers)
            return body

        def start(self, status, **headers):
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            return b""

    with serving(Handler) as port:
        site.url = f"http://127.0.0.1:{port}"
        try:
            yield site
        finally:
            site.stopped.set()
