"""Chat completions, as OpenAI defined them and most servers speak them."""

from typing import Any

from talos.core.messages import Attachment, Message, Reasoning
from talos.core.providers import Request
from talos.providers import wire
from talos.providers.compat_draft import ChatDraft
from talos.providers.compat_models import EFFORTS, count, describe, listing
from talos.providers.draft import Json, dig
from talos.providers.endpoint import Endpoint, Traits

__all__ = ["EFFORTS", "PATH", "body", "count", "describe", "draft", "headers", "listing"]

PATH = "/chat/completions"
BRIDGE = "(paused to read your message)"

headers = wire.bearer
draft = ChatDraft


def body(endpoint: Endpoint, traits: Traits, request: Request, schema: Json | None) -> Json:
    dialect = endpoint.dialect
    messages = _messages(endpoint, request)
    if dialect.cache_marks and endpoint.model.startswith(dialect.cache_marks):
        for index in wire.cache_points([message["role"] for message in messages], request):
            _mark(messages[index])
    body: Json = {"model": endpoint.model, "messages": messages, "stream": True}
    body[dialect.max_tokens_field] = request.max_tokens
    if dialect.stream_options:
        body["stream_options"] = {"include_usage": True}
    if dialect.cache_key_field and request.cache_key:
        body[dialect.cache_key_field] = request.cache_key
    if request.tools:
        body["tools"] = wire.functions(request.tools)
        if request.purpose != "chat":
            body["tool_choice"] = "none"
    if schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "step", "schema": schema}}
    if traits.runtime in ("llamacpp", "vllm") and (schema or request.effort == "none"):
        body["chat_template_kwargs"] = {"enable_thinking": False}
    elif request.effort:
        outer, _, inner = dialect.effort_field.partition(".")
        body[outer] = {inner: request.effort} if inner else request.effort
    return body


def _messages(endpoint: Endpoint, request: Request) -> list[Json]:
    dialect = endpoint.dialect
    messages: list[Json] = [{"role": "system", "content": request.system}] if request.system else []
    # A tool's message cannot hold an image, so it waits for a user's message after the last result.
    waiting: list[str | Attachment] = []

    def user_speaks() -> None:
        if not waiting:
            return
        if dialect.bridge and messages and messages[-1]["role"] == "tool":
            messages.append({"role": "assistant", "content": BRIDGE})
        text, images = wire.split(waiting)
        messages.append({"role": "user", "content": [_part(piece) for piece in waiting] if images else text})
        waiting.clear()

    for message in request.messages:
        if message.role == "assistant":
            user_speaks()
            messages.append(_assistant(endpoint, message))
        elif message.role == "user":
            waiting += wire.content(message)
        else:
            text, images = wire.split(wire.content(message))
            id = wire.call_id(message.results[0].call_id, dialect.call_id)
            messages.append({"role": "tool", "tool_call_id": id, "content": text})
            for image in images:
                waiting += [f"The image {image.name}, from the tool's result:", image]
    user_speaks()
    return messages


def _part(piece: str | Attachment) -> Json:
    if isinstance(piece, str):
        return {"type": "text", "text": piece}
    return {"type": "image_url", "image_url": {"url": wire.encoded(piece, as_url=True)}}


def _assistant(endpoint: Endpoint, message: Message) -> Json:
    dialect = endpoint.dialect
    calls: list[Json] = []
    for call in message.calls:
        function = {"name": call.name, "arguments": wire.arguments(call)}
        calls.append({"id": wire.call_id(call.id, dialect.call_id), "type": "function", "function": function})
        if dig(call.opaque, "origin") == endpoint.name:
            calls[-1]["extra_content"] = dig(call.opaque, "extra_content")
    sent: Json = {"role": "assistant", "content": message.text or ("" if calls else wire.SILENCE)}
    if calls:
        sent["tool_calls"] = calls
        if dialect.unsigned_call:
            calls[0].setdefault("extra_content", dialect.unsigned_call)
    if dialect.reasoning == "always":
        sent["reasoning_content"] = ""
    if dialect.reasoning != "never":
        for reasoning in wire.own_reasoning(message, endpoint):
            sent.update(_returned(reasoning, sent["content"], dialect.reasoning == "parts"))
    return sent


def _returned(reasoning: Reasoning, text: str, as_parts: bool) -> dict[str, Any]:
    if as_parts:
        thinking = {"type": "thinking", "thinking": [_part(reasoning.text)]}
        if signature := dig(reasoning.opaque, "signature"):
            thinking["signature"] = signature
        return {"content": [thinking, _part(text)] if text else [thinking]}
    if details := dig(reasoning.opaque, "details"):
        return {"reasoning_details": details}
    field = dig(reasoning.opaque, "field")
    return {field: reasoning.text} if field else {}


def _mark(message: Json) -> None:
    if isinstance(message["content"], str):
        message["content"] = [_part(message["content"])]
    message["content"][-1]["cache_control"] = wire.CACHED
