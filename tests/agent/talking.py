"""Steps that the tests of the chat share."""

import asyncio
import itertools

from talos.core.events import Compacted


def prose(words, tag="filler"):
    return f"{tag} " + " ".join(
        itertools.islice(itertools.cycle(["the", "importer", "reads", "each", "row", "and", "stores", "it"]), words)
    )


async def talk(chat, server, exchanges, words=300):
    """Exchanges that each hold a marker of their own: ask-N and answer-N."""
    for _ in range(exchanges):
        number = len(server.of("chat")) + 1
        server.reply(prose(words, f"answer-{number}."))
        await chat.ask(f"ask-{number}.")


async def compact(chat, focus=""):
    ending = await chat.compact(focus)
    assert isinstance(ending, Compacted), ending
    return ending


async def sent_next(chat, server, text="next"):
    await chat.ask(text)
    return server.of("chat")[-1]


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.005)


def record(chat, kind=object):
    events = []
    chat.subscribe(lambda event: isinstance(event, kind) and events.append(event))
    return events


def configure(home, text):
    (home / "talos" / "config.toml").write_text(text)


def small(server, monkeypatch, window):
    server.window = window
    monkeypatch.setenv("TALOS_WINDOW", str(window))
