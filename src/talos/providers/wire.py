"""What each protocol's module provides, and the pieces that they build requests from."""

import base64
import functools
import hashlib
import re
from typing import Protocol

import msgspec

from talos.core.messages import Attachment, Message, Reasoning, Text, ToolCall, ToolResult, plain
from talos.core.providers import Request
from talos.core.tools import ToolSpec
from talos.providers.connection import Connection
from talos.providers.draft import Draft, Json
from talos.providers.endpoint import Endpoint, Traits
from talos.providers.keys import Key

# Servers refuse a message that is empty.
SILENCE = "(nothing)"
COUNT_SECONDS = 15
CACHED = {"type": "ephemeral"}

_OBJECT = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Wire(Protocol):
    PATH: str
    EFFORTS: tuple[str, ...]

    def headers(self, key: Key | None) -> dict[str, str]: ...

    def body(self, endpoint: Endpoint, traits: Traits, request: Request, schema: Json | None) -> Json:
        """`schema` constrains the reply, in the protocols that can."""
        ...

    def draft(self, origin: str) -> Draft: ...

    async def listing(self, connection: Connection) -> dict[str, Traits]:
        """The server's models that can chat, the likeliest first."""
        ...

    async def describe(self, connection: Connection) -> Traits: ...

    async def count(self, connection: Connection, traits: Traits, body: Json) -> int | None: ...


def bearer(key: Key | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key.value}"} if key else {}


def functions(tools: tuple[ToolSpec, ...]) -> list[Json]:
    return [{"type": "function", "function": tool} for tool in tools]


def arguments(call: ToolCall) -> str:
    """Servers parse the calls in the history, so broken arguments would make them refuse the chat for good."""
    try:
        _OBJECT.decode(call.arguments)
    except (msgspec.DecodeError, RecursionError):
        return "{}"
    return call.arguments


@functools.lru_cache(4096)
def call_id(id: str, pattern: str = "[A-Za-z0-9_-]{1,64}") -> str:
    """An id that this server accepts, though another may have made it."""
    return id if re.fullmatch(pattern, id) else hashlib.sha256(id.encode()).hexdigest()[:9]


def own_reasoning(message: Message, endpoint: Endpoint) -> list[Reasoning]:
    return [part for part in message.parts if isinstance(part, Reasoning) and part.origin == endpoint.name]


def cache_points(roles: list[str], request: Request) -> list[int]:
    """Which messages to mark: the system's, the end of the previous request, and the end of this one.

    The cache looks only 20 blocks back from a mark, and writing to it costs extra, which a summary never earns back.
    """
    chat = request.purpose == "chat"
    if not (chat or request.tools):
        return []
    previous = [index - 1 for index, role in enumerate(roles) if role == "assistant"][-1:]
    return [0] * (roles[0] == "system") + previous + [len(roles) - 1] * chat


def content(message: Message) -> list[str | Attachment]:
    """The texts and the images of the user's or a tool's message, in order."""
    found: list[str | Attachment] = []
    for part in message.parts:
        match part:
            case Text(text=text) | ToolResult(text=text, image=None):
                found.append(text)
            case ToolResult(text=text, image=Attachment() as image):
                found += [text, image]
            case Attachment():
                found += [plain(part), part] if part.data else [plain(part)]
    return [piece for piece in found if not isinstance(piece, str) or (piece and not piece.isspace())] or [SILENCE]


def split(pieces: list[str | Attachment]) -> tuple[str, list[Attachment]]:
    """The text as one, and the images."""
    text = "\n\n".join(piece for piece in pieces if isinstance(piece, str))
    return text, [piece for piece in pieces if isinstance(piece, Attachment)]


@functools.lru_cache(32)
def encoded(image: Attachment, as_url: bool = False) -> msgspec.Raw:
    """The image in base64, as a JSON string. Every later request carries it again."""
    start = msgspec.json.encode(f"data:{image.media_type};base64,")[:-1] if as_url else b'"'
    return msgspec.Raw(start + base64.b64encode(image.data) + b'"')
