import random
import sqlite3

import pytest

from talos.store import chats, erasure, log, originals
from talos.store.database import Database
from tests.store.seeding import database, exchange, seed, stored_bytes, version

db = pytest.fixture(database)


async def index(db):
    for name in originals.INDEXES:
        await originals.catch_up(db, name, chats.among(None))


async def delete(db, chat):
    await db.step(erasure.hide, chat)
    return await erasure.erase_hidden(db)


async def found(db, query):
    return {each.id for each in await db.read(chats.find, None, query, 50)}


@pytest.mark.parametrize("merges_midway", [False, True])
async def test_no_byte_of_a_deleted_chat_stays_in_any_file(db, project, monkeypatch, merges_midway):
    if merges_midway:
        monkeypatch.setattr(erasure, "FEW_PASSAGES", 0)
    kept = await seed(db, project, "an unrelated question", "and its answer")
    doomed = await seed(db, project, "title 7zqxjkvw1", version("notes 8zqxjkvw2"))
    blob = await db.run(log.put_blob, doomed, "filler\n" * 50_000 + "output 9zqxjkvw3")
    await seed(db, project, *exchange("shell", {"command": "make"}, "capped", blob), chat=doomed)
    await index(db)
    assert await found(db, "9zqxjkvw3") == {doomed}
    assert b"zqxjkvw" in stored_bytes(db)

    assert await delete(db, doomed)

    assert b"zqxjkvw" not in stored_bytes(db)
    await index(db)
    assert await found(db, "unrelated") == {kept}


@pytest.mark.parametrize("large", [False, True])
async def test_chats_that_grew_side_by_side_are_erased_one_by_one(tmp_path, project, monkeypatch, large):
    if large:
        monkeypatch.setattr(erasure, "QUICK_VACUUM_BYTES", 0)
    chance, db = random.Random(1), Database(tmp_path / "talos.db")
    ids = [await seed(db, project) for _ in range(8)]

    def word(chat):
        return f"{chance.randrange(10**6)}q{chat}zqx{chat}q0"

    while len(ids) > 1:
        for _ in range(100):
            chat = chance.choice(ids)
            await seed(
                db, project, " ".join(word(chat) for _ in range(chance.choice([1, 5, 10, 30, 60, 400]))), chat=chat
            )
            if chance.random() < 0.1:
                await index(db)
        doomed = ids.pop(chance.randrange(len(ids)))
        assert await delete(db, doomed)
        if large:
            await db.close()
            db = Database(db.path)
        assert stored_bytes(db).count(f"zqx{doomed}q0".encode()) == 0
    await db.run(lambda connection: connection.execute("INSERT INTO log_index (log_index) VALUES ('integrity-check')"))
    await db.close()


async def test_a_large_store_is_vacuumed_only_by_the_last_to_close_it(tmp_path, project, monkeypatch):
    monkeypatch.setattr(erasure, "QUICK_VACUUM_BYTES", 0)
    first, second = Database(tmp_path / "talos.db"), Database(tmp_path / "talos.db")
    await seed(second, project, "kept")
    await delete(first, await seed(first, project, "bulk " * 200_000))
    await first.close()
    assert first.path.stat().st_size > 1_000_000
    await second.close()
    assert first.path.stat().st_size < 500_000


async def test_deleting_one_chat_leaves_the_others_indexed(db, project):
    kept = await seed(db, project, "title", " ".join(f"word{number}" for number in range(5_000)))
    doomed = await seed(db, project, "title", "pelican")
    await index(db)
    await delete(db, doomed)
    assert await found(db, "word4000") == {kept}


async def test_an_index_worn_by_many_deletions_is_built_again(db, project, monkeypatch):
    monkeypatch.setattr(erasure, "WORN_BYTES", 40)
    kept = await seed(db, project, "title", " ".join(f"word{number}" for number in range(2_000)))
    for _ in range(20):
        doomed = await seed(db, project, "pelican")
        await index(db)
        await delete(db, doomed)
    await index(db)
    structure = "SELECT length(block) FROM log_index_data WHERE id = 10"
    assert await db.run(lambda connection: connection.execute(structure).fetchone()[0]) < 60
    assert await found(db, "word1000") == {kept}


async def test_a_deletion_that_was_cut_short_is_hidden_and_finished_later(db, project):
    doomed = await seed(db, project, "title", "7zqxjkvw1")
    await index(db)
    await db.step(erasure.hide, doomed)
    assert await db.run(log.latest_chat, project) is None
    assert await db.read(chats.listed, None, 10) == [] and not await found(db, "7zqxjkvw1")
    await erasure.erase_hidden(db)
    assert b"zqxjkvw" not in stored_bytes(db)


async def test_a_reader_that_keeps_old_pages_alive_is_reported(db, project, monkeypatch):
    monkeypatch.setattr(erasure, "FLUSH_TRIES", 2)
    doomed = await seed(db, project, "title")
    reader = sqlite3.connect(db.path, isolation_level=None)
    reader.execute("BEGIN")
    reader.execute("SELECT * FROM chats").fetchall()
    assert not await delete(db, doomed)
    reader.close()
