import asyncio
import json
import re
import shutil

import pytest

from talos.core.errors import TalosError


@pytest.fixture
async def talk(server, open_chat):
    """Holds a chat in which each message gets the answer after it."""

    async def held(*said, **options):
        chat = await open_chat(**options)
        for message, answer in zip(said[::2], said[1::2], strict=True):
            server.reply(answer)
            await chat.ask(message)
        await chat.wait()
        return chat

    return held


async def found(chats, query, **options):
    await chats.index(**options)
    return await chats.search(query, **options)


async def long_read(chat, server, project):
    """A turn whose command's output is capped, with "pelican" in the part that is left out."""
    (project / "big.txt").write_text("filler line\n" * 9_000 + "the pelican\n" + "filler line\n" * 9_000)
    server.reply(calls=[("shell", {"command": "cat big.txt"})])
    await chat.ask("Show it.")
    await chat.wait()
    assert "pelican" not in server.requests[-1].text


async def test_chats_are_listed_newest_first_and_found_by_title_then_text(talk):
    await talk("Fix the importer", "The café list skips parseRow.")
    await talk("About cafes", "Yes.")
    chats = (await talk("Other", "No.")).chats
    assert [(each.id, each.messages) for each in await chats.list()] == [(3, 2), (2, 2), (1, 2)]
    assert [each.id for each in await found(chats, "cafe")] == [2, 1]
    [hit] = await found(chats, "parse_row")
    assert hit.snippet.text == "The café list skips parseRow."
    assert [each.payload.text for each in await chats.preview(1, hit.entry)] == ["Fix the importer", hit.snippet.text]
    await chats.rename(3, " Heron\nsurvey ")
    assert [each.title for each in await chats.search("heron")] == ["Heron survey"]


async def test_what_is_said_after_a_search_is_found_by_the_next(talk, server):
    chat = await talk("One", "Two")
    assert await found(chat.chats, "pelican") == []
    await chat.ask("A pelican")
    assert len(await found(chat.chats, "pelican")) == 1


async def test_the_users_earlier_messages_come_newest_first_without_repeats(talk):
    await talk("a", ".", "b", ".")
    chat = await talk("a", ".", "c", ".")
    assert await chat.chats.sent() == ["c", "a", "b"] and await chat.chats.sent(1) == ["c"]


async def test_the_model_follows_a_cap_or_a_search_to_the_text_that_was_left_out(talk, server, project):
    chat = await talk(permission="full")
    await long_read(chat, server, project)
    key = re.search(r'recall\(id="?(\w+)', server.requests[-1].last)[1]
    server.reply(calls=[("recall", {"id": key, "offset": 108_000})])
    server.reply(calls=[("recall", {"query": "pelican"})])
    await chat.ask("And the middle?")
    assert ["the pelican" in request.last for request in server.requests[-2:]] == [True, True]


async def test_compacted_messages_are_recalled(talk, server):
    chat = await talk("Hello", "The password hint is pelican. " + "So on. " * 2_000, "Next", "Fine.")
    await chat.compact()
    server.reply(calls=[("recall", {"query": "password hint"})])
    await chat.ask("What was the hint?")
    before, after = server.of("chat")[-2:]
    assert "So on. So on." not in before.text and "The password hint is pelican." in after.last


async def test_a_fork_goes_on_from_the_same_prompt_and_outlives_its_source(talk, server, project, open_chat):
    chat = await talk("First", "One.", permission="full")
    await long_read(chat, server, project)
    last = server.requests[-1]
    fork = await open_chat(resume=await chat.chats.fork(chat.id), permission="full")
    await fork.chats.delete(chat.id)
    server.reply(calls=[("recall", {"query": "pelican"})])
    await fork.ask("Go on.")
    assert server.requests[-2].extends(last) and "the pelican" in server.requests[-1].last
    assert [each.title for each in await fork.chats.list()] == ["First (fork)"]


async def test_a_fork_at_an_entry_holds_nothing_later(talk, open_chat):
    chat = await talk("First", "One.", "Second", "Two.")
    one = (await chat.chats.preview(chat.id))[1]
    fork = await chat.chats.fork(chat.id, one.id)
    assert [each.payload.text for each in await chat.chats.preview(fork)] == ["First", "One."]
    assert (await chat.chats.get(fork)).messages == 2
    with pytest.raises(TalosError, match="no entry 999"):
        await chat.chats.fork(chat.id, 999)


async def test_a_fork_between_a_call_and_its_result_can_go_on(talk, server, project, open_chat):
    chat = await talk(permission="full")
    await long_read(chat, server, project)
    [called] = [each.id for each in await chat.history() if getattr(each.payload, "calls", ())]
    await (await open_chat(resume=await chat.chats.fork(chat.id, called))).ask("Go on.")
    assert server.refusals == [] and "filler line" not in server.requests[-1].text


async def test_markdown_leaves_out_what_was_rewound(talk):
    chat = await talk("First", "One.", "Regretted", "Two.")
    await chat.undo.rewind()
    await chat.ask("Third")
    text = (await chat.chats.export(chat.id)).read_text()
    assert "Regretted" not in text and "One." in text and "Third" in text


async def test_deleting_leaves_no_text_or_checkpoint_in_the_data_folder(talk, server, home, git):
    doomed = await talk("Say 7zqxjkvw", "8zqxjkvw")
    server.reply(calls=[("write", {"path": "a.txt", "content": "9zqxjkvw"})])
    await doomed.ask("Write it.")
    await doomed.close()
    other = await talk("Other", "Fine.")
    assert len(await found(other.chats, "9zqxjkvw")) == 1 and list(home.glob("talos/checkpoints/chat-1/*"))
    with pytest.raises(TalosError, match="is open"):
        await other.chats.delete(other.id)

    assert await other.chats.delete(1) == ""

    assert [path for path in home.rglob("*") if path.is_file() and b"zqxjkvw" in path.read_bytes()] == []
    assert not list(home.glob("talos/checkpoints/chat-1")) and await other.chats.sent() == ["Other"]


async def test_markdown_has_the_whole_chat_and_no_control_codes(talk, server, project):
    chat = await talk("Title \x1b[31mred", "```\ncode\n```", permission="full")
    await chat.facts.add("Never push.")
    await long_read(chat, server, project)
    path = await chat.chats.export(chat.id)
    text = path.read_text()
    assert path == project / "talos-chat-1.md" and path.stat().st_mode & 0o077 == 0
    assert text.startswith("# Title red\n") and "\x1b" not in text
    assert re.findall(r"^## (\w+)", text, re.MULTILINE) == ["User", "Assistant"] * 2
    assert all(each in text for each in ("```\ncode\n```", "Never push.", "command: cat big.txt", "the pelican"))


async def test_json_lines_hold_every_entry_and_all_output(talk, server, project):
    chat = await talk("a\u2028b\x9b", "Fine.", permission="full")
    await long_read(chat, server, project)
    path = await chat.chats.export(chat.id, project / "out.JSONL")
    about, *entries = map(json.loads, path.read_text().splitlines())
    assert about["project"] == str(project) and [each["id"] for each in entries] == list(range(1, len(entries) + 1))
    assert "a\u2028b\x9b" in [part.get("text") for each in entries for part in each["payload"].get("parts", ())]
    assert any("the pelican" in each.get("output", "") for each in entries)


async def test_an_export_overwrites_nothing(talk, project):
    chats = (await talk("One", "Two")).chats
    first, second = await chats.export(1), await chats.export(1)
    assert second.name == "talos-chat-1-2.md"
    for path, cause in ((first, "file exists"), (project / "no/folder.md", "no such file")):
        with pytest.raises(TalosError, match=cause):
            await chats.export(1, path)


async def test_a_moved_project_takes_over_its_chats_memories_and_documents(talk, project, open_chat, server):
    (project / "a.md").write_text("heron")
    old = await talk("The pelican plan", "Fine.")
    await old.memory.add("Old text.", "deploy")
    await old.library.add("a.md")
    await old.close()
    moved = project.rename(project.with_name("store"))
    chat = await open_chat(folder=moved)
    await chat.memory.add("New text.", "deploy")
    assert await chat.chats.list() == [] and await chat.chats.strays() == [project]

    assert await chat.chats.adopt(project) == 3

    assert len(await chat.memory.search("deploy")) == 2 and len(await chat.library.search("heron")) == 1
    await (await open_chat(folder=moved, resume="latest")).ask("Go on.")
    assert "The pelican plan" in server.requests[-1].text and await chat.chats.strays() == []


async def test_a_deleted_projects_chats_are_found_exported_and_resumed_elsewhere(talk, project, open_chat, server):
    gone = project.with_name("gone")
    gone.mkdir()
    await (await talk("The pelican plan", "Fine.", folder=gone)).close()
    shutil.rmtree(gone)
    chats = (await open_chat()).chats
    assert await found(chats, "fine") == []
    assert [(each.project, each.missing) for each in await found(chats, "fine", everywhere=True)] == [(gone, True)]
    assert "The pelican plan" in (await chats.export(1)).read_text()
    await (await open_chat(resume=1)).ask("Go on.")
    assert "The pelican plan" in server.requests[-1].text


async def test_in_a_chat_that_stays_open_what_is_compacted_is_indexed_at_once(server, open_chat):
    chat = await open_chat()
    await chat._calls.warm()
    for text in ("Hello", "The pelican clause.", "The last one"):
        await chat.ask(f"{text} " + "Some more words. " * 500)
    assert await chat.chats.search("pelican") == []
    await chat.compact()
    async with asyncio.timeout(30):
        while not await chat.chats.search("pelican"):
            await asyncio.sleep(0.01)
