"""Finding text in the chat, and the bar that asks for it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, takewhile
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input, Static

from talos.tui.action import host_of
from talos.tui.transcript.rows import Piece, Span, drawn, marked
from talos.tui.transcript.viewport import Block, Spot

if TYPE_CHECKING:
    from talos.tui.transcript.view import Transcript

LONGEST_QUERY = 200
HINT = "↑ earlier  ↓ later  Esc close"


class Hit(NamedTuple):
    block: Block
    piece: int
    number: int
    """Which of the piece's matches it is. That holds at any width."""


class Query(NamedTuple):
    text: str
    pattern: re.Pattern[str]


def query_for(text: str) -> Query | None:
    """Literal words in any case. Markdown's marks may stand between them, since the screen does not show those."""
    words = r"[\s*_`]{1,40}".join(map(re.escape, text.split()))
    return Query(text, re.compile(words, re.IGNORECASE)) if words else None


@lru_cache(128)
def _matches_in(piece: Piece, width: int, pattern: re.Pattern[str]) -> list[list[tuple[int, int, int]]]:
    """Each match, as the row, start and end of each part of it. A match may span wrapped rows."""
    rows = drawn(piece, width)
    texts = [row.content + ("" if row.wrapped else "\n") for row in rows]
    starts = list(accumulate(map(len, texts), initial=0))
    found = []
    for match in pattern.finditer("".join(texts)):
        parts = []
        for index in range(bisect_right(starts, match.start()) - 1, bisect_right(starts, match.end() - 1)):
            shift = sum(len(text) for text, _ in takewhile(_is_trim, rows[index].spans)) - starts[index]
            parts.append((index, max(match.start(), starts[index]) + shift, match.end() + shift))
        found.append(parts)
    return found


def _is_trim(span: Span) -> bool:
    return "trim" in span[1]


class Search(Horizontal):
    """It searches as the user types, newest first, and unfolds a block that hides a match."""

    DEFAULT_CSS = """
    Search { dock: bottom; height: 1; background: $panel; padding: 0 1; }
    Search > Static { width: auto; color: $muted; padding: 0 1; }
    Search > Input, Search > Input:focus { width: 1fr; background: $panel; background-tint: transparent; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,up,ctrl+f", "step(-1)", show=False, priority=True),
        Binding("down,shift+enter", "step(1)", show=False, priority=True),
        Binding("escape,ctrl+c", "close", show=False, priority=True),
    ]

    def __init__(self, transcript: Transcript) -> None:
        super().__init__()
        self._transcript, self._view = transcript, transcript.view
        self._query: Query | None = None
        self.hit: Hit | None = None
        self._unfolded: Block | None = None
        self.field = Input(compact=True, max_length=LONGEST_QUERY)
        self.field.cursor_blink = False
        self._status = Static(HINT, markup=False)

    def compose(self) -> ComposeResult:
        yield Static("Find")
        yield self.field
        yield self._status

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._query, self.hit = query_for(event.value), None
        self.action_step(-1)

    def action_step(self, step: int) -> None:
        self._step(step)

    def action_close(self) -> None:
        self._transcript.search = None
        self._transcript.paint()
        host_of(self).focus_composer()
        self.remove()

    def decorate(self, spot: Spot, spans: tuple[Span, ...]) -> tuple[Span, ...]:
        if not self._query or spot.piece < 0:
            return spans
        piece = spot.block.pieces[spot.piece]
        for number, parts in enumerate(_matches_in(piece, self._view.width, self._query.pattern)):
            look = "bold primary reverse" if Hit(spot.block, spot.piece, number) == self.hit else "underline selected"
            for row, start, end in parts:
                if row == spot.row:
                    spans = marked(spans, start, end, look)
        return spans

    @work(exclusive=True)
    async def _step(self, step: int) -> None:
        feed, query, last = self._transcript.feed, self._query, self.hit
        status = HINT
        if query and feed:
            pattern = query.pattern
            hit = last and next(self._hits(last.block, pattern, step, last), None)
            if not hit:
                self._status.update("searching…")
                start = last and last.block
                hit = await feed.pages.find(lambda block: self._first(block, pattern, step), start, step, query)
            if hit:
                self._show(hit, pattern)
            else:
                status = "no match" if not last else "no earlier match" if step < 0 else "no later match"
        self._status.update(status)
        self._transcript.paint()

    def _first(self, block: Block, pattern: re.Pattern[str], step: int) -> Hit | None:
        was = block.unfolded
        block.unfold(True)
        hit = next(self._hits(block, pattern, step), None)
        if not hit:
            block.unfold(was)
        elif block is not self._unfolded:
            if self._unfolded:
                self._unfolded.unfold(False)
            self._unfolded = None if was else block
        return hit

    def _hits(self, block: Block, pattern: re.Pattern[str], step: int, beyond: Hit | None = None) -> Iterator[Hit]:
        pieces = block.pieces
        start = min(beyond.piece, len(pieces) - 1) if beyond else 0 if step > 0 else len(pieces) - 1
        for index in range(start, len(pieces) if step > 0 else -1, step):
            if pattern.search(pieces[index].text):
                for number in range(len(_matches_in(pieces[index], self._view.width, pattern)))[::step]:
                    if not beyond or index != beyond.piece or (number - beyond.number) * step > 0:
                        yield Hit(block, index, number)

    def _show(self, hit: Hit, pattern: re.Pattern[str]) -> None:
        if hit.block not in self._view.blocks:
            self.hit = None
            return
        self.hit = hit
        row = _matches_in(hit.block.pieces[hit.piece], self._view.width, pattern)[hit.number][0][0]
        self._transcript.reveal(Spot(hit.block, hit.piece, row))
