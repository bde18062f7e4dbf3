"""Tool calls for models that cannot make them natively: every reply is constrained to a JSON schema.

The history is sent as plain messages in the same form, since such models' templates often drop calls and results.
"""

import functools
import json
import re
from pathlib import Path

from msgspec.structs import replace

from talos.core.events import ReasoningDelta, TextDelta
from talos.core.messages import UNDERSTOOD, Message, Part, Reasoning, Text, ToolCall, says
from talos.core.providers import Request
from talos.core.tools import ToolSpec
from talos.documents.display import well_formed
from talos.providers import wire
from talos.providers.draft import Delta, Json, Said
from talos.providers.rails import on_offer, thought

DONE = "done"
ORIGIN = "schema"
"""Of the thought in a step. No adapter takes it for its own reasoning."""
THOUGHT_OPENS = re.compile(r'\s*\{\s*"thought"\s*:\s*"')
ANSWER_OPENS = re.compile(rf'\s*(?:\{{|"\s*,)\s*"tool"\s*:\s*"{DONE}"\s*,\s*"answer"\s*:\s*"')
CALL = re.compile(
    r'\s*\{\s*(?:"thought"\s*:\s*"(?:[^"\\]|\\.)*+"\s*,\s*)?"tool"\s*:\s*"([^"]+)"\s*,\s*"arguments"\s*:(.*)', re.DOTALL
)
# As much of a JSON string as can be decoded: it stops before half an escape, or half a surrogate pair.
DECODABLE = re.compile(
    r'(?:[^"\\]|\\["\\/bfnrt]|\\u[dD][89abAB][0-9a-fA-F]{2}(?=[^\\]|\\[^u]|\\u\w{4})'
    r"|\\u(?![dD][89abAB])[0-9a-fA-F]{4})*+"
)
LONGEST_OPENING = 200


def constrain(request: Request) -> tuple[Request, Json]:
    """The request without native tools, and the schema of its reply."""
    system = "\n\n".join(filter(None, (request.system, _instructions() + "\n".join(map(_signature, request.tools)))))
    # A summary keeps the tools in its prompt, so as to share the chat's cache, but can only answer.
    tools = on_offer(request.tools, request.messages) if request.purpose == "chat" else ()
    step = functools.partial(_step, thought(request.messages[-1]) if tools else {"const": ""})
    steps = [step(tool.name, "arguments", {**tool.parameters, "additionalProperties": False}) for tool in tools]
    schema = {"anyOf": [*steps, step(DONE, "answer", {"type": "string"})]}
    return replace(request, system=system, tools=(), messages=_history(request.messages)), schema


class Answer:
    """Lifts the thought, and the text for the user, out of a constrained reply while it streams."""

    def __init__(self) -> None:
        self._pending = ""
        self._inside: type[Delta] | None = None
        """The kind of the string that is being written."""

    def deltas(self, deltas: list[Delta]) -> list[Delta]:
        return [one for delta in deltas for one in (self.feed(delta.text) if isinstance(delta, TextDelta) else [delta])]

    def feed(self, written: str) -> list[Delta]:
        if not self._inside and len(self._pending) > LONGEST_OPENING:
            return []
        self._pending += written
        lifted: list[Delta] = []
        while kind := self._inside or self._open():
            found = DECODABLE.match(self._pending)
            assert found  # It matches the empty text.
            self._pending = self._pending[found.end() :]
            if found[0]:
                lifted.append(kind(well_formed(json.loads(f'"{found[0]}"', strict=False))))
            if not self._pending.startswith('"'):
                break
            self._inside = None
        return lifted

    def _open(self) -> type[Delta] | None:
        for kind, pattern in ((ReasoningDelta, THOUGHT_OPENS), (TextDelta, ANSWER_OPENS)):
            if opening := pattern.match(self._pending):
                self._inside, self._pending = kind, self._pending[opening.end() :]
                break
        return self._inside


def unwrap(part: Said) -> list[Said]:
    """The thought, and the call or the answer, in a constrained reply. Text in any other form is left as it is."""
    if not isinstance(part, Text):
        return [part]
    parts: list[Said] = [
        Text(delta.text) if isinstance(delta, TextDelta) else Reasoning(delta.text, ORIGIN)
        for delta in Answer().feed(part.text)
    ]
    if call := CALL.match(part.text):
        return [*parts, ToolCall("", call[1], call[2].rstrip().removesuffix("}"))]
    return parts or [part]


@functools.cache
def _instructions() -> str:
    return Path(__file__).with_suffix(".md").read_text("utf-8")


def _signature(tool: ToolSpec) -> str:
    required = tool.parameters.get("required", ())
    properties: Json = tool.parameters.get("properties", {})
    names = ", ".join(name if name in required else f"{name}?" for name in properties)
    notes = "".join(f" {name}: {one['description']}" for name, one in properties.items() if "description" in one)
    return f"- {tool.name}({names}): {tool.description}{notes}"


def _step(thinking: Json, tool: str, key: str, value: Json) -> Json:
    # The thought comes first, so that the model has room to work out a change before it writes one.
    properties = {"thought": thinking, "tool": {"const": tool}, key: value}
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _told(message: Message, tool: str, key: str, value: str) -> Message:
    """A step, as the model would have written it. `value` is JSON."""
    thought = "".join(part.text for part in message.reasoning if part.origin == ORIGIN)
    return says("assistant", f'{{"thought": {_quoted(thought)}, "tool": {_quoted(tool)}, "{key}": {value}}}')


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _history(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """Calls that were made together, by another model, are told as one after the other."""
    told: list[Message] = []
    calls: dict[str, Message] = {}
    for message in messages:
        if message.role == "assistant":
            calls = {call.id: _told(message, call.name, "arguments", wire.arguments(call)) for call in message.calls}
            if not calls and message != UNDERSTOOD:  # which a small model would take for its way of answering
                told.append(_told(message, DONE, "answer", _quoted(message.text)))
            continue
        parts: tuple[Part, ...] = message.parts
        for result in message.results:
            told.append(calls[result.call_id])
            text, images = wire.split(wire.content(message))
            parts = (Text(f"{'Error from' if result.error else 'Result of'} {result.name}:\n{text}"), *images)
        if told and told[-1].role == "user":
            parts = told.pop().parts + parts
        told.append(Message("user", parts))
    return tuple(told)
