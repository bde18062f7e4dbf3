"""Named entries that outlive a chat, for one project or for the user."""

import os
import re
import time
from itertools import count
from pathlib import Path
from sqlite3 import Connection

from msgspec.structs import replace

from talos.core.errors import TalosError
from talos.core.messages import Frozen
from talos.documents.display import one_line, well_formed
from talos.store import search
from talos.store.search import Among
from talos.store.snippets import Snippet

MAX_TEXT = 4_000
MAX_NAME = 80
VISIBLE = "project IN (?, x'')"

_SELECT = "SELECT id, name, text, project = x'', updated FROM memories"


class Remembered(Frozen, frozen=True):
    id: int
    name: str
    text: str
    shared: bool
    """It is the user's, and so is found from every project."""
    updated: float
    snippet: Snippet | None = None


def shelf(root: Path, shared: bool) -> bytes:
    """The value of `project` for a memory or a document."""
    return b"" if shared else os.fsencode(root)


def listed(
    connection: Connection, root: Path, limit: int | None = None, order: str = "updated DESC"
) -> list[Remembered]:
    # The plus keeps SQLite on the index by time, so that a page does not sort them all.
    return _select(connection, f"+{VISIBLE} ORDER BY {order} LIMIT ?", os.fsencode(root), limit or -1)


def find(connection: Connection, root: Path, query: str, limit: int) -> list[Remembered]:
    among = Among("memories", VISIBLE, (os.fsencode(root),))
    hits = search.search(connection, "memory_index", query, among, limit, per="owner")
    return [replace(each, snippet=hit.snippet) for hit in hits for each in _select(connection, "id = ?", hit.owner)]


def by_id(connection: Connection, id: int) -> Remembered | None:
    return next(iter(_select(connection, "id = ?", id)), None)


def named(connection: Connection, project: bytes, name: str) -> Remembered | None:
    return next(iter(_select(connection, "project = ? AND name = ?", project, one_line(name))), None)


def get(connection: Connection, root: Path, which: int | str) -> Remembered:
    """By id or by name. The project's entry comes before the user's of the same name."""
    key = one_line(str(which))
    column = "id" if re.fullmatch("[0-9]+", key) else "name"
    for found in _select(connection, f"{VISIBLE} AND {column} = ? ORDER BY project DESC", os.fsencode(root), key):
        return found
    raise TalosError(f'There is no memory "{key[:MAX_NAME]}". Search or list the memories to see what there is.')


def put(connection: Connection, project: bytes, text: str, name: str = "", id: int | None = None) -> Remembered:
    """Add an entry, or write entry `id`. Without a name, it is called by its first words. Needs a transaction."""
    text, name = well_formed(text).strip(), one_line(name)
    if not text:
        raise TalosError("A memory needs some text.")
    if len(text) > MAX_TEXT:
        raise TalosError(
            f"That is {len(text):,} characters, and a memory holds {MAX_TEXT:,}. Shorten it, or use the Library."
        )
    if len(name) > MAX_NAME or name.isdecimal():
        raise TalosError(f"A memory's name has at most {MAX_NAME} characters, and is not a number. Choose another.")
    name = name or free_name(connection, project, _name_for(text))
    if (taken := named(connection, project, name)) and taken.id != id:
        raise TalosError(f'Memory {taken.id} is already called "{taken.name}". Edit that one, or choose another name.')
    if id is not None:
        remove(connection, id)
    now = time.time()
    query = "INSERT INTO memories (id, project, name, updated, text) VALUES (?, ?, ?, ?, ?)"
    id = connection.execute(query, (id, project, name, now, text)).lastrowid or 0
    search.add(connection, "memory_index", search.rows(id, 0, text, name))
    return Remembered(id, name, text, not project, now)


def write(connection: Connection, project: bytes, text: str, name: str) -> tuple[Remembered | None, Remembered]:
    """Like `put`, but it replaces an entry of that name, or repeats none, and gives the entry as it was too."""
    old = named(connection, project, name or _name_for(text))
    if old and not name and old.text != text.strip():
        old = None
    return old, put(connection, project, text, old.name if old else name, old.id if old else None)


def remove(connection: Connection, id: int) -> None:
    search.remove_some(connection, "memory_index", id)
    connection.execute("DELETE FROM memories WHERE id = ?", (id,))


def free_name(connection: Connection, project: bytes, name: str) -> str:
    """That name, or that name and a number."""
    numbered = (f"{name[: MAX_NAME - 8]}-{number}" if number > 1 else name for number in count(1))
    return next(each for each in numbered if not named(connection, project, each))


def _name_for(text: str) -> str:
    name = "-".join(re.findall(r"\w+", text[:200].lower())[:5])[:40]
    return name if name and not name.isdecimal() else "note"


def _select(connection: Connection, condition: str, *values: object) -> list[Remembered]:
    found = connection.execute(f"{_SELECT} WHERE {condition}", values)
    return [Remembered(id, name, text, bool(shared), updated) for id, name, text, shared, updated in found]
