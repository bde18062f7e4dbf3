import os
from pathlib import Path

import pytest

from talos.agent.attachments import SecretFile
from talos.core.errors import TalosError
from talos.core.events import Remark
from talos.core.messages import Attachment
from tests.documents.samples import image, pdf


async def test_mentioned_and_given_files_reach_the_model_once_and_as_they_were(server, open_chat):
    Path("a.py").write_text("one\ntwo\nthree\n")
    Path("my spec.pdf").write_bytes(pdf("the spec"))
    Path("shot.png").write_bytes(image())
    chat = await open_chat()
    await chat.ask('see @a.py:2 and @"my spec.pdf", ann@a.py', [Path("shot.png"), "a.py:2"])
    Path("a.py").write_text("changed\n")
    await chat.ask("again")
    first, second = server.requests
    assert first.text.count('<attachment name="a.py:2">\ntwo\n</attachment>') == 1
    assert "[page 1]\nthe spec" in first.text
    assert "three" not in first.text
    assert "data:image/png;base64" in str(first.body)
    assert second.extends(first)


async def test_a_folder_is_its_names_and_an_empty_file_says_so(server, open_chat):
    Path("src/shop").mkdir(parents=True)
    Path("src/empty.py").touch()
    attachments = await (await open_chat()).attachments.gather("@src/ @src/empty.py")
    assert [(each.name, each.text) for each in attachments] == [
        ("src/", "empty.py\nshop/"),
        ("src/empty.py", "(empty file)"),
    ]


async def test_a_path_is_looked_up_from_the_working_folder_then_the_root(server, open_chat, git):
    Path("web").mkdir()
    for name in ("a.md", "b.md", "web/a.md"):
        Path(name).write_text(name)
    attachments = await (await open_chat(folder="web")).attachments.gather("@a.md @b.md")
    assert [(each.name, each.text) for each in attachments] == [("a.md", "web/a.md"), ("../b.md", "b.md")]


async def test_a_name_with_invalid_bytes_and_quotes_is_sent(server, open_chat):
    path = Path(os.fsdecode(b'caf\xe9 "1".txt'))
    try:
        path.write_text("menu")
    except OSError:
        pytest.skip("this file system takes only valid names")
    await (await open_chat()).ask("read", [path])
    assert "name=\"caf\ufffd '1'.txt\">\nmenu" in server.requests[0].text


async def test_a_mistyped_mention_is_pointed_out_and_the_message_goes(server, open_chat):
    chat, events = await open_chat(), []
    chat.subscribe(events.append)
    await chat.ask("fix @src/improter.py")
    assert [event for event in events if isinstance(event, Remark) and "no such file: @src/improter.py" in event.text]
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("count", "size", "window", "limit"),
    [(11, 1, 128_000, "up to 10 attachments"), (1, 200_001, 128_000, "200,000"), (2, 20_000, 8_000, "window of 8,000")],
)
async def test_past_a_limit_nothing_is_sent_and_the_library_is_offered(server, open_chat, count, size, window, limit):
    for number in range(count):
        Path(f"{number}.txt").write_text(("some words " * size)[:size])
    chat = await open_chat(window=window)
    with pytest.raises(TalosError, match=f"{limit}.*Library"):
        await chat.send(" ".join(f"@{number}.txt" for number in range(count)))
    assert (server.requests, await chat.history()) == ([], [])


async def test_what_is_just_within_the_limits_is_sent(server, open_chat):
    given = [Attachment(f"{number}.txt", "x" * (1 if number else 200_000)) for number in range(10)]
    await (await open_chat()).ask("read", given)
    assert server.requests[0].text.count("</attachment>") == 10


async def test_an_image_for_a_model_without_vision_is_refused(server, open_chat, monkeypatch):
    Path("shot.png").write_bytes(image())
    monkeypatch.delenv("TALOS_WINDOW")
    server.pages["/v1/models"] = {
        "data": [{"id": "fake", "context_length": 9000, "architecture": {"input_modalities": ["text"]}}]
    }
    chat = await open_chat()
    await chat.ask("hello")
    with pytest.raises(TalosError, match=r"shot\.png is an image, and compat/fake cannot see images"):
        await chat.send("@shot.png")


@pytest.mark.parametrize(("text", "given"), [("@.env", []), ("@.env:1", []), ("@notes.txt", []), ("see", [".env"])])
async def test_a_secret_file_is_sent_only_once_approved(server, open_chat, text, given):
    Path(".env").write_text("KEY=hunter2hunter2\n")
    Path("notes.txt").symlink_to(".env")
    chat = await open_chat(interactive=True)
    with pytest.raises(SecretFile, match="holds secrets") as refusal:
        await chat.send(text, given)
    assert server.requests == []
    chat.attachments.approve(refusal.value.path)
    await chat.ask(text, given)
    assert "hunter2hunter2" in server.requests[0].text


async def test_a_drafts_preview_follows_its_files(server, open_chat):
    Path(".env.example").write_text("KEY=")
    Path("a.out").write_bytes(bytes(range(256)))
    attachments = (await open_chat()).attachments
    small, binary = await attachments.mentioned("@.env.example @a.out @nobody")
    assert "a.out is a binary file" in str(binary)
    Path(".env.example").write_text("KEY=\n" * 1000)
    (large,) = await attachments.mentioned("@.env.example")
    assert attachments.tokens(small) < 50 < 1000 < attachments.tokens(large)


async def test_a_compacted_attachment_is_named_in_the_notes_and_can_be_recalled(server, open_chat):
    Path("prices.txt").write_text("a quince costs seven\n" * 300)
    chat = await open_chat()
    await chat.ask("read @prices.txt")
    await chat.ask("thanks")
    Path("prices.txt").unlink()
    await chat.compact()
    server.reply(calls=[("recall", {"query": "quince"})])
    await chat.ask("and now?")
    asked, recalled = server.of("chat")[-2:]
    assert "prices.txt" in asked.text
    assert "quince" not in asked.text
    assert "a quince costs seven" in recalled.last


async def test_a_providers_key_in_an_attachment_reaches_neither_the_model_nor_the_log(start, project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "provider-key-123")
    (project / ".env").write_text("PORT=8080\nOPENAI_API_KEY=provider-key-123\n")
    agent = await start("full")
    await agent.chat.ask("See @.env")
    stored = (await agent.chat.chats.export(agent.chat.id, format="jsonl")).read_text()
    assert "PORT=8080" in agent.sent and "provider-key-123" not in agent.sent + stored
