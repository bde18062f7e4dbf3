"""What the agent asks of a model server, and what it gets back."""

from collections.abc import AsyncGenerator
from typing import Literal, Protocol

from talos.core.events import ReasoningDelta, RequestSent, Retrying, TextDelta
from talos.core.messages import Frozen, Message, Purpose, Usage
from talos.core.tools import ToolSpec


class Request(Frozen, frozen=True):
    """`messages` start and end with the user's or a tool's. Each call is followed by its one result, and
    neither the user nor the assistant speaks twice in a row. The user may speak right after a result."""

    system: str
    tools: tuple[ToolSpec, ...]
    messages: tuple[Message, ...]
    max_tokens: int
    purpose: Purpose = "chat"
    """Other purposes than "chat" want prose. They may carry the tools, so as to share the chat's cache."""
    effort: str = ""
    cache_key: str = ""


class Reply(Frozen, frozen=True):
    """The end of a stream. Its calls have ids that no other call in the request has."""

    message: Message
    usage: Usage
    stop: Literal["end", "length", "refusal"] = "end"


Piece = RequestSent | TextDelta | ReasoningDelta | Retrying | Reply


class ModelInfo(Frozen, frozen=True):
    name: str
    """PROVIDER/NAME."""
    window: int
    window_source: Literal["settings", "server", "catalogue", "guess", "overflow"]
    max_output: int | None = None
    vision: bool | None = None
    slots: int | None = None
    """How many requests the server works on at once, where that is known."""
    source: Literal["provider", "engine"] = "provider"
    """Who counts its tokens: "engine" is a local runtime."""
    cache_life: int | None = None
    """Seconds for which an unused prefix stays cached, where it is known to expire and to cost more after."""


class Provider(Protocol):
    @property
    def info(self) -> ModelInfo:
        """The best that is known so far. Never blocks."""
        ...

    @property
    def efforts(self) -> tuple[str, ...]:
        """Those that the model takes, as far as is known."""
        ...

    @property
    def constrained(self) -> bool:
        """Whether its replies are held to a JSON schema, in place of native tool calls."""
        ...

    async def describe(self) -> None:
        """Bring `info` up to date. Never raises; quick when the model has been seen before."""
        ...

    async def learn_window(self, window: int) -> None:
        """Take the window that an overflow revealed, and remember it."""
        ...

    async def warm(self) -> None:
        """Do now what the first request would otherwise wait for. Never raises."""
        ...

    def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        """Retries by itself, and ends with one `Reply` or raises `ProviderError`."""
        ...

    async def count(self, request: Request) -> int | None:
        """The server's own count of the input, where it offers one. Never raises."""
        ...

    async def price(self, usage: Usage) -> float | None:
        """Dollars, or None where the price is unknown."""
        ...

    async def close(self) -> None: ...
