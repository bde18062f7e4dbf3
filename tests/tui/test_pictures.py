"""How the main screen looks. `--snapshot-update` takes the pictures anew."""

import pytest

from talos.core.events import Asked
from talos.core.tools import Question

REPLY = """## What was wrong

The slice `rows[:-1]` skipped the **final row**; see [the notes](notes.md).

1. The importer reads every row
   - even the *last*

```python
def load(rows: list[str]) -> int:
    return len(rows)  # all of them
```

| File | Lines |
|---|--:|
| `importer.py` | 2 |
"""


@pytest.fixture
def alone():
    """Steps that hide the panel and the status line, since the meter's figures vary with the machine."""

    async def hide_the_rest(user, *texts):
        await user.see(*texts)
        if user.host.panel.display:
            await user.press("ctrl+t")
        user.host.query_one("StatusLine").display = False
        await user.settle()
        await user.see(*texts)

    return hide_the_rest


def test_an_empty_chat(server, picture, alone):
    assert picture(lambda user: alone(user, "describe a change"))


def test_markdown(server, picture, alone):
    server.reply(REPLY)

    async def steps(user):
        await user.ask("what was wrong?")
        await alone(user, "importer.py")

    assert picture(steps)


def test_calls_a_plan_and_a_diff(server, project, picture, alone):
    (project / "importer.py").write_text("for row in rows[:-1]:\n    save(row)\n")
    calls = [
        ("plan", {"steps": ["[x] Find the cause", "[>] Fix it", "[ ] Test it"]}),
        ("read", {"path": "importer.py"}),
        ("edit", {"path": "importer.py", "old": "rows[:-1]", "new": "rows"}),
        ("remember", {"text": "Exports have no footer.", "name": "exports"}),
    ]
    server.reply(calls=calls, reasoning="The slice is the likely cause.")

    async def steps(user):
        await user.ask("fix @importer.py please")
        await user.chat.shell("echo tested")
        await alone(user, "Done.", "│ tested", "▸ ! echo")

    assert picture(steps, permission="full")


def test_an_approval(server, picture, alone):
    """The question is made here, since a real one names the project's path."""
    diff = "+++ b/importer.py\n@@ -41,2 +41,2 @@\n-for row in rows[:-1]:\n+for row in rows:\n     save(row)"
    question = Question(1, "edit", "Change importer.py?", "Each change is asked about.", diff, "diff", "write files")

    async def steps(user):
        await alone(user, "describe a change")
        user.host.relay(Asked(question))
        await user.see("Enter answer")
        await user.settle()

    assert picture(steps)


def test_the_completions_of_a_command(server, picture, alone):
    async def steps(user):
        await alone(user, "describe a change")
        await user.type("/page")
        await user.press("down")
        await user.see("› /page-down")

    assert picture(steps)


def test_a_mention_and_its_completions(server, project, picture, alone):
    for name in ("importer.py", "importer_test.py"):
        (project / name).write_text("rows = []\n")

    async def steps(user):
        await alone(user, "describe a change")
        await user.type("compare @importer.py with @imp")
        await user.see("importer_test.py", " tokens")

    assert picture(steps)


def test_help(server, picture, alone):
    async def steps(user):
        await alone(user, "describe a change")
        await user.press("f1")
        await user.see("Keys and commands", "Ctrl+J")
        await user.settle()

    assert picture(steps)
