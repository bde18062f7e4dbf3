"""`talos -p`: one turn without the screen. The answer goes to stdout, or with `--json` every event does."""

import asyncio
from argparse import Namespace
from collections.abc import Coroutine
from typing import TYPE_CHECKING

from talos.agent.attachments import MAX_CHARACTERS
from talos.cli.commands import COMMANDS
from talos.cli.opening import start_chat
from talos.cli.output import note, out, out_json
from talos.cli.piped import read_piped
from talos.cli.progress import describe
from talos.core.errors import TalosError
from talos.core.events import Event, TurnEnded
from talos.core.messages import Attachment
from talos.documents.display import well_formed
from talos.documents.load import load_bytes
from talos.documents.text import decoded
from talos.settings.options import UsageError

if TYPE_CHECKING:
    from talos.agent.chat import Chat


def run(args: Namespace) -> Coroutine[None, None, int]:
    """Input is read before the loop starts, where Ctrl+C can still break the wait."""
    prompt, piped = well_formed(args.prompt), read_piped()
    attachments: list[Attachment | str] = list(args.attach)
    if prompt.strip() in ("", "-"):
        found = decoded(piped, "stdin")
        prompt = found.text
        for doubt in found.doubts("stdin"):
            note(doubt)
    elif piped.strip():
        attachments.append(load_bytes(piped, "stdin", MAX_CHARACTERS))
    if not prompt.strip():
        raise UsageError('-p needs a prompt: talos -p "explain this project", or pipe one in.')
    return _Run(args).answer(prompt, attachments)


class _Run:
    def __init__(self, args: Namespace) -> None:
        self.args = args
        self.chat: Chat | None = None
        self.ended = TurnEnded("interrupted")
        self.write_error: OSError | None = None

    async def answer(self, prompt: str, attachments: list[Attachment | str]) -> int:
        try:
            await self._turn(prompt, attachments)
        except TalosError as error:
            self.ended = TurnEnded("failed", error=str(error))
            raise
        finally:
            if self.write_error:
                raise self.write_error
            if self.args.json:
                self._print_result()
        if self.ended.outcome != "done":
            raise TalosError(self.ended.error or "The turn was interrupted.")
        return 0

    async def _turn(self, prompt: str, attachments: list[Attachment | str]) -> None:
        args = self.args
        async with await start_chat(args, resume=args.resume, max_turns=args.max_turns, max_cost=args.max_cost) as chat:
            self.chat = chat
            for warning in chat.warnings:
                note(warning)
            chat.subscribe(self._report)
            expanded = await chat.extensions.expand(prompt)
            if not expanded and prompt[0] == "/" and (name := prompt[1:].strip()) in COMMANDS:
                raise UsageError(f"/{name} works on the screen. Without it, use `talos {name}`.")
            await chat.send(expanded or prompt, attachments)
            await chat.wait()

    def _report(self, event: Event) -> None:
        if isinstance(event, TurnEnded):
            self.ended = event
        if line := describe(event):
            note(line)
        try:
            if self.args.json:
                out_json(event)
            elif isinstance(event, TurnEnded) and event.outcome == "done" and event.answer:
                out(event.answer)
        except OSError as error:
            # Nobody reads the output any more, so the agent must not work on.
            if self.chat and not self.write_error:
                asyncio.get_running_loop().call_soon(self.chat.cancel)
            self.write_error = error

    def _print_result(self) -> None:
        chat, ended = self.chat, self.ended
        outcome = {"outcome": ended.outcome, "answer": ended.answer, "error": ended.error}
        out_json({"type": "result", **outcome, "chat": chat and chat.id, "cost": chat and chat.spending.cost})
