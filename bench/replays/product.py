"""talos's own context code as a policy: its log, meter, trigger, cut, strategy and notes, with no disk or model."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from replays.pricing import CACHE_LIFE, PREAMBLE, SUMMARY, Bill, Piece
from replays.recordings import Recording
from talos.context.assemble import Prompt, assemble
from talos.context.budget import Budget
from talos.context.compact import make_version, plan_cut
from talos.context.cut import settled
from talos.context.meter import Meter, Reading
from talos.context.strategies import Job, load_strategy
from talos.context.trigger import Trigger, idle_wait
from talos.core.entries import Block, Entry, Payload, Preamble, Rewrite, Version
from talos.core.errors import TalosError
from talos.core.messages import Message, Receipt, Usage
from talos.core.providers import ModelInfo
from talos.settings.schema import ContextSettings

MODEL = "replay/recorded"
FILLER = "This sentence stands for one of the text, and holds no name. "


class Log:
    """The part of a chat that is in the context, and its measure."""

    def __init__(self, budget: Budget, preamble: str) -> None:
        self.budget = budget
        self.entries = [Entry(1, 0, 0, Rewrite("start", Preamble((Block("engine", "Engine", preamble),)), MODEL))]
        self._meter = Meter()
        self._receipts: list[Receipt] = []
        self._read: tuple[Prompt, Reading] | None = None

    def append(self, payload: Payload, at: float, usage: Usage | None = None) -> int:
        if usage and isinstance(payload, Message):
            prompt, reading = self.read()
            self._receipts = [Receipt(MODEL, usage, rewrite=prompt.rewrite_id, estimate=reading.raw)]
            payload = replace(payload, receipt=self._receipts[0])
        id = self.entries[-1].id + 1
        self.entries.append(Entry(id, id - 1, at, payload))
        self._read = None
        return id

    def read(self) -> tuple[Prompt, Reading]:
        if not self._read:
            prompt = assemble(self.entries)
            self._read = prompt, self._meter.read(prompt, self.budget, self._receipts)
        return self._read


class Talos:
    def __init__(self, bill: Bill, window: int, factor: float, settings: ContextSettings, delay: float) -> None:
        """A summary takes `delay` seconds, in which requests go out as they were."""
        self._bill, self._factor, self._delay = bill, factor, delay
        budget = Budget(ModelInfo(MODEL, window, "settings", cache_life=CACHE_LIFE), settings)
        self._log = Log(budget, self._filled("", PREAMBLE))
        self._trigger = Trigger()
        self._fixed = [Piece("", PREAMBLE)]
        self._pieces: dict[object, Piece] = {}
        self._asked = 0.0
        self._running: tuple[Version, float] | None = None

    def add(self, message: Message, piece: Piece, at: float, counted: int = 0) -> None:
        self._pass_time(at)
        self._pieces[self._log.append(message, at, Usage(counted, round(piece.tokens)) if counted else None)] = piece
        if counted and not self._running and self._trigger.due(*self._log.read(), self._log.budget):
            self._compact(at, needed=False)

    def request(self, at: float) -> Sequence[Piece]:
        self._pass_time(at)
        if not self._log.read()[1].fits:
            if not self._running:
                self._compact(at, needed=True)
            self._take_over()
        self._asked = at
        return self._first(None)

    def leave(self) -> None:
        self._pass_time(self._asked + CACHE_LIFE)

    def _pass_time(self, now: float) -> None:
        if self._running and now >= self._running[1]:
            self._take_over()
        wait = idle_wait(self._log.budget)
        if self._asked and wait and now > self._asked + wait:
            at, self._asked = self._asked + wait, 0
            if self._trigger.due(*self._log.read(), self._log.budget, idle=True):
                self._compact(at, needed=False)
                self._pass_time(now)

    def _first(self, messages: int | None) -> list[Piece]:
        pieces = list(self._fixed)
        for placed in self._log.read()[0].history[:messages]:
            key = placed.id or placed.message.plain
            pieces.append(self._pieces.get(key) or self._pieces.setdefault(key, self._piece(placed.message.plain)))
        return pieces

    def _compact(self, at: float, needed: bool) -> None:
        (prompt, reading), budget = self._log.read(), self._log.budget
        cut = plan_cut(prompt, reading, budget, needed)

        async def ask(instruction: str) -> str:
            pieces = [*self._first(max(cut, settled(prompt.history))), self._piece(instruction)]
            return self._filled(self._bill.summary(pieces, at, shares=True), SUMMARY)

        async def ask_about(instruction: str, text: str) -> str:
            return self._filled(self._bill.summary([self._piece(instruction + text)], at, shares=False), SUMMARY)

        job = Job.of(prompt, reading, budget, cut, "", ask=ask, ask_about=ask_about)
        try:
            outcome = asyncio.run(load_strategy(budget.settings.strategy).compact(job))
            self._running = (make_version(prompt, reading, job, outcome), at + self._delay)
        except TalosError:
            self._trigger.ended(reading, budget, automatic=True)

    def _take_over(self) -> None:
        if not self._running:
            return
        log, (version, at), self._running = self._log, self._running, None
        rewrite = log.read()[0].rewrite
        log.append(replace(version, number=rewrite.version + 1), at)
        log.append(replace(rewrite, cause="compaction", version=rewrite.version + 1), at)
        log.entries = [entry for entry in log.entries if entry.id > version.through]
        prompt, reading = log.read()
        self._fixed[1:] = [self._piece(prompt.notes_text)]
        self._trigger.ended(reading, log.budget, automatic=True)

    def _piece(self, text: str) -> Piece:
        return Piece(text, len(text) * self._factor)

    def _filled(self, text: str, tokens: int) -> str:
        return f"{text} {FILLER * tokens}"[: max(len(text), round(tokens / self._factor))]


def meter_errors(recording: Recording) -> list[float]:
    """How far the measure was from the provider's next count, for each call that follows a counted one."""
    budget = Budget(ModelInfo(MODEL, 1_000_000, "settings"), ContextSettings())
    log, errors, counted = Log(budget, FILLER), [], False
    for step in recording.steps:
        if step.restarts:
            log, counted = Log(budget, FILLER), False
        if step.usage and step.usage.input:
            if counted:
                errors.append(abs(log.read()[1].measure.tokens / step.usage.input - 1))
            counted = True
        log.append(step.message, step.at, step.usage)
    return errors
