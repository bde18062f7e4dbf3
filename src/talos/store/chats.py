"""Listing, finding, renaming and moving the stored chats."""

import os
from functools import cache
from itertools import islice
from pathlib import Path
from sqlite3 import Connection

from msgspec.structs import replace

from talos.core.entries import Entry
from talos.core.errors import TalosError
from talos.core.messages import Frozen, Message
from talos.documents.display import one_line
from talos.store import log, memory, originals, search
from talos.store.search import Among
from talos.store.snippets import Snippet
from talos.store.terms import fold, words

PREVIEW = 12
PREVIEW_REACH = 400
"""A preview looks back over at most this many entries for its messages."""

_OF_A_PROJECT = ("chats", "memories", "documents")


class ChatInfo(Frozen, frozen=True):
    id: int
    title: str
    project: Path
    created: float
    updated: float
    messages: int
    missing: bool
    """The project's folder was moved or deleted."""
    snippet: Snippet | None = None
    entry: int = 0
    """Where a search found it."""


def among(root: Path | None) -> Among:
    """One project's chats, or all. A chat has no project while it is being forked or deleted."""
    return Among("chats", "project = ?", (os.fsencode(root),)) if root else Among("chats", "project != x''")


def only(*chats: int) -> Among:
    return Among("chats", f"id IN ({', '.join('?' * len(chats))})", chats)


def origins(connection: Connection, chat: int) -> list[int]:
    """The chat that handed off to this one, the one that handed off to that, and so on."""
    query = """
        WITH RECURSIVE line (id, origin) AS (
            SELECT id, origin FROM chats WHERE id = ?
            UNION SELECT chats.id, chats.origin FROM chats JOIN line ON chats.id = line.origin WHERE project != x''
        ) SELECT id FROM line ORDER BY id DESC
    """
    return [id for (id,) in connection.execute(query, (chat,))][1:]


def listed(connection: Connection, root: Path | None, limit: int, offset: int = 0) -> list[ChatInfo]:
    chats = among(root)
    return _select(
        connection, f"{chats.condition} ORDER BY updated DESC LIMIT ? OFFSET ?", *chats.values, limit, offset
    )


def get(connection: Connection, id: int) -> ChatInfo:
    for found in _select(connection, "id = ? AND project != x''", id):
        return found
    raise TalosError(f"There is no chat {id}. `talos chats list --all` shows those that there are.")


def find(connection: Connection, root: Path | None, query: str, limit: int) -> list[ChatInfo]:
    """Those whose title has every word, newest first, and then those whose text does, best first."""
    chats, wanted = among(root), [fold(word) for word in words(query)]
    titles = connection.execute(
        f"SELECT id, title FROM chats WHERE {chats.condition} ORDER BY updated DESC", chats.values
    )
    titled = [id for id, title in titles if wanted and all(map(fold(title).__contains__, wanted))]
    hits = {
        hit.owner: hit
        for hit in search.search(connection, "log_index", query, chats, limit, per="owner", partial=False)
    }
    ids = list(dict.fromkeys([*titled, *hits]))[:limit]
    found = [each for id in ids for each in _select(connection, "id = ?", id)]
    return [
        replace(each, snippet=hit.snippet, entry=hit.item) if (hit := hits.get(each.id)) else each for each in found
    ]


def preview(connection: Connection, id: int, last: int) -> list[Entry]:
    """The last things said, up to and including entry `last`, or up to the end if that is 0."""
    entries = islice(log.backwards(connection, id, last or log.head(connection, id)), PREVIEW_REACH)
    said = (each for each in entries if each.id == last or (isinstance(each.payload, Message) and each.payload.text))
    return list(islice(said, PREVIEW))[::-1]


def sent(connection: Connection, root: Path, limit: int) -> list[str]:
    """The user's messages, without repeats: the latest chat's from its end, then the chat before it."""
    texts: dict[str, None] = {}
    query = "SELECT id FROM entries WHERE chat = ? AND kind = 'user' ORDER BY id DESC LIMIT ?"
    for chat in listed(connection, root, limit):
        for (id,) in connection.execute(query, (chat.id, limit - len(texts))).fetchall():
            entry = originals.intact(connection, chat.id, id)
            if entry and isinstance(entry.payload, Message) and entry.payload.text:
                texts.setdefault(entry.payload.text)
    return list(texts)


def rename(connection: Connection, id: int, title: str) -> None:
    if not 0 < len(title := one_line(title)) <= log.TITLE_LENGTH:
        raise TalosError(f"A title has 1 to {log.TITLE_LENGTH} characters, and this has {len(title):,}.")
    connection.execute("UPDATE chats SET title = ? WHERE id = ?", (title, get(connection, id).id))


def move(connection: Connection, id: int, root: Path) -> None:
    connection.execute("UPDATE chats SET project = ? WHERE id = ?", (os.fsencode(root), get(connection, id).id))


def strays(connection: Connection) -> list[Path]:
    """Folders that are gone, and still have chats, memories or documents."""
    query = " UNION ".join(f"SELECT DISTINCT project FROM {table}" for table in _OF_A_PROJECT)
    return [Path(os.fsdecode(each)) for (each,) in connection.execute(query) if each and _missing(each)]


def adopt(connection: Connection, old: Path, root: Path) -> int:
    """Give a project all that was stored for another folder. Returns how many chats, memories and documents."""
    source, target = os.fsencode(old), os.fsencode(root)
    taken = "SELECT name FROM memories WHERE project = ?"
    clashes = f"SELECT id, name FROM memories WHERE project = ? AND name IN ({taken})"
    for id, name in connection.execute(clashes, (source, target)).fetchall():
        renamed = f"{name[: memory.MAX_NAME - 12]}-{id}"
        connection.execute("UPDATE memories SET name = ? WHERE id = ?", (renamed, id))
    moved = {
        table: connection.execute(f"UPDATE {table} SET project = ? WHERE project = ?", (target, source)).rowcount
        for table in ("groomings", *_OF_A_PROJECT)
    }
    return sum(map(moved.__getitem__, _OF_A_PROJECT))


def _missing(project: bytes) -> bool:
    return not os.path.isdir(project)  # noqa: PTH112 - Path.is_dir raises where a folder above is closed to us


def _select(connection: Connection, condition: str, *values: object) -> list[ChatInfo]:
    query = f"SELECT id, title, project, created, updated, messages FROM chats WHERE {condition}"
    place = cache(lambda project: (Path(os.fsdecode(project)), _missing(project)))
    return [
        ChatInfo(id, title, place(project)[0], created, updated, messages, place(project)[1])
        for id, title, project, created, updated, messages in connection.execute(query, values)
    ]
