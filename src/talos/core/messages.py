"""A message and its parts, as the log stores them and the providers send them.

These types are msgspec structs: frozen, matchable, and their own storage format. Their names, tags and
fields are therefore part of that format. Text in them holds no lone surrogates.
"""

from typing import Any, Literal

from msgspec import Struct

Role = Literal["user", "assistant", "tool"]
Purpose = Literal["chat", "summary", "memory"]


class Frozen(Struct, frozen=True, omit_defaults=True):
    """An immutable record. Change one with `msgspec.structs.replace`."""


class Text(Frozen, frozen=True, tag="text"):
    text: str
    opaque: dict[str, Any] | None = None
    """What a provider wants back beside the text. Only its adapter reads it."""


class Reasoning(Frozen, frozen=True, tag="reasoning"):
    text: str
    origin: str = ""
    """Who wrote it. An adapter sends back only its own."""
    opaque: dict[str, Any] | None = None
    bound: bool = False
    """Valid only while everything before it is unchanged, so a rewrite sheds it."""


class ToolCall(Frozen, frozen=True, tag="call"):
    id: str
    name: str
    arguments: str
    """As the model wrote them, which need not be valid JSON."""
    opaque: dict[str, Any] | None = None


class Attachment(Frozen, frozen=True, tag="attachment"):
    """A file as it was when attached: `text` for text and PDF, `data` for an image."""

    name: str
    text: str = ""
    media_type: str = "text/plain"
    data: bytes = b""
    width: int = 0
    height: int = 0


class Trace(Frozen, frozen=True):
    """What a call did, for the transcript and the trail. The model's result is apart from it."""

    kind: Literal["read", "change", "command", "plan", "other"] = "other"
    subject: str = ""
    """The path, the command or the query."""
    outcome: str = ""
    """A few words: "212 lines", "+1 -1", "exit 1"."""
    detail: str = ""
    """A change's unified diff, or a plan's steps."""


class ToolResult(Frozen, frozen=True, tag="result"):
    call_id: str
    name: str
    text: str
    error: bool = False
    image: Attachment | None = None
    trace: Trace = Trace()
    blob: str | None = None
    """The hash of the full output, where `text` is only its start and end."""


Part = Text | Reasoning | ToolCall | ToolResult | Attachment


class Usage(Frozen, frozen=True):
    """A provider's counts in one convention. None means that it did not say."""

    input: int | None = None
    """All input: uncached, read from the cache and written to it."""
    output: int | None = None
    """All output, reasoning included."""
    cache_read: int | None = None
    cache_write: int | None = None
    reasoning: int | None = None
    cost: float | None = None
    """In dollars, where the provider itself states it."""


class Receipt(Frozen, frozen=True):
    """What one request used and cost, and which prompt it carried."""

    model: str
    usage: Usage
    cost: float | None = None
    purpose: Purpose = "chat"
    source: Literal["provider", "engine"] = "provider"
    rewrite: int = 0
    """The id of the rewrite that the request was built on."""
    estimate: int = 0
    """Our own uncalibrated estimate of that request, to calibrate the next ones."""
    miss: str = ""
    """Why the provider's cache was missed, if it was."""
    version: int = 0
    """The version that was active."""


class Message(Frozen, frozen=True, tag="message"):
    """A tool message holds exactly one result. Only an assistant's message has a receipt."""

    role: Role
    parts: tuple[Part, ...]
    receipt: Receipt | None = None

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def reasoning(self) -> tuple[Reasoning, ...]:
        return tuple(part for part in self.parts if isinstance(part, Reasoning))

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        return tuple(part for part in self.parts if isinstance(part, ToolCall))

    @property
    def results(self) -> tuple[ToolResult, ...]:
        return tuple(part for part in self.parts if isinstance(part, ToolResult))

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        return tuple(part for part in self.parts if isinstance(part, Attachment))

    @property
    def plain(self) -> str:
        """Everything in it but reasoning and images, as text to read or search."""
        return "\n\n".join(filter(None, map(plain, self.parts)))


def plain(part: Part) -> str:
    """A part as text. For an attachment this is what the model reads, before the image if it is one."""
    match part:
        case Text(text=text) | ToolResult(text=text):
            return text
        case ToolCall(name=name, arguments=arguments):
            return f"{name}({arguments})"
        case Attachment(name=name, text=text):
            return f'<attachment name="{name}">\n{text or "(image)"}\n</attachment>'
        case Reasoning():
            return ""


def says(role: Role, text: str) -> Message:
    return Message(role, (Text(text),))


UNDERSTOOD = says("assistant", "Noted.")
"""What talos puts after the facts and the notes, so that the user's next words are a message of their own."""
