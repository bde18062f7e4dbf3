"""What the fake was asked, and what it is told to answer."""

import json
import threading
from dataclasses import dataclass, field

IMAGE_TOKENS = 800


class Refusal(Exception):
    """A request that a real server would answer with this error."""

    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def require(condition, message):
    if not condition:
        raise Refusal(message)


def tokens(text):
    return (len(text.encode()) + 3) // 4


@dataclass
class Turn:
    """One message, in the same shape for every protocol."""

    role: str
    text: str = ""
    calls: list = field(default_factory=list)  # of (id, name, arguments)
    call_id: str = ""
    images: int = 0

    @property
    def tokens(self):
        calls = sum(tokens(name + arguments) for _, name, arguments in self.calls)
        return 3 + tokens(self.text) + calls + self.images * IMAGE_TOKENS


@dataclass
class Received:
    path: str
    headers: dict  # with names in lower case
    body: dict
    port: int  # the client's, which tells one connection from another
    turns: list = field(default_factory=list)  # the system message first
    tools: list = field(default_factory=list)  # names
    max_tokens: int = 0

    @property
    def purpose(self):
        return self.headers.get("x-talos-purpose")

    @property
    def messages(self):
        return self.body.get("messages") or self.body.get("input")

    @property
    def system(self):
        return "".join(turn.text for turn in self.turns if turn.role == "system")

    @property
    def text(self):
        """Everything that the model reads but the tools' schemas."""
        return "\n".join(
            turn.text + "".join(f"{name}({arguments})" for _, name, arguments in turn.calls) for turn in self.turns
        )

    @property
    def last(self):
        return self.turns[-1].text

    @property
    def tool_tokens(self):
        return tokens(json.dumps(self.body["tools"], separators=(",", ":"))) if self.tools else 0

    @property
    def tokens(self):
        return self.tool_tokens + sum(turn.tokens for turn in self.turns)

    def shared_with(self, earlier):
        """The tokens of the prefix that it has in common with an earlier request."""
        if self.body.get("tools") != earlier.body.get("tools"):
            return 0
        shared = self.tool_tokens
        for mine, theirs in zip(self.turns, earlier.turns, strict=False):
            if mine != theirs:
                break
            shared += mine.tokens
        return shared

    def extends(self, earlier):
        """Whether the earlier request is an exact prefix of this one."""
        return self.shared_with(earlier) == earlier.tokens


@dataclass
class Scripted:
    text: str = ""
    calls: list = field(default_factory=list)  # of (name, arguments); a string is sent as it is
    reasoning: str = ""
    stop: str = "end"  # or "length", "refusal"
    usage: dict | bool = True  # overrides of input, output, cache_read, cache_write, cost; False sends none
    hold: threading.Event | None = None  # nothing is sent until it is set
    pause: threading.Event | None = None  # the stream stops after its first text until it is set
    fault: str | None = None  # after the first text: "drop" the connection, "end" the body, or send an "error"
    hang_up: bool = False  # close the connection without an answer
    status: int = 200  # any other is an error, with `text` as its message
    headers: dict = field(default_factory=dict)
    raw: list | None = None  # the body's chunks, as bytes, in place of all the above

    def deltas(self):
        size = max(8, len(self.text) // 20)
        return [self.text[start : start + size] for start in range(0, len(self.text), size)]
