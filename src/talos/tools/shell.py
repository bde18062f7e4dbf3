"""The `shell` tool: a command to its end, or as a job in the background."""

import asyncio
import re
import shlex
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from talos.core.errors import ToolError
from talos.core.messages import Frozen, Trace
from talos.core.tools import Action, Grant, Harmless, Output, Runs
from talos.documents.display import safe
from talos.tools.arguments import parse, spec
from talos.tools.capture import MAX_KEPT, MAX_SHOWN, Capture
from talos.tools.hints import sandbox_hint
from talos.workspace.processes import Process, Processes, happens

TIMEOUT = 120
MAX_TIMEOUT = 3600
MAX_COMMAND = 100_000
MAX_JOBS = 8
JOB_KEPT = 2_000_000
JOB_START_SECONDS = 1

_SPEC_TEXT = (
    "Run a bash command. timeout: seconds (120). unsandboxed: ask to use the network, write to .git or outside the "
    'project. background: start a job; later give job and command "read" or "stop".'
)


class Arguments(Frozen, frozen=True):
    command: str | list[str] = ""
    timeout: float = 0
    unsandboxed: bool = False
    background: bool = False
    job: int = 0


class _Job(NamedTuple):
    command: str
    process: Process
    capture: Capture
    sandboxed: bool
    latest: bytearray
    stopped_by_user: bool = False


class JobState(NamedTuple):
    """A background job, as the user sees it."""

    number: int
    command: str
    state: str
    latest: bytes

    @property
    def output(self) -> str:
        """Its last lines, whether or not the model has read them."""
        return safe(self.latest.decode(errors="replace"))

    @property
    def running(self) -> bool:
        return self.state == "running"


class Shell:
    spec = spec("shell", _SPEC_TEXT, Arguments)
    spec = replace(spec, parameters=spec.parameters | {"required": ["command"]})

    def __init__(self, cwd: Path, environment: Callable[[], Mapping[str, str]]) -> None:
        self._cwd = cwd
        self._environment = environment
        self._processes = Processes()
        self._jobs: list[_Job] = []
        self._watchers: list[asyncio.Task[None]] = []
        self.on_jobs: Callable[[], None] = lambda: None
        """Called when a job has started or ended."""

    @property
    def jobs(self) -> list[JobState]:
        return [JobState(n, job.command, _state(job), bytes(job.latest)) for n, job in enumerate(self._jobs, 1)]

    async def stop_for_user(self, number: int) -> None:
        if not 0 < number <= len(self._jobs) or (job := self._jobs[number - 1]).process.code is not None:
            raise ToolError(f"Job {number} is not running.")
        self._jobs[number - 1] = job._replace(stopped_by_user=True)
        await job.process.stop()

    async def prepare(self, arguments: str) -> Action:
        given = parse(arguments, Arguments)
        command = (given.command if isinstance(given.command, str) else shlex.join(given.command)).strip()
        timeout = min(given.timeout, MAX_TIMEOUT) if given.timeout > 0 else 0
        # Some models fill in every argument. With no job to mean, a real command is to be run.
        if given.job and not given.background and (self._jobs or command in ("", "read", "stop")):
            stop = command in ("stop", "kill")
            if not 0 < given.job <= len(self._jobs) or not (stop or command in ("", "read")):
                jobs = "".join(f"\n{n}: {job.command} ({_state(job)})" for n, job in enumerate(self._jobs, 1))
                raise ToolError(
                    f'With job, command is "read" or "stop". To run a command, omit job. Jobs:{jobs or " none"}'
                )
            return Action(Harmless(), f"job {given.job}", partial(self._visit, given.job, stop, timeout))
        if not command or len(command) > MAX_COMMAND:
            raise ToolError(f"`command` must have 1 to {MAX_COMMAND:,} characters. Put a longer script in a file.")
        run = partial(self._start_job, command) if given.background else partial(self.run, command, timeout or TIMEOUT)
        return Action(Runs(command, given.unsandboxed), command, run)

    async def run(self, command: str, timeout: float, grant: Grant) -> Output:
        """When cancelled, it ends the command and returns the output so far."""
        began = time.monotonic()
        job = await self._start(command, grant, MAX_KEPT)
        try:
            ending = "" if await happens(job.process.exited, timeout) else "timed out"
        except asyncio.CancelledError:
            ending = "interrupted"
        seconds = time.monotonic() - began
        await job.process.stop()
        job.capture.hush()
        text, code = await job.capture.take(), job.process.code
        notes = [f"exit {code}"] * bool(code)
        if ending == "timed out":
            notes = [f"Timed out after {timeout:g} s. Give a longer timeout, or set background=true."]
        elif ending:
            notes = ["The user interrupted it."]
        elif (job.process.left_children and not job.sandboxed) or re.search(r"(?m)[^&|]&[ \t]*$", command):
            notes.append("What it left running was stopped. To keep a process, set background=true.")
        # `2>&1 | tail` hides the exit code, and a download without a network may retry until the timeout.
        if job.sandboxed and ending != "interrupted" and (code or "2>&1 |" in command):
            notes.append(sandbox_hint(command, text))
        outcome = ending or f"exit {code}, {seconds:.1f}s"
        return Output(
            _noted(text, notes or ["no output"] * (not text)), Trace("command", command, outcome), bool(code or ending)
        )

    async def close(self) -> None:
        await self._processes.close()
        await asyncio.gather(*(job.process.stop() for job in self._jobs), *self._watchers)

    async def _start(self, command: str, grant: Grant, limit: int) -> _Job:
        capture, latest = Capture(grant.progress, limit), bytearray()

        def receive(data: bytes) -> None:
            capture.add(data)
            latest[:] = (latest + data[-MAX_SHOWN:])[-MAX_SHOWN:]

        process = await self._processes.start(command, grant.sandbox, self._cwd, self._environment(), receive)
        return _Job(command, process, capture, bool(grant.sandbox), latest)

    async def _start_job(self, command: str, grant: Grant) -> Output:
        running = [str(number) for number, job in enumerate(self._jobs, 1) if job.process.code is None]
        if len(running) >= MAX_JOBS:
            raise ToolError(f"{MAX_JOBS} jobs are running ({', '.join(running)}). Stop one first.")
        # Without `wait`, a command that ends in & would end the job at once.
        job = await self._start(f"{command}\nwait" if command.endswith("&") else command, grant, JOB_KEPT)
        self._jobs.append(job._replace(command=command))
        self._watchers.append(asyncio.create_task(self._watch(job)))
        output = await self._visit(len(self._jobs), False, JOB_START_SECONDS, grant)
        if job.sandboxed and job.process.code is None:
            alone = "It has a network of its own. If anything must reach it, run both with unsandboxed=true."
            return replace(output, text=_noted(output.text, [alone]))
        return output

    async def _watch(self, job: _Job) -> None:
        self.on_jobs()
        await job.process.exited.wait()
        self.on_jobs()

    async def _visit(self, number: int, stop: bool, seconds: float, grant: Grant) -> Output:
        """The job's new output, after waiting up to that long for it to end."""
        job = self._jobs[number - 1]
        job.capture.show = grant.progress
        try:
            if stop or await happens(job.process.exited, seconds):
                await job.process.stop()
        finally:
            job.capture.hush()
        text = await job.capture.take()
        state = f"job {number} {'stopped' if stop else _state(self._jobs[number - 1])}"
        failed = bool(job.process.code) and not stop
        notes = [state, sandbox_hint(job.command, text) if failed and job.sandboxed else ""]
        return Output(_noted(text, notes), Trace("command", job.command, state), failed)


def _state(job: _Job) -> str:
    if job.process.code is None:
        return "running"
    return "stopped by the user" if job.stopped_by_user else f"exit {job.process.code}"


def _noted(text: str, notes: list[str]) -> str:
    lines = "\n".join(f"[{note}]" for note in notes if note)
    return text + ("\n" * bool(lines and text and not text.endswith("\n")) + lines)
