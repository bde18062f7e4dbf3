"""Copying a chat. Entries keep their ids, because notes and versions cite them."""

import asyncio
import os
import time
from pathlib import Path
from sqlite3 import Connection

from talos.core.errors import TalosError
from talos.store import chats, erasure, log, originals
from talos.store.database import Database

ENTRIES_A_STEP = 100
SUFFIX = " (fork)"


async def fork(db: Database, source: int, at: int | None, root: Path) -> int:
    """A new chat in that project, with the entries up to `at`. It is listed only once it is whole."""
    id, last = await db.step(_begin, source, at)
    try:
        for first in range(1, last + 1, ENTRIES_A_STEP):
            await db.step(_copy, source, id, first, min(first + ENTRIES_A_STEP - 1, last))
        for blob in await db.read(_blobs, source, last):
            await db.step(_copy_blob, source, id, blob)
        await db.step(_finish, source, id, last, root)
    except BaseException:
        await asyncio.shield(db.step(erasure.hide, id))
        raise
    return id


def _begin(connection: Connection, source: int, at: int | None) -> tuple[int, int]:
    head = log.head(connection, chats.get(connection, source).id)
    if at is not None and not 0 < at <= head:
        raise TalosError(f"Chat {source} has no entry {at}. Its last is {head}.")
    now = time.time()
    query = "INSERT INTO chats (project, created, updated, origin) SELECT x'', ?, ?, origin FROM chats WHERE id = ?"
    made = connection.execute(query, (now, now, source))
    return made.lastrowid or 0, at or head


def _copy(connection: Connection, source: int, id: int, first: int, last: int) -> None:
    query = "SELECT ?, id, parent, at, kind, payload FROM entries WHERE chat = ? AND id BETWEEN ? AND ?"
    connection.execute(f"INSERT INTO entries {query}", (id, source, first, last))


def _blobs(connection: Connection, source: int, last: int) -> set[str]:
    """Only those that the copied entries name: later output is no part of the fork."""
    query = "SELECT id FROM entries WHERE chat = ? AND id <= ? AND (kind = 'notice' OR instr(payload, ?))"
    ids = connection.execute(query, (source, last, b'"blob":')).fetchall()
    entries = filter(None, (originals.intact(connection, source, id) for (id,) in ids))
    return {blob for entry in entries if (blob := originals.blob_of(connection, source, entry))}


def _copy_blob(connection: Connection, source: int, id: int, blob: str) -> None:
    query = "INSERT INTO blobs SELECT ?, hash, text FROM blobs WHERE chat = ? AND hash = ?"
    connection.execute(query, (id, source, blob))


def _finish(connection: Connection, source: int, id: int, last: int, root: Path) -> None:
    # This raises if the source is being deleted, in which case the copy has holes.
    title = chats.get(connection, source).title.removesuffix(SUFFIX)[: log.TITLE_LENGTH - len(SUFFIX)]
    messages = "SELECT count(*) FROM entries WHERE chat = chats.id AND kind IN ('user', 'assistant', 'tool')"
    connection.execute(
        f"UPDATE chats SET project = ?, title = ?, head = ?, updated = ?, messages = ({messages}) WHERE id = ?",
        (os.fsencode(root), title + SUFFIX, last, time.time(), id),
    )
