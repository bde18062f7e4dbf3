"""Text selected with the mouse. Its ends are places in blocks, so it holds while the view scrolls or streams."""

import re
from typing import NamedTuple

from rich.cells import chop_cells

from talos.tui.transcript.rows import Row, divide
from talos.tui.transcript.viewport import Spot, Viewport

_WORD = re.compile(r"[\w/~-]+(?:[.:][\w/~-]+)*|.")


class Point(NamedTuple):
    spot: Spot
    offset: int
    """In characters of the row."""


def point_at(spot: Spot, row: Row, cell: int) -> Point:
    before = chop_cells(row.text, cell) if cell > 0 else []
    return Point(spot, len(before[0]) if before else 0)


def word_at(point: Point, row: Row) -> "Selection":
    """A word, a name or a path."""
    word = next((each for each in _WORD.finditer(row.text) if each.end() > point.offset), None)
    start, end = word.span() if word else (point.offset, point.offset + 1)
    return Selection(Point(point.spot, start), Point(point.spot, end - 1))


class Selection(NamedTuple):
    """It includes the characters at both ends."""

    anchor: Point
    head: Point

    def ordered(self, view: Viewport) -> list[Point]:
        return sorted(self, key=lambda point: (view.order(point.spot), point.offset))

    def within(self, view: Viewport, spot: Spot, row: Row) -> tuple[int, int] | None:
        """The selected characters of one row."""
        first, last = self.ordered(view)
        if not view.order(first.spot) <= view.order(spot) <= view.order(last.spot):
            return None
        return _range(first, last, spot, row)

    def text(self, view: Viewport) -> str:
        """Without margins and line numbers, and with wrapped lines whole again."""
        first, last = self.ordered(view)
        parts, end = [], view.order(last.spot)
        for spot, row in view.after(first.spot):
            if view.order(spot) > end:
                break
            if row.content or not row.text.strip():
                parts.append(Row(divide(row.spans, _range(first, last, spot, row))[1]).content)
                parts.append("" if row.wrapped else "\n")
        return "".join(parts).strip("\n")


def _range(first: Point, last: Point, spot: Spot, row: Row) -> tuple[int, int]:
    start = first.offset if spot == first.spot else 0
    return start, max(start, last.offset + 1 if spot == last.spot else len(row.text))
