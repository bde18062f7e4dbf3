"""The transcript: a pager over a chat, painted at a steady pace. It loads the rest when it is given a chat."""

from __future__ import annotations

import asyncio
from itertools import islice
from typing import TYPE_CHECKING

from textual import work

from talos.tui.action import host_of
from talos.tui.transcript.pager import Pager
from talos.tui.transcript.rows import Row, Span
from talos.tui.transcript.viewport import Block, Spot

if TYPE_CHECKING:
    from talos.agent.chat import Chat
    from talos.core.events import Event, Level
    from talos.tui.transcript.feed import Feed
    from talos.tui.transcript.search import Search

STREAM_SECONDS = 1 / 15


class Transcript(Pager):
    DEFAULT_CSS = "Transcript { width: 1fr; height: 1fr; }"
    MARGIN = 1

    def __init__(self) -> None:
        super().__init__(follows=True)
        self.feed: Feed | None = None
        self.search: Search | None = None
        self.picked: Block | None = None
        """The block that the keys for unfolding and copying act on."""
        self._frame: asyncio.TimerHandle | None = None
        self._painted = 0.0

    async def attach(self, chat: Chat) -> None:
        await self._load(self._reset(chat))

    def handle(self, event: Event) -> None:
        match self.feed and self.feed.handle(event):
            case "grown" if not self._frame:
                self._paint_at(self._painted + STREAM_SECONDS)
            case "settled":
                self._paint_soon()
            case "rewound" if self.feed:
                host_of(self).attempt(self._load(self._reset(self.feed.chat)))

    def say(self, text: str, level: Level = "info") -> None:
        """It also works without a chat, which is how the user learns why none could be opened."""
        from talos.tui.transcript.blocks import Note

        if self.feed:
            self.feed.say(text, level)
        else:
            self.view.blocks.append(Note(text, level))
        self._paint_soon()

    def follow(self) -> None:
        self.view.top = self.picked = self.selection = None
        self._paint_soon()

    def paint(self) -> None:
        if self._frame:
            self._frame.cancel()
        self._frame, self._painted = None, asyncio.get_running_loop().time()
        if self.feed:
            self.feed.flush()
        if self.is_attached:
            super().paint()
            if self.feed and self.shown and self.feed.pages.due(self.shown[0][0].block, self.shown[-1][0].block):
                self._tend(self.feed)

    def rows_for_text(self) -> int:
        return max(self.size.height - bool(self.search), 1)

    def decorate(self, shown: list[tuple[Spot, Row]]) -> list[tuple[Span, ...]]:
        texts = []
        for (spot, _), spans in zip(shown, super().decorate(shown), strict=True):
            margin = ("▌", "primary") if spot.block is self.picked and spot.piece >= 0 else (" ", "")
            texts.append((margin, *(self.search.decorate(spot, spans) if self.search else spans)))
        if self._offers_way_back():
            label = f" ↓ {host_of(self).key_for('bottom')} for the latest "
            texts[-1] = ((" " * ((self.size.width - len(label)) // 2), ""), (label, "muted on-panel"))
        return texts

    def clicked(self, spot: Spot, row: Row) -> bool:
        if self._offers_way_back() and spot == self.shown[-1][0]:
            self.follow()
        elif row.click == "toggle":
            self.toggle(spot.block)
        else:
            return super().clicked(spot, row)
        return True

    def seek(self, fraction: float) -> None:
        if fraction >= 1:
            self.follow()
        elif self.feed and self.view.blocks:
            self._seek(self.feed, fraction)

    def reveal(self, spot: Spot) -> None:
        """Scroll only if `spot` is out of sight."""
        if spot not in (each for each, _ in self.view.visible()[: -1 if self.view.top else None]):
            self.view.show(spot, self.view.height // 3)
        self.paint()

    def toggle(self, block: Block) -> None:
        """The block's first row stays where it is, unless it must rise to bring the rest into view."""
        first, spots = Spot(block, 0), [spot for spot, _ in self.view.visible()]
        block.unfold(not block.unfolded)
        self.selection = None
        rows = sum(spot.block is block for spot, _ in islice(self.view.after(first), self.view.height - 1))
        self.view.show(first, min(spots.index(first) if first in spots else 1, self.view.height - 1 - rows))
        self.paint()
        if self.feed and block.unfolded:
            host_of(self).attempt(self._complete(self.feed, block))

    def toggle_all(self) -> None:
        if self.feed:
            self.feed.pages.unfolded = not self.feed.pages.unfolded
            for block in self.view.blocks:
                block.unfold(self.feed.pages.unfolded)
            if self.view.top and self.view.top.block.foldable:
                self.view.top = Spot(self.view.top.block)
            self.selection = None
            self.paint()

    def pick(self, step: int) -> None:
        """Pick the block before or after the one that is picked, or else the last in view."""
        self.paint()
        blocks = self.view.blocks
        if self.picked in blocks:
            index = max(blocks.index(self.picked) + step, 0)
        else:
            index = blocks.index(self.shown[-1][0].block) if self.shown else 0
        if index >= len(blocks):
            self.follow()
        else:
            self.picked = blocks[index]
            self.reveal(Spot(self.picked, 0))
            host = host_of(self)
            uses = (("expand", "unfolds it"), ("copy", "copies it"), ("interrupt", "lets go"))
            host.flash(", ".join(f"{host.key_for(name)} {does}" for name, does in uses))

    async def find(self, query: str) -> None:
        from talos.tui.transcript.search import Search

        if not self.search:
            self.search = Search(self)
            await self.mount(self.search)
        self.search.field.focus()
        if query:
            self.search.field.value = query
        self.paint()

    def _reset(self, chat: Chat) -> Feed:
        from talos.tui.transcript.feed import Feed

        self.workers.cancel_node(self)
        if self.search:
            self.search.action_close()
        if self.feed:
            self.view.blocks, self.shown = [], []
        self.view.top = self.picked = self.selection = None
        self.feed = Feed(chat, self.view, lambda: self.selection is not None)
        return self.feed

    async def _load(self, feed: Feed) -> None:
        from talos.tui.transcript.pages import PAGE

        entries = await feed.chat.history(limit=PAGE)
        if feed is self.feed:
            feed.start(entries, host_of(self).key_for)
            self.paint()

    @work(group="pages")
    async def _tend(self, feed: Feed) -> None:
        await feed.pages.tend()
        self.paint()

    @work(group="seek", exclusive=True)
    async def _seek(self, feed: Feed, fraction: float) -> None:
        self.view.show(await feed.pages.reach(*self.view.locate(fraction)))
        self.paint()

    async def _complete(self, feed: Feed, block: Block) -> None:
        await feed.complete(block)
        self.paint()

    def _offers_way_back(self) -> bool:
        return bool(self.view.top and not self.search and not self.selection and self.view.height > 3)

    def _paint_soon(self) -> None:
        self._paint_at(0)

    def _paint_at(self, when: float) -> None:
        if self._frame and self._frame.when() > when:
            self._frame.cancel()
            self._frame = None
        # Going through the message queue gives the frame this widget's context, whichever task sent the event.
        self._frame = self._frame or asyncio.get_running_loop().call_at(when, self.call_next, self.paint)
