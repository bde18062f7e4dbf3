"""Appending to a chat's log, and reading as little of it as each job needs."""

import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from sqlite3 import Connection

import msgspec

from talos.core.entries import Entry, Payload, Rewrite, Version
from talos.core.errors import TalosError
from talos.core.messages import Message
from talos.store import receipts
from talos.store.database import transaction

TITLE_LENGTH = 80

_decode_payload = msgspec.json.Decoder(Payload).decode
_SELECT = "SELECT id, parent, at, payload FROM entries WHERE chat = ?"


def create_chat(connection: Connection, project: Path, origin: int | None = None) -> int:
    """`origin` is the chat that hands off to it."""
    now = time.time()
    query = "INSERT INTO chats (project, created, updated, origin) VALUES (?, ?, ?, ?)"
    return connection.execute(query, (os.fsencode(project), now, now, origin)).lastrowid or 0


def latest_chat(connection: Connection, project: Path) -> int | None:
    query = "SELECT id FROM chats WHERE project = ? ORDER BY updated DESC LIMIT 1"
    row = connection.execute(query, (os.fsencode(project),)).fetchone()
    return int(row[0]) if row else None


def head(connection: Connection, chat: int) -> int:
    """The id of the chat's last entry."""
    row = connection.execute("SELECT head FROM chats WHERE id = ?", (chat,)).fetchone()
    if row is None:
        raise TalosError(f"There is no chat {chat}. `talos chats list` shows those that there are.")
    return int(row[0])


def append(
    connection: Connection, chat: int, payloads: Sequence[Payload], after: int, parent: int | None = None
) -> list[Entry] | None:
    """Add all or nothing. Adds nothing, and returns None, if another process has written since entry `after`.

    `parent` makes the chat go on from that entry, as a rewind does.
    """
    now = time.time()
    with transaction(connection):
        if head(connection, chat) != after:
            return None
        entries = [
            Entry(id, parent if parent is not None and id == after + 1 else id - 1, now, payload)
            for id, payload in enumerate(payloads, after + 1)
        ]
        connection.executemany(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)",
            [
                (chat, each.id, each.parent, now, _kind(each.payload), msgspec.json.encode(each.payload))
                for each in entries
            ],
        )
        messages = [payload for payload in payloads if isinstance(payload, Message)]
        for message in messages:
            if message.receipt:
                receipts.add(connection, chat, message.receipt)
        title = next((message.text for message in messages if message.role == "user"), "")
        connection.execute(
            "UPDATE chats SET head = ?, updated = ?, messages = messages + ?, title = iif(title = '', ?, title)"
            " WHERE id = ?",
            (after + len(entries), now, len(messages), " ".join(title[:1000].split())[:TITLE_LENGTH], chat),
        )
    return entries


def get(connection: Connection, chat: int, id: int) -> Entry | None:
    row = connection.execute(f"{_SELECT} AND id = ?", (chat, id)).fetchone()
    return _entry(chat, row) if row else None


def since(connection: Connection, chat: int, id: int) -> list[Entry]:
    """Every entry after `id`, rewound or not."""
    return [_entry(chat, row) for row in connection.execute(f"{_SELECT} AND id > ? ORDER BY id", (chat, id))]


def of_kind(connection: Connection, chat: int, kind: str) -> list[Entry]:
    """Every entry with that role or tag, rewound or not, oldest first."""
    query = "SELECT id, parent, at, payload FROM entries INDEXED BY entries_by_kind WHERE chat = ? AND kind = ?"
    return [_entry(chat, row) for row in connection.execute(f"{query} ORDER BY id", (chat, kind))]


def backwards(connection: Connection, chat: int, start: int) -> Iterator[Entry]:
    """Entry `start` and its ancestors, read only as far as they are asked for."""
    while start:
        wanted = start
        for row in connection.execute(f"{_SELECT} AND id <= ? ORDER BY id DESC LIMIT 64", (chat, start)).fetchall():
            if row[0] != start:
                break
            start = row[1]
            yield _entry(chat, row)
        if start == wanted:
            raise _damaged(chat, wanted)


def page(connection: Connection, chat: int, last: int, limit: int | None) -> list[Entry]:
    """Up to `limit` entries that end with `last`, oldest first, without those that were rewound."""
    return list(islice(backwards(connection, chat, last), limit))[::-1]


def version(connection: Connection, chat: int, number: int) -> Entry | None:
    query = "SELECT id FROM entries WHERE chat = ? AND kind = 'version' ORDER BY id LIMIT 1 OFFSET ?"
    row = connection.execute(query, (chat, number - 1)).fetchone() if 0 < number < 2**31 else None
    return get(connection, chat, row[0]) if row else None


def count_versions(connection: Connection, chat: int) -> int:
    query = "SELECT count(*) FROM entries WHERE chat = ? AND kind = 'version'"
    return int(connection.execute(query, (chat,)).fetchone()[0])


def last_rewrite(connection: Connection, chat: int, last: int) -> Rewrite | None:
    found = (entry.payload for entry in backwards(connection, chat, last))
    return next((payload for payload in found if isinstance(payload, Rewrite)), None)


def in_context(connection: Connection, chat: int, last: int) -> list[Entry]:
    """What `assemble` needs, oldest first: the active version, and all that follows what it covers."""
    entries: dict[int, Entry] = {}
    through: int | None = None
    for entry in backwards(connection, chat, last):
        if through is not None and entry.id <= through:
            break
        entries[entry.id] = entry
        if through is None and isinstance(entry.payload, Rewrite):
            through = 0
            active = version(connection, chat, entry.payload.version)
            if active and isinstance(active.payload, Version):
                entries[active.id] = active
                through = active.payload.through
    return [entries[id] for id in sorted(entries)]


def descends(connection: Connection, chat: int, last: int, ancestor: int) -> bool:
    """Whether `ancestor` is still part of the chat that ends with `last`, or was rewound."""
    return nearest(connection, chat, last, ancestor) == ancestor


def nearest(connection: Connection, chat: int, last: int, wanted: int) -> int:
    """Entry `wanted` of the chat that ends with `last` or, if that was rewound, the last one before it that stands."""
    query = "SELECT id, parent FROM entries WHERE chat = ? AND id > ? AND parent != id - 1 ORDER BY id DESC"
    for id, parent in connection.execute(query, (chat, wanted)).fetchall():
        if id <= last:
            last = parent
    return min(last, wanted)


def put_blob(connection: Connection, chat: int, text: str) -> str:
    digest = hashlib.sha256(text.encode()).hexdigest()
    connection.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)", (chat, digest, text))
    return digest


def get_blob(connection: Connection, chat: int, digest: str) -> str:
    row = connection.execute("SELECT text FROM blobs WHERE chat = ? AND hash = ?", (chat, digest)).fetchone()
    return str(row[0]) if row else ""


def _kind(payload: Payload) -> str:
    return payload.role if isinstance(payload, Message) else str(payload.__struct_config__.tag)


def _entry(chat: int, row: tuple[int, int, float, bytes]) -> Entry:
    try:
        return Entry(row[0], row[1], row[2], _decode_payload(row[3]))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise _damaged(chat, row[0]) from error


def _damaged(chat: int, id: int) -> TalosError:
    return TalosError(f"Entry {id} of chat {chat} is damaged. It has been left as it is; start a new chat to go on.")
