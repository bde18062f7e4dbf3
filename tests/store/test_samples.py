"""Each sample that tests/store/make_sample.py has ever made opens whole, and its chats go on."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from talos.store import chats
from talos.store.database import MIGRATIONS
from tests.store.make_sample import PROJECT, SAMPLES, write_project

YEAR = 366 * 86_400


@pytest.fixture(params=sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
async def chat(request, home, project, server, open_chat):
    """Its first chat, a year later, in a project that has moved."""
    shutil.copytree(request.param, home / "talos", dirs_exist_ok=True)
    with closing(sqlite3.connect(home / "talos/talos.db")) as connection, connection:
        connection.execute(f"UPDATE chats SET created = created - {YEAR}, updated = updated - {YEAR}")
        connection.execute(f"UPDATE entries SET at = at - {YEAR}")
    write_project(project)
    (project / "prices.txt").write_text("apple 120\npear 90\n")
    chat = await open_chat(resume=1)
    await chat.chats.finish_deletions()
    await chat.chats._db.step(chats.adopt, PROJECT, project)
    return chat


def test_the_present_format_has_a_sample():
    assert (SAMPLES / str(len(list(MIGRATIONS.glob("*.sql")))) / "talos.db").is_file()


async def test_every_entry_is_read_with_nothing_left_out(chat, home):
    with closing(sqlite3.connect(home / "talos/talos.db")) as connection:
        stored = [json.loads(row[0]) for row in connection.execute("SELECT payload FROM entries WHERE chat = 1")]
    lines = "".join([piece async for piece in chat.chats.exported(1, "jsonl")]).splitlines()
    assert [json.loads(line)["payload"] for line in lines[1:]] == stored
    assert {each["type"] for each in stored} == {"message", "notice", "rewrite", "version", "checkpoint"}
    parts = {part["type"] for each in stored for part in each.get("parts", ())}
    assert parts == {"text", "reasoning", "call", "result", "attachment"}
    assert any("\n1500\n" in json.loads(line).get("output", "") for line in lines)


async def test_the_chat_goes_on_with_its_facts_and_any_version(chat, server):
    assert list(chat.facts) == ["Never push to trunk.", "Die Größe zählt."]
    assert (chat.versions.count, chat.versions.active) == (2, 1) and chat.spending.requests > 5
    for number, text in enumerate(["Raise the price of apples", "like a pelican", "and pears 90"]):
        await chat.versions.restore(number)
        await chat.ask("Go on")
        sent = server.of("chat")[-1].text
        assert text in sent and "Die Größe zählt." in sent and "taken back" not in sent
    assert server.refusals == []


async def test_its_changes_to_files_are_undone(chat, project):
    await chat.undo.rewind((await chat.undo.points())[-1].message)
    assert (project / "prices.txt").read_text() == "apple 100\n"


async def test_its_memory_library_and_other_chats_are_found(chat):
    assert {each.name for each in await chat.memory.list()} == {"mondays", "tabs"}
    await chat.memory.undo_grooming()
    assert [each.name for each in await chat.memory.search("shop opens")] == ["soon"]
    assert [(each.document.name, each.page) for each in await chat.library.search("refund")] == [("spec.pdf", 2)]
    assert len(await chat.library.list()) == 2 and len(await chat.chats.list()) == 3
    assert {each.id for each in await chat.chats.search("heron")} == {1, 2}


async def test_the_chat_that_it_handed_off_to_recalls_it(chat, start):
    assert "#1:" in (await (await start(resume=3)).call("recall", query="heron")).text
