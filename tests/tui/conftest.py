"""Drives the real app, with a real Chat, in Textual's headless terminal."""

import asyncio
import os
import time
from contextlib import asynccontextmanager

import pytest
from textual import events
from textual._context import visible_screen_stack
from textual.keys import _character_to_key

from talos.tui.action import host_of
from talos.tui.app import Talos

PATIENCE = int(os.environ.get("TUI_PATIENCE", "30"))


class User:
    """Presses keys and reads the screen. Everything that waits, waits for a condition."""

    def __init__(self, pilot):
        self.pilot, self.app, self.host = pilot, pilot.app, host_of(pilot.app)

    @property
    def chat(self):
        return self.host.chat

    @property
    def text(self):
        """The screen as plain text."""
        # Without the screens behind it, a dialog's background would be rendered blank, and stay so in the cache.
        visible_screen_stack.set(self.app._background_screens)
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert not self.app._exception, "The app has crashed."
            assert time.monotonic() < deadline, f"Waited in vain. The screen:\n{self.text}"
            await asyncio.sleep(0.02)

    async def see(self, *texts):
        await self.until(lambda: all(map(self.text.__contains__, texts)))

    async def gone(self, text):
        await self.until(lambda: text not in self.text)

    async def press(self, *keys):
        """Keys in Textual's spelling, each handled before the next."""
        for key in keys:
            character = key if len(key) == 1 else {"space": " ", "enter": "\r", "tab": "\t"}.get(key)
            self.app.post_message(events.Key(_character_to_key(key) if len(key) == 1 else key, character))
            await self.settle()

    async def type(self, text):
        """All in one burst, as a terminal delivers fast typing."""
        for character in text:
            self.app.post_message(events.Key(_character_to_key(character), character))
        await self.settle()

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.settle()

    async def send(self, text):
        """Type a message or a command, and press Enter."""
        await self.type(text)
        await self.press("enter")

    async def ask(self, text):
        """Send a message, and wait for its turn to end."""
        ended = []
        stop = self.chat.subscribe(lambda event: ended.append(type(event).__name__ == "TurnEnded"))
        await self.send(text)
        await self.until(lambda: any(ended))
        stop()
        await self.settle()

    async def settle(self):
        # One round to hand an event to its widget, one for it to bubble up, and one for what its binding posts.
        for _ in range(3):
            if self.app.is_running:
                await self.pilot._wait_for_screen()


@pytest.fixture
def tui(project):
    """`async with tui(size=(80, 24), permission="ask") as user`. Other options are those of `Chat.open`."""

    @asynccontextmanager
    async def opened(size=(120, 40), prompt="", attach=(), **options):
        async with Talos(options, prompt, attach).run_test(size=size) as pilot:
            user = User(pilot)
            await user.until(lambda: user.app.start.done)
            yield user

    return opened


@pytest.fixture(params=[(120, 40), (80, 24)], ids=["120x40", "80x24"])
def picture(request, project, snap_compare):
    """`assert picture(steps)`, in a test that is not async, compares the screen after `await steps(user)`."""

    def compare(steps, **options):
        async def before(pilot):
            user = User(pilot)
            await user.until(lambda: user.app.start.done)
            await steps(user)

        return snap_compare(Talos(options), terminal_size=request.param, run_before=before)

    return compare
