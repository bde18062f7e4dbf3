"""Choosing when and how the chat is compacted, and which version it goes on from."""

import asyncio
import re

from talos.context.strategies import strategy_names
from talos.core.errors import TalosError
from talos.tui.action import Host
from talos.tui.screens.editor import ask
from talos.tui.screens.picker import Choice, current, pick

STRATEGIES = {
    "summary": "One summary, which each compaction writes anew",
    "observe": "A dated log of observations, which each compaction adds to",
    "truncate": "Drops the oldest exchanges, with no model call",
}
KEEPING = "It holds while this chat is open. In the panel, s makes it your default."
SIZE = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,6})?)([km%]?)")


async def restore(host: Host, text: str) -> None:
    number = "0" if text.lower() == "none" else text.lower().removeprefix("v")
    if not re.fullmatch("[0-9]{1,9}", number):
        raise TalosError(f'"{text}" is not a version. Give its number, as in /restore 2, or 0 for no summary.')
    await host.chat.versions.restore(int(number))
    host.flash(f"Restored version {number}" if int(number) else "Restored every message")


async def threshold(host: Host, text: str) -> None:
    async def save(text: str) -> None:
        await host.chat.set_context(**_threshold(text))
        at = host.chat.measure.threshold
        host.flash("Automatic compaction is off" if at is None else f"Compacts at {at:,}")

    if text:
        await save(text)
        return
    about = f"Give tokens (80k), a share (60%) of what a request holds, or off.\n{KEEPING}"
    await ask(host, "Compact automatically at", save, about=about, verb="set")


def _threshold(text: str) -> dict[str, object]:
    text = re.sub(r"[\s,_]", "", text.lower())
    if text in ("off", "on"):
        return {"enabled": text == "on"}
    match = SIZE.fullmatch(text)
    number, unit = (float(match[1]), match[2]) if match else (0, "")
    if unit == "%" and 0 < number <= 100:
        return {"enabled": True, "threshold_ratio": number / 100}
    if unit != "%" and (tokens := int(number * {"": 1, "k": 1e3, "m": 1e6}[unit])) >= 100:
        return {"enabled": True, "threshold_tokens": tokens}
    raise TalosError("Give a threshold of 100 tokens or more (80000 or 80k), a share up to 100% (60%), or off.")


async def strategy(host: Host, name: str) -> None:
    async def save(name: str) -> None:
        await host.chat.set_context(strategy=name)
        host.flash(f"Compacts by {name}")

    if not name:
        now = host.chat.settings.context.strategy
        names = dict.fromkeys([*await asyncio.to_thread(strategy_names), now])
        choices = [Choice(name, name, "", current(name == now), STRATEGIES.get(name, "Your own")) for name in names]
        choices.append(Choice("", "another…", "", current(False), "Your own, by import path"))
        name = await pick(host, "Strategy", choices, about=KEEPING, at=now)
        if name == "":
            await ask(host, "Your own strategy", save, about="As module:Class, importable by talos.", verb="use")
    if name:
        await save(name)
