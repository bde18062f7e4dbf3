import asyncio
import json
import sqlite3
import threading

import pytest

from talos.core.errors import TalosError
from talos.core.events import FactProposed, Remark

MERGE = {"merge": [1, 2], "name": "deploy", "text": "Deploy with make ship, from main."}
PRUNE = {"remove": 3, "why": "the freeze is over"}


@pytest.fixture
async def memory(server, open_chat):
    memory = (await open_chat()).memory
    for text in ("Deploy with make ship.", "Deploy from main.", "Freeze until May 2020.", "Tests need Postgres."):
        await memory.add(text)
    return memory


async def texts(memory):
    return sorted(each.text for each in await memory.list())


def sent(request):
    return [json.loads(line) for line in request.last.splitlines() if line.startswith("{")]


async def test_what_the_model_remembers_reaches_a_later_chat_only_through_lookup(server, open_chat):
    server.reply(calls=[("remember", {"text": "Staging is on port 5433.", "name": "staging"})])
    await (await open_chat()).ask("Note the port.")
    server.reply(calls=[("lookup", {"query": "staging port"})])
    await (await open_chat()).ask("Where is it?")
    before, after = server.of("chat")[-2:]
    assert "5433" not in before.text and "Staging is on port 5433." in after.last


async def test_a_proposed_fact_waits_for_the_user(server, open_chat):
    chat, events = await open_chat(), []
    chat.subscribe(events.append)
    server.reply(calls=[("remember", {"text": "Never push.", "scope": "fact"})])
    await chat.ask("Mind the remote.")
    assert FactProposed("Never push.") in events and list(chat.facts) == []


async def test_an_entry_is_edited_renamed_and_removed_by_id_or_name(memory):
    await memory.edit("tests-need-postgres", "Tests need MariaDB.", "database")
    assert [each.id for each in await memory.search("mariadb")] == [4] and await memory.search("postgres") == []
    with pytest.raises(TalosError, match='already called "database"'):
        await memory.add("Other.", "Database")
    await memory.remove(4)
    with pytest.raises(TalosError, match='no memory "database"'):
        await memory.get("database")


async def test_grooming_merges_and_prunes_shows_it_and_is_undone(memory, server):
    before = await memory.list()
    server.reply(f"Here:\n```json\n{json.dumps([MERGE, PRUNE])}\n```", purpose="memory")
    done = await memory.groom()
    assert [each["id"] for each in sent(server.of("memory")[0])] == [1, 2, 3, 4]
    assert await texts(memory) == [MERGE["text"], "Tests need Postgres."]
    assert done.summary == "Memory groomed: 2 merged into 1, 1 pruned."
    assert "+ deploy: Deploy with make ship, from main.\n\nPruned: the freeze is over\n- freeze-" in done.report
    assert (await memory.last_grooming()).report == done.report

    await memory.undo_grooming()
    assert await memory.list() == before and [each.id for each in await memory.search("freeze")] == [3]
    with pytest.raises(TalosError, match="no grooming to undo"):
        await memory.undo_grooming()


async def test_changes_without_an_array_around_them_are_understood(memory, server):
    server.reply(f"{json.dumps(MERGE)}\n{json.dumps(PRUNE)}", purpose="memory")
    assert len((await memory.groom()).changes) == 2


async def test_undo_keeps_a_merged_entry_that_was_edited_since(memory, server):
    server.reply(json.dumps([MERGE]), purpose="memory")
    await memory.groom()
    await memory.edit("deploy", "My own words.")
    assert '"deploy"' in (await memory.undo_grooming()).warning
    assert {"My own words.", "Deploy from main."} <= set(await texts(memory))


@pytest.mark.parametrize(
    "answer",
    [
        "I would merge the first two.",
        '{"a":' * 5_000,
        '[{"remove": 3}, {"merge": [1, 2], "text": "cut of',
        [{"remove": 99}],
        [MERGE, {"remove": 1}],
        [{"merge": [1, 2]}],
        [{"remove": [1, 2, 3, 4]}],
        [{}],
    ],
    ids=range(8),
)
async def test_a_bad_answer_changes_nothing(memory, server, answer):
    before = await memory.list()
    server.reply(answer if isinstance(answer, str) else json.dumps(answer), purpose="memory")
    with pytest.raises(TalosError, match="was not used"):
        await memory.groom()
    assert await memory.list() == before


async def test_an_entry_edited_while_the_model_thinks_is_left_alone(memory, server):
    hold = threading.Event()
    server.reply(json.dumps([MERGE, PRUNE]), purpose="memory", hold=hold)
    grooming = asyncio.ensure_future(memory.groom())
    await server.received(1, "memory")
    await memory.edit(2, "Deploy from release.")
    with pytest.raises(TalosError, match="already"):
        await memory.groom()
    hold.set()
    assert (await grooming).summary == "Memory groomed: 1 pruned."
    assert "Deploy from release." in await texts(memory)


async def test_a_large_memory_is_groomed_in_requests_that_fit_with_like_entries_together(server, open_chat):
    server.window = 4_096
    memory = (await open_chat(window=4_096)).memory
    await memory.add("The pelican service restarts nightly.")
    for number in range(100):
        await memory.add(f"w{number}a w{number}b {f'w{number} ' * 80}")
    await memory.add("Nightly, the pelican service is restarted.")
    await memory.add("The user likes the pelican service.", shared=True)
    assert "wait for the next grooming" in (await memory.groom()).warning
    assert len(server.of("memory")) == 10 and server.refusals == []
    assert {1, 102} <= {each["id"] for each in sent(server.of("memory")[0])}
    await memory.groom()
    requests = [{each["id"] for each in sent(request)} for request in server.of("memory")]
    assert set().union(*requests) == set(range(1, 104)) and {103} in requests


def schedule(home, expression):
    (home / "talos/config.toml").write_text(f'groom_schedule = "{expression}"')


async def test_a_missed_schedule_runs_once_at_the_next_start_however_many_start(memory, server, open_chat, home):
    schedule(home, "0 3 1 1 *")
    with sqlite3.connect(home / "talos/talos.db") as connection:
        connection.execute("UPDATE memories SET updated = updated - 400 * 86400")
    connection.close()
    server.reply(json.dumps([PRUNE]), purpose="memory")
    remarks = asyncio.Queue()
    for chat in [await open_chat(), await open_chat()]:
        chat.subscribe(lambda event: isinstance(event, Remark) and remarks.put_nowait(event.text))
        await chat.warm()
    assert "1 pruned" in await asyncio.wait_for(remarks.get(), 30)
    assert len(server.of("memory")) == 1


async def test_a_schedule_runs_when_it_falls_due_while_talos_is_open(memory, server, open_chat, home):
    schedule(home, "* * * * * *")
    await (await open_chat()).warm()
    assert len(sent(await server.received(2, "memory"))) == 4


@pytest.mark.parametrize("expression", ["daily", "61 * * * *", "0 0 31 2 *"])
async def test_a_bad_schedule_is_named(open_chat, home, expression):
    schedule(home, expression)
    with pytest.raises(TalosError, match="groom_schedule"):
        await (await open_chat()).memory.keep_groomed()
