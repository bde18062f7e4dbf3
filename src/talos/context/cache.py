"""Why a request missed the provider's cache."""

from talos.context.assemble import Prompt
from talos.core.messages import Receipt, Usage

SMALLEST = 4_096
"""Below this many tokens some providers do not cache at all."""
SHORTEST_LIFE = 300

_REWRITES = {
    "compaction": "the chat was compacted",
    "restore": "a version was restored",
    "rewind": "the chat was rewound",
    "facts": "a fact was changed",
    "drop": "an item was dropped or put back",
    "instructions": "the instructions changed",
    "model": "the model or its effort changed",
    "persona": "the persona changed",
    "window": "the window changed",
}


def miss_cause(prompt: Prompt, usage: Usage, before: Receipt | None, sent: float, life: int | None) -> str:
    """Empty where most of the request `before` was read from the cache, or where the provider does not say."""
    earlier = before.usage.input or 0 if before else 0
    if not before or usage.cache_read is None or earlier < SMALLEST or usage.cache_read * 2 >= earlier:
        return ""
    if before.rewrite != prompt.rewrite_id:
        return _REWRITES.get(prompt.rewrite.cause, "the chat began anew")
    idle = sent - next((placed.at for placed in reversed(prompt.history) if placed.message.receipt), sent)
    if idle > (life or SHORTEST_LIFE):
        return f"the cache expired in a pause of {idle / 60:,.0f} minutes"
    return "the provider did not keep it; the request only added to the last"
