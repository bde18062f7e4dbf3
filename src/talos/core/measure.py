"""The size and the cost of what the model reads."""

from typing import Literal

from msgspec import Struct

from talos.core.messages import Frozen, Receipt

RECENT = 200

Source = Literal["provider", "engine", "estimate"]
Kind = Literal[
    "engine", "instructions", "extensions", "map", "card", "examples", "facts", "notes", "messages", "results"
]


class Share(Frozen, frozen=True):
    """One row of the meter."""

    name: str
    tokens: int
    kind: Kind


class Measure(Struct, frozen=True):
    """The blocks add up to `tokens`."""

    tokens: int
    window: int
    reserved: int
    source: Source
    stale: bool
    """The prompt has changed since the count, so `tokens` includes an estimate of the change."""
    blocks: tuple[Share, ...]
    usable: int
    """The most that a request may hold."""
    threshold: int | None
    """Where automatic compaction starts; None when it is off or resting."""
    window_source: str
    preamble: int
    """What every request pays before the first message."""
    costly: bool
    """The preamble is large enough to be worth pointing out."""
    counted_at: float | None = None


class Item(Frozen, frozen=True):
    """One block or message of the prompt, exactly as the model reads it."""

    kind: Kind
    label: str
    text: str
    tokens: int
    entry: int = 0
    """The message's id; 0 for what is not a message, and so cannot be dropped."""
    dropped: bool = False


class Spending(Frozen, frozen=True):
    """A chat's requests so far, summaries included."""

    requests: int = 0
    cost: float | None = None
    """None while no request has had a known price."""
    input: int = 0
    cache_read: int | None = None
    recent: tuple[Receipt, ...] = ()
    """The latest requests, oldest first."""

    def plus(self, receipt: Receipt) -> "Spending":
        usage = receipt.usage
        cost = self.cost if receipt.cost is None else (self.cost or 0) + receipt.cost
        cache_read = self.cache_read if usage.cache_read is None else (self.cache_read or 0) + usage.cache_read
        recent = (*self.recent, receipt)[-RECENT:]
        return Spending(self.requests + 1, cost, self.input + (usage.input or 0), cache_read, recent)

    @property
    def cache_rate(self) -> float | None:
        return self.cache_read / self.input if self.cache_read is not None and self.input else None
