"""Deleting a chat so that its text is gone from the file, the write-ahead log and the search indexes.

The chat is hidden first and its row goes last, so a deletion that a crash cuts short is found and finished later.
"""

import asyncio
import os
import time
from sqlite3 import Connection

from talos.store import search
from talos.store.database import Database, patience, vacuum
from talos.store.library import ABANDONED_SECONDS
from talos.store.originals import INDEXES
from talos.store.search import Index

MERGE_PAGES = 40
FEW_PASSAGES = 1_000
WORN_BYTES = 1_000
"""Each full merge adds two levels, of two bytes each, to an index's structure record. SQLite 3.40 never removes
them, and at 2,000 levels calls the index damaged."""
QUICK_VACUUM_BYTES = 16_000_000
"""A larger store is vacuumed when the last talos closes it, where that holds up no turn."""
FLUSH_TRIES = 50


def hide(connection: Connection, id: int) -> None:
    connection.execute("UPDATE chats SET project = x'', title = '', updated = 0 WHERE id = ?", (id,))


async def erase_hidden(db: Database) -> bool:
    """Erase the deleted chats, and forks that never finished. False if old text may still be in the write-ahead log."""
    hidden = await db.run(_hidden)
    if not hidden:
        return True
    for chat in hidden:
        await db.repeat(_remove_some, chat)
    for index in INDEXES:
        if indexed := await db.run(_indexed, index, hidden):
            await _scrub(db, index, indexed)
    for chat in hidden:
        await db.step(_remove_chat, chat)
    await db.run(_vacuum_if_quick)
    return await _flush(db)


def _hidden(connection: Connection) -> list[int]:
    query = "SELECT id FROM chats WHERE project = x'' AND updated < ?"
    return [id for (id,) in connection.execute(query, (time.time() - ABANDONED_SECONDS,))]


def _indexed(connection: Connection, index: Index, hidden: list[int]) -> list[int]:
    query = "SELECT 1 FROM indexed WHERE chat = ? AND name = ?"
    return [chat for chat in hidden if connection.execute(query, (chat, index)).fetchone()]


def _remove_some(connection: Connection, chat: int) -> bool:
    query = "DELETE FROM {0} WHERE rowid IN (SELECT rowid FROM {0} WHERE chat = ? LIMIT {1})"
    return any(connection.execute(query.format(*each), (chat,)).rowcount for each in (("blobs", 1), ("entries", 100)))


def _remove_chat(connection: Connection, chat: int) -> None:
    connection.execute("DELETE FROM chats WHERE id = ?", (chat,))
    connection.execute("INSERT OR IGNORE INTO erased VALUES (?)", (chat,))


def _vacuum_if_quick(connection: Connection) -> None:
    query = "SELECT * FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    [(pages, free, size)] = connection.execute(query).fetchall()
    if (pages - free) * size <= QUICK_VACUUM_BYTES:
        vacuum(connection)


async def _scrub(db: Database, index: Index, owners: list[int]) -> None:
    """FTS5 keeps the words of deleted rows until all of its segments are merged, and in a few layouts even then.

    So a random word is deleted after all the others. If that is gone after the merge, so are they. If not, the
    index is emptied, and the next search builds it again.
    """
    witness = f"{os.urandom(16).hex()}0"
    await db.step(_plant, index, owners[-1], witness)
    # A merge's step is bounded by what it writes, not by what it drops. So it is never left more than half to drop.
    size, removed = await db.read(_size, index), 0
    for owner in owners:
        while await db.step(search.remove_some, index, owner):
            removed += search.REMOVED_A_STEP
            if removed > max(size // 2, FEW_PASSAGES):
                await _merge_all(db, index)
                size, removed = size - removed, 0
    await _merge_all(db, index)
    if await db.read(_needs_emptying, index, witness):
        await db.step(_empty, index)


async def _merge_all(db: Database, index: Index) -> None:
    # A negative count starts a merge of everything, and a positive one carries it on.
    await db.step(_merge, index, -MERGE_PAGES)
    await db.repeat(_merge, index, MERGE_PAGES)


def _size(connection: Connection, index: Index) -> int:
    return int(connection.execute(f"SELECT count(*) FROM {index}_docsize").fetchone()[0])


def _plant(connection: Connection, index: Index, owner: int, witness: str) -> None:
    query = f"INSERT OR REPLACE INTO {index} (rowid, text) VALUES (?, ?)"
    connection.execute(query, (search.within(owner)[-1], witness))


def _merge(connection: Connection, index: Index, pages: int) -> bool:
    before = connection.total_changes
    connection.execute(f"INSERT INTO {index} ({index}, rank) VALUES ('merge', ?)", (pages,))
    return connection.total_changes - before > 1


def _needs_emptying(connection: Connection, index: Index, witness: str) -> bool:
    # Only the witness's end is looked for, since a word is stored without what it shares with the one before it.
    query = f"SELECT 1 FROM {index}_data WHERE instr(block, ?) OR (id = 10 AND length(block) > {WORN_BYTES})"
    return bool(connection.execute(query, (witness[-20:].encode(),)).fetchall())


def _empty(connection: Connection, index: Index) -> None:
    [(definition,)] = connection.execute("SELECT sql FROM sqlite_master WHERE name = ?", (index,)).fetchall()
    connection.execute(f"DROP TABLE {index}")
    connection.execute(definition)
    connection.execute("DELETE FROM indexed WHERE name = ?", (index,))


async def _flush(db: Database) -> bool:
    for _ in range(FLUSH_TRIES):
        if await db.run(_truncate_log):
            return True
        await asyncio.sleep(0.05)
    return False


def _truncate_log(connection: Connection) -> bool:
    """It holds the write lock while it waits for readers, so it hardly waits, and is tried again instead."""
    with patience(connection, 5):
        return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
