"""Times the tools through a real chat: the gap after a read, the map, checkpoints, search and a flood of output.

python -m bench.workspace [--files 100000]
"""

import argparse
import asyncio
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from talos import Chat
from talos.context.preamble.folder_map import folder_map
from talos.core.events import Event, Logged, RequestSent, ToolProgress
from talos.core.messages import Message
from talos.workspace import snapshots
from talos.workspace.files import overview
from talos.workspace.project import find_project
from tests.fake import FakeServer

RUNS = 5


def make_repository(root: Path, files: int) -> None:
    for number in range(files):
        path = root / f"p{number // 2500}/m{number // 50}/f{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"def name_{number}_{line}(x):\n    return x + {line}\n" for line in range(20)))
    identity = "-c user.name=bench -c user.email=bench@example.invalid -c gc.auto=0"
    subprocess.run(f"git init -q && git add -A && git {identity} commit -qm all", shell=True, cwd=root, check=True)


def seconds(work: Callable[[], object], runs: int = RUNS) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(runs))


def show(name: str, took: float, peer: str = "", peer_took: float = 0) -> None:
    print(f"{name:<44}{took * 1000:>9.1f} ms" + (f"  {took / peer_took:.2f} of {peer}" if peer else ""))


async def gap(chat: Chat, server: FakeServer, tool: str, runs: int = RUNS, **arguments: str) -> float:
    """From the logging of the model's call to the next request."""
    marks: list[float] = []

    def mark(event: Event) -> None:
        called = isinstance(event, Logged) and isinstance(event.entry.payload, Message) and event.entry.payload.calls
        if called or (isinstance(event, RequestSent) and len(marks) % 2):
            marks.append(time.perf_counter())

    unsubscribe = chat.subscribe(mark)
    for _ in range(runs):
        server.reply("", calls=[(tool, arguments)])
        await chat.ask("go")
    unsubscribe()
    return statistics.median(end - start for start, end in zip(marks[::2], marks[1::2], strict=True))


async def small(root: Path, server: FakeServer) -> None:
    async with await Chat.open(root, model="compat/fake", base_url=server.url, window=server.window) as chat:
        show("read, to the next request", await gap(chat, server, "read", 21, path="p0/m0/f0.py"))
        show("search", await gap(chat, server, "search", pattern="name_7_7"))
        show("a command that only reads", await gap(chat, server, "shell", command="ls"))
        show("a command that changes a file", await gap(chat, server, "shell", command="date +%N > now"))
        await chat.set_permission("full")
        updates: list[Event] = []
        chat.subscribe(lambda event: updates.append(event) if isinstance(event, ToolProgress) else None)
        for megabytes in (10, 100, 1000):
            updates.clear()
            command = f"yes 'a line of {megabytes} that a test printed' | head -c {megabytes}000000"
            took = await gap(chat, server, "shell", 1, command=command)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
            show(f"{megabytes} MB of output ({len(updates)} updates, peak {peak} MB)", took)


async def large(root: Path, server: FakeServer) -> None:
    def run(*command: str) -> float:
        return seconds(lambda: subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True))

    def change_and_take() -> None:
        (root / "now").write_text(str(time.time()))
        snapshots.take(project)

    project, status = find_project(root), run("git", "status")
    show(
        "the folder map", seconds(lambda: folder_map(overview(project), 2_400)), "git ls-files", run("git", "ls-files")
    )
    show("the first checkpoint", seconds(lambda: snapshots.take(project), 1), "git status", status)
    show("a checkpoint, nothing changed", seconds(lambda: snapshots.take(project)), "git status", status)
    show("a checkpoint, one file changed", seconds(change_and_take), "git status", status)
    async with await Chat.open(root, model="compat/fake", base_url=server.url, window=server.window) as chat:
        for pattern in ("name_7_7", r"def \w+_99_1\(", "(?i)NO SUCH TEXT"):
            peer = ("ripgrep", run("rg", "-n", pattern, ".")) if shutil.which("rg") else ()
            show(f"search {pattern}", await gap(chat, server, "search", pattern=pattern), *peer)
        show("a command that only reads", await gap(chat, server, "shell", command="ls"))
        show("a command that changes a file", await gap(chat, server, "shell", command="date +%N > now"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000, help="in the large repository")
    for files, measure in ((250, small), (parser.parse_args().files, large)):
        with tempfile.TemporaryDirectory() as scratch, FakeServer() as server:
            os.environ |= {"TALOS_HOME": f"{scratch}/home", "TALOS_OFFLINE": "1"}
            print(f"{files:,} files")
            make_repository(Path(scratch, "project"), files)
            asyncio.run(measure(Path(scratch, "project"), server))


if __name__ == "__main__":
    main()
