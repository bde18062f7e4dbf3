import asyncio
import hashlib
import re

import pytest

from talos.core.entries import Notice
from talos.core.errors import ToolError
from talos.core.messages import Attachment, Message, Text, says
from talos.store import erasure, forks, log
from talos.store.database import Database
from talos.tools.recall import Recall
from tests.store.seeding import call, database, exchange, seed, version

db = pytest.fixture(database)

OUTPUT = "".join(f"line {number} of the build\n" for number in range(9_000)).replace("line 7000 ", "SegFault ")


@pytest.fixture
async def recall(db, project):
    """Chat 1: a question (#2), an answer, a call, and its capped result (#5)."""
    chat = await seed(db, project, "Staging listens on port 5433.", "Noted.")
    blob = await db.run(log.put_blob, chat, OUTPUT)
    await seed(db, project, *exchange("shell", {"command": "make\nverify"}, "line 0 ... line 8999", blob), chat=chat)
    return Recall(db, lambda: chat)


async def test_a_question_finds_the_message_which_then_opens(recall):
    found = await call(recall, query="which port does staging use?")
    assert re.match(r"#2 user, [\d :-]+: Staging listens on port 5433\.", found.text)
    for id in (2, "2", "#2"):
        assert (await call(recall, id=id)).text.endswith("\nStaging listens on port 5433.")


async def test_the_middle_of_capped_output_is_found_and_opened_there(recall):
    found = await call(recall, query="segfault")
    offset = int(re.match(r"#5 result of shell make verify, .*, offset (\d+): .*SegFault", found.text)[1])
    assert "SegFault of the build" in (await call(recall, id=5, offset=offset)).text


@pytest.mark.parametrize("cap", [2_000, 30_000])
async def test_pages_fit_the_cap_and_add_up_to_the_original(recall, cap):
    offset, whole = 0, ""
    while offset is not None:
        text = (await call(recall, cap, id=5, offset=offset)).text
        assert len(text) <= cap
        whole += text.partition("\n")[2].rpartition("\n")[0]
        more = re.search(r"Next: recall\(id=5, offset=(\d+)\)\]$", text)
        offset = more and int(more[1])
    assert whole == OUTPUT


async def test_capped_output_opens_by_the_start_of_its_hash(recall, db, project):
    blob = await db.run(log.put_blob, 1, f"{OUTPUT}pelican")
    await seed(db, project, Notice("shell", f'line 0 [left out: recall(id="{blob[:12]}", offset=7)]', "ls"), chat=1)
    assert (await call(recall, id=blob[:12], offset=-7)).text.splitlines()[1] == "pelican"
    assert (await call(recall, query="pelican")).text.startswith("#6 notice")
    assert (await call(recall, id=hashlib.sha256(OUTPUT.encode()).hexdigest()[:12])).text.startswith("#5 result")


async def test_a_query_with_an_id_gives_several_places_in_that_message(recall):
    lines = (await call(recall, id=5, query="build")).text.splitlines()
    assert len(lines) == 9 and all(line.startswith("#5 ") for line in lines[:-1])


@pytest.mark.parametrize("id", ["none", 0, 5, 99])
async def test_an_id_that_leads_nowhere_does_not_hide_a_match(recall, id):
    assert (await call(recall, query="staging", id=id)).text.startswith("#2 user")


async def test_matches_fit_a_small_cap(recall):
    assert len((await call(recall, 600, id=5, query="build")).text) <= 600


async def test_a_word_after_a_line_break_in_a_calls_arguments_is_found(recall):
    assert (await call(recall, query="verify")).text.startswith("#4 assistant")


async def test_attachments_notes_and_the_users_commands_are_found(recall, db, project):
    attached = Message("user", (Text("see this"), Attachment("spec.md", "The pelican clause.")))
    ran = Notice("shell", "heron output", "ls")
    await seed(db, project, attached, version("An osprey summary."), ran, chat=1)
    found = [(await call(recall, query=word)).text.split(",")[0] for word in ("pelican", "spec.md", "osprey", "heron")]
    assert found == ["#6 user", "#6 user", "#7 notes v1", "#8 notice"]


async def test_each_attached_image_can_be_opened_again(recall, db, project):
    images = [Attachment(f"{name}.png", media_type="image/png", data=name.encode()) for name in "ab"]
    await seed(db, project, Message("user", tuple(images)), chat=1)
    first = await call(recall, id=6)
    assert '"6.2"' in first.text
    assert [first.image, (await call(recall, id="6.2")).image] == images


async def test_other_chats_and_earlier_searches_are_not_found(recall, db, project):
    other = await seed(db, project, "pelican")
    assert "#2" in (await call(Recall(db, lambda: other), query="pelican")).text
    await seed(db, project, *exchange("recall", {"query": "pelican"}, "pelican"), chat=1)
    assert (await call(recall, query="pelican")).trace.outcome == "no match"


async def test_a_rewound_message_is_marked(recall, db):
    await db.run(log.append, 1, [says("user", "Staging is gone.")], 5, 1)
    lines = (await call(recall, query="staging")).text.splitlines()
    assert {line[:2]: "undone by the user" in line for line in lines[:-1]} == {"#2": True, "#6": False}


async def test_searches_at_once_index_each_passage_once(recall, db):
    other = Database(db.path)
    tools = [recall, recall, Recall(other, lambda: 1)]
    results = await asyncio.gather(*(call(tool, query="segfault") for tool in tools))
    await other.close()
    assert [each.trace.outcome for each in results] == ["1 match"] * 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "Give a query"),
        ({"id": 99}, "#99 is no message"),
        ({"id": 1}, "#1 is no message"),
        ({"id": 10**30}, "is no id"),
        ({"id": "latest"}, "is no id"),
        ({"id": 2, "offset": 500}, "only 29 characters"),
        ({"id": "2.3"}, "no image 3"),
        ({"query": "word " * 999}, "limit is 1,000"),
    ],
)
async def test_a_bad_call_is_told_how_to_recover(recall, arguments, cause):
    with pytest.raises(ToolError, match=cause):
        await call(recall, **arguments)


async def test_the_chats_that_handed_off_are_searched_and_opened_and_no_others(recall, db, project):
    stranger = await seed(db, project, "Staging is a stranger's.")
    second = await db.run(log.create_chat, project, 1)
    third = await forks.fork(db, await db.run(log.create_chat, project, second), None, project)
    await seed(db, project, "Staging has moved.", chat=third)
    recall = Recall(db, lambda: third)
    lines = (await call(recall, query="staging")).text.splitlines()
    assert [line.split()[0] for line in lines[:-1]] == ["#1", "#1:2"]
    assert (await call(recall, id="#1:2")).text.endswith("port 5433.")
    assert 'Next: recall(id="1:5", offset=' in (await call(recall, id="1:5")).text
    assert (await call(recall, id=hashlib.sha256(OUTPUT.encode()).hexdigest()[:12])).text.startswith("#1:5 result")
    with pytest.raises(ToolError, match="is no id"):
        await call(recall, id=f"{stranger}:2")
    await db.step(erasure.hide, 1)
    assert "5433" not in (await call(recall, query="staging")).text
