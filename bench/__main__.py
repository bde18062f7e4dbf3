"""Runs every timing of docs/performance.md in turn:  python -m bench DIR

DIR holds the recorded chats. The peers are installed on the first run. Linux only, and best on a quiet machine.
"""

import subprocess
import sys

match sys.argv[1:]:
    case [chats] if not chats.startswith("-"):
        peers = ["pi", "vibe", "codex"]
        for command in (
            ["sh", "bench/peers/install.sh", *peers],
            [sys.executable, "-m", "bench.peers.compare", "talos", *peers],
            [sys.executable, "-m", "bench.transcript", "--chats", chats],
            [sys.executable, "-m", "bench.starting"],
            [sys.executable, "-m", "bench.workspace"],
            [sys.executable, "bench/knowledge.py", chats],
            [sys.executable, "bench/replay.py", chats],
        ):
            print("\n$", *command, flush=True)
            subprocess.run(command, check=True)
    case _:
        sys.exit(__doc__)
