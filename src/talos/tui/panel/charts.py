"""The bar of the window, and the plot of each request's size."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from talos.core.measure import Measure, Spending
from talos.core.messages import Receipt
from talos.tui.panel.figures import short
from talos.tui.panel.rows import Row, Span

FILLED, FREE, THRESHOLD, RESERVE = "█", "·", "┃", "░"
COMPACTED, MISSED = "▼", "×"
RISING = " ▁▂▃▄▅▆▇█"
AXIS = 6


def bar(measure: Measure, width: int) -> list[Span]:
    """The whole window to scale. A cell has the colour of the row that fills most of it."""
    scale = width / max(measure.window, measure.tokens, 1)
    reserve = min(width, max(1, round(measure.reserved * scale))) if measure.reserved else 0
    cells = [(FREE, "faint")] * (width - reserve) + [(RESERVE, "muted")] * reserve
    spans, start = [], 0.0
    for share in measure.blocks:
        spans.append((start, start := start + share.tokens * scale, share.kind))
    for x in range(min(width, max(1, round(start))) if spans else 0):
        *_, kind = max(spans, key=lambda span: min(span[1], x + 1) - max(span[0], x))
        cells[x] = (FILLED, f"kind-{kind}")
    if measure.threshold is not None:
        cells[min(width - 1, int(measure.threshold * scale))] = (THRESHOLD, "foreground")
    return _joined(cells)


def gauge(ratio: float, width: int) -> str:
    """A thin bar, of which anything but zero shows something."""
    halves = max(round(ratio * width * 2), ratio > 0)
    return ("━" * (halves // 2) + "╸" * (halves % 2)).ljust(width)


def plot(spending: Spending, width: int, height: int) -> list[Row]:
    """A column for each of the chat's requests, or for each few once they outnumber the columns."""
    chat = [receipt for receipt in spending.recent if receipt.purpose == "chat"]
    requests = [(now.usage.input or now.estimate, _mark(before, now)) for before, now in pairwise(chat[:1] + chat)]
    if len(requests) < 2:
        return []
    room = max(1, width - AXIS)
    count = min(room, len(requests))
    groups = [requests[a:b] for a, b in pairwise(len(requests) * column // count for column in range(count + 1))]
    columns = [(max(size for size, _ in group), max(mark for _, mark in group)) for group in groups]
    thickness = 2 if len(columns) * 2 <= room else 1
    peak = max(1, *(size for size, _ in columns))
    looks = {COMPACTED: "accent", MISSED: "warning", " ": "secondary"}
    rows = []
    for level in reversed(range(height)):
        eighths = [max(1, round(size / peak * height * 8)) - level * 8 for size, _ in columns]
        cells = [
            (RISING[max(0, min(8, part))].ljust(thickness), looks[mark])
            for part, (_, mark) in zip(eighths, columns, strict=True)
        ]
        label = short(peak) if level == height - 1 else ""
        rows.append(Row([Span(label.ljust(AXIS), "muted"), *_joined(cells)]))
    marks = [mark for _, mark in columns]
    if set(marks) != {" "}:
        rows.append(Row([Span(" " * AXIS), *_joined([(mark.ljust(thickness), looks[mark]) for mark in marks])]))
    names = ((COMPACTED, "compacted"), (MISSED, "miss"))
    legend = [Span(f" {mark} {name}", looks[mark]) for mark, name in names if mark in marks]
    title = f"Last {len(requests)} requests" if spending.requests > len(spending.recent) else "Size per request"
    return [Row([Span(title, "muted")], legend), *rows]


def _mark(before: Receipt, receipt: Receipt) -> str:
    if receipt.version > before.version:
        return COMPACTED
    return MISSED if receipt.miss else " "


def _joined(cells: Sequence[tuple[str, str]]) -> list[Span]:
    return [Span("".join(text for text, _ in run), look) for look, run in groupby(cells, lambda cell: cell[1])]
