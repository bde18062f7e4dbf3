"""The parts of a version that need no model."""

import pytest

from tests.agent.talking import compact, prose, talk


@pytest.fixture
async def notes(project, server, open_chat):
    chat = await open_chat(permission="full")

    async def after(*calls, request="Work."):
        for call in calls:
            server.reply(calls=[call])
        await chat.ask(request)
        await talk(chat, server, 6, words=900)
        await compact(chat)
        return await chat.versions.read(chat.versions.active)

    return after


async def test_the_trail_names_files_commands_outcomes_and_names(project, notes):
    (project / "rates.py").write_text("def convert_currency():\n    pass\n")
    text = await notes(("read", {"path": "rates.py"}), ("shell", {"command": "exit 3"}), ("read", {"path": "gone.py"}))
    assert "read rates.py (2 lines)" in text and "ran exit 3 (exit 3" in text
    assert "convert_currency" in text and "read gone.py" not in text


async def test_a_changed_file_stays_in_the_trail_through_later_versions(notes):
    await notes(("write", {"path": "a.py", "content": "a = 1\n"}))
    assert "changed a.py" in await notes(("read", {"path": "a.py"}))


async def test_the_results_hold_a_file_as_the_edits_left_it(project, notes):
    (project / "tax.py").write_text("def add_tax(price):\n    return price * OLD_RATE\n")
    edit = {"path": "tax.py", "old": "price * OLD_RATE", "new": "price * NEW_RATE"}
    results = (await notes(("read", {"path": "tax.py"}), ("edit", edit))).partition("## Results in use")[2]
    assert "def add_tax(price):\n    return price * NEW_RATE" in results and "OLD_RATE" not in results


async def test_the_first_request_is_kept_however_many_follow(notes):
    await notes(request=f"Build the importer, and never use floats. {prose(20)}")
    for _ in range(3):
        text = await notes()
    assert "Build the importer, and never use floats." in text


async def test_a_compacted_attachment_is_named(project, notes):
    (project / "spec.md").write_text(prose(500))
    assert "attached spec.md" in await notes(request="Follow @spec.md")
