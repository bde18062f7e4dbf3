"""A turn: storing first, queueing, interrupting, and requests that extend each other."""

import asyncio
import itertools
import subprocess
import threading
import time

import pytest

from talos import TalosError
from talos.core.events import Logged, TextDelta, ToolProgress, TurnEnded
from talos.core.messages import Message
from tests.agent.talking import compact, record, sent_next, talk, until
from tests.cli.running import TALOS


def texts(entries):
    return [entry.payload.text for entry in entries if isinstance(entry.payload, Message)]


async def test_a_message_is_stored_before_it_is_sent(server, open_chat):
    server.reply("Later.", hold=threading.Event())
    chat = await open_chat()
    await chat.send("First this.")
    await server.received()
    assert texts(await (await open_chat(resume="latest")).history()) == ["First this."]


async def test_looking_at_a_chat_stores_nothing(server, open_chat):
    chat = await open_chat()
    await chat.set_permission("ask")
    await chat.count()
    assert chat.measure.tokens and chat.items() and chat.id is None


async def test_without_a_model_the_way_out_is_named(open_chat):
    chat = await open_chat()
    with pytest.raises(TalosError, match=r"No model is set.*--model"):
        await chat.send("Hello")


async def test_after_a_failure_the_message_is_still_there_to_retry(server, open_chat):
    chat = await open_chat()
    server.fail(400, "Not today.")
    with pytest.raises(TalosError, match="Not today"):
        await chat.ask("Please.")
    await chat.retry()
    await chat.wait()
    assert server.requests[1].messages == server.requests[0].messages
    assert texts(await chat.history()) == ["Please.", "Done."]


@pytest.mark.parametrize("call", [("teleport", {}), ("read", "{not json"), ("read", {"paths": 3})])
async def test_a_broken_call_gets_an_error_and_the_turn_goes_on(server, open_chat, call):
    server.reply(calls=[call])
    chat = await open_chat()
    assert await chat.ask("Go.") == "Done."
    assert next(e.payload.results[0] for e in await chat.history() if getattr(e.payload, "results", ())).error


async def test_a_model_that_repeats_a_failing_call_is_stopped(server, open_chat):
    for path in [*["gone"] * 8, "another", *["gone", "."] * 20]:
        server.reply(calls=[("read", {"path": path})])
    with pytest.raises(TalosError, match="8 times repeated calls that had failed"):
        await (await open_chat()).ask("Go.")
    assert len(server.requests) == 26


async def test_what_was_shown_of_an_interrupted_reply_is_kept(server, open_chat):
    server.reply("The start of a reply that never ends.", pause=threading.Event())
    chat = await open_chat()
    deltas, ends = record(chat, TextDelta), record(chat, TurnEnded)
    await chat.send("Go.")
    await until(lambda: deltas)
    chat.cancel()
    await chat.wait()
    assert ends[0].outcome == "interrupted"
    assert (await sent_next(chat, server)).turns[2].text == f"{deltas[0].text.rstrip()}\n\n[This reply was cut short.]"


async def test_a_cancel_in_the_second_of_three_calls_leaves_one_result_each(project, server, open_chat):
    commands = ["echo 1 >> ran", "echo 2 >> ran; echo waiting; sleep 60", "echo 3 >> ran"]
    server.reply(calls=[("shell", {"command": command}) for command in commands])
    chat = await open_chat(permission="full")
    output = record(chat, ToolProgress)
    await chat.send("Go.")
    await until(lambda: output)
    chat.cancel()
    await chat.wait()
    results = [turn.text for turn in (await sent_next(chat, server)).turns if turn.role == "tool"]
    assert len(results) == 3 and "interrupted" in results[1] and "Not run" in results[2]
    assert (project / "ran").read_text() == "1\n2\n" and not server.refusals


async def test_a_kill_in_the_second_of_three_calls_runs_nothing_twice(project, server, open_chat):
    commands = ["echo 1 >> ran", "echo 2 >> ran; sleep 60", "echo 3 >> ran"]
    server.reply(calls=[("shell", {"command": command}) for command in commands])
    process = await asyncio.create_subprocess_exec(TALOS, "--permission", "full", "-p", "Go.", stdin=subprocess.DEVNULL)
    await until(lambda: (project / "ran").exists() and "2" in (project / "ran").read_text())
    process.kill()
    await process.wait()
    request = await sent_next(await open_chat(resume="latest"), server)
    assert ["may or may not have run" in turn.text for turn in request.turns if turn.role == "tool"] == [
        False,
        True,
        True,
    ]
    assert (project / "ran").read_text() == "1\n2\n" and not server.refusals


async def test_queued_messages_steer_the_next_step_and_can_be_taken_back(server, open_chat):
    server.reply(calls=[("search", {"pattern": "x"})], hold=(hold := threading.Event()))
    chat = await open_chat()
    await chat.send("Go.")
    await chat.send("Forget this.")
    assert [message.text for message in chat.take_back()] == ["Forget this."]
    await chat.send("Left.")
    await chat.send("Then right.")
    hold.set()
    await chat.wait()
    assert len(server.requests) == 2 and not server.refusals
    assert server.requests[1].last.split() == ["Left.", "Then", "right."] and "Forget" not in server.requests[1].text


async def test_a_message_queued_behind_the_answer_starts_the_next_turn(server, open_chat):
    server.reply("One.", hold=(hold := threading.Event()))
    chat = await open_chat()
    await chat.send("First.")
    await chat.send("Second.")
    hold.set()
    await chat.wait()
    assert texts(await chat.history()) == ["First.", "One.", "Second.", "Done."]


async def test_roles_alternate_after_a_cancel_and_a_compaction(server, open_chat):
    chat = await open_chat()
    await talk(chat, server, 7)
    server.reply("Never.", hold=threading.Event())
    await chat.send("Unanswered.")
    await server.received(8)
    chat.cancel()
    await chat.wait()
    await compact(chat)
    assert "Unanswered." in (await sent_next(chat, server)).text and not server.refusals


async def test_a_second_process_waits_its_turn_and_then_sees_everything(server, open_chat):
    server.reply("From the first.", hold=(hold := threading.Event()))
    first = await open_chat()
    await first.send("One.")
    second = await open_chat(resume="latest")
    with pytest.raises(TalosError, match="Another talos"):
        await second.send("Too soon.")
    hold.set()
    await first.wait()
    request = await sent_next(second, server, "Two.")
    assert "From the first." in request.text and "Too soon." not in request.text and request.extends(server.requests[0])


async def test_each_request_extends_the_last_through_edits_commits_midnight_and_a_restart(
    project, git, server, open_chat, monkeypatch
):
    chat = await open_chat()
    server.reply(calls=[("write", {"path": "new/a.py", "content": "a = 1\n"})])
    await chat.ask("Edit.")
    git("add", "-A")
    git("commit", "-qm", "The first commit")
    (project / "more").mkdir()
    (project / "more" / "b.py").write_text("")
    await chat.facts.add("A new fact.")
    await chat.set_permission("ask")
    changed = await sent_next(chat, server)
    assert all(news in changed.last for news in ("The first commit", "A new fact.", "ask"))
    await chat.close()
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 86_400)
    resumed = await sent_next(await open_chat(resume="latest"), server)
    assert time.strftime("%A %Y-%m-%d", time.localtime(time.time())) in resumed.last
    assert all(later.messages[: len(r.messages)] == r.messages for r, later in itertools.pairwise(server.requests))
    assert resumed.extends(server.requests[0])


async def test_the_time_is_told_only_when_its_window_has_changed(server, open_chat, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_001)
    chat = await open_chat()
    first, second = await sent_next(chat, server), await sent_next(chat, server)
    assert "Use the shell for the exact time" in first.last and second.last == "next" and "Time:" not in first.system


async def test_an_edited_instructions_file_reaches_the_next_request(project, server, open_chat):
    (project / "AGENTS.md").write_text("Use tabs.\n")
    chat = await open_chat()
    await chat.ask("One.")
    (project / "AGENTS.md").write_text("Use spaces.\n")
    request = await sent_next(chat, server)
    assert "Use spaces." in request.system and "Use tabs." not in request.text


async def test_a_deeper_folders_instructions_arrive_once_and_outlive_compaction(project, server, open_chat):
    (project / "api").mkdir()
    (project / "api" / "AGENTS.md").write_text("Rule GREEN-OWL.\n")
    (project / "api" / "a.py").write_text("a = 1\n")
    chat = await open_chat()
    for _ in range(2):
        server.reply(calls=[("read", {"path": "api/a.py"})] * 2)
        assert (await sent_next(chat, server)).text.count("GREEN-OWL") == 1
    await talk(chat, server, 8)
    await compact(chat)
    assert (await sent_next(chat, server)).text.count("GREEN-OWL") == 1


def user_texts(entries):
    return "\n".join(entry.payload.text for entry in entries if getattr(entry.payload, "role", "") == "user")


def when_a_result_is_stored(chat, act):
    """`act` then runs while the queue is being stored."""
    stored = []

    async def soon():
        while chat.busy and not chat._session.ledger._lock.locked():
            await asyncio.sleep(0)
        await act()

    def listen(event):
        if isinstance(event, Logged) and getattr(event.entry.payload, "results", ()) and not stored:
            stored.append(asyncio.ensure_future(soon()))

    chat.subscribe(listen)


async def test_a_queued_message_that_is_being_stored_cannot_be_taken_back_too(server, open_chat):
    server.reply(calls=[("search", {"pattern": "x"})], hold=(hold := threading.Event()))
    chat, taken = await open_chat(), []

    async def escape():
        taken.extend(chat.take_back())
        chat.cancel()

    when_a_result_is_stored(chat, escape)
    await chat.send("Go.")
    await chat.send("Left.")
    hold.set()
    await chat.wait()
    assert user_texts(await chat.history()).count("Left.") + len(taken) == 1


async def test_a_listener_that_raises_stops_neither_the_turn_nor_other_listeners(server, open_chat):
    reports = []
    asyncio.get_running_loop().set_exception_handler(lambda _, report: reports.append(report["exception"]))
    chat = await open_chat()
    chat.subscribe(lambda _: 1 / 0)
    ends = record(chat, TurnEnded)
    await talk(chat, server, 7)
    await compact(chat)
    assert [end.outcome for end in ends] == ["done"] * 7
    assert reports and all(isinstance(error, ZeroDivisionError) for error in reports)


async def test_questions_asked_together_each_get_their_own_answer(server, open_chat):
    server.respond = lambda request: f"About {request.last.split()[-1]}"
    chat = await open_chat()
    assert await asyncio.gather(*map(chat.ask, "abc")) == ["About a", "About b", "About c"]


async def test_a_timeout_around_a_question_interrupts_its_turn(server, open_chat):
    server.reply("Never.", hold=threading.Event())
    chat = await open_chat()
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(None) as limit:
            arrived = asyncio.ensure_future(server.received())
            arrived.add_done_callback(lambda _: limit.reschedule(0))
            await chat.ask("One.")
    assert await chat.ask("Two.") == "Done."


async def test_a_message_sent_while_an_interrupted_turn_winds_down_is_answered(server, open_chat):
    server.reply(calls=[("shell", {"command": "trap '' TERM; echo waiting; sleep 60"})])
    chat = await open_chat(permission="full")
    output, ends = record(chat, ToolProgress), record(chat, TurnEnded)
    await chat.send("One.")
    await until(lambda: output)
    chat.cancel()
    await chat.send("No, this.")
    await chat.wait()
    assert [end.outcome for end in ends] == ["interrupted", "done"] and server.requests[-1].last.endswith("No, this.")


async def test_a_message_sent_during_an_undo_waits_for_it(project, server, open_chat):
    server.reply(calls=[("write", {"path": "a.txt", "content": "a"})])
    chat = await open_chat()
    await chat.ask("Regretted.")
    _, request = await asyncio.gather(chat.undo.rewind(), sent_next(chat, server, "Instead."))
    assert "Regretted." not in request.text and not (project / "a.txt").exists()
