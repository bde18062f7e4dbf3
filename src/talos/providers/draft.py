"""A reply while it streams, in the form that all protocols share."""

import itertools
import json
import os
from abc import ABC, abstractmethod
from typing import Any, Literal

from msgspec.structs import replace

from talos.core.events import ReasoningDelta, TextDelta
from talos.core.messages import Message, Reasoning, Text, ToolCall, Usage
from talos.core.providers import Reply, Request
from talos.documents.display import well_formed

Json = dict[str, Any]
Said = Text | Reasoning | ToolCall
Delta = TextDelta | ReasoningDelta


class Draft(ABC):
    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.usage = Usage()
        self.stop: Literal["end", "length", "refusal"] = "end"
        self.started = False
        """The model has begun to write."""
        self.finished = False
        """The reply is whole, though its usage may be yet to come."""
        self.closed = False
        """Nothing more will come."""
        self._fresh: list[tuple[type[Delta], str]] = []

    @abstractmethod
    def feed(self, event: Json) -> None:
        """Take one event. Raises StreamError where it is an error."""

    @abstractmethod
    def parts(self) -> list[Said]: ...

    def show(self, kind: type[Delta], text: str) -> None:
        if text:
            self.started = True
            self._fresh.append((kind, text))

    def deltas(self) -> list[Delta]:
        """What has been written since the last call, in as few pieces as it can be."""
        fresh, self._fresh = self._fresh, []
        runs = itertools.groupby(fresh, key=lambda piece: piece[0])
        return [kind(well_formed("".join(text for _, text in run))) for kind, run in runs]


def feed(draft: Draft, batch: list[str]) -> None:
    for data in batch:
        if data.strip() == "[DONE]":
            draft.finished = draft.closed = True
        elif data.strip() and not draft.closed:
            # Not msgspec, which refuses the half of a surrogate pair that a delta may end in.
            draft.feed(json.loads(data))


def reply_of(parts: list[Said], draft: Draft, request: Request) -> Reply:
    """Drops blank text, and gives each call an id of its own."""
    taken = {part.id for message in request.messages for part in message.parts if isinstance(part, ToolCall)}
    kept: list[Said] = []
    for part in parts:
        if part.opaque:
            part = replace(part, opaque=json.loads(_mended(json.dumps(part.opaque, ensure_ascii=False))))
        if isinstance(part, ToolCall):
            id = part.id if part.id and part.id not in taken else os.urandom(5).hex()[:9]
            taken.add(id)
            kept.append(
                ToolCall(well_formed(id), well_formed(part.name), _mended(part.arguments).strip() or "{}", part.opaque)
            )
        elif part.text.strip() or (isinstance(part, Reasoning) and part.opaque):
            kept.append(replace(part, text=_mended(part.text)))
    # No request is empty, so a server that says so has not counted.
    usage = draft.usage if draft.usage.input else Usage(output=draft.usage.output or None, cost=draft.usage.cost)
    return Reply(Message("assistant", tuple(kept)), usage, draft.stop)


def _mended(text: str) -> str:
    """Joins the halves of a surrogate pair that came in two deltas."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def dig(value: Any, *path: str) -> Any:
    """What lies at that path of keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def number(value: Any, *path: str) -> int | None:
    """The count at that path, if what is there is one."""
    value = dig(value, *path)
    return int(value) if isinstance(value, int | float) and 0 <= value < 1e12 else None
