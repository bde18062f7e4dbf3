"""One total, labelled with where it comes from."""

import threading

import pytest

from tests.agent.talking import compact, prose, sent_next, talk


def adds_up(chat):
    measure = chat.measure
    return sum(share.tokens for share in measure.blocks) == sum(item.tokens for item in chat.items()) == measure.tokens


@pytest.mark.parametrize("model", ["compat/fake", "anthropic/fake", "openai/fake"])
async def test_the_count_is_the_providers_total_whatever_its_convention(server, open_chat, model):
    chat = await open_chat(model=model, base_url=server.url)
    assert chat.measure.source == "estimate" and adds_up(chat)
    server.reply("Hello.", usage={"input": 5_000, "cache_read": 3_000, "output": 7})
    await chat.ask("Hi.")
    assert (chat.measure.tokens, chat.measure.source, chat.measure.stale) == (5_007, "provider", False)
    assert adds_up(chat) and chat.spending.cache_rate == 0.6


@pytest.mark.parametrize("usage", [False, {"input": 0, "output": 0, "cache_read": 0}])
async def test_absent_or_zero_usage_is_an_estimate_and_never_zero(server, open_chat, usage):
    chat = await open_chat()
    server.reply(prose(500), usage=usage)
    await chat.ask("Hi.")
    assert chat.measure.source == "estimate"
    assert chat.measure.tokens == pytest.approx((await sent_next(chat, server)).tokens, rel=0.15)


async def test_a_change_since_the_count_is_added_and_declared(server, open_chat):
    chat = await open_chat()
    await chat.ask("Hi.")
    counted = chat.measure.tokens
    await chat.facts.add(prose(100))
    assert chat.measure.stale and chat.measure.source == "provider" and adds_up(chat)
    assert 100 < chat.measure.tokens - counted < 200


@pytest.mark.parametrize("rides_on", ["nothing yet", "a message", "a result"])
async def test_a_new_fact_is_in_the_row_of_the_facts(server, open_chat, rides_on):
    server.reply(calls=[("search", {"pattern": "x"})], hold=(hold := threading.Event()))
    chat = await open_chat()
    await chat.send("Hi.")
    if rides_on != "a result":
        hold.set()
        await chat.wait()
    await chat.facts.add(prose(100, "Pinned"))
    hold.set()
    await (chat.ask("More.") if rides_on == "a message" else chat.wait())
    (item,) = (item for item in chat.items() if "Pinned" in item.text)
    (row,) = (share for share in chat.measure.blocks if share.name == "Facts")
    assert item.kind == "facts" and 100 < row.tokens == item.tokens < 200 and adds_up(chat)


async def test_after_a_compaction_the_estimate_is_calibrated_by_the_last_count(server, open_chat):
    chat = await open_chat()
    await talk(chat, server, 8)
    await compact(chat)
    assert (chat.measure.source, chat.measure.stale) == ("estimate", True) and adds_up(chat)
    assert chat.measure.tokens == pytest.approx((await sent_next(chat, server)).tokens, rel=0.06)


async def test_a_counting_endpoint_replaces_the_estimate(server, open_chat):
    chat = await open_chat(model="anthropic/fake", base_url=server.url)
    await chat.count()
    assert (chat.measure.tokens, chat.measure.source) == (server.probes[-1].tokens, "provider")
    assert not server.requests


async def test_a_costly_preamble_is_pointed_out(project, server, open_chat):
    assert not (await open_chat()).measure.costly
    (project / "AGENTS.md").write_text(f"{prose(10)}\n" * 390)
    assert (await open_chat()).measure.costly


async def test_a_cache_miss_is_given_its_cause(server, open_chat):
    chat = await open_chat()
    await chat.facts.add("One.")
    await talk(chat, server, 3, words=2_000)
    assert not any(receipt.miss for receipt in chat.spending.recent)
    await chat.facts.edit(1, "Another.")
    await chat.ask("Now?")
    assert chat.spending.recent[-1].miss == "a fact was changed"
