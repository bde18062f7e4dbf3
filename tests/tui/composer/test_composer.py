import json
import threading

import pytest


def draft(user):
    return user.host.composer.field.text


async def test_up_goes_through_earlier_chats_messages_and_down_returns_to_the_draft(server, tui):
    async with tui() as user:
        await user.ask("first")
    async with tui() as user:
        await user.ask("second")
        await user.type("unsent")
        for key, text in [("up", "second"), ("up", "first"), ("up", "first"), ("down", "second"), ("down", "unsent")]:
            await user.press(key)
            await user.until(lambda text=text: draft(user) == text)
        await user.press("ctrl+r")
        await user.see("What you have sent")
        await user.send("fir")
        await user.until(lambda: draft(user) == "first")


async def test_a_slash_completes_commands_and_enter_runs_the_chosen_one(server, tui):
    async with tui() as user:
        await user.type("/vers")
        await user.see("/versions", "Versions of the summary")
        await user.press("enter")
        await user.until(lambda: user.host.panel.pane == "versions")
        await user.press("escape")
        await user.send("/fact")
        assert draft(user) == "/fact "
        await user.send("Use tabs")
        await user.until(lambda: list(user.chat.facts) == ["Use tabs"])
        assert (draft(user), user.app.focused) == ("", user.host.composer.field)
        assert server.requests == []


async def test_an_unknown_command_is_not_sent_but_a_path_is(server, tui):
    async with tui() as user:
        await user.send("/compcat now")
        await user.see("There is no command /compcat", "Did you mean /compact?")
        assert draft(user) == "/compcat now"
        await user.press("ctrl+c")
        await user.ask("/usr/bin/env fails")
        assert server.requests[0].last.endswith("/usr/bin/env fails")


async def test_a_custom_command_is_offered_and_expanded(server, tui, project):
    (project / ".talos" / "commands").mkdir(parents=True)
    (project / ".talos" / "commands" / "audit.md").write_text("---\ndescription: Look hard\n---\nAudit $ARGUMENTS.")
    async with tui() as user:
        await user.until(lambda: user.host.registry.find("audit"))
        await user.type("/aud")
        await user.see("Look hard")
        await user.press("tab")
        await user.ask("a.py")
        assert "Audit a.py." in server.requests[0].last


async def test_a_shell_line_runs_without_a_turn_and_its_output_reaches_the_model(server, tui):
    async with tui() as user:
        await user.type("!echo $((6*7))")
        await user.see("Runs in your shell")
        await user.press("enter")
        await user.until(lambda: user.chat.id is not None)
        await user.send("!sleep 600")
        await user.see("Running your command")
        await user.press("escape")
        await user.gone("Running your command")
        assert server.requests == []
        await user.ask("well?")
        assert "42" in server.requests[0].last


async def test_a_mention_is_completed_and_shows_its_tokens_before_it_is_sent(server, tui, project):
    (project / "src").mkdir()
    (project / "src" / "importer.py").write_text("MARKER = 1\n")
    async with tui() as user:
        await user.type("fix @impo")
        await user.see("› src/importer.py")
        await user.press("enter")
        await user.see("@src/importer.py ~")
        assert (draft(user), server.requests) == ("fix @src/importer.py ", [])
        await user.ask("now")
        assert "MARKER = 1" in server.requests[0].last
        await user.gone("@src/importer.py ~")


async def test_files_come_from_the_flag_a_drop_and_the_picker_and_can_be_removed(server, tui, project):
    for name in ("flag.txt", "dropped one.txt", "picked.txt"):
        (project / name).write_text(f"inside {name}")
    async with tui(attach=["flag.txt"]) as user:
        await user.see("flag.txt ~")
        await user.paste(f"'{project / 'dropped one.txt'}'")
        await user.see("dropped one.txt ~")
        await user.press("backspace", "+")
        await user.until(lambda: user.app.screen is not user.host)
        await user.type("picked")
        await user.gone("dropped one.txt")
        await user.press("enter")
        await user.see("picked.txt ~")
        await user.ask("read")
        sent = server.requests[0].last
        assert ("inside flag" in sent, "inside dropped" in sent, "inside picked" in sent) == (True, False, True)


async def test_a_refused_attachment_leaves_the_draft(server, tui, project):
    (project / "big.txt").write_text("word\n" * 50_000)
    async with tui() as user:
        await user.send("read @big.txt please")
        await user.see("200,000", "Library")
        await user.until(lambda: draft(user) == "read @big.txt please")
        assert server.requests == []


@pytest.mark.parametrize(("key", "sent"), [("escape", False), ("ctrl+y", True)])
async def test_a_secret_file_goes_only_with_consent(server, tui, project, key, sent):
    (project / ".env").write_text("KEY=hunter2hunter2")
    async with tui() as user:
        await user.send("see @.env now")
        await user.see("Attach a secret file?")
        await user.press("y", "enter", key)
        await user.see("Done." if sent else "was not attached")
        assert any("hunter2" in request.text for request in server.requests) == sent
        await user.until(lambda: draft(user) == ("" if sent else "see @.env now"))


async def test_messages_sent_during_a_turn_are_queued_can_be_taken_back_and_steer_it(server, tui, project):
    server.reply(calls=[("search", {})], hold=(working := threading.Event()))
    async with tui() as user:
        await user.send("go")
        await server.received(1)
        await user.send("use tabz")
        await user.see("1 queued", "↳ use tabz")
        await user.press("up")
        await user.gone("1 queued")
        await user.press("backspace")
        await user.send("s")
        await user.see("↳ use tabs")
        working.set()
        assert (await server.received(2)).last.endswith("use tabs")


async def test_ctrl_c_clears_then_interrupts_then_quits(server, tui):
    server.reply("late", hold=threading.Event())
    async with tui() as user:
        await user.send("go")
        await user.see("Esc interrupt")
        await user.type("oops")
        await user.press("ctrl+c")
        assert (draft(user), user.chat.busy) == ("", True)
        await user.press("ctrl+c")
        await user.until(lambda: not user.chat.busy)
        assert user.app.return_code is None
        await user.press("up")
        await user.until(lambda: draft(user) == "oops")
        await user.press("ctrl+c", "ctrl+c")
        await user.until(lambda: user.app.return_code == 0)


async def test_an_interrupt_returns_the_queue_to_the_draft(server, tui):
    server.reply("late", hold=threading.Event())
    async with tui() as user:
        await user.send("go")
        await server.received(1)
        await user.send("and then")
        await user.see("1 queued")
        await user.press("escape")
        await user.until(lambda: not user.chat.busy)
        assert (draft(user), len(server.requests)) == ("and then", 1)


async def test_a_draft_comes_back_with_its_files_but_not_once_it_is_sent(server, tui, project):
    (project / "a.txt").write_text("a")
    async with tui(attach=["a.txt"]) as user:
        await user.see("a.txt ~")
        await user.type("half a thought")
    async with tui() as user:
        await user.see("half a thought", "a.txt ~")
        await user.ask("")
    async with tui() as user:
        assert user.host.composer.empty


def test_the_draft_of_a_running_talos_is_left_alone_and_a_damaged_one_is_passed_over(project, home):
    import os

    from talos.tui.composer.drafts import Draft, DraftFile

    DraftFile(project).save(Draft("mine", []))
    [path] = (home / "talos" / "drafts").iterdir()
    assert path.stat().st_mode & 0o777 == 0o600
    other = path.rename(path.with_name(path.name.replace(f"-{os.getpid()}.", f"-{os.getppid()}.")))
    path.write_text('["cut of')
    assert DraftFile(project).recover() is None
    assert json.loads(other.read_text())[0] == "mine"
