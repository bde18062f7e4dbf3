import re
import subprocess
import sys
import threading

import pytest
from textual.events import MouseDown, MouseMove, MouseScrollUp, MouseUp

from talos.core.messages import says
from talos.tui.transcript.pages import OPEN_PAGES, PAGE
from tests.tui.transcript.drawing import click, mouse, place, transcript_lines

SMALL = (80, 24)
HOSTILE = "a\x1b[2Jb\x1b]0;title\x07c\x1b]52;c;aGk=\x07d\re\x00f\x9b1mg"


def test_the_widget_loads_nothing_that_draws_or_stores():
    code = "import sys, talos.tui.transcript.view, talos.tui.transcript.actions; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"markdown_it", "pygments.lexers", "msgspec", "talos.tui.transcript.blocks"} & set(loaded)


async def test_a_reply_shows_as_it_streams_and_is_there_once_when_it_ends(server, tui):
    server.reply("Starting and then ending.", pause=(pause := threading.Event()))
    async with tui(SMALL) as user:
        await user.see("describe a change")
        await user.send("go")
        await user.see("❯ go", "Starting")
        assert "describe a change" not in user.text
        pause.set()
        await user.chat.wait()
        await user.see("Starting and then ending.")
        assert user.text.count("Starting") == 1


async def test_a_retry_voids_what_had_streamed(server, tui):
    server.reply("Mistaken words", fault="drop")
    server.reply("Right.")
    async with tui(SMALL) as user:
        await user.ask("go")
        await user.see("Right.")
        assert "Mistaken" not in user.text


async def test_a_failure_names_its_cause_and_the_way_on(server, tui):
    server.fail(400, "no [/bold] such thing")
    async with tui(SMALL) as user:
        await user.ask("go")
        await user.see("✗", "[/bold]", "/retry")


async def test_markup_is_shown_as_typed_and_no_escape_code_reaches_the_terminal(server, tui, project):
    (project / "[x\x1b[2J").write_text(HOSTILE.replace("\x00", ""))
    calls = [("read", {"path": "[x\x1b[2J"}), ("write", {"path": "[b]", "content": "w\x1b[2J\n"}), (HOSTILE, {})]
    server.reply(calls=calls, reasoning=HOSTILE)
    server.reply(f"reply [/bold] [x {HOSTILE}\n```{HOSTILE}\n{HOSTILE}\n```\n|{HOSTILE}|\n|-|\n&#27;[2J")
    async with tui((80, 90), permission="full") as user:
        await user.ask("asked [/bold] [x")
        user.host.say(f"remark [/red] {HOSTILE}", "warning")
        await user.see("asked [/bold] [x", "reply [/bold] [x abcd", "remark [/red] abcd", "[b]", "w␛[2J")
        folded = user.text
        await user.press("ctrl+o")
        await user.see("▾ read")
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", folded + user.text)


async def test_a_running_command_shows_its_tail_then_folds_and_unfolds_by_mouse_and_key(server, tui, project):
    server.reply(calls=[("shell", {"command": "seq 101 112; until [ -e go ]; do sleep .02; done"})])
    async with tui((80, 30), permission="full") as user:
        await user.send("go")
        await user.see("running", "│ 112")
        assert "│ 101" not in user.text
        (project / "go").touch()
        await user.see("▸ shell", "exit 0", "Done.")
        assert "│ 112" not in user.text
        await click(user, "shell  seq")
        await user.see("│ 101", "│ 112")
        await user.press("f7", "f7", "ctrl+o")
        await user.gone("│ 101")


async def test_unfolding_shows_output_that_the_model_did_not_get(server, tui):
    server.reply(calls=[("shell", {"command": "seq 100000"})])
    async with tui(SMALL, permission="full") as user:
        await user.ask("go")
        await user.see("Done.")
        assert "50123" not in server.requests[-1].text
        await click(user, "shell  seq")
        await user.until(lambda: any("50123" in block.text for block in user.host.transcript.view.blocks))
        await user.send("/find 50123")
        await user.see("│ 50122")


async def test_the_view_stays_while_a_reply_streams_below_it_and_follows_again_at_the_bottom(server, tui):
    server.reply("\n\n".join(f"old {n}" for n in range(40)))
    server.reply("\n\n".join(f"new {n}" for n in range(60)), pause=(pause := threading.Event()))
    async with tui(SMALL) as user:
        await user.ask("one")
        await user.send("two")
        await user.see("new 0")
        await user.press("pageup")
        await mouse(user, MouseScrollUp, 5, 5)
        before = transcript_lines(user)[:12]
        pause.set()
        await user.chat.wait()
        await user.gone("Esc")
        await user.see("for the latest")
        user.host.transcript.paint()
        assert transcript_lines(user)[:12] == before
        assert user.app.focused is user.host.composer.field
        await click(user, "for the latest")
        await user.see("new 59")


async def test_a_long_chat_opens_with_one_page_and_scrolls_through_the_others_without_a_jump(long_chat, tui):
    await long_chat(2500)
    async with tui((80, 60), resume="latest") as user:
        await user.see("answer 2499.")
        transcript = user.host.transcript
        assert len(transcript.view.blocks) <= PAGE + 1
        for _ in range(12):
            top = transcript_lines(user)[0:2]
            await user.press("pageup")
            await user.until(lambda: not any(each.group == "pages" for each in user.app.workers))
            assert transcript_lines(user)[transcript.view.height - 2] == top[0]
        assert len(transcript.view.blocks) > PAGE + 1
        await user.press("ctrl+home")
        await user.see("the very first words", "question 1")
        assert len(transcript.view.blocks) <= (OPEN_PAGES + 1) * PAGE
        await user.press("ctrl+end")
        await user.see("answer 2499.")
        await mouse(user, MouseDown, 79, transcript.region.y + transcript.size.height // 2)
        await user.until(lambda: re.search(r"question 1[1-4]\d\d", user.text))


async def test_search_reaches_the_start_of_a_long_chat_and_says_when_there_is_no_more(long_chat, tui):
    await long_chat(1500)
    async with tui(SMALL, resume="latest") as user:
        await user.press("ctrl+f")
        await user.until(lambda: user.app.focused is not user.host.composer.field)
        await user.type("ANSWER 14")
        await user.until(lambda: user.host.transcript.search.hit)
        await user.type(".")
        await user.see("answer 14.", "answer 15.")
        await user.press("enter")
        await user.see("no earlier match")
        await user.press("ctrl+u")
        await user.type("question 150")
        await user.see("answer 150.")
        await user.press("ctrl+u")
        await user.type("[(*")
        await user.see("no match")
        await user.press("escape")
        await user.gone("Find")
        assert user.app.focused is user.host.composer.field
        assert "answer 150." in user.text


@pytest.mark.parametrize("query", ['ПРИВЕТ "c:\\dir" 100%', "Bold Word_s", "restored the full"])
async def test_search_finds_what_is_stored_otherwise_than_it_is_typed(long_chat, open_chat, tui, query):
    await long_chat(1)
    chat = await open_chat(resume="latest")
    await chat._session.append(says("user", 'привет\n"C:\\dir" 100%'), says("assistant", "**bold** word_s"))
    await chat._session.rewrite("restore")
    await chat._session.append(*(says(("user", "assistant")[n % 2], f"line {n}.") for n in range(3 * PAGE)))
    async with tui(SMALL, resume="latest") as user:
        await user.send(f"/find {query}")
        await user.see("bold word_s", "line 0.")


async def test_search_steps_both_ways_over_pages_that_it_does_not_open(long_chat, tui):
    await long_chat(1200)
    async with tui(SMALL, resume="latest") as user:
        await user.send("/find 115.")
        await user.see("answer 1115.")
        await user.press("up")
        await user.see("answer 115.")
        assert len(user.host.transcript.view.blocks) < 4 * PAGE
        assert not any(block.text == "answer 600." for block in user.host.transcript.view.blocks)
        await user.press("down")
        await user.see("answer 1115.")


async def test_search_unfolds_what_hides_a_match(server, tui):
    server.reply("A **needle** here.", reasoning="First this.\n" * 60 + "One needle here too.")
    async with tui(SMALL) as user:
        await user.ask("go")
        await user.send("/find needle here")
        await user.until(lambda: user.host.transcript.search and user.host.transcript.search.hit)
        assert "One needle" not in user.text
        await user.press("up")
        await user.see("One needle here too.")
        await user.press("down")
        await user.gone("One needle")


async def test_replies_code_and_selections_are_copied(server, tui, copied):
    reply = "Run 漢字 these now:\n\n```sh\n\tmake\n```\n\n```\nsecond\n```"
    server.reply(reply)
    async with tui(SMALL) as user:
        texts = copied(user)
        await user.send("/copy")
        await user.see("no reply to copy")
        await user.ask("go")
        await user.see("second")
        for command in ("/copy", "/copy code", "/copy code 9"):
            await user.send(command)
        await user.see("no code block 9")
        await user.until(lambda: len(texts) == 2)
        await click(user, " sh ")
        await user.until(lambda: len(texts) == 3)
        x, y = place(user, "Run")
        for kind, to in ((MouseDown, 9), (MouseMove, 13), (MouseUp, 13)):
            await mouse(user, kind, x + to, y)
        await user.until(lambda: len(texts) == 4)
        await user.press("ctrl+c")
        await user.until(lambda: len(texts) == 5)
        assert texts == [reply, "second", "\tmake", "these", "these"]
        assert user.host.transcript.selection is None


async def test_dividers_mark_compaction_restore_model_and_rewind_also_after_a_resume(server, tui):
    server.reply("Words. " * 900)
    server.reply("The notes say so.", purpose="summary")
    async with tui((80, 40)) as user:
        await user.ask("one")
        await user.ask("two")
        await user.chat.compact()
        await user.see("compacted:")
        await click(user, "compacted:")
        await user.see("The notes say so.")
        await user.chat.versions.restore(0)
        await user.chat.set_model("compat/other")
        await user.ask("regretted")
        await user.see("❯ regretted")
        await user.chat.undo.rewind()
        await user.see("rewound to here", "❯ two", "restored the full chat", "model: compat/other")
        assert "❯ regretted" not in user.text
        live = transcript_lines(user)
    async with tui((80, 40), resume="latest") as user:
        await user.see("rewound to here")
        assert transcript_lines(user) == live


async def test_why_no_chat_could_be_opened_is_shown(server, tui, home):
    (home / "talos" / "config.toml").write_text("model = [")
    async with tui(SMALL) as user:
        await user.see("✗", "config.toml")


async def test_a_failed_command_shows_what_it_printed_and_not_the_notes_for_the_model(server, tui):
    server.reply(calls=[("shell", {"command": "seq 101 106; exit 3"})])
    async with tui(permission="full") as user:
        await user.ask("go")
        await user.see("exit 3, ", "│ 101", "│ 106")
        assert "[exit 3]" not in user.text


async def test_the_users_own_command_shows_all_that_it_printed_and_whether_it_failed(server, tui):
    async with tui() as user:
        await user.send("!echo rows = []; echo after")
        await user.see("▸ ! echo", "│ rows = []", "│ after")
        await user.send("!exit 4")
        await user.until(lambda: re.search(r"✗ ! exit 4 +exit 4", user.text))


async def test_a_picked_item_says_what_can_be_done_with_it_and_esc_lets_go_of_it(server, tui):
    async with tui() as user:
        await user.ask("go")
        await user.press("f7")
        await user.see("▌  Done.", "Alt+C copies it")
        await user.press("escape")
        await user.gone("▌  Done.")


async def test_a_jump_reads_only_the_pages_at_its_end_and_shows_nothing_that_was_rewound(
    long_chat, open_chat, tui, monkeypatch
):
    await long_chat(150)
    chat = await open_chat(resume="latest")
    regretted = next(
        each for each in await chat.history(before=20) if getattr(each.payload, "text", "") == "question 2"
    )
    await chat.undo.rewind(regretted.id, files=False)
    await chat._session.append(*(says(role, f"{role} {n}.") for n in range(1500) for role in ("user", "assistant")))
    await chat.close()
    async with tui((80, 40), resume="latest") as user:
        await user.see("assistant 1499.")
        history, read = user.chat.history, []
        monkeypatch.setattr(user.chat, "history", lambda *arguments: read.append(arguments) or history(*arguments))
        user.host.transcript.seek(0.02)  # into what was rewound
        await user.see("rewound to here", "user 0.")
        await user.press("ctrl+home")
        await user.see("the very first words", "answer 1.", "rewound to here", "user 0.")
        assert "question 2" not in user.text
        assert len(read) <= 7
        for _ in range(20):
            await user.press("pagedown")
            await user.until(lambda: not any(each.group == "pages" for each in user.app.workers))
            numbers = [int(number) for number in re.findall(r"❯ user (\d+)", user.text)]
            assert numbers == list(range(numbers[0], numbers[-1] + 1))
        assert numbers[0] > PAGE // 2
