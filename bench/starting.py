"""Times the start, and each subcommand, in a small project, a large one and beside many chats.

python -m bench.starting [--files 100000] [--chats 2000]
"""

import argparse
import sqlite3
import statistics
import subprocess
import time
from contextlib import closing
from pathlib import Path

from bench.peers import mock, ptytimer, recipes
from bench.peers.compare import launch, send, settle
from bench.transcript import answered, scratch
from bench.workspace import make_repository, seconds
from talos.core.messages import says
from talos.store import log

RUNS = 5
COMMANDS = (
    "--version",
    "-p zzping",
    "context",
    "facts list",
    "versions list",
    "chats list",
    "chats search importer",
    "memory search importer",
    "library search importer",
    "usage",
    "config",
)


def add_chats(peer: recipes.Recipe, chats: int) -> None:
    with closing(sqlite3.connect(next(Path(peer["env"]["TALOS_HOME"]).rglob("*.db")), isolation_level=None)) as db:
        db.execute("PRAGMA synchronous = OFF")
        rewrite = log.last_rewrite(db, 1, log.head(db, 1))
        assert rewrite
        for number in range(chats):
            exchange = [says("user", f"Fix importer {number}."), says("assistant", f"Row {number} is read now. " * 40)]
            log.append(db, log.create_chat(db, peer["repo"]), [rewrite, *exchange * 10], 0)


def on_screen(peer: recipes.Recipe, server: mock.Server) -> dict[str, float]:
    term, started = launch(peer)
    with closing(term):
        first = send(term, server, "ping")[1]["start"] - term.start
        settle(term)
        figures = {"launch to typing": started["echo_s"], "launch to first request": first}
        figures["first @ completion"] = answered(term, "@f12", "m0/f12.py")
        figures["next @ completion"] = answered(term, "\x15@f247", "m4/f247.py")
        term.send("\x15/chats")
        term.wait(0.4)
        figures["chat picker"] = answered(term, "\r", "in this project")
        term.wait(1.5)  # killed sooner, talos would offer the draft again at the next launch
        return figures


def measure(server: mock.Server, files: int, chats: int) -> dict[str, float]:
    with scratch(server) as peer:

        def run(command: str) -> None:
            words = [*peer["tui"], *command.split()]
            subprocess.run(words, cwd=peer["repo"], env=peer["env"], input=b"", capture_output=True, check=True)

        make_repository(peer["repo"], files)
        time.sleep(1)  # git reads again each file that is as new as its index
        subprocess.run(["git", "update-index", "--really-refresh"], cwd=peer["repo"], check=True)
        run("-p zzping")
        add_chats(peer, chats)
        runs = [on_screen(peer, server) for _ in range(RUNS)]
        figures = {name: statistics.median(each[name] for each in runs) for name in runs[0]}
        return figures | {f"talos {command}": seconds(lambda command=command: run(command)) for command in COMMANDS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--chats", type=int, default=2_000)
    args = parser.parse_args()
    ptytimer.adopt_orphans()
    server = mock.Server()
    cases = [measure(server, *case) for case in ((250, 0), (args.files, 0), (250, args.chats))]
    print(f"| ms | 250 files | {args.files:,} files | {args.chats:,} chats |\n|---|--:|--:|--:|")
    for name in cases[0]:
        print(f"| {name} | {' | '.join(f'{case[name] * 1000:,.0f}' for case in cases)} |")


if __name__ == "__main__":
    main()
