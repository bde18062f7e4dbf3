"""Asking the summary model: on the chat's own cached request where that fits, else in pieces that do."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from talos.agent.link import Link
from talos.agent.slot import Slot
from talos.context.assemble import Prompt
from talos.context.budget import Budget
from talos.context.cut import settled
from talos.context.estimate import clip, estimate
from talos.context.meter import Reading
from talos.context.transcript import next_piece, transcript
from talos.core.errors import PayloadRefused, TalosError, WindowOverflow
from talos.core.events import Event, ReasoningDelta, Retrying, TextDelta
from talos.core.messages import Purpose, Text, says
from talos.core.providers import Reply, Request

if TYPE_CHECKING:
    from talos.agent.session import Session

Progress = Callable[[str], None]

SMALLEST_PIECE = 200
_SO_FAR = "The record's earlier parts are gone. This is your answer for them; extend it, and lose nothing of it:"


class Summariser:
    def __init__(self, session: "Session") -> None:
        self.slot = Slot()
        self._session = session
        self._apart: dict[str, Link] = {}
        self._keeps_working: set[str] = set()
        """Models that answered the chat's own request with a call. They get a transcript without tools."""

    async def about_chat(self, instruction: str, prompt: Prompt, reading: Reading, cut: int, progress: Progress) -> str:
        """The answer covers at least the first `cut` messages of the prompt."""
        link = await self._link()
        if link.name == prompt.rewrite.model and link.name not in self._keeps_working:
            # Nobody has counted the instruction, and in a small window its error alone can pass the margin.
            added = self._session.estimate(Text(instruction)) * 4 // 3
            for upto in (max(cut, settled(prompt.history)), cut):
                budget = self._budget(link)
                tokens = reading.measure.tokens - sum(reading.sizes[upto:]) + added
                if tokens <= min(reading.measure.usable, budget.usable_with(0)):
                    request = prompt.request(budget.reserve, self._session.chat, upto, says("user", instruction))
                    try:
                        return await self._send(link, replace(request, purpose="summary"), progress)
                    except WindowOverflow as overflow:
                        await link.learn(overflow, tokens + request.max_tokens)
                    except PayloadRefused:
                        pass  # a transcript holds no images
                    break
        return await self.about_text(instruction, transcript(prompt, cut), progress)

    async def about_text(self, instruction: str, text: str, progress: Progress) -> str:
        """Each piece is read with the answer for those before it, so none is skipped."""
        link = await self._link()
        system = Path(__file__).with_suffix(".md").read_text("utf-8")
        answer, start, share = "", 0, 1 / max(1, self._session.reading.factor)
        while start < len(text):
            budget = self._budget(link)
            ending = f"{_SO_FAR}\n{clip(answer, budget.usable // 3)}\n\n{instruction}" if answer else instruction
            room = round(budget.usable * share) - estimate(system + ending) - 30
            if room < SMALLEST_PIECE:
                raise TalosError(f"The window of {link.name} is too small to summarise in. Set context.summary_model.")
            piece = next_piece(text, start, room)
            part = "" if len(piece) == len(text) else f"{start * 100 // len(text)}% read, "
            content = f"<conversation>\n{piece}\n</conversation>\n\n{ending}"
            request = Request(system, (), (says("user", content),), budget.reserve, "summary")
            try:
                answer = await self._send(link, request, progress, part)
                start += len(piece)
            except WindowOverflow as overflow:
                await link.learn(overflow, estimate(content) + budget.reserve)
                share *= 1 if link.info.window < budget.window else 0.7
        return answer

    async def consult(self, purpose: Purpose, system: str, text: str) -> str:
        link = await self._link()
        request = Request(system, (), (says("user", text),), self._budget(link).reserve, purpose)
        return await self._send(link, request, lambda _: None)

    async def close(self) -> None:
        for link in self._apart.values():
            await link.close()

    async def _link(self) -> Link:
        settings = self._session.settings
        name = settings.context.summary_model
        if not name or name == settings.model:
            return self._session.model
        if name not in self._apart:
            self._apart[name] = Link(settings, name)
            await self._apart[name].provider.describe()
        return self._apart[name]

    def _budget(self, link: Link) -> Budget:
        return Budget(link.info, self._session.settings.context)

    async def _send(self, link: Link, request: Request, progress: Progress, part: str = "") -> str:
        written, shown = 0, 0.0

        def listen(event: Event) -> None:
            nonlocal written, shown
            if isinstance(event, Retrying):
                written = 0
                progress(f"{event.cause}; trying again in {event.seconds:.0f} s")
            elif isinstance(event, TextDelta | ReasoningDelta):
                written += event.text.count(" ") if isinstance(event, TextDelta) else 0
                if time.monotonic() - shown > 0.5:
                    shown = time.monotonic()
                    progress(part + (f"{written:,} words written" if written else "thinking"))
            else:
                progress(f"{part}the model is reading")

        own = self._session.link
        if own and link.info.slots == 1 and link.name.partition("/")[0] == own.name.partition("/")[0]:
            waiting = "waiting for the reply: the server has one slot"
            reply, receipt = await self.slot.borrow(lambda: link.complete(request, listen), lambda: progress(waiting))
        else:
            reply, receipt = await link.complete(request, listen)
        await self._session.ledger.record(receipt)
        self._session.measured()
        if reply.message.calls:
            self._keeps_working.add(link.name)
        if fault := _fault(reply, request):
            raise TalosError(f"The answer of {link.name} was refused: {fault}.")
        return reply.message.text.strip()


def _fault(reply: Reply, request: Request) -> str:
    if reply.stop == "length":
        return f"it was cut off at the output cap of {request.max_tokens:,} tokens"
    if reply.stop == "refusal":
        return "the model declined to write it"
    if reply.message.calls:
        return "it was a tool call"
    if not reply.message.text.strip():
        return "it was empty, but for reasoning" if reply.message.reasoning else "it was empty"
    return ""
