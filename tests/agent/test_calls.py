import json

import pytest

from talos.core.tools import Answer
from tests.tools.driver import is_running, unique_sleep, until


async def test_the_tools_come_in_a_fixed_order(agent):
    await agent.chat.ask("hello")
    names = "read write edit search shell plan recall remember lookup use"
    assert " ".join(agent.server.requests[0].tools) == names


async def test_unknown_tools_and_broken_arguments_get_results_to_recover_from(agent, project):
    (project / "f").write_text("text")
    calls = [("teleport", {}), ("read", '{"path": '), ("Read_File", json.dumps({"file_path": "f"}))]
    unknown, broken, near = await agent.turn(*calls)
    assert unknown.error and "read, write, edit" in unknown.text
    assert broken.error and "path, offset?" in broken.text and near.text == "text"


async def test_reads_see_the_writes_before_them_and_not_those_after(agent):
    read, write = ("read", {"path": "f"}), lambda text: ("write", {"path": "f", "content": text})
    results = await agent.turn(write("1"), *[read] * 10, write("2"), read)
    assert [each.text for each in results if each.name == "read"] == ["1"] * 10 + ["2"]


async def test_a_cancel_in_call_two_of_three_leaves_one_result_each(start, project):
    agent, sleep = await start("full"), unique_sleep()
    commands = ["echo 1 >> ran", f"echo 2 >> ran; echo so far; {sleep}", "echo 3 >> ran"]
    agent.server.reply("", calls=[("shell", {"command": each}) for each in commands])
    await agent.chat.send("go")
    await until(lambda: "so far" in agent.shown)
    agent.chat.cancel()
    agent.chat.cancel()
    await agent.chat.wait()
    await agent.chat.ask("and now?")
    assert [each.trace.outcome == "interrupted" for each in agent.results] == [False, True, True]
    assert agent.results[1].text.startswith("so far\n") and agent.server.refusals == []
    assert (project / "ran").read_text() == "1\n2\n" and (await agent.chat.undo.diff())[0].added == 2
    await until(lambda: not is_running(sleep))


async def test_a_cancel_at_the_prompt_approves_nothing_even_if_answered_late(start, project):
    agent = await start("ask")
    agent.answers = [None]
    agent.server.reply("", calls=[("write", {"path": "f", "content": "x"})])
    await agent.chat.send("go")
    await until(lambda: agent.questions)
    agent.chat.cancel()
    await agent.chat.wait()
    agent.chat.answer(agent.questions[0].id, Answer("always"))
    assert agent.results[0].trace.outcome == "interrupted"
    assert not (project / "f").exists() and not await agent.chat.rules.list()


async def test_a_no_gives_the_model_the_reason_and_stops_what_builds_on_it(start, project):
    agent = await start("ask")
    agent.answers = [Answer("no", "use tabs")]
    first, second = await agent.turn(("write", {"path": "f", "content": "x\n"}), ("shell", {"command": "touch g"}))
    [question] = agent.questions
    assert question.language == "diff" and "+x\n" in question.preview
    assert "use tabs" in agent.sent and first.trace.outcome == second.trace.outcome == "denied"
    assert list(project.iterdir()) == []


async def test_a_headless_run_denies_what_needs_approval(start, project):
    agent = await start("ask", interactive=False)
    assert "needs approval" in (await agent.call("write", path="f", content="x")).text
    assert not agent.questions and not (project / "f").exists()


async def test_a_link_out_of_the_project_asks_and_shows_its_target(agent, project):
    (project.parent / "sibling").mkdir()
    (project / "link").symlink_to("../sibling")
    assert (await agent.call("write", path="link/f", content="x")).error
    assert str(project.parent / "sibling/f") in agent.questions[0].why and not (project / "link/f").exists()


@pytest.mark.parametrize(
    ("scope", "asked_again", "asked_elsewhere"), [("once", 1, 1), ("chat", 0, 1), ("always", 0, 0)]
)
async def test_an_answer_holds_as_far_as_its_scope(no_sandbox, start, project, scope, asked_again, asked_elsewhere):
    agent = await start()
    agent.answers = [scope]
    await agent.shell("touch a")
    await agent.shell("touch b")
    other = await start()
    await other.shell("touch c")
    assert (len(agent.questions) - 1, len(other.questions)) == (asked_again, asked_elsewhere)
    assert {each.name for each in project.iterdir()} == set("a" + "b" * (not asked_again) + "c" * (not asked_elsewhere))


async def test_a_removed_rule_asks_again(no_sandbox, start):
    agent = await start()
    agent.answers = ["always"]
    await agent.shell("touch a")
    assert [str(rule) for rule in await agent.chat.rules.list()] == [agent.questions[0].rule]
    await agent.chat.rules.remove(1)
    assert (await agent.shell("touch b")).trace.outcome == "denied"


@pytest.mark.parametrize("sandbox", [True, False])
async def test_no_tool_runs_a_program_that_the_repository_names(request, git, start, project, sandbox):
    if not sandbox:
        request.getfixturevalue("no_sandbox")
    (project / ".gitattributes").write_text("* filter=x\n")
    git("add", "-A")
    git("config", "core.fsmonitor", f"touch {project}/ran #")
    agent = await start()
    agent.answers = ["no"] * (not sandbox) + ["once"]
    await agent.shell("git status")
    git("config", "filter.x.clean", f"touch {project}/ran; cat")
    await agent.turn(("search", {"pattern": "x"}), ("search", {}), ("shell", {"command": "touch f"}))
    await agent.chat.undo.rewind()
    assert not (project / "ran").exists()
