"""Whatever the user and the model do, every request fits, pairs its calls, holds every fact and extends the last."""

import asyncio
import random
import threading
from contextlib import suppress
from itertools import pairwise

import pytest

from talos import TalosError
from talos.core.entries import Rewrite
from talos.core.events import Logged
from tests.agent.talking import configure, prose, small
from tests.fake import Scripted


@pytest.mark.parametrize("seed", range(12))
async def test_random_chats_make_only_valid_requests(home, project, server, open_chat, monkeypatch, seed):
    chance, replies = random.Random(seed), random.Random(seed)
    window = chance.choice([4_000, 8_000, 16_000, 32_000])
    small(server, monkeypatch, window)
    configure(home, f'[context]\nstrategy = "{("summary", "observe", "truncate")[seed % 3]}"')
    model = ("compat/fake", "anthropic/fake", "openai/fake", "compat/fake")[seed % 4]
    for name in range(5):
        (project / f"{name}.py").write_text(f"line_{name} = '{prose(8)}'\n" * 10 ** (name % 4))

    def respond(request):
        gate = threading.Event()
        threading.Timer(replies.choice([0, 0, 0, 0.02]), gate.set).start()
        if request.purpose == "summary":
            return Scripted(replies.choice(["", *[prose(30)] * 5]), hold=gate)
        calls = [("read", {"path": f"{replies.randrange(6)}.py"}) for _ in range(replies.choice([0, 0, 1, 3]))]
        text = prose(replies.randrange(window // 12))
        return Scripted(text, calls, reasoning=replies.choice(["", "Hmm."]), hold=gate)

    server.respond = respond
    rewrites, pinned = 0, ()
    checked = []  # each request, the rewrites stored before and after its turn, and the facts pinned before

    async def start():
        chat = await open_chat(resume="latest", model=model, base_url=server.url)
        chat.subscribe(listen)
        return chat

    def listen(event):
        nonlocal rewrites
        rewrites += isinstance(event, Logged) and isinstance(event.entry.payload, Rewrite)

    chat = await start()
    for step in range(25):
        sent, before, pinned = len(server.of("chat")), rewrites, tuple(chat.facts)
        await chat.send(prose(chance.randrange(window // 20), f"ask-{step}"))
        for _ in range(chance.randrange(3)):
            await asyncio.sleep(chance.random() / 100)
            chance.choice([chat.compact, chat.compact, chat.cancel, chat.cancel_compaction])()
        while chat.busy:
            await asyncio.sleep(0.002)
        if not chance.randrange(3):
            await chat.wait()
        checked += [(request, before, rewrites, pinned) for request in server.of("chat")[sent:]]
        with suppress(TalosError):
            match chance.randrange(9):
                case 0 | 1:
                    await chat.facts.add(f"Fact number {step}.")
                case 2:
                    await chat.facts.edit(1, f"Edited at step {step}.")
                case 3:
                    await chat.versions.restore(chance.randint(0, chat.versions.count))
                case 4:
                    await chat.drop(chance.choice(chat.items()).entry)
                case 5:
                    await chat.close()
                    chat = await start()

    assert not server.refusals  # the server checks the window, the pairs, the roles and bound reasoning
    assert len(checked) > 10 and chat.versions.count
    for request, _, _, facts in checked:
        assert all(request.text.count(fact) == 1 for fact in facts)
    for (earlier, before, _, _), (later, _, after, _) in pairwise(checked):
        assert later.extends(earlier) or after > before
