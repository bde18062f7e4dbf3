import re
import threading

import pytest
from textual import events

from talos.tui.working import duration


async def test_a_prompt_on_the_command_line_is_sent_and_answered(server, tui):
    server.reply("It is fixed.")
    async with tui(prompt="fix [/bold] it") as user:
        await user.see("fix [/bold] it", "It is fixed.")


async def test_a_broken_config_is_explained_and_the_draft_goes_once_it_is_mended(server, tui, home):
    config = home / "talos" / "config.toml"
    config.write_text("permission = ")
    async with tui(prompt="hello") as user:
        await user.see("config.toml", "Invalid value")
        await user.press("enter")
        await user.until(lambda: user.text.count("Invalid value") == 2)
        assert user.host.composer.field.text == "hello"
        config.write_text("")
        await user.press("enter")
        assert (await server.received(1)).last.endswith("hello")


async def test_without_a_model_set_up_opens_and_the_draft_survives(tui):
    async with tui(prompt="hello") as user:
        await user.until(lambda: user.app.screen is not user.host)
        await user.press("escape")
        await user.see("no model: /setup")
        await user.until(lambda: user.host.composer.field.text == "hello")


async def test_a_retry_is_shown_with_its_cause_and_a_failed_turn_can_be_retried(server, tui):
    server.fail(503, "try [later]", retry_after=20)
    async with tui() as user:
        await user.send("go")
        await user.see("↻ Retry")
        await user.press("escape")
        await user.until(lambda: not user.chat.busy)
        await user.send("/retry")
        await user.see("Done.")
        await user.gone("↻ Retry")


async def test_typing_sending_and_cancelling_work_while_a_summary_is_written(server, tui):
    server.respond = lambda request: "word " * 600
    server.reply("notes", purpose="summary", hold=threading.Event())
    async with tui() as user:
        for text in ("one", "two", "three"):
            await user.ask(text)
        await user.press("f2")
        await user.see("◇ Compacting")
        await user.ask("four")
        assert user.chat.compacting
        await user.press("escape")
        await user.gone("◇ Compacting")
        assert user.chat.versions.count == 0


async def test_shift_tab_cycles_every_permission_but_full(server, tui):
    async with tui() as user:
        for permission in ("read-only", "ask", "workspace"):
            await user.press("shift+tab")
            await user.until(lambda permission=permission: user.text.splitlines()[-1].split()[0] == permission)
        await user.send("/mode full")
        await user.until(lambda: user.chat.permission == "full")
        await user.press("shift+tab")
        await user.until(lambda: user.chat.permission == "workspace")


async def test_a_new_chat_forgets_the_messages_and_keeps_the_permission(server, tui):
    async with tui() as user:
        await user.ask("old words")
        await user.press("shift+tab")
        await user.send("/new")
        await user.gone("old words")
        await user.ask("new words")
        assert "old words" not in server.requests[-1].text
        assert user.chat.permission == "read-only"


async def test_the_panel_has_its_place_from_110_columns_and_is_an_overlay_below(server, tui):
    async with tui(size=(110, 30)) as user:
        await user.see("Folder map")
        assert user.host.composer.outer_size.width < 110
        await user.press("ctrl+t")
        await user.gone("Folder map")
        await user.press("ctrl+t")
        await user.see("Folder map")
        await user.pilot.resize_terminal(109, 30)
        await user.gone("Folder map")
        await user.see("% estimate")
        await user.press("ctrl+t")
        await user.see("Folder map")
        assert user.host.composer.outer_size.width == 109
        await user.press("escape")
        await user.gone("Folder map")
        assert user.app.focused is user.host.composer.field


async def test_a_proposed_fact_is_kept_only_by_its_key(server, tui):
    server.reply(calls=[("remember", {"text": text, "scope": "fact"}) for text in ("Use [/b] tabs", "Push at will")])
    async with tui() as user:
        await user.ask("go")
        await user.see("Keep this fact? (1 of 2)")
        await user.ask("y")
        assert list(user.chat.facts) == []
        await user.press("ctrl+s", "ctrl+x")
        await user.gone("Keep this fact?")
        assert list(user.chat.facts) == ["Use [/b] tabs"]


async def test_a_rebound_key_works_and_is_what_the_status_line_and_the_palette_show(server, tui, home):
    (home / "talos" / "config.toml").write_text('[keys]\nfacts = "ctrl+b"\nfax = "f9"')
    async with tui() as user:
        await user.see("Ctrl+B Facts", "keys.fax in config.toml is ignored")
        await user.press("ctrl+b")
        await user.until(lambda: user.host.panel.pane == "facts")
        await user.press("ctrl+p")
        await user.until(lambda: re.search(r"/facts .* Ctrl\+B", user.text))
        await user.send("add a fact")
        await user.see("/fact TEXT")
        await user.send("Be brief")
        await user.until(lambda: list(user.chat.facts) == ["Be brief"])


async def test_the_status_lines_hints_can_be_clicked(server, tui):
    async with tui(size=(80, 24)) as user:
        await user.see("F1 Help")
        await user.pilot.click(offset=(user.text.splitlines()[-1].index("F1 Help"), 23))
        await user.see("Keys and commands")


@pytest.mark.parametrize(("seconds", "text"), [(59.9, "59s"), (65, "1m 05s"), (3_720, "1h 02m")])
def test_elapsed_time_is_short_at_any_length(seconds, text):
    assert duration(seconds) == text


async def test_the_plans_current_step_stays_in_sight_while_the_agent_works(server, tui):
    server.reply(calls=[("plan", {"steps": ["[x] Find it", "[>] Fix [/b] it"]})])
    server.reply("late", hold=threading.Event())
    async with tui() as user:
        await user.send("go")
        await user.until(lambda: re.search(r"Working  \d+s  Fix \[/b\] it \(1 of 2 done\)", user.text))


async def test_messages_queued_for_a_turn_that_fails_say_what_they_now_wait_for(server, tui):
    server.reply("Wrong key.", status=401, hold=(failing := threading.Event()))
    async with tui() as user:
        await user.send("go")
        await server.received(1)
        await user.send("and this")
        await user.see("1 queued for the agent's next step")
        failing.set()
        await user.see("1 queued for your next message or /retry", "↳ and this")
        await user.send("/retry")
        assert "and this" in (await server.received(2)).last
        await user.gone("queued")


async def test_esc_ends_a_stream_that_has_stalled_and_keeps_what_came(server, tui):
    server.reply("So far so good", pause=threading.Event())
    async with tui() as user:
        await user.send("go")
        await user.see("So far", "reads it at its next step")
        await user.press("escape")
        await user.see("Interrupted", "So far", "Ask, @ to attach")
        await user.gone("Esc interrupt")


async def test_a_dead_server_is_named_and_the_message_stays_in_the_chat(server, tui):
    async with tui() as user:
        server.close()
        await user.send("precious words")
        await user.see("❯ precious words", "127.0.0.1")


async def test_markup_in_the_names_of_files_and_branches_is_shown_as_typed(server, tui, project, git):
    git("switch", "-qc", "$red]x")
    (project / "[bold]a[x.txt").write_text("words")
    async with tui() as user:
        await user.see("$red]x")
        await user.type("@bold")
        await user.see("› [bold]a[x.txt")
        await user.press("tab")
        await user.see("@[bold]a[x.txt ~")
        user.host.flash("[/bold] done\x1b[2J")
        await user.see("[/bold] done")
        assert "\x1b" not in user.text


async def test_completions_leave_the_transcripts_width_alone(server, tui):
    async with tui() as user:
        width = user.host.transcript.size.width
        await user.type("/")
        await user.see("1 of ")
        assert user.host.transcript.size.width == width


async def test_a_new_chat_asks_before_it_ends_a_running_turn(server, tui):
    server.reply("late", hold=threading.Event())
    async with tui() as user:
        await user.send("go")
        await server.received(1)
        await user.send("/new")
        await user.until(lambda: user.app.screen is not user.host)
        await user.press("escape")
        await user.see("❯ go", "Working")
        assert user.chat.busy


async def test_what_was_done_elsewhere_shows_when_the_terminal_regains_the_focus(git, server, tui, open_chat):
    async with tui() as user:
        await user.ask("hello")
        await user.until(lambda: user.chat._turns._looking.done())
        git("checkout", "-qb", "elsewhere")
        await (await open_chat(resume="latest")).facts.add("From another terminal.")
        user.app.post_message(events.AppFocus())
        await user.see("Facts 1", "elsewhere")


async def test_plan_changes_nothing_and_review_names_what_to_look_at(server, tui, project):
    server.reply(calls=[("write", {"path": "a.txt", "content": "a"})])
    async with tui() as user:
        await user.ask("/plan a faster importer")
        assert "change nothing yet" in server.requests[0].last and server.requests[0].last.endswith("a faster importer")
        assert user.chat.permission == "read-only" and not (project / "a.txt").exists()
        await user.ask("/review the last two commits")
        assert "report bugs" in server.requests[-1].last and server.requests[-1].last.endswith("the last two commits")


async def test_the_users_commands_win_over_prompts_and_aliases_and_a_hidden_one_is_named(server, tui, project):
    (commands := project / ".claude/commands").mkdir(parents=True)
    for name in ("review", "status", "undo"):
        (commands / f"{name}.md").write_text(f"My own {name}.")
    async with tui() as user:
        await user.see("Your command /undo is hidden")
        for name in ("review", "status"):
            await user.ask(f"/{name}")
            assert server.requests[-1].last.endswith(f"My own {name}.")
