"""An S3 server on loopback, and the settings that send fsspec there and nowhere else."""

import http.client
import http.server
import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def settings(port):
    patience = {"connect_timeout": 120, "read_timeout": 120}  # s3fs's 5 and 15 seconds are too few on a busy machine
    return {"endpoint_url": f"http://127.0.0.1:{port}", "key": "dummy", "secret": "dummy", "config_kwargs": patience}


def environment(port):
    """For processes that start later."""
    return {
        "FSSPEC_S3": json.dumps(settings(port)),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }


def wait_for(port, server):
    for _ in range(1200):
        assert server.poll() is None, "the S3 server stopped"
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError("the S3 server did not start")


@contextmanager
def moto_server(patch):
    """Yields a client. The bucket `bucket` exists."""
    import fsspec

    port = free_port()
    for name, value in environment(port).items():
        patch.setenv(name, value)
    patch.delenv("AWS_PROFILE", raising=False)  # which the empty configuration would lack
    patch.setitem(fsspec.config.conf, "s3", settings(port))
    words = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(port, server)
            client = fsspec.filesystem("s3", use_listings_cache=False)
            client.mkdir("bucket")
            yield client
        finally:
            server.kill()


@contextmanager
def serving(handler):
    """Yields the port of a server on loopback."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.handle_error = lambda *_: None  # clients hang up on what they do not need
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@contextmanager
def gateway(patch, client, judge):
    """Puts a proxy before the server. `judge` sees each request, and may return the status and code of a refusal.

    Changes take turns, so that `judge` sees the store between any two, even if they were sent at once.
    """
    import fsspec

    turn = threading.Lock()

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True  # or the body of each answer waits for the client to confirm its headers

        def change(self):
            with turn:
                self.forward()

        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if refusal := judge(self):
                status, content = refusal[0], f"<Error><Code>{refusal[1]}</Code><Message>No</Message></Error>".encode()
                headers = [("Content-Length", len(content))]
            else:
                del self.headers["Expect"]
                server = http.client.HTTPConnection(client.endpoint_url.removeprefix("http://"))
                server.request(self.command, self.path, body, dict(self.headers))
                answer = server.getresponse()
                status, headers, content = answer.status, answer.getheaders(), answer.read()
                server.close()
            self.send_response_only(status)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else content)

        do_GET = do_HEAD = forward
        do_PUT = do_POST = do_DELETE = change

    with serving(Handler) as port, patch.context() as inner:
        inner.setitem(fsspec.config.conf, "s3", settings(port))
        yield
