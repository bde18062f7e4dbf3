"""`Chat`: the one object that a front end, or a Python program, holds."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

from talos.agent import counting, handoff
from talos.agent.attachments import Attachments
from talos.agent.calls import Calls
from talos.agent.compaction import Compaction
from talos.agent.composing import Attachable, compose
from talos.agent.extensions import Extensions
from talos.agent.facts import Facts
from talos.agent.opening import open_session
from talos.agent.session import Session
from talos.agent.turn import Limits
from talos.agent.turns import Turns
from talos.agent.versions import Versions
from talos.context.items import items
from talos.core.entries import Entry, Rewrite
from talos.core.errors import TalosError
from talos.core.events import Compacted, CompactionStopped, Event, Logged
from talos.core.measure import Item, Measure, Spending
from talos.core.messages import Message, ToolResult
from talos.core.providers import ModelInfo
from talos.core.tools import Answer, Permission
from talos.documents.display import well_formed
from talos.settings.schema import Settings
from talos.store import log, scan
from talos.tools.shell import JobState
from talos.workspace.git import GitState
from talos.workspace.project import Project

if TYPE_CHECKING:
    from talos.agent.chats import Chats
    from talos.agent.library import Library
    from talos.agent.memory import Memory
    from talos.agent.models import Models
    from talos.agent.rules import Rules
    from talos.agent.undo import Undo


class Chat:
    """Get one from `Chat.open`. Whatever fails for a reason that the user can act on raises `TalosError`."""

    def __init__(self, session: Session, limits: Limits) -> None:
        self.warnings: tuple[str, ...] = ()
        """What the user should know at the start."""
        self.facts = Facts(session)
        self.versions = Versions(session)
        self.attachments = Attachments(session)
        self.extensions = Extensions(session)
        self._session = session
        self._calls = Calls(session, self.extensions)
        self._compaction = Compaction(session)
        self._turns = Turns(session, self._calls, self._compaction, limits)
        self._commands: set[asyncio.Task[Any]] = set()
        self._streams: list[asyncio.Queue[Event | None]] = []
        self._calls.shell.on_jobs = session.measured
        session.briefing.tools = tuple(self._calls.specs)
        session.briefing.describe_extensions = self.extensions.describe

    @classmethod
    async def open(
        cls,
        folder: str | Path | None = None,
        *,
        resume: int | Literal["latest"] | None = None,
        model: str | None = None,
        base_url: str | None = None,
        window: int | str | None = None,
        permission: Permission | None = None,
        persona: str | None = None,
        effort: str | None = None,
        interactive: bool = False,
        max_turns: int | None = None,
        max_cost: float | None = None,
    ) -> Self:
        """A chat in `folder`, new unless resumed. Unless it is `interactive`, what needs approval is denied."""
        flags = {"model": model, "base_url": base_url, "window": window}
        flags |= {"permission": permission, "persona": persona, "effort": effort}
        async with open_session(folder, flags, resume, interactive) as (session, warnings):
            chat = cls(session, Limits(max_turns, max_cost))
            await session.briefing.renew()
        chat.warnings = (*warnings, *session.prompt.rewrite.preamble.warnings, *chat.extensions.problems)
        return chat

    async def close(self) -> None:
        if self._turns.closed:
            return
        self._turns.closed = True
        self._turns.queue.clear()
        while self._work:
            self.cancel()
            self.cancel_compaction()
            await asyncio.wait(self._work, return_when=asyncio.FIRST_COMPLETED)
        self.cancel_compaction()  # one that is planned for a pause
        await self._calls.close()
        await self.extensions.close()
        await self._session.close()
        for stream in self._streams:
            stream.put_nowait(None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def subscribe(self, listener: Callable[[Event], None]) -> Callable[[], None]:
        """Calls `listener` with each event as it happens. Returns a function that ends this."""
        self._session.listeners.append(listener)
        return lambda: self._session.listeners.remove(listener)

    def events(self) -> AsyncIterator[Event]:
        """Every event from now until the chat is closed."""
        queue: asyncio.Queue[Event | None] = asyncio.Queue()
        self._streams.append(queue)
        unsubscribe = self.subscribe(queue.put_nowait)

        async def stream() -> AsyncIterator[Event]:
            try:
                while (event := await queue.get()) is not None:
                    yield event
            finally:
                unsubscribe()

        return stream()

    # What it is

    @property
    def id(self) -> int | None:
        """None until something is stored."""
        return self._session.chat

    @property
    def project(self) -> Project:
        return self._session.project

    @property
    def settings(self) -> Settings:
        return self._session.settings

    @property
    def permission(self) -> Permission:
        return self._session.permission

    @property
    def model(self) -> str | None:
        return self._session.settings.model

    @property
    def info(self) -> ModelInfo:
        return self._session.info

    @property
    def git(self) -> GitState | None:
        return self._session.briefing.git

    @property
    def busy(self) -> bool:
        return self._turns.task is not None

    @property
    def compacting(self) -> bool:
        return self._compaction.task is not None

    @property
    def measure(self) -> Measure:
        return self._session.reading.measure

    @property
    def spending(self) -> Spending:
        return self._session.ledger.spending

    async def history(self, before: int | None = None, limit: int | None = 200) -> list[Entry]:
        """The last entries, oldest first, or those up to id `before`, such as the `parent` of a page's first."""
        session = self._session
        last = session.head if before is None else before
        if session.chat and before:
            last = await session.db.read(log.nearest, session.chat, session.head, before)
        return await session.db.read(log.page, session.chat, last, limit) if session.chat and last else []

    async def sift(self, text: str, ids: range) -> list[Entry]:
        """Of the entries with those ids, oldest first, all that may show the words of `text`, and few others."""
        return await self._session.db.read(scan.sift, self.id or 0, text, ids)

    async def full_output(self, result: ToolResult) -> str:
        """All of a result, of which the model may have got only the start and the end."""
        return await self._session.db.read(log.get_blob, self.id or 0, result.blob) if result.blob else result.text

    # Turns

    async def send(self, text: str, attachments: Sequence[Attachable] = ()) -> None:
        """Returns once the message is stored, or queued for the running turn's next step."""
        await self._turns.send(await self._compose(text, attachments))

    async def ask(self, text: str, attachments: Sequence[Attachable] = ()) -> str:
        """Send once the running turn has ended, and wait for the answer. A cancel or a timeout interrupts the turn."""
        message = await self._compose(text, attachments)
        while self._turns.task:
            await asyncio.wait([self._turns.task])
        try:
            ended = await asyncio.shield(await self._turns.send(message))
        except asyncio.CancelledError:
            self._turns.cancel()
            raise
        if ended.outcome != "done":
            raise TalosError(ended.error or "The turn was interrupted.")
        return ended.answer

    async def retry(self) -> None:
        """Go on after a turn that failed or was interrupted."""
        history = self._session.prompt.history
        if not history:
            raise TalosError("There is nothing to retry: send a message first.")
        await self._turns.send(await self._compose("Go on.", ()) if history[-1].message.role == "assistant" else None)

    async def wait(self) -> None:
        """Until no turn, command or compaction runs."""
        while self._work:
            await asyncio.wait(self._work)

    def cancel(self) -> None:
        """Interrupt the turn and the user's commands. Queued messages stay, to be taken back or sent with the next."""
        self._turns.cancel()
        for command in self._commands:
            command.cancel()

    def take_back(self) -> list[Message]:
        return self._turns.take_back()

    def answer(self, question: int, answer: Answer) -> None:
        self._calls.answer(question, answer)

    async def shell(self, command: str) -> None:
        """Run the user's own command. The model reads its output with the next message."""
        task = self._session.spawn(self._calls.user_command(command))
        self._commands.add(task)
        task.add_done_callback(self._commands.discard)
        await asyncio.wait([task])

    @property
    def jobs(self) -> list[JobState]:
        """The commands that the model has started in the background. They end when the chat is closed."""
        return self._calls.shell.jobs

    async def stop_job(self, number: int) -> None:
        await self._calls.shell.stop_for_user(number)

    def expect(self) -> None:
        """The user has begun to type a message: get ready to send it."""
        self.refresh()
        if self._session.link and not self.busy:
            self._session.spawn(self._session.link.provider.warm())

    def refresh(self) -> None:
        """The user is back from elsewhere: take in what git, or another talos, has done meanwhile."""
        self._turns.expect()

    async def warm(self) -> None:
        """For a front end that stays open: start what would otherwise be done on first use, or not at all."""
        session = self._session

        def recount(event: Event) -> None:
            if isinstance(event, Logged) and isinstance(event.entry.payload, Rewrite) and not self.busy:
                session.spawn(self.count())

        async def in_turn() -> None:
            if session.link:
                await session.link.provider.warm()
            await self._calls.warm()
            await self.extensions.warm()
            await self.count()
            await self.chats.finish_deletions()
            if self.settings.groom_schedule:
                await self.memory.keep_groomed()

        self.subscribe(recount)
        session.spawn(in_turn())

    # The context

    def compact(self, focus: str = "") -> asyncio.Task[Compacted | CompactionStopped]:
        """Start a compaction, unless one is running. Await the result, or go on."""
        return self._compaction.start(well_formed(focus))

    def cancel_compaction(self) -> None:
        self._compaction.cancel()

    def items(self) -> list[Item]:
        """Exactly what the model reads, in order."""
        return items(self._session.prompt, self._session.reading)

    async def drop(self, entry: int) -> None:
        """The model reads a note in place of that message."""
        await self._set_dropped(entry, True)

    async def put_back(self, entry: int) -> None:
        await self._set_dropped(entry, False)

    async def count(self) -> None:
        """Replace what is estimated in the measure with a count, where one can be had."""
        await counting.count(self._session)

    async def draft_handoff(self, goal: str = "") -> str:
        return await handoff.draft(self._session, goal)

    async def handoff(self, summary: str, goal: str = "") -> int:
        """Store a fresh chat that starts from this one's facts and `summary`. Returns its id."""
        return await handoff.hand_off(self._session, summary, goal)

    # Settings, for as long as this object lives

    async def set_model(self, name: str) -> None:
        await self._session.reload(chat_model=name)

    async def set_effort(self, effort: str | None) -> None:
        await self._session.reload(effort=effort)

    async def set_persona(self, name: str | None) -> None:
        await self._session.reload(persona=name)

    async def set_permission(self, permission: Permission) -> None:
        if permission not in get_args(Permission):
            raise TalosError(f"There is no permission '{permission}'. Choose from {', '.join(get_args(Permission))}.")
        self._session.permission = permission
        await self._session.briefing.update()

    async def set_context(self, **fields: Any) -> None:
        """Any of the `[context]` settings."""
        chosen = self._session.flags.get("context") or {}
        if any(field.startswith("threshold_") for field in fields):
            chosen = {field: value for field, value in chosen.items() if not field.startswith("threshold_")}
        await self._session.reload(context=chosen | fields)

    async def reload(self) -> None:
        """Read the settings files again."""
        await self._session.reload()

    # Loaded on first use, since a turn needs none of them

    @cached_property
    def undo(self) -> "Undo":
        from talos.agent.undo import Undo

        return Undo(self._session)

    @cached_property
    def rules(self) -> "Rules":
        from talos.agent.rules import Rules

        return Rules(self._session)

    @cached_property
    def library(self) -> "Library":
        from talos.agent.library import Library

        return Library(self._session)

    @cached_property
    def memory(self) -> "Memory":
        from talos.agent.memory import Memory

        return Memory(self._session)

    @cached_property
    def chats(self) -> "Chats":
        from talos.agent.chats import Chats

        return Chats(self._session)

    @cached_property
    def models(self) -> "Models":
        from talos.agent.models import Models

        return Models(self._session)

    @property
    def _work(self) -> list[asyncio.Task[Any]]:
        tasks = (self._turns.task, self._compaction.task, self._compaction.next, *self._commands)
        return [task for task in tasks if task and not task.done()]

    async def _compose(self, text: str, attachments: Sequence[Attachable]) -> Message:
        self._turns.check_open()
        return await compose(self._session, self.attachments, text, attachments)

    async def _set_dropped(self, entry: int, dropped: bool) -> None:
        session = self._session
        placed = next((each for each in session.prompt.logged if each.id == entry), None)
        if not placed:
            raise TalosError(f"Message #{entry} is not in the context.")
        if placed.dropped != dropped:
            session.before_undoing()
            await session.rewrite("drop", lambda now: {"dropped": tuple(sorted({*now.rewrite.dropped} ^ {entry}))})
