"""Starting, queueing and ending turns. One runs at a time, across all the processes that have the chat open."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from talos.agent.calls import Calls
from talos.agent.compaction import Compaction
from talos.agent.ledger import to_the_end
from talos.agent.session import Session, explain
from talos.agent.turn import Limits, Turn
from talos.core.errors import TalosError
from talos.core.events import QueueChanged, TurnEnded, TurnStarted
from talos.core.messages import Message
from talos.store.locks import turn_lock


class Turns:
    def __init__(self, session: Session, calls: Calls, compaction: Compaction, limits: Limits) -> None:
        self.task: asyncio.Task[TurnEnded] | None = None
        """The running turn."""
        self.queue: list[Message] = []
        self.closed = False
        self._session, self._calls, self._compaction, self._limits = session, calls, compaction, limits
        self._cancelled = False
        self._looking: asyncio.Task[None] | None = None

    async def send(self, message: Message | None) -> asyncio.Task[TurnEnded]:
        """Returns the turn once the message is stored, or queued for it. None asks again with what is stored."""
        while self.task and self._cancelled:
            await asyncio.wait([self.task])  # it takes no further step, so it would leave the message in the queue
        self.check_open()
        if self.task:
            if message:
                self._set_queue([*self.queue, message])
            return self.task
        task, stored = self._start(message)
        either: list[asyncio.Future[Any]] = [task, stored]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not stored.done():
            raise TalosError(task.result().error or "Interrupted before the message was sent.")
        return task

    def check_open(self) -> None:
        if self.closed:
            raise TalosError("This chat is closed. Open it again with Chat.open(resume=ID).")

    def take_back(self) -> list[Message]:
        taken = self.queue.copy()
        self._set_queue([])
        return taken

    def cancel(self) -> None:
        # A second cancel would interrupt the storing of what the first one ended.
        if self.task and not self._cancelled:
            self._cancelled = True
            asyncio.get_running_loop().call_soon(self.task.cancel)

    def expect(self) -> None:
        """A message is being typed: look at the project now, so that sending it need not wait."""
        if not self._looking or self._looking.done():
            self._looking = self._session.spawn(self._look())

    def _start(self, message: Message | None) -> tuple[asyncio.Task[TurnEnded], asyncio.Future[None]]:
        stored: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._cancelled = False
        self.task = asyncio.ensure_future(self._run(message, stored))
        return self.task, stored

    async def _run(self, message: Message | None, stored: asyncio.Future[None]) -> TurnEnded:
        session = self._session
        try:
            with ExitStack() as held:
                held.enter_context(session.summariser.slot.held())
                await self._open(message, held, stored)
                session.emit(TurnStarted())
                turn = Turn(session, self._calls, self._compaction, self._store_queue, self._limits)
                ended = TurnEnded("done", await turn.run())
        except asyncio.CancelledError:
            ended = TurnEnded("interrupted")
        except Exception as error:
            ended = TurnEnded("failed", error=explain(error))
        self.task = None
        if stored.done():
            self._calls.end_turn()
            if self.queue and ended.outcome == "done" and not self._cancelled:
                self._start(None)
            elif session.interactive:
                self.expect()
            session.emit(ended)
        elif not message and ended.error:
            session.say(ended.error, "error")
        return ended

    async def _open(self, message: Message | None, held: ExitStack, stored: asyncio.Future[None]) -> None:
        session = self._session
        if not session.interactive and session.turn:
            await self._look()
        busy = "Another talos is at work on this chat. Wait for it, or start a new chat."
        async with session.undoing:
            held.enter_context(turn_lock(session.db.path, await session.ledger.create(), busy))
        await session.briefing.check()

        def opened() -> None:
            newest = next((p.id for p in reversed(session.prompt.history) if p.message.role == "user" and p.id), 0)
            session.turn = newest or session.turn
            stored.set_result(None)

        await self._store_queue(message, opened)

    async def _store_queue(self, message: Message | None = None, then: Callable[[], None] = lambda: None) -> None:
        """Stores the queue and `message` as one, since strict templates want turns taken.

        Whenever a cancel or a take-back comes, each message is either in the log or with the user, never both.
        """
        queued = self.take_back() if self.queue else []
        parts = tuple(part for each in (*queued, *filter(None, [message])) for part in each.parts)

        async def store() -> None:
            try:
                await self._session.append(Message("user", parts))
            except TalosError:
                self._set_queue([*queued, *self.queue])
                raise
            then()

        if parts:
            await to_the_end(store())
        else:
            then()

    async def _look(self) -> None:
        await self._session.ledger.catch_up()
        await self._session.briefing.look()
        await self._session.briefing.update()

    def _set_queue(self, messages: list[Message]) -> None:
        self.queue = messages
        self._session.emit(QueueChanged(tuple(message.text for message in messages)))
