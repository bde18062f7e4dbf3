"""Markdown tables, drawn a few rows at a time on columns that all the rows share."""

import re
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len

from talos.documents.display import safe
from talos.tui.transcript.prose import inline
from talos.tui.transcript.rows import Row, Span, divide, wrap

GAP = 3
NARROWEST = 8
"""Where columns would have to be squeezed below this, each row is listed as a record instead."""

_BAR = re.compile(r"(?<!\\)\|")
_HIDDEN = re.compile(r"`|\*\*|~~")


class Columns(NamedTuple):
    titles: tuple[str, ...]
    rulers: tuple[str, ...]
    """Such as ":--" and "--:", which give the alignment."""
    widths: tuple[int, ...]


def columns(texts: list[str]) -> Columns:
    """From a table's chunks. A row with too many cells adds columns, so that no text is lost."""
    titles, rulers, *_ = [*_cells(texts[0]), ()]
    widths = (_widths(text, not number) for number, text in enumerate(texts))
    return Columns(titles, rulers, tuple(max(each) for each in zip_longest(*widths, fillvalue=1)))


def draw_table(text: str, width: int, table: Columns, first: bool) -> list[Row]:
    body = _cells(text)[2 if first else 0 :]
    widths = _squeezed(table.widths, width - GAP * (len(table.widths) - 1))
    if widths is None:
        return [row for cells in body or [()] for row in _record(table.titles, cells, width)]
    rows = []
    if first:
        rows += _line(table.titles, widths, table.rulers, "bold")
        rows.append(Row((("─┼─".join("─" * each for each in widths), "faint"),)))
    return rows + [row for cells in body for row in _line(cells, widths, table.rulers, "")]


def _cells(text: str) -> list[tuple[str, ...]]:
    found = []
    for line in text.removesuffix("\n").split("\n"):
        cells = _BAR.split(" ".join(safe(line).split()).removeprefix("|"))
        found.append(tuple(cell.strip().replace("\\|", "|") for cell in (cells if cells[-1] else cells[:-1])))
    return found


@lru_cache(1024)
def _widths(text: str, first: bool) -> list[int]:
    """Close enough without parsing the cells, which waits until they are seen."""
    rows = _cells(_HIDDEN.sub("", text))
    if first:
        del rows[1:2]
    return [max(1, *map(cell_len, column)) for column in zip_longest(*rows, fillvalue="")]


def _squeezed(widths: tuple[int, ...], room: int) -> list[int] | None:
    """Narrow columns keep their width, and the wide ones share what is left."""
    for number, each in enumerate(sorted(widths)):
        share = room // (len(widths) - number)
        if each > share:
            return [min(width, share) for width in widths] if share >= NARROWEST else None
        room -= each
    return list(widths)


def _line(cells: tuple[str, ...], widths: list[int], rulers: tuple[str, ...], look: str) -> list[Row]:
    padded = (*cells, *[""] * len(widths))
    wrapped = [wrap(inline(cell.replace("<br>", "\n"), look), each) for cell, each in zip(padded, widths, strict=False)]
    rows = []
    for parts in zip_longest(*wrapped, fillvalue=Row()):
        spans: list[Span] = []
        for part, width, ruler in zip(parts, widths, (*rulers, *[""] * len(widths)), strict=False):
            text = part.text.rstrip()
            spare = width - cell_len(text)
            left = 0 if not ruler.endswith(":") else spare // 2 if ruler.startswith(":") else spare
            spans += [
                (" " * left, ""),
                *divide(part.spans, [len(text)])[0],
                (" " * (spare - left), ""),
                (" │ ", "faint"),
            ]
        rows.append(Row(tuple(spans[:-2])))
    return rows


def _record(titles: tuple[str, ...], cells: tuple[str, ...], width: int) -> list[Row]:
    rows = []
    for title, cell in zip_longest(titles, cells, fillvalue=""):
        rows += wrap([*inline(title, "muted"), (": ", "muted"), *inline(cell)], width)
    return [*rows, Row((("─" * min(width, 20), "faint"),))]
