"""Keeping what the model is told about its surroundings true, by a notice where that will do and else by a rewrite."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from talos.context.assemble import Prompt
from talos.context.clock import time_window
from talos.context.preamble.build import build_preamble
from talos.context.preamble.card import card_change, working_card
from talos.context.preamble.instructions import folder_instructions, instruction_blocks
from talos.core.entries import Cause, Notice, Preamble, Rewrite
from talos.core.tools import ToolSpec
from talos.workspace.git import GitState, git_state

if TYPE_CHECKING:
    from talos.agent.session import Session


class Briefing:
    def __init__(self, session: "Session") -> None:
        self.git: GitState | None = None
        self.tools: tuple[ToolSpec, ...] = ()
        self.describe_extensions: Callable[[], Awaitable[str]] | None = None
        self._session = session
        self._card = self._extensions = ""
        self._warned: set[str] = set()
        self._visited: set[Path] = set()
        self._lock = asyncio.Lock()

    async def look(self) -> None:
        """Read git's state again."""
        self.git = await git_state(self._session.project)

    async def update(self) -> None:
        """Bring the card up to date. The model hears of it with the next message."""
        before = self._card
        await self._write_card()
        if self._card != before and self._session.ledger.proposed:
            await self.renew()
        else:
            self._session.measured()

    def news(self, prompt: Prompt) -> list[Notice]:
        """What has changed since the model was last told."""
        now, told = time_window(time.time()), prompt.latest("time")
        notices = [] if told and told.text == now else [Notice("time", now)]
        told = prompt.latest("card")
        if change := card_change(told.subject if told else prompt.block("card"), self._card):
            notices.append(Notice("card", change, self._card))
        told = prompt.latest("extensions")
        if self._extensions and self._extensions != (told.text if told else prompt.block("extensions")):
            notices.append(Notice("extensions", self._extensions))
        return notices

    async def visit(self, path: Path) -> None:
        """The agent works at `path`: the instructions of the folders down to it arrive, once."""
        session = self._session
        if path in self._visited:
            return
        known = _folders(session.prompt)
        cap = session.budget.instructions
        notices, warnings = await asyncio.to_thread(folder_instructions, session.project, path, known, cap)
        if notices:
            # Calls that run together may have brought the same ones meanwhile.
            await session.ledger.append(lambda prompt: [new for new in notices if new.subject not in _folders(prompt)])
        self._visited.add(path)
        self._warn(warnings)

    async def check(self) -> None:
        """Before a turn: an instructions file that was edited makes a rewrite."""
        self._visited.clear()
        if await asyncio.to_thread(self._edited, self._session.prompt):
            await self.renew("instructions")

    async def renew(self, cause: Cause | None = None) -> None:
        """Propose a rewrite if the stored one no longer holds."""
        ledger = self._session.ledger
        async with self._lock:
            stored = ledger.stored
            fields = await self._fields(_folders(stored) if cause else stored.rewrite.preamble.folders)
            cause = cause or (_difference(stored.rewrite, Rewrite("start", **fields)) if stored.rewrite_id else "start")
            ledger.propose(**({"cause": cause, **fields} if cause else {}))
        self._session.measured()

    async def afresh(self) -> dict[str, Any]:
        """The fields of a rewrite that follow from the project and the settings as they are now."""
        self._visited.clear()
        await self.look()
        return await self._fields(_folders(self._session.prompt))

    async def _fields(self, folders: tuple[str, ...]) -> dict[str, Any]:
        session = self._session
        settings = session.settings
        await self._write_card()
        self._extensions = await self.describe_extensions() if self.describe_extensions else ""
        preamble = await build_preamble(
            session.project,
            settings,
            session.budget,
            card=self._card,
            tools=self.tools,
            extensions=self._extensions,
            folders=folders,
        )
        self._warn(preamble.warnings)
        names = {"model": settings.model, "effort": settings.effort, "persona": settings.persona}
        return {"preamble": preamble} | {field: name or "" for field, name in names.items()}

    async def _write_card(self) -> None:
        session = self._session
        self._card = await working_card(session.project, self.git, session.permission, session.settings.model)

    def _edited(self, prompt: Prompt) -> bool:
        project, cap, preamble = self._session.project, self._session.budget.instructions, prompt.rewrite.preamble
        blocks, _ = instruction_blocks(project, preamble.folders, cap)
        if blocks != [block for block in preamble.blocks if block.kind == "instructions"]:
            return True
        known = set(_folders(prompt))
        return any(
            folder_instructions(project, project.root / notice.subject, known - {notice.subject}, cap)[0] != [notice]
            for notice in prompt.notices
            if notice.kind == "instructions"
        )

    def _warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                self._session.say(warning, "warning")


def _folders(prompt: Prompt) -> tuple[str, ...]:
    """Those whose instructions the model has."""
    arrived = (notice.subject for notice in prompt.notices if notice.kind == "instructions")
    return (*prompt.rewrite.preamble.folders, *arrived)


def _difference(old: Rewrite, new: Rewrite) -> Cause | None:
    if (old.model, old.effort) != (new.model, new.effort):
        return "model"
    if old.persona != new.persona:
        return "persona"
    return "instructions" if _binding(old.preamble) != _binding(new.preamble) else None


def _binding(preamble: Preamble) -> object:
    """The parts that no notice can bring up to date."""
    blocks = [block for block in preamble.blocks if block.kind in ("engine", "instructions")]
    return blocks, preamble.tools, preamble.examples
