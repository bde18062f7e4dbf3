"""The Textual application."""

from typing import Any

from textual.app import App
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Input

from talos.core.errors import TalosError
from talos.tui.themes import DEFAULT, load_theme


class ChatScreen(Screen[None]):
    ready = False

    def compose(self):
        from talos.tui.panel.panel import Panel
        from talos.tui.transcript.view import Transcript

        self.transcript, self.panel = Transcript(), Panel(self)
        self.panel.styles.width = 42
        self.panel.display = self.app.size.width >= 110
        with Horizontal():
            with Vertical():
                yield self.transcript
                yield Input(id="composer")
            yield self.panel

    async def on_mount(self):
        from talos.tui.screens.actions import ACTIONS as screens
        from talos.tui.transcript.actions import ACTIONS as transcript

        self.actions = {action.name: action for action in (*screens, *transcript)}
        for action in self.actions.values():
            for key in action.keys:
                self._bindings.bind(key, f"perform('{action.name}')")
        self.focus_composer()
        await self.open_chat(self.app.options.get("resume"))

    async def open_chat(self, resume=None):
        from talos import Chat

        self.chat = await Chat.open(**self.app.options | {"resume": resume, "interactive": True})
        await self.transcript.attach(self.chat)
        self.panel.attach(self.chat)
        self.chat.subscribe(self.transcript.handle)
        self.chat.subscribe(self.panel.handle)
        self.ready = True

    async def on_unmount(self):
        await self.chat.close()

    def on_input_submitted(self, event):
        if event.input.id == "composer":
            event.input.value = ""
            if event.value.startswith("/"):
                self.perform(*event.value[1:].split(" ", 1))
            else:
                self.attempt(self.chat.send(event.value))

    def attempt(self, work):
        async def guarded():
            try:
                await work
            except TalosError as error:
                self.say(str(error), "error")

        self.run_worker(guarded())

    def perform(self, name, argument=""):
        async def run():
            if work := self.actions[name].run(self, argument):
                await work

        self.attempt(run())

    action_perform = perform

    def say(self, text, level="info"):
        self.transcript.say(text, level)

    flash = say

    def key_for(self, name):
        return next((key.title() for key in self.actions[name].keys), f"/{name}")

    async def show(self, screen):
        return await self.app.push_screen_wait(screen)

    def show_panel(self, pane):
        self.panel.display = True
        self.panel.show(pane)

    def focus_composer(self):
        self.query_one("#composer").focus()

    def set_draft(self, text):
        self.query_one("#composer").value = text


class Talos(App[None]):
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, options: dict[str, Any], prompt: str = "", attach=()) -> None:
        super().__init__()
        self.options = options
        self.register_theme(load_theme(DEFAULT))
        self.theme = DEFAULT
        self.stylesheet.set_variables(self.get_css_variables())

    def get_default_screen(self):
        return ChatScreen()
