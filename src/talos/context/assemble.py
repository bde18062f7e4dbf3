"""What the model reads, as a pure function of the log. The request, the meter and the inspector all come from here."""

import zlib
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from talos.context.notes.render import render_facts, render_notes
from talos.core.entries import Entry, Notice, Rewrite, Version
from talos.core.messages import (
    UNDERSTOOD,
    Attachment,
    Frozen,
    Message,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    says,
)
from talos.core.providers import Request

UNANSWERED = (
    "talos stopped before this call's result was stored. It may or may not have run: check before repeating it."
)
NO_REPLY = says("assistant", "(No reply was given.)")


class Placed(Frozen, frozen=True):
    """A message as the model reads it, with the notices that ride on it."""

    id: int
    """Its entry; 0 for one that talos supplies to keep the request valid."""
    at: float
    message: Message
    dropped: bool = False
    stored: Message | None = None
    facts: str = ""
    """The part of its text that tells of new facts."""

    @property
    def original(self) -> Message:
        """As it is in the log."""
        return self.stored or self.message


class Prompt(Frozen, frozen=True):
    rewrite_id: int
    rewrite: Rewrite
    version: Version | None
    facts: tuple[str, ...]
    history: tuple[Placed, ...]
    notices: tuple[Notice, ...]
    """All that are in force, oldest first."""
    pending: tuple[Notice, ...]
    """Those that wait for a message to ride on."""

    @property
    def facts_text(self) -> str:
        return render_facts(self.rewrite.facts)

    @property
    def notes_text(self) -> str:
        return render_notes(self.version) if self.version else ""

    @property
    def logged(self) -> tuple[Placed, ...]:
        """The history without what talos supplied."""
        return tuple(placed for placed in self.history if placed.id)

    def request(
        self, max_tokens: int, chat: int | None, upto: int | None = None, then: Message | None = None
    ) -> Request:
        """With all of the history, or its first `upto` messages. `then` is one more message from the user."""
        preamble = self.rewrite.preamble
        opening = tuple(Text(text) for text in (self.facts_text, self.notes_text) if text)
        messages = [*preamble.examples, *((Message("user", opening), UNDERSTOOD) if opening else ())]
        messages += [placed.message for placed in self.history[:upto]]
        if then:
            messages += [NO_REPLY, then] if messages and messages[-1].role == "user" else [then]
        key = f"talos-{chat}-{zlib.crc32(preamble.system.encode()):08x}"
        return Request(preamble.system, preamble.tools, tuple(messages), max_tokens, "chat", self.rewrite.effort, key)

    def latest(self, kind: str) -> Notice | None:
        return next((notice for notice in reversed(self.notices) if notice.kind == kind), None)

    def block(self, kind: str) -> str:
        return "\n\n".join(block.text for block in self.rewrite.preamble.blocks if block.kind == kind)


def assemble(entries: Sequence[Entry]) -> Prompt:
    """`entries` is a line of descent that holds a rewrite, its version, and all that follows what that covers."""
    rewrite_id, rewrite = next((e.id, e.payload) for e in reversed(entries) if isinstance(e.payload, Rewrite))
    versions = (entry.payload for entry in entries if isinstance(entry.payload, Version))
    version = next((each for each in versions if each.number == rewrite.version), None)
    through = version.through if version else 0
    history: list[Placed] = []
    notices: list[Notice] = []
    pending: list[Notice] = []
    for entry in entries:
        payload = entry.payload
        if entry.id <= through:
            continue
        if isinstance(payload, Notice) and not (entry.id < rewrite_id and _covers(rewrite, payload)):
            notices.append(payload)
            pending.append(payload)
        elif isinstance(payload, Message):
            dropped = entry.id in rewrite.dropped
            message, facts_told = _stub(payload, entry.id) if dropped else payload, ""
            if message.role == "assistant":
                message = _shed(message, rewrite_id)
            elif pending:
                message, facts_told, pending = _carry(message, pending), told_facts(pending), []
            history.append(Placed(entry.id, entry.at, message, dropped, payload, facts_told))
    if version and version.request and (not history or history[0].message.role != "user"):
        history.insert(0, Placed(0, 0, says("user", version.request)))
    facts = rewrite.facts + tuple(notice.text for notice in notices if notice.kind == "fact")
    return Prompt(rewrite_id, rewrite, version, facts, tuple(_valid(history)), tuple(notices), tuple(pending))


def render_notices(notices: Iterable[Notice]) -> str:
    lead = {"fact": "The user added a fact to keep: "}
    return "\n".join(f"<notice>{lead.get(notice.kind, '')}{notice.text}</notice>" for notice in notices)


def told_facts(notices: Iterable[Notice]) -> str:
    return render_notices(notice for notice in notices if notice.kind == "fact")


def _covers(rewrite: Rewrite, notice: Notice) -> bool:
    if notice.kind == "instructions":
        return notice.subject in rewrite.preamble.folders
    return notice.kind in ("card", "fact", "extensions")


def _carry(message: Message, pending: Sequence[Notice]) -> Message:
    """Notices go before the user's words, which stay the last thing read, and after a tool's.

    New facts are outermost, so that the inspector can show them apart and still in order.
    """
    first = message.parts[0]
    notices = render_notices(sorted(pending, key=lambda notice: (notice.kind == "fact") == (message.role == "tool")))
    if isinstance(first, ToolResult):
        return replace(message, parts=(replace(first, text=f"{first.text}\n\n{notices}"),))
    return replace(message, parts=(Text(notices), *message.parts))


def _shed(message: Message, rewrite_id: int) -> Message:
    """Bound reasoning is valid only under the rewrite that its own request was built on."""
    if message.receipt and message.receipt.rewrite == rewrite_id:
        return message
    parts = tuple(part for part in message.parts if not (isinstance(part, Reasoning) and part.bound))
    return message if len(parts) == len(message.parts) else replace(message, parts=parts)


def _stub(message: Message, id: int) -> Message:
    """A note in place of what is heavy. Calls and results keep their ids, and words keep beside their attachments."""

    def note(what: str) -> str:
        return f"[{what} was dropped from the context. recall(id={id}) opens it.]"

    def light(part: Part) -> Part:
        match part:
            case Attachment(name=name):
                return Text(note(f"The attachment {name}"))
            case ToolResult():
                return replace(part, text=note("This result"), image=None)
            case ToolCall():
                return replace(part, arguments="{}")
        return part

    if message.attachments or message.role == "tool":
        return replace(message, parts=tuple(map(light, message.parts)))
    return replace(message, parts=(Text(note("This message")), *map(light, message.calls)))


def _valid(history: Iterable[Placed]) -> Iterator[Placed]:
    """What servers insist on, whatever a cancel, a crash or a rewind left: one result a call, and turns taken."""
    waiting: dict[str, ToolCall] = {}
    role = "assistant"

    def unanswered() -> Iterator[Placed]:
        while waiting:
            call = waiting.pop(next(iter(waiting)))
            yield Placed(0, 0, Message("tool", (ToolResult(call.id, call.name, UNANSWERED, error=True),)))

    for placed in history:
        message = placed.message
        if message.role == "tool":
            if not waiting.pop(message.results[0].call_id, None):
                continue
        elif waiting:
            yield from unanswered()
        elif message.role == role:
            yield Placed(0, 0, NO_REPLY if role == "user" else says("user", "Go on."))
        if message.role == "assistant":
            waiting.update((call.id, call) for call in message.calls)
        role = message.role
        yield placed
    yield from unanswered()
