"""Running commands so that none can hang on a terminal, and none outlives talos."""

import asyncio
import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from talos.core.errors import ToolError

GRACE_SECONDS = 0.5

UNATTENDED = {
    **dict.fromkeys(("PAGER", "GIT_PAGER", "MANPAGER", "GH_PAGER", "SYSTEMD_PAGER"), "cat"),
    **dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"), "true"),
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "DEBIAN_FRONTEND": "noninteractive",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",
    "CDPATH": "",
}

# Its input is a pipe from talos, which closes however talos ends. Each line names the process groups alive. The
# mark in the environment finds daemons that left their group, where there is a /proc.
_REAPER = """
while read -r line; do groups=$line; done
for group in $groups; do kill -KILL "-$group"; done
for file in $(grep -lsxz "TALOS_RUN=$1" /proc/[0-9]*/environ); do pid=${file#/proc/}; kill -KILL "${pid%/*}"; done
"""


class Process(asyncio.SubprocessProtocol):
    """A command with no terminal and no input, in a process group of its own."""

    def __init__(self, receive: Callable[[bytes], None]) -> None:
        self.code: int | None = None
        """As a shell gives it, once the command has ended."""
        self.left_children = False
        self.exited = asyncio.Event()
        self._drained = asyncio.Event()
        self._receive = receive

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport
        self.pid = transport.get_pid()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        self._receive(data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._drained.set()

    def process_exited(self) -> None:
        code = self._transport.get_returncode() or 0
        self.code = code if code >= 0 else 128 - code
        self.left_children = self._signal(signal.SIGKILL)
        self.exited.set()

    async def stop(self) -> None:
        """Ends the whole group if it still runs, gently at first, and reads the last of its output."""
        try:
            if self.code is None:
                self._signal(signal.SIGTERM)
                await happens(self.exited, GRACE_SECONDS)
        finally:
            if self.code is None:
                self._signal(signal.SIGKILL)
        await happens(self.exited, 10 * GRACE_SECONDS)
        # A daemon that left the group may hold the pipe open for ever.
        await happens(self._drained, GRACE_SECONDS)
        self._transport.close()

    def _signal(self, number: int) -> bool:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)
            return True
        return False


class Processes:
    """Starts commands, and a watcher that ends them if talos is killed."""

    def __init__(self) -> None:
        self._mark = os.urandom(8).hex()
        self._reaper: subprocess.Popen[bytes] | None = None
        self._running: dict[Process, asyncio.Task[None]] = {}

    async def start(
        self,
        command: str,
        prefix: Sequence[str],
        cwd: Path,
        environment: Mapping[str, str],
        receive: Callable[[bytes], None],
    ) -> Process:
        """`prefix` is the sandbox, if any. `receive` gets standard output and error as they come."""
        try:
            self._reaper = self._reaper or subprocess.Popen(
                ["/bin/sh", "-c", _REAPER, "talos-reaper", self._mark],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"},
                bufsize=0,
                start_new_session=True,
            )
            _, process = await asyncio.get_running_loop().subprocess_exec(
                lambda: Process(receive),
                *(*prefix, shutil.which("bash") or "/bin/sh", "-c", command.encode()),
                stdin=subprocess.DEVNULL,
                stderr=subprocess.STDOUT,
                cwd=cwd,
                env={**environment, **UNATTENDED, "PWD": str(cwd), "TALOS_RUN": self._mark},
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise ToolError(f"The command could not start: {error}.") from error
        self._running[process] = asyncio.create_task(self._forget(process))
        self._report()
        return process

    async def close(self) -> None:
        await asyncio.gather(*(process.stop() for process in self._running), *self._running.values())
        if self._reaper:
            await asyncio.to_thread(self._reaper.communicate)
            self._reaper = None

    async def _forget(self, process: Process) -> None:
        """The system may give an ended group's number to someone else's."""
        await process.exited.wait()
        del self._running[process]
        self._report()

    def _report(self) -> None:
        assert self._reaper and self._reaper.stdin
        with suppress(BrokenPipeError):
            self._reaper.stdin.write(" ".join(str(each.pid) for each in self._running).encode() + b"\n")


async def happens(event: asyncio.Event, seconds: float) -> bool:
    """Waits for the event, at most that long."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
