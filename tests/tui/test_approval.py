import json
import threading

import pytest

from talos.tui import approval
from tests.tools.mcp.servers import stand_in


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(approval, "STILL_SECONDS", 0.05)


def write(server, name="a.txt", **options):
    server.reply(calls=[("write", {"path": name, "content": "[/bold] one\n"})], **options)


async def asked(user):
    await user.see("Enter answer")


async def test_a_change_is_shown_as_a_diff_and_made_only_after_enter(server, tui, project):
    write(server)
    async with tui(permission="ask") as user:
        await user.send("go")
        await asked(user)
        assert "+ [/bold] one" in user.text
        assert not (project / "a.txt").exists()
        await user.press("enter")
        await user.see("Done.")
        assert (project / "a.txt").exists()


async def test_typing_y_space_and_enter_as_the_prompt_opens_approves_nothing(server, tui, project):
    write(server, hold=(typing := threading.Event()))
    async with tui(permission="ask") as user:
        await user.send("go")
        await user.type("and tr")
        typing.set()
        await user.see("Tab to answer")
        await user.press("y", "space", "enter", "enter")
        await user.see("Not sent")
        assert user.host.composer.field.text == "and try "
        assert not (project / "a.txt").exists()
        await user.press("tab")
        await asked(user)
        await user.until(lambda: user.host.activity.approval.answerable)
        await user.press("enter")
        await user.see("Done.")
        assert user.app.focused is user.host.composer.field
        assert user.host.composer.field.text == "and try "


async def test_words_typed_at_an_open_prompt_go_to_the_composer(server, tui, project):
    write(server)
    async with tui(permission="ask") as user:
        await user.send("go")
        await asked(user)
        await user.press("y", "space", "enter")
        assert user.host.composer.field.text == "y "
        assert user.host.asking
        assert not (project / "a.txt").exists()


async def test_enter_and_clicks_do_nothing_until_the_prompt_has_been_there_for_a_moment(
    server, tui, project, monkeypatch
):
    monkeypatch.setattr(approval, "STILL_SECONDS", 600)
    write(server)
    async with tui(permission="ask") as user:
        await user.send("go")
        await user.see("Yes, once")
        await user.press("enter", "tab", "enter")
        await user.pilot.click("#options", offset=(6, 0))
        await user.settle()
        assert user.host.asking
        assert not (project / "a.txt").exists()


async def test_a_refusal_carries_its_reason_to_the_model(server, tui, project):
    write(server)
    async with tui(permission="ask") as user:
        await user.send("go")
        await asked(user)
        await user.press("up", "enter")
        await user.see("What should it do instead?")
        await user.send("name it b.txt")
        assert "name it b.txt" in (await server.received(2)).last
        await user.see("You said no: name it b.txt")
        assert "Do not try" not in user.text
        assert not (project / "a.txt").exists()


async def test_a_denied_call_shows_why_and_not_what_the_model_is_told_to_do(server, tui):
    write(server)
    async with tui(permission="read-only") as user:
        await user.ask("go")
        why, _ = server.requests[-1].last.removeprefix("Denied. ").split(" Describe the change")
        await user.see(why[:40])
        assert "Describe the change" not in user.text


async def test_a_command_hides_nothing_and_can_be_allowed_for_the_chat_with_a_click(server, tui):
    server.reply(calls=[("shell", {"command": "touch a #\x1b[2K\rls"})])
    server.reply(calls=[("shell", {"command": "touch b"})])
    server.reply(calls=[("shell", {"command": "touch b"})])
    async with tui(permission="ask") as user:
        await user.send("go")
        await asked(user)
        assert "touch a #␛[2K␍ls" in user.text
        first = user.host.activity.approval
        await user.press("n", "enter")
        await user.until(lambda: user.host.activity.approval not in (None, first))
        await user.until(lambda: user.app.focused is user.host.activity.approval)
        await user.pilot.click("#options", offset=(6, 1))
        await user.see("Done.")
        assert [rule.scope for rule in await user.chat.rules.list()] == ["chat"]


async def test_esc_at_the_prompt_interrupts_the_turn(server, tui, project):
    write(server)
    async with tui(permission="ask") as user:
        await user.send("go")
        await asked(user)
        await user.press("escape")
        await user.gone("Yes, once")
        await user.until(lambda: not user.chat.busy)
        assert not (project / "a.txt").exists()
        assert len(server.requests) == 1


async def test_a_call_to_an_mcp_server_shows_its_arguments_and_every_answer(server, tui, project, home):
    settings = "".join(f"{key} = {json.dumps(value)}\n" for key, value in stand_in(project).items())
    (home / "talos" / "config.toml").write_text(f"[mcp.crm]\n{settings}")
    server.reply(calls=[("use", {"name": "crm", "tool": "fail", "arguments": {"text": "word " * 400}})])
    async with tui(size=(80, 24)) as user:
        await user.send("go")
        await user.see("Call fail of crm?", '"text"', "PgUp PgDn see the rest", "2 and 3 allow")
        await user.see("1 Yes, once", "2 Yes, for this chat", "3 Yes, always", "4 No", "5 No, and tell")


async def test_a_long_draft_and_a_queue_push_no_answer_off_a_small_screen(server, tui):
    write(server, hold=(typing := threading.Event()))
    async with tui(size=(80, 24), permission="ask") as user:
        for text in ("go", "one", "two", "three"):
            await user.send(text)
        await user.paste("line\n" * 8 + "last line")
        typing.set()
        await user.see("3 queued", "+ [/bold] one", "5 No, and tell", "Tab to answer", "last line")
