"""The SQLite file: opening it, taking turns with other processes, and explaining its faults."""

import asyncio
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeAlias, TypeVar

from talos.core.errors import TalosError
from talos.documents.locks import exclusive

P = ParamSpec("P")
T = TypeVar("T")
Query: TypeAlias = Callable[Concatenate[sqlite3.Connection, P], T]

MIGRATIONS = Path(__file__).with_name("migrations")
BUSY_SECONDS = 30
PAUSE_SECONDS = 0.002


class Database:
    """Opens on first use. Queries are plain functions of a connection, which it takes off the event loop."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._writer = _Worker(path)
        self._reader = _Worker(path)

    async def run(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For what is quick. Such queries run in the order in which they were asked for."""
        return await self._writer.run(lambda connection: query(connection, *args, **kwargs))

    async def read(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For what only reads and may be slow. It has a connection of its own, so no append waits for it."""
        return await self._reader.run(lambda connection: query(connection, *args, **kwargs))

    async def step(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a query in a transaction. A long job is a row of these, and other writers get in between them."""

        def timed(connection: sqlite3.Connection) -> tuple[T, float]:
            with transaction(connection):
                began = time.monotonic()
                result = query(connection, *args, **kwargs)
            return result, time.monotonic() - began

        result, held = await self._writer.run(timed)
        if held > PAUSE_SECONDS:
            await asyncio.sleep(PAUSE_SECONDS)
        return result

    async def repeat(self, query: Query[P, bool], *args: P.args, **kwargs: P.kwargs) -> None:
        """Take steps for as long as the query says that it found work."""
        while await self.step(query, *args, **kwargs):
            pass

    async def close(self) -> None:
        await self._reader.close()
        if self._writer.connection:
            # If it fails, as it does while another process has the file open, it is left for the next close.
            with suppress(TalosError):
                await self.run(_vacuum_alone)
        await self._writer.close()


class _Worker:
    """A connection, and the one thread that touches it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.connection: sqlite3.Connection | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")

    async def run(self, query: Callable[[sqlite3.Connection], T]) -> T:
        def work() -> T:
            try:
                self.connection = self.connection or _open(self._path)
                return query(self.connection)
            except (sqlite3.Error, OSError) as error:
                raise TalosError(_explain(error, self._path)) from error
            except OverflowError as error:
                raise TalosError("That number is too large to be an id.") from error

        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def close(self) -> None:
        if self.connection:
            await self.run(sqlite3.Connection.close)
            self.connection = None
        self._thread.shutdown(wait=False)


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Takes the write lock at once, so that what is read inside still holds when it is written."""
    deadline = time.monotonic() + BUSY_SECONDS
    with connection:
        # SQLite's own wait backs off to 100 ms, and would keep missing the pauses in another process's long job.
        with patience(connection, 1):
            while not connection.in_transaction:
                try:
                    connection.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                        raise
        yield


@contextmanager
def patience(connection: sqlite3.Connection, milliseconds: int) -> Iterator[None]:
    """Waits only so long for another connection's lock."""
    connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
    try:
        yield
    finally:
        connection.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")


def vacuum(connection: sqlite3.Connection) -> None:
    """Write the file afresh if chats have been deleted. It holds the write lock for a time that grows with the file.

    secure_delete zeroes a deleted row, but not the copies that stayed in the slack of pages when the row moved.
    """
    if erased := connection.execute("SELECT chat FROM erased").fetchall():
        connection.execute("VACUUM")
        connection.executemany("DELETE FROM erased WHERE chat = ?", erased)


def _vacuum_alone(connection: sqlite3.Connection) -> None:
    if connection.execute("SELECT 1 FROM erased").fetchall():
        connection.executescript("PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE")
        vacuum(connection)


def _open(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    # Even to read, SQLite makes files beside the database, unless it is told that nothing can change.
    frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    address = f"{path.absolute().as_uri()}?immutable={frozen:d}"
    connection = sqlite3.connect(address, timeout=BUSY_SECONDS, isolation_level=None, uri=True)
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
    elif name.startswith("SQLITE_CONSTRAINT"):
        way_out = "Another talos may have deleted what this one was working on."
    else:
        way_out = "Check that its disk has room and its folder is writable, or set TALOS_HOME to another folder."
    return f"Could not use {path}: {error}. {way_out}"
