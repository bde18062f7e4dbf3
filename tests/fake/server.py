"""The fake's HTTP side: routes, the script, and the record of what arrived."""

import asyncio
import contextlib
import itertools
import json
import socket
import threading
from collections import defaultdict, deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.fake import chat, messages, ollama, responses
from tests.fake.script import Received, Refusal, Scripted, require, tokens

PROTOCOLS = {"/v1/chat/completions": chat, "/v1/messages": messages, "/v1/responses": responses, "/api/chat": ollama}
COUNTERS = {"/v1/messages/count_tokens": messages, "/v1/responses/input_tokens": responses}
DEFAULTS = {"chat": "Done.", "summary": "The work so far, in short.", "memory": "[]"}


class FakeServer:
    def __init__(self, window=128_000, tls=None):
        self.window = window
        self.key = None  # when set, requests without it get 401
        self.max_bytes = None  # when set, larger requests get 413
        self.vision = True
        self.respond = None  # answers what is not scripted: Received -> str | Scripted | None
        self.pages = {
            "/v1/models": {"data": [{"id": "fake"}]}
        }  # other paths: JSON, Scripted, or a function of Received
        self.requests = []  # for a reply, the refused ones too
        self.probes = []  # all others
        self.refusals = []  # the messages of the errors that were not scripted
        self._script = defaultdict(deque)
        self._answered = deque(maxlen=8)
        self._ids = itertools.count(1)
        self._closed = threading.Event()
        self._connections = set()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.fake = self
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.root}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Go away as a crashed server does."""
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()
        for connection in list(self._connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def reply(self, text="", *, purpose="chat", **how):
        """Queue one reply for that purpose. `how` are the fields of `Scripted`."""
        self._script[purpose].append(Scripted(text, **how))

    def fail(self, status, message="Something went wrong.", *, purpose="chat", times=1, retry_after=0):
        """Queue errors. By default they ask to be retried at once, so that no test waits."""
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        for _ in range(times):
            self.reply(message, purpose=purpose, status=status, headers=headers)

    def of(self, purpose):
        return [request for request in self.requests if request.purpose == purpose]

    async def received(self, count=1, purpose="chat"):
        """Wait for that many requests of the purpose in all, and return the last of them."""
        async with asyncio.timeout(30):
            while len(self.of(purpose)) < count:
                await asyncio.sleep(0.005)
        return self.of(purpose)[count - 1]

    def _check(self, request, protocol):
        given = request.headers.get("x-api-key") or request.headers.get("authorization", "").removeprefix("Bearer ")
        if self.key and given != self.key:
            raise Refusal("Incorrect API key provided.", 401)
        if self.max_bytes and int(request.headers["content-length"]) > self.max_bytes:
            raise Refusal("Request exceeds the maximum allowed number of bytes.", 413)
        try:
            protocol.read(request)
        except (KeyError, TypeError, ValueError) as error:
            raise Refusal(f"Malformed request: {error!r}") from error
        require(
            self.vision or not any(turn.images for turn in request.turns), "This model does not support image input."
        )

    def _next(self, request):
        if script := self._script[request.purpose]:
            return script.popleft()
        reply = self.respond and self.respond(request)
        reply = DEFAULTS[request.purpose] if reply is None else reply
        return Scripted(reply) if isinstance(reply, str) else reply

    def _chunks(self, request, protocol, reply):
        calls = [
            (f"call_{next(self._ids)}", name, arguments if isinstance(arguments, str) else json.dumps(arguments))
            for name, arguments in reply.calls
        ]
        usage = {
            "input": request.tokens,
            "output": tokens(reply.reasoning + reply.text + "".join(call[2] for call in calls)),
            "cache_read": max(map(request.shared_with, list(self._answered)), default=0),
        }
        self._answered.append(request)
        if reply.usage is not True:
            usage = reply.usage and {**usage, **reply.usage}
        return protocol.stream(request, reply, calls, usage)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        self.fake = self.server.fake
        self.fake._connections.add(self.connection)
        with contextlib.suppress(OSError):  # the client has gone
            super().handle()
        self.fake._connections.discard(self.connection)

    def do_GET(self):
        raw = self.rfile.read(size := int(self.headers.get("Content-Length", 0)))
        if len(raw) < size:
            raise ConnectionAbortedError  # cancelled while it was being sent
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Received(self.path, headers, json.loads(raw or "{}"), self.client_address[1])
        route = "/" + self.path.partition("?")[0].split("://")[-1].partition("/")[2]  # a proxy is given the whole URL
        protocol = PROTOCOLS.get(route) or COUNTERS.get(route)
        try:
            if route in PROTOCOLS:
                self._complete(request, protocol)
                return
            self.fake.probes.append(request)
            if route in self.fake.pages or not protocol:
                page = self.fake.pages.get(route, Scripted("Not found", status=404))
                page = page(request) if callable(page) else page
                self._answer(request, chat, page) if isinstance(page, Scripted) else self._json(200, page)
            else:
                self.fake._check(request, protocol)
                self._json(200, {"input_tokens": request.tokens})
        except Refusal as refusal:
            self.fake.refusals.append(str(refusal))
            self._json(refusal.status, (protocol or chat).error(str(refusal)))

    do_POST = do_HEAD = do_GET

    def _complete(self, request, protocol):
        try:
            self.fake._check(request, protocol)
            require(request.body.get("stream") is True, "Every request must stream.")
            require(request.purpose in DEFAULTS, "X-Talos-Purpose is missing.")
            window = self.fake.window
            require(request.tokens + request.max_tokens <= window, protocol.overflow(request, window))
            reply = self.fake._next(request)
        finally:
            self.fake.requests.append(request)
        self._answer(request, protocol, reply)

    def _answer(self, request, protocol, reply):
        self._wait(reply.hold)
        if reply.hang_up:
            raise ConnectionAbortedError
        if reply.status != 200 and reply.raw is None:
            self._json(reply.status, protocol.error(reply.text), reply.headers)
            return
        kind = "application/x-ndjson" if protocol is ollama else "text/event-stream"
        self._head(reply.status, {"Content-Type": kind, "Transfer-Encoding": "chunked", **reply.headers})
        for chunk in self.fake._chunks(request, protocol, reply) if reply.raw is None else reply.raw:
            if chunk is not None:
                self._chunk(chunk)
                continue
            self._wait(reply.pause)
            if reply.fault == "drop":
                raise ConnectionAbortedError
            if reply.fault == "error":
                self._chunk(protocol.OVERLOADED)
            if reply.fault:
                break
        self._chunk(b"")

    def _wait(self, event):
        while event and not event.wait(0.05):
            if self.fake._closed.is_set():
                raise ConnectionAbortedError

    def _chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _json(self, status, value, headers=None):
        data = json.dumps(value).encode()
        self._head(status, {"Content-Type": "application/json", "Content-Length": str(len(data)), **(headers or {})})
        if self.command != "HEAD":
            self.wfile.write(data)
