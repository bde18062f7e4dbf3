import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talos.core.tools import CallsServer, Reads, Runs, Writes
from talos.workspace.grammar import Opaque, simple_commands
from talos.workspace.policy import Policy


@pytest.fixture
def judge(project, tmp_path):
    (project / "src").mkdir()
    for name in ("src/a.py", "README", ".env", ".env.example", "../outside"):
        (project / name).write_text("x\n")
    (project / "src/link").symlink_to(tmp_path / "outside")

    def judged(effect, permission="workspace", rules=(), sandbox=False):
        effect = Runs(effect) if isinstance(effect, str) else effect
        return Policy(permission, project, project, lambda: rules, sandbox).judge(effect)

    return judged


READS = [
    *("ls -la", "cat README 2>&1", "cat src/*.py | head -n 5 | wc -l", "grep -rn 'a|b$' src 2>/dev/null"),
    *('grep -E "^def \\w+$" README', "cd src && cat a.py", "find . -name '*.py' -type f", "sed -n '1,20p' README"),
    *("sort README | uniq -c", "wc -l < README", "cat .env.example", "git status --short; git diff HEAD~1 -- src"),
    *("git --no-pager log --oneline -5", "git branch -a", "ls # a comment", "grep /api/users README", "(ls) || true"),
]
MORE_THAN_READS = [
    *(
        "find . -delete",
        "find . -exec rm {} +",
        "find -L .",
        "echo x > f",
        "echo x >> f",
        "ls &> f",
        "ls >&f",
        "ls >| f",
    ),
    *("ls $(touch f)", "ls `touch f`", 'echo "$(touch f)"', "cat <(touch f)", "echo $HOME", "cat <<E\n$(touch f)\nE"),
    *("ls; touch f", "ls\ntouch f", "ls & ls", "PATH=. ls", "ls 2>/dev/null ../outside", "ls() { touch f; }; ls"),
    *("sort -o f README", "sort -ro f README", "sort --out=f README", "uniq README f", "sed -i s/x/y/ README"),
    *("sed -n '1p;w f' README", "sed -n 1p -i README", "rg --pre=sh x", "grep -R x", "diff src .", "./ls", "l\\s"),
    *("cat ../outside", "cat src/link", "cat src/*", "cd src; cat link", "cd ..; ls", "cd; ls", "cat ~/x", "ls /"),
    *("cat .env", "cat .e*", "cat .e''nv", "cat .{env,x}", "wc < .env", "grep -f.env README", "grep --file=.env x"),
    *("git show HEAD:.env", "git -c core.pager=x log", "git diff --output=f", "git branch new", "git commit", "git"),
    *("env", "ls 'unclosed", "ls\rtouch f", "ls \\\n; touch f", "cat < /dev/tcp/localhost/1", "ls#;touch f"),
]


@pytest.mark.parametrize("command", READS)
def test_without_a_sandbox_what_provably_reads_runs_unasked(judge, command):
    assert [judge(command, mode).decision for mode in ("workspace", "read-only", "ask")] == ["allow", "allow", "ask"]


@pytest.mark.parametrize("command", MORE_THAN_READS)
def test_without_a_sandbox_anything_else_asks(judge, command):
    assert [judge(command, mode).decision for mode in ("workspace", "read-only", "full")] == ["ask", "deny", "allow"]


def test_long_and_deep_commands_ask(judge):
    assert judge("(" * 3000 + " ls " + ")" * 3000).decision == judge("ls " * 50_000).decision == "ask"


def test_a_runner_of_runners_without_end_gets_no_rule(judge):
    assert judge("uv run " * 570).rules == ()


def test_a_file_named_like_an_option_is_seen_through_a_pattern(judge, project):
    (project / "-delete").touch()
    assert judge("find . -name x -d*").decision == "ask"


@pytest.mark.parametrize("key", ["core.fsmonitor", "diff.external", "diff.x.textconv", "filter.x.clean"])
def test_git_asks_where_the_repository_would_have_it_run_a_program(judge, git, key):
    assert judge("git status").decision == "allow"
    git("config", key, "./program")
    assert judge("git status").decision == "ask"


def test_a_program_of_the_project_is_no_reader(judge, project, monkeypatch):
    (project / "src/ls").touch(0o755)
    monkeypatch.setenv("PATH", str(project / "src"), prepend=":")
    assert judge("ls").decision == "ask"


def test_a_pipe_of_allowed_commands_runs_and_an_unlisted_third_is_named(judge):
    rules = judge("pytest -q | jq .").rules
    assert judge("pytest -x tests 2>&1 | jq -r .a | tail -3", rules=rules).decision == "allow"
    third = judge("pytest | jq . | upload now", rules=rules)
    assert third.decision == "ask" and "`upload`" in third.why and "pytest" not in third.why


@pytest.mark.parametrize(
    ("allowed", "covered", "not_covered"),
    [
        ("git commit -m a", "git commit -am b", "git push"),
        ("npm run test", "npm run test -- -u", "npm run deploy"),
        ("uv run python -m pytest", "uv run python -m pytest -q", "uv run python -c 1"),
        ("python -c 'print(1)'", "python -c 'print(1)'", "python -c 'print(2)'"),
        ("rm README", "rm README", "rm -r src"),
        ("rm '*'", "rm '*'", "rm *"),
        ("git add src", "git add README", "git add .env"),
        ("pytest", "pytest -q", "pytest $(touch f)"),
        ("pytest", "cd src && pytest", "cd .. && pytest"),
        ("make > log", "make > log", "make > ../log"),
    ],
)
def test_a_rule_covers_no_more_than_was_meant(judge, allowed, covered, not_covered):
    rules = judge(allowed).rules
    assert [judge(each, rules=rules).decision for each in (covered, not_covered)] == ["allow", "ask"]


def test_a_rule_for_a_reader_does_not_cover_its_other_uses(judge):
    rules = judge("find . -name x", "ask").rules
    assert [judge(each, "ask", rules).decision for each in ("find src", "find . -delete")] == ["allow", "ask"]


def test_a_rule_given_in_the_sandbox_does_not_lead_out_of_it(judge):
    rules = judge("pytest", "ask", sandbox=True).rules
    assert judge("pytest", "ask", rules, sandbox=True).sandboxed
    assert judge(Runs("pytest", unsandboxed=True), "workspace", rules, sandbox=True).decision == "ask"


@pytest.mark.parametrize(
    ("kind", "path", "decisions"),
    [
        (Reads, "README", "allow allow allow allow"),
        (Reads, ".env.example", "allow allow allow allow"),
        (Reads, ".env", "ask ask ask allow"),
        (Reads, "../outside", "ask ask ask allow"),
        (Writes, "README", "deny ask allow allow"),
        *((Writes, path, "deny ask ask allow") for path in ("../outside", ".env", ".git/config", "a/.GIT/hooks/x")),
        *((Writes, path, "deny ask ask allow") for path in (".talos/config.toml", ".mcp.json")),
    ],
)
def test_each_mode_judges_files(judge, project, kind, path, decisions):
    real = (project / path).resolve()
    effect = Reads(real) if kind is Reads else Writes(real, "")
    assert [judge(effect, mode).decision for mode in ("read-only", "ask", "workspace", "full")] == decisions.split()


def test_a_rule_for_a_folder_covers_neither_its_secrets_nor_git(judge, project):
    rules = judge(Writes(project / "README", ""), "ask").rules
    verdicts = [judge(Writes(project / path, ""), "ask", rules) for path in ("src/new", ".env", ".git/config")]
    assert [each.decision for each in verdicts] == ["allow", "ask", "ask"] and verdicts[2].rules == ()


def test_a_servers_tool_asks_until_it_is_allowed(judge):
    call = CallsServer("db", "drop", "{}")
    rules = judge(call).rules
    assert judge(call, rules=rules).decision == "allow" and judge(call, "read-only", rules).decision == "deny"
    assert judge(CallsServer("db", "other", "{}"), rules=rules).decision == "ask"


@given(st.lists(st.sampled_from([*"ab  '\"\\$#=~{},!é", "'a b'", '"a\\"b"', '"$"', "\\ ", "-x"]), max_size=6))
def test_the_words_that_are_judged_are_those_that_bash_passes(pieces):
    line = "printf '<%s>' first " + "".join(pieces)
    try:
        [words] = simple_commands(line)
    except Opaque:
        return
    printed = subprocess.run(["bash", "-c", line], capture_output=True, text=True).stdout
    assert printed == "".join(f"<{word.text}>" for word in words[2:]), shlex.quote(line)
