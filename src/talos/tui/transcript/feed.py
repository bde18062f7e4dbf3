"""Turns a chat's events into blocks. What is still streaming or running stays below all that is settled."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal

from talos.core import events
from talos.core.entries import Entry, Notice, Rewrite
from talos.core.messages import Message
from talos.tui.transcript.blocks import Note, Reply, Thought, Welcome
from talos.tui.transcript.calls import Call
from talos.tui.transcript.entries import blocks_of
from talos.tui.transcript.pages import Pages
from talos.tui.transcript.prose import parser
from talos.tui.transcript.viewport import Block, Viewport

if TYPE_CHECKING:
    from talos.agent.chat import Chat

Change = Literal["", "grown", "settled", "rewound"]


class Feed:
    def __init__(self, chat: Chat, view: Viewport, in_use: Callable[[], bool]) -> None:
        self.pages = Pages(chat, view, in_use)
        self.chat, self._view = chat, view
        self._streams: dict[type[Block], tuple[Reply | Thought, list[str]]] = {}
        """The reasoning and the reply that are arriving, each with the deltas that it has yet to take."""
        self._running: dict[str, Call] = {}
        self._plan: Call | None = None
        self._welcome: Welcome | None = None
        self._first = 0
        """The id of the first entry that came as an event."""
        self._loaded = 0
        """The id of the last entry that came with the newest page. Its event may still be on the way."""

    def start(self, entries: Sequence[Entry], key_for: Callable[[str], str]) -> None:
        """Put the newest page above anything that came while it was read."""
        entries = [each for each in entries if not self._first or each.id < self._first]
        page = [block for entry in entries for block in blocks_of(entry)]
        self._follow_plan(page)
        if entries:
            self._loaded = entries[-1].id
            page = self.pages.start(page, entries[0].parent, entries[-1].id)
        if not page and not self._first:
            page = [welcome := Welcome(key_for)]
            self._welcome = welcome
        self._view.replace(0, 0, page)

    def handle(self, event: events.Event) -> Change:
        match event:
            case events.TextDelta(text=text):
                return self._stream(Reply, text)
            case events.ReasoningDelta(text=text):
                return self._stream(Thought, text)
            case events.ToolProgress(call_id=id, text=text) if id in self._running:
                self._running[id].progress(text)
                return "grown"
            case events.ToolStarted(call=call, subject=subject):
                self._remove(self._running.pop(call.id, None))
                self._running[call.id] = Call(call.name, subject, own=call.id.startswith("user"))
                self._view.blocks.append(self._running[call.id])
            case events.Logged(entry=Entry(payload=Rewrite(cause="rewind"))):
                return "rewound"
            case events.Logged(entry=entry):
                self._log(entry)
            case events.RequestSent() if not parser.cache_info().currsize:
                # While the model thinks, so that the first reply does not stall on an import.
                asyncio.get_running_loop().run_in_executor(None, parser)
                return ""
            case events.Retrying():
                self._void()
            case events.TurnEnded(outcome=outcome, error=error):
                self._void()
                if outcome == "failed":
                    self.say(f"{error}\n/retry goes on from here.", "error")
                elif outcome == "interrupted":
                    self.say("Interrupted. Say what to do instead, or /retry.", "warning")
            case events.Remark(text=text, level=level):
                self.say(text, level)
            case events.CompactionStopped(cause=cause, cancelled=cancelled):
                self.say(cause, "info" if cancelled else "warning")
            case _:
                return ""
        return "settled"

    def say(self, text: str, level: events.Level) -> None:
        self._settle([Note(text, level)])

    def flush(self) -> None:
        """Hand the deltas to their blocks, once a frame."""
        for block, deltas in self._streams.values():
            if deltas:
                block.update(block.text + "".join(deltas))
                deltas.clear()

    async def complete(self, block: Block) -> None:
        """Give a call the whole of its output, where the model read only the start and the end."""
        if isinstance(block, Call) and block.result and block.result.blob:
            block.show_output(await self.chat.full_output(block.result))

    def _stream(self, kind: type[Reply | Thought], text: str) -> Change:
        if kind not in self._streams:
            block = kind()
            block.unfold(self.pages.unfolded)
            if isinstance(block, Thought):
                block.streaming = True
            self._streams[kind] = block, []
            self._view.blocks.append(block)
        self._streams[kind][1].append(text)
        return "grown"

    def _log(self, entry: Entry) -> None:
        self._first = self._first or entry.id
        blocks = blocks_of(entry) if entry.id > self._loaded else []
        for block in blocks:
            block.unfold(self.pages.unfolded)
        match entry.payload:
            case Message(role="assistant"):
                blocks = [self._streamed(block) for block in blocks]
                self._void()
            case Message(results=results):
                for result in results:
                    self._remove(self._running.pop(result.call_id, None))
            case Notice(kind="shell", subject=command):
                id = next((id for id, call in self._running.items() if call.trace.subject == command), "")
                self._remove(self._running.pop(id, None))
        if blocks:
            self._remove(self._welcome)
            self._welcome = None
        self._follow_plan(blocks)
        self._settle(blocks)
        self.pages.grown(blocks, entry.id)

    def _streamed(self, logged: Block) -> Block:
        """The block that streamed this text, if any did, so that the view and a selection in it hold."""
        if type(logged) not in self._streams:
            return logged
        block, _ = self._streams.pop(type(logged))
        if isinstance(block, Thought):
            block.streaming = False
        block.update(logged.text)
        block.entry = logged.entry
        self._view.blocks.remove(block)
        return block

    def _settle(self, blocks: Sequence[Block]) -> None:
        at = len(self._view.blocks) - len(self._streams) - len(self._running)
        self._view.replace(at, at, blocks)

    def _void(self) -> None:
        while self._streams:
            self._remove(self._streams.popitem()[1][0])

    def _remove(self, block: Block | None) -> None:
        if block:
            index = self._view.blocks.index(block)
            self._view.replace(index, index + 1, [])

    def _follow_plan(self, blocks: Sequence[Block]) -> None:
        for block in blocks:
            if isinstance(block, Call) and block.trace.kind == "plan":
                for plan in filter(None, (self._plan, block)):
                    plan.current = plan is block
                    plan.changed()
                self._plan = block
