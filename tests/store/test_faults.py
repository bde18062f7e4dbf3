"""A store that is full, read-only, damaged, too new or in use."""

import asyncio
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from talos.core.errors import TalosError
from talos.store import chats, database, library, log, memory, originals
from talos.store.database import Database
from tests.store import seeding
from tests.store.seeding import seed

db = pytest.fixture(seeding.database)
REPOSITORY = Path(__file__).parents[2]


def python(code, *arguments):
    """Another process, with the store's modules at hand and `db` open on the first argument."""
    opening = "import asyncio, os, sys\nfrom tests.store.test_faults import *\ndb = Database(Path(sys.argv[1]))\n"
    command = [sys.executable, "-c", opening + code, *map(str, arguments)]
    return subprocess.Popen(command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True)


def pragma(connection, text):
    return connection.execute(f"PRAGMA {text}").fetchone()[0]


async def said(db, chat):
    entries = await db.run(log.since, chat, 1)
    return [entry.payload.text for entry in entries]


async def test_a_full_store_refuses_with_the_cause_loses_nothing_and_recovers(db, project):
    chat = await seed(db, project, "before")
    await db.run(pragma, f"max_page_count = {await db.run(pragma, 'page_count') + 20}")
    with pytest.raises(TalosError, match=r"disk is full.*has room"):
        await seed(db, project, "fits", "x" * 200_000, chat=chat)
    with pytest.raises(TalosError, match="disk is full"):
        await library.add(db, b"", project / "a", "a", "", ["pelican " * 900] * 40)
    assert await said(db, chat) == ["before"] and await db.read(library.find, project, "pelican", 5) == []
    await db.run(pragma, "max_page_count = 1000000")
    await seed(db, project, "after", chat=chat)
    assert await said(db, chat) == ["before", "after"]


async def test_a_disk_that_takes_no_more_bytes_keeps_all_that_was_confirmed(db, project):
    code = """
import resource
async def main():
    chat = await seed(db, Path("/shop"))
    resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))
    try:
        for count in range(1000):
            await seed(db, None, "x" * 20_000, chat=chat)
    except TalosError as error:
        print(count, error)
asyncio.run(main())
"""
    count, message = python(code, db.path).communicate()[0].split(" ", 1)
    assert "has room" in message and len(await said(db, 1)) == int(count) > 0
    assert await db.run(pragma, "integrity_check") == "ok"


async def test_a_message_that_cannot_be_stored_is_not_sent(server, open_chat):
    chat = await open_chat()
    await chat.ask("First")
    db = chat.chats._db
    await db.run(pragma, "max_page_count = 1")
    with pytest.raises(TalosError, match="disk is full"):
        await chat.ask("unsaved " * 5_000)
    await db.run(pragma, "max_page_count = 1000000")
    await chat.ask("Third")
    assert len(server.requests) == 2 and "unsaved" not in server.requests[-1].text


async def test_in_a_read_only_folder_chats_can_be_read_and_a_write_names_the_cause(project):
    code = """
async def main():
    await db.run(pragma, "user_version")
    await db.close()
    path.chmod(0o444), path.parent.chmod(0o555)
    if os.getuid() == 0:  # no mode stops root
        os.setuid(65534)
    again, absent = Database(path), Database(path.parent / "new/talos.db")
    print(await said(again, 1))
    for each in (again, absent):
        try:
            await seed(each, Path("/shop"), "more")
        except TalosError as error:
            print(error)
path = db.path
asyncio.run(main())
"""
    # Not under tmp_path, which only its owner may enter.
    with tempfile.TemporaryDirectory() as folder:
        db = Database(Path(folder, "talos.db"))
        await seed(db, project, "kept")
        await db.close()
        read, written, created = python(code, db.path).communicate()[0].splitlines()
    assert read == "['kept']"
    assert "readonly" in written and "folder is writable" in written and "Permission denied" in created


DAMAGE = {
    "another kind of file": lambda data: b"Dear diary,\n" * 1_000,
    "its header overwritten": lambda data: bytes(100) + data[100:],
    "cut short": lambda data: data[: len(data) // 3],
    "its pages overwritten": lambda data: data[:8_192] + b"\xaa" * (len(data) - 8_192),
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_a_damaged_store_is_named_and_left_as_it_is(home, project, server, open_chat, damage):
    db = Database(home / "talos/talos.db")
    await seed(db, project, "text " * 20_000)
    await db.close()
    db.path.write_bytes(damaged := DAMAGE[damage](db.path.read_bytes()))
    for options in ({}, {"resume": "latest"}):
        with pytest.raises(TalosError, match=r"talos\.db.*damaged.*Move it aside"):
            await (await open_chat(**options)).ask("Hello")
    assert db.path.read_bytes() == damaged and server.requests == []


async def test_one_damaged_entry_leaves_the_rest_to_be_searched_saved_and_deleted(project, open_chat):
    stored = (await open_chat()).chats
    await seed(stored._db, project, "lost", "heron", "pelican")
    await stored._db.run(lambda connection: connection.execute("UPDATE entries SET payload = x'00ff' WHERE id = 2"))
    await stored.index()
    assert len(await stored.search("pelican")) == 1 and await stored.sent() == ["pelican"]
    for format in ("markdown", "jsonl"):
        text = (await stored.export(1, format=format)).read_text()
        assert "damaged" in text and "pelican" in text
    await stored.delete(1)
    assert await stored.list() == []


async def test_a_store_from_a_newer_talos_is_named_and_left_as_it_is(db, project):
    newer = Database(db.path)
    await newer.run(lambda connection: connection.execute("PRAGMA user_version = 999"))
    await newer.close()
    before = db.path.read_bytes()
    with pytest.raises(TalosError, match="newer talos"):
        await seed(db, project)
    assert db.path.read_bytes() == before


async def test_a_store_from_an_older_talos_is_brought_up_to_date(db, project, tmp_path, monkeypatch):
    older = Database(db.path)
    await seed(older, project, "title", "pelican")
    await older.close()
    steps = shutil.copytree(database.MIGRATIONS, tmp_path / "steps")
    (steps / "999_later.sql").write_text("UPDATE chats SET title = title || ' of old'")
    monkeypatch.setattr(database, "MIGRATIONS", steps)
    await originals.catch_up(db, "log_index", chats.among(project))
    assert (await db.read(chats.get, 1)).title == "title of old"
    assert len(await db.read(chats.find, project, "pelican", 5)) == 1


async def test_a_lock_that_another_program_keeps_is_named(db, project, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0)
    chat = await seed(db, project)
    other = sqlite3.connect(db.path, isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(TalosError, match="kept it locked"):
        await seed(db, project, "waits", chat=chat)
    other.close()
    await seed(db, project, "stored", chat=chat)
    assert await said(db, chat) == ["stored"]


async def test_several_processes_start_a_store_and_write_and_search_it_at_once(db):
    code = """
async def main():
    chat = await seed(db, Path("/shop"))
    for number in range(30):
        await seed(db, None, f"pelican {number}", chat=chat)
        await db.step(memory.put, b"", "the same words")
        await originals.catch_up(db, "log_index", chats.among(None))
    await db.close()
print("ready", flush=True)
while not db.path.with_name("go").exists():
    os.sched_yield()
asyncio.run(main())
"""
    processes = [python(code, db.path) for _ in range(3)]
    for each in processes:
        each.stdout.readline()
    db.path.with_name("go").touch()
    assert [each.communicate() and each.returncode for each in processes] == [0] * 3
    assert [await said(db, chat) for chat in (1, 2, 3)] == [[f"pelican {number}" for number in range(30)]] * 3
    assert len({each.name for each in await db.read(memory.listed, Path("/shop"))}) == 90
    assert await db.run(lambda connection: connection.execute("SELECT count(*) FROM log_index").fetchone()) == (90,)


async def test_appends_get_in_while_another_process_adds_a_document_that_a_kill_leaves_unseen(db, project):
    code = """
def pages():
    print("adding", flush=True)
    yield from ["pelican " * 900] * 100_000
asyncio.run(library.add(db, b"", Path("/endless"), "endless", "", pages()))
"""
    chat = await seed(db, project)
    with python(code, db.path) as adding:
        adding.stdout.readline()
        pages = "SELECT pages FROM documents"
        seen = set()
        while len(seen) < 5 and adding.poll() is None:
            await seed(db, project, "message", chat=chat)
            seen.add(await db.run(lambda connection: connection.execute(pages).fetchone()))
        assert adding.poll() is None
        adding.kill()
    assert await db.read(library.find, project, "pelican", 5) == [] == await db.read(library.listed, project)


async def test_a_slow_read_holds_up_no_append(db, project):
    chat, loop, appended = await seed(db, project), asyncio.get_running_loop(), asyncio.Event()
    reading = asyncio.ensure_future(
        db.read(lambda _: asyncio.run_coroutine_threadsafe(appended.wait(), loop).result(30))
    )
    await asyncio.sleep(0)
    await seed(db, project, "message", chat=chat)
    appended.set()
    assert await reading


async def test_the_store_is_for_its_owner_alone(tmp_path, project):
    db = Database(tmp_path / os.fsdecode(b"new folder?#%41 \xff") / "talos.db")
    await seed(db, project, "private")
    assert {path.stat().st_mode & 0o077 for path in (db.path.parent, *db.path.parent.glob("talos.db*"))} == {0}
    await db.close()
