"""The process that bench/soak.py kills: a user at one chat, who reports on stdout all that the screen would show."""

import asyncio
import gc
import hashlib
import json
import os
import random
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from talos import Chat
from talos.core.entries import Entry
from talos.core.errors import TalosError
from talos.core.events import Compacted, CompactionStopped, Event, Logged, Remark, Retrying, TurnEnded


def digest(entry: Entry) -> str:
    return hashlib.sha256(msgspec.json.encode(entry)).hexdigest()


def tell(kind: str, value: object = None) -> None:
    os.write(1, json.dumps([kind, value]).encode() + b"\n")


def show(event: Event) -> None:
    match event:
        case Logged(entry):
            tell("shown", [entry.id, digest(entry)])
        case TurnEnded(outcome=outcome, error=error):
            tell(outcome, error)
        case Compacted():
            tell("compacted")
        case Retrying():
            tell("retried")
        case CompactionStopped(cause=text) | Remark(text=text):
            tell("remark", text)


async def change_facts(chat: Chat, chance: random.Random, turn: int) -> None:
    facts, text = list(chat.facts), f"Rule of turn {turn}."
    place = chance.randrange(4)
    if place >= len(facts):
        wanted, change = [*facts, text], chat.facts.add(text)
    elif chance.random() < 0.7:
        wanted, change = [*facts[:place], text, *facts[place + 1 :]], chat.facts.edit(place + 1, text)
    else:
        wanted, change = facts[:place] + facts[place + 1 :], chat.facts.remove(place + 1)
    tell("facts wanted", wanted)
    await change
    tell("facts", list(chat.facts))


async def take_turn(chat: Chat, chance: random.Random, turn: int) -> None:
    """What the user does beside sending happens while the agent is at work."""
    await chat.send(f"Please do task mark{turn}u.")
    tell("accepted", f"mark{turn}u")
    await asyncio.sleep(chance.random() * 0.05)
    roll = chance.random()
    if roll < 0.1:
        chat.cancel()
    elif roll < 0.2:
        chat.compact()
    elif roll < 0.35:
        await change_facts(chat, chance, turn)
    elif roll < 0.42 and chat.versions.count:
        with suppress(TalosError):
            await chat.versions.restore(max(chat.versions.count - chance.randrange(4), 0))
            tell("restored")
    elif roll < 0.47:
        await chat.send(f"And also mark{turn}q.")
    while chat.busy:
        await asyncio.sleep(0.005)


def footprint() -> dict[str, int]:
    gc.collect()
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return {
        "resident kB": resident // 1000,
        "Python blocks": sys.getallocatedblocks(),
        "open files": len(list(Path("/proc/self/fd").iterdir())),
    }


async def main(seed: int, first: int, last: int) -> None:
    tell("opening")
    async with await Chat.open(resume="latest", interactive=True) as chat:
        chat.subscribe(show)
        tell("facts", list(chat.facts))
        for turn in range(first, last + 1):
            tell("turn", turn)
            await take_turn(chat, random.Random(f"{seed} {turn}"), turn)
            if turn % 50 == 0:
                await chat.wait()
                tell("footprint", footprint())


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
