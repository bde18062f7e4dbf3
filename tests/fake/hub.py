"""A model hub with one file under every name. As Hugging Face does, it redirects to a store on another port."""

import contextlib
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FakeHub:
    def __init__(self, data):
        self.data, self.size, self.sha256 = data, len(data), hashlib.sha256(data).hexdigest()
        self.stop_at = None  # the connection breaks at this byte
        self.hold = None  # but not before this event is set
        self.resumes = True
        self.asked = []  # the path and the authorization of each request
        self.ranges = []  # the Range of each request for the bytes
        self._servers = [ThreadingHTTPServer(("127.0.0.1", 0), _Handler) for _ in range(2)]
        self.url, self.store = (f"http://127.0.0.1:{server.server_port}" for server in self._servers)

    def __enter__(self):
        for server in self._servers:
            server.hub = self
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for server in self._servers:
            server.shutdown()
            server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        hub = self.server.hub
        hub.asked.append((self.path, self.headers["Authorization"]))
        if "/gated/" in self.path:
            return self._head(401, {})
        if "/resolve/" in self.path:
            return self._head(302, {"Location": f"{hub.store}/bytes", "X-Linked-ETag": f'"{hub.sha256}"'})
        start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and hub.resumes else 0
        self._head(206 if start else 200, {"Content-Length": hub.size - start})
        if self.command == "GET":
            hub.ranges.append(self.headers["Range"])
            with contextlib.suppress(OSError):
                self.wfile.write(hub.data[start : hub.stop_at])
            if hub.hold:
                hub.hold.wait(60)
        return None

    do_HEAD = do_GET

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
