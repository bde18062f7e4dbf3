"""The main screen. It lays out the widgets, routes keys to them, and is the `Host` of every action."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingsMap
from textual.screen import Screen
from textual.widget import Widget

from talos.core.errors import TalosError
from talos.tui.action import Action, Result
from talos.tui.actions import ACTIONS
from talos.tui.composer.composer import Composer
from talos.tui.compositor import SparingCompositor
from talos.tui.connection import Connection
from talos.tui.lines import HeaderLine, StatusLine, TextLine
from talos.tui.registry import Registry

if TYPE_CHECKING:
    from talos.agent.chat import Chat
    from talos.core.events import Level
    from talos.tui.activity import Activity
    from talos.tui.app import Talos
    from talos.tui.panel.panel import Panel
    from talos.tui.relay import Relay
    from talos.tui.start import Start
    from talos.tui.transcript.view import Transcript

PANEL_FROM = 110
"""The width from which the panel has its own place. Below it, it is an overlay."""


class ChatScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "DraftField"
    app: Talos
    # These are made after the first frame.
    transcript: Transcript
    panel: Panel
    activity: Activity
    relay: Relay

    def __init__(self, start: Start) -> None:
        super().__init__()
        self._compositor = SparingCompositor()
        self._start = start
        self.connection = Connection(self, start.chat_options)
        self.registry = Registry(ACTIONS)
        self.composer = Composer(self)
        self._header, self._status = HeaderLine(), StatusLine()
        self._gap = TextLine(id="gap")
        self._column = Widget(self._header, self._gap, self.composer, id="column")
        self._body = Widget(self._column, id="body")
        self._wide = self._panel_wanted = self._beside = True
        self._overlay = False

    def compose(self) -> ComposeResult:
        self.rebind({})
        self._place_panel(self.app.size.width)
        yield from (self._body, self._status)

    def begin(self) -> None:
        """Paint the first frame now, not at the next tick of Textual's timer, and only then load the rest."""
        self._compositor_refresh()
        self.attempt(self._start.go_on(self))

    def _compositor_refresh(self) -> None:
        # During a batch, Textual would render frames only to throw them away.
        if not self.app._batch_count:
            super()._compositor_refresh()

    async def mount_rest(self) -> None:
        from talos.tui.activity import Activity
        from talos.tui.panel.panel import Panel
        from talos.tui.relay import Relay
        from talos.tui.transcript.view import Transcript

        self.transcript, self.panel, self.activity = Transcript(), Panel(self), Activity(self)
        self.relay = Relay(self)
        self.panel.display = self._beside
        self._gap.display = False
        await asyncio.gather(
            self._column.mount(self.transcript, self.activity, self.composer.completions, before=self.composer)(),
            self.composer.mount(self.composer.chips)(),
            self._body.mount(self.panel)(),
        )

    async def take(self, event: events.Key | events.Paste) -> bool:
        """Whether the composer or the approval prompt used it. They get keys first-hand, and so in order."""
        approval = self.activity.approval if self.asking else None
        if self.focused is None:
            self.focus_composer()
        if approval and self.focused is approval:
            if isinstance(event, events.Paste):
                approval.leave()
            elif approval.take(event):
                return True
        if self.focused is not self.composer.field:
            return False
        if approval and not (isinstance(event, events.Key) and event.key == "tab"):
            approval.wait_for_stillness()
        if isinstance(event, events.Paste):
            await self.composer.paste(event.text)
            return True
        return await self.composer.take(event)

    def action_next(self) -> None:
        if self.asking and self.focused is self.composer.field:
            self.set_focus(self.activity.approval)
        else:
            self.focus_next()

    def action_perform(self, name: str) -> None:
        self.perform(name)

    def on_resize(self, event: events.Resize) -> None:
        self._place_panel(event.size.width)

    def on_descendant_focus(self) -> None:
        if self._overlay and self.focused is self.composer.field:
            self.focus_composer()

    def on_screen_resume(self) -> None:
        if self.asking and self.activity.approval:
            self.activity.approval.wait_for_stillness()

    def _place_panel(self, width: int) -> None:
        self._wide = width >= PANEL_FROM
        self._beside = self._wide and self._panel_wanted
        self._overlay &= not self._wide
        self._column.set_class(self._beside, "-beside-panel")
        if self.connection.loaded.is_set():
            self.panel.display = self._beside or self._overlay
            self._status.update()

    def show_state(self) -> None:
        self._header.update(self.chat)
        self._status.update()

    def rebind(self, keys: Mapping[str, str]) -> list[str]:
        problems = self.registry.rebind(keys)
        bound = {key: f"perform('{action.name}')" for key, action in self.registry.keys.items()}
        # Outside the composer, which gets its keys first-hand, these two only move the focus.
        bound |= {"tab": "next", "shift+tab": "app.focus_previous"}
        self._bindings = BindingsMap(Binding(key, action) for key, action in bound.items())
        return problems

    async def run(self, action: Action, argument: str) -> None:
        await (self.connect() if action.needs_chat else self.connection.loaded.wait())
        if work := action.run(self, argument):
            await work

    # The rest is the Host protocol, where each is explained.

    @property
    def chat(self) -> Chat:
        if self.connection.chat is None:
            raise TalosError("No chat is open. Mend what is reported above, then /reload.")
        return self.connection.chat

    @property
    def ready(self) -> bool:
        return self.connection.chat is not None

    @property
    def asking(self) -> bool:
        return self.ready and self.activity.approval is not None

    async def request_left(self) -> None:
        if self.ready:
            await self.relay.request_left()

    async def connect(self) -> Chat:
        return await self.connection.connect()

    def say(self, text: str, level: Level = "info") -> None:
        if self.connection.loaded.is_set():
            self.relay.release()
            self.transcript.say(text, level)
        else:
            self.flash(text)

    def flash(self, text: str) -> None:
        self._status.flash(text)

    def alert(self, text: str) -> None:
        if self.chat.settings.notify:
            self.app.write(self.app.alerts.codes(text))

    def perform(self, name: str, argument: str = "") -> None:
        if action := self.registry.find(name):
            self.attempt(self.run(action, argument))

    async def carry_out(self, action: Action, argument: str = "") -> None:
        await self.connection.loaded.wait()
        from talos.tui.panel.keys import carry_out

        await carry_out(self, self.run(action, argument))

    def attempt(self, work: Awaitable[object]) -> None:
        async def guarded() -> None:
            try:
                await work
            except TalosError as error:
                self.say(str(error), "error")

        self.run_worker(guarded(), description="attempt")

    def key_for(self, name: str) -> str:
        return next(iter(self.registry.labels(name)), f"/{name}")

    async def show(self, screen: Screen[Result]) -> Result:
        dismissed: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self.app.push_screen(screen, lambda result: None if dismissed.done() else dismissed.set_result(result))
        result: Result = await dismissed
        return result

    def show_panel(self, pane: Literal["context", "facts", "versions"]) -> None:
        self._panel_wanted, self._overlay = self._panel_wanted or self._wide, True
        self._place_panel(self.size.width)
        self.panel.show(pane)

    def toggle_panel(self) -> None:
        if self._wide:
            self._panel_wanted = not self._panel_wanted
        if self._wide or self._overlay:
            self.focus_composer()
        else:
            self.show_panel(self.panel.pane)

    def focus_composer(self) -> None:
        self._overlay = False
        self.set_focus(self.composer.field, scroll_visible=False)
        self._place_panel(self.app.size.width)

    def set_draft(self, text: str) -> None:
        self.composer.put(text)

    async def attach(self, path: str | Path) -> None:
        await self.composer.chips.add(path)

    async def open_chat(self, resume: int | None = None) -> None:
        await self.connection.switch(resume)

    async def reload(self) -> None:
        await self.connection.reload()

    def use_theme(self, name: str | None) -> None:
        self.app.use_theme(name)

    async def copy(self, text: str) -> None:
        from talos.tui.clipboard import copy

        outcome = await copy(text, self.app.write)
        self.flash(outcome)

    async def edit(self, text: str) -> str:
        from talos.tui.editor import edit

        return await edit(self.app, text)
