"""Rows of styled text, and the pieces that are drawn to them. Neither knows the theme or the terminal."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from talos.documents.display import safe

PIECE = 3000
"""The most characters that are drawn at once, so that no text is long enough to hold up a frame."""
TAB = 4

Span = tuple[str, str]
"""Text and its look: names from `palette`, such as "bold muted". The look "trim" is never copied or searched."""
Click = Literal["", "toggle", "copy"]


class Row(NamedTuple):
    spans: tuple[Span, ...] = ()
    wrapped: bool = False
    """Its line goes on in the next row."""
    click: Click = ""

    @property
    def text(self) -> str:
        return "".join([text for text, _ in self.spans])

    @property
    def content(self) -> str:
        return "".join([text for text, look in self.spans if "trim" not in look])


class Piece(NamedTuple):
    """A short run of text, and how to draw it: `draw(text, width, *arguments)`. Equal pieces are drawn once."""

    draw: Callable[..., list[Row]]
    text: str
    arguments: tuple[Hashable, ...] = ()
    indent: int = 0


@lru_cache(512)
def drawn(piece: Piece, width: int) -> list[Row]:
    indent = min(piece.indent, width // 2)
    rows = piece.draw(piece.text, max(width - indent, 2), *piece.arguments)
    return prefixed(rows, (" " * indent, "trim")) if indent else rows


def blank(text: str, width: int) -> list[Row]:
    return [Row()]


BLANK = Piece(blank, "")


def line_end(text: str, start: int) -> int:
    """Just past the line that starts at `start`. A line longer than a piece ends early, after a blank if it can."""
    limit = start + PIECE
    end = text.find("\n", start, limit) + 1
    if not end and len(text) > limit:
        end = text.rfind(" ", limit - 200, limit) + 1
    return end or min(limit, len(text))


def slices(text: str) -> Iterator[str]:
    """Text in pieces. Each ends with a newline, unless its last line goes on in the next."""
    text, start = text.removesuffix("\n") + "\n", 0
    while start < len(text):
        end = text.rfind("\n", start, start + PIECE) + 1 or line_end(text, start)
        yield text[start:end]
        start = end


def plain(text: str, look: str = "", indent: int = 0) -> list[Piece]:
    return [Piece(draw_plain, each, (look,), indent) for each in slices(text)]


def draw_plain(text: str, width: int, look: str) -> list[Row]:
    return continued(wrap([(safe(text).removesuffix("\n").expandtabs(TAB), look)], width), text)


def continued(rows: list[Row], source: str) -> list[Row]:
    """Mark the last row as wrapped, if `source` was cut within a line."""
    return rows if source.endswith("\n") or not rows else [*rows[:-1], rows[-1]._replace(wrapped=True)]


def lines(spans: Iterable[Span]) -> list[list[Span]]:
    found: list[list[Span]] = [[]]
    for text, look in spans:
        first, *others = text.split("\n")
        if first:
            found[-1].append((first, look))
        found += [[(other, look)] if other else [] for other in others]
    return found


def wrap(spans: Iterable[Span], width: int) -> list[Row]:
    """Break at newlines and between words. The blank at a break stays in its row, and may pass `width`."""
    rows = []
    for line in lines(spans):
        parts = divide(line, _breaks("".join([text for text, _ in line]), max(width, 2)))
        rows += [Row(part, True) for part in parts[:-1]]
        rows.append(Row(parts[-1]))
    return rows


def _breaks(text: str, width: int) -> list[int]:
    cuts: list[int] = []
    start = 0
    while True:
        # Accents and joined emoji have no width, so a row can hold more characters than cells.
        fits = width if text.isascii() else len(chop_cells(text[start : start + 2 * width], width)[0]) or 1
        if start + fits >= len(text):
            return cuts
        start = text.rfind(" ", start + fits // 3, start + fits + 1) + 1 or start + fits
        if start == len(text):
            return cuts
        cuts.append(start)


def divide(spans: Sequence[Span], cuts: Sequence[int]) -> list[tuple[Span, ...]]:
    """Split at these character offsets, which ascend. There is always one part more than there are cuts."""
    if not cuts:
        return [tuple(spans)]
    parts: list[list[Span]] = [[] for _ in range(len(cuts) + 1)]
    part = offset = 0
    for text, look in spans:
        start, end = offset, offset + len(text)
        while part < len(cuts) and cuts[part] < end:
            if cuts[part] > start:
                parts[part].append((text[start - offset : cuts[part] - offset], look))
                start = cuts[part]
            part += 1
        parts[part].append((text[start - offset :], look))
        offset = end
    return [tuple(part) for part in parts]


def marked(spans: Sequence[Span], start: int, end: int, look: str) -> tuple[Span, ...]:
    """Add a look to the characters from `start` to `end`, trim aside."""
    before, inside, after = divide(spans, (start, end))
    return (*before, *[(text, old if "trim" in old else f"{old} {look}") for text, old in inside], *after)


def prefixed(rows: Iterable[Row], first: Span, rest: Span | None = None) -> list[Row]:
    return [
        Row((rest if rest and number else first, *row.spans), row.wrapped, row.click) for number, row in enumerate(rows)
    ]


def filled(rows: Iterable[Row], width: int, look: str) -> list[Row]:
    """Rows on a background that reaches `width`."""
    return [
        row._replace(
            spans=(
                *[(text, f"{look} {old}") for text, old in row.spans],
                (" " * (width - cell_len(row.text)), f"trim {look}"),
            )
        )
        for row in rows
    ]


def shortened(text: str, width: int, keep_end: bool = False) -> str:
    if cell_len(text) <= width:
        return text
    if keep_end:
        return shortened(text[::-1], width)[::-1]
    return set_cell_size(text, max(width - 1, 0)) + "…"
