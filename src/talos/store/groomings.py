"""The changes that grooming makes to the memory, kept so that they can be shown and undone."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection

import msgspec

from talos.core.errors import TalosError
from talos.core.messages import Frozen
from talos.store import memory
from talos.store.memory import Remembered

KEPT = 20
"""How many of a project's groomings can be undone."""


class Change(Frozen, frozen=True):
    """Entries that were merged into `new`, or pruned if there is none."""

    old: tuple[Remembered, ...]
    new: Remembered | None = None
    why: str = ""


class Grooming(Frozen, frozen=True):
    at: float
    changes: tuple[Change, ...]
    warning: str = ""
    id: int = 0

    @property
    def summary(self) -> str:
        merges = [change for change in self.changes if change.new]
        merged = sum(len(change.old) for change in merges)
        pruned = sum(len(change.old) for change in self.changes) - merged
        done = [f"{merged:,} merged into {len(merges):,}"] * bool(merges) + [f"{pruned:,} pruned"] * bool(pruned)
        return f"Memory groomed: {', '.join(done)}." if done else "Memory groomed: nothing to change."

    @property
    def report(self) -> str:
        """Each change as a diff."""
        return "\n\n".join(map(_diff, self.changes))


def apply(
    connection: Connection, root: Path, so_far: Grooming, seen: Sequence[int], changes: Sequence[Change]
) -> Grooming:
    """Add to a grooming. A change is passed over if one of its entries is no longer as the model read it."""
    done = list(so_far.changes)
    for change in changes:
        if all(memory.by_id(connection, old.id) == old for old in change.old):
            for old in change.old:
                memory.remove(connection, old.id)
            done.append(Change(change.old, change.new and _put(connection, root, change.new, None), change.why))
    touched = [*seen, *(change.new.id for change in done if change.new)]
    connection.executemany("UPDATE memories SET groomed = ? WHERE id = ?", [(so_far.at, id) for id in touched])
    if len(done) == len(so_far.changes):
        return so_far
    project = os.fsencode(root)
    query = "INSERT OR REPLACE INTO groomings VALUES (?, ?, ?, ?)"
    id = connection.execute(query, (so_far.id or None, project, so_far.at, msgspec.json.encode(done))).lastrowid
    older = f"SELECT id FROM groomings WHERE project = ? ORDER BY id DESC LIMIT -1 OFFSET {KEPT}"
    connection.execute(f"DELETE FROM groomings WHERE id IN ({older})", (project,))
    return Grooming(so_far.at, tuple(done), id=id or 0)


def unread(connection: Connection, root: Path, grooming: Grooming) -> int:
    """How many entries that grooming did not get to."""
    query = f"SELECT count(*) FROM memories WHERE {memory.VISIBLE} AND groomed < ?"
    return int(connection.execute(query, (os.fsencode(root), grooming.at)).fetchone()[0])


def last(connection: Connection, root: Path) -> Grooming | None:
    query = "SELECT id, at, changes FROM groomings WHERE project = ? ORDER BY id DESC LIMIT 1"
    row = connection.execute(query, (os.fsencode(root),)).fetchone()
    return Grooming(row[1], msgspec.json.decode(row[2], type=tuple[Change, ...]), id=row[0]) if row else None


def undo(connection: Connection, root: Path) -> Grooming:
    """Bring back what the last grooming removed. A merged entry that has been edited since stays as well."""
    grooming = last(connection, root)
    if grooming is None:
        raise TalosError("There is no grooming to undo.")
    edited = []
    for change in reversed(grooming.changes):
        if change.new and (now := memory.by_id(connection, change.new.id)):
            if now.text == change.new.text:
                memory.remove(connection, now.id)
            else:
                edited.append(f'"{now.name}"')
        for old in change.old:
            _put(connection, root, old, old.id)
            connection.execute("UPDATE memories SET updated = ? WHERE id = ?", (old.updated, old.id))
    connection.execute("DELETE FROM groomings WHERE id = ?", (grooming.id,))
    warning = f"Edited since, and so kept too: {', '.join(edited)}." if edited else ""
    return Grooming(grooming.at, grooming.changes, warning)


def last_scheduled(connection: Connection, root: Path) -> float:
    """When the schedule last ran. Before its first run, it counts from the oldest entry."""
    project = os.fsencode(root)
    oldest = f"SELECT min(updated) FROM memories WHERE {memory.VISIBLE}"
    query = f"SELECT coalesce((SELECT at FROM schedules WHERE project = ?), ({oldest}), ?)"
    return float(connection.execute(query, (project, project, time.time())).fetchone()[0])


def claim(connection: Connection, root: Path, due: float) -> bool:
    """Whether the run that fell due at that time is this process's to do, and not already another's."""
    query = "INSERT INTO schedules VALUES (?, ?) ON CONFLICT (project) DO UPDATE SET at = excluded.at WHERE at < ?"
    return connection.execute(query, (os.fsencode(root), max(time.time(), due), due)).rowcount > 0


def _put(connection: Connection, root: Path, entry: Remembered, id: int | None) -> Remembered:
    project = memory.shelf(root, entry.shared)
    return memory.put(connection, project, entry.text, memory.free_name(connection, project, entry.name), id)


def _diff(change: Change) -> str:
    def lines(sign: str, entry: Remembered) -> list[str]:
        return [f"{sign} {line}" for line in f"{entry.name}: {entry.text}".splitlines()]

    heading = ("Merged" if change.new else "Pruned") + (f": {change.why}" if change.why else "")
    removed = [line for old in change.old for line in lines("-", old)]
    return "\n".join([heading, *removed, *(lines("+", change.new) if change.new else ())])
