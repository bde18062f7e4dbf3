"""The first run: three ways to a model. Esc goes back a step."""

from collections.abc import Awaitable, Callable
from functools import partial

from talos.agent.models import Connected
from talos.core.errors import TalosError
from talos.providers.faults import Fault
from talos.tui.action import Host
from talos.tui.screens import models
from talos.tui.screens.editor import ask
from talos.tui.screens.picker import Choice, Menu, current, pick

KEPT = "It is kept in the system keyring, never in a chat or the project."


async def set_up(host: Host, _: str = "") -> None:
    ways = [
        Choice(_by_key, "Paste an API key", detail="Anthropic, OpenAI, OpenRouter, Gemini and others"),
        Choice(_by_address, "Give a server's address", detail="Ollama, llama.cpp, LM Studio, vLLM or a gateway"),
        Choice(
            _on_this_machine, "Run a small model on this machine", detail="No key and no cost, but slow and limited"
        ),
    ]
    preamble = round(host.chat.measure.preamble, -2)
    about = f"Each request here starts with a preamble of about {preamble:,} tokens. /model changes the model later."
    way, problem = None, ""
    while True:
        menu = Menu(host, "Set up a model", ways, about, "aside")
        menu.wanted = way
        menu.tell(problem, "error")
        if not (way := await host.show(menu)):
            break
        problem = ""
        try:
            if await way(host):
                return
        except TalosError as error:
            problem = str(error)
    if host.chat.model is None:
        host.say(f"No model is set yet. {host.key_for('setup')} sets one up.", "warning")


async def _by_key(host: Host) -> bool:
    keyed = await host.chat.models.keyed()
    choices = [Choice(one, one.title, "has a key" if one.has_key else "", current(one.has_key)) for one in keyed]
    if not (provider := await pick(host, "Whose key?", choices, classes="aside")):
        return False
    about = f"Get one at {provider.key_page}\n{KEPT} {provider.variable} works too."
    save = partial(host.chat.models.save_key, provider.name)
    return await _use(host, await _ask(host, f"{provider.title} key", about, save, secret=True))


async def _by_address(host: Host) -> bool:
    about = "Such as localhost:11434 for Ollama, or https://llm.example.com/v1. talos finds out what runs there."

    async def connect(url: str) -> Connected:
        try:
            return await host.chat.models.try_address(url)
        except Fault as fault:
            if fault.status not in (401, 403):
                raise
        found = await _ask(
            host, "This server wants a key", KEPT, partial(host.chat.models.try_address, url), secret=True
        )
        if not found:
            raise TalosError("This server wants a key. Press Enter to give one.")
        return found

    return await _use(host, await _ask(host, "Server address", about, connect))


async def _on_this_machine(host: Host) -> bool:
    return await models.use(host, host.chat.models.embedded)


async def _ask(
    host: Host, title: str, about: str, connect: Callable[[str], Awaitable[Connected]], *, secret: bool = False
) -> Connected | None:
    found: list[Connected] = []

    async def save(text: str) -> None:
        found.append(await connect(text))

    return found[0] if await ask(host, title, save, about=about, verb="connect", secret=secret) else None


async def _use(host: Host, connected: Connected | None) -> bool:
    if not connected:
        return False
    name = await models.choose(host, connected.model, connected.offers) if connected.offers[1:] else connected.model
    if connected.note:
        host.say(connected.note, "warning")
    return name is not None and name != models.SET_UP and await models.use(host, name)
