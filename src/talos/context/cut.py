"""Which messages leave the context at a compaction."""

from collections.abc import Sequence

from talos.context.assemble import Placed
from talos.context.budget import Budget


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
