import re
import subprocess
import sys

import pytest

from talos.core.events import ToolProgress
from talos.tools.capture import Capture
from tests.tools.driver import is_running, needs_sandbox, unique_sleep, until

both_ways = pytest.mark.parametrize("permission", [pytest.param("workspace", marks=needs_sandbox), "full"])


@both_ways
async def test_output_errors_and_the_exit_code_come_back_in_order(start, permission):
    agent = await start(permission)
    result = await agent.shell(r"printf '\033[31mout\033[0m\n'; echo err >&2; printf 'caf\351'; exit 3")
    assert result.error and result.text == "out\nerr\ncaf\ufffd\n[exit 3]"
    assert result.trace.outcome.startswith("exit 3") and agent.shown == "out\nerr\ncaf\ufffd"


async def test_huge_output_gives_start_end_and_code_and_the_rest_is_recalled(start):
    agent = await start("full")
    half = "head -c 12500000 /dev/zero | tr '\\0' x"
    result = await agent.shell(f"printf START; {half}; printf MIDDLE; {half}; echo the error; exit 1")
    assert result.text.startswith("STARTx") and result.text.endswith("xthe error\n[exit 1]")
    blob = re.search(r'24,9\d\d,\d{3} characters left out: recall\(id="(\w+)"', result.text)[1]
    assert "xMIDDLEx" in (await agent.call("recall", id=blob, offset=12_500_000)).text
    assert all(len(each.text) <= 8000 for each in agent.events if isinstance(each, ToolProgress))


async def test_output_past_the_limit_keeps_its_ends_and_counts_the_gap():
    capture = Capture(None, limit=20)
    for number in range(100):
        capture.add(b"%04d\n" % number)
    assert await capture.take() == "0000\n0001\n\n[480 bytes were not kept]\n0098\n0099\n"


@both_ways
async def test_nothing_waits_for_a_terminal_or_a_child(start, git, project, permission):
    git("commit", "--allow-empty", "-m", "first")
    git("config", "core.pager", "sleep 300")
    agent, sleep = await start(permission), unique_sleep()
    commands = [f"{sleep} &", "git -p log", "git commit --allow-empty", "read x < /dev/tty", "cat"]
    child, log, commit, tty, stdin = await agent.turn(*(("shell", {"command": each}) for each in commands))
    assert "background=true" in child.text and "first" in log.text and stdin.text == "[no output]"
    assert commit.error and tty.error and all(each.trace.outcome.startswith("exit") for each in agent.results)
    await until(lambda: not is_running(sleep))


@both_ways
async def test_a_timeout_ends_the_whole_group_even_if_it_ignores_term(start, permission):
    agent, sleep = await start(permission), unique_sleep()
    result = await agent.shell(f"trap '' TERM; {sleep} | {sleep}", timeout=0.2)
    assert result.trace.outcome == "timed out" and "Timed out after 0.2 s" in result.text
    await until(lambda: not is_running(sleep))


@both_ways
async def test_a_job_is_read_and_stopped(start, project, permission):
    agent, sleep = await start(permission), unique_sleep()
    command = f"until [ -e go ]; do sleep 0.02; done; echo second; touch said; {sleep}"
    assert "job 1 running" in (await agent.shell(command, background=True)).text
    (project / "go").touch()
    await until((project / "said").exists)
    assert (await agent.shell("read", job=1, timeout=0.1)).text == "second\n[job 1 running]"
    assert (await agent.shell("stop", job=1)).text == "[job 1 stopped]"
    await until(lambda: not is_running(sleep))
    assert f"1: {command}" in (await agent.shell("read", job=7)).text


async def test_closing_the_chat_ends_its_jobs(start):
    agent, sleep = await start("full"), unique_sleep()
    await agent.shell(f"{sleep} &", background=True)
    await until(lambda: is_running(sleep))
    await agent.chat.close()
    await until(lambda: not is_running(sleep))


@both_ways
async def test_no_child_outlives_a_killed_talos_and_its_changes_can_be_undone(server, project, start, permission):
    child, daemon = unique_sleep(), unique_sleep()
    detach = "setsid" if sys.platform == "linux" else ""
    server.reply("", calls=[("shell", {"command": f"echo x > made; {detach} {daemon} & env -i {child}"})])
    script = "import sys; from talos.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "--permission", permission, "-p", "go"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as talos:
        try:
            await until(lambda: is_running(child) and is_running(daemon))
        finally:
            talos.kill()
    await until(lambda: not is_running(child) and not is_running(daemon))
    undo = (await start(resume="latest")).chat.undo
    assert (await undo.preview()).conflicts == ("made",)
    await undo.rewind(conflicts="overwrite")
    assert not (project / "made").exists()


async def test_the_users_own_command_runs_unasked_and_the_model_reads_it(start, project):
    (project / ".env").write_text("TOKEN=hunter2-hunter2\n")
    agent = await start("read-only")
    await agent.chat.shell("echo made > f; cat f .env")
    await agent.chat.ask("see?")
    assert "made\nTOKEN=" in agent.sent and "hunter2" not in agent.sent
    assert not agent.questions and await agent.chat.undo.diff() == []
