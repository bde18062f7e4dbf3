"""When a compaction starts by itself."""

from talos.context.assemble import Prompt
from talos.context.budget import Budget
from talos.context.compact import plan_cut
from talos.context.meter import Reading
from talos.core.messages import Usage

IDLE_AT = 0.9
"""Of the cache's life."""
IDLE_SHARE = 0.65
"""Of the threshold. A smaller context costs less to cache again than to summarise."""


class Trigger:
    def __init__(self) -> None:
        self._quiet_until = 0
        """After a compaction, or its failure, the context must grow to this before the next one."""

    def due(self, prompt: Prompt, reading: Reading, budget: Budget, idle: bool = False) -> bool:
        """`idle` says that the provider's cache is about to expire."""
        threshold, tokens = reading.measure.threshold, reading.measure.tokens
        if threshold is None or tokens < self._quiet_until:
            return False
        reached = _metric(prompt, reading, budget) >= threshold * (IDLE_SHARE if idle else 1)
        return reached and plan_cut(prompt, reading, budget, needed=False) > 0

    def ended(self, reading: Reading, budget: Budget, automatic: bool) -> None:
        tokens = reading.measure.tokens
        self._quiet_until = tokens + budget.threshold // 10 if automatic or tokens >= budget.threshold else 0

    def reset(self) -> None:
        self._quiet_until = 0


def idle_wait(budget: Budget) -> float | None:
    """Seconds after a request at which a summary can still be read from the cache, and soon could not."""
    life = budget.info.cache_life
    return life * IDLE_AT if life and budget.settings.compact_when_idle else None


def _metric(prompt: Prompt, reading: Reading, budget: Budget) -> int:
    receipt = next((p.message.receipt for p in reversed(prompt.history) if p.message.receipt), None)
    usage = receipt.usage if receipt and receipt.rewrite == prompt.rewrite_id else Usage()
    read, written = usage.cache_read or 0, usage.cache_write or 0
    return {
        "total_input_tokens": reading.measure.tokens,
        "input_tokens": (usage.input or 0) - read - written,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "cache_total_input_tokens": read + written,
    }[budget.settings.trigger_metric]
