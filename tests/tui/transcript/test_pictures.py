"""How the transcript looks. `--snapshot-update` takes the pictures anew."""

import pytest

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
    """Steps that leave only the transcript on the screen, since the meter's figures vary with the machine."""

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
