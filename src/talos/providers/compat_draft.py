"""Reads a stream of chat completions, with the habits of the many servers that send one."""

import json
from dataclasses import dataclass, field
from typing import Any

from talos.core.events import ReasoningDelta, TextDelta
from talos.core.messages import Reasoning, Text, ToolCall, Usage
from talos.providers.draft import Draft, Json, Said, dig, number
from talos.providers.faults import StreamError

OPEN, CLOSE = "<think>", "</think>"
STOPS = {"length": "length", "model_length": "length", "content_filter": "refusal"}


@dataclass
class _Call:
    index: int | None
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Json | None = None


class ChatDraft(Draft):
    def __init__(self, origin: str) -> None:
        super().__init__(origin)
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._opaque: Json = {}
        """The field that the reasoning came in, or Mistral's signature of it."""
        self._details: list[Json] = []
        self._calls: list[_Call] = []
        self._tag = OPEN
        """The tag that may come next, where reasoning arrives inside the text."""
        self._held = ""

    def feed(self, event: Json) -> None:
        if event.get("error") or event.get("object") == "error":
            raise StreamError(event)
        if usage := event.get("usage") or dig(event, "x_groq", "usage"):
            self.usage = _usage(usage)
        for choice in (event.get("choices") or ())[:1]:
            self._delta(choice.get("delta") or choice.get("message") or {})
            if reason := choice.get("finish_reason"):
                if reason in ("error", "insufficient_system_resource"):
                    raise StreamError(choice.get("error") or {"type": "server_error", "message": reason})
                self.finished = True
                self.stop = STOPS.get(reason, self.stop)  # type: ignore[assignment]

    def parts(self) -> list[Said]:
        parts: list[Said] = []
        opaque: Json | None
        (self._reasoning if self._tag == CLOSE else self._text).append(self._held)
        if any(self._reasoning) or self._details:
            opaque = {"details": self._details} if self._details else self._opaque or None
            # Claude's and OpenAI's reasoning stays bound to its prefix when a router passes it on.
            bound = any(str(detail.get("format")).startswith(("anthropic", "openai")) for detail in self._details)
            parts.append(Reasoning("".join(self._reasoning), self.origin, opaque, bound))
        parts.append(Text("".join(self._text)))
        for call in self._calls:
            opaque = {"origin": self.origin, "extra_content": call.extra} if call.extra else None
            parts.append(ToolCall(call.id, call.name or "unnamed", "".join(call.arguments), opaque))
        return parts

    def _delta(self, delta: Json) -> None:
        name = "reasoning_content" if delta.get("reasoning_content") else "reasoning"
        if delta.get(name):
            self._opaque["field"] = name
            self._think(delta[name])
        for detail in delta.get("reasoning_details") or ():
            self._detail(detail)
        content = delta.get("content")
        if isinstance(content, list):
            for part in content:
                self._think("".join(inner.get("text", "") for inner in part.get("thinking", ())))
                self._write(part.get("text", ""))
                if part.get("signature"):
                    self._opaque["signature"] = part["signature"]
        elif content:
            self._write(content)
        if delta.get("refusal"):
            self.stop = "refusal"
            self._write(delta["refusal"])
        for position, call in enumerate(delta.get("tool_calls") or ()):
            self._call(call, position)

    def _think(self, text: str) -> None:
        self._reasoning.append(text)
        self.show(ReasoningDelta, text)

    def _write(self, text: str) -> None:
        """Text, less a leading <think> block. What may be the start of a tag is held back."""
        if self._tag:
            text, self._held = self._held + text, ""
        if self._tag == OPEN:
            if text.lstrip().startswith(OPEN):
                self._tag, text = CLOSE, text.lstrip().removeprefix(OPEN)
            elif OPEN.startswith(text.lstrip()):
                self._held = text[-100:]
                return
            else:
                self._tag = ""
        if self._tag == CLOSE:
            thought, closed, text = text.partition(CLOSE)
            start = thought.rfind("<")
            if closed:
                self._tag, text = "", text.lstrip()
            elif start >= 0 and CLOSE.startswith(thought[start:]):
                thought, self._held = thought[:start], thought[start:]
            self._think(thought)
        self._text.append(text)
        self.show(TextDelta, text)

    def _detail(self, detail: Json) -> None:
        """OpenRouter streams one block of reasoning as many, and wants it back whole."""
        last = self._details[-1] if self._details else {}
        same = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if not (last and same) or "data" in detail or last.get("signature"):
            self._details.append(detail)
            return
        for key, value in detail.items():
            if value:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value

    def _call(self, delta: Json, position: int) -> None:
        self.started = True
        function = delta.get("function") or {}
        index, id, name = delta.get("index"), str(delta.get("id") or ""), function.get("name")
        known = [call for call in self._calls if index is None or call.index == index]
        if id and (name or index is None):
            # Some servers give every call index 0, or none; a new id then starts a new call.
            known = [call for call in known if call.id in (id, "")]
        if name and index is None and (position or not id):
            known = []
        call = known[-1] if known else _Call(index, id)
        if not known:
            self._calls.append(call)
        call.id, call.name = call.id or id, call.name or name or ""
        call.extra = delta.get("extra_content") or call.extra
        if written := function.get("arguments"):
            call.arguments.append(written if isinstance(written, str) else json.dumps(written, ensure_ascii=False))


def _usage(usage: Any) -> Usage:
    input, output = number(usage, "prompt_tokens"), number(usage, "completion_tokens")
    total, cost = number(usage, "total_tokens"), usage.get("cost")
    if input and total:
        # Gemini leaves its reasoning out of the completion, but bills it.
        output = max(output or 0, total - input)
    read = number(usage, "prompt_tokens_details", "cached_tokens")
    return Usage(
        input=input,
        output=output,
        cache_read=number(usage, "prompt_cache_hit_tokens") if read is None else read,
        cache_write=number(usage, "prompt_tokens_details", "cache_write_tokens"),
        reasoning=number(usage, "completion_tokens_details", "reasoning_tokens"),
        cost=None if number(cost) is None else float(cost),
    )
