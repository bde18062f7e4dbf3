"""Runs a long chat under faults, kills it at random moments, and checks that nothing was lost. Linux only.

python -m bench.soak [--seed 1] [--turns 1000] [--kills 200]

The seed fixes what the user does and which faults the server picks; where a kill lands also depends on the machine.
A killed process says nothing about memory, so as many turns then run in one process, which must not grow.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from bench.soak_agent import digest
from talos import Chat
from talos.core.messages import Message
from talos.store import log, originals
from talos.workspace.sandbox import available
from tests.fake import FakeServer, Received, Scripted

WINDOW = 24_000
MARK = re.compile(r"mark\d+[a-z]")
"""In every message, call and result, to tell each from all others."""
EXPECTED = re.compile(r"^The server |Scripted refusal|was cancelled|nothing to gain|compact first|restored version")
"""What talos may have to say: that the server failed too often in a row, or what came of the user's own action."""
LONG_FILE = "a line that no edit names\n" * 20_000
GROWTH = {"resident kB": 1.1, "Python blocks": 1.1, "open files": 1.5}
"""The last third of a run against its second, when all caches are full."""
SETTINGS = """
model = "compat/fake"
permission = "{permission}"
[providers.compat]
base_url = "{url}"
window = {window}
start_timeout = 1
stall_timeout = 0.5
"""


class Model:
    """Answers at random, and fails one request in twelve."""

    def __init__(self, seed: int, counts: Counter[str]) -> None:
        self._chance = random.Random(seed)
        self._numbers = itertools.count(1)
        self._counts = counts

    def __call__(self, request: Received) -> Scripted:
        chance, never = self._chance, threading.Event()
        reply = Scripted(f"Reply {self._mark('a')}. " + "Some more words. " * chance.randrange(2, 40))
        if request.purpose == "summary":
            reply.text = "The work so far, in short."
        elif chance.random() < 0.5:
            reply.calls = [self._call() for _ in range(chance.randint(1, 3))]
        faults: dict[str, dict[str, Any]] = {
            "dropped connections": {"fault": "drop"},
            "streams ended early": {"fault": "end"},
            "errors in a stream": {"fault": "error"},
            "errors to retry": {"status": chance.choice([429, 500, 503]), "headers": {"Retry-After": "0"}},
            "errors for good": {"status": 400, "text": "Scripted refusal."},
            "stalls before a reply": {"hold": never},
            "stalls in a reply": {"pause": never},
        }
        if chance.random() < 1 / 12:
            self._counts[name := chance.choice(list(faults))] += 1
            vars(reply).update(faults[name])
        return reply

    def _mark(self, kind: str) -> str:
        return f"mark{next(self._numbers)}{kind}"

    def _call(self) -> tuple[str, dict[str, Any]]:
        mark = self._mark("c")
        return self._chance.choice(
            [
                ("read", {"path": "long.txt", "offset": self._chance.randrange(1, 20_000), "limit": 60}),
                ("search", {"pattern": mark}),
                ("recall", {"query": "task"}),
                ("write", {"path": f"made/{mark}.txt", "content": f"{mark}\n" * 50 + "end\n"}),
                ("edit", {"path": "long.txt", "old": "end\n", "new": f"{mark}\nend\n"}),
                ("shell", {"command": f"echo {mark} >> ran.txt; seq {self._chance.choice([10, 5_000])}"}),
                ("shell", {"command": f"setsid sleep 600 & sleep 600 & echo {mark} >> ran.txt; sleep 0.05"}),
            ]
        )


class Soak:
    """One chat in a scratch folder. `faults` holds a sentence for each check that failed."""

    def __init__(self, scratch: Path, server: FakeServer, seed: int) -> None:
        self.counts: Counter[str] = Counter()
        self.faults: list[str] = []
        self.footprints: list[dict[str, int]] = []
        self.project, self.home = scratch.resolve() / "project", scratch.resolve() / "home"
        self.environment = {"TALOS_HOME": str(self.home), "TALOS_OFFLINE": "1", "TMPDIR": str(scratch)}
        self._server, self._seed = server, seed
        self._shown: set[tuple[int, str]] = set()
        self._sent: set[str] = set()
        self._facts: list[list[str]] = [[]]
        """What the facts may be: as last confirmed, or as a change under way would leave them."""
        self._turn = 0
        server.respond = Model(seed, self.counts)
        self.project.mkdir()
        self.home.mkdir()
        (self.project / "long.txt").write_text(f"{LONG_FILE}end\n")

    def run(self, turns: int, kills: int) -> None:
        chance = random.Random(self._seed)
        targets = sorted(chance.sample(range(1, turns), kills))
        while self._turn < turns:
            # Commands run in the sandbox in some lives, and outside it in others.
            permission = chance.choice(["workspace", "full"]) if available() else "full"
            settings = SETTINGS.format(permission=permission, url=self._server.url, window=WINDOW)
            (self.home / "config.toml").write_text(settings)
            self._live(turns, targets.pop(0) if targets else None, chance)
            self._check_requests()
            self._check_children()
            self.check_files()
        self.check_log()

    def _live(self, turns: int, target: int | None, chance: random.Random) -> None:
        """One process, which is killed in turn `target`, or now and then already as it opens the chat."""
        command = [sys.executable, "-m", "bench.soak_agent", *map(str, (self._seed, self._turn + 1, turns))]
        own = {name: value for name, value in os.environ.items() if not name.startswith("TALOS_")}
        environment = own | self.environment | {"PYTHONPATH": str(Path(__file__).parent.parent)}
        with (
            tempfile.TemporaryFile("w+") as errors,
            subprocess.Popen(
                command, cwd=self.project, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True
            ) as agent,
        ):
            assert agent.stdout
            early, countdown = chance.random() < 0.05, chance.randrange(12)
            killer = threading.Timer(chance.random() * 0.02, agent.kill)
            for line in agent.stdout:
                self._hear(*json.loads(line))
                if target and (early or self._turn >= target) and (countdown := countdown - 1) < 0:
                    killer.start()
                    target = None
            agent.wait()
            self.counts["kills"] += agent.returncode == -9
            errors.seek(0)
            if (complaint := errors.read()) or agent.returncode not in (0, -9):
                self.faults.append(f"In turn {self._turn} talos ended with {agent.returncode}: {complaint[-2000:]}")
                self._turn += 1

    def _hear(self, kind: str, value: Any) -> None:
        self.counts[kind] += 1
        match kind:
            case "turn":
                self._turn = value
                self._check_requests()
            case "shown":
                self._shown.add(tuple(value))
            case "accepted":
                self._sent.add(value)
            case "facts wanted":
                self._facts.append(value)
            case "facts":
                if value not in self._facts:
                    self.faults.append(f"In turn {self._turn} the facts were {value}, and not one of {self._facts}.")
                self._facts = [value]
            case "footprint":
                self.footprints.append(value)
            case "failed" | "remark" if not EXPECTED.search(value):
                self.faults.append(f"Turn {self._turn}: {value}")

    def _check_requests(self) -> None:
        """They are taken off the server, which would otherwise hold them all."""
        while self._server.requests:
            request = self._server.requests.pop(0)
            self.counts["requests"] += 1
            if request.purpose == "chat":
                self._sent.update(MARK.findall(request.text))
        while self._server.refusals:
            self.faults.append(f"In turn {self._turn} a request was refused: {self._server.refusals.pop()}")

    def _check_children(self) -> None:
        deadline = time.monotonic() + 20
        while (left := self._children()) and time.monotonic() < deadline:
            time.sleep(0.02)
        for pid, command in left.items():
            self.faults.append(f"After turn {self._turn} a process remained: {command}")
            os.kill(pid, 9)

    def _children(self) -> dict[int, str]:
        """All that inherited this run's TALOS_HOME."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"TALOS_HOME={self.home}\0".encode() in (process / "environ").read_bytes():
                    found[int(process.name)] = (process / "cmdline").read_text().replace("\0", " ")[-200:]
        return found

    def check_files(self) -> None:
        long = (self.project / "long.txt").read_text()
        whole = {"long.txt": bool(re.fullmatch(rf"({MARK.pattern}\n)*end\n", long.removeprefix(LONG_FILE)))}
        for path in self.project.glob("made/mark*"):
            whole[path.name] = path.read_text() == f"{path.stem}\n" * 50 + "end\n"
        self.faults += [f"After turn {self._turn} {name} was half-written." for name in whole if not whole[name]]
        ran = "".join(path.read_text() for path in self.project.glob("ran.txt"))
        self.faults += [f"Call {mark} ran twice." for mark, n in Counter(MARK.findall(long + ran)).items() if n > 1]

    def check_log(self) -> None:
        with closing(sqlite3.connect(self.home / "talos.db")) as connection:
            if (verdict := connection.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
                self.faults.append(f"The store is damaged: {verdict}")
            chat = log.latest_chat(connection, self.project) or 0
            entries = log.since(connection, chat, 0)
            messages = [each for each in entries if isinstance(each.payload, Message)]
            stored = set(MARK.findall(" ".join(originals.text(connection, chat, each) for each in messages)))
        self.counts["entries"] = len(entries)
        lost = self._shown - {(entry.id, digest(entry)) for entry in entries}
        self.faults += [f"Entry {id} was shown, and is lost or changed." for id, _ in sorted(lost)]
        self.faults += [f"{mark} was sent, and is lost." for mark in sorted(self._sent - stored)]

    async def check_undo(self) -> None:
        """Going back to the first message must leave the project as it began, with no litter of a kill in it."""
        async with await Chat.open(self.project, resume="latest") as chat:
            said = (e for e in await chat.history(limit=None) if isinstance(e.payload, Message))
            await chat.undo.rewind(next(said).id, conflicts="overwrite")
        files = {str(p.relative_to(self.project)): p.read_text() for p in self.project.rglob("*") if p.is_file()}
        left = sorted(name for name, text in files.items() if (name, text) != ("long.txt", f"{LONG_FILE}end\n"))
        self.faults += [f"An undo of everything left {name}." for name in left]

    def check_growth(self) -> None:
        third = len(self.footprints) // 3
        for name, allowed in GROWTH.items() if third else ():
            values = [footprint[name] for footprint in self.footprints]
            print(f"  {name}, every 50 turns: {values}")
            if min(values[-third:]) > allowed * min(values[third:-third]):
                self.faults.append(f"It grew in {name}.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in (("seed", 1), ("turns", 1_000), ("kills", 200)):
        parser.add_argument(f"--{name}", type=int, default=default)
    args, faults = parser.parse_args(), 0
    for kills in dict.fromkeys((args.kills, 0)):
        with tempfile.TemporaryDirectory() as scratch, FakeServer(WINDOW) as server:
            soak = Soak(Path(scratch), server, args.seed)
            soak.run(args.turns, kills)
            os.environ["TALOS_HOME"] = str(soak.home)
            asyncio.run(soak.check_undo())
            print(f"Seed {args.seed}, {args.turns:,} turns, {kills} kills: {dict(sorted(soak.counts.items()))}")
            if not kills:
                soak.check_growth()
            print(*dict.fromkeys(soak.faults or ["No faults."]), sep="\n", flush=True)
            faults += len(soak.faults)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
