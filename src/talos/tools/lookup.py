"""The `lookup` tool: search the Library, memory and the summaries of earlier chats, and open what it finds."""

import re
import time
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from sqlite3 import Connection

from talos.core.entries import Version
from talos.core.errors import TalosError, ToolError
from talos.core.messages import Frozen, Trace
from talos.core.tools import Action, Grant, Harmless, Output
from talos.store import chats, library, log, memory, originals, search
from talos.store.database import Database
from talos.tools.arguments import parse, spec
from talos.tools.paging import listing, page

MATCHES = 5
"""Of each kind."""
SHORT = 400
"""A memory up to this length is given whole, which saves a call to open it."""
ID = re.compile(r"([dmc])([0-9]{1,9})(?:\.([0-9]{1,9}))?")
"""A document and its page, a memory, or a chat and the entry of its summary."""


class Arguments(Frozen, frozen=True):
    query: str = ""
    id: str = ""
    offset: int = 0


class Lookup:
    spec = spec("lookup", "Search the user's Library, memories and past chats, or open a match by id.", Arguments)

    def __init__(self, db: Database, root: Path) -> None:
        self._db = db
        self._root = root
        self._chats = chats.among(root)

    async def prepare(self, arguments: str) -> Action:
        given = parse(arguments, Arguments)
        id, query = given.id.strip(), given.query.strip()
        # Small models fill in every argument, so beside a query an id counts only if it has the form of one.
        if id and (not query or ID.fullmatch(id)):
            return Action(Harmless(), id, partial(self._open, id, given.offset))
        if query:
            return Action(Harmless(), query, partial(self._search, query))
        raise ToolError("Give a query to search for, or the id of a match to open.")

    async def _search(self, query: str, grant: Grant) -> Output:
        await originals.catch_up(self._db, "summary_index", self._chats)
        lines = await self._db.read(self._matches, query)
        if not lines:
            return Output("No document, memory or past chat matches.", Trace("other", query, "no match"))
        text, outcome = listing(lines, "Open one with lookup(id, offset).", grant.cap)
        return Output(text, Trace("other", query, outcome))

    def _matches(self, connection: Connection, query: str) -> list[str]:
        """The three kinds take turns, since their scores do not compare and a small cap must leave room for each."""
        memories = [
            f"m{each.id} {_memory_heading(each)}: "
            + (each.snippet.text if each.snippet and len(each.text) > SHORT else each.text)
            for each in memory.find(connection, self._root, query, MATCHES)
        ]
        passages = [
            f"d{each.document.id}.{each.page} {_page_heading(each.document, each.page)}"
            f"{f', offset {each.start}' if each.start else ''}: {each.snippet.text}"
            for each in library.find(connection, self._root, query, MATCHES)
        ]
        summaries = [
            f"c{hit.owner}.{hit.item} {self._summary(connection, hit.owner, hit.item)[0]}"
            f"{f', offset {hit.start}' if hit.start else ''}: {hit.snippet.text}"
            for hit in search.search(connection, "summary_index", query, self._chats, MATCHES, per="owner")
        ]
        return list(filter(None, chain(*zip_longest(memories, passages, summaries))))

    async def _open(self, id: str, offset: int, grant: Grant) -> Output:
        try:
            heading, whole = await self._db.read(self._original, id)
        except TalosError as error:
            raise ToolError(str(error)) from error
        text, outcome = page(f"{id} {heading}", whole, offset, grant.cap, f'lookup(id="{id}"')
        return Output(text, Trace("other", heading, outcome))

    def _original(self, connection: Connection, id: str) -> tuple[str, str]:
        """A heading and the text."""
        found = ID.fullmatch(id)
        if not found:
            named = memory.get(connection, self._root, id)
            return _memory_heading(named), named.text
        number, part = int(found[2]), int(found[3] or 1)
        if found[1] == "m":
            entry = memory.get(connection, self._root, number)
            return _memory_heading(entry), entry.text
        if found[1] == "d":
            document = library.get(connection, self._root, number)
            following = f' (next: "d{number}.{part + 1}")' if part < document.pages else ""
            return _page_heading(document, part) + following, library.page(connection, document, part)
        return self._summary(connection, number, part)

    def _summary(self, connection: Connection, chat: int, id: int) -> tuple[str, str]:
        query = f"SELECT title FROM chats WHERE id = ? AND {self._chats.condition}"
        row = connection.execute(query, (chat, *self._chats.values)).fetchone()
        entry = log.get(connection, chat, id) if row else None
        if entry is None or not isinstance(entry.payload, Version):
            raise ToolError(f"c{chat}.{id} is no summary of this project's chats. Search with query to find an id.")
        return f'notes of the chat "{row[0]}", {_day(entry.at)}', entry.payload.summary


def _memory_heading(entry: memory.Remembered) -> str:
    return f'{"user" if entry.shared else "project"} memory "{entry.name}", {_day(entry.updated)}'


def _page_heading(document: library.Document, number: int) -> str:
    return f"{document.name}, page {number} of {document.pages}"


def _day(at: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(at))
