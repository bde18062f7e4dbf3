"""Another model, provider or effort in mid-chat, against a server that holds reasoning to its prefix."""

import json
import threading

import pytest

from talos.core.errors import TalosError

PROTOCOLS = {"messages": "anthropic", "responses": "openai", "chat": "compat", "ollama": "ollama"}
SEALS = {"messages": '"signature"', "responses": '"encrypted_content":'}


@pytest.fixture(autouse=True)
def providers(fake, home, project):
    (project / "a.txt").write_text("The contents.\n")
    table = '[providers.{}]\nprotocol = "{}"\nbase_url = "{}"\nwindow = 100000\n'
    tables = (table.format(name, protocol, fake.url) for name, protocol in PROTOCOLS.items())
    (home / "talos/config.toml").write_text("".join(tables))


async def work(fake, chat, name):
    """A turn with reasoning before a call, and before the answer. Gives its two requests."""
    fake.reply(reasoning=f"{name} ponders", calls=[("read", {"path": "a.txt"})])
    fake.reply(f"Answer of {name}.", reasoning=f"{name} concludes")
    assert await chat.ask(f"Task of {name}.") == f"Answer of {name}."
    return fake.of("chat")[-2:]


def seals(sent, provider):
    return json.dumps(sent.messages).count(SEALS[provider])


async def test_a_chat_goes_round_the_providers_with_its_history_and_no_stale_reasoning(fake, open_chat):
    names = ["messages/a", "responses/b", "chat/c", "ollama/d", "messages/a", "messages/e", "responses/b"]
    chat = await open_chat(model=names[0])
    for done, name in enumerate(names):
        await chat.set_model(name)
        first, second = await work(fake, chat, name)
        assert first.body["model"] == name.partition("/")[2]
        assert all(f"Answer of {earlier}." in first.text for earlier in names[:done])
        assert first.text.count("The contents.") == done
        assert "ponders" not in json.dumps(first.body) and f"{name} ponders" in json.dumps(second.body)
        assert second.extends(first)
    assert fake.refusals == []


@pytest.mark.parametrize("provider", SEALS)
@pytest.mark.parametrize("change", ["effort", "compact", "drop"])
async def test_bound_reasoning_is_kept_over_a_restart_and_shed_at_a_rewrite(fake, open_chat, provider, change):
    chat = await open_chat(model=f"{provider}/a")
    await work(fake, chat, "one " * 300)
    await chat.close()
    chat = await open_chat(resume="latest")
    assert [seals(sent, provider) for sent in await work(fake, chat, "two")] == [2, 3]
    if change == "effort":
        await chat.set_effort("high")
    elif change == "compact":
        await chat.compact()
        assert fake.of("summary")
    else:
        await chat.drop(next(one.id for one in await chat.history() if getattr(one.payload, "role", "") == "tool"))
    assert [seals(sent, provider) for sent in await work(fake, chat, "three")] == [0, 1]
    assert fake.refusals == []


async def test_a_switch_while_a_reply_is_on_its_way_takes_effect_at_the_next_step(fake, open_chat):
    chat, gate = await open_chat(model="messages/a"), threading.Event()
    fake.reply(reasoning="It ponders", calls=[("read", {"path": "a.txt"})], hold=gate)
    await chat.send("Read it.")
    await fake.received()
    await chat.set_model("responses/b")
    gate.set()
    await chat.wait()
    await chat.set_model("messages/a")
    await chat.ask("Again.")
    assert [sent.path for sent in fake.requests] == ["/v1/messages", "/v1/responses", "/v1/messages"]
    assert (fake.requests[1].last, fake.refusals) == ("The contents.\n", [])


async def test_a_name_that_cannot_be_right_leaves_the_model_as_it_was(open_chat):
    chat = await open_chat(model="chat/c")
    with pytest.raises(TalosError, match="no provider 'nobody'"):
        await chat.set_model("nobody/x")
    assert (chat.model, await chat.ask("hi")) == ("chat/c", "Done.")
