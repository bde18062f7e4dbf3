"""A turn: requests and tool calls, from the user's message until the model has answered."""

import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from talos.agent.calls import Calls
from talos.agent.circling import Circling
from talos.agent.compaction import Compaction
from talos.agent.fitting import Fitting
from talos.agent.session import Session
from talos.context.assemble import Prompt
from talos.context.cache import miss_cause
from talos.context.meter import Reading
from talos.core.errors import PayloadRefused, TalosError, WindowOverflow
from talos.core.events import Event, Retrying, TextDelta
from talos.core.messages import Frozen, Message, says
from talos.core.providers import Reply

CUT_SHORT = "\n\n[This reply was cut short.]"


class Limits(Frozen, frozen=True):
    """For one turn."""

    requests: int | None = None
    cost: float | None = None


class Turn:
    def __init__(
        self,
        session: Session,
        calls: Calls,
        compaction: Compaction,
        steer: Callable[[], Awaitable[None]],
        limits: Limits,
    ) -> None:
        """`steer` stores what the user has sent since the last step."""
        self._session, self._calls, self._compaction, self._steer = session, calls, compaction, steer
        self._limits = limits
        self._fitting = Fitting(session, compaction)
        self._spent_before = session.ledger.spending.cost or 0
        self._streamed: list[str] = []

    async def run(self) -> str:
        """The answer."""
        requests, circling = 0, Circling(self._session)
        while True:
            reply = await self._step()
            requests += 1
            if not reply.calls:
                return reply.text
            await self._calls.run(reply.calls)
            circling.check(reply.calls)
            self._check_limits(requests, reply)
            await self._steer()

    async def _step(self) -> Message:
        """One reply, stored. What was shown of one that broke off is stored too."""
        try:
            while True:
                await self._fitting.make_room()
                prompt, reading = self._session.prompt, self._session.reading
                try:
                    return await self._request(prompt, reading)
                except WindowOverflow as overflow:
                    await self._fitting.after_overflow(overflow, prompt, reading)
                except PayloadRefused as refusal:
                    await self._fitting.after_refusal(refusal)
        finally:
            if shown := "".join(self._streamed).rstrip():
                self._streamed.clear()
                await self._session.append(says("assistant", shown + CUT_SHORT))

    async def _request(self, prompt: Prompt, reading: Reading) -> Message:
        session = self._session
        link, sent = session.model, time.time()
        request = prompt.request(session.budget.reply_limit(reading.measure.tokens), session.chat)
        self._streamed.clear()
        self._compaction.note_request()
        reply, receipt = await link.complete(request, self._listen)
        self._streamed.clear()
        self._fitting.note_reply()
        before = next((each for each in reversed(session.ledger.spending.recent) if each.purpose == "chat"), None)
        miss = miss_cause(prompt, reply.usage, before, sent, link.info.cache_life)
        receipt = replace(
            receipt, rewrite=prompt.rewrite_id, version=prompt.rewrite.version, estimate=reading.raw, miss=miss
        )
        message = replace(reply.message, receipt=receipt)
        if not message.calls and not message.text.strip():
            await session.ledger.record(receipt)
            raise TalosError(_why_empty(reply, request.max_tokens))
        await session.append(message)
        self._compaction.note_reply(sent)
        if reply.stop == "length":
            session.say(f"The reply reached its limit of {request.max_tokens:,} tokens, and was cut off.", "warning")
        elif reply.stop == "refusal":
            session.say("The model declined to go on.", "warning")
        return message

    def _listen(self, event: Event) -> None:
        if isinstance(event, TextDelta):
            self._streamed.append(event.text)
        elif isinstance(event, Retrying):
            self._streamed.clear()
        self._session.emit(event)

    def _check_limits(self, requests: int, reply: Message) -> None:
        limits = self._limits
        if limits.requests is not None and requests >= limits.requests:
            raise TalosError(f"Stopped at the limit of --max-turns {limits.requests}. `talos -c` goes on from here.")
        if limits.cost is None:
            return
        if not reply.receipt or reply.receipt.cost is None:
            raise TalosError("Stopped: this model's cost is unknown, so --max-cost cannot be kept. Use --max-turns.")
        if (spent := (self._session.ledger.spending.cost or 0) - self._spent_before) >= limits.cost:
            raise TalosError(f"Stopped at ${spent:.4f}, past --max-cost {limits.cost:g}. `talos -c` goes on from here.")


def _why_empty(reply: Reply, max_tokens: int) -> str:
    if reply.stop == "length":
        return f"The model used its {max_tokens:,} tokens without answering. Lower the effort, or ask for less at once."
    if reply.stop == "refusal":
        return "The model declined to answer. Reword the message, or change the model."
    return "The model sent an empty reply. Try again, or change the model."
