"""Showing and taking back what the agent did: to the files, to the chat, or to both."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from itertools import islice
from sqlite3 import Connection
from typing import TYPE_CHECKING, Literal, NamedTuple
from urllib.parse import unquote

from talos.agent.recorder import FileDiff, Recorder, describe
from talos.core.checkpoints import Change, Checkpoint
from talos.core.entries import Entry, Notice
from talos.core.errors import TalosError
from talos.core.messages import Message
from talos.store import log
from talos.store.locks import turn_lock
from talos.tools.wording import counted
from talos.workspace.restoring import Restoration, net_changes, plan_restoration, restore

if TYPE_CHECKING:
    from talos.agent.session import Session

MAX_POINTS = 1000
CAVEATS = {
    "command": "What commands did to ignored files, to git, outside the project or in the background stays.",
    "uncovered": "Some commands ran without a checkpoint, so all that they changed stays.",
}

OnConflict = Literal["stop", "keep", "overwrite"]
_Record = tuple[int, Checkpoint]


class Point(NamedTuple):
    """A message of the user's, to before which the chat can be rewound."""

    message: int
    text: str
    at: float
    files: int


class Preview(NamedTuple):
    message: int
    text: str
    files: tuple[str, ...]
    conflicts: tuple[str, ...]
    caveat: str


class Undone(NamedTuple):
    summary: str
    draft: str = ""


class Conflict(TalosError):
    """Going on would discard changes that the agent did not make."""

    def __init__(self, paths: tuple[str, ...]) -> None:
        super().__init__(f"Nothing was undone, since that would discard changes of your own in {_listed(paths)}.")
        self.paths = paths


class Undo:
    """An undo is one more checkpoint, so it can be taken back, and later undos take account of it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._recorder = Recorder(session)

    async def points(self) -> list[Point]:
        """Newest first."""
        changed = {(each.message, change.path) for _, each in await self._records() for change in _agents(each)}
        files = Counter(message for message, _ in changed)
        return [Point(entry.id, _text(entry), entry.at, files[entry.id]) for entry in await self._messages()]

    async def diff(self, since: int = 0) -> list[FileDiff]:
        """What the agent has changed since that message, less what was undone."""
        changes = net_changes(each for id, each in await self._records() if id > since)
        return await asyncio.to_thread(lambda: [describe(self._recorder.contents, steps) for steps in changes])

    async def preview(self, message: int | None = None) -> Preview:
        entry = await self._message(message)
        later = [each for id, each in await self._records() if id > entry.id]
        plan = await asyncio.to_thread(plan_restoration, self._recorder.contents, later)
        files = _names(change.path for change in plan.changes)
        return Preview(entry.id, _text(entry), files, _names(plan.conflicts), _caveat(later, plan))

    async def rewind(
        self, message: int | None = None, *, files: bool = True, chat: bool = True, conflicts: OnConflict = "stop"
    ) -> Undone:
        """To just before that message: by default the last one, or for files alone the last that changed any."""
        async with self._between_turns():
            records, head = await self._records(), self._session.head
            entry = await self._message(message if message or chat else _last_standing(records))
            later = [each for id, each in records if id > entry.id]
            record = Checkpoint(entry.id, by="undo", head=head if chat else 0)
            restored, said = await self._restore(later if files else [], record, conflicts)
            if chat:
                await self._session.rewind(entry.parent)
                said.append(f"The chat is back to before “{' '.join(_text(entry).split())[:60]}”.")
            if not chat:
                await self._tell("The user undid your changes to", restored)
            elif standing := net_changes(each for id, each in await self._records() if id > entry.id):
                await self._tell(
                    "The user rewound the chat but kept later changes to", _names(s[0].path for s in standing)
                )
            return Undone(" ".join([*said, "Redo takes this back."]), _text(entry) if chat else "")

    async def redo(self, *, conflicts: OnConflict = "stop") -> Undone:
        """Takes back the last undo that still stands."""
        async with self._between_turns():
            standing = _standing_undos(await self._records())
            if not standing:
                raise TalosError("There is no undo to take back.")
            id, undo = standing[-1]
            moved_on = any(entry.id > id for entry in await self._messages(1))
            restored, said = await self._restore([undo], Checkpoint(undo.message, by="redo"), conflicts)
            if undo.head and not moved_on:
                await self._session.rewind(undo.head)
                return Undone(" ".join([*said, "The chat is as it was before the undo."]))
            await self._tell("The user took back an undo, which changed", restored)
            return Undone(" ".join(said + ["The chat has gone on since, so it stays as it is."] * bool(undo.head)))

    async def _restore(
        self, checkpoints: list[Checkpoint], record: Checkpoint, conflicts: OnConflict
    ) -> tuple[tuple[str, ...], list[str]]:
        """Reverses the checkpoints. Returns the files restored, and sentences for the user."""
        contents = self._recorder.contents
        plan = await asyncio.to_thread(plan_restoration, contents, checkpoints)
        if plan.conflicts and conflicts == "stop":
            raise Conflict(_names(plan.conflicts))
        kept = plan.conflicts if conflicts == "keep" else ()
        changes = tuple(change for change in plan.changes if change.path not in kept)
        if not changes and not record.head and record.by == "undo" and not kept:
            raise TalosError(f"There are no changes to files to undo. {_caveat(checkpoints, plan)}".strip())
        # Logged first, so that after a crash midway a redo still finds every file's content.
        await self._session.append(Checkpoint(record.message, changes=changes, by=record.by, head=record.head))
        failures = await asyncio.to_thread(restore, contents, changes)
        restored = _names(change.path for change in changes if change.path not in failures)
        said = [f"Restored {_listed(restored)}." if restored else "No file was changed.", *failures.values()]
        said += [f"Left {_listed(_names(kept))} as it was."] * bool(kept)
        return restored, list(filter(None, [*said, _caveat(checkpoints, plan)]))

    async def _tell(self, what: str, paths: Sequence[str]) -> None:
        if paths:
            await self._session.append(Notice("files", f"{what} {_listed(paths, 20)}."))

    @asynccontextmanager
    async def _between_turns(self) -> AsyncIterator[None]:
        session, busy = self._session, "The agent is at work on this chat. Wait for it, or interrupt it first."
        async with session.undoing:
            with turn_lock(session.db.path, session.chat or 0, busy):
                await session.ledger.catch_up()
                yield

    async def _records(self) -> list[_Record]:
        """Rewound ones too: the files have one history, however the chat branches."""
        session = self._session
        await self._recorder.settle()
        entries = await session.db.run(log.of_kind, session.chat, "checkpoint") if session.chat else []
        records = [(entry.id, entry.payload) for entry in entries if isinstance(entry.payload, Checkpoint)]
        # One that opens a write names its file, and has changed nothing.
        return [(id, each) for id, each in records if not (each.process and each.changes)]

    async def _messages(self, limit: int = MAX_POINTS, last: int | None = None) -> list[Entry]:
        """The user's that stand, from entry `last` back."""
        chat, head = self._session.chat, self._session.head
        return await self._session.db.run(_user_messages, chat, head, last or head, limit) if chat else []

    async def _message(self, id: int | None) -> Entry:
        entry = next(iter(await self._messages(1, id)), None)
        if not entry or id not in (None, entry.id):
            raise TalosError(f"Message {id} is none of yours in this chat." if id else "There is nothing to undo.")
        return entry


def _user_messages(connection: Connection, chat: int, head: int, last: int, limit: int) -> list[Entry]:
    query = "SELECT id FROM entries WHERE chat = ? AND kind = 'user' AND id <= ? ORDER BY id DESC"
    ids = (
        id for (id,) in connection.execute(query, (chat, last)).fetchall() if log.descends(connection, chat, head, id)
    )
    return [entry for id in islice(ids, limit) if (entry := log.get(connection, chat, id))]


def _standing_undos(records: list[_Record]) -> list[_Record]:
    undos: list[_Record] = []
    for id, checkpoint in records:
        if checkpoint.by == "undo":
            undos.append((id, checkpoint))
        elif checkpoint.by == "redo" and undos:
            undos.pop()
    return undos


def _last_standing(records: list[_Record]) -> int | None:
    """The last message whose changes have not been undone."""
    undone = [range(undo.message, id) for id, undo in _standing_undos(records)]
    for id, checkpoint in reversed(records):
        if _agents(checkpoint) and not any(id in span for span in undone):
            return checkpoint.message
    raise TalosError("There are no changes to files to undo.")


def _agents(checkpoint: Checkpoint) -> Sequence[Change]:
    return () if checkpoint.by in ("undo", "redo") else checkpoint.changes


def _caveat(checkpoints: list[Checkpoint], plan: Restoration) -> str:
    ran = [text for by, text in CAVEATS.items() if any(each.by == by for each in checkpoints)]
    return " ".join(ran + [f"Too large for a checkpoint: {_listed(_names(plan.unkept))}."] * bool(plan.unkept))


def _text(entry: Entry) -> str:
    return entry.payload.text if isinstance(entry.payload, Message) else ""


def _names(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(unquote, paths))


def _listed(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + f" and {counted(len(names) - most, 'more file')}" * (len(names) > most)
