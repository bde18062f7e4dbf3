"""How the panel and the screens write numbers and times."""

import time
from datetime import datetime

RECENT = 60
"""Seconds for which a time is "just now"."""


def when(at: float) -> str:
    if time.time() - at < RECENT:
        return "just now"
    moment, today = datetime.fromtimestamp(at), datetime.now()
    if moment.date() == today.date():
        return f"{moment:%H:%M}"
    return f"{moment.day} {moment:%b %H:%M}" if moment.year == today.year else f"{moment.day} {moment:%b %Y}"


def percent(ratio: float) -> str:
    return "<1%" if 0 < ratio < 0.005 else f"{ratio:.0%}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    if 0 < cost < 0.001:
        return "<$0.001"
    return f"${cost:.3f}" if 0 < cost < 0.1 else f"${cost:,.2f}"


def short(tokens: int) -> str:
    """200k, 1M."""
    if tokens < 1000:
        return str(tokens)
    return f"{tokens / 1000:.3g}k" if tokens < 999_500 else f"{tokens / 1_000_000:.2g}M"
