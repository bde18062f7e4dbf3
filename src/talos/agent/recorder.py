"""Recording what each action does to files, so that it can be shown and undone."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Literal, NamedTuple
from urllib.parse import unquote

from msgspec.structs import replace

from talos.core.checkpoints import Change, Checkpoint
from talos.core.entries import Entry
from talos.core.errors import TalosError
from talos.documents.files import Unreadable, remove_drafts
from talos.documents.text import decode
from talos.store import log
from talos.workspace import snapshots
from talos.workspace.checkpoints import Contents, is_kept
from talos.workspace.diffs import Diff, unified

if TYPE_CHECKING:
    from talos.agent.session import Session

MAX_DIFFED_BYTES = 2_000_000


class FileDiff(NamedTuple):
    path: str
    status: Literal["added", "changed", "deleted"]
    added: int
    removed: int
    diff: str


class Recorder:
    """Each action is recorded by itself, so what the user changes between two of them stays the user's."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._settled = False
        self._warned = False
        self._too_much = False

    @property
    def contents(self) -> Contents:
        return Contents(self._session.project.root, self._session.chat or 0)

    @asynccontextmanager
    async def file(self, path: Path) -> AsyncIterator[None]:
        """Around a write to one file, which is refused if its old content cannot be kept."""
        await self._settle_once()
        before = await asyncio.to_thread(self.contents.state, path, keep=True)
        # Logged first, or a kill right after the write would leave a change that no undo knows of.
        begun = Checkpoint(
            self._session.turn, changes=(Change(self.contents.name(path), before, before),), process=os.getpid()
        )
        await self._session.append(begun)
        try:
            yield
        except BaseException:
            await self._session.append(Checkpoint(begun.message))
            raise
        await self._close_file(begun, "tool")

    @asynccontextmanager
    async def command(self) -> AsyncIterator[list[Change]]:
        """Around a command. The list holds its changes afterwards."""
        await self._settle_once()
        session, tree = self._session, ""
        changes: list[Change] = []
        try:
            tree = "" if self._too_much else await asyncio.to_thread(snapshots.take, session.project)
        except (TalosError, OSError) as error:
            self._warn(error)
        at = time.time()
        await session.append(Checkpoint(session.turn, tree, by="command" if tree else "uncovered", process=os.getpid()))
        try:
            yield changes
        finally:
            if tree:
                changes += await self._close(session.turn, tree, at, "command")

    async def settle(self) -> None:
        """Closes the checkpoint of a write or a command during which talos was killed."""
        chat = self._session.chat
        last = await self._session.db.run(_last_checkpoint, chat) if chat else None
        if not (last and isinstance(begun := last.payload, Checkpoint) and begun.process) or _is_alive(begun.process):
            return
        if begun.tree:
            await self._close(begun.message, begun.tree, last.at, "unknown")
        elif begun.changes:
            await asyncio.to_thread(remove_drafts, self.contents.path(begun.changes[0].path).parent, begun.process)
            await self._close_file(begun, "unknown")

    async def _settle_once(self) -> None:
        if not self._settled:
            self._settled = True
            await self.settle()

    async def _close_file(self, begun: Checkpoint, by: Literal["tool", "unknown"]) -> None:
        contents, (change,) = self.contents, begun.changes
        after = await asyncio.to_thread(contents.state, contents.path(change.path), keep=True)
        changes = (replace(change, after=after),) * (after != change.before)
        await self._session.append(Checkpoint(begun.message, changes=changes, by=by))

    async def _close(self, message: int, tree: str, at: float, by: Literal["command", "unknown"]) -> tuple[Change, ...]:
        try:
            changes = await asyncio.to_thread(snapshots.changes_since, self._session.project, tree, at, self.contents)
            checkpoint = Checkpoint(message, changes=changes, by=by)
        except (TalosError, OSError) as error:
            self._warn(error)
            checkpoint = Checkpoint(message, by="uncovered")
        await self._session.append(checkpoint)
        return checkpoint.changes

    def _warn(self, error: Exception) -> None:
        self._too_much = isinstance(error, snapshots.TooMuch)
        if not self._warned:
            self._session.say(f"What commands change cannot be undone: {error}. Edits still can.", "warning")
        self._warned = True


def describe(contents: Contents, steps: Sequence[Change]) -> FileDiff:
    """One file's changes. There are several steps where the user changed it in between. It blocks."""
    name = unquote(steps[0].path)
    data = contents.read({state for step in steps for state in (step.before, step.after)})
    diffs = [_diff(name, step, data) for step in steps]
    return FileDiff(
        name,
        "deleted" if not steps[-1].after else "changed" if steps[0].before else "added",
        sum(each.added for each in diffs),
        sum(each.removed for each in diffs),
        "".join(each.text for each in diffs),
    )


def _diff(name: str, step: Change, data: dict[str, bytes]) -> Diff:
    states = (step.before, step.after)
    with suppress(Unreadable):
        if all(not state or (is_kept(state) and len(data[state]) <= MAX_DIFFED_BYTES) for state in states):
            diff = unified(name, *(decode(data[state], name) if state else None for state in states))
            if diff.added or diff.removed or not all(states):
                return diff
            return Diff(f"{name}: only its mode, encoding or line ends changed\n", 0, 0)
    return Diff(f"{name}: a binary or large file, not shown\n", 0, 0)


def _last_checkpoint(connection: Connection, chat: int) -> Entry | None:
    query = "SELECT max(id) FROM entries WHERE chat = ? AND kind = 'checkpoint'"
    return log.get(connection, chat, connection.execute(query, (chat,)).fetchone()[0] or 0)


def _is_alive(process: int) -> bool:
    with suppress(OSError):
        os.kill(process, 0)
        return True
    return False
