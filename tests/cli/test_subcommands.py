"""context, compact, facts, versions, config, trust and completion."""

import json
import subprocess

import pytest

from tests.cli.running import talos

pytestmark = pytest.mark.usefixtures("project")


def test_the_measure_needs_no_chat_model_or_key_and_writes_nothing_into_the_project(project):
    (project / "AGENTS.md").write_text("A rule of the project.\n" * 2000)
    done = talos("context", "--json", "--largest")
    measure = json.loads(done.stdout)
    assert {"tokens", "window", "reserved", "source", "stale", "blocks"} <= set(measure)
    assert measure["tokens"] == sum(block["tokens"] for block in measure["blocks"]) > 0
    assert measure["blocks"][0]["name"] == "AGENTS.md" and done.stderr.count("AGENTS.md was cut at line") == 1
    assert [path.name for path in project.iterdir()] == ["AGENTS.md"]


async def test_context_shows_the_text_that_was_sent_and_the_providers_count(server, open_chat):
    await (await open_chat()).ask("Hello there")
    shown = talos("context", "--show").stdout
    assert "Hello there" in shown and all(part in shown for part in server.requests[0].system.split("\n\n"))
    assert "counted by the provider" in talos("context").stdout


async def test_context_shows_what_was_dropped_and_each_requests_size_with_the_compactions(server, open_chat):
    chat = await open_chat()
    for number in range(3):
        await chat.ask(f"Question {number}. " + "Some more words. " * 500)
    await chat.compact()
    await chat.ask("The last one")
    await chat.drop(dropped := chat.items()[-1].entry)
    shown, _, plot = talos("context", "--show").stdout.partition("==== Not sent")
    rows = plot.splitlines()[1:]
    assert [row.split()[0] for row in rows] == [f"{request.tokens:,}" for request in server.of("chat")]
    assert ["compacted" in row for row in rows] == [False, False, False, True] and "#" * 30 in rows[2]
    assert f"==== #{dropped} assistant: Done. (dropped)" in shown


def test_facts_are_added_edited_removed_and_sent(server):
    talos("facts", "add", "Use tabs")
    talos("facts", "add", "Never", "push [to] main")
    talos("facts", "edit", 2, "Never force-push")
    talos("facts", "remove", 1)
    assert talos("facts", "list").stdout == "1. Never force-push\n"
    assert "There is no fact 2" in talos("facts", "remove", 2, code=1).stderr
    talos("-c", "-p", "hello")
    assert "Never force-push" in server.requests[0].text and "Use tabs" not in server.requests[0].text


async def test_a_version_is_made_edited_compared_and_restored(server, open_chat):
    assert "nothing to gain" in talos("compact").stdout.lower()
    chat = await open_chat()
    for _ in range(3):
        server.reply("A long answer. " * 300)
        await chat.ask("Go on")
    server.fail(400, "Out of order", purpose="summary")
    assert "Out of order" in talos("compact", code=1).stderr
    server.reply("We chose MySQL.", purpose="summary")
    assert "into version 1" in talos("compact", "the", "database").stdout
    assert "the database" in server.of("summary")[-1].last
    assert talos("versions", "show", 1, "--summary").stdout == "We chose MySQL.\n"
    talos("versions", "edit", 1, piped="We chose Postgres.")
    assert "-We chose MySQL.\n+We chose Postgres." in talos("versions", "compare", 1, 2).stdout
    talos("versions", "restore", 1)
    rows = talos("versions", "list").stdout.splitlines()
    assert rows[1].endswith("active") and "edited from 1" in rows[2]


def test_config_shows_each_origin_and_hides_tokens(home, project, monkeypatch):
    (home / "talos/config.toml").write_text('[mcp.a]\nurl = "http://127.0.0.1:1"\nheaders = { X = "PRIVATE" }')
    monkeypatch.setenv("TALOS_EFFORT", "low")
    talos("config", "set", "--project", "context.recent_messages", 4)
    printed = talos("config", "--json", "--model", "compat/a").stdout
    shown = json.loads(printed)
    assert shown["context.recent_messages"] == {"value": 4, "origin": str(project / ".talos/config.toml")}
    assert [shown[key]["origin"] for key in ("effort", "model", "permission")] == ["TALOS_EFFORT", "--model", "default"]
    assert "mcp.a" in shown and "PRIVATE" not in printed


def test_trust_shows_the_settings_and_needs_a_yes(project):
    (project / ".talos").mkdir()
    (project / ".talos/config.toml").write_text('permission = "full"')
    assert talos("trust", piped="y\n", code=1).stdout == 'permission = "full"\n'
    talos("trust", "--yes")
    assert talos("config", "get", "permission").stdout == "full\n"
    talos("trust", "--revoke")
    assert talos("config", "get", "permission").stdout == "workspace\n"


def test_bash_completes_commands_and_their_actions():
    script = talos("completion", "bash").stdout
    for words, expected in (("ver", "versions"), ("facts rem", "remove"), ("--permission rea", "read-only")):
        trial = f"COMP_WORDS=(talos {words}); COMP_CWORD={len(words.split())}; _shtab_talos; echo $COMPREPLY"
        assert subprocess.check_output(["bash", "-c", f"{script}\n{trial}"], text=True).strip() == expected


def test_trust_names_a_broken_file(project):
    (project / ".mcp.json").write_text('{"mcpServers": {},}')
    assert ".mcp.json" in talos("trust").stderr


def test_accents_survive_an_ascii_locale(project, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    talos("facts", "add", "déjà vu")
    assert "déjà vu" in talos("facts", "list").stdout
