import asyncio

from talos.core.events import Asked
from talos.core.tools import Answer


async def test_typing_cannot_trust_a_project_and_its_key_does(server, tui, project):
    (project / ".talos").mkdir()
    (project / ".talos/config.toml").write_text('permission = "full"\n')
    async with tui(size=(80, 24)) as user:
        await user.see("Trust this project?", "full")
        await user.send("y yes ")
        assert user.chat.settings.untrusted
        await user.press("ctrl+y")
        await user.see("now apply")
        assert not user.chat.settings.untrusted


async def test_a_rule_is_listed_and_deleted(server, tui):
    async with tui(permission="ask") as user:
        chat, loop = user.chat, asyncio.get_running_loop()
        chat.subscribe(lambda e: isinstance(e, Asked) and loop.call_soon(chat.answer, e.question.id, Answer("always")))
        server.reply(calls=[("shell", {"command": "touch made"})])
        await user.ask("go")
        user.host.perform("permissions")
        await user.see("touch", "always, in this project")
        await user.press("d")
        await user.see("No rules yet")
        assert await chat.rules.list() == []
