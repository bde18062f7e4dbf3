"""What the user has allowed: calls that run unasked, and a project's own settings."""

import asyncio
from collections.abc import Sequence
from functools import partial

from talos.documents.display import visible
from talos.settings.trust import trust
from talos.tui.action import Host
from talos.tui.panel.keys import Key
from talos.tui.screens.picker import Choice, Picker, matching
from talos.tui.screens.reader import choose, read

SCOPES = {"always": "always, in this project", "chat": "in this chat"}


class Rules(Picker[int]):
    typing = previews = False
    empty = 'No rules yet. Answer "for this chat" or "always" when talos asks, and the rule appears here.'

    async def choices(self, query: str) -> Sequence[Choice]:
        self._rules = await self.host.chat.rules.list()
        listed = (Choice(number, visible(rule.text), SCOPES[rule.scope]) for number, rule in enumerate(self._rules, 1))
        return matching(listed, query)

    def offers(self, value: int | None) -> list[Key]:
        if value is None:
            return []
        whole = partial(read, self.host, "This runs without asking", self._rules[value - 1].text)
        return [Key("enter", "read", whole), Key("d", "delete", partial(self._remove, value))]

    async def _remove(self, number: int) -> None:
        rule = await self.host.chat.rules.remove(number)
        self.tell(f"talos will ask again before: {rule.text}")


async def rules(host: Host, _: str) -> None:
    about = f"Beyond what the {host.chat.permission} mode allows, these run without asking."
    await host.show(Rules(host, "Permissions", about, classes=""))


async def review_trust(host: Host, _: str) -> None:
    chat = host.chat
    settings = chat.settings
    if not settings.untrusted:
        host.say("Nothing in this project's settings is waiting for your trust.")
        return
    lines = "\n".join(f"  {visible(line)}" for line in settings.untrusted)
    text = (
        "This project's settings could run code, send your requests elsewhere or widen permissions:\n\n"
        f"{lines}\n\nNone of that applies until you trust it. If it changes, talos asks again."
    )
    # This opens unasked at the start, so the answer is a key that nobody types as part of a message.
    if await choose(host, "Trust this project?", text, {"ctrl+y": "trust"}, "not now"):
        await asyncio.to_thread(trust, chat.project.root, settings)
        await chat.reload()
        host.say("This project's settings now apply.")
