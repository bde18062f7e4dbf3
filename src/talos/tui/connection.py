"""The app's hold on a chat: opening one, leaving it for another, and telling the widgets."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from talos.core.errors import TalosError
from talos.tui.action import Action, Host

if TYPE_CHECKING:
    from talos.agent.chat import Chat
    from talos.tui.chat_screen import ChatScreen


class Connection:
    def __init__(self, screen: ChatScreen, options: dict[str, Any]) -> None:
        self._screen = screen
        self._options = {**options, "interactive": True}
        self.chat: Chat | None = None
        self.loaded = asyncio.Event()
        """Set once the agent has been imported and every widget mounted."""
        self._opening = asyncio.Lock()
        self._unsubscribe: Callable[[], None] = lambda: None

    async def connect(self) -> Chat:
        await self.loaded.wait()
        async with self._opening:
            return self.chat or await self._open(self._options.get("resume"))

    async def switch(self, resume: int | None) -> None:
        """The open chat is left only once the other has opened."""
        await self.loaded.wait()
        async with self._opening:
            if not (self.chat and resume is not None and resume == self.chat.id):
                await self._open(resume)

    async def close(self) -> None:
        self._unsubscribe()
        if self.chat:
            await self.chat.close()

    async def reload(self) -> None:
        if self.chat:
            await self.chat.reload()
            self._warn((*self.chat.settings.warnings, *self._apply_settings(self.chat)))
            await self._find_commands(self.chat)
        await self.connect()
        self._screen.flash("The settings have been read again")

    async def _open(self, resume: int | str | None) -> Chat:
        from talos.agent.chat import Chat

        screen, old = self._screen, self.chat
        options: dict[str, Any] = {**self._options, "resume": resume}
        chat = await Chat.open(**options)
        if old:
            await _carry_over(old, chat, fresh=resume is None)
            screen.composer.take_back()
            screen.composer.history.forget_recent()
            self._unsubscribe()
            screen.relay.release()
        self.chat, self._unsubscribe = chat, chat.subscribe(screen.relay)
        screen.activity.reset()
        screen.panel.attach(chat)
        problems = self._apply_settings(chat)
        await screen.transcript.attach(chat)
        self._warn((*chat.warnings, *problems))
        if old:
            await old.close()
        screen.attempt(self._warm(chat))
        return chat

    def _apply_settings(self, chat: Chat) -> list[str]:
        """Returns what could not be applied."""
        screen = self._screen
        problems = screen.rebind(chat.settings.keys)
        try:
            screen.use_theme(chat.settings.theme)
        except TalosError as error:
            problems.append(str(error))
        screen.show_state()
        return problems

    def _warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self._screen.say(warning, "warning")

    async def _warm(self, chat: Chat) -> None:
        await self._find_commands(chat)
        if chat is self.chat:
            await chat.warm()

    async def _find_commands(self, chat: Chat) -> None:
        commands = await chat.extensions.commands()
        actions = (_custom(each.name, each.description, each.hint) for each in commands)
        self._warn(self._screen.registry.set_custom(actions))


def _custom(name: str, description: str, hint: str) -> Action:
    async def run(host: Host, argument: str) -> None:
        await host.composer.sender.send(f"/{name} {argument}", [], custom=True)

    # An argument that is not in brackets would be required, and only the command's text knows if it is.
    return Action(name, description, run, "Custom", argument=hint and f"[{hint.strip('[]')}]")


async def _carry_over(old: Chat, new: Chat, *, fresh: bool) -> None:
    """What the user has chosen in this run lasts, though a stored chat keeps its own model."""
    if new.permission != old.permission:
        await new.set_permission(old.permission)
    if fresh and new.settings.persona != old.settings.persona:
        await new.set_persona(old.settings.persona)
    if fresh and old.model and new.model != old.model:
        await new.set_model(old.model)
    if fresh and new.settings.effort != old.settings.effort:
        await new.set_effort(old.settings.effort)
