"""The SQLite file, and the one thread that touches it."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from talos.core.errors import TalosError
from talos.store.locks import exclusive

P = ParamSpec("P")
T = TypeVar("T")

MIGRATIONS = Path(__file__).with_name("migrations")
BUSY_SECONDS = 30


class Database:
    """Opens on first use. Queries are plain functions of a connection, which `run` takes off the event loop."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")

    async def run(self, query: Callable[Concatenate[sqlite3.Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def work() -> T:
            try:
                self._connection = self._connection or _open(self.path)
                return query(self._connection, *args, **kwargs)
            except (sqlite3.Error, OSError) as error:
                raise TalosError(_explain(error, self.path)) from error

        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def close(self) -> None:
        if self._connection:
            await self.run(sqlite3.Connection.close)
            self._connection = None
        self._thread.shutdown(wait=False)


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Takes the write lock at once, so that what is read inside still holds when it is written."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


def _open(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
    try:
        _migrate(connection, path)
        # NORMAL survives any crash of talos; a power cut can lose the last commits but not damage the file.
        connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
    except BaseException:
        connection.close()
        raise
    return connection


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    steps = sorted(MIGRATIONS.glob("*.sql"))

    def applied() -> int:
        return int(connection.execute("PRAGMA user_version").fetchone()[0])

    if applied() > len(steps):
        raise TalosError(f"{path} was written by a newer talos. Upgrade talos, or set TALOS_HOME to another folder.")
    if applied() == len(steps):
        return
    # The file lock keeps two first runs from applying the same step.
    with exclusive(path.with_suffix(".migrating"), wait=True):
        connection.execute("PRAGMA journal_mode = WAL")
        for number, step in list(enumerate(steps, 1))[applied() :]:
            connection.executescript(f"BEGIN; {step.read_text('utf-8')}; PRAGMA user_version = {number}; COMMIT")


def _explain(error: Exception, path: Path) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        way_out = "It is damaged, and has been left as it is. Move it aside to start afresh, or try `sqlite3 .recover`."
    elif name.startswith("SQLITE_BUSY"):
        way_out = "Another program has kept it locked. Close that program and try again."
    else:
        way_out = "Check that its disk has room and its folder is writable, or set TALOS_HOME to another folder."
    return f"Could not use {path}: {error}. {way_out}"
