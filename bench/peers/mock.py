"""A mock model server on loopback, for chat completions and Responses, that records every request.

The last keyword in the conversation picks the reply, and every reply ends in END:
  zzstream   20 KB of Markdown at 1,000 deltas a second; other texts can be added to `streams`
  zzread     the call in `calls`, then an answer
  zzping     or any other word: a one-line answer
"""

import json
import re
import sys
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
END = "Ю"
SECTION = """## Section {0}

The **compositor** lays out `widget_{0}` and *then* paints it; see [the notes](notes.md) for why a
region is only refreshed when it is dirty. This paragraph is ordinary prose of the usual length.

- first point about `Region.intersection`
- second point, with **bold** text
- third point

```python
def paint_{0}(widget, region):
    for y in range(region.height):
        yield widget.render_line(y).crop(0, region.width)
```

"""
MARKDOWN = "".join(SECTION.format(i) for i in range(44))
ASKS_TITLE = re.compile(r"\btitles?\b", re.I)


def messages(body: Json) -> list[Json]:
    return body.get("messages") or body.get("input") or []


def classify(body: Json) -> str:
    """Name what a request wants: a keyword, 'tool_result', 'title' or 'other'."""
    items = messages(body)
    if not body.get("tools") and any(ASKS_TITLE.search(json.dumps(m)[:400]) for m in items[:1] + items[-1:]):
        return "title"
    for item in reversed(items):
        text = json.dumps(item, ensure_ascii=False)
        if item.get("role") == "tool" or item.get("type") == "function_call_output":
            return "tool_result"
        if item.get("role") == "assistant":
            break
        if END in text:  # a transcript pasted into one message
            return "other"
        if words := re.findall(r"\bzz([a-z]+\d*)", text):
            return words[-1]
    return "other"


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        self.send_json(200, {"object": "list", "models": [], "data": [{"id": "mock-model", "object": "model"}]})

    def send_json(self, status: int, value: Json) -> None:
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def event(self, value: Json | str) -> None:
        name = f"event: {value['type']}\n" if isinstance(value, dict) and "type" in value else ""
        data = f"{name}data: {value if isinstance(value, str) else json.dumps(value)}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        start, body, server = time.time(), json.loads(raw), self.server
        kind = classify(body)
        record = {"start": start, "kind": kind, "path": self.path, "bytes": len(raw), "body": body}
        server.requests.append(record)
        text, call, used = f"Answer to {kind}. {END}", None, len(raw) // 4
        if kind == "title":
            text = '{"title": "Mock title"}' if "json" in json.dumps(body).lower() else "Mock title"
        elif kind in server.streams:
            text = server.streams[kind] + END
        elif server.calls.get(kind):
            name, arguments = server.calls[kind]
            text, call = "", {"name": name, "arguments": json.dumps(arguments)}
        try:
            self.answer(body, text, call, used, paced=kind in server.streams)
        except OSError:
            record["status"] = "client closed"
        record["end"] = time.time()

    def answer(self, body: Json, text: str, call: Json | None, used: int, paced: bool) -> None:
        uid, out = f"{time.time_ns():x}"[-9:], len(text) // 4 + 1
        usage = {"prompt_tokens": used, "completion_tokens": out, "total_tokens": used + out}
        calls = {"tool_calls": [{"index": 0, "id": uid, "type": "function", "function": call}]} if call else {}
        head, finish = {"id": uid, "created": 0, "model": body.get("model")}, "tool_calls" if call else "stop"
        if not body.get("stream"):
            choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text, **calls}}
            self.send_json(200, {**head, "object": "chat.completion", "choices": [choice], "usage": usage})
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if self.path.endswith("/responses"):
            item = (
                {"type": "function_call", "id": "fc_" + uid, "call_id": uid, **call}
                if call
                else {
                    "type": "message",
                    "id": "msg_" + uid,
                    "role": "assistant",
                    "content": [{"type": "output_text", "text": text}],
                }
            )
            self.event({"type": "response.created", "response": {"id": uid}})
            self.event({"type": "response.output_item.added", "item": item if call else {**item, "content": []}})
            for piece in pieces(text, paced):
                self.event({"type": "response.output_text.delta", "item_id": item["id"], "delta": piece})
            self.event({"type": "response.output_item.done", "item": item})
            self.event(
                {
                    "type": "response.completed",
                    "response": {
                        "id": uid,
                        "usage": {"input_tokens": used, "output_tokens": out, "total_tokens": used + out},
                    },
                }
            )
        else:

            def chunk(delta: Json, reason: str | None = None) -> Json:
                return {
                    **head,
                    "object": "chat.completion.chunk",
                    "choices": [{"index": 0, "delta": delta, "finish_reason": reason}],
                }

            self.event(chunk({"role": "assistant", "content": "", **calls}))
            for piece in pieces(text, paced):
                self.event(chunk({"content": piece}))
            self.event(chunk({}, finish))
            self.event({**chunk({}), "choices": [], "usage": usage})
            self.event("[DONE]")
        self.wfile.write(b"0\r\n\r\n")


def pieces(text: str, paced: bool) -> Iterator[str]:
    """The text whole, or in 4-character deltas at 1000 a second."""
    if not paced:
        yield from filter(None, [text])
        return
    start = time.time()
    for n in range(0, len(text), 4):
        time.sleep(max(0, start + n / 4000 - time.time()))
        yield text[n : n + 4]


class Server(ThreadingHTTPServer):
    def __init__(self, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.requests: list[Json] = []
        self.streams = {"stream": MARKDOWN}
        self.calls: dict[str, tuple[str, Json] | None] = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def find(self, kind: str, since: float) -> Json | None:
        return next((each for each in self.requests if each["kind"] == kind and each["start"] > since), None)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Clients are killed with their connections open, which is no error."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)
