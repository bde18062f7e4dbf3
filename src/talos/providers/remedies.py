"""Fits a request to what a model can take, and to what its server has already refused."""

import re
from typing import Any

from msgspec.structs import replace

from talos.core.messages import Attachment, Message, Part, Reasoning, Text, ToolResult
from talos.providers.presets import Dialect

# What a refusal says, and the change of dialect that answers it.
DIALECTS: dict[str, dict[str, Any]] = {
    r"stream_options": {"stream_options": False},
    r"use '?max_completion_tokens": {"max_tokens_field": "max_completion_tokens"},
    r"reasoning summaries|reasoning\.summary": {"summaries": False},
    r"reasoning(_content)?'?:? (is unsupported|is not supported|extra inputs)": {"reasoning": "never"},
}
STALE_REASONING = (
    r"bound to a different conversation|invalid .?signature.? in .?thinking|encrypted.content|prefix_mismatch"
    r"|without its required (following|'reasoning') item"
)
NO_TOOLS = r"does not support tools|enable-auto-tool-choice|requires --jinja"
UNSEEN = "[The image {} is left out: this model cannot see images.]"


def mended(dialect: Dialect, cause: str) -> Dialect:
    for pattern, change in DIALECTS.items():
        if re.search(pattern, cause, re.IGNORECASE):
            dialect = replace(dialect, **change)
    return dialect


def sealed(messages: tuple[Message, ...]) -> list[Reasoning]:
    return [part for message in messages for part in message.parts if isinstance(part, Reasoning) and part.bound]


def without_reasoning(messages: tuple[Message, ...], stale: list[Reasoning]) -> tuple[Message, ...]:
    return tuple(
        replace(message, parts=tuple(part for part in message.parts if part not in stale))
        if message.role == "assistant"
        else message
        for message in messages
    )


def without_images(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    def blind(part: Part) -> Part:
        match part:
            case Attachment(name=name, data=data) if data:
                return Text(UNSEEN.format(name))
            case ToolResult(text=text, image=Attachment(name=name)):
                return replace(part, text=f"{text}\n{UNSEEN.format(name)}", image=None)
        return part

    return tuple(Message(message.role, tuple(map(blind, message.parts))) for message in messages)
