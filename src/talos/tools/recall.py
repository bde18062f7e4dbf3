"""The `recall` tool: search the originals of this chat and of those that handed off to it, and open one."""

import re
import time
from collections.abc import Callable
from functools import partial
from itertools import zip_longest
from sqlite3 import Connection
from typing import Literal, NamedTuple

from talos.core.entries import Entry, Notice, Version
from talos.core.errors import ToolError
from talos.core.messages import Frozen, Message, Trace
from talos.core.tools import Action, Grant, Harmless, Output
from talos.store import chats, log, originals, search
from talos.store.database import Database
from talos.tools.arguments import parse, spec
from talos.tools.paging import listing, page

MATCHES = 8
_ID = re.compile(r"#?(?:([0-9]{1,7}):)?([0-9]{1,7})(?:\.([1-9][0-9]?))?")
"""An earlier chat, the entry, and one of its images."""


class Arguments(Frozen, frozen=True):
    query: str = ""
    id: str | int = ""
    offset: int = 0


class _Place(NamedTuple):
    chat: int
    entry: int
    earlier: bool = False
    """It is in a chat that handed off to this one."""

    @property
    def id(self) -> str:
        return f"{self.chat}:{self.entry}" if self.earlier else str(self.entry)


class Recall:
    spec = spec("recall", "Search this chat's earlier messages and full outputs, or open one by id.", Arguments)

    def __init__(self, db: Database, chat: Callable[[], int | None]) -> None:
        self._db = db
        self._chat = chat

    async def prepare(self, arguments: str) -> Action:
        given = parse(arguments, Arguments)
        query, id = given.query.strip(), str(given.id or "").strip()
        if not id and re.fullmatch("#[0-9:]+", query):
            query, id = "", query
        if not id and not query:
            raise ToolError("Give a query to search for, or the id of a message to open.")
        place, image = await self._db.read(_find, self._chat() or 0, id)
        if query:
            return Action(Harmless(), query, partial(self._search, query, place))
        if not place:
            raise ToolError(f"`{id[:40]}` is no id of this chat. Search with query to find one, such as 41 for #41.")
        return Action(
            Harmless(), f"#{place.id}", lambda grant: self._db.read(_opened, place, image, given.offset, grant.cap)
        )

    async def _search(self, query: str, place: _Place | None, grant: Grant) -> Output:
        chat = self._chat() or 0
        shown = time.monotonic()

        def progress(done: int, total: int) -> None:
            nonlocal shown
            if time.monotonic() - shown > 1:
                shown = time.monotonic()
                grant.progress(f"Indexing the chat: {done * 100 // total}%\n")

        earlier = await self._db.read(chats.origins, chat)
        await originals.catch_up(self._db, "log_index", chats.only(chat, *earlier), progress)
        lines = []
        if place:
            lines = await self._db.read(_matches, chat, query, search.within(place.chat, place.entry), "passage")
        # Small models fill in every argument, so an id that leads nowhere does not hide the rest of the chat.
        if not lines:
            own = await self._db.read(_matches, chat, query, search.within(chat), "item")
            older = await self._db.read(_matches, chat, query, chats.only(*earlier), "item") if earlier else []
            lines = [line for pair in zip_longest(own, older) for line in pair if line][:MATCHES]
        if not lines:
            return Output("Nothing in this chat matches. Try other words.", Trace("other", query, "no match"))
        text, outcome = listing(lines, "Open one with recall(id, offset).", grant.cap)
        return Output(text, Trace("other", query, outcome))


def _find(connection: Connection, chat: int, id: str) -> tuple[_Place | None, int]:
    """The entry, and which of its images. Capped output is named by the start of its hash."""
    reach = [chat, *chats.origins(connection, chat)]
    if found := _ID.fullmatch(id):
        owner, entry = int(found[1] or chat), int(found[2])
        return _Place(owner, entry, owner != chat) if entry and owner in reach else None, int(found[3] or 1)
    for owner in reach if len(id) >= 8 else ():
        if holder := originals.with_blob(connection, owner, id):
            return _Place(owner, holder, owner != chat), 1
    return None, 1


def _matches(
    connection: Connection, chat: int, query: str, scope: range | search.Among, per: Literal["item", "passage"]
) -> list[str]:
    return [
        f"{_heading(connection, _Place(hit.owner, hit.item, hit.owner != chat), entry)}"
        f"{f', offset {hit.start}' if hit.start else ''}: {hit.snippet.text}"
        for hit in search.search(connection, "log_index", query, scope, MATCHES, per=per)
        if (entry := log.get(connection, hit.owner, hit.item))
    ]


def _opened(connection: Connection, place: _Place, image: int, offset: int, cap: int) -> Output:
    id, entry = place.id, log.get(connection, place.chat, place.entry)
    if entry is None or not isinstance(entry.payload, Message | Version | Notice):
        raise ToolError(f"#{id} is no message of this chat. Search with query to find an id.")
    heading, images = _heading(connection, place, entry), []
    if isinstance(message := entry.payload, Message):
        images = [each for each in (*message.attachments, *(r.image for r in message.results)) if each and each.data]
    if image > max(len(images), 1):
        raise ToolError(f"#{id} has no image {image}. Open it with id {id}.")
    if image < len(images):
        heading += f' (image {image} of {len(images)}; the next is id "{id}.{image + 1}")'
    opener = f'recall(id="{id}"' if place.earlier else f"recall(id={id}"
    text, outcome = page(heading, originals.text(connection, place.chat, entry), offset, cap, opener)
    return Output(text, Trace("other", f"#{id}", outcome), image=images[image - 1] if images and not offset else None)


def _heading(connection: Connection, place: _Place, entry: Entry) -> str:
    match entry.payload:
        case Message(results=(result,)):
            who = f"result of {result.name} {' '.join(result.trace.subject.split())[:60]}".strip()
        case Message(role=role):
            who = role
        case Version(number=number):
            who = f"notes v{number}"
        case _:
            who = "notice"
    stands = log.descends(connection, place.chat, log.head(connection, place.chat), entry.id)
    rewound = "" if stands else ", undone by the user"
    return f"#{place.id} {who}, {time.strftime('%Y-%m-%d %H:%M', time.localtime(entry.at))}{rewound}"
