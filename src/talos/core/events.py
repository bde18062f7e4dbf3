"""Everything that a chat tells a front end. `--json` prints these, with the tag as "type"."""

from typing import Literal

from msgspec import Struct

from talos.core.entries import Entry
from talos.core.measure import Measure
from talos.core.messages import ToolCall
from talos.core.tools import Question

Level = Literal["info", "warning", "error"]


class TurnStarted(Struct, frozen=True, tag="turn_started"):
    pass


class RequestSent(Struct, frozen=True, tag="request"):
    """The request has left, and the model is at work."""


class TextDelta(Struct, frozen=True, tag="text"):
    text: str


class ReasoningDelta(Struct, frozen=True, tag="reasoning"):
    text: str


class Retrying(Struct, frozen=True, tag="retry"):
    """The deltas of the failed attempt are void."""

    attempt: int
    seconds: float
    cause: str


class Logged(Struct, frozen=True, tag="entry"):
    """An entry is in the log. An assistant's message takes the place of its deltas."""

    entry: Entry


class ToolStarted(Struct, frozen=True, tag="tool_started"):
    """It ends when its result is logged."""

    call: ToolCall
    subject: str


class ToolProgress(Struct, frozen=True, tag="tool_output"):
    call_id: str
    text: str


class Asked(Struct, frozen=True, tag="approval"):
    """The turn waits for `Chat.answer`. The question lapses when the turn ends."""

    question: Question


class FactProposed(Struct, frozen=True, tag="fact_proposed"):
    text: str


class QueueChanged(Struct, frozen=True, tag="queue"):
    """The messages that wait for the agent's next step."""

    texts: tuple[str, ...]


class Measured(Struct, frozen=True, tag="measure"):
    """The measure, or something else that the panel and the status line show, has changed."""

    measure: Measure


class CompactionStarted(Struct, frozen=True, tag="compaction_started"):
    strategy: str
    messages: int
    automatic: bool


class CompactionProgress(Struct, frozen=True, tag="compaction_progress"):
    text: str


class Compacted(Struct, frozen=True, tag="compaction"):
    strategy: str
    messages_dropped: int
    tokens_before: int
    tokens_after: int
    version: int


class CompactionStopped(Struct, frozen=True, tag="compaction_stopped"):
    """The context is as it was."""

    cause: str
    cancelled: bool = False


class Remark(Struct, frozen=True, tag="remark"):
    """For the user alone. It is not stored."""

    text: str
    level: Level = "info"


class TurnEnded(Struct, frozen=True, tag="turn_ended"):
    outcome: Literal["done", "interrupted", "failed"]
    answer: str = ""
    error: str = ""


Event = (
    TurnStarted
    | RequestSent
    | TextDelta
    | ReasoningDelta
    | Retrying
    | Logged
    | ToolStarted
    | ToolProgress
    | Asked
    | FactProposed
    | QueueChanged
    | Measured
    | CompactionStarted
    | CompactionProgress
    | Compacted
    | CompactionStopped
    | Remark
    | TurnEnded
)
