"""The first run: three ways to a model. Esc goes back a step."""

from collections.abc import Awaitable, Callable

from talos.agent.models import Connected
from talos.core.errors import TalosError
from talos.tui.action import Host
from talos.tui.screens import models
from talos.tui.screens.editor import ask
from talos.tui.screens.picker import Choice, current, pick


async def set_up(host: Host, _: str = "") -> None:
    ways = [
        Choice(_by_key, "Paste an API key", detail="Anthropic, OpenAI, OpenRouter, Gemini and others"),
        Choice(_by_address, "Give a server's address", detail="Ollama, llama.cpp, LM Studio, vLLM or a gateway"),
        Choice(
            _on_this_machine, "Run a small model on this machine", detail="No key and no cost, but slow and limited"
        ),
    ]
    about, way = "talos needs a model to work with. You can change it at any time with /model.", None
    while way := await pick(host, "Set up a model", ways, about=about, at=way, classes="aside"):
        try:
            if await way(host):
                return
        except TalosError as error:
            about = f"! {error}"
    if host.chat.model is None:
        host.say(f"No model is set yet. {host.key_for('setup')} sets one up.", "warning")


async def _by_key(host: Host) -> bool:
    keyed = await host.chat.models.keyed()
    choices = [Choice(one, one.title, "has a key" if one.has_key else "", current(one.has_key)) for one in keyed]
    if not (provider := await pick(host, "Whose key?", choices, classes="aside")):
        return False
    about = (
        f"Get one at {provider.key_page}\n"
        f"It is kept in the system keyring, never in a chat or the project. {provider.variable} works too."
    )
    return await _connect(
        host, f"{provider.title} key", about, lambda key: host.chat.models.save_key(provider.name, key), secret=True
    )


async def _by_address(host: Host) -> bool:
    about = "Such as localhost:11434 for Ollama, or https://llm.example.com/v1. talos finds out what runs there."
    return await _connect(host, "Server address", about, host.chat.models.try_address)


async def _on_this_machine(host: Host) -> bool:
    return await models.use(host, host.chat.models.embedded)


async def _connect(
    host: Host, title: str, about: str, connect: Callable[[str], Awaitable[Connected]], *, secret: bool = False
) -> bool:
    found: list[Connected] = []

    async def save(text: str) -> None:
        found.append(await connect(text))

    if not await ask(host, title, save, about=about, verb="connect", secret=secret):
        return False
    connected = found[0]
    if connected.note:
        host.say(connected.note, "warning")
    name = (
        await models.choose(host, connected.model, connected.offers) if len(connected.offers) != 1 else connected.model
    )
    return name is not None and name != models.SET_UP and await models.use(host, name)
