"""Asks before a secret file is attached."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from talos.core.errors import TalosError
from talos.tui.action import Host

Result = TypeVar("Result")


async def with_consent(host: Host, work: Callable[[], Awaitable[Result]]) -> Result:
    """Do `work`, and again after each secret file that it stops at and that the user then allows."""
    from talos.agent.attachments import SecretFile

    while True:
        try:
            return await work()
        except SecretFile as refusal:
            from talos.tui.screens.reader import choose

            name = refusal.path.name
            text = (
                f"{name} holds secrets. Attaching it sends them to the model's provider, and stores them in the chat."
            )
            # This can open while the user is typing on, so the answer is a key that is part of no message.
            if not await choose(host, "Attach a secret file?", text, {"ctrl+y": "attach it"}):
                raise TalosError(f"{name} was not attached, and nothing was sent.") from None
            host.chat.attachments.approve(refusal.path)
