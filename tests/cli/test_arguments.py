import shlex
import subprocess
import sys
from typing import get_args

import pytest

from talos.cli.arguments import PERMISSIONS, SETTINGS, parse
from talos.core.tools import Permission
from talos.settings.options import OPTIONS
from tests.cli.running import talos


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", {"command": None, "prompt": "", "resume": None}),
        ("'context is lost'", {"command": None, "prompt": "context is lost"}),
        ("fix the --model a/b context", {"command": None, "prompt": "fix the context", "model": "a/b"}),
        ("-- undo the --last commit", {"command": None, "prompt": "undo the --last commit"}),
        ("-p context", {"command": None, "prompt": "context", "print": True}),
        ("-cp fact", {"prompt": "fact", "resume": "latest"}),
        ("fact -p", {"prompt": "fact"}),
        ("--persona context hello", {"command": None, "persona": "context"}),
        ("--attach a --attach memory", {"command": None, "attach": ["a", "memory"]}),
        ("--resume", {"resume": "pick"}),
        ("--resume 7 'go on'", {"resume": 7, "prompt": "go on"}),
        ("--model a/b context --json", {"command": "context", "model": "a/b", "json": True}),
        ("-c facts", {"command": "facts", "action": "list", "resume": None}),
        ("facts edit 2 --resume 7 new text", {"action": "edit", "number": 2, "text": ["new", "text"], "resume": 7}),
        ("facts add '-rf is never allowed'", {"text": ["-rf is never allowed"]}),
        ("facts add -- --model", {"text": ["--model"]}),
        ("config --json", {"action": "list", "json": True}),
    ],
)
def test_a_line_is_understood(line, expected):
    args = vars(parse(shlex.split(line)))
    assert {name: args[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("contxt", "did you mean `talos context`"),
        ("fact add x", "did you mean `talos facts`"),
        ("help", "talos --help"),
        ("context is lost", "talos -- context"),
        ("--json hello", "go with -p"),
        ("-p --resume", "needs an ID"),
        ("-c --resume 3", "not allowed with"),
        ("--resume 99999999999999999999", "not a whole number"),
        ("-p --max-turns 0 hello", "1 or more"),
        ("-p --max-cost nan hello", "above zero"),
        ("--permission yolo", "read-only"),
        ("facts remove first", "not a whole number"),
    ],
)
def test_wrong_usage_exits_with_2_and_a_hint(capsys, line, hint):
    with pytest.raises(SystemExit) as exited:
        parse(shlex.split(line))
    assert exited.value.code == 2 and hint in capsys.readouterr().err


def test_the_flags_match_the_settings_which_they_are_too_early_to_import():
    assert list(SETTINGS) == list(OPTIONS) and get_args(Permission) == PERMISSIONS


def test_the_way_to_the_first_paint_imports_nothing_heavy():
    code = "import sys, talos.cli.main as m; m.parse(['hello there']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"asyncio", "msgspec", "dataclasses", "subprocess", "talos.settings"} & set(loaded)


def test_without_a_terminal_the_screen_points_to_headless_use(project):
    assert "talos -p" in talos("hello", code=2).stderr


def test_the_version_is_printed():
    assert talos("--version").stdout.startswith("talos 0.")
