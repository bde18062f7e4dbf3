"""The entries of a chat's append-only log."""

from typing import Literal

from talos.core.checkpoints import Checkpoint
from talos.core.messages import Frozen, Message
from talos.core.tools import ToolSpec


class Block(Frozen, frozen=True):
    """One part of the preamble."""

    kind: Literal["engine", "instructions", "extensions", "map", "card"]
    name: str
    """Its row in the meter, such as "AGENTS.md"."""
    text: str


class Preamble(Frozen, frozen=True):
    """The fixed start of every request."""

    blocks: tuple[Block, ...] = ()
    tools: tuple[ToolSpec, ...] = ()
    examples: tuple[Message, ...] = ()
    folders: tuple[str, ...] = ()
    """Folders away from the working folder, relative to the root, whose instructions it also holds."""
    warnings: tuple[str, ...] = ()
    """For the user: instructions that were cut, left out or unreadable."""

    @property
    def system(self) -> str:
        return "\n\n".join(block.text for block in self.blocks if block.text)


Cause = Literal[
    "start", "compaction", "restore", "rewind", "facts", "drop", "instructions", "model", "persona", "window"
]


class Rewrite(Frozen, frozen=True, tag="rewrite"):
    """A fresh start for the prompt. It is complete, so no earlier rewrite is needed to read the chat."""

    cause: Cause
    preamble: Preamble
    model: str = ""
    effort: str = ""
    persona: str = ""
    facts: tuple[str, ...] = ()
    version: int = 0
    """The number of the active version; 0 is none."""
    dropped: tuple[int, ...] = ()
    """Messages for which the model reads a note."""
    resting: bool = False
    """The user restored a version, so automatic compaction waits until a request cannot fit."""


class Notice(Frozen, frozen=True, tag="notice"):
    """Something that changed. It rides on the next user or tool message, so that the cache holds."""

    kind: Literal["time", "card", "fact", "instructions", "extensions", "files", "shell"]
    text: str
    subject: str = ""
    """The folder of "instructions"; the command of "shell", which the user ran."""


class Touch(Frozen, frozen=True):
    """A file or a command in the trail."""

    kind: Literal["read", "change", "command", "attachment"]
    subject: str
    outcome: str
    entry: int
    names: tuple[str, ...] = ()


class Excerpt(Frozen, frozen=True):
    """Part or all of an original message, with the id that recalls it."""

    entry: int
    text: str
    label: str = ""


class Version(Frozen, frozen=True, tag="version"):
    """Notes that stand for every message up to `through`. Only `summary` is written by a model."""

    number: int
    through: int
    summary: str
    strategy: str
    model: str = ""
    messages: int = 0
    """How many messages it covers, from the start of the chat."""
    dropped: int = 0
    """How many of those left the context when it was made."""
    tokens_before: int = 0
    tokens_after: int = 0
    focus: str = ""
    edited_from: int = 0
    trail: tuple[Touch, ...] = ()
    names: tuple[str, ...] = ()
    """Names in use that belong to no file of the trail."""
    words: tuple[Excerpt, ...] = ()
    results: tuple[Excerpt, ...] = ()
    plan: str = ""
    request: str = ""
    """The user's message that opened the exchange, where the cut fell inside one."""


Payload = Message | Notice | Rewrite | Version | Checkpoint


class Entry(Frozen, frozen=True):
    """Ids count from 1 in each chat. `parent` is the id before, except where a rewind went further back."""

    id: int
    parent: int
    at: float
    payload: Payload
