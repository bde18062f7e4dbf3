"""What a user does with stored chats: find, preview, rename, fork, move, export and delete them."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, TextIO

from talos.agent.export import Format, exported
from talos.core.entries import Entry
from talos.core.errors import TalosError
from talos.documents.files import cause, path_in
from talos.store import chats, erasure, forks, originals
from talos.store.chats import ChatInfo
from talos.workspace import checkpoints

if TYPE_CHECKING:
    from talos.agent.session import Session

_SUFFIXES: dict[Format, str] = {"markdown": ".md", "jsonl": ".jsonl"}


class Chats:
    """This project's chats or, with `everywhere`, every project's. An id reaches a chat of any project."""

    def __init__(self, session: "Session") -> None:
        self._session = session
        self._db = session.db
        self._root = session.project.root

    async def list(self, everywhere: bool = False, limit: int = 200, offset: int = 0) -> Sequence[ChatInfo]:
        """Newest first."""
        return await self._db.read(chats.listed, None if everywhere else self._root, limit, offset)

    async def index(
        self, everywhere: bool = False, progress: Callable[[int, int], None] = lambda done, total: None
    ) -> None:
        """Make all that has been said since the last call searchable. What is done stays done if this is cancelled."""
        await originals.catch_up(self._db, "log_index", chats.among(None if everywhere else self._root), progress)

    async def search(self, query: str, everywhere: bool = False, limit: int = 50) -> Sequence[ChatInfo]:
        """In titles, and in the text as far as `index` has got."""
        return await self._db.read(chats.find, None if everywhere else self._root, query, limit)

    async def get(self, id: int) -> ChatInfo:
        return await self._db.run(chats.get, id)

    async def preview(self, id: int, entry: int = 0) -> Sequence[Entry]:
        """The last few messages, or those that lead up to `entry`; oldest first."""
        return await self._db.read(chats.preview, id, entry)

    async def sent(self, limit: int = 500) -> Sequence[str]:
        """The user's messages in this project, newest first, without repeats."""
        return await self._db.read(chats.sent, self._root, limit)

    async def rename(self, id: int, title: str) -> None:
        await self._db.step(chats.rename, id, title)

    async def fork(self, id: int, at: int | None = None) -> int:
        """Copy a chat, up to entry `at`, into this project. Returns the copy's id."""
        copy = await forks.fork(self._db, id, at, self._root)
        await asyncio.to_thread(checkpoints.share, id, copy)
        return copy

    async def move(self, id: int) -> None:
        """Bring a chat into this project."""
        await self._db.step(chats.move, id, self._root)

    async def strays(self) -> Sequence[Path]:
        """Project folders that are gone, and still have chats, memories or documents."""
        return await self._db.read(chats.strays)

    async def adopt(self, old: Path) -> int:
        """Give this project the chats, memories and documents of the folder where it used to be. Returns how many."""
        old = Path(await asyncio.to_thread(os.path.realpath, self._session.project.cwd / old))
        if old == self._root:
            raise TalosError(f"{old} is this project. Name the folder where it used to be.")
        if moved := await self._db.step(chats.adopt, old, self._root):
            return moved
        raise TalosError(f"Nothing is stored for {old}. `talos chats list --all` shows each chat's folder.")

    async def delete(self, *ids: int) -> str:
        """Remove chats and their text for good. Returns a warning for the user, or ""."""
        if self._session.chat in ids:
            raise TalosError(f"Chat {self._session.chat} is open. Start a new chat, and delete it from there.")
        for chat in [await self.get(id) for id in dict.fromkeys(ids)]:
            await asyncio.to_thread(checkpoints.forget, chat.project, chat.id)
            await self._db.step(erasure.hide, chat.id)
        return await self.finish_deletions()

    async def finish_deletions(self) -> str:
        """Also completes a deletion that a crash cut short."""
        if await erasure.erase_hidden(self._db):
            return ""
        return f"Another program is reading the store, so some text stays in {self._db.path}-wal until that closes."

    async def exported(self, id: int, format: Format = "markdown") -> AsyncIterator[str]:
        """The export, in pieces that end in a newline."""
        pieces = await self._db.read(exported, id, format)
        while text := await self._db.read(_some, pieces):
            yield text

    async def export(self, id: int, path: Path | None = None, format: Format | None = None) -> Path:
        """Write a new file, which only the user can read. Its suffix sets the format unless that is given."""
        await self.get(id)
        format = format or ("jsonl" if path and path.suffix.lower() in (".jsonl", ".json") else "markdown")
        path = path_in(self._session.project.cwd, path or "")
        try:
            file = await asyncio.to_thread(_create, path, f"talos-chat-{id}", _SUFFIXES[format])
            try:
                with file:
                    async for text in self.exported(id, format):
                        await asyncio.to_thread(file.write, text)
            except BaseException:
                Path(file.name).unlink(missing_ok=True)
                raise
        except (OSError, ValueError) as error:
            raise TalosError(f"{path} cannot be written: {cause(error)}. Choose another path.") from error
        return Path(file.name)


def _some(_: Connection, pieces: Iterator[str]) -> str:
    return "".join(islice(pieces, 50))


def _create(path: Path, stem: str, suffix: str) -> TextIO:
    """In a folder, under a name that is free."""
    if path.is_dir():
        names = (path / f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
        path = next(each for each in names if not os.path.lexists(each))
    return open(path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600))
