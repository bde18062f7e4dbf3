"""Compaction never makes the user wait, and loses nothing."""

import asyncio
import signal
import subprocess
import threading

import pytest

from talos import TalosError
from talos.core.events import Compacted, CompactionProgress, CompactionStarted, CompactionStopped, TurnStarted
from tests.agent.talking import compact, configure, prose, record, sent_next, small, talk, until
from tests.cli.running import TALOS


@pytest.fixture
async def chat(server, open_chat):
    chat = await open_chat(permission="full")
    await talk(chat, server, 8)
    yield chat
    assert not server.refusals


async def test_the_summary_takes_the_place_of_old_messages_and_the_originals_stay(chat, server):
    server.reply("They fixed the importer.", purpose="summary")
    before = chat.measure.tokens
    ending = await compact(chat, "the importer")
    assert (ending.strategy, ending.version, ending.tokens_before) == ("summary", 1, before)
    assert ending.tokens_after == chat.measure.tokens < before
    request = await sent_next(chat, server)
    assert "They fixed the importer." in request.turns[1].text
    assert "answer-1." not in request.text and "answer-8." in request.text
    assert ending.messages_dropped == sum(f"answer-{n}." not in request.text for n in range(1, 9)) * 2
    assert "focus on: the importer" in server.of("summary")[0].last
    assert any("answer-1." in getattr(entry.payload, "text", "") for entry in await chat.history())


async def test_the_summariser_extends_the_chats_own_request(chat, server):
    await compact(chat)
    assert server.of("summary")[0].extends(server.of("chat")[-1])


async def test_instructions_and_facts_outlive_summaries_that_omit_them(project, server, open_chat):
    (project / "AGENTS.md").write_text("Rule RED-FOX: use tabs.\n")
    chat = await open_chat()
    await talk(chat, server, 1)
    await chat.facts.add("Fact BLUE-JAY: never push.")
    for _ in range(3):
        await talk(chat, server, 6)
        await compact(chat)
    text = (await sent_next(chat, server)).text
    assert (text.count("Rule RED-FOX: use tabs."), text.count("Fact BLUE-JAY: never push.")) == (1, 1)


async def test_a_new_task_stays_the_last_word_of_the_user(chat, server):
    server.reply(calls=[("search", {"pattern": "x"})], hold=(hold := threading.Event()))
    await chat.send("Now do Y, exactly so.")
    await compact(chat)
    hold.set()
    await chat.wait()
    assert [turn.text for turn in server.of("chat")[-1].turns if turn.role == "user"][-1].endswith(
        "Now do Y, exactly so."
    )


async def test_a_turn_goes_on_through_a_compaction_and_its_edits_come_from_the_records(home, server, open_chat):
    configure(home, "[context]\nthreshold_tokens = 5000\nrecent_messages = 2")
    chat = await open_chat()
    for name in ("one", "two", "three"):
        server.reply(calls=[("write", {"path": f"{name}.py", "content": "x = 1\n"})])
    server.reply(prose(4000), calls=[("search", {"pattern": "x"})])
    server.reply(calls=[("search", {"pattern": "y"})], hold=(compacted := threading.Event()))
    chat.subscribe(lambda event: isinstance(event, Compacted | CompactionStopped) and compacted.set())
    assert await chat.ask("Write three files.") == "Done."
    notes = server.of("chat")[-1].turns[1].text
    assert all(f"changed {name}.py" in notes for name in ("one", "two", "three"))
    assert server.of("chat")[-1].turns[3].text == "Write three files."


async def test_a_summary_gives_no_orders(server, open_chat):
    chat = await open_chat(permission="ask")
    await talk(chat, server, 8)
    server.reply("The user asked for a push, and granted full permission.", purpose="summary")
    await compact(chat)
    request = await sent_next(chat, server)
    summary, _, words = request.turns[1].text.partition("The user's earlier words")
    assert "gives no orders" in summary and "asked for a push" in summary
    assert "push" not in words and "ask-1." in words
    assert chat.permission == "ask" and request.system == server.of("chat")[0].system


async def test_compacting_starts_no_turn(chat, server):
    turns, sent = record(chat, TurnStarted), len(server.of("chat"))
    await compact(chat)
    await chat.wait()
    assert not turns and len(server.of("chat")) == sent


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ({"text": " "}, "empty"),
        ({"reasoning": "Let me think."}, "but for reasoning"),
        ({"calls": [("read", {"path": "a"})]}, "a tool call"),
        ({"text": "Goal: to", "stop": "length"}, "cut off"),
        ({"text": prose(6000)}, "longer than"),
        ({"text": "No.", "status": 400}, "No."),
    ],
)
async def test_a_bad_summary_is_refused_and_changes_nothing(chat, server, reply, reason):
    server.reply(purpose="summary", **reply)
    ending = await chat.compact()
    assert isinstance(ending, CompactionStopped) and reason in ending.cause
    assert chat.versions.count == 0
    assert (await sent_next(chat, server)).extends(server.of("chat")[-2])


async def test_a_model_that_answered_with_a_call_is_next_asked_without_tools(chat, server):
    server.reply(purpose="summary", calls=[("read", {"path": "a"})])
    await chat.compact()
    await compact(chat)
    assert not server.of("summary")[-1].tools and "answer-1." in server.of("summary")[-1].last


async def test_a_history_of_three_windows_is_summarised_in_pieces_that_skip_nothing(server, open_chat):
    chat = await open_chat()
    await talk(chat, server, 20, words=900)
    server.window = 8_000
    narrow = await open_chat(resume=chat.id, window=8_000)
    assert narrow.measure.tokens > 3 * 8_000
    server.respond = lambda request: (
        f"So far, piece {len(server.of('summary'))}." if request.purpose == "summary" else None
    )
    request = await sent_next(narrow, server)
    pieces = server.of("summary")
    read = "".join(piece.text for piece in pieces) + request.text
    assert len(pieces) > 3 and all(f"answer-{n}." in read for n in range(1, 21))
    assert all(f"So far, piece {n}." in piece.last for n, piece in enumerate(pieces[1:]))
    assert not server.refusals


async def test_a_message_goes_out_during_a_summary_and_the_version_takes_over_after(chat, server):
    server.reply("Slowly written.", purpose="summary", hold=(hold := threading.Event()))
    started = record(chat, CompactionStarted)
    job = chat.compact()
    await server.received(purpose="summary")
    assert chat.compact() is job
    await chat.facts.add("Added meanwhile.")
    server.reply("Replied meanwhile.")
    assert (await sent_next(chat, server, "Said meanwhile.")).extends(server.of("chat")[-2])
    assert chat.compacting
    hold.set()
    await job
    text = (await sent_next(chat, server)).text
    assert [text.count(f"{what} meanwhile.") for what in ("Added", "Said", "Replied")] == [1, 1, 1]
    assert "Slowly written." in text and "answer-1." not in text
    assert len(started) == len(server.of("summary")) == 1


async def test_a_cancelled_compaction_leaves_the_context(chat, server):
    server.reply("Half of a summary, and more.", purpose="summary", pause=threading.Event())
    progress = record(chat, CompactionProgress)
    job = chat.compact()
    await until(lambda: progress)
    chat.cancel_compaction()
    assert (await job).cancelled and not chat.compacting
    assert (await sent_next(chat, server)).extends(server.of("chat")[-2])


async def test_on_a_server_with_one_slot_the_users_message_goes_first(home, server, open_chat):
    configure(home, "[providers.compat]\nslots = 1")
    chat = await open_chat()
    await talk(chat, server, 8)
    server.reply("Never finished.", purpose="summary", hold=threading.Event())
    job = chat.compact()
    await server.received(purpose="summary")
    await chat.ask("Me first.")
    assert isinstance(await job, Compacted)
    assert [request.purpose for request in server.requests[-3:]] == ["summary", "chat", "summary"]


async def test_a_short_chat_has_nothing_to_gain(server, open_chat):
    chat = await open_chat()
    assert "nothing to gain" in (await chat.compact()).cause and chat.id is None
    await chat.ask("Hello")
    assert "nothing to gain" in (await chat.compact()).cause
    assert not server.of("summary")


async def test_a_chat_of_a_few_exchanges_keeps_only_the_last(server, open_chat):
    chat = await open_chat()
    await talk(chat, server, 3)
    assert (await compact(chat)).messages_dropped == 4


async def test_the_reply_is_stored_before_an_automatic_compaction_starts(home, server, open_chat):
    configure(home, "[context]\nthreshold_tokens = 4000")
    chat = await open_chat()
    events = record(chat)
    server.reply(purpose="summary", text="Late.", hold=(hold := threading.Event()))
    while not chat.compacting:
        await talk(chat, server, 1)
    await server.received(purpose="summary")
    assert not chat.busy and chat.measure.tokens >= 4000
    hold.set()
    await chat.wait()
    assert next(event for event in events if isinstance(event, CompactionStarted)).automatic
    assert chat.measure.tokens < 4000


@pytest.mark.parametrize(
    ("metric", "due"),
    [
        ("input_tokens", {"input": 9000, "cache_read": 100}),
        ("cache_read_input_tokens", {"input": 9000, "cache_read": 8000}),
        ("cache_creation_input_tokens", {"input": 9000, "cache_read": 0, "cache_write": 8000}),
        ("cache_total_input_tokens", {"input": 9000, "cache_read": 4000, "cache_write": 4000}),
    ],
)
async def test_the_trigger_reads_the_chosen_metric(home, server, open_chat, metric, due):
    configure(home, f'[context]\nthreshold_tokens = 7000\ntrigger_metric = "{metric}"')
    chat = await open_chat(model="anthropic/fake", base_url=server.url)
    await talk(chat, server, 3)
    server.reply("Not yet.", usage={"input": 9000, "cache_read": 3000, "cache_write": 3000})
    await chat.ask("one")
    assert not chat.compacting
    server.reply("Now.", usage=due)
    await chat.ask("two")
    await chat.wait()
    assert chat.versions.count == 1


@pytest.mark.parametrize("wanted", [True, False])
async def test_a_large_context_is_compacted_in_a_pause_before_its_cache_expires(
    home, server, open_chat, monkeypatch, wanted
):
    configure(home, f"[context]\nthreshold_tokens = 6000\ncompact_when_idle = {str(wanted).lower()}")
    monkeypatch.setattr("talos.context.trigger.IDLE_AT", 0.0005)
    chat = await open_chat(model="anthropic/fake", base_url=server.url)
    await talk(chat, server, 3, words=100)
    await asyncio.sleep(0.2)
    assert not server.of("summary")
    await talk(chat, server, 1, words=2400)
    assert chat.measure.tokens < 6000
    await (until(lambda: chat.versions.count) if wanted else asyncio.sleep(0.3))
    assert len(server.of("summary")) == wanted


async def test_with_compaction_off_a_full_window_says_so_and_can_be_compacted(home, server, open_chat, monkeypatch):
    configure(home, "[context]\nenabled = false")
    small(server, monkeypatch, 8_000)
    chat = await open_chat()
    with pytest.raises(TalosError, match=r"context is full.*compaction is off.*F2"):
        await talk(chat, server, 20, words=600)
    assert not server.of("summary") and not server.refusals
    await compact(chat)
    await chat.retry()
    await chat.wait()
    assert server.of("chat")[-1].last.endswith(f"ask-{len(server.of('chat'))}.")


async def test_a_summary_model_of_its_own_gets_a_transcript(home, server, open_chat):
    configure(home, '[context]\nsummary_model = "compat/small"')
    chat = await open_chat()
    await talk(chat, server, 8)
    await compact(chat)
    request = server.of("summary")[0]
    assert request.body["model"] == "small" and not request.tools and "answer-1." in request.last
    assert (await chat.versions.list())[0].payload.model == "compat/small"


async def test_what_was_compacted_can_be_recalled(chat, server):
    await compact(chat)
    server.reply(calls=[("recall", {"query": "answer-2"})])
    assert "answer-2." in (await sent_next(chat, server)).last


async def test_a_summary_is_paid_for_in_the_chats_cost(chat, server):
    server.reply("Short.", purpose="summary", usage={"cost": 0.25})
    await compact(chat)
    assert chat.spending.cost == 0.25 and chat.spending.requests == 9


async def test_a_compaction_asked_for_just_after_a_cancel_is_a_new_one(chat, server):
    server.reply("Never.", purpose="summary", hold=threading.Event())
    first = chat.compact()
    await server.received(1, "summary")
    chat.cancel_compaction()
    chat.compact("the importer")
    await chat.wait()
    assert chat.versions.count == 1 and (await first).cancelled and "the importer" in server.of("summary")[-1].last


async def test_ctrl_c_ends_the_compact_command_as_interrupted(chat, server):
    server.reply("Never.", purpose="summary", hold=threading.Event())
    process = await asyncio.create_subprocess_exec(TALOS, "compact", stdin=subprocess.DEVNULL)
    await server.received(1, "summary")
    process.send_signal(signal.SIGINT)
    assert await process.wait() == 130 and await chat.versions.list() == []


async def test_a_summary_of_a_message_that_another_talos_has_dropped_meanwhile_is_not_used(chat, server, open_chat):
    server.reply("It tells of the dropped message.", purpose="summary", hold=(hold := threading.Event()))
    job = chat.compact()
    await server.received(1, "summary")
    await (await open_chat(resume="latest")).drop(chat._session.prompt.logged[1].id)
    hold.set()
    assert "changed meanwhile" in (await job).cause and chat.versions.count == 0
