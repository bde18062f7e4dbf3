"""Facts and versions: what the user chooses is what the model reads."""

import threading

import pytest

from talos import TalosError
from talos.core.events import Remark
from tests.agent.talking import compact, configure, prose, record, sent_next, small, talk


@pytest.fixture
async def chat(server, open_chat):
    """With versions 1 and 2, and sixteen exchanges."""
    chat = await open_chat()
    for summary in ("First summary.", "Second summary."):
        await talk(chat, server, 8)
        server.reply(summary, purpose="summary")
        await compact(chat)
    yield chat
    assert not server.refusals


async def test_a_restored_version_comes_with_every_later_message(chat, server):
    await chat.versions.restore(1)
    text = (await sent_next(chat, server)).text
    assert "First summary." in text and "Second summary." not in text
    assert "answer-1." not in text and all(f"answer-{n}." in text for n in range(8, 17))


async def test_version_zero_is_the_whole_chat(chat, server, open_chat):
    await chat.versions.restore(0)
    text = (await sent_next(await open_chat(resume="latest"), server)).text
    assert "summary." not in text and all(f"answer-{n}." in text for n in range(1, 17))


async def test_an_edit_makes_a_new_version_and_keeps_the_old(chat, server):
    assert await chat.versions.edit(2, "Corrected summary.") == 3
    assert "-Second summary.\n+Corrected summary." in await chat.versions.compare(2, 3)
    assert (await sent_next(chat, server)).turns[1].text == await chat.versions.read(3)


@pytest.mark.parametrize("number", [-1, 3, 10**30])
async def test_a_version_that_is_not_there_is_named(chat, number):
    with pytest.raises(TalosError, match="numbered 1 to 2"):
        await chat.versions.restore(number)


async def test_a_restore_cancels_a_running_compaction(chat, server):
    await talk(chat, server, 8)
    server.reply("Too late.", purpose="summary", hold=(hold := threading.Event()))
    job = chat.compact()
    await server.received(3, "summary")
    await chat.versions.restore(1)
    hold.set()
    assert (await job).cancelled and (chat.versions.active, chat.versions.count) == (1, 2)


async def test_after_a_restore_automatic_compaction_rests_until_a_request_cannot_fit(
    home, server, open_chat, monkeypatch
):
    configure(home, "[context]\nthreshold_tokens = 5000")
    small(server, monkeypatch, 16_000)
    chat = await open_chat()
    while not chat.versions.count:
        await talk(chat, server, 1, words=600)
        await chat.wait()
    await chat.versions.restore(0)
    remarks = record(chat, Remark)
    while chat.versions.active == 0:
        await talk(chat, server, 1, words=600)
    assert max(request.tokens for request in server.of("chat")) > 10_000
    assert "/restore 0 brings it back" in remarks[0].text and not server.refusals


async def test_a_restored_version_that_does_not_fit_is_kept_and_the_user_is_told(server, open_chat, monkeypatch):
    small(server, monkeypatch, 8_000)
    chat = await open_chat()
    await talk(chat, server, 12, words=600)
    await chat.wait()
    remarks = record(chat, Remark)
    await chat.versions.restore(0)
    assert "does not fit" in remarks[0].text and chat.versions.active == 0


@pytest.mark.parametrize("undo", ["restore", "rewind"])
async def test_the_request_holds_what_the_inspector_shows(chat, server, undo):
    if undo == "restore":
        await chat.versions.restore(1)
    else:
        third = next(entry for entry in await chat.history() if getattr(entry.payload, "text", "") == "ask-3.")
        await chat.undo.rewind(third.id, files=False)
        assert chat.versions.active == 0
    shown = [
        item.text
        for item in chat.items()
        if item.kind in ("notes", "messages") and (item.entry or item.kind == "notes")
    ]
    request = await sent_next(chat, server)
    assert [turn.text for turn in request.turns[1:-1] if turn.text != "Noted."] == shown
    assert ("answer-16." in request.text) == (undo == "restore")


async def test_a_dropped_message_is_a_note_until_it_is_put_back(chat, server):
    heavy = next(item for item in chat.items() if "answer-16." in item.text)
    await chat.drop(heavy.entry)
    text = (await sent_next(chat, server)).text
    assert "answer-16." not in text and f"recall(id={heavy.entry})" in text
    await chat.put_back(heavy.entry)
    assert "answer-16." in (await sent_next(chat, server)).text


async def test_a_dropped_message_stays_dropped_through_compactions_and_a_restore(chat, server):
    await chat.drop(next(item for item in chat.items() if "answer-16." in item.text).entry)
    for _ in range(2):
        await talk(chat, server, 8)
        await compact(chat)
    await chat.versions.restore(0)
    text = (await sent_next(chat, server)).text
    assert "answer-15." in text and "answer-16." not in text


async def test_facts_keep_through_restores_and_an_edited_one_is_gone(chat, server):
    for text in ("Port 80.", "[/bold] «as typed»\nin two lines", "Drop me."):
        await chat.facts.add(text)
    await chat.ask("Noted?")
    await chat.facts.edit(1, "Port 8080.")
    await chat.facts.remove(3)
    await chat.versions.restore(0)
    text = (await sent_next(chat, server)).text
    assert [text.count(fact) for fact in chat.facts] == [1, 1]
    assert "Port 80." not in text and "Drop me." not in text


async def test_a_fact_added_during_a_retry_is_in_its_request(server, open_chat):
    chat = await open_chat()
    server.fail(400)
    with pytest.raises(TalosError):
        await chat.ask("Go.")
    await chat.facts.add("Late fact.")
    await chat.retry()
    await chat.wait()
    assert server.requests[-1].text.count("Late fact.") == 1


@pytest.mark.parametrize(("text", "cause"), [(" \n", "needs some text"), (prose(30_000), "limit for this window")])
async def test_a_bad_fact_is_refused_and_leaves_no_chat(server, open_chat, text, cause):
    chat = await open_chat()
    with pytest.raises(TalosError, match=cause):
        await chat.facts.add(text)
    assert chat.id is None


async def test_a_handoff_starts_from_the_facts_and_the_edited_summary(chat, server, open_chat):
    await chat.facts.add("Never push.")
    server.reply("A draft.", purpose="summary")
    draft = await chat.draft_handoff("write the docs")
    assert "write the docs" in server.of("summary")[-1].last
    request = await sent_next(await open_chat(resume=await chat.handoff(f"{draft} Edited.")), server)
    assert "Never push." in request.text and "A draft. Edited." in request.text and "answer-" not in request.text
