"""Compaction in the background: one job at a time, which changes nothing until its version is stored."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from talos.agent.ledger import rewritten
from talos.agent.session import Session, explain
from talos.context.assemble import Prompt
from talos.context.compact import NOTHING_TO_GAIN, make_version, plan_cut
from talos.context.cut import is_due
from talos.context.strategies import Job, load_strategy
from talos.core.entries import Payload, Version
from talos.core.errors import TalosError
from talos.core.events import Compacted, CompactionProgress, CompactionStarted, CompactionStopped

Ending = Compacted | CompactionStopped


class Compaction:
    def __init__(self, session: Session) -> None:
        self.task: asyncio.Task[Ending] | None = None
        """The running job."""
        self._session = session
        self._cancelled = False
        self._writing: asyncio.Future[Version] | None = None
        self._quiet_until = 0
        """After a compaction, or its failure, the context must grow to this before the next one starts by itself."""
        session.before_undoing = self.cancel

    def start(self, focus: str = "", *, automatic: bool = False, needed: bool = False) -> asyncio.Task[Ending]:
        """The running job, if there is one. `needed` says that a request waits for it."""
        if not self.task:
            self._cancelled = False
            self.task = self._session.spawn(self._run(focus.strip(), automatic, needed))
        return self.task

    def start_if_due(self) -> None:
        session = self._session
        prompt, reading, budget = session.prompt, session.reading, session.budget
        due = is_due(prompt, reading, budget) and reading.measure.tokens >= self._quiet_until
        if due and plan_cut(prompt, reading, budget, needed=False):
            self.start(automatic=True)

    def cancel(self) -> None:
        self._cancelled = True
        self._quiet_until = 0
        if self._writing:
            self._writing.cancel()

    async def _run(self, focus: str, automatic: bool, needed: bool) -> Ending:
        session = self._session
        ending: Ending
        try:
            self._writing = asyncio.ensure_future(self._write(focus, automatic, needed))
            if self._cancelled:
                self._writing.cancel()
            ending = await self._store(await self._writing)
        except asyncio.CancelledError:
            ending = CompactionStopped("Compaction was cancelled.", cancelled=True)
        except Exception as error:  # a strategy may be the user's own code
            ending = CompactionStopped(explain(error))
        self.task = self._writing = None
        tokens, threshold = session.reading.measure.tokens, session.budget.threshold
        self._quiet_until = tokens + threshold // 10 if automatic or tokens >= threshold else 0
        session.emit(ending)
        return ending

    async def _write(self, focus: str, automatic: bool, needed: bool) -> Version:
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
        return replace(version, strategy=name, model=model, edited_from=prompt.rewrite.version)

    async def _store(self, written: Version) -> Compacted:
        session = self._session
        fresh = await session.briefing.afresh()

        def entries(prompt: Prompt) -> Sequence[Payload]:
            holds = any(placed.id == written.through for placed in prompt.history)
            if self._cancelled:
                raise asyncio.CancelledError
            if prompt.rewrite.version != written.edited_from or not holds:
                raise TalosError("Another talos changed this chat while it was being compacted.")
            version = replace(written, number=session.ledger.versions + 1, edited_from=0)
            rewrite = rewritten(prompt, cause="compaction", version=version.number, resting=False, **fresh)
            before = session.reading.measure.tokens
            after = session.read(session.ledger.assemble_with(version, rewrite)).measure.tokens
            if after >= before:
                raise TalosError(NOTHING_TO_GAIN)
            return [replace(version, tokens_before=before, tokens_after=after), rewrite]

        version = (await session.ledger.append(entries))[0].payload
        assert isinstance(version, Version)
        return Compacted(version.strategy, version.dropped, version.tokens_before, version.tokens_after, version.number)
