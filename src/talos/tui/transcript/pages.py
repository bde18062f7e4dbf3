"""Keeps a few pages of the history as blocks. A gap stands for each of the others, until it is needed."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from talos.core.errors import TalosError
from talos.tui.transcript.blocks import GUTTER, Note
from talos.tui.transcript.entries import blocks_of
from talos.tui.transcript.rows import Piece, plain
from talos.tui.transcript.viewport import Block, Spot, Viewport

if TYPE_CHECKING:
    from talos.agent.chat import Chat
    from talos.tui.transcript.search import Query

PAGE = 200
OPEN_PAGES = 5
AHEAD = 30
"""A gap is opened when it comes within this many blocks of the view."""
SIFTED = 1_000
"""The entries that a search covers in one step. A newer search need not wait for more."""

Found = TypeVar("Found")


class Gap(Block):
    """The entries after `floor`, up to `entry`. Ids rise along a chat, though a rewind skips some."""

    def __init__(self, floor: int, last: int) -> None:
        super().__init__()
        self.floor, self.entry = floor, last
        self.offsets = [0, 3 * (last - floor)]

    def build(self) -> Sequence[Piece]:
        return plain("…", "trim muted", GUTTER)


class Pages:
    def __init__(self, chat: Chat, view: Viewport, in_use: Callable[[], bool]) -> None:
        self.unfolded = False
        """How blocks start out."""
        self._chat, self._view, self._in_use = chat, view, in_use
        self._open: dict[Gap, list[Block]] = {}
        self._newest: list[Block] = []
        self._floor = 0
        self._lock = asyncio.Lock()

    def grown(self, blocks: Sequence[Block], last: int) -> None:
        """Take note of new blocks, so that a chat that runs for days also keeps only a few pages."""
        self._newest += blocks
        if last - self._floor >= PAGE and self._newest:
            self._open[Gap(self._floor, last)], self._newest, self._floor = self._newest, [], last

    def start(self, page: Sequence[Block], first_parent: int, last: int) -> list[Block]:
        """The blocks that a chat opens with, given its newest page."""
        self._floor = last
        if page:
            self._open[Gap(first_parent, last)] = list(page)
        return [Gap(0, first_parent), *page] if first_parent else list(page)

    def due(self, first: Block, last: Block) -> bool:
        return not self._lock.locked() and bool(self._near(first, last) or self._far(None))

    async def tend(self) -> None:
        """Open the gaps near the view, and close pages that are far from it."""
        async with self._lock:
            while (shown := self._view.visible()) and (gap := self._near(shown[0][0].block, shown[-1][0].block)):
                below = self._view.order(Spot(gap)) > self._view.order(shown[0][0])
                await self._fill(self._up_to(gap, gap.floor + PAGE) if below else gap)
            self._close_far(None)

    async def reach(self, spot: Spot, fraction: float) -> Spot:
        """`spot`, or if it is in a gap, the block that lies that far into it. The pages between are not read."""
        if not isinstance(spot.block, Gap):
            return spot
        entry = spot.block.floor + 1 + int(fraction * (spot.block.entry - spot.block.floor))
        async with self._lock:
            while True:
                blocks = self._view.blocks
                block = next((each for each in blocks if each.entry >= entry), blocks[-1])
                if not isinstance(block, Gap):
                    return Spot(block)
                await self._fill(self._up_to(block, max(entry, block.floor) + PAGE // 2))

    async def find(
        self, look: Callable[[Block], Found | None], start: Block | None, step: int, query: Query | None = None
    ) -> Found | None:
        """The first thing that `look` finds beyond `start`, or else from the end. Only what matches `query` is read."""
        async with self._lock:
            blocks = self._view.blocks
            index = blocks.index(start) + step if start in blocks else len(blocks) - 1
            while 0 <= index < len(blocks):
                block = blocks[index]
                if not isinstance(block, Gap):
                    if (not query or query.pattern.search(block.text)) and (found := look(block)):
                        return found
                    index += step
                elif entry := await self._match_in(block, query, step) if query else block.entry:
                    first, stop = await self._fill(self._up_to(block, entry + PAGE // 2))
                    index = first if step > 0 else stop - 1
                else:
                    index = blocks.index(block) + step
            return None

    async def _match_in(self, gap: Gap, query: Query, step: int) -> int | None:
        """The gap's first entry in that direction that matches. The store sifts them, so few become blocks."""
        for first in range(gap.floor + 1, gap.entry + 1, SIFTED)[::step]:
            try:
                entries = await self._chat.sift(query.text, range(first, min(first + SIFTED, gap.entry + 1)))
            except TalosError:
                return first  # its page then shows what is wrong
            for entry in entries[::step]:
                if any(query.pattern.search(block.text) for block in blocks_of(entry)):
                    return entry.id
        return None

    async def _fill(self, gap: Gap) -> tuple[int, int]:
        """Put the gap's last page in its place. Returns where the new blocks start and stop."""
        page: list[Block]
        try:
            entries = [each for each in await self._chat.history(gap.entry, PAGE) if each.id > gap.floor]
        except TalosError as error:
            blocks = page = [Note(str(error), "error")]
        else:
            page = [block for entry in entries for block in blocks_of(entry)]
            floor = entries[0].parent if entries else gap.floor
            blocks = [Gap(gap.floor, floor), *page] if floor > gap.floor else page
            if page:
                self._open[Gap(floor, gap.entry)] = page
        for block in page:
            block.unfold(self.unfolded)
        self._close_far(page)
        index = self._view.blocks.index(gap)
        self._view.replace(index, index + 1, blocks)
        return index, index + len(blocks)

    def _up_to(self, gap: Gap, last: int) -> Gap:
        """Split the gap after that id, and return its first part."""
        if last >= gap.entry:
            return gap
        index, first = self._view.blocks.index(gap), Gap(gap.floor, last)
        self._view.replace(index, index + 1, [first, Gap(last, gap.entry)])
        return first

    def _near(self, first: Block, last: Block) -> Gap | None:
        blocks = self._view.blocks
        nearby = blocks[max(blocks.index(first) - AHEAD, 0) : blocks.index(last) + AHEAD]
        return next((block for block in reversed(nearby) if isinstance(block, Gap)), None)

    def _far(self, spared: list[Block] | None) -> list[Gap]:
        """The pages to close, the farthest from the view first. None is near enough to be opened again at once."""
        if len(self._open) <= OPEN_PAGES or self._in_use():
            return []
        blocks, view = self._view.blocks, self._view
        here = blocks.index(view.top.block) if view.top else len(blocks)
        distances = {
            gap: max(blocks.index(page[0]) - here, here - blocks.index(page[-1]))
            for gap, page in self._open.items()
            if page is not spared
        }
        far = [gap for gap in distances if distances[gap] > AHEAD + view.height]
        return sorted(far, key=distances.__getitem__, reverse=True)[: len(self._open) - OPEN_PAGES]

    def _close_far(self, spared: list[Block] | None) -> None:
        blocks = self._view.blocks
        for gap in self._far(spared):
            page = self._open.pop(gap)
            self._view.replace(blocks.index(page[0]), blocks.index(page[-1]) + 1, [gap])
