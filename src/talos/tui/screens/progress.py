"""The one way to wait for long work: it shows how far it has got, and Esc stops it."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from textual.app import ComposeResult

from talos.tui.action import Host
from talos.tui.panel.charts import gauge
from talos.tui.panel.keys import Key
from talos.tui.panel.rows import Row, Rows, Span
from talos.tui.screens.dialog import Dialog

Result = TypeVar("Result")
Report = Callable[[int, int, str], None]
"""Takes how much is done, of how much, and a few words."""


class Progress(Dialog[None]):
    def __init__(self, host: Host, title: str, words: str) -> None:
        super().__init__(host, title)
        self._rows = Rows(self._draw, "progress")
        self._state = (0, 0, words)
        self._seconds = 0

    def body(self) -> ComposeResult:
        yield self._rows

    def on_mount(self) -> None:
        self.set_interval(1, self._tick)

    def keys(self) -> list[Key]:
        return [Key("escape", "stop", self.close)]

    def report(self, done: int, total: int, words: str) -> None:
        self._state = (done, total, words)
        self._rows.call_later(self._rows.redraw)  # which may be asked for from any thread

    def _tick(self) -> None:
        self._seconds += 1
        self._rows.redraw()

    def _draw(self, width: int) -> list[Row]:
        done, total, words = self._state
        if not total:
            return [Row([Span(words)], [Span(f"{self._seconds}s" if self._seconds else "", "muted")])]
        filled = gauge(min(1, done / total), width).rstrip()
        bar = [Span(filled, "primary"), Span("─" * (width - len(filled)), "faint")]
        return [Row([Span(words)], [Span(f"{done * 100 // total}%", "bold")]), Row(bar)]


async def wait(host: Host, title: str, words: str, work: Callable[[Report], Awaitable[Result]]) -> Result | None:
    """The work's result, or None if the user stopped it."""
    screen = Progress(host, title, words)
    task = asyncio.ensure_future(work(screen.report))

    def stop(_: None) -> None:
        task.cancel()

    try:
        await host.app.push_screen(screen, stop)
        await asyncio.wait([task])
    finally:
        task.cancel()
        screen.close()
    return None if task.cancelled() else task.result()
