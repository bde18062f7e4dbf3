"""Ollama's own API. Only there can the window be set, and the silent dropping of history be turned off."""

import re

import msgspec

from talos.core.events import ReasoningDelta, TextDelta
from talos.core.messages import Message, Reasoning, Text, ToolCall, Usage
from talos.core.providers import Request
from talos.providers import wire
from talos.providers.compat_models import can_chat
from talos.providers.connection import Connection
from talos.providers.draft import Draft, Json, Said, dig, number
from talos.providers.endpoint import Endpoint, Traits
from talos.providers.faults import StreamError

PATH = "/api/chat"
EFFORTS: tuple[str, ...] = ("none", "low", "medium", "high")
# Ollama's own default of 4,096 is too small to work in, and a model's whole window may not fit in memory.
WINDOW = 32_768

headers = wire.bearer


def body(endpoint: Endpoint, traits: Traits, request: Request, schema: Json | None) -> Json:
    messages: list[Json] = [{"role": "system", "content": request.system}] if request.system else []
    messages += [_message(endpoint, message) for message in request.messages]
    body: Json = {"model": endpoint.model, "messages": messages, "stream": True, "truncate": False, "shift": False}
    body["options"] = {"num_ctx": traits.window, "num_predict": request.max_tokens}
    if request.tools:
        body["tools"] = wire.functions(request.tools)
    if schema:
        body["format"] = schema
    if schema or request.effort == "none":
        body["think"] = False
    elif request.effort and traits.thinking != ():
        body["think"] = request.effort if request.effort in EFFORTS else True
    return body


def _message(endpoint: Endpoint, message: Message) -> Json:
    rest: Json
    if message.role == "assistant":
        calls = [
            {"id": call.id, "function": {"name": call.name, "arguments": msgspec.Raw(wire.arguments(call))}}
            for call in message.calls
        ]
        thinking = "".join(part.text for part in wire.own_reasoning(message, endpoint))
        text, rest = message.text or ("" if calls else wire.SILENCE), {"thinking": thinking, "tool_calls": calls}
    else:
        text, images = wire.split(wire.content(message))
        rest = {"images": [wire.encoded(image) for image in images]}
        for result in message.results:
            rest |= {"tool_call_id": result.call_id, "tool_name": result.name}
    return {"role": message.role, "content": text, **{key: value for key, value in rest.items() if value}}


class OllamaDraft(Draft):
    def __init__(self, origin: str) -> None:
        super().__init__(origin)
        self._text: list[str] = []
        self._thinking: list[str] = []
        self._calls: list[ToolCall] = []

    def feed(self, event: Json) -> None:
        if event.get("error"):
            raise StreamError(event)
        message = event.get("message") or {}
        self._thinking.append(message.get("thinking") or "")
        self.show(ReasoningDelta, self._thinking[-1])
        self._text.append(message.get("content") or "")
        self.show(TextDelta, self._text[-1])
        for call in message.get("tool_calls") or ():
            written = msgspec.json.encode(call["function"].get("arguments") or {}).decode()
            self._calls.append(ToolCall(call.get("id", ""), call["function"]["name"], written))
        if event.get("done"):
            self.finished = self.closed = True
            self.stop = "length" if event.get("done_reason") == "length" else "end"
            self.usage = Usage(number(event, "prompt_eval_count"), number(event, "eval_count"))

    def parts(self) -> list[Said]:
        return [Reasoning("".join(self._thinking), self.origin), Text("".join(self._text)), *self._calls]


draft = OllamaDraft


async def listing(connection: Connection) -> dict[str, Traits]:
    cards = (await connection.ask("/api/tags"))["models"] or ()
    return {card["name"]: Traits(runtime="ollama") for card in cards if can_chat(card["name"])}


async def describe(connection: Connection) -> Traits:
    """The window is the one that the Modelfile sets, else WINDOW or what is loaded if that is more."""
    model = connection.endpoint.model
    card = await connection.ask("/api/show", {"model": model})
    trained = number(card, "model_info", f"{dig(card, 'model_info', 'general.architecture')}.context_length")
    if chosen := re.search(r"^num_ctx\s+(\d+)", card.get("parameters") or "", re.MULTILINE):
        window = int(chosen[1])
    elif card.get("remote_host") and trained:
        window = trained
    else:
        running = (await connection.ask("/api/ps"))["models"] or ()
        loaded = [number(one, "context_length") or 0 for one in running if one["name"] in (model, f"{model}:latest")]
        window = max([WINDOW, *loaded])
    able = card.get("capabilities")
    return Traits(
        window=min(window, trained or window),
        trained=trained,
        vision=able and "vision" in able,
        tools=able and "tools" in able,
        slots=1,
        runtime="ollama",
        thinking=able and ("thinking",) * ("thinking" in able),
        efforts=None if not able or "thinking" in able else (),
    )


async def count(connection: Connection, traits: Traits, body: Json) -> int | None:
    """Ollama has no way to count without generating."""
    return None
