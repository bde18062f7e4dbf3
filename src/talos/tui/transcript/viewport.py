"""Which rows of a list of blocks are in view.

A position is a place in a block, not a distance from the top. So nothing out of sight is ever drawn or
measured, and nothing that changes out of sight can move the view.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from talos.tui.transcript.rows import BLANK, Piece, Row, drawn


class Block:
    """One thing that is shown, such as a message or a call."""

    tight = False
    """No blank row comes between two tight blocks."""
    foldable = False
    unfolded = False
    entry = 0
    """The id of the entry that it shows, if any."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        """All that it can show, to search and to copy."""

    def build(self) -> Sequence[Piece]:
        raise NotImplementedError

    def fences(self) -> dict[int, str]:
        """Its blocks of code, by the piece that each starts in."""
        return {}

    @cached_property
    def pieces(self) -> Sequence[Piece]:
        return self.build()

    @cached_property
    def offsets(self) -> list[int]:
        """Roughly at which row each piece starts, and last where they end. It is for the scrollbar."""
        heights = (max(1, each.text.count("\n"), len(each.text) // 80) for each in self.pieces)
        return list(accumulate(heights, initial=0))

    def changed(self) -> None:
        for name in ("pieces", "offsets"):
            self.__dict__.pop(name, None)

    def unfold(self, unfolded: bool) -> None:
        if self.foldable and unfolded != self.unfolded:
            self.unfolded = unfolded
            self.changed()


class Spot(NamedTuple):
    block: Block
    piece: int = -1
    """-1 is the blank row above the block."""
    row: int = 0


class Viewport:
    def __init__(self, follows: bool) -> None:
        self.blocks: list[Block] = []
        self.width = 80
        self.height = 24
        self.top: Spot | None = None
        """The first row in view. None is the home position: the end if the view `follows`, else the start."""
        self.held = False
        """The view stays where it is even at the end, as it must under a mouse that is selecting."""
        self._follows = follows
        self._reading: tuple[Spot, int] | None = None

    def visible(self) -> list[tuple[Spot, Row]]:
        """The rows in view. A view that has run past the end is brought back to it."""
        if self.top or not self._follows:
            rows = list(islice(self.after(self.top), self.height + 1))
            if len(rows) + self.held > self.height:
                return rows[: self.height]
        rows = list(islice(self.before(None), self.height))[::-1]
        self.top = None if self._follows or not rows else rows[0][0]
        return rows

    def after(self, spot: Spot | None) -> Iterator[tuple[Spot, Row]]:
        """The rows from `spot` on, or from the start."""
        start, piece, row = self.order(spot) if spot else (0, -1, 0)
        for index in range(start, len(self.blocks)):
            block = self.blocks[index]
            for number in range(piece, len(block.pieces)):
                rows = self._rows(index, number)
                yield from ((Spot(block, number, each), rows[each]) for each in range(row, len(rows)))
                row = 0
            piece, row = -1, 0

    def before(self, spot: Spot | None) -> Iterator[tuple[Spot, Row]]:
        """The rows above `spot`, or from the end, going up."""
        start = self.blocks.index(spot.block) if spot else len(self.blocks) - 1
        for index in range(start, -1, -1):
            block = self.blocks[index]
            for number in range(len(block.pieces) - 1, -2, -1):
                if spot and index == start and number > spot.piece:
                    continue
                rows = self._rows(index, number)
                if spot and index == start and number == spot.piece:
                    rows = rows[: spot.row]
                yield from ((Spot(block, number, each), rows[each]) for each in range(len(rows) - 1, -1, -1))

    def order(self, spot: Spot) -> tuple[int, int, int]:
        return self.blocks.index(spot.block), spot.piece, spot.row

    def hold(self) -> None:
        """Stop following."""
        rows = self.visible()
        self.top = rows[0][0] if rows else None

    def move(self, count: int) -> None:
        """Scroll down by that many rows, or up. Reaching the end starts following."""
        self.hold()
        if self.top:
            self.show(self.top, -count)

    def show(self, spot: Spot, above: int = 0) -> None:
        """Put `spot` that many rows below the top."""
        passed = list(islice(self.before(spot), above) if above > 0 else islice(self.after(spot), 1 - above))
        self.top = passed[-1][0] if passed else spot
        self.visible()

    def resize(self, width: int, height: int) -> None:
        """The text that was at the top stays there, however often it is wrapped anew."""
        top = self.top
        if top and width != self.width and 0 <= top.piece < len(top.block.pieces):
            piece = top.block.pieces[top.piece]
            known = self._reading and self._reading[0] == top
            offset = self._reading[1] if self._reading and known else _ends(drawn(piece, self.width)[: top.row])[-1]
            ends = _ends(drawn(piece, width))
            self.top = top._replace(row=max(0, min(bisect_right(ends, offset), len(ends) - 1) - 1))
            self._reading = self.top, offset
        self.width, self.height = width, height

    def replace(self, start: int, stop: int, blocks: Sequence[Block]) -> None:
        """Swap blocks for others. If the view began in one that goes, it begins at the next that stays."""
        if self.top and self.top.block in self.blocks[start:stop] and self.top.block not in blocks:
            self.top = Spot(self.blocks[stop]) if stop < len(self.blocks) else None
        self.blocks[start:stop] = blocks

    def extent(self, spot: Spot) -> tuple[int, int]:
        """Roughly how many rows are above `spot`, and how many there are."""
        heights = [block.offsets[-1] + (not block.tight) for block in self.blocks]
        offsets = spot.block.offsets
        within = offsets[min(spot.piece, len(offsets) - 1)] + spot.row if spot.piece >= 0 else 0
        return sum(heights[: self.blocks.index(spot.block)]) + within, sum(heights)

    def locate(self, fraction: float) -> tuple[Spot, float]:
        """The place that far down, and how far into its block that is."""
        starts = list(accumulate((block.offsets[-1] + (not block.tight) for block in self.blocks), initial=0))
        wanted = int(fraction * max(starts[-1] - self.height, 0))
        index = min(bisect_right(starts, wanted), len(self.blocks)) - 1
        block, within = self.blocks[index], wanted - starts[index]
        piece = bisect_right(block.offsets, within) - 1
        return Spot(block, piece, within - block.offsets[piece]), within / max(block.offsets[-1], 1)

    def _rows(self, index: int, piece: int) -> Sequence[Row]:
        block = self.blocks[index]
        if piece >= 0:
            return drawn(block.pieces[piece], self.width)
        apart = not (block.tight and self.blocks[index - 1].tight) if index else self._follows
        return drawn(BLANK, 2) if apart and block.pieces else ()


def _ends(rows: Sequence[Row]) -> list[int]:
    """The characters up to each row, counted in a way that wrapping does not change."""
    return list(accumulate((len(row.content) + (not row.wrapped) for row in rows), initial=0))
