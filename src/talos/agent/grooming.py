"""Asking a model to merge and prune memories: which entries it reads together, and what its answer may do."""

import json
import re
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec

from talos.core.errors import TalosError
from talos.core.messages import Frozen
from talos.documents.display import one_line
from talos.store import memory
from talos.store.database import Database
from talos.store.groomings import Change
from talos.store.memory import Remembered

PROMPT = Path(__file__).with_name("grooming.md")
MAX_REQUESTS = 10
MAX_CHARACTERS = 16_000
"""Of entries in one request."""
OVERHEAD = 64
"""What an entry takes in a request beside its name and text."""
NEIGHBOURS = 4


class _Proposal(Frozen, frozen=True):
    merge: tuple[int, ...] = ()
    remove: int | tuple[int, ...] = ()
    name: str = ""
    text: str = ""
    why: str = ""


async def batches(db: Database, root: Path, room: int) -> list[list[Remembered]]:
    """The entries of each request, those longest ungroomed first. The user's and the project's are never mixed."""
    entries = await db.read(memory.listed, root, MAX_REQUESTS * room // OVERHEAD, "groomed, id")
    # Where one request cannot hold them all, an entry brings along those that are most like it.
    crowded = _size(entries) > room
    made: list[list[Remembered]] = []
    filling: dict[bool, list[Remembered]] = {}
    taken: set[int] = set()
    for seed in entries:
        if seed.id in taken:
            continue
        alike = await db.read(memory.find, root, _gist(seed), NEIGHBOURS + 1) if crowded else []
        group = {seed.id: seed}
        for each in alike:
            if each.shared == seed.shared and each.id not in taken and _size([*group.values(), each]) <= room:
                group.setdefault(each.id, msgspec.structs.replace(each, snippet=None))
        batch = filling.get(seed.shared)
        if batch is None or _size([*batch, *group.values()]) > room:
            if len(made) == MAX_REQUESTS:
                break
            made.append(batch := [])
            filling[seed.shared] = batch
        batch += group.values()
        taken.update(group)
    return made


def request(entries: Sequence[Remembered]) -> str:
    return "\n".join([f"Today is {time.strftime('%Y-%m-%d')}.", *map(_line, sorted(entries, key=lambda e: e.updated))])


def changes(answer: str, entries: Sequence[Remembered]) -> list[Change]:
    """Raises `TalosError` unless every part of the answer makes sense, since a wrong one loses what the user said."""
    try:
        proposals = msgspec.convert(_objects(answer), list[_Proposal], strict=False)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise _refused(f"was not a list of changes ({one_line(answer)[:120]})") from error
    free = {each.id: each for each in entries}
    found = []
    for proposal in proposals:
        removed = (proposal.remove,) if isinstance(proposal.remove, int) else proposal.remove
        ids = tuple(dict.fromkeys(proposal.merge or removed))
        if not ids or not free.keys() >= set(ids):
            raise _refused("named an entry that it was not given, or one entry twice")
        old = tuple(map(free.pop, ids))
        found.append(Change(old, _merged(proposal, old[0]) if proposal.merge else None, one_line(proposal.why)[:200]))
    if sum(len(change.old) for change in found if not change.new) > max(len(entries) // 2, 2):
        raise _refused("would have pruned most of the entries")
    return found


def _objects(answer: str) -> list[object]:
    """Its JSON objects, whether or not a small model remembered the array around them."""
    found, end = [], 0
    while (start := answer.find("{", end)) >= 0:
        value, end = json.JSONDecoder(strict=False).raw_decode(answer, start)
        found.append(value)
    if not found and not re.search(r"\[\s*\]", answer):
        raise ValueError("no JSON")
    return found


def _merged(proposal: _Proposal, first: Remembered) -> Remembered:
    if not 0 < len(proposal.text.strip()) <= memory.MAX_TEXT:
        raise _refused("merged entries into no text, or into too much")
    name = one_line(proposal.name)[: memory.MAX_NAME]
    return Remembered(0, name if name and not name.isdecimal() else first.name, proposal.text, first.shared, 0)


def _refused(cause: str) -> TalosError:
    return TalosError(f"The model's answer {cause}, so it was not used. Try again, or with another summary model.")


def _gist(entry: Remembered) -> str:
    return f"{entry.name} {entry.text[:120]}".replace('"', " ")


def _size(entries: Sequence[Remembered]) -> int:
    return sum(len(each.name) + len(each.text) + OVERHEAD for each in entries)


def _line(entry: Remembered) -> str:
    day = time.strftime("%Y-%m-%d", time.localtime(entry.updated))
    return json.dumps({"id": entry.id, "name": entry.name, "written": day, "text": entry.text}, ensure_ascii=False)
