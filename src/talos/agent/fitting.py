"""Making each request of a turn fit, and giving up with a reason when none can."""

import asyncio
import time

from talos.agent.compaction import Compaction
from talos.agent.session import Session
from talos.context.assemble import Placed, Prompt
from talos.context.compact import NOTHING_TO_GAIN, plan_cut
from talos.context.meter import Count, Reading
from talos.core.errors import PayloadRefused, TalosError, WindowOverflow
from talos.core.events import CompactionStopped
from talos.core.messages import Receipt, Usage

ROUNDS = 3
"""Compactions for one request before talos gives up."""
WITHOUT_A_MODEL = 'If summaries keep failing, change the summary model, or use "truncate", which needs none.'


class Fitting:
    def __init__(self, session: Session, compaction: Compaction) -> None:
        self._session, self._compaction = session, compaction
        self._overflowed = False
        self._refusals = 0

    async def make_room(self) -> None:
        """Returns at once if the request fits, even while a compaction runs."""
        session = self._session
        for rounds_left in range(ROUNDS, -1, -1):
            await self._settle()
            if session.reading.fits:
                return
            if not rounds_left or not await self._compact():
                raise TalosError(self._what_does_not_fit())

    async def after_overflow(self, overflow: WindowOverflow, prompt: Prompt, reading: Reading) -> None:
        """Learn from the server's refusal of that prompt, so that the request can be tried once more."""
        session = self._session
        tokens, window, version = reading.measure.tokens, session.info.window, prompt.rewrite.version
        reply = session.budget.reply_limit(tokens)
        await session.model.learn(overflow, tokens + reply)
        at_least = overflow.tokens or (overflow.window or 0) - reply
        if at_least > tokens:
            session.refused = (Receipt(prompt.rewrite.model, Usage(at_least), estimate=reading.raw),)
            if overflow.tokens:
                last = max((placed.id for placed in prompt.history), default=0)
                session.meter.count = Count(prompt.rewrite, last, overflow.tokens, session.info.source, time.time())
        await session.briefing.renew()
        if self._overflowed:
            raise overflow
        self._overflowed = True
        if overflow.window and overflow.window < window:
            session.say(f"The server's window is {overflow.window:,} tokens, not {window:,}.", "warning")
        elif session.info.window < window:
            session.say(
                "The server refused the request as too long, and named no limit. talos assumes a window of "
                f"{session.info.window:,} tokens for this run; --window sets the real one.",
                "warning",
            )
        if session.reading.fits and tokens + reply <= session.info.window and session.prompt.rewrite.version == version:
            await self._compact()  # nothing explains the refusal, so the estimate was too low

    async def after_refusal(self, refusal: PayloadRefused) -> None:
        """Put a note in place of the images, else of the largest attachment, else of the largest message."""
        session = self._session
        present = [placed for placed in session.prompt.logged if not placed.dropped]
        self._refusals += 1
        if not present or self._refusals > ROUNDS:
            raise refusal
        largest = max(present, key=lambda placed: (bool(placed.message.attachments), len(placed.message.plain)))
        heavy = list(filter(_has_image, present)) or [largest]
        if heavy == [largest] and len(largest.message.plain) < 2_000 and not largest.message.attachments:
            raise refusal
        ids = tuple(placed.id for placed in heavy)
        await session.rewrite("drop", lambda prompt: {"dropped": prompt.rewrite.dropped + ids})
        names = ", ".join(map(_name, heavy))
        session.say(f"{refusal} The model reads a note in place of {names}; the inspector can put it back.", "warning")

    def note_reply(self) -> None:
        self._overflowed, self._refusals = False, 0

    async def _settle(self) -> None:
        """Whatever the request is built on is in the log first, and every fact is in it."""
        session = self._session
        if session.prompt.rewrite.model != session.model.name:
            await session.briefing.renew()
        while session.ledger.proposed or any(notice.kind == "fact" for notice in session.prompt.pending):
            await (session.ledger.append(lambda _: []) if session.ledger.proposed else session.rewrite("facts"))

    async def _compact(self) -> bool:
        """Wait for a compaction. False if there is nothing to compact."""
        session = self._session
        joined = self._compaction.task is not None
        if not joined:
            measure = session.reading.measure
            full = f"The context is full: {measure.tokens:,} tokens, where {measure.usable:,} fit"
            if not plan_cut(session.prompt, session.reading, session.budget, needed=True):
                return False
            if not session.settings.context.enabled:
                raise TalosError(f"{full}, and compaction is off. Compact with F2 or `talos compact`, and try again.")
            if session.prompt.rewrite.resting:
                version = session.prompt.rewrite.version
                session.say(
                    f"{full}, so the restored version is compacted. /restore {version} brings it back.", "warning"
                )
        with session.summariser.slot.held(by_turn=False):
            ending = await asyncio.shield(self._compaction.start(automatic=True, needed=True))
        # A job that was already running did not know that a request would wait, so its failure is not the last word.
        if isinstance(ending, CompactionStopped) and not session.reading.fits and (ending.cancelled or not joined):
            other = "" if ending.cancelled or ending.cause == NOTHING_TO_GAIN else f" {WITHOUT_A_MODEL}"
            raise TalosError(f"{ending.cause} {self._what_does_not_fit()}{other}")
        return True

    def _what_does_not_fit(self) -> str:
        measure = self._session.reading.measure
        largest = sorted(measure.blocks, key=lambda share: -share.tokens)[:3]
        parts = ", ".join(f"{share.name} {share.tokens:,}" for share in largest if share.tokens)
        return (
            f"The request does not fit: {measure.tokens:,} tokens, where a window of {measure.window:,} leaves "
            f"{measure.usable:,}. The largest parts: {parts}. "
            "Compact, drop something in the inspector, or use a model with a larger window."
        )


def _has_image(placed: Placed) -> bool:
    message = placed.message
    return any(each.data for each in message.attachments) or any(result.image for result in message.results)


def _name(placed: Placed) -> str:
    names = [each.name for each in placed.original.attachments]
    names += [f"{result.name} {result.trace.subject}".strip() for result in placed.original.results]
    return ", ".join(names) or f"message #{placed.id}"
