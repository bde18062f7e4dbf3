"""A chat's log as far as the context needs it, kept in step with the store and with other processes."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any, TypeVar

from msgspec.structs import replace

from talos.context.assemble import Prompt, assemble
from talos.core.entries import Entry, Payload, Preamble, Rewrite
from talos.core.measure import Spending
from talos.core.messages import Message, Receipt
from talos.store import log, receipts
from talos.store.database import Database

T = TypeVar("T")

_BLANK = Entry(0, 0, 0, Rewrite("start", Preamble()))


def rewritten(prompt: Prompt, **changes: Any) -> Rewrite:
    """The rewrite that follows this prompt's, with the facts that were added since."""
    return replace(prompt.rewrite, **({"facts": prompt.facts} | changes))


async def to_the_end(work: Coroutine[Any, Any, T]) -> T:
    """A cancel, however often it comes, takes effect only once the work has ended."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        ended = asyncio.gather(task, return_exceptions=True)
        while not ended.done():
            with suppress(asyncio.CancelledError):
                await asyncio.shield(ended)
        raise


class Ledger:
    """Looking at a chat writes nothing: a rewrite that is only proposed is stored with the next entry."""

    def __init__(self, db: Database, root: Path, on_entries: Callable[[Sequence[Entry]], None]) -> None:
        self.chat: int | None = None
        self.head = 0
        self.versions = 0
        self.spending = Spending()
        self.stored = self.prompt = assemble([_BLANK])
        """`prompt` is `stored` with the proposed rewrite."""
        self._db, self._root, self._on_entries = db, root, on_entries
        self._entries = [_BLANK]
        self._proposal: dict[str, Any] = {}
        self._lock = asyncio.Lock()

    async def open(self, chat: int) -> None:
        self.chat = chat
        await self._reload()

    async def create(self) -> int:
        """The chat's id. A new chat is not stored until it is needed."""
        async with self._lock:
            self.chat = self.chat or await self._db.run(log.create_chat, self._root)
            return self.chat

    @property
    def proposed(self) -> bool:
        return bool(self._proposal)

    def propose(self, **changes: Any) -> None:
        """Takes the place of any earlier proposal; without changes, withdraws it."""
        self._proposal = changes
        self._assemble()

    async def append(self, make: Callable[[Prompt], Sequence[Payload]], parent: int | None = None) -> list[Entry]:
        """Stores what `make` derives from the latest prompt, even if the caller is cancelled meanwhile."""
        return await to_the_end(self._append(make, parent))

    def assemble_with(self, *payloads: Payload) -> Prompt:
        """The prompt as it would be if those were stored."""
        more = (Entry(id, id - 1, time.time(), payload) for id, payload in enumerate(payloads, self.head + 1))
        return assemble([*self._entries, *more])

    async def catch_up(self) -> None:
        """Take in what another process has added to this chat."""
        async with self._lock:
            if self.chat and await self._db.run(log.head, self.chat) != self.head:
                await self._take_in(self.chat)

    async def record(self, receipt: Receipt) -> None:
        """For a request whose reply is not a message of the chat."""
        await self._db.run(receipts.add, self.chat, receipt)
        self.spending = self.spending.plus(receipt)

    async def _append(self, make: Callable[[Prompt], Sequence[Payload]], parent: int | None) -> list[Entry]:
        chat = await self.create()
        async with self._lock:
            while True:
                proposal, payloads = self._proposal, list(make(self.prompt))
                supersedes = any(isinstance(payload, Rewrite) for payload in payloads)
                lead = [self.prompt.rewrite] if proposal and not supersedes else []
                entries = await self._db.run(log.append, chat, [*lead, *payloads], self.head, parent)
                if entries is not None:
                    break
                await self._take_in(chat)
            if self._proposal is proposal:
                self._proposal = {}
            if supersedes:
                await self._reload()
            else:
                self._extend(entries)
            self._on_entries(entries)
            return entries[len(lead) :]

    def _extend(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            self.head = entry.id
            if isinstance(entry.payload, Message) and entry.payload.receipt:
                self.spending = self.spending.plus(entry.payload.receipt)
        self._entries += entries
        self._assemble()

    async def _take_in(self, chat: int) -> None:
        seen = self.head
        await self._reload()
        self._on_entries([entry for entry in await self._db.run(log.since, chat, seen) if entry.id <= self.head])

    async def _reload(self) -> None:
        self.head, entries, self.versions, self.spending = await self._db.run(_load, self.chat or 0)
        self._entries = [_BLANK, *entries]
        self._assemble()

    def _assemble(self) -> None:
        self.stored = self.prompt = assemble(self._entries)
        if self._proposal:
            self.prompt = self.assemble_with(rewritten(self.stored, **self._proposal))


def _load(connection: Connection, chat: int) -> tuple[int, list[Entry], int, Spending]:
    head = log.head(connection, chat)
    entries = log.in_context(connection, chat, head)
    return head, entries, log.count_versions(connection, chat), receipts.spending(connection, chat)
