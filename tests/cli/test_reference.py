"""The docs on settings, commands and scripting agree with the code, and their examples run."""

import re
import shlex
import subprocess
import sys

import pytest

from talos.cli.arguments import main_parser, parse
from talos.settings.load import load_settings
from tests.cli.reference import DOCS, PAGES, regenerated
from tests.cli.running import PATIENCE, environment


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_generated_tables_are_current(page):
    assert page.read_text("utf-8") == regenerated(page), "Run: python -m tests.cli.reference"


def test_the_example_of_settings_loads(home, project):
    (home / "talos/config.toml").write_text(examples("settings.md", "toml")[0])
    settings = load_settings(project, {"persona": "reviewer"})
    assert (settings.context.threshold_ratio, settings.context.recent_messages, settings.warnings) == (0.6, 4, ())


def test_the_examples_in_the_help_parse():
    lines = re.findall(r"^  (?:.*\| )?talos (\S.*?)  ", main_parser().epilog, re.MULTILINE)
    assert len([parse(shlex.split(line)) for line in lines]) > 3


@pytest.mark.parametrize(
    ("language", "runner"), [("sh", ["bash", "-e", "-o", "pipefail", "-c"]), ("python", [sys.executable, "-c"])]
)
def test_the_examples_of_scripting_run(server, project, git, language, runner):
    (project / "README.md").write_text("A shop.")
    server.respond = lambda request: "An answer. " * 200 if request.purpose == "chat" else None
    options = {"stdin": subprocess.DEVNULL, "env": environment(), "timeout": PATIENCE, "text": True}
    printed = [subprocess.check_output([*runner, code], **options) for code in examples("scripting.md", language)]
    assert all("An answer." in each for each in printed) and "Compacted" in printed[-1]
    assert not server.refusals
