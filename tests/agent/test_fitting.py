"""Every request fits, or the user is told what does not."""

import itertools
import threading

import pytest

from talos import TalosError
from talos.core.events import Remark, TurnEnded
from tests.agent.talking import compact, prose, record, sent_next, small, talk, until
from tests.documents.samples import image
from tests.fake import Scripted


async def test_sixty_calls_in_one_turn_fit_a_small_window(project, server, open_chat, monkeypatch):
    small(server, monkeypatch, 16_000)
    for number in range(60):
        (project / f"{number}.txt").write_text(prose(700, f"file-{number}"))
        server.reply(calls=[("read", {"path": f"{number}.txt"})])
    chat = await open_chat()
    assert await chat.ask("Read them all, in order.") == "Done."
    assert chat.versions.count > 3 and not server.refusals
    requests = server.of("chat")
    assert len(requests) == 61 and all("Read them all, in order." in request.text for request in requests)
    assert all(f"file-{n} " in request.last for n, request in enumerate(requests[1:]))


@pytest.mark.parametrize("window", [4_000, 8_000, 16_000])
async def test_the_reply_and_the_schemas_are_budgeted(server, open_chat, monkeypatch, window):
    small(server, monkeypatch, window)
    chat = await open_chat()
    await talk(chat, server, 14, words=window // 12)
    assert chat.versions.count and not server.refusals
    assert all(r.max_tokens and r.tokens + r.max_tokens <= window for r in server.requests)


async def test_a_smaller_window_is_learnt_and_the_message_goes_again_intact(server, open_chat):
    chat = await open_chat()
    await talk(chat, server, 12, words=2_500)
    server.window, remarks = 32_000, record(chat, Remark)
    request = await sent_next(chat, server, "Keep me whole.")
    assert request.last.endswith("Keep me whole.") and request.text.count("Keep me whole.") == 1
    assert len(server.refusals) == 1 and chat.versions.count == 1
    assert (chat.measure.window, chat.measure.window_source) == (32_000, "overflow")
    assert "32,000 tokens, not 128,000" in remarks[0].text
    assert (await open_chat()).measure.window == 32_000


async def test_a_server_that_keeps_refusing_is_tried_only_once_more(server, open_chat):
    chat = await open_chat()
    await talk(chat, server, 8)
    server.fail(400, "Your input exceeds the context window of this model.", times=5)
    with pytest.raises(TalosError):
        await chat.ask("Hello?")
    assert len(server.of("chat")) == 10


@pytest.mark.parametrize("window", [4_000, 8_000, 16_000])
async def test_a_model_that_only_rereads_huge_files_is_stopped(project, server, open_chat, monkeypatch, window):
    small(server, monkeypatch, window)
    for name in "abc":
        (project / name).write_text(f"{prose(12, name)}\n" * 5_000)
    names = itertools.cycle("abc")
    server.respond = lambda r: Scripted(calls=[("read", {"path": next(names)})]) if r.purpose == "chat" else None
    chat = await open_chat(max_turns=200)
    with pytest.raises(TalosError, match=f"only repeated its calls.*does not fit in a window of {window:,}"):
        await chat.ask("Compare the files.")
    assert not server.refusals and chat.versions.count < 8


async def test_parallel_results_that_cannot_fit_are_compacted(project, server, open_chat, monkeypatch):
    small(server, monkeypatch, 8_000)
    for number in range(14):
        (project / str(number)).write_text(f"{prose(12, str(number))}\n" * 500)
    server.reply(calls=[("read", {"path": str(number)}) for number in range(14)])
    chat = await open_chat()
    assert await chat.ask("Read them together.") == "Done."
    assert "Read them together." in server.of("chat")[-1].last and not server.refusals


async def test_a_message_too_long_for_the_window_is_refused_before_it_is_stored(server, open_chat, monkeypatch):
    small(server, monkeypatch, 8_000)
    chat = await open_chat()
    with pytest.raises(TalosError, match=r"too long.*Library"):
        await chat.send(prose(9_000))
    assert chat.id is None and not server.requests


@pytest.mark.parametrize("fault", ["bytes", "image"])
async def test_a_refused_attachment_becomes_a_note_and_the_chat_lives_on(project, server, open_chat, fault):
    (project / "big.txt").write_text(prose(20_000))
    (project / "shot.png").write_bytes(image())
    server.max_bytes, server.vision = 50_000, False
    name = "big.txt" if fault == "bytes" else "shot.png"
    chat = await open_chat()
    remarks = record(chat, Remark)
    assert await chat.ask("What is this?", [name]) == "Done."
    assert (
        f"The attachment {name} was dropped" in server.requests[-1].last and "What is this?" in server.requests[-1].last
    )
    assert name in remarks[-1].text
    assert (await sent_next(chat, server)).extends(server.requests[-2]) and len(server.refusals) == 1


async def test_one_overflow_calibrates_the_estimate_for_a_server_that_reports_no_usage(server, open_chat, monkeypatch):
    small(server, monkeypatch, 16_000)
    # The fake counts bytes, and so finds half as many tokens again in these long words as the estimate does.
    words = "internationalisation " * 300
    server.respond = lambda request: Scripted(words if request.purpose == "chat" else "A summary.", usage=False)
    chat = await open_chat()
    for _ in range(24):
        await chat.ask("More.")
        await chat.wait()
    assert chat.versions.count > 2 and len(server.refusals) == 1


async def test_the_count_of_a_refused_request_is_not_laid_on_a_version_that_came_meanwhile(server, open_chat):
    chat = await open_chat()
    await talk(chat, server, 8)
    refusal = "prompt is too long: 130000 tokens > 128000 maximum"
    server.reply(refusal, status=400, hold=(hold := threading.Event()))
    await chat.send("Hello?")
    await server.received(9)
    await compact(chat)
    hold.set()
    await chat.wait()
    assert len(server.of("chat")) == 10 and len(server.of("summary")) == 1


async def test_a_window_that_is_only_guessed_from_a_refusal_is_called_so(server, open_chat):
    chat = await open_chat()
    await talk(chat, server, 8)
    remarks = record(chat, Remark)
    server.fail(400, "Your input exceeds the context window of this model.")
    await chat.ask("Hello?")
    assert f"assumes a window of {chat.measure.window:,} tokens" in remarks[0].text


@pytest.mark.parametrize("failures", [1, 2])
async def test_a_request_that_waits_for_a_failing_summary_gets_one_of_its_own(server, open_chat, failures):
    chat = await open_chat()
    await talk(chat, server, 12, words=2_500)
    server.reply("", purpose="summary", hold=(hold := threading.Event()))
    server.reply("A summary." if failures == 1 else "", purpose="summary")
    chat.compact()
    await server.received(1, "summary")
    server.window, remarks, ends = 32_000, record(chat, Remark), record(chat, TurnEnded)
    await chat.send("Hello?")
    await until(lambda: remarks)
    hold.set()
    await chat.wait()
    assert ends[0].answer == "Done." if failures == 1 else '"truncate", which needs none' in ends[0].error
