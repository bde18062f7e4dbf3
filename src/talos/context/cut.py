"""When to compact, and which messages then leave the context."""

from collections.abc import Sequence

from talos.context.assemble import Placed, Prompt
from talos.context.budget import Budget
from talos.context.meter import Reading
from talos.core.messages import Usage


def is_due(prompt: Prompt, reading: Reading, budget: Budget) -> bool:
    """Whether the trigger metric has reached the threshold."""
    threshold, metric = reading.measure.threshold, budget.settings.trigger_metric
    if threshold is None:
        return False
    if metric == "total_input_tokens":
        return reading.measure.tokens >= threshold
    receipt = next((p.message.receipt for p in reversed(prompt.history) if p.message.receipt), None)
    usage = receipt.usage if receipt and receipt.rewrite == prompt.rewrite_id else Usage()
    read, written = usage.cache_read or 0, usage.cache_write or 0
    values = {
        "input_tokens": (usage.input or 0) - read - written,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "cache_total_input_tokens": read + written,
    }
    return values[metric] >= threshold


def choose_cut(history: Sequence[Placed], sizes: Sequence[int], budget: Budget, room: int) -> int:
    """How many messages leave. `room` is the most that those which stay can take.

    The recent ones stay, within their budget. Where that would gain little, only the last exchange does.
    """
    starts = cut_points(history)
    if not starts:
        return 0
    kept = tail_sizes(sizes)
    recent = min(budget.recent, room)
    earliest = len(history) - budget.settings.recent_messages
    cut = next((start for start in starts if start >= earliest and kept[start] <= recent), starts[-1])
    if kept[cut] * 2 > kept[0]:
        cut = max([cut, *(start for start in starts if history[start].message.role == "user")])
    # The user's own new message is never summarised; results that cannot fit can be.
    if kept[cut] > room and history[-1].message.role != "user":
        return len(history)
    return cut if any(placed.id for placed in history[:cut]) else 0


def cut_points(history: Sequence[Placed]) -> list[int]:
    """Where the kept messages may start: never between a call and its result."""
    return [n for n, placed in enumerate(history) if placed.id and placed.message.role != "tool"]


def settled(history: Sequence[Placed]) -> int:
    """How many messages come before a call that still waits for its result."""
    starts = cut_points(history)
    return starts[-1] if starts and not all(placed.id for placed in history[starts[-1] :]) else len(history)


def tail_sizes(sizes: Sequence[int]) -> list[int]:
    """For each place, the tokens from there to the end."""
    tails = [0] * (len(sizes) + 1)
    for n in reversed(range(len(sizes))):
        tails[n] = tails[n + 1] + sizes[n]
    return tails
