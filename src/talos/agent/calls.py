"""Running the model's calls, so that each gets exactly one result whatever happens."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from talos.agent.approvals import Approvals, Declined, Denied
from talos.agent.guard import Guard
from talos.agent.recorder import Recorder, describe
from talos.agent.results import result
from talos.agent.toolbox import READING, Toolbox, meant
from talos.core.checkpoints import Change
from talos.core.entries import Notice
from talos.core.errors import TalosError, ToolError
from talos.core.events import Compacted, Event, ToolProgress, ToolStarted
from talos.core.messages import Message, ToolCall, Trace
from talos.core.tools import Action, Grant, Output, Reads, Runs, Writes
from talos.documents.display import one_line, well_formed
from talos.store import chats, originals
from talos.tools.shell import MAX_TIMEOUT
from talos.workspace.masking import mask
from talos.workspace.policy import Verdict
from talos.workspace.secrets import is_secret

if TYPE_CHECKING:
    from talos.agent.extensions import Extensions
    from talos.agent.session import Session

T = TypeVar("T")

MAX_TOGETHER = 8
MAX_SHOWN_FILES = 20
MAX_SHOWN_ARGUMENTS = 80


class _Interrupted(ToolError):
    pass


class _Batch:
    """One reply's calls. A cancel reaches only the steps that can stop without leaving anything half done."""

    def __init__(self) -> None:
        self.declined = False
        self.asking = asyncio.Lock()
        self._cancelled = False
        self._steps: set[asyncio.Task[Any]] = set()

    async def complete(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        while not task.done():
            try:
                await asyncio.wait([task])
            except asyncio.CancelledError:
                for step in () if self._cancelled else self._steps:
                    step.cancel()
                self._cancelled = True
        task.result()
        if self._cancelled:
            raise asyncio.CancelledError

    async def stoppable(self, step: Coroutine[Any, Any, T], otherwise: str) -> T:
        if self._cancelled:
            step.close()
            raise _Interrupted("Not run: the user interrupted.")
        self._steps.add(task := asyncio.create_task(step))
        try:
            return await task
        except asyncio.CancelledError:
            raise _Interrupted(otherwise) from None
        finally:
            self._steps.remove(task)


class Calls:
    def __init__(self, session: Session, extensions: Extensions) -> None:
        self._session = session
        self._tools = Toolbox(session, extensions.tool)
        self._guard = Guard(session, self._tools.sandbox)
        self._approvals = Approvals(session)
        self._recorder = Recorder(session)
        self.specs, self.shell = self._tools.specs, self._tools.shell
        self.answer = self._approvals.answer

    async def warm(self) -> None:
        self._session.listeners.append(self._index_compacted)
        await asyncio.to_thread(self._guard.look, deep=False)

    async def close(self) -> None:
        await self._tools.shell.close()
        await asyncio.to_thread(self._tools.sandbox.close)

    def end_turn(self) -> None:
        """The user may change secret files before the next one."""
        self._guard.stale = True

    async def run(self, calls: Sequence[ToolCall]) -> None:
        """Logs one result for each call, in order. When cancelled it does so too, and then raises."""
        batch = _Batch()
        await batch.complete(self._run_all(calls, batch))

    async def user_command(self, command: str) -> None:
        """The user's own command needs no approval, sandbox or checkpoint. The model reads its output."""
        batch = _Batch()
        await batch.complete(self._run_for_user(command, batch))

    def _index_compacted(self, event: Event) -> None:
        """What has left the context is what `recall` will be asked for, and it should not have to wait."""
        if isinstance(event, Compacted):
            session = self._session
            session.spawn(originals.catch_up(session.db, "log_index", chats.only(session.chat or 0)))

    async def _run_all(self, calls: Sequence[ToolCall], batch: _Batch) -> None:
        for reading, run in groupby(calls, lambda call: meant(call.name) in READING):
            group, size = list(run), MAX_TOGETHER if reading else 1
            for start in range(0, len(group), size):
                together = group[start : start + size]
                messages = await asyncio.gather(*(self._answer(call, batch, reading) for call in together))
                await self._session.append(*messages)

    async def _answer(self, call: ToolCall, batch: _Batch, reading: bool) -> Message:
        action, verdict = None, Verdict()
        try:
            if batch.declined and not reading:
                raise Denied("Not run, because the user said no to an earlier call.")
            tool = self._tools.find(call.name)
            action = await batch.stoppable(tool.prepare(call.arguments), "Not run: the user interrupted.")
            async with batch.asking:
                verdict = await batch.stoppable(self._permit(tool.spec.name, action), "Not run: the user interrupted.")
            self._session.emit(ToolStarted(call, action.subject))
            output = await self._carry_out(call, action, verdict, batch)
            if isinstance(action.effect, Reads | Writes) and not output.error:
                await self._session.visit(action.effect.path)
        except Exception as error:
            batch.declined |= isinstance(error, Declined)
            output = _failure(error, action.subject if action else one_line(call.arguments[:MAX_SHOWN_ARGUMENTS]))
        secrets = self._guard.secrets(approved=verdict.secret and not (action and isinstance(action.effect, Writes)))
        return Message("tool", (await result(self._session, call, output, secrets),))

    async def _permit(self, tool: str, action: Action) -> Verdict:
        verdict = await asyncio.to_thread(self._guard.judge, action.effect)
        await self._approvals.obtain(tool, action, verdict)
        return verdict

    async def _carry_out(self, call: ToolCall, action: Action, verdict: Verdict, batch: _Batch) -> Output:
        effect, grant = action.effect, self._grant(call)

        async def run() -> Output:
            sandbox = await asyncio.to_thread(self._guard.sandbox_prefix, action.subject) if verdict.sandboxed else ()
            return await action.run(replace(grant, sandbox=sandbox))

        if isinstance(effect, Writes):
            async with self._recorder.file(effect.path):
                output = await run()
            # The diff's context lines would reach the model through the notes.
            return replace(output, trace=replace(output.trace, detail="")) if verdict.secret else output
        unfinished = "The user interrupted this call while it ran."
        if not isinstance(effect, Runs) or verdict.only_reads:
            return await batch.stoppable(run(), unfinished)
        async with self._recorder.command() as changes:
            settings = await asyncio.to_thread(self._guard.settings_files)
            output = await batch.stoppable(run(), unfinished)
            if verdict.sandboxed and (note := await asyncio.to_thread(self._guard.set_aside, settings)):
                self._session.say(note, "warning")
                output = replace(output, text=f"{output.text}\n[{note} Use the write tool, which asks.]")
        return replace(output, trace=replace(output.trace, detail=await asyncio.to_thread(self._review, changes)))

    def _review(self, changes: list[Change]) -> str:
        """Takes note of what a command changed, and returns its diff."""
        contents, diff = self._recorder.contents, ""
        self._tools.files.excuse([contents.path(change.path) for change in changes])
        self._guard.look(deep=False)
        shown = [change for change in changes if not is_secret(contents.path(change.path))][:MAX_SHOWN_FILES]
        with suppress(TalosError, OSError):
            diff = "".join(describe(contents, [change]).diff for change in shown)
        return diff + f"[and {len(changes) - len(shown):,} more; /diff shows all]\n" * (len(changes) > len(shown))

    def _grant(self, call: ToolCall) -> Grant:
        def progress(text: str) -> None:
            self._session.emit(ToolProgress(call.id, mask(text, self._guard.secrets())))

        return Grant(self._session.budget.output, progress)

    async def _run_for_user(self, command: str, batch: _Batch) -> None:
        call, command = ToolCall(f"user-{os.urandom(4).hex()}", "shell", "{}"), well_formed(command)
        self._session.emit(ToolStarted(call, command))
        run = partial(self._tools.shell.run, command, MAX_TIMEOUT, self._grant(call))
        try:
            await asyncio.to_thread(self._guard.look, deep=True)
            output = await batch.stoppable(run(), "The user interrupted it.")
        except TalosError as error:
            output = _failure(error, command)
        done = await result(
            self._session, call, replace(output, trace=Trace("command", command)), self._guard.secrets()
        )
        await self._session.append(Notice("shell", done.text, done.trace.subject))


def _failure(error: Exception, subject: str) -> Output:
    """Even a fault in a tool must leave its call with a result, or the chat could not go on."""
    outcome = "denied" if isinstance(error, Denied) else "interrupted" if isinstance(error, _Interrupted) else "failed"
    cause = f"{error.strerror}: {error.filename}" if isinstance(error, OSError) and error.filename else repr(error)
    text = str(error) if isinstance(error, TalosError) else f"The call failed. {cause}"
    return Output(text, Trace("other", subject, outcome), error=True)
