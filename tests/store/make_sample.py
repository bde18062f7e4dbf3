"""Has talos make a sample of its store's format, which every later talos must open whole.

python -m tests.store.make_sample

Run it after adding a migration. It adds a folder named by the format's number, and leaves the older samples alone.
"""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path

from talos import Chat
from talos.store.database import MIGRATIONS
from tests.documents import samples
from tests.fake import FakeServer

SAMPLES = Path(__file__).with_name("samples")
PROJECT = Path("/tmp/talos-sample/shop")
"""The store holds this path, so it is one that any machine could have."""
FILES = {"AGENTS.md": "Keep prices in cents.\n", "prices.txt": "apple 100\n", "docs/AGENTS.md": "Write plainly.\n"}


def write_project(root):
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


async def work(chat, server):
    await chat.facts.add("Never push to main.")
    calls = [
        ("plan", {"steps": ["[>] Raise the price", "[ ] Check it"]}),
        ("read", {"path": "docs/AGENTS.md"}),
        ("edit", {"path": "prices.txt", "old": "100", "new": "120"}),
        ("shell", {"command": "echo pear 90 >> prices.txt; seq 3000"}),
        ("remember", {"text": "Prices change on Mondays.", "name": "mondays"}),
    ]
    server.reply("I will look.", reasoning="The price is in prices.txt.", calls=calls)
    picture = Path(PROJECT, "logo.png")
    picture.write_bytes(samples.image())
    await chat.ask("Raise the price of apples. @prices.txt", [picture])
    picture.unlink()
    await chat.shell("echo heron")
    await chat.facts.add("Die Größe zählt.")
    await chat.set_permission("ask")
    for number in range(3):
        server.reply(f"Answer {number}. " + "Some more words. " * 150)
        await chat.ask(f"Question {number}")
    server.reply("Apples cost 120 now, like a pelican.", purpose="summary")
    await chat.compact("prices")
    await chat.versions.edit(1, "Apples cost 120, and pears 90.")
    await chat.versions.restore(1)
    await chat.facts.edit(1, "Never push to trunk.")
    await chat.drop(chat.items()[-1].entry)
    await chat.ask("A question that is taken back")
    await chat.undo.rewind()
    await chat.undo.rewind((await chat.undo.points())[-1].message, chat=False)
    await chat.undo.redo()
    await chat.ask("The last question")


async def keep(chat, server):
    await chat.memory.add("I prefer tabs.", "tabs", shared=True)
    stale = await chat.memory.add("The shop opens soon.", "soon")
    server.reply(f'[{{"remove": {stale.id}, "why": "It has opened."}}]', purpose="memory")
    await chat.memory.groom()
    (PROJECT / "spec.pdf").write_bytes(samples.pdf("The first page", "Refunds take ten days"))
    await chat.library.add("spec.pdf")
    await chat.library.add("docs", shared=True)
    await chat.chats.fork(chat.id)
    await chat.handoff("The prices are raised.", "Add plums")
    await chat.chats.index()


async def make(server):
    options = {"model": "compat/fake", "base_url": server.url, "window": server.window, "permission": "full"}
    async with await Chat.open(PROJECT, **options) as chat:
        await chat.set_context(enabled=False, recent_messages=2)
        await work(chat, server)
        await keep(chat, server)
    assert not server.refusals


def main():
    sample = SAMPLES / str(len(list(MIGRATIONS.glob("*.sql"))))
    PROJECT.parent.mkdir()
    try:
        with tempfile.TemporaryDirectory() as home, FakeServer(32_000) as server:
            os.environ |= {"HOME": home, "TALOS_HOME": home, "TALOS_OFFLINE": "1", "TZ": "UTC"}
            write_project(PROJECT)
            asyncio.run(make(server))
            shutil.copytree(f"{home}/checkpoints/chat-1", sample / "checkpoints/chat-1")
            shutil.copy(f"{home}/talos.db", sample)
    finally:
        shutil.rmtree(PROJECT.parent)


if __name__ == "__main__":
    main()
