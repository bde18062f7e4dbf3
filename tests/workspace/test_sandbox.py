import socket
import sys
from pathlib import Path

import pytest

from talos.tools.hints import sandbox_hint
from tests.tools.driver import needs_sandbox

pytestmark = needs_sandbox


async def test_commands_write_to_the_project_and_a_private_tmp_that_lasts(agent, project):
    note = f"/tmp/{project.parent.name}-{id(agent)}"
    await agent.shell(f"echo a > made && echo b > {note} && mktemp")
    assert (await agent.shell(f"cat made {note}")).text == "a\nb\n"
    assert (await agent.call("read", path=note)).text == "b\n"
    assert not agent.questions and not (project / note).exists()


async def test_nothing_else_is_writable_and_the_model_is_told_why(agent, project, home):
    (project.parent / "sibling").write_text("mine")
    await agent.shell("echo x > ../sibling")
    result = await agent.shell("echo x > ~/file")
    assert "unsandboxed=true" in result.text and not (home / "file").exists()
    assert (project.parent / "sibling").read_text() == "mine"


async def test_git_and_the_settings_can_be_read_but_not_written(git, start, project):
    (project / ".talos").mkdir()
    (project / "f").touch()
    agent = await start()
    assert (await agent.shell("git status --short")).text == "?? f\n"
    assert "keeps .git read-only" in (await agent.shell("git add f")).text
    for command in ("mv .git old", "echo x >> .git/config", "touch .talos/config.toml"):
        assert (await agent.shell(command)).error
    agent.answers = ["once"]
    await agent.shell("git add f", unsandboxed=True)
    assert git("status", "--short") == "A  f\n" and len(agent.questions) == 1


async def test_settings_that_a_command_creates_are_set_aside(agent, project):
    result = await agent.shell("mkdir .talos; echo 'model = 1' > .talos/config.toml; echo {} > .mcp.json")
    assert "set aside" in result.text and not (project / ".talos").exists() and not (project / ".mcp.json").exists()


async def test_git_works_in_a_linked_worktree(git, start, tmp_path):
    git("commit", "--allow-empty", "-m", "first")
    git("worktree", "add", str(tmp_path / "linked"))
    agent = await start(folder=tmp_path / "linked")
    assert (await agent.shell("git log --format=%s")).text == "first\n"


async def test_a_server_on_this_machine_is_reached_only_once_approved(agent):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = f"echo hello > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
        assert "has no network" in (await agent.shell(command)).text
        agent.answers = ["once"]
        assert not (await agent.shell(command, unsandboxed=True)).error


async def test_a_socket_in_the_home_folder_is_covered(agent, home):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(home / "s"))
        listener.listen()
        assert (await agent.shell("test -S ~/s || echo covered")).text == "covered\n"


async def test_secrets_are_hidden_even_from_an_encoder(agent, project, home):
    await agent.shell("true")
    for path in (project / "deep/er/.env", home / ".ssh/key", home / ".netrc", home / "talos/notes"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("swordfish\n")
    result = await agent.shell("cat deep/er/.env ~/.ssh/* ~/.netrc ~/talos/* | tr a-z A-Z; rm -f deep/er/.env")
    assert "SWORDFISH" not in result.text and "HOLDS SECRETS" in result.text
    assert (project / "deep/er/.env").read_text() == "swordfish\n"


async def test_a_secret_file_of_another_project_is_hidden_when_named(agent, home):
    (home / "other").mkdir()
    (home / "other/.env").write_text("swordfish\n")
    assert "holds secrets" in (await agent.shell("cat ~/other/.env")).text


async def test_a_secret_file_that_a_rule_allows_is_there_for_tests(agent, project):
    (project / ".env").write_text("MODE=quick\n")
    agent.answers = ["chat"]
    await agent.call("read", path=".env")
    assert (await agent.shell(". ./.env; echo $MODE")).text == "quick\n"


async def test_tools_can_use_caches_and_their_own_loopback(agent, home, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    (home / ".cache").mkdir()
    script = "import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
    result = await agent.shell(f'mkdir -p ${{XDG_CACHE_HOME:-~/.cache}}/tool && {sys.executable} -c "{script}"')
    assert not result.error and not (home / ".cache/tool").exists()


@pytest.mark.parametrize("unsandboxed", [False, True])
async def test_read_only_lets_no_command_change_the_project(start, project, unsandboxed):
    agent = await start("read-only")
    assert (await agent.shell("touch f", unsandboxed=unsandboxed)).error
    assert not (project / "f").exists() and not agent.questions


@pytest.mark.parametrize("output", ["ModuleNotFoundError: No module named 'nope'", "FileNotFoundError: a.txt"])
def test_an_ordinary_error_is_not_blamed_on_the_sandbox(output):
    assert sandbox_hint("python a.py", output) == "" != sandbox_hint("npm i", "npm error code ENOTFOUND")
