"""The full text of a chat's entries, and the indexes of it, which are brought up to date only for a search."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from sqlite3 import Connection

from talos.core.entries import Entry, Notice, Version
from talos.core.errors import TalosError
from talos.core.messages import Message, Part, ToolCall, ToolResult, plain
from talos.documents.display import well_formed
from talos.store import log, search
from talos.store.database import Database
from talos.store.search import Among, Index, Row, address

SEARCH_TOOLS = ("recall", "lookup")
"""Their calls and results are not indexed, or each search would find itself and the ones before it."""

_WANTED: dict[Index, str] = {"log_index": "kind != 'rewrite'", "summary_index": "kind = 'version'"}
_LAST: dict[Index, str] = {
    "log_index": "head",
    "summary_index": "(SELECT max(id) FROM entries WHERE chat = chats.id AND kind = 'version')",
}
INDEXES = tuple(_WANTED)


def intact(connection: Connection, chat: int, id: int) -> Entry | None:
    """None for a damaged entry too, which must not keep all the others from being searched or saved."""
    with suppress(TalosError):
        return log.get(connection, chat, id)
    return None


def text(connection: Connection, chat: int, entry: Entry) -> str:
    """All that an entry says, with capped output in full."""
    match entry.payload:
        case Message(parts=parts):
            return "\n\n".join(filter(None, (part_text(connection, chat, part) for part in parts)))
        case Notice(text=said):
            blob = blob_of(connection, chat, entry)
            return log.get_blob(connection, chat, blob) if blob else said
        case Version(summary=said):
            return said
    return ""


def blob_of(connection: Connection, chat: int, entry: Entry) -> str | None:
    """The hash of its full text, if it was capped. The output of the user's command names it only in its text."""
    match entry.payload:
        case Message(results=(result,)):
            return result.blob
        case Notice(kind="shell", text=said) if named := re.search(r'recall\(id="([0-9a-f]{8,})"', said):
            return _whole_hash(connection, chat, named[1])
    return None


def with_blob(connection: Connection, chat: int, start: str) -> int | None:
    """The id of the last entry whose blob's hash starts so."""
    if blob := _whole_hash(connection, chat, start):
        query = "SELECT id FROM entries WHERE chat = ? AND +kind IN ('tool', 'notice') AND instr(payload, ?)"
        with closing(connection.execute(f"{query} ORDER BY id DESC", (chat, start[:8].encode()))) as candidates:
            for (id,) in candidates:
                if (entry := intact(connection, chat, id)) and blob_of(connection, chat, entry) == blob:
                    return int(id)
    return None


def part_text(connection: Connection, chat: int, part: Part) -> str:
    match part:
        case ToolResult(blob=str(blob)):
            return log.get_blob(connection, chat, blob) or part.text
        case ToolCall(name=name, arguments=arguments):
            return f"{name}\n{_unescaped(arguments)}"
    return plain(part)


async def catch_up(
    db: Database, index: Index, chats: Among, progress: Callable[[int, int], None] = lambda done, total: None
) -> None:
    """Index what these chats have gained, the latest chat first. What is done stays done if it is cancelled."""
    behind = await db.read(_behind, index, chats)
    total, done = sum(last + 1 - _item(chat, mark) for chat, mark, last in behind), 0
    for chat, mark, last in behind:
        batches = await db.read(_batches, index, chat, mark, last)
        while batch := await db.read(_next, batches):
            passages, reached = batch
            if not await db.step(_store, index, chat, mark, passages, reached):
                break
            done += _item(chat, reached) - _item(chat, mark)
            mark = reached
            progress(done, total)


def _behind(connection: Connection, index: Index, chats: Among) -> list[tuple[int, int, int]]:
    """Each chat that has more to index, with its mark and its last entry."""
    query = f"""
        SELECT id, coalesce(mark, id << {search.OWNER_SHIFT}) AS reached, {_LAST[index]} AS last
        FROM chats LEFT JOIN indexed ON indexed.chat = id AND name = ?
        WHERE {chats.condition} AND reached < (id << {search.OWNER_SHIFT}) + (last + 1 << {search.ITEM_SHIFT})
        ORDER BY updated DESC
    """
    return connection.execute(query, (index, *chats.values)).fetchall()


def _batches(connection: Connection, index: Index, chat: int, mark: int, last: int) -> Iterator[tuple[list[Row], int]]:
    """Passages for one transaction at a time, each with the mark that it reaches."""
    query = f"SELECT id FROM entries WHERE chat = ? AND id BETWEEN ? AND ? AND {_WANTED[index]} ORDER BY id"
    batch, size = [], 0
    for (id,) in connection.execute(query, (chat, _item(chat, mark), last)).fetchall():
        entry = intact(connection, chat, id)
        if entry is None or _is_noise(entry):
            continue
        for row in search.rows(chat, id, text(connection, chat, entry)):
            batch.append(row)
            size += len(row.text) + 100
            if size >= search.BATCH:
                yield batch, max(mark, row.rowid + 1)
                batch, size = [], 0
    yield batch, address(chat, last + 1)


def _next(_: Connection, batches: Iterator[tuple[list[Row], int]]) -> tuple[list[Row], int] | None:
    return next(batches, None)


def _store(connection: Connection, index: Index, chat: int, mark: int, passages: list[Row], reached: int) -> bool:
    """Another process may be ahead of `mark`. False if it has deleted the chat or emptied the index meanwhile."""
    query = """
        SELECT coalesce(mark, ?) FROM chats LEFT JOIN indexed ON chat = id AND name = ? WHERE id = ? AND project != x''
    """
    row = connection.execute(query, (address(chat), index, chat)).fetchone()
    if row is None or row[0] < mark:
        return False
    search.add(connection, index, [passage for passage in passages if passage.rowid >= row[0]])
    connection.execute("INSERT OR REPLACE INTO indexed VALUES (?, ?, ?)", (chat, index, max(row[0], reached)))
    return True


def _whole_hash(connection: Connection, chat: int, start: str) -> str | None:
    query = "SELECT min(hash) FROM blobs WHERE chat = ? AND hash BETWEEN ? AND ?"
    found: str | None = connection.execute(query, (chat, start, f"{start}g")).fetchone()[0]
    return found


def _item(chat: int, mark: int) -> int:
    return (mark - address(chat)) >> search.ITEM_SHIFT


def _is_noise(entry: Entry) -> bool:
    message = entry.payload
    if not isinstance(message, Message):
        return isinstance(message, Notice) and message.kind != "shell"
    names = [call.name for call in message.calls] + [result.name for result in message.results]
    return bool(names) and all(name in SEARCH_TOOLS for name in names)


def _unescaped(arguments: str) -> str:
    """JSON's escapes would glue an "n" to the first word of every line."""
    try:
        return well_formed("\n".join(f"{name}: {value}" for name, value in json.loads(arguments).items()))
    except (ValueError, AttributeError, RecursionError):
        return arguments
