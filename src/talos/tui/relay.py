"""Hands a chat's events to the widgets, but never while a request is about to leave."""

import asyncio
from typing import TYPE_CHECKING

from talos.core.events import Asked, Event, Logged, Measured, TurnEnded, TurnStarted

if TYPE_CHECKING:
    from talos.tui.chat_screen import ChatScreen

HOLD_SECONDS = 0.02
"""Long enough for a request to leave, also after a quick tool, and too short to see."""


class Relay:
    """Drawing takes a few milliseconds of the loop that also builds the request, and the model's answer takes
    hundreds. So what leads up to a request is drawn a moment later, all in one frame."""

    def __init__(self, screen: "ChatScreen") -> None:
        self._screen, self._app = screen, screen.app
        self._held: list[Event] = []
        self._deadline: asyncio.TimerHandle | None = None
        self._released = asyncio.Event()

    def __call__(self, event: Event) -> None:
        self._held.append(event)
        if isinstance(event, TurnStarted | Logged):
            self._hold()
        elif not self._deadline or isinstance(event, Asked | TurnEnded):
            self.release()

    def _hold(self) -> None:
        if not self._deadline:
            self._deadline = asyncio.get_running_loop().call_later(HOLD_SECONDS, self.release)
            self._released.clear()

    async def request_left(self) -> None:
        """Give the request that has just been set off its moment."""
        self._hold()
        await self._released.wait()

    def release(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None
            self._released.set()
        held, self._held = self._held, []
        if not self._app.is_running:
            return
        try:
            for event in held:
                self._deliver(event)
        except Exception as error:
            # The caller is the agent or a timer, and neither would bring a widget's fault to light.
            self._app._handle_exception(error)

    def _deliver(self, event: Event) -> None:
        screen = self._screen
        screen.transcript.handle(event)
        screen.panel.handle(event)
        screen.activity.handle(event)
        if isinstance(event, Measured | TurnEnded):
            screen.show_state()
