"""What Enter does with a draft: a command, a line for the shell, or a message."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from talos.core.errors import TalosError
from talos.tui.composer.secrets import with_consent

if TYPE_CHECKING:
    from talos.core.messages import Attachment
    from talos.tui.composer.composer import Composer

COMMAND = re.compile(r"/([\w:-]+)(?:\s+|$)")
"""A path such as /usr/bin is not one."""


class Sender:
    def __init__(self, composer: Composer) -> None:
        self._composer, self._host = composer, composer.host
        self._in_order = asyncio.Lock()
        self._sending: list[str] = []
        self.queued: tuple[str, ...] = ()

    @property
    def unsent(self) -> tuple[str, ...]:
        """What has left the composer and is not in the log yet."""
        return (*self.queued, *self._sending)

    async def submit(self, prompt: str = "") -> None:
        """Act on the draft; or on a `prompt` from the command line, which leaves what has been typed since alone."""
        composer, host = self._composer, self._host
        shown, text, added = prompt or composer.field.text, prompt or composer.field.whole, composer.chips.added
        clear: Callable[[], None] = (lambda: None) if prompt else composer.clear_text
        command = COMMAND.match(shown)
        action = host.registry.find(command[1]) if command else None
        if command and action and action.group != "Custom":
            argument = text[command.end() :].strip()
            if action.needs_argument and not argument:
                composer.field.set(f"/{action.name} ")
                host.flash(f"{action.usage}: {action.help}")
            else:
                clear()
                await host.carry_out(action, argument)
        elif shown.startswith("!"):
            if text[1:].strip():
                clear()
                host.attempt(self._shell(text))
        elif host.asking:
            host.flash("Not sent: Tab goes to the question above")
        elif text.strip() not in ("", "/") or added:
            # A plain task starts at once; a Textual worker would first post messages of its own.
            sending = asyncio.create_task(self.send(text, [attachment for _, attachment in added], bool(command)))  # noqa: RUF006
            await host.request_left()
            clear()
            composer.chips.set(chip for chip in composer.chips.added if chip not in added)
            host.attempt(self._see_through(sending, shown, text, added))

    async def send(self, text: str, attachments: list[Attachment], custom: bool) -> None:
        """`custom` says that the text is one of the user's own commands."""
        host = self._host
        self._sending.append(text)
        try:
            async with self._in_order:
                chat = await host.connect()
                message = await chat.extensions.expand(text) if custom else text.strip()
                if message is None:
                    raise self._unknown(text.split()[0])
                await with_consent(host, lambda: chat.send(message, attachments))
        except TalosError:
            self._sending.remove(text)
            raise
        self._sending.remove(text)
        self._composer.changed()

    async def _see_through(
        self, sending: asyncio.Task[None], shown: str, text: str, added: list[tuple[str, Attachment]]
    ) -> None:
        composer = self._composer
        try:
            await sending
        except TalosError:
            composer.put(text if shown == text else composer.field.pastes.fold(text))
            composer.chips.set([*added, *composer.chips.added])
            raise
        self._host.transcript.follow()

    async def _shell(self, text: str) -> None:
        try:
            chat = await self._host.connect()
            self._host.transcript.follow()
            with self._host.activity.working.command():
                await chat.shell(text[1:].strip())
        except TalosError:
            self._composer.put(text)
            raise

    def _unknown(self, command: str) -> TalosError:
        from talos.settings.check import did_you_mean

        guess = did_you_mean(command, [f"/{action.name}" for action in self._host.registry])
        return TalosError(f"There is no command {command}.{guess} To send this as a message, start it with a space.")
