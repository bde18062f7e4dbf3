"""Times the screen at scale:  python -m bench.transcript [--chats FOLDER] [chats] [streams] [output]

It drives the installed `talos` in a pseudo-terminal, against a mock model on loopback. Linux only.
FOLDER holds recorded chats (*.jsonl.gz), from which the long chats are built.
"""

import argparse
import gzip
import json
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count, cycle, islice
from pathlib import Path

from msgspec.structs import replace

from bench.peers import mock, ptytimer, recipes
from bench.peers.compare import launch, send, settle
from bench.peers.ptytimer import Terminal, cpu, memory
from talos.core.entries import Payload, Version
from talos.core.messages import Message, Text, ToolCall, ToolResult, Trace, says
from talos.store import log

PAGE_UP, BOTTOM, TOP, FIND = "\x1b[5~", "\x1b[1;5F", "\x1b[1;5H", "\x06"
LAST_WORD = "Finis"
EXCHANGES = 20
"""The context that every long chat ends with."""
CODE = "def step_{0}(rows):\n    total = sum(row.size for row in rows)  # {0}\n    return f'{{total}} of {0}'\n\n"
STREAMS: dict[str, Callable[[int], str]] = {
    "fence": lambda lines: "```python\n" + "".join(map(CODE.format, range(lines // 4))) + "```\n",
    "table": lambda rows: (
        "| n | name | what |\n|--:|---|---|\n"
        + "".join(f"| {n} | `name_{n}` | does **one** thing, and does it {n} times |\n" for n in range(rows))
    ),
    "line": lambda kilobytes: "word and *another* " * (kilobytes * 1000 // 19),
}
SIZES = {"fence": (250, 1000), "table": (50, 200), "line": (10, 40)}

Figures = dict[str, float]
_letters = map(chr, count(0x4E00))


@contextmanager
def scratch(server: mock.Server) -> Iterator[recipes.Recipe]:
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "shop")
        repo.mkdir()
        peer = recipes.talos(repo)
        peer["env"] |= recipes.TERMINAL | {"HOME": folder, "TALOS_HOME": f"{folder}/talos", "PATH": "/usr/bin:/bin"}
        peer["env"] |= {"TALOS_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1", "TALOS_PERMISSION": "full"}
        yield peer | {"repo": repo}


def echo(term: Terminal) -> float:
    """Milliseconds from a key to its letter on the screen."""
    letter, pressed = next(_letters), time.time()
    term.send(letter)
    shown = expect(term, lambda: letter in term.raw)
    term.send("\x7f")
    term.wait(0.1)
    return (shown - pressed) * 1000


def expect(term: Terminal, condition: Callable[[], object]) -> float:
    return term.until(condition, 120) or sys.exit(f"Waited in vain. The screen ends with: {term.text()[-600:]}")


def repaint(term: Terminal, act: Callable[[], None]) -> float:
    """Milliseconds from an act to a screenful of output."""
    before, start = term.bytes, time.time()
    act()
    shown = expect(term, lambda: term.bytes > before + 2000)
    term.wait(0.15)
    return (shown - start) * 1000


def answered(term: Terminal, keys: str, text: str) -> float:
    term.raw, start = "", time.time()
    term.send(keys)
    return expect(term, lambda: text in term.raw) - start


def while_typing(term: Terminal, message: str, ending: str) -> Figures:
    """Send a message, and type until its last words are on the screen."""
    settle(term)
    term.send(message)
    term.wait(0.4)
    before, echoes = cpu(), []
    term.raw = ""
    term.send("\r")
    term.wait(0.2)
    deadline = time.time() + 300
    while not echoes or ending not in term.raw:
        if time.time() > deadline:
            sys.exit(f"{message} did not end.")
        echoes.append(echo(term))
    echoes.sort()
    times = {"echo ms": statistics.median(echoes), "95% ms": echoes[len(echoes) * 95 // 100], "worst ms": echoes[-1]}
    return {"CPU s": settle(term) - before, "keys": len(echoes), **times, "memory MB": memory("Rss")}


def streams(server: mock.Server, _: Path) -> Iterator[tuple[str, Figures]]:
    for name, sizes in SIZES.items():
        for size in sizes:
            server.streams[name] = f"{STREAMS[name](size)}\n\n{LAST_WORD} "
            with scratch(server) as peer, closing(launch(peer)[0]) as term:
                send(term, server, "ping")
                yield f"{name} {size:,}", while_typing(term, f"zz{name}", LAST_WORD)


def output(server: mock.Server, _: Path) -> Iterator[tuple[str, Figures]]:
    """The command's own CPU time is counted too."""
    for megabytes in (25, 100):
        server.calls["run"] = "shell", {"command": f"yes 'a line of a long build log' | head -c {megabytes}000000"}
        with scratch(server) as peer, closing(launch(peer)[0]) as term:
            send(term, server, "ping")
            yield f"output {megabytes} MB", while_typing(term, "zzrun", "Answer to tool_result")


def recorded(folder: Path) -> Iterator[Message]:
    for path in sorted(folder.glob("*.jsonl.gz")):
        calls: dict[str, ToolCall] = {}
        for record in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
            if record["role"] == "tool":
                call, text = calls[record["tool_call_id"]], record["text"]
                trace = Trace("other", call.arguments[:200], f"{len(text.splitlines())} lines")
                yield Message("tool", (ToolResult(call.id, call.name, text, trace=trace),))
            else:
                made = record.get("tool_calls", ())
                calls = {each["id"]: ToolCall(each["id"], each["name"], json.dumps(each["arguments"])) for each in made}
                yield Message(record["role"], (Text(record["text"]), *calls.values()))


def build(peer: recipes.Recipe, history: list[Message]) -> None:
    """A chat whose history is all compacted away, so that only its length differs from the others'."""
    subprocess.run(
        [*peer["headless"], "FIRSTWORDS"], cwd=peer["repo"], env=peer["env"], check=True, capture_output=True
    )
    with closing(sqlite3.connect(next(Path(peer["env"]["TALOS_HOME"]).rglob("*.db")), isolation_level=None)) as db:
        head = log.head(db, 1)
        rewrite = log.last_rewrite(db, 1, head)
        assert rewrite
        payloads: list[Payload] = [*history, Version(1, head + len(history), "The work so far.", "summary")]
        payloads.append(replace(rewrite, cause="compaction", version=1))
        for number in range(EXCHANGES):
            payloads += (
                says("user", f"Question {number}"),
                says("assistant", mock.SECTION.format(number) * 3 + mock.END),
            )
        log.append(db, 1, payloads, head)


def chats(server: mock.Server, folder: Path) -> Iterator[tuple[str, Figures]]:
    messages = list(recorded(folder)) or sys.exit(
        f"There are no recorded chats in {folder}. Name a folder with --chats."
    )
    for size in (0, 5000, 50_000):
        with scratch(server) as peer:
            build(peer, list(islice(cycle(messages), size)))
            yield f"chat of {size:,}", browse(server, peer | {"tui": [*peer["tui"], "-c"]})


def browse(server: mock.Server, peer: recipes.Recipe) -> Figures:
    term, launched = launch(peer)
    with closing(term):
        figures = {"typing s": launched["echo_s"], "shown s": expect(term, lambda: mock.END in term.raw) - term.start}
        figures |= {"start CPU s": settle(term), "memory MB": memory("Rss")}
        figures["echo ms"] = statistics.median(echo(term) for _ in range(20))
        figures["page ms"] = statistics.median(repaint(term, lambda: term.send(PAGE_UP)) for _ in range(20))
        widths = cycle((140, 120))
        figures["resize ms"] = statistics.median(
            repaint(term, lambda: term.resize(next(widths), 40)) for _ in range(10)
        )
        term.send(BOTTOM)
        sent = [send(term, server, "ping") for _ in range(5)]
        figures["request ms"] = statistics.median((request["start"] - pressed) * 1000 for pressed, request in sent)
        figures["to top s"] = answered(term, TOP, "FIRSTWORDS")
        answered(term, FIND, "Esc close")
        figures["search s"] = answered(term, "zqxjzq", "no match")
        return figures | {"then MB": memory("Rss")}


def main() -> None:
    parts = {part.__name__: part for part in (chats, streams, output)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--chats", type=Path, default=Path("../shared/replay"), metavar="FOLDER")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    ptytimer.adopt_orphans()
    server = mock.Server()
    for part in arguments.parts or parts:
        for number, (name, figures) in enumerate(parts[part](server, arguments.chats)):
            if not number:
                print(f"\n| {part} | {' | '.join(figures)} |\n{'|---' * (len(figures) + 1)}|")
            cells = (f"{value:.0f}" if value >= 10 else f"{value:.2f}" for value in figures.values())
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
