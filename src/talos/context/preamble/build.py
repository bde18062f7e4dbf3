"""Putting the preamble together: engine instructions, project instructions, folder map, working card."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from talos.context.budget import Budget
from talos.context.preamble.folder_map import folder_map
from talos.context.preamble.instructions import instruction_blocks
from talos.core.entries import Block, Preamble
from talos.core.messages import says
from talos.core.tools import ToolSpec
from talos.settings.schema import Persona, Settings
from talos.workspace.files import overview
from talos.workspace.project import Project

ENGINE = Path(__file__).with_name("engine.md")


async def build_preamble(
    project: Project,
    settings: Settings,
    budget: Budget,
    *,
    card: str,
    tools: Iterable[ToolSpec],
    extensions: str,
    folders: tuple[str, ...],
) -> Preamble:
    """`folders` are those away from the working folder whose instructions the chat has met."""
    persona = settings.personas.get(settings.persona or "", Persona())

    def build() -> Preamble:
        instructions, warnings = instruction_blocks(project, folders, budget.instructions)
        blocks = (
            Block("engine", "Engine instructions", ENGINE.read_text("utf-8").strip()),
            Block("engine", f"Persona {settings.persona}", "\n\n".join(map(str.strip, persona.fragments))),
            *instructions,
            Block("extensions", "Skills and MCP", extensions),
            Block("map", "Folder map", folder_map(overview(project), budget.map)),
            Block("card", "Working card", card),
        )
        examples = ((says("user", each.user), says("assistant", each.assistant)) for each in persona.examples)
        return Preamble(
            blocks=tuple(block for block in blocks if block.text),
            tools=tuple(tools),
            examples=tuple(message for pair in examples for message in pair),
            folders=folders,
            warnings=tuple(warnings),
        )

    return await asyncio.to_thread(build)
