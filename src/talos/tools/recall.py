"""The `recall` tool: search this chat's originals, and open one."""

import re
import time
from collections.abc import Callable
from functools import partial
from sqlite3 import Connection

from talos.core.entries import Entry, Notice, Version
from talos.core.errors import ToolError
from talos.core.messages import Frozen, Message, Trace
from talos.core.tools import Action, Grant, Harmless, Output
from talos.store import chats, log, originals, search
from talos.store.database import Database
from talos.tools.arguments import parse, spec
from talos.tools.paging import listing, page

MATCHES = 8


class Arguments(Frozen, frozen=True):
    query: str = ""
    id: str | int = ""
    offset: int = 0


class Recall:
    spec = spec("recall", "Search this chat's earlier messages and full outputs, or open one by id.", Arguments)

    def __init__(self, db: Database, chat: Callable[[], int | None]) -> None:
        self._db = db
        self._chat = chat

    async def prepare(self, arguments: str) -> Action:
        given = parse(arguments, Arguments)
        query, id = given.query.strip(), str(given.id or "").strip()
        if not id and re.fullmatch("#[0-9]+", query):
            query, id = "", query
        if not id and not query:
            raise ToolError("Give a query to search for, or the id of a message to open.")
        entry, image = await self._find(id)
        if query:
            return Action(Harmless(), query, partial(self._search, query, entry))
        if not entry:
            raise ToolError(f"`{id[:40]}` is no id of this chat. Search with query to find one, such as 41 for #41.")
        return Action(Harmless(), f"#{entry}", partial(self._open, entry, image, given.offset))

    async def _find(self, id: str) -> tuple[int, int]:
        """The entry, 0 if none, and which of its images. Capped output is named by the start of its hash."""
        if found := re.fullmatch(r"#?([0-9]{1,7})(?:\.([1-9][0-9]?))?", id):
            return int(found[1]), int(found[2] or 1)
        if len(id) >= 8 and (entry := await self._db.read(originals.with_blob, self._chat() or 0, id)):
            return entry, 1
        return 0, 0

    async def _search(self, query: str, entry: int, grant: Grant) -> Output:
        chat = self._chat() or 0
        shown = time.monotonic()

        def progress(done: int, total: int) -> None:
            nonlocal shown
            if time.monotonic() - shown > 1:
                shown = time.monotonic()
                grant.progress(f"Indexing the chat: {done * 100 // total}%\n")

        await originals.catch_up(self._db, "log_index", chats.only(chat), progress)
        # Small models fill in every argument, so an id that leads nowhere does not hide the rest of the chat.
        lines = await self._db.read(_matches, chat, query, entry) if entry else []
        if not (lines := lines or await self._db.read(_matches, chat, query, 0)):
            return Output("Nothing in this chat matches. Try other words.", Trace("other", query, "no match"))
        text, outcome = listing(lines, "Open one with recall(id, offset).", grant.cap)
        return Output(text, Trace("other", query, outcome))

    async def _open(self, id: int, image: int, offset: int, grant: Grant) -> Output:
        return await self._db.read(_opened, self._chat() or 0, id, image, offset, grant.cap)


def _matches(connection: Connection, chat: int, query: str, only: int) -> list[str]:
    """The best passage of each entry, or the best passages of entry `only`."""
    scope = search.within(chat, only)
    hits = search.search(connection, "log_index", query, scope, MATCHES, per="passage" if only else "item")
    return [
        f"{_heading(connection, chat, entry)}{f', offset {hit.start}' if hit.start else ''}: {hit.snippet.text}"
        for hit in hits
        if (entry := log.get(connection, chat, hit.item))
    ]


def _opened(connection: Connection, chat: int, id: int, image: int, offset: int, cap: int) -> Output:
    entry = log.get(connection, chat, id)
    if entry is None or not isinstance(entry.payload, Message | Version | Notice):
        raise ToolError(f"#{id} is no message of this chat. Search with query to find an id.")
    heading, images = _heading(connection, chat, entry), []
    if isinstance(message := entry.payload, Message):
        images = [each for each in (*message.attachments, *(r.image for r in message.results)) if each and each.data]
    if image > max(len(images), 1):
        raise ToolError(f"#{id} has no image {image}. Open it with id {id}.")
    if image < len(images):
        heading += f' (image {image} of {len(images)}; the next is id "{id}.{image + 1}")'
    text, outcome = page(heading, originals.text(connection, chat, entry), offset, cap, f"recall(id={id}")
    return Output(text, Trace("other", f"#{id}", outcome), image=images[image - 1] if images and not offset else None)


def _heading(connection: Connection, chat: int, entry: Entry) -> str:
    match entry.payload:
        case Message(results=(result,)):
            who = f"result of {result.name} {' '.join(result.trace.subject.split())[:60]}".strip()
        case Message(role=role):
            who = role
        case Version(number=number):
            who = f"notes v{number}"
        case _:
            who = "notice"
    rewound = "" if log.descends(connection, chat, log.head(connection, chat), entry.id) else ", undone by the user"
    return f"#{entry.id} {who}, {time.strftime('%Y-%m-%d %H:%M', time.localtime(entry.at))}{rewound}"
