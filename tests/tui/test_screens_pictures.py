"""How the panel and the screens look. `--snapshot-update` takes the pictures anew."""

import pytest

from talos import Chat
from talos.core.entries import Preamble, Rewrite, Version
from talos.core.measure import Item, Measure, Share, Spending
from talos.core.messages import Receipt, Usage
from talos.store.database import Database
from talos.tui.panel import figures
from tests.store.seeding import seed

ITEMS = [
    Item("engine", "Engine and tools", "You are talos.", 1_020),
    Item("instructions", "AGENTS.md", "Indent with tabs.\nRun pytest before you finish.", 512),
    Item("map", "Folder map", "src/ 12 files", 140),
    Item("card", "Working card", "Branch: main", 85),
    Item("facts", "Facts", "Prices are in cents.", 46),
    Item("notes", "Notes (v2)", "The importer is fixed.", 6_300),
    Item("messages", "Messages", "It drops the last row.", 9_107, 7),
    Item("results", "Tool results", "for row in rows[:-1]:\n    save(row)", 31_000, 9),
]
BLOCKS = tuple(Share(item.label, item.tokens, item.kind) for item in ITEMS)
MEASURE = Measure(48_210, 200_000, 16_000, "provider", False, BLOCKS, 180_000, 100_000, "server", 1_757, False, 1.0)
SIZES = [(9, 0), (31, 0), (58, 0), (77, 0), (101, 0), (23, 1), (64, 1), (99, 1), (22, 2), (35, 2), (48, 2)]
LOG = "Date: Monday 2026-03-02\n🔴 (09:10) The user wants the last row kept.\n🟡 (09:14) The slice dropped it."
VERSIONS = (
    Version(1, 2, "The importer drops a row.", "summary", "compat/fake", 24, 24, 101_300, 22_900, "the importer"),
    Version(2, 3, LOG, "observe", "compat/fake", 58, 34, 99_050, 21_700),
)


@pytest.fixture(autouse=True)
def fixed_figures(monkeypatch):
    """Real counts vary with the machine and with the wording of the prompts, and real times with the day."""
    spending = Spending()
    for size, version in SIZES:
        usage, miss = Usage(size * 1000, 200, size * 940), "it had expired" * (size == 35)
        spending = spending.plus(Receipt("compat/fake", usage, size / 1500, miss=miss, version=version))
    monkeypatch.setattr(Chat, "measure", MEASURE)
    monkeypatch.setattr(Chat, "spending", spending)
    monkeypatch.setattr(Chat, "items", lambda _: ITEMS)
    monkeypatch.setattr(figures, "RECENT", float("inf"))


async def with_history(user, home):
    db, facts = Database(home / "talos/talos.db"), ("Prices are in cents.", "Never push to main; open a pull request.")
    root = user.chat.project.root
    await seed(db, root, "write the user guide", "It is in docs/guide.md.")
    rewrite = Rewrite("compaction", Preamble(), "compat/fake", facts=facts, version=2)
    chat = await seed(db, root, "the importer drops the last row", "It is fixed.", *VERSIONS, rewrite)
    await db.close()
    await user.host.open_chat(chat)


async def alone(user, *texts):
    """Hide the chat, which has its own pictures."""
    for widget in user.host.query("#column, #column *, StatusLine"):
        widget.visible = False
    await user.see(*texts)
    await user.pilot.pause()
    await user.see(*texts)


@pytest.mark.parametrize(
    ("action", "texts"),
    [
        ("context", ["48,210 of 200,000", "Enter compact"]),
        ("facts", ["▌1 Prices", "d delete"]),
        ("versions", ["▌● v2", "The slice dropped it", "c compare"]),
        ("inspect", ["You are talos.", "8 items"]),
        ("chats", ["2 chats", "❯ the importer"]),
    ],
    ids=["context", "facts", "versions", "inspector", "chats"],
)
def test_a_long_chat(server, picture, home, action, texts):
    async def steps(user):
        await with_history(user, home)
        user.host.perform(action)
        await alone(user, *texts)

    assert picture(steps)


def test_the_first_run(picture):
    assert picture(lambda user: alone(user, "Paste an API key", "Enter choose"))


def test_the_diff(server, picture):
    server.reply(calls=[("write", {"path": "importer.py", "content": "for row in rows:\n    save(row)\n"})])

    async def steps(user):
        await user.chat.ask("write it")
        user.host.perform("diff")
        await alone(user, "save(row)", "1 file, +2 -0")

    assert picture(steps)
