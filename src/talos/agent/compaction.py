"""Compaction in the background: one job at a time, which changes nothing until its version is stored."""

import asyncio
import time
from collections.abc import Sequence

from msgspec.structs import replace

from talos.agent.ledger import rewritten
from talos.agent.session import Session, explain
from talos.context.assemble import Prompt
from talos.context.compact import NOTHING_TO_GAIN, make_version, plan_cut
from talos.context.strategies import Job, load_strategy
from talos.context.trigger import Trigger, idle_wait
from talos.core.entries import Payload, Rewrite, Version
from talos.core.errors import TalosError
from talos.core.events import Compacted, CompactionProgress, CompactionStarted, CompactionStopped

Ending = Compacted | CompactionStopped


class Compaction:
    def __init__(self, session: Session) -> None:
        self.task: asyncio.Task[Ending] | None = None
        """The running job."""
        self.next: asyncio.Task[Ending] | None = None
        """A job that was asked for while a cancelled one was ending."""
        self._session = session
        self._cancelled = False
        self._writing: asyncio.Future[tuple[Rewrite, Version]] | None = None
        self._trigger = Trigger()
        self._pause: asyncio.TimerHandle | None = None
        session.before_undoing = self.cancel

    def start(self, focus: str = "", *, automatic: bool = False, needed: bool = False) -> asyncio.Task[Ending]:
        """The running job, if there is one. `needed` says that a request waits for it."""
        if self.task and self._cancelled:
            self.next = self._session.spawn(self._after(self.task, focus, automatic, needed))
            return self.next
        if not self.task:
            self._cancelled = False
            self.task = self._session.spawn(self._run(focus.strip(), automatic, needed))
        return self.task

    def note_request(self) -> None:
        """The provider's cache is in use, so a pause starts anew."""
        if self._pause:
            self._pause.cancel()

    def note_reply(self, sent: float) -> None:
        """Compact now if that is due, and else perhaps in a pause. `sent` is the time of the request."""
        session = self._session
        if self._trigger.due(session.prompt, session.reading, session.budget):
            self.start(automatic=True)
        elif wait := idle_wait(session.budget):
            loop = asyncio.get_running_loop()
            self._pause = loop.call_later(sent + wait - time.time(), self._in_pause, sent, session.prompt.rewrite_id)

    def cancel(self) -> None:
        self._cancelled = True
        self._trigger.reset()
        self.note_request()
        if self._writing:
            self._writing.cancel()

    def _in_pause(self, sent: float, rewrite: int) -> None:
        session = self._session
        # A laptop may have slept through the cache's life.
        cached = time.time() < sent + (session.info.cache_life or 0) and session.prompt.rewrite_id == rewrite
        if cached and not self.task and self._trigger.due(session.prompt, session.reading, session.budget, idle=True):
            session.say("Compacting while the provider's cache still holds, so that the next message costs less.")
            self.start(automatic=True)

    async def _after(self, cancelled: asyncio.Task[Ending], focus: str, automatic: bool, needed: bool) -> Ending:
        await asyncio.wait([cancelled])
        return await self.start(focus, automatic=automatic, needed=needed)

    async def _run(self, focus: str, automatic: bool, needed: bool) -> Ending:
        session = self._session
        ending: Ending
        try:
            self._writing = asyncio.ensure_future(self._write(focus, automatic, needed))
            if self._cancelled:
                self._writing.cancel()
            ending = await self._store(*await self._writing)
        except asyncio.CancelledError:
            ending = CompactionStopped("Compaction was cancelled.", cancelled=True)
        except Exception as error:  # a strategy may be the user's own code
            ending = CompactionStopped(explain(error))
        self.task = self._writing = None
        self._trigger.ended(session.reading, session.budget, automatic)
        session.emit(ending)
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError  # whoever awaits the job was cancelled, by Ctrl+C or a timeout, and must know
        return ending

    async def _write(self, focus: str, automatic: bool, needed: bool) -> tuple[Rewrite, Version]:
        """The version, and the rewrite under which its messages were read."""
        session = self._session
        await session.ledger.catch_up()
        prompt, reading, budget = session.prompt, session.reading, session.budget
        cut = plan_cut(prompt, reading, budget, needed)
        if not cut:
            raise TalosError(NOTHING_TO_GAIN)
        name = budget.settings.strategy
        strategy = await asyncio.to_thread(load_strategy, name)
        session.emit(CompactionStarted(name, sum(bool(placed.id) for placed in prompt.history[:cut]), automatic))
        model = ""

        def progress(text: str) -> None:
            nonlocal model
            model = budget.settings.summary_model or prompt.rewrite.model
            session.emit(CompactionProgress(text))

        job = Job.of(
            prompt,
            reading,
            budget,
            cut,
            focus,
            ask=lambda instruction: session.summariser.about_chat(instruction, prompt, reading, cut, progress),
            ask_about=lambda instruction, text: session.summariser.about_text(instruction, text, progress),
        )
        outcome = await strategy.compact(job)
        version = await asyncio.to_thread(make_version, prompt, reading, job, outcome)
        return prompt.rewrite, replace(version, strategy=name, model=model)

    async def _store(self, basis: Rewrite, written: Version) -> Compacted:
        session = self._session
        fresh = await session.briefing.afresh()

        def entries(prompt: Prompt) -> Sequence[Payload]:
            holds = any(placed.id == written.through for placed in prompt.history)
            if self._cancelled:
                raise asyncio.CancelledError
            if (prompt.rewrite.version, prompt.rewrite.dropped) != (basis.version, basis.dropped) or not holds:
                raise TalosError("The summary was not used: the context was changed meanwhile. Compact again.")
            version = replace(written, number=session.ledger.versions + 1)
            rewrite = rewritten(prompt, cause="compaction", version=version.number, resting=False, **fresh)
            before = session.reading.measure.tokens
            after = session.read(session.ledger.assemble_with(version, rewrite)).measure.tokens
            if after >= before:
                raise TalosError(NOTHING_TO_GAIN)
            return [replace(version, tokens_before=before, tokens_after=after), rewrite]

        version = (await session.ledger.append(entries))[0].payload
        assert isinstance(version, Version)
        return Compacted(version.strategy, version.dropped, version.tokens_before, version.tokens_after, version.number)
