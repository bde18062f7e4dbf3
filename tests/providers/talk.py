"""Short ways to make a request and to read its stream."""

import json

from talos.core.events import TextDelta
from talos.core.messages import Attachment, Message, ToolResult, says
from talos.core.providers import Request
from talos.core.tools import ToolSpec
from talos.settings.schema import ProviderSettings, Settings
from tests.fake.script import Scripted

MODELS = ["compat/fake", "anthropic/fake", "openai/fake", "ollama/fake"]
READ = ToolSpec(
    "read", "Read a file.", {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
)
PICTURE = Attachment("shot.png", media_type="image/png", data=b"\x89PNG-bytes", width=1, height=1)


def settings_for(provider, **options):
    return Settings(providers={provider: ProviderSettings(**options)}, offline=True)


def request(*messages, system="Be brief.", tools=(READ,), max_tokens=2000, **options):
    messages = tuple(says("user", message) if isinstance(message, str) else message for message in messages or ["hi"])
    return Request(system, tools, messages, max_tokens, **options)


async def pieces(provider, *messages, **options):
    return [piece async for piece in provider.stream(request(*messages, **options))]


async def ask(provider, *messages, **options):
    return (await pieces(provider, *messages, **options))[-1]


def streamed(pieces, kind=TextDelta):
    return "".join(piece.text for piece in pieces if isinstance(piece, kind))


def results(message, text="contents", **options):
    return [Message("tool", (ToolResult(call.id, call.name, text, **options),)) for call in message.calls]


def deltas(*deltas, usage=None):
    """The body of a chat-completions stream."""
    events = [{"choices": [{"delta": delta}]} for delta in deltas] + [{"choices": [], "usage": usage}]
    return [f"data: {json.dumps(event)}\n\n".encode() for event in events] + [b"data: [DONE]\n\n"]


def guarded(key, page):
    """A page of the fake that wants that key."""
    return lambda sent: page if key in str(sent.headers) else Scripted("Invalid API key", status=401)


def files_holding(text, folder):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
