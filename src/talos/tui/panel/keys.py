"""The keys that a pane or a screen offers at the moment. One list gives both their effect and their hints."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from string import ascii_lowercase
from typing import NamedTuple

from rich.cells import cell_len
from textual.actions import SkipAction
from textual.binding import Binding, BindingType
from textual.widget import Widget

from talos.tui.action import Host
from talos.tui.panel.rows import Row, Span

NAMES = {"escape": "Esc", "enter": "Enter", "tab": "Tab"}
PATIENCE = 0.5
ready: ContextVar[asyncio.Event | None] = ContextVar("ready", default=None)
"""Set by a dialog that a key has opened, once it can take the keys that follow."""


class Key(NamedTuple):
    key: str
    label: str
    """Its hint; without one it has none."""
    run: Callable[[], Awaitable[object] | None]


def bindings(*others: str) -> list[BindingType]:
    """Sends every key that may be on offer to `action_press`.

    A priority binding is done before the next key is routed, so text typed right after `a` reaches the field.
    """
    keys = (*ascii_lowercase, "enter", "escape", *others)
    return [Binding(key, f"press('{key}')", show=False, priority=True) for key in keys]


def offered(keys: Iterable[Key], pressed: str) -> Key:
    """Raises `SkipAction` for a key that is not on offer, so that it goes on to whoever wants it."""
    for key in keys:
        if key.key == pressed:
            return key
    raise SkipAction


async def carry_out(host: Host, work: Awaitable[object]) -> None:
    """Start a key's work, and hold back later keys for a moment, so that they act on what it leaves."""
    settled = asyncio.Event()

    async def run() -> None:
        ready.set(settled)
        try:
            await work
        finally:
            settled.set()

    host.attempt(run())
    with suppress(TimeoutError):
        await asyncio.wait_for(settled.wait(), PATIENCE)


async def caught_up(widget: Widget) -> None:
    """Wait until a text box has taken the keys that were typed before this one."""
    done = asyncio.Event()
    if widget.call_later(done.set):
        with suppress(TimeoutError):
            await asyncio.wait_for(done.wait(), PATIENCE * 10)


def hints(keys: Iterable[Key], width: int) -> list[Row]:
    """As many lines as the hints need. Each can be clicked."""
    lines: list[list[Span]] = []
    used = width
    for key, label, _ in keys:
        if not label:
            continue
        name = NAMES.get(key) or (key.title() if "+" in key else key)
        size = cell_len(f"{name} {label}")
        if used + size > width:
            lines.append([])
            used = 0
        lines[-1] += [Span(name, "", key), Span(f" {label}", "muted", key)]
        if used + size + 2 <= width:
            lines[-1].append(Span("  "))
        used += size + 2
    return [Row(line) for line in lines]
