"""OpenAI's Responses API, with nothing stored there and the reasoning sent back."""

import os
import re

from talos.core.events import ReasoningDelta, TextDelta
from talos.core.messages import Attachment, Message, Reasoning, Text, ToolCall, Usage
from talos.core.providers import Request
from talos.providers import wire
from talos.providers.compat_models import EFFORTS, describe, listing
from talos.providers.connection import Connection
from talos.providers.draft import Draft, Json, Said, dig, number
from talos.providers.endpoint import Endpoint, Traits
from talos.providers.faults import StreamError
from talos.providers.keys import Key

__all__ = ["EFFORTS", "PATH", "body", "count", "describe", "draft", "headers", "listing"]

PATH = "/responses"
LEAST_OUTPUT = 16
# These refuse any option about reasoning.
NO_REASONING = r"^(ft:)?(gpt-[34]|chatgpt)|-chat"
ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


def headers(key: Key | None) -> dict[str, str]:
    account = {header: os.environ[name] for header, name in ACCOUNT.items() if os.environ.get(name)}
    return {**wire.bearer(key), **(account if key and key.source == "OPENAI_API_KEY" else {})}


def body(endpoint: Endpoint, traits: Traits, request: Request, schema: Json | None) -> Json:
    # Not `instructions`, which newer models read after the input and do not cache.
    items: list[Json] = [{"role": "developer", "content": request.system}] if request.system else []
    for message in request.messages:
        items += _items(endpoint, message)
    body: Json = {"model": endpoint.model, "input": items, "stream": True, "store": False}
    body["max_output_tokens"] = max(request.max_tokens, LEAST_OUTPUT)
    if request.cache_key:
        body["prompt_cache_key"] = request.cache_key[:64]
    if request.tools:
        # Strict, the default here, would make every optional argument required.
        body["tools"] = [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
                "strict": False,
            }
            for tool in request.tools
        ]
        if request.purpose != "chat":
            body["tool_choice"] = "none"
    if not re.search(NO_REASONING, endpoint.model):
        options = {"effort": request.effort, "summary": "auto" if endpoint.dialect.summaries else ""}
        body["reasoning"] = {name: value for name, value in options.items() if value}
        body["include"] = ["reasoning.encrypted_content"]
    return body


def _items(endpoint: Endpoint, message: Message) -> list[Json]:
    if message.role == "assistant":
        return _output(endpoint, message)
    pieces = wire.content(message)
    if message.role == "user":
        return [{"role": "user", "content": [_part(piece) for piece in pieces]}]
    text, images = wire.split(pieces)
    output = [_part(piece) for piece in pieces] if images else text
    return [{"type": "function_call_output", "call_id": wire.call_id(message.results[0].call_id), "output": output}]


def _part(piece: str | Attachment) -> Json:
    if isinstance(piece, str):
        return {"type": "input_text", "text": piece}
    return {"type": "input_image", "image_url": wire.encoded(piece, as_url=True), "detail": "auto"}


def _output(endpoint: Endpoint, message: Message) -> list[Json]:
    # An item's id ties it to the reasoning before it, so the two are sent together or not at all.
    reasoned = any(part.opaque for part in wire.own_reasoning(message, endpoint))
    items: list[Json] = []
    for part in message.parts:
        match part:
            case Reasoning(origin=endpoint.name, opaque={"item": item}):
                items.append(item)
            case Text(text=text, opaque={"item": {"id": _} as item}) if reasoned:
                content = [{"type": "output_text", "text": text, "annotations": []}]
                items.append({"type": "message", "role": "assistant", **item, "content": content})
            case Text(text=text):
                phase = dig(part.opaque, "item", "phase")
                items.append(_said(text) | ({"phase": phase} if phase else {}))
            case ToolCall(id=id, name=name):
                call = {"call_id": wire.call_id(id), "name": name, "arguments": wire.arguments(part)}
                items.append({"type": "function_call", **((reasoned and dig(part.opaque, "item")) or {}), **call})
    while items and items[-1].get("type") == "reasoning":
        items.pop()
    return items or [_said(wire.SILENCE)]


def _said(text: str) -> Json:
    # OpenAI does not need the type, but llama.cpp does.
    return {"type": "message", "role": "assistant", "content": text}


class ResponsesDraft(Draft):
    def __init__(self, origin: str) -> None:
        super().__init__(origin)
        self._parts: list[Said] = []
        self._open: list[str] = []
        """The text of a message that is not yet done, and never will be if the reply is cut off."""

    def feed(self, event: Json) -> None:
        match event.get("type", "error" if event.get("error") else "").removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                self._open.append(event["delta"])
                self.show(TextDelta, event["delta"])
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                self.show(ReasoningDelta, event["delta"])
            case "reasoning_summary_part.added" if event.get("summary_index"):
                self.show(ReasoningDelta, "\n\n")
            case "function_call_arguments.delta":
                self.started = True
            case "output_item.done":
                self._done(event["item"])
            case "completed" | "incomplete":
                self._end(event["response"])
            case "failed":
                raise StreamError(event["response"].get("error") or {"code": "server_error"})
            case "" if event.get("object") == "response":  # A gateway that does not stream.
                for item in event["output"]:
                    self._done(item)
                for part in self._parts:
                    if not isinstance(part, ToolCall):
                        self.show(TextDelta if isinstance(part, Text) else ReasoningDelta, part.text)
                self._end(event)
            case "error":
                raise StreamError(event)

    def parts(self) -> list[Said]:
        return [*self._parts, Text("".join(self._open))]

    def _done(self, item: Json) -> None:
        opaque = {"item": {key: item[key] for key in ("id", "status", "phase") if item.get(key)}}
        content = item.get("content") or ()
        match item["type"]:
            case "message":
                text = "".join(part.get("text") or part.get("refusal") or "" for part in content)
                self._parts.append(Text(text or "".join(self._open), opaque))
                self._open.clear()
                if any(part.get("refusal") for part in content):
                    self.stop = "refusal"
            case "function_call":
                self._parts.append(ToolCall(item.get("call_id", ""), item["name"], item["arguments"] or "", opaque))
            case "reasoning":
                text = "\n\n".join(part["text"] for part in item.get("summary") or content)
                sealed = {"item": item} if item.get("encrypted_content") else None
                self._parts.append(Reasoning(text, self.origin, sealed, bound=True))

    def _end(self, response: Json) -> None:
        self.finished = self.closed = True
        if reason := dig(response, "incomplete_details", "reason"):
            self.stop = "refusal" if reason == "content_filter" else "length"
        usage = response.get("usage")
        self.usage = Usage(
            input=number(usage, "input_tokens"),
            output=number(usage, "output_tokens"),
            cache_read=number(usage, "input_tokens_details", "cached_tokens"),
            cache_write=number(usage, "input_tokens_details", "cache_write_tokens"),
            reasoning=number(usage, "output_tokens_details", "reasoning_tokens"),
        )


draft = ResponsesDraft


async def count(connection: Connection, traits: Traits, body: Json) -> int | None:
    counted = {key: body[key] for key in ("model", "input", "tools", "reasoning") if key in body}
    return number(await connection.ask("/responses/input_tokens", counted, seconds=wire.COUNT_SECONDS), "input_tokens")
