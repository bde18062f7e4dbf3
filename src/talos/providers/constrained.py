"""Tool calls for models that cannot make them natively: every reply is constrained to a JSON schema.

The history is sent as plain messages in the same form, since such models' templates often drop calls and results.
"""

import functools
import json
import re
from pathlib import Path

from msgspec.structs import replace

from talos.core.events import TextDelta
from talos.core.messages import Message, Part, Text, ToolCall, says
from talos.core.providers import Request
from talos.core.tools import ToolSpec
from talos.documents.display import well_formed
from talos.providers import wire
from talos.providers.draft import Delta, Json, Said

DONE = "done"
ANSWER_OPENS = re.compile(rf'\s*\{{\s*"tool"\s*:\s*"{DONE}"\s*,\s*"answer"\s*:\s*"')
CALL = re.compile(r'\s*\{\s*"tool"\s*:\s*"([^"]+)"\s*,\s*"arguments"\s*:(.*)', re.DOTALL)
# As much of a JSON string as can be decoded: it stops before half an escape, or half a surrogate pair.
DECODABLE = re.compile(
    r'(?:[^"\\]|\\["\\/bfnrt]|\\u[dD][89abAB]\w\w(?=[^\\]|\\u\w{4})|\\u(?![dD][89abAB])[\da-fA-F]{4})*+'
)
LONGEST_OPENING = 200


def constrain(request: Request) -> tuple[Request, Json]:
    """The request without native tools, and the schema of its reply."""
    system = "\n\n".join(filter(None, (request.system, _instructions() + "\n".join(map(_signature, request.tools)))))
    # A summary keeps the tools in its prompt, so as to share the chat's cache, but can only answer.
    tools = request.tools if request.purpose == "chat" else ()
    steps = [_step(tool.name, "arguments", {**tool.parameters, "additionalProperties": False}) for tool in tools]
    schema = {"anyOf": [*steps, _step(DONE, "answer", {"type": "string"})]}
    return replace(request, system=system, tools=(), messages=_history(request.messages)), schema


class Answer:
    """Lifts the text for the user out of a constrained reply while it streams."""

    def __init__(self) -> None:
        self._pending = ""
        self._open = False

    def deltas(self, deltas: list[Delta]) -> list[Delta]:
        lifted = [TextDelta(self.feed(delta.text)) if isinstance(delta, TextDelta) else delta for delta in deltas]
        return [delta for delta in lifted if delta.text]

    def feed(self, written: str) -> str:
        if not self._open and len(self._pending) > LONGEST_OPENING:
            return ""
        self._pending += written
        if not self._open:
            if not (opening := ANSWER_OPENS.match(self._pending)):
                return ""
            self._open, self._pending = True, self._pending[opening.end() :]
        found = DECODABLE.match(self._pending)
        assert found  # It matches the empty text.
        self._pending = self._pending[found.end() :]
        return well_formed(json.loads(f'"{found[0]}"', strict=False))


def unwrap(part: Said) -> Said:
    """The call or the answer in a constrained reply. Text in any other form is left as it is."""
    if not isinstance(part, Text):
        return part
    if ANSWER_OPENS.match(part.text):
        return Text(Answer().feed(part.text))
    if call := CALL.match(part.text):
        return ToolCall("", call[1], call[2].rstrip().removesuffix("}"))
    return part


@functools.cache
def _instructions() -> str:
    return Path(__file__).with_suffix(".md").read_text("utf-8")


def _signature(tool: ToolSpec) -> str:
    required = tool.parameters.get("required", ())
    properties: Json = tool.parameters.get("properties", {})
    names = ", ".join(name if name in required else f"{name}?" for name in properties)
    notes = "".join(f" {name}: {one['description']}" for name, one in properties.items() if "description" in one)
    return f"- {tool.name}({names}): {tool.description}{notes}"


def _step(tool: str, key: str, value: Json) -> Json:
    properties = {"tool": {"const": tool}, key: value}
    return {"type": "object", "properties": properties, "required": ["tool", key], "additionalProperties": False}


def _history(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """Calls that were made together, by another model, are told as one after the other."""
    told: list[Message] = []
    calls: dict[str, ToolCall] = {}
    for message in messages:
        if message.role == "assistant":
            calls = {call.id: call for call in message.calls}
            if not calls:
                told.append(says("assistant", json.dumps({"tool": DONE, "answer": message.text}, ensure_ascii=False)))
            continue
        parts: tuple[Part, ...] = message.parts
        for result in message.results:
            call = calls[result.call_id]
            told.append(says("assistant", f'{{"tool": {json.dumps(call.name)}, "arguments": {wire.arguments(call)}}}'))
            text, images = wire.split(wire.content(message))
            parts = (Text(f"{'Error from' if result.error else 'Result of'} {result.name}:\n{text}"), *images)
        if told and told[-1].role == "user":
            parts = told.pop().parts + parts
        told.append(Message("user", parts))
    return tuple(told)
