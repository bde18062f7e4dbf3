"""What the parts of the agent share: the project, the settings, the log, the model and the measure."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path
from typing import Any

from talos.agent.briefing import Briefing
from talos.agent.ledger import Ledger, rewritten
from talos.agent.link import Link
from talos.agent.summariser import Summariser
from talos.context.assemble import Prompt
from talos.context.budget import Budget
from talos.context.meter import Meter, Reading
from talos.core.entries import Cause, Entry, Payload
from talos.core.errors import TalosError
from talos.core.events import Event, Level, Logged, Measured, Remark
from talos.core.messages import Message, Part, Purpose, Receipt
from talos.core.providers import ModelInfo
from talos.core.tools import Permission
from talos.settings.folders import folder
from talos.settings.load import load_settings
from talos.settings.schema import ProviderSettings, Settings
from talos.store import log
from talos.store.database import Database
from talos.workspace.project import Project

ASSUMED_WINDOW = 128_000


class Session:
    def __init__(self, project: Project, flags: dict[str, Any], settings: Settings, interactive: bool) -> None:
        self.project, self.flags, self.settings, self.interactive = project, flags, settings, interactive
        self.permission: Permission = settings.permission
        self.db = Database(folder("data") / "talos.db")
        self.ledger = Ledger(self.db, project.root, self._on_entries)
        self.meter = Meter()
        self.briefing = Briefing(self)
        self.summariser = Summariser(self)
        self.link = Link(settings, settings.model) if settings.model else None
        self.turn = 0
        """The user's message that opened the running turn, or the last one."""
        self.listeners: list[Callable[[Event], None]] = []
        self.before_undoing: Callable[[], None] = lambda: None
        """Called before a restore, rewind or drop, which would make a running compaction wrong."""
        self.undoing = asyncio.Lock()
        """Held by an undo or a redo, for which a new turn waits."""
        self.refused: tuple[Receipt, ...] = ()
        """What an overflow revealed of the server's tokenizer. It calibrates the estimate if no usage is reported."""
        self._tasks: set[asyncio.Task[Any]] = set()
        self._reading: tuple[Prompt, Budget, Reading] | None = None

    @property
    def chat(self) -> int | None:
        return self.ledger.chat

    @property
    def head(self) -> int:
        return self.ledger.head

    @property
    def prompt(self) -> Prompt:
        return self.ledger.prompt

    @property
    def model(self) -> Link:
        if not self.link:
            raise TalosError(
                "No model is set. Give one with --model PROVIDER/NAME or TALOS_MODEL, set a provider's key such as "
                "ANTHROPIC_API_KEY, or choose one with /setup in talos."
            )
        return self.link

    @property
    def info(self) -> ModelInfo:
        if self.link:
            return self.link.info
        window = self.settings.providers.get("compat", ProviderSettings()).window
        return ModelInfo("", window or ASSUMED_WINDOW, "settings" if window else "guess")

    @property
    def budget(self) -> Budget:
        return Budget(self.info, self.settings.context)

    @property
    def reading(self) -> Reading:
        prompt, budget = self.prompt, self.budget
        if not (self._reading and self._reading[0] is prompt and self._reading[1] == budget):
            self._reading = (prompt, budget, self.read(prompt))
        return self._reading[2]

    @property
    def room(self) -> int:
        """The tokens that a new message may take, once all before it is compacted."""
        reading, budget = self.reading, self.budget
        return budget.usable - min(reading.measure.tokens, reading.lasting + budget.summary + budget.notes // 8)

    def read(self, prompt: Prompt) -> Reading:
        return self.meter.read(prompt, self.budget, (*self.refused, *self.ledger.spending.recent))

    def estimate(self, part: Part) -> int:
        return round(self.meter.part(part) * self.reading.factor)

    def emit(self, event: Event) -> None:
        """A listener's fault is reported as the loop reports any callback's, and stops neither the work nor others."""
        for listener in tuple(self.listeners):
            try:
                listener(event)
            except Exception as error:
                report = {"message": f"A listener failed on {type(event).__name__}", "exception": error}
                asyncio.get_running_loop().call_exception_handler(report)

    def say(self, text: str, level: Level = "info") -> None:
        self.emit(Remark(text, level))

    def measured(self) -> None:
        """Measure again, and tell the front end."""
        self._reading = None
        self.emit(Measured(self.reading.measure))

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Background work, which ends with the chat. Its `TalosError` becomes a remark."""
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    async def append(self, *payloads: Payload) -> list[Entry]:
        """Before a message that can carry them go notices of what has changed."""
        carries = any(isinstance(payload, Message) and payload.role != "assistant" for payload in payloads)
        entries = await self.ledger.append(lambda prompt: [*(self.briefing.news(prompt) if carries else ()), *payloads])
        return entries[len(entries) - len(payloads) :]

    async def rewrite(
        self, cause: Cause, change: Callable[[Prompt], dict[str, Any]] = lambda _: {}, parent: int | None = None
    ) -> None:
        """Start the prompt afresh, on a new preamble. `change` gives the fields that differ from the latest's."""
        fresh = await self.briefing.afresh()
        await self.ledger.append(lambda prompt: [rewritten(prompt, cause=cause, **fresh, **change(prompt))], parent)

    async def rewind(self, to: int) -> None:
        """The chat goes on from entry `to`, with the version that it had then and the facts that it has now."""
        self.before_undoing()
        then = await self.db.run(log.last_rewrite, await self.ledger.create(), to)
        version, dropped, resting = (then.version, then.dropped, then.resting) if then else (0, (), False)
        await self.rewrite("rewind", lambda _: {"version": version, "dropped": dropped, "resting": resting}, to)

    async def visit(self, path: Path) -> None:
        await self.briefing.visit(path)

    async def consult(self, purpose: Purpose, system: str, text: str) -> str:
        return await self.summariser.consult(purpose, system, text)

    async def reload(self, **flags: Any) -> None:
        """Read the settings again, with those flags changed. Nothing changes if they are refused."""
        flags = self.flags | flags
        before, settings = self.settings, await asyncio.to_thread(load_settings, self.project.root, flags)
        if (settings.model, settings.providers) != (before.model, before.providers) and settings.model:
            link = Link(settings, settings.model)
            await link.provider.describe()
            if self.link:
                self.spawn(self.link.close())
            self.link = link
        if settings.permission != before.permission:
            self.permission = settings.permission
        self.flags, self.settings = flags, settings
        for warning in settings.warnings:
            if warning not in before.warnings:
                self.say(warning, "warning")
        await self.briefing.renew()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.summariser.close()
        if self.link:
            await self.link.close()
        await self.db.close()

    def _on_entries(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            self.emit(Logged(entry))
        self.measured()

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.say(explain(error), "error")


def explain(error: BaseException) -> str:
    return (
        str(error) if isinstance(error, TalosError) else f"talos met an unexpected error: {error!r}. Nothing is lost."
    )
