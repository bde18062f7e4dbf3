"""Putting chats into a store, and calling a tool, without a model."""

import json

from talos.core.entries import Preamble, Rewrite, Version
from talos.core.messages import Message, ToolCall, ToolResult, Trace, says
from talos.core.tools import Grant
from talos.store import log
from talos.store.database import Database


async def database(tmp_path):
    """For `db = pytest.fixture(database)`."""
    db = Database(tmp_path / "talos.db")
    yield db
    await db.close()


async def seed(db, root, *payloads, chat=None):
    """Returns the chat's id. Strings are messages of the user and the assistant in turn; the first is entry 2."""
    if chat is None:
        chat = await db.run(log.create_chat, root)
        payloads = (Rewrite("start", Preamble()), *payloads)
    roles = iter(["user", "assistant"] * len(payloads))
    made = [says(next(roles), each) if isinstance(each, str) else each for each in payloads]
    await db.run(log.append, chat, made, await db.run(log.head, chat))
    return chat


def exchange(name, arguments, text, blob=None):
    """A call and its result."""
    result = ToolResult("c1", name, text, trace=Trace("other", str(next(iter(arguments.values())))), blob=blob)
    return Message("assistant", (ToolCall("c1", name, json.dumps(arguments)),)), Message("tool", (result,))


def version(summary, number=1):
    return Version(number, 1, summary, "summary")


async def call(tool, cap=8_000, **arguments):
    action = await tool.prepare(json.dumps(arguments))
    return await action.run(Grant(cap, print))


def stored_bytes(db):
    """The database and every file beside it that belongs to it."""
    return b"".join(path.read_bytes() for path in db.path.parent.glob(f"{db.path.name}*"))
