"""The Textual application: its theme, its terminal, and the way in for every key."""

import os
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from textual import events
from textual.app import App
from textual.screen import Screen
from textual.theme import Theme
from textual.worker import WorkerFailed

from talos.core.errors import TalosError
from talos.tui.alerts import Alerts
from talos.tui.chat_screen import ChatScreen
from talos.tui.start import Start
from talos.tui.themes import DEFAULT, first_theme, load_theme


class Talos(App[None], inherit_bindings=False):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    TITLE = "talos"
    main: ChatScreen

    def __init__(
        self,
        options: dict[str, Any],
        prompt: str = "",
        attach: Sequence[str] = (),
        started: Callable[[], None] = lambda: None,
    ) -> None:
        """`options` are those of `Chat.open`. `started` is called once everything has been loaded."""
        # By its convention NO_COLOR counts only when it is not empty, which Textual does not know.
        if not os.environ.get("NO_COLOR"):
            os.environ.pop("NO_COLOR", None)
        self._colours = first_theme(colourless="NO_COLOR" in os.environ)
        super().__init__()
        self.register_theme(self._colours)
        self.set_reactive(App.theme, self._colours.name)
        self.animation_level = "none"
        self._disable_tooltips = self._disable_notifications = True
        self.start = Start(options, prompt, attach, started)
        self.alerts = Alerts()

    @property
    def current_theme(self) -> Theme:
        """Known before Textual's constructor asks, so that the styles are worked out once."""
        return self._colours

    def get_default_screen(self) -> Screen[None]:
        self.main = ChatScreen(self.start)
        return self.main

    def on_load(self) -> None:
        # Textual would draw the first frame twice, and once more for the keys that were typed while it loaded.
        self._begin_batch()

    def on_ready(self) -> None:
        self._end_batch()
        self.main.call_later(self.main.begin)
        # After Ctrl+Z and fg the terminal is blank, which Textual does not know.
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh())

    def use_theme(self, name: str | None) -> None:
        theme = load_theme(name or DEFAULT)
        if theme != self._colours and not self.no_color:
            self._colours = theme
            self.register_theme(theme)
            self.set_reactive(App.theme, theme.name)
            self.mutate_reactive(App.theme)

    def write(self, codes: str) -> None:
        if codes and self._driver:
            self._driver.write(codes)

    def copy_to_clipboard(self, text: str) -> None:
        self._clipboard = text
        self.main.attempt(self.main.copy(text))

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.AppFocus | events.AppBlur):
            # Textual would restyle the screen and drop the focus, and with it a file dropped from another window.
            self.alerts.focused = isinstance(event, events.AppFocus)
            if self.alerts.focused and self.main.ready:
                self.main.chat.refresh()
        elif isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.alerts.key_pressed()
            if not await self._taken(event):
                await super().on_event(event)
        else:
            await super().on_event(event)

    async def _taken(self, event: events.Key | events.Paste) -> bool:
        main = self.main
        if self.screen is not main:
            action = main.registry.keys.get(event.key) if isinstance(event, events.Key) else None
            if action and action.name in ("quit", "suspend"):
                main.perform(action.name)
                return True
            return False
        try:
            return await main.take(event)
        except TalosError as error:
            main.say(str(error), "error")
            return True

    async def on_unmount(self) -> None:
        self.main.composer.save_now()
        await self.main.connection.close()

    def _print_error_renderables(self) -> None:
        """A plain traceback. Textual's shows local variables, which can hold a key."""
        if error := self._exception:
            traceback.print_exception(error.error if isinstance(error, WorkerFailed) else error)
        self._exit_renderables.clear()
