"""Windows and prices from genai-prices, which a short-lived process reads so that talos never has to load it."""

import asyncio
import contextlib
import datetime
import importlib.util
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec

from talos.core.messages import Frozen, Usage
from talos.providers import remembered
from talos.providers.endpoint import Endpoint

# A proxy on this machine serves these under the vendor's own names. Any other model there has no price.
FAMILIES = r"(\w+/)?(claude|gpt-\d|o\d|gemini|grok)"
READ_SECONDS = 20

Tiers = tuple[tuple[int, float], ...]
"""Dollars a million tokens, each for requests of more input than its number. The first number is -1."""


class Rates(Frozen, frozen=True):
    input: Tiers
    output: Tiers
    cache_read: Tiers
    cache_write: Tiers
    since: datetime.date | None = None
    hours: tuple[datetime.time, datetime.time] | None = None

    def holds(self, now: datetime.datetime) -> bool:
        if self.hours:
            start, end = self.hours
            return start <= now.timetz() < end if start <= end else not end <= now.timetz() < start
        return self.since is None or now.date() >= self.since

    def cost(self, usage: Usage) -> float:
        total, read, written = usage.input or 0, usage.cache_read or 0, usage.cache_write or 0
        counts = (max(total - read - written, 0), usage.output or 0, read, written)
        rates = (self.input, self.output, self.cache_read, self.cache_write)
        return sum(n * max(t for t in tiers if total > t[0])[1] for n, tiers in zip(counts, rates, strict=True)) / 1e6


class Listed(Frozen, frozen=True):
    """A model in the catalogue. Both fields are empty for one that it lacks."""

    window: int | None = None
    rates: tuple[Rates, ...] = ()

    def rates_at(self, now: datetime.datetime | None = None) -> Rates | None:
        now = now or datetime.datetime.now(datetime.UTC)
        return next((rates for rates in reversed(self.rates) if rates.holds(now)), None)


async def look_up(endpoints: Sequence[Endpoint]) -> list[Listed]:
    """Takes about half a second for models that were never looked up, and a millisecond for the others."""
    questions = [_question(endpoint) for endpoint in endpoints]
    if not any(questions):
        return [Listed()] * len(questions)
    name, known = await asyncio.to_thread(_known)
    if missing := [question for question in questions if question and question not in known]:
        with contextlib.suppress(OSError, msgspec.DecodeError):
            known |= await _read(missing)
            await asyncio.to_thread(remembered.keep, name, known)
    return [msgspec.json.decode(known.get(question, b"{}"), type=Listed) for question in questions]


def _question(endpoint: Endpoint) -> str:
    """The vendor or the address, then the model; empty where the catalogue cannot know it."""
    family = re.match(FAMILIES, endpoint.model, re.IGNORECASE)
    if endpoint.own or (endpoint.loopback and not endpoint.preset.catalogue and not family):
        return ""
    return f"{endpoint.preset.catalogue or ('' if endpoint.loopback else endpoint.address)} {endpoint.model}"


def _known() -> tuple[str, dict[str, msgspec.Raw]]:
    package = importlib.util.find_spec("genai_prices")
    # Named after the installed data, so that an upgrade brings its new prices.
    data = Path(package.origin).with_name("data.py").stat() if package and package.origin else None
    name = f"catalogue {data and (data.st_size, data.st_mtime)}"
    return name, remembered.recall(name, dict[str, msgspec.Raw]) or {}


async def _read(questions: list[str]) -> dict[str, msgspec.Raw]:
    pipe = asyncio.subprocess.PIPE
    # -P keeps the project's folder, and so its code, off the import path.
    reader = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", f"{__name__}_reader", stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL
    )
    try:
        answers, _ = await asyncio.wait_for(reader.communicate(msgspec.json.encode(questions)), READ_SECONDS)
    finally:
        if reader.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                reader.kill()
            await reader.communicate()
    return msgspec.json.decode(answers, type=dict[str, msgspec.Raw])
