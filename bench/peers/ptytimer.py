"""Run a program on a 120x40 pty, answer its terminal queries, and account for its process tree."""

import codecs
import ctypes
import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import time
from collections.abc import Callable
from pathlib import Path

ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_^].*?(\x07|\x1b\\|$)|[()].|.)", re.S)
QUERIES = {
    r"\x1b\[6n": "\x1b[1;1R",
    r"\x1b\[0?c": "\x1b[?62;22c",
    r"\x1b\[>0?c": "\x1b[>1;10;0c",
    r"\x1b\[5n": "\x1b[0n",
    r"\x1b\]10;\?": "\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
    r"\x1b\]11;\?": "\x1b]11;rgb:0000/0000/0000\x1b\\",
}


def adopt_orphans() -> None:
    """Become a subreaper, so that daemons a peer starts stay our descendants and are counted."""
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)


def descendants(pid: str | None = None) -> list[int]:
    found = []
    for file in Path(f"/proc/{pid or os.getpid()}/task").glob("*/children"):
        for child in read(file).split():
            found += [int(child), *descendants(child)]
    return found


def read(path: Path | str) -> str:
    try:
        return Path(path).read_text()
    except OSError:
        return ""


def cpu() -> float:
    """CPU seconds of all descendants, with the children they have waited for."""
    stats = (read(f"/proc/{pid}/stat").rpartition(")")[2].split() for pid in descendants())
    return sum(int(ticks) for stat in stats for ticks in stat[11:15]) / os.sysconf("SC_CLK_TCK")


def memory(field: str) -> float:
    """MB of 'Rss' or 'Pss' over all descendants."""
    text = "".join(read(f"/proc/{pid}/smaps_rollup") for pid in descendants())
    return sum(map(int, re.findall(rf"^{field}:\s+(\d+)", text, re.M))) / 1024


def end_children() -> None:
    """End our own descendants, by id."""
    while pids := descendants():
        for pid in pids:
            try:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
            except (ProcessLookupError, ChildProcessError):
                pass


class Terminal:
    def __init__(self, command: list[str], cwd: Path, env: dict[str, str]) -> None:
        self.fd, slave = os.openpty()
        self.resize(120, 40)
        self.raw, self.bytes, self.decode = "", 0, codecs.getincrementaldecoder("utf-8")("replace").decode
        self.start = time.time()
        self.process = subprocess.Popen(
            ["setsid", "-c", *command], stdin=slave, stdout=slave, stderr=slave, cwd=cwd, env=env
        )
        os.close(slave)

    def resize(self, columns: int, rows: int) -> None:
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def send(self, text: str) -> None:
        os.write(self.fd, text.encode())

    def echo_off(self) -> bool:
        return not termios.tcgetattr(self.fd)[3] & termios.ECHO

    def text(self) -> str:
        return ESCAPES.sub("", self.raw)

    def until(self, condition: Callable[[], object], seconds: float) -> float | None:
        """Drain output until the condition holds; returns the time it did, or None."""
        deadline = time.time() + seconds
        while not condition():
            if time.time() > deadline:
                return None
            if select.select([self.fd], [], [], 0.005)[0]:
                data = os.read(self.fd, 1 << 16)
                new = self.decode(data)
                self.raw, self.bytes = self.raw[-200_000:] + new, self.bytes + len(data)
                asked = [(m.start(), reply) for query, reply in QUERIES.items() for m in re.finditer(query, new)]
                for _, reply in sorted(asked):
                    self.send(reply)
        return time.time()

    def wait(self, seconds: float) -> None:
        self.until(lambda: False, seconds)

    def close(self) -> None:
        end_children()
        os.close(self.fd)
