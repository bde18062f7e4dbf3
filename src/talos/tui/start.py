"""What follows the first frame: loading the rest of talos, opening the chat, and what the command line asked for."""

import asyncio
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from talos.core.errors import TalosError
from talos.tui.chat_screen import ChatScreen

LATER = (
    "agent.chat",
    "tui.activity",
    "tui.composer.drafts",
    "tui.panel.context",
    "tui.panel.panel",
    "tui.relay",
    "tui.transcript.feed",
    "tui.transcript.view",
)


class Start:
    def __init__(self, options: dict[str, Any], prompt: str, files: Sequence[str], then: Callable[[], None]) -> None:
        self._picking = options.get("resume") == "pick"
        self.chat_options = {**options, "resume": None} if self._picking else options
        self._prompt, self._files, self._then = prompt, files, then
        self.done = False

    async def go_on(self, screen: ChatScreen) -> None:
        # In a thread, so that what is typed meanwhile still appears.
        await asyncio.to_thread(lambda: [import_module(f"talos.{name}") for name in LATER])
        await screen.mount_rest()
        screen.connection.loaded.set()
        recovered = await screen.composer.recover(wanted=not self._prompt)
        try:
            chat = await screen.connect()
            attached = [await _attach(screen, path) for path in (*recovered, *self._files)]
        except TalosError:
            screen.set_draft(self._prompt)
            raise
        finally:
            self.done = True
            self._then()
        # Trusting the project can set the model, so each is decided only once the one before is closed.
        if chat.settings.untrusted:
            await _open(screen, "trust")
        if not chat.model:
            await _open(screen, "setup")
        if self._picking:
            await _open(screen, "chats")
        if self._prompt and all(attached):
            await screen.composer.sender.submit(self._prompt)
        else:
            screen.set_draft(self._prompt)


async def _attach(screen: ChatScreen, path: str) -> bool:
    try:
        await screen.attach(path)
    except TalosError as error:
        screen.say(str(error), "error")
        return False
    return True


async def _open(screen: ChatScreen, name: str) -> None:
    if action := screen.registry.find(name):
        await screen.run(action, "")
