"""The Library's documents, kept as pages. One is found only once all of it is stored."""

import asyncio
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from sqlite3 import Connection

from talos.core.errors import TalosError
from talos.core.messages import Frozen
from talos.store import search
from talos.store.database import Database
from talos.store.memory import VISIBLE
from talos.store.search import Among, Row
from talos.store.snippets import Snippet

ABANDONED_SECONDS = 86_400
"""What has been arriving for this long was left by a process that was killed."""

_READY = f"{VISIBLE} AND state = 'ready'"
_Batch = tuple[list[tuple[int, int, str]], list[Row]]


class Document(Frozen, frozen=True):
    id: int
    name: str
    path: Path
    """Where it was read from. The Library keeps its own copy of the text."""
    shared: bool
    """It is found from every project."""
    pages: int
    characters: int
    added: float


class Passage(Frozen, frozen=True):
    document: Document
    page: int
    start: int
    snippet: Snippet


def listed(connection: Connection, root: Path, limit: int | None = None) -> list[Document]:
    return _select(connection, f"{_READY} ORDER BY name LIMIT ?", os.fsencode(root), limit or -1)


def get(connection: Connection, root: Path, id: int) -> Document:
    for found in _select(connection, f"{_READY} AND id = ?", os.fsencode(root), id):
        return found
    raise TalosError(f"There is no document {id} in the Library. Search or list it to see what there is.")


def page(connection: Connection, document: Document, number: int) -> str:
    query = "SELECT text FROM pages WHERE document = ? AND number = ?"
    if row := connection.execute(query, (document.id, number)).fetchone():
        return str(row[0])
    raise TalosError(f"{document.name} has no page {number}. Its last is page {document.pages}.")


def find(connection: Connection, root: Path, query: str, limit: int) -> list[Passage]:
    hits = search.search(connection, "library_index", query, Among("documents", _READY, (os.fsencode(root),)), limit)
    return [
        Passage(document, hit.item, hit.start, hit.snippet)
        for hit in hits
        for document in _select(connection, "id = ?", hit.owner)
    ]


def stamps(connection: Connection, project: bytes) -> dict[bytes, str]:
    """Each file's size and time when it was added."""
    return dict(
        connection.execute("SELECT path, stamp FROM documents WHERE project = ? AND state = 'ready'", [project])
    )


async def add(db: Database, project: bytes, path: Path, name: str, stamp: str, pages: Iterable[str]) -> None:
    """Takes the place of an earlier copy of that file. `pages` is read in a thread, and may raise."""
    id = await db.step(_begin, project, path, name, stamp)
    try:
        batches = _batches(id, name, pages)
        while batch := await asyncio.to_thread(next, batches, None):
            await db.step(_store, id, batch)
        await db.step(_finish, id)
    except BaseException:
        await asyncio.shield(db.step(_abandon, id))
        raise


async def remove(db: Database, ids: Iterable[int]) -> None:
    await db.step(_dismiss, ids)
    await sweep(db)


async def sweep(db: Database) -> None:
    """Clear away the documents that were removed, replaced or never finished."""
    await db.repeat(_sweep_some)


def _begin(connection: Connection, project: bytes, path: Path, name: str, stamp: str) -> int:
    query = "INSERT INTO documents (project, path, name, stamp, state, added) VALUES (?, ?, ?, ?, 'arriving', ?)"
    return connection.execute(query, (project, os.fsencode(path), name, stamp, time.time())).lastrowid or 0


def _batches(id: int, name: str, pages: Iterable[str]) -> Iterator[_Batch]:
    batch: _Batch = ([], [])
    size = 0
    for number, text in enumerate(pages, 1):
        batch[0].append((id, number, text))
        for row in search.rows(id, number, text, name if number == 1 else ""):
            batch[1].append(row)
            size += len(row.text)
            if size >= search.BATCH:
                yield batch
                batch, size = ([], []), 0
    yield batch


def _store(connection: Connection, id: int, batch: _Batch) -> None:
    pages, passages = batch
    connection.executemany("INSERT INTO pages VALUES (?, ?, ?)", pages)
    search.add(connection, "library_index", passages)
    query = "UPDATE documents SET pages = pages + ?, characters = characters + ? WHERE id = ?"
    connection.execute(query, (len(pages), sum(len(text) for _, _, text in pages), id))


def _finish(connection: Connection, id: int) -> None:
    same_file = "(project, path) = (SELECT project, path FROM documents WHERE id = ?)"
    connection.execute(f"UPDATE documents SET state = 'leaving' WHERE state = 'ready' AND {same_file}", [id])
    connection.execute("UPDATE documents SET state = 'ready' WHERE id = ?", [id])


def _dismiss(connection: Connection, ids: Iterable[int]) -> None:
    connection.executemany("UPDATE documents SET state = 'leaving' WHERE id = ?", ([id] for id in ids))


def _abandon(connection: Connection, id: int) -> None:
    connection.execute("UPDATE documents SET state = 'leaving' WHERE id = ? AND state = 'arriving'", [id])


def _sweep_some(connection: Connection) -> bool:
    query = "SELECT id FROM documents WHERE state != 'ready' AND (state = 'leaving' OR added < ?) LIMIT 1"
    row = connection.execute(query, [time.time() - ABANDONED_SECONDS]).fetchone()
    if row and not search.remove_some(connection, "library_index", row[0]):
        some = "DELETE FROM pages WHERE rowid IN (SELECT rowid FROM pages WHERE document = ? LIMIT 32)"
        if connection.execute(some, row).rowcount < 32:
            connection.execute("DELETE FROM documents WHERE id = ?", row)
    return row is not None


def _select(connection: Connection, condition: str, *values: object) -> list[Document]:
    query = f"SELECT id, name, path, project = x'', pages, characters, added FROM documents WHERE {condition}"
    return [
        Document(id, name, Path(os.fsdecode(path)), bool(shared), *rest)
        for id, name, path, shared, *rest in connection.execute(query, values)
    ]
