"""Times search, the Library, memory and stored chats on large stores, which it builds from recorded chats.

usage: python bench/knowledge.py DIR [library] [memory] [chats] [long]

DIR holds the recordings (*.jsonl.gz). While a long job runs, this process and another keep appending to a chat,
and the worst of their waits is printed beside it.
"""

import asyncio
import gzip
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from sqlite3 import Connection

from talos import Chat
from talos.core.entries import Payload, Preamble, Rewrite
from talos.core.messages import Message, Text, ToolCall, ToolResult, says
from talos.core.tools import Grant, Tool
from talos.documents.display import well_formed
from talos.store import log, memory
from talos.store.database import Database
from talos.tools.lookup import Lookup
from talos.tools.recall import Recall

QUERIES = (
    *("error", "the", "checkpoint", "checkp", "sessionManager", "git_sync", "src/main.ts", "go test ./...", "=>"),
    *('"no such file"', "why did the push to the remote fail?", "context window tokens", "zyzzyva", "连接池"),
)


def recorded(folder: Path) -> list[Message]:
    messages = []
    for path in sorted(folder.glob("*.jsonl.gz")):
        for line in gzip.decompress(path.read_bytes()).splitlines():
            row = json.loads(line)
            text = well_formed(row.get("text") or "")
            calls = [ToolCall(c["id"], c["name"], json.dumps(c["arguments"])) for c in row.get("tool_calls") or ()]
            if row["role"] == "tool":
                messages.append(Message("tool", (ToolResult(row["tool_call_id"], "shell", text),)))
            elif row["role"] in ("user", "assistant"):
                messages.append(Message(row["role"], (Text(text), *calls)))
    return messages


def texts(messages: list[Message], size: int) -> Iterator[str]:
    whole = "\n".join(message.plain for message in messages).replace("\0", "")
    return (whole[start : start + size] for start in cycle(range(0, len(whole) - size, size)))


def report(what: str, figure: str) -> None:
    print(f"{what:<44}{figure}", flush=True)


async def timed(work: Awaitable[object]) -> float:
    began = time.perf_counter()
    await work
    return (time.perf_counter() - began) * 1000


async def quick(what: str, job: Callable[[str], Awaitable[object]]) -> None:
    """Once for each query, the best of three, since the machine may be busy."""
    times = {query: min([await timed(job(query)) for _ in range(3)]) for query in QUERIES}
    slowest = max(times, key=times.__getitem__)
    report(what, f"median {statistics.median(times.values()):.1f} ms, slowest {times[slowest]:.1f} ms ({slowest})")


async def best(what: str, job: Callable[[], Awaitable[object]]) -> None:
    report(what, f"{min([await timed(job()) for _ in range(5)]):.1f} ms")


async def keep_appending(db: Database, until: asyncio.Future[object]) -> str:
    chat, waits = await db.run(log.create_chat, Path("/appends")), [0.0]
    while not until.done():
        waits.append(await timed(db.run(log.append, chat, [says("user", "hello")], len(waits) - 1)))
        await asyncio.sleep(0.02)
    return f"{statistics.median(waits):.0f}/{max(waits):.0f}"


async def long_job(what: str, db: Database, work: Awaitable[object]) -> None:
    pipe = asyncio.subprocess.PIPE
    other = await asyncio.create_subprocess_exec(sys.executable, __file__, "--append", db.path, stdin=pipe, stdout=pipe)
    assert other.stdout
    await other.stdout.readline()
    began, cpu, job = time.perf_counter(), time.process_time(), asyncio.ensure_future(work)
    here = await keep_appending(db, job)
    await job
    took = f"{time.perf_counter() - began:.1f} s, CPU {time.process_time() - cpu:.1f} s"
    there = (await other.communicate(b"\n"))[0].decode().strip()
    report(what, f"{took}; appends, median/worst ms: {here} here, {there} in another process")


async def append_for_parent(path: Path) -> None:
    print(flush=True)
    print(await keep_appending(Database(path), asyncio.ensure_future(asyncio.to_thread(input))))


async def use(tool: Tool, query: str) -> None:
    await (await tool.prepare(json.dumps({"query": query}))).run(Grant(16_000, lambda _: None))


async def store_chat(db: Database, root: Path, messages: Iterator[Message], count: int) -> int:
    chat = await db.run(log.create_chat, root)
    payloads: list[Payload] = [Rewrite("start", Preamble()), *islice(messages, count)]
    await db.run(log.append, chat, payloads, 0)
    return chat


async def library(chat: Chat, db: Database, messages: list[Message]) -> None:
    documents, count = texts(messages, 8_000), 0
    for total in (1_000, 10_000):
        (folder := chat.project.root / str(total)).mkdir()
        for number in range(count, total):
            (folder / f"{number}.md").write_text(next(documents), "utf-8")
        await long_job(f"add {total - count:,} documents of 8 kB", db, chat.library.add(folder))
        await quick(f"search {(count := total):,} documents", chat.library.search)
    await best("list 10,000 documents", chat.library.list)
    await long_job("add 9,000 again, unchanged", db, chat.library.add(folder))
    await long_job("remove 1,000 documents", db, chat.library.remove("1000"))


async def memories(chat: Chat, db: Database, messages: list[Message]) -> None:
    entries = (text for text in texts(messages, 200) if text.strip())

    def put(connection: Connection, numbers: range) -> None:
        for number in numbers:
            memory.put(connection, memory.shelf(chat.project.root, False), next(entries), f"note-{number}")

    for numbers in (range(10_000), range(10_000, 100_000)):
        await db.step(put, numbers)
        await quick(f"search {numbers.stop:,} memories", chat.memory.search)
        await quick("  through lookup", lambda query: use(Lookup(db, chat.project.root), query))
        await best("  list the newest 500", lambda: chat.memory.list(500))
        await best("  add one", lambda: chat.memory.add("Deploy with make ship."))


async def many_chats(chat: Chat, db: Database, messages: list[Message]) -> None:
    async def launch() -> None:
        await (await Chat.open(chat.project.root)).close()

    source, count = cycle(messages), 0
    recall = Recall(db, lambda: 1)
    for total in (20, 2_000):
        for _ in range(count, total):
            await store_chat(db, chat.project.root, source, 50)
        await long_job(f"index {(count := total):,} chats of 50 messages", db, chat.chats.index())
        await best("  open and close a new chat", launch)
        await best("  list for the picker", chat.chats.list)
        await best("  find nothing to index", chat.chats.index)
        await best("  the composer's history", chat.chats.sent)
        await quick("  search them all", chat.chats.search)
        await quick("  recall in one", lambda query: use(recall, query))
    await long_job("  delete one", db, chat.chats.delete(1_000))


async def long_chat(chat: Chat, db: Database, messages: list[Message]) -> None:
    id = await store_chat(db, chat.project.root, cycle(messages), 50_000)
    recall = Recall(db, lambda: id)
    await long_job("first recall in 50,000 messages", db, use(recall, "error"))
    await quick("  later ones", lambda query: use(recall, query))
    await best("  preview", lambda: chat.chats.preview(id))
    await long_job("  export as Markdown", db, chat.chats.export(id))
    await long_job("  fork", db, chat.chats.fork(id))
    await long_job("  delete", db, chat.chats.delete(id))


PARTS = {"library": library, "memory": memories, "chats": many_chats, "long": long_chat}


async def main(folder: Path, parts: list[str]) -> None:
    messages = recorded(folder)
    if not messages or not set(parts) <= PARTS.keys():
        sys.exit(__doc__)
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as project:
            os.environ.update(TALOS_HOME=home, TALOS_OFFLINE="1")
            async with await Chat.open(Path(project)) as chat:
                db = chat.chats._db
                await PARTS[part](chat, db, messages)
                report("  size of the store", f"{db.path.stat().st_size / 1e6:.0f} MB")
                closing = time.perf_counter()
            report("  close", f"{time.perf_counter() - closing:.1f} s")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--append", path]:
            asyncio.run(append_for_parent(Path(path)))
        case [folder, *parts]:
            asyncio.run(main(Path(folder), parts))
        case _:
            sys.exit(__doc__)
