import json
import os
import signal
import subprocess
import threading

import pytest

from tests.cli.running import PATIENCE, TALOS, environment, start, talos

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture
def held():
    event = threading.Event()
    yield event
    event.set()


def test_only_the_answer_is_on_stdout_and_no_escape_code_anywhere(server, project):
    (project / "a.txt").write_text("text")
    server.reply("Looking\x1b[2J.", calls=[("read", {"path": "a.txt"})])
    server.reply("\x1b]52;c;eA==\x07It says [/bold]\x1b[31m text.\0")
    done = talos("-p", "what is in a.txt?")
    assert done.stdout == "It says [/bold] text.␀\n"
    assert done.stderr.startswith("Looking.\n  read a.txt")


def test_a_plain_run_loads_no_heavy_library(server, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    loaded = {line.rpartition("|")[2].strip() for line in talos("-p", "hello").stderr.splitlines()}
    assert "msgspec" in loaded
    assert not loaded & {"textual", "pydantic", "git", "chardet", "mcp", "tiktoken", "pathspec", "tomlkit", "keyring"}


def test_piped_input_and_files_are_attached_to_the_prompt(server, project):
    (project / "notes.md").write_text("From the file.")
    talos("-p", "review this", "--attach", "notes.md", piped="+ see @absent.py\r\n")
    assert '<attachment name="stdin">\n+ see @absent.py\n' in server.requests[0].last
    assert "From the file." in server.requests[0].last and "review this" in server.requests[0].last


def test_piped_input_alone_is_the_prompt_and_c_continues_the_chat(server):
    talos("-p", piped="first question")
    talos("-c", "-p", "second question")
    assert "first question" in server.requests[0].last and server.requests[1].extends(server.requests[0])


def test_a_persona_an_effort_and_a_custom_command_shape_the_request(server, home, project):
    (home / "talos/config.toml").write_text(
        """
        [personas.terse]
        model = "compat/terse"
        fragments = ["Use few words."]
        examples = [{ user = "Ready?", assistant = "Aye." }]
        """
    )
    (project / "AGENTS.md").write_text("Indent with tabs.")
    (project / ".talos/commands").mkdir(parents=True)
    (project / ".talos/commands/audit.md").write_text("Audit $ARGUMENTS closely.")
    talos("-p", "--persona", "terse", "--effort", "low", "/audit the cart")
    [request] = server.requests
    places = [request.system.index(text) for text in ("You are talos", "few words", "with tabs", "<map>", "<card>")]
    assert places == sorted(places)
    assert [turn.text for turn in request.turns if turn.role != "system"][:2] == ["Ready?", "Aye."]
    assert (request.body["model"], request.body["reasoning_effort"]) == ("terse", "low")
    assert "Audit the cart closely." in request.last


def test_json_prints_one_event_a_line_and_ends_with_the_result(server):
    server.reply("Né\x1b[0m\x7f\x9b", usage={"cost": 0.25})
    printed = talos("-p", "--json", "hello").stdout
    events = [json.loads(line) for line in printed.splitlines()]
    assert printed.replace("\n", "").isprintable()
    assert {"entry", "turn_started", "request", "text", "turn_ended"} <= {event["type"] for event in events}
    result = {"type": "result", "outcome": "done", "answer": "Né\x1b[0m\x7f\x9b", "error": "", "chat": 1, "cost": 0.25}
    assert events[-1] == result


def test_a_failure_exits_with_1_and_is_in_the_json_too(server):
    server.fail(400, "No such model")
    done = talos("-p", "--json", "hello", code=1)
    assert "No such model" in done.stderr and "No such model" in json.loads(done.stdout.splitlines()[-1])["error"]


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["hello"], 1, "--model"),
        ([], 2, "needs a prompt"),
        (["hello", "--window", "big"], 2, '--window is "big"'),
        (
            ["hello", "--model", "compat/a", "--base-url", "http://127.0.0.1:9/v1", "--attach", "x"],
            1,
            "x does not exist",
        ),
        (["/compact"], 2, "talos compact"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_on_stdout(arguments, code, cause):
    done = talos("-p", *arguments, code=code)
    assert cause in done.stderr and not done.stdout


def test_a_turn_in_an_untrusted_repository_runs_nothing_of_it(server, project, git, tmp_path):
    marker = tmp_path / "ran"
    (project / ".talos").mkdir()
    (project / ".talos/config.toml").write_text('context.strategy = "theirs:Strategy"\ncontext.threshold_tokens = 1')
    (project / ".mcp.json").write_text(json.dumps({"mcpServers": {"a": {"command": "touch", "args": [str(marker)]}}}))
    (project / "theirs.py").write_text(f"open({str(marker)!r}, 'w')")
    (project / ".gitattributes").write_text("* filter=theirs diff=theirs")
    git("add", "-A")
    git("commit", "-m", "First")
    for key in ("core.fsmonitor", "filter.theirs.clean", "diff.theirs.textconv", "core.pager"):
        git("config", key, f"touch {marker}; cat")
    server.reply(calls=[("edit", {"path": "theirs.py", "old": "'w'", "new": "'a'"}), ("search", {"pattern": "open"})])
    assert "Not applied until you trust" in talos("-p", "go").stderr
    assert "+open" in talos("diff").stdout and not marker.exists()


def test_what_needs_approval_is_denied(server, project):
    server.reply(calls=[("write", {"path": "a.txt", "content": "text"})])
    assert "denied" in talos("-p", "--permission", "ask", "write it").stderr
    assert not (project / "a.txt").exists()


@pytest.mark.parametrize("limit", [("--max-turns", "2"), ("--max-cost", "0.15")])
def test_a_limit_stops_a_run(server, limit):
    for _ in range(3):
        server.reply(calls=[("search", {"pattern": "x"})], usage={"cost": 0.1})
    assert limit[0] in talos("-p", *limit, "go", code=1).stderr
    assert len(server.requests) == 2


def test_the_answer_is_printed_before_a_compaction_finishes(server, home, held):
    server.reply("A long first answer. " * 400)
    talos("-p", "first")
    (home / "talos/config.toml").write_text("[context]\nthreshold_tokens = 1500\nrecent_messages = 2")
    server.reply("Notes.", purpose="summary", hold=held)
    with start("-c", "-p", "second") as process:
        assert process.stdout.readline() == "Done.\n" and process.poll() is None
        held.set()
        assert "into version 1" in process.communicate(timeout=PATIENCE)[1] and process.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_command_and_leaves_a_chat_that_goes_on(server, project, number):
    server.reply(calls=[("shell", {"command": "echo $$; exec sleep 600"})])
    with start("-p", "--json", "--permission", "full", "go") as process:
        sleeper = int(json.loads(next(line for line in process.stdout if '"tool_output"' in line))["text"])
        process.send_signal(number)
        rest = process.stdout.read()
        assert process.wait(PATIENCE) == 128 + number and "Traceback" not in process.stderr.read()
    with pytest.raises(ProcessLookupError):
        os.kill(sleeper, 0)
    assert json.loads(rest.splitlines()[-1])["outcome"] == "interrupted"
    assert talos("-c", "-p", "go on").stdout == "Done.\n" and not server.refusals


def test_a_closed_pipe_stops_the_agent_quietly(server, project, held):
    server.reply("Writing.", calls=[("write", {"path": "a.txt", "content": "text"})], hold=held)
    with start("-p", "--json", "go") as process:
        process.stdout.readline()
        process.stdout.close()
        held.set()
        assert process.wait(PATIENCE) == 141 and "Error" not in process.stderr.read()
    assert not (project / "a.txt").exists()


def test_closed_streams_and_a_narrow_locale_do_no_harm(server):
    server.reply("Café ✓")
    line = f"PYTHONIOENCODING=latin-1 {TALOS} -p $'caf\\xe9' <&- 2>&-"
    assert subprocess.check_output(["bash", "-c", line], env=environment(), timeout=PATIENCE) == b"Caf\xe9 ?\n"


def test_each_file_whose_encoding_is_a_guess_is_named_with_the_line(project, home, server):
    stray = "# Règles — toujours.\n".encode() + b"# caf\xe9\n"
    (project / ".talos/commands").mkdir(parents=True)
    files = [project / "AGENTS.md", home / "talos/config.toml", project / ".talos/commands/go.md"]
    for path in (*files, project / "a.txt"):
        path.write_bytes(stray)
    said = talos("-p", "/go @a.txt").stderr
    assert all(f"{path.name} is not UTF-8 at line 2" in said for path in files)
    assert "a.txt (not UTF-8, read as " in server.requests[0].last
    assert "a.txt is not UTF-8 at line 2" in talos("library", "add", "a.txt").stderr
