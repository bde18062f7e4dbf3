"""What a tool is: a short schema, and calls that declare their effect before they run."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, Literal, Protocol

from talos.core.messages import Attachment, Frozen, Trace

Permission = Literal["read-only", "ask", "workspace", "full"]


class ToolSpec(Frozen, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema of type object."""


class Harmless(Frozen, frozen=True):
    """Touches only talos's own data."""


class Reads(Frozen, frozen=True):
    path: Path
    """With every link followed."""
    via: Path | None = None
    """The path as it was named, where that differs."""


class Writes(Frozen, frozen=True):
    path: Path
    diff: str
    via: Path | None = None


class Runs(Frozen, frozen=True):
    command: str
    unsandboxed: bool = False


class CallsServer(Frozen, frozen=True):
    """A tool of an MCP server."""

    server: str
    tool: str
    arguments: str
    read_only: bool = False


Effect = Harmless | Reads | Writes | Runs | CallsServer


class Output(Frozen, frozen=True):
    """A call's whole result. The agent masks secrets in it, caps it and keeps the rest for recall."""

    text: str
    trace: Trace
    error: bool = False
    image: Attachment | None = None


class Grant(Frozen, frozen=True):
    """The terms on which an action runs."""

    cap: int
    """How many characters of the result the model will get."""
    progress: Callable[[str], None]
    """Shows output while the action runs."""
    sandbox: tuple[str, ...] = ()
    """The words that put a command in the sandbox. Empty where it runs outside."""


class Action(Frozen, frozen=True):
    """A call that has been understood, and has changed nothing yet."""

    effect: Effect
    subject: str
    run: Callable[[Grant], Awaitable[Output]]


class Tool(Protocol):
    @property
    def spec(self) -> ToolSpec: ...

    async def prepare(self, arguments: str) -> Action:
        """Check the model's arguments. Raises `ToolError`, as `Action.run` may."""
        ...


class Question(Frozen, frozen=True):
    """What the user is asked to approve."""

    id: int
    tool: str
    title: str
    why: str
    preview: str
    language: Literal["diff", "bash", "json", "text"] = "text"
    rule: str = ""
    """What "for this chat" and "always" would allow. Empty where only "once" is on offer."""


class Answer(Frozen, frozen=True):
    scope: Literal["once", "chat", "always", "no"]
    reason: str = ""
    """For the model, with "no"."""
