"""Anthropic's Messages API, with cache marks and signed thinking."""

from typing import Any
from urllib.parse import quote

import msgspec

from talos.core.events import ReasoningDelta, TextDelta
from talos.core.messages import Attachment, Message, Reasoning, Text, ToolCall, Usage
from talos.core.providers import Request
from talos.providers import compat_models, wire
from talos.providers.connection import Connection
from talos.providers.draft import Draft, Json, Said, dig, number
from talos.providers.endpoint import Endpoint, Traits
from talos.providers.faults import Fault, StreamError
from talos.providers.keys import Key

PATH = "/messages"
EFFORTS: tuple[str, ...] = ("none", "low", "medium", "high", "xhigh", "max")
VERSION = "2023-06-01"
# For models that take a number of tokens in place of an effort. Less than the smallest is refused.
BUDGETS = {"low": 1024, "medium": 4096, "high": 16_000}
STOPS = {"max_tokens": "length", "model_context_window_exceeded": "length", "refusal": "refusal"}
WRITTEN = {"text_delta": "text", "thinking_delta": "thinking", "input_json_delta": "partial_json"}


def headers(key: Key | None) -> dict[str, str]:
    signed = {"x-api-key": key.value} if key and key.source != "ANTHROPIC_AUTH_TOKEN" else wire.bearer(key)
    return {"anthropic-version": VERSION, **signed}


def body(endpoint: Endpoint, traits: Traits, request: Request, schema: Json | None) -> Json:
    turns: list[Json] = [{"role": "system", "content": [_block(request.system)]}] if request.system else []
    for message in request.messages:
        role = "assistant" if message.role == "assistant" else "user"
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += _blocks(endpoint, message)
    for index in wire.cache_points([turn["role"] for turn in turns], request):
        turns[index]["content"][-1]["cache_control"] = wire.CACHED
    body: Json = {"model": endpoint.model, "max_tokens": request.max_tokens, "stream": True}
    if request.system:
        body["system"] = turns.pop(0)["content"]
    if request.tools:
        # No tool_choice for a summary: changing it would void the cached messages that the summary came to share.
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
    return {**body, "messages": turns, **_thinking(endpoint, traits, request)}


def _thinking(endpoint: Endpoint, traits: Traits, request: Request) -> Json:
    effort = request.effort
    kinds = traits.thinking if traits.thinking is not None else ("adaptive",) if effort else ()
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    if "adaptive" in kinds:
        thinking = {"thinking": {"type": "adaptive", "display": "summarized"}}
        return {**thinking, "output_config": {"effort": effort}} if effort else thinking
    budget = min(BUDGETS.get(effort, BUDGETS["high"]), request.max_tokens // 2)
    if not effort or "enabled" not in kinds or budget < BUDGETS["low"]:
        return {}
    # With a budget, an open tool loop must start with its thinking, which a rewrite may have shed.
    asked = max((index for index, message in enumerate(request.messages) if message.role == "user"), default=-1)
    if any(not wire.own_reasoning(message, endpoint) for message in request.messages[asked + 1 : asked + 2]):
        return {}
    return {"thinking": {"type": "enabled", "budget_tokens": budget}}


def _blocks(endpoint: Endpoint, message: Message) -> list[Json]:
    if message.role == "user":
        return [_block(piece) for piece in wire.content(message)]
    if message.role == "tool":
        result = message.results[0]
        inner = [_block(piece) for piece in wire.content(message) if isinstance(piece, str) or not result.error]
        id = wire.call_id(result.call_id)
        return [{"type": "tool_result", "tool_use_id": id, "content": inner, "is_error": result.error}]
    blocks: list[Json] = []
    for part in message.parts:
        match part:
            case Text(text=text) if text.strip():
                blocks.append(_block(text))
            case ToolCall(id=id, name=name):
                written = msgspec.Raw(wire.arguments(part))
                blocks.append({"type": "tool_use", "id": wire.call_id(id), "name": name, "input": written})
            case Reasoning(origin=endpoint.name, opaque={"data": data}):
                blocks.append({"type": "redacted_thinking", "data": data})
            case Reasoning(origin=endpoint.name, opaque={"signature": signature}):
                blocks.append({"type": "thinking", "thinking": part.text, "signature": signature})
    return blocks if blocks and "thinking" not in blocks[-1]["type"] else [*blocks, _block(wire.SILENCE)]


def _block(piece: str | Attachment) -> Json:
    if isinstance(piece, str):
        return {"type": "text", "text": piece}
    return {"type": "image", "source": {"type": "base64", "media_type": piece.media_type, "data": wire.encoded(piece)}}


class MessagesDraft(Draft):
    def __init__(self, origin: str) -> None:
        super().__init__(origin)
        self._blocks: dict[int, tuple[Json, list[str]]] = {}
        self._counts: Json = {}

    def feed(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                self._delta(*self._blocks[event["index"]], event["delta"])
            case "content_block_start":
                self.started = True
                self._blocks[event["index"]] = (event["content_block"], [])
            case "message_start":
                self._count(event["message"].get("usage"))
            case "message_delta":
                self._count(event.get("usage"))
                reason = event["delta"].get("stop_reason")
                if reason == "schema_enforcement_failed":
                    raise StreamError({"type": "api_error", "message": "the reply broke its schema"})
                self.stop = STOPS.get(reason, "end")  # type: ignore[assignment]
            case "message_stop":
                self.finished = self.closed = True
            case "message":  # A gateway that does not stream.
                for index, block in enumerate(event["content"]):
                    self._blocks[index] = (block, [])
                    self.show(ReasoningDelta, block.get("thinking", ""))
                    self.show(TextDelta, block.get("text", ""))
                self.feed({"type": "message_delta", "delta": event, "usage": event.get("usage")})
                self.finished = self.closed = True
            case "error":
                raise StreamError(event)

    def parts(self) -> list[Said]:
        parts: list[Said] = []
        for block, pieces in self._blocks.values():
            written = "".join(pieces)
            match block["type"]:
                case "text":
                    parts.append(Text(block.get("text", "") + written))
                case "tool_use":
                    given = msgspec.json.encode(block.get("input") or {}).decode()
                    parts.append(ToolCall(block.get("id", ""), block["name"], written or given))
                case "thinking" | "redacted_thinking":
                    opaque = {key: block[key] for key in ("signature", "data") if block.get(key)}
                    parts.append(Reasoning(block.get("thinking", "") + written, self.origin, opaque or None, True))
        return parts

    def _delta(self, block: Json, pieces: list[str], delta: Json) -> None:
        if delta["type"] == "signature_delta":
            block["signature"] = (block.get("signature") or "") + delta["signature"]
        elif key := WRITTEN.get(delta["type"]):
            pieces.append(delta[key])
            if key != "partial_json":
                self.show(TextDelta if key == "text" else ReasoningDelta, delta[key])

    def _count(self, usage: Json | None) -> None:
        """Each report is a running total, and may leave out what an earlier one said."""
        self._counts.update((key, value) for key, value in (usage or {}).items() if value is not None)
        read = number(self._counts, "cache_read_input_tokens")
        written = number(self._counts, "cache_creation_input_tokens")
        total = (number(self._counts, "input_tokens") or 0) + (read or 0) + (written or 0)
        thinking = number(self._counts, "output_tokens_details", "thinking_tokens")
        self.usage = Usage(total, number(self._counts, "output_tokens"), read, written, thinking)


draft = MessagesDraft


async def listing(connection: Connection) -> dict[str, Traits]:
    cards = (await connection.ask("/models?limit=1000"))["data"]
    return {card["id"]: _traits(card) for card in cards if card.get("lifecycle") != "retired"}


async def describe(connection: Connection) -> Traits:
    """A local runtime that speaks this protocol tells of its models in the way of the other."""
    try:
        traits = _traits(await connection.ask(f"/models/{quote(connection.endpoint.model, safe='')}"))
    except Fault as fault:
        if fault.status not in (404, 405):
            raise
        traits = Traits()
    return await compat_models.describe(connection) if traits == Traits() else traits


async def count(connection: Connection, traits: Traits, body: Json) -> int | None:
    counted = {key: body[key] for key in ("model", "system", "tools", "messages", "thinking") if key in body}
    return number(await connection.ask("/messages/count_tokens", counted, seconds=wire.COUNT_SECONDS), "input_tokens")


def _traits(card: Json) -> Traits:
    def supported(options: Any) -> tuple[str, ...]:
        return tuple(name for name in options or () if dig(options, name, "supported"))

    limits = number(card, "max_input_tokens") or None, number(card, "max_tokens") or None
    if not isinstance(able := card.get("capabilities"), dict):
        return Traits(*limits)
    thinking = supported(dig(able, "thinking", "types"))
    levels = {*(supported(able.get("effort")) if "adaptive" in thinking else BUDGETS if "enabled" in thinking else ())}
    efforts = tuple(effort for effort in EFFORTS if effort in levels or (effort == "none" and "disabled" in thinking))
    return Traits(*limits, vision="image_input" in supported(able), thinking=thinking, efforts=efforts)
