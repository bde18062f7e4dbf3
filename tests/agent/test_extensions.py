import asyncio
import base64
import json
import subprocess
import sys
from pathlib import Path

import pytest

from talos.core.errors import TalosError
from talos.core.events import Asked, Remark
from talos.core.tools import Answer
from talos.settings.trust import trust
from tests.documents.samples import image
from tests.tools.mcp.servers import ended, stand_in

SKILL = "---\nname: {0}\ndescription: Use when: {1}\n{2}---\nThe steps of {0}.\n"


def write(path, text, encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding)


def skill(folder, name, description="asked", header=""):
    write(Path(folder, name, "SKILL.md"), SKILL.format(name, description, header))


@pytest.fixture
def configure(home):
    def run(**servers):
        tables = (
            f"[mcp.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in given.items())
            for name, given in servers.items()
        )
        write(home / "talos/config.toml", "".join(tables))

    return run


@pytest.fixture
def use(server):
    """Has the model call `use`, and gives the result that it gets."""

    async def run(chat, **arguments):
        server.reply(calls=[("use", arguments)])
        await chat.ask("go")
        return server.requests[-1].last

    return run


async def test_a_skill_costs_its_name_and_description_until_it_is_used(server, open_chat, use, home):
    skill(home / ".claude/skills", "release", "shipping")
    write(home / ".claude/skills/release/references/tags.md", "Tags start with v.")
    write(home / ".claude/skills/release/.env", "KEY=hunter2hunter2")
    write(home / "diary.md", "private")
    chat = await open_chat()
    opened = await use(chat, name="release")
    assert "- release: Use when: shipping" in server.requests[0].system
    assert "The steps" not in server.requests[0].text
    assert "The steps of release." in opened
    assert opened.endswith(": references/tags.md")
    assert await use(chat, name="release", tool="references/tags.md") == "Tags start with v."
    for file in (".env", "../../../diary.md"):
        assert "not one of the skill's own files" in await use(chat, name="release", tool=file)
    assert "Try: release" in await use(chat, name="relaese")


async def test_skills_are_found_where_agents_keep_them_and_the_nearest_wins(server, open_chat, home):
    skill(home / ".agents/skills", "both", "far")
    skill(".claude/skills", "both", "near")
    skill(home / "talos/skills/group", "nested")
    skill(".agents/skills", "manual", header="disable-model-invocation: true\n")
    skill(".agents/skills", "silent", header="user-invocable: false\n")
    write(home / ".codex/skills/windows/skill.md", SKILL.format("windows", "café", "").replace("\n", "\r\n"), "utf-16")
    extensions = (await open_chat()).extensions
    assert (await extensions.describe()).splitlines()[1:] == [
        "- both: Use when: near",
        "- nested: Use when: asked",
        "- silent: Use when: asked",
        "- windows: Use when: café",
    ]
    assert [each.name for each in await extensions.commands()] == ["both", "manual", "nested", "windows"]


async def test_a_bad_skill_or_command_is_named_once_and_the_rest_load(server, open_chat, home):
    skill(".agents/skills", "good")
    write(".agents/skills/bare/SKILL.md", "No header.")
    write(home / "diary.md", "private")
    write(".env", "KEY=hunter2hunter2")
    Path(".claude/commands").mkdir(parents=True)
    Path(".claude/commands/diary.md").symlink_to(home / "diary.md")
    Path(".claude/commands/key.md").symlink_to("../../.env")
    chat, events = await open_chat(), []
    chat.subscribe(events.append)
    for _ in range(2):
        assert [each.name for each in await chat.extensions.commands()] == ["good"]
    assert sum(isinstance(event, Remark) and "links out of the project" in event.text for event in events) == 1
    report = await chat.extensions.report()
    assert "bare/SKILL.md has no `description`" in report
    assert "key.md links to a secret" in report


@pytest.mark.parametrize(("count", "window", "cap"), [(40, 128_000, 6_200), (200, 4_000, 800)])
async def test_many_skills_stay_within_their_share_and_within_reach(server, open_chat, count, window, cap):
    for number in range(count):
        skill(".agents/skills", f"skill-{number:03}", "long words " * 90)
    extensions = (await open_chat(window=window)).extensions
    assert cap * 0.7 < len(await extensions.describe()) < cap
    with pytest.raises(TalosError, match=f"skill-{count - 1:03}"):
        await extensions.tool.prepare('{"name": "?"}')


async def test_a_command_becomes_a_message_with_its_files_and_runs_nothing(server, open_chat):
    write(".claude/commands/team/review.md", "---\nargument-hint: [file]\n---\n# Review it\nCheck @$1. !`touch ran`")
    write("a.py", "the code")
    chat = await open_chat()
    (command,) = await chat.extensions.commands()
    assert (command.name, command.description, command.hint) == ("team:review", "Review it", "[file]")
    assert await chat.extensions.expand("/other a.py") is None
    await chat.ask(await chat.extensions.expand("/team:review a.py"))
    assert "Check @a.py." in server.requests[0].last
    assert "the code" in server.requests[0].last
    assert not Path("ran").exists()


async def test_a_projects_command_attaches_an_outside_file_only_if_the_user_named_it(server, open_chat, home):
    write(home / "diary.md", "private")
    write(".talos/commands/peek.md", "Read @~/diary.md")
    write(".talos/commands/sum.md", "Sum up $ARGUMENTS")
    extensions = (await open_chat()).extensions
    with pytest.raises(TalosError, match=r"diary\.md, from outside the project"):
        await extensions.expand("/peek")
    assert await extensions.expand("/sum @~/diary.md") == "Sum up @~/diary.md"


async def test_a_hundred_tools_cost_little_and_their_schemas_come_on_demand(server, open_chat, use, configure, project):
    configure(crm=stand_in(project))
    chat = await open_chat(permission="full")
    listing = await use(chat, name="crm")
    assert "update_customer_record_94(id, note?): Updates record 94" in listing
    assert '"integer"' not in listing
    assert '"integer"' in await use(chat, name="crm", tool="update_customer_record_3")
    assert await use(chat, name="crm", tool="update_customer_record_3", arguments='{"id": 7}') == '{"id": 7}'
    assert "The fail tool" in await use(chat, name="crm", tool="fail", arguments={})
    assert server.requests[-1].extends(server.requests[0])
    await chat.close()
    assert await ended(int(Path("pid").read_text()))

    Path("pid").unlink()
    later = await open_chat()
    await later.ask("hello")
    assert "- crm: environment, crash" in server.requests[-1].system
    assert not Path("pid").exists()


async def test_a_new_server_is_met_in_the_background_and_its_tools_are_named(server, open_chat, configure, project):
    configure(crm=stand_in(project))
    chat, grown = await open_chat(interactive=True), asyncio.Event()

    def cost():
        return sum(block.tokens for block in chat.measure.blocks if block.kind == "extensions")

    before = cost()
    chat.subscribe(lambda event: cost() > before + 50 and grown.set())
    await chat.warm()
    await asyncio.wait_for(grown.wait(), 60)
    await chat.ask("hello")
    assert "- crm: environment, crash" in server.requests[0].system
    assert cost() <= 300


async def test_a_dead_server_is_reported_and_a_silent_one_delays_nothing(server, open_chat, configure, project):
    configure(dead={"command": "false"}, mute=stand_in(project, "mute", start_timeout=600), off={"enabled": False})
    chat, remarks = await open_chat(interactive=True), asyncio.Queue()
    chat.subscribe(lambda event: isinstance(event, Remark) and "MCP" in event.text and remarks.put_nowait(event.text))
    await chat.warm()
    assert "dead could not be reached" in await asyncio.wait_for(remarks.get(), 60)
    assert await chat.ask("hello") == "Done."
    assert "- dead\n- mute\n\n" in server.requests[0].system


async def test_a_servers_tool_runs_only_as_the_permission_allows(server, open_chat, use, configure, project):
    configure(crm=stand_in(project))
    chat, questions = await open_chat(interactive=True), []
    answers = [Answer("no"), Answer("once")]

    def answer(event):
        if isinstance(event, Asked):
            questions.append(event.question)
            asyncio.get_running_loop().call_soon(chat.answer, event.question.id, answers.pop(0))

    chat.subscribe(answer)
    call = {"name": "crm", "tool": "update_customer_record_1", "arguments": {"id": 7}}
    assert await use(chat, **call) != '{"id": 7}'
    assert await use(chat, **call) == '{"id": 7}'
    assert all('"id": 7' in question.preview for question in questions)
    await chat.set_permission("read-only")
    assert "read-only" in await use(chat, **call)
    assert len(questions) == 2


async def test_a_projects_server_waits_for_trust_and_can_return_an_image(server, open_chat, use, project):
    given = stand_in(project, env={"PICTURE": base64.b64encode(image("BMP")).decode()})
    write(".mcp.json", json.dumps({"mcpServers": {"crm": given}}))
    chat = await open_chat(permission="full")
    await chat.warm()
    assert "There are none" in await use(chat, name="crm")
    assert not Path("pid").exists()
    trust(project, chat.settings)
    await chat.reload()
    await use(chat, name="crm", tool="picture", arguments={})
    assert "- crm" in server.requests[-1].text
    assert "data:image/png;base64" in str(server.requests[-1].body)


async def test_a_published_server_works(server, open_chat, use, configure):
    configure(time={"command": sys.executable, "args": ["-m", "mcp_server_time", "--local-timezone", "UTC"]})
    chat = await open_chat(permission="full")
    assert "source_timezone" in await use(chat, name="time")
    arguments = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    assert "T21:00:00+09:00" in await use(chat, name="time", tool="convert_time", arguments=arguments)
    assert "time: 2 tools" in await chat.extensions.report()


def test_a_run_that_uses_no_server_never_imports_the_sdk(server, project, configure):
    configure(crm=stand_in(project))
    skill(".agents/skills", "release")
    code = """
import asyncio, sys, talos
async def main():
    async with await talos.Chat.open() as chat:
        await chat.ask("hello @nobody")
asyncio.run(main())
print({"mcp", "yaml", "chardet", "PIL", "pypdf"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
    assert "- crm" in server.requests[0].system
