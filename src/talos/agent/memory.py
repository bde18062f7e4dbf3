"""What a user does with the memory: read, write and remove entries, and have them groomed."""

import asyncio
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec.structs import replace

from talos.agent import grooming
from talos.core.errors import TalosError
from talos.store import groomings, memory
from talos.store.groomings import Grooming
from talos.store.memory import Remembered

if TYPE_CHECKING:
    from talos.agent.session import Session


class Memory:
    """This project's entries, and the user's, which are `shared` by all projects."""

    def __init__(self, session: "Session") -> None:
        self._session = session
        self._db = session.db
        self._root = session.project.root
        self._grooming = asyncio.Lock()

    async def list(self, limit: int | None = None) -> Sequence[Remembered]:
        """Newest first."""
        return await self._db.read(memory.listed, self._root, limit)

    async def search(self, query: str, limit: int = 20) -> Sequence[Remembered]:
        return await self._db.read(memory.find, self._root, query, limit)

    async def get(self, which: int | str) -> Remembered:
        """By id or by name."""
        return await self._db.run(memory.get, self._root, which)

    async def add(self, text: str, name: str = "", shared: bool = False) -> Remembered:
        return await self._db.step(memory.put, memory.shelf(self._root, shared), text, name)

    async def edit(self, which: int | str, text: str, name: str | None = None) -> Remembered:
        old = await self.get(which)
        return await self._db.step(memory.put, memory.shelf(self._root, old.shared), text, name or old.name, old.id)

    async def remove(self, which: int | str) -> Remembered:
        old = await self.get(which)
        await self._db.step(memory.remove, old.id)
        return old

    async def groom(self, progress: Callable[[int, int], None] = lambda done, total: None) -> Grooming:
        """Have the summary model merge and prune entries. The changes apply at once, and can be undone."""
        if self._grooming.locked():
            raise TalosError("The memory is being groomed already.")
        async with self._grooming:
            room = min(grooming.MAX_CHARACTERS, self._session.budget.usable)
            batches = await grooming.batches(self._db, self._root, room)
            if not batches:
                raise TalosError("There are no memories to groom.")
            prompt = await asyncio.to_thread(grooming.PROMPT.read_text, "utf-8")
            done = Grooming(time.time(), ())
            for number, batch in enumerate(batches):
                progress(number, len(batches))
                try:
                    answer = await self._session.consult("memory", prompt, grooming.request(batch))
                    changes = grooming.changes(answer, batch)
                except TalosError as error:
                    if not done.changes:
                        raise
                    return replace(done, warning=f"It stopped early. {error}")
                done = await self._db.step(groomings.apply, self._root, done, [each.id for each in batch], changes)
            full = len(batches) == grooming.MAX_REQUESTS
            unread = await self._db.read(groomings.unread, self._root, done) if full else 0
            return replace(done, warning=f"{unread:,} entries wait for the next grooming." if unread else "")

    async def last_grooming(self) -> Grooming | None:
        """The last that changed something and has not been undone."""
        return await self._db.read(groomings.last, self._root)

    async def undo_grooming(self) -> Grooming:
        if self._grooming.locked():
            raise TalosError("The memory is being groomed. Wait for that to end, or cancel it.")
        return await self._db.step(groomings.undo, self._root)

    async def keep_groomed(self) -> None:
        """Groom whenever `groom_schedule` says so, and at once if a time has been missed. It sleeps in between."""
        while schedule := self._session.settings.groom_schedule:
            due = await asyncio.to_thread(
                _next_time, schedule, await self._db.run(groomings.last_scheduled, self._root)
            )
            await asyncio.sleep(due - time.time())
            if schedule == self._session.settings.groom_schedule and await self._db.step(
                groomings.claim, self._root, due
            ):
                await self._groom_unattended()

    async def _groom_unattended(self) -> None:
        if self._grooming.locked() or not await self.list(1):
            return
        try:
            done = await self.groom()
        except TalosError as error:
            self._session.say(f"The scheduled grooming of the memory failed. {error}", "warning")
        else:
            if done.changes:
                self._session.say(f"{done.summary} /memory shows the changes and can undo them. {done.warning}".strip())


def _next_time(schedule: str, after: float) -> float:
    """In local time, as cron reads it."""
    from cronsim import CronSim, CronSimError

    try:
        times = (each.timestamp() for each in CronSim(schedule, datetime.fromtimestamp(after)))
        # In the hour that is repeated when clocks go back, a later local time can be an earlier moment.
        return next(each for each in times if each > after)
    except (CronSimError, StopIteration) as error:
        raise TalosError(
            f'groom_schedule "{schedule}" is no cron expression ({str(error).lower() or "it is never due"}). '
            'Write five fields, such as "0 9 * * mon".'
        ) from None
