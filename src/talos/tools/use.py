"""The one tool that reaches skills and MCP servers, so that the list of tools never changes."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

from talos.core.errors import TalosError, ToolError
from talos.core.messages import Frozen, Trace
from talos.core.tools import Action, CallsServer, Grant, Harmless, Output
from talos.documents.display import well_formed
from talos.documents.images import load_image
from talos.documents.text import read_text
from talos.tools.arguments import parse, spec
from talos.tools.mcp.listing import RemoteTool
from talos.tools.mcp.server import Server
from talos.workspace.commands import instructions
from talos.workspace.recipes import MAX_FILE, Recipe, bundled_files
from talos.workspace.secrets import is_secret

MAX_FILES_NAMED = 50

Offers = Mapping[str, Recipe | Server]


class Arguments(Frozen, frozen=True):
    name: str
    tool: str = ""
    arguments: dict[str, Any] | str | None = None


class Use:
    spec = spec("use", "Open a listed skill or MCP server, or call a server's tool.", Arguments)

    def __init__(self, offers: Callable[[], Awaitable[Offers]]) -> None:
        self._offers = offers

    async def prepare(self, arguments: str) -> Action:
        given = parse(arguments, Arguments)
        offers = await self._offers()
        offer = offers.get(given.name) or offers.get(given.name.lower())
        if offer is None:
            raise _unknown("skill or MCP server", given.name, offers)
        subject = f"{given.name} {given.tool}".strip()
        if isinstance(offer, Server) and given.tool and given.arguments is not None:
            return _call(offer, await _find(offer, given.tool), _object(given.arguments), subject)

        async def look(grant: Grant) -> Output:
            if isinstance(offer, Recipe):
                text, outcome = await asyncio.to_thread(_open_skill, offer, given.tool), "skill"
            elif given.tool:
                text, outcome = f"{(await _find(offer, given.tool)).full}\nNot called: add `arguments`.", "schema"
            else:
                listing = await offer.listing()
                text, outcome = listing.text(grant.cap), f"{len(listing.tools)} tools"
            return Output(well_formed(text), Trace(subject=subject, outcome=outcome))

        return Action(Harmless(), subject, look)


def _call(server: Server, tool: RemoteTool, arguments: dict[str, Any], subject: str) -> Action:
    async def run(grant: Grant) -> Output:
        result = await server.call(tool.name, arguments, grant.progress)
        text, image = result.text, None
        if result.image:
            try:
                image = await asyncio.to_thread(load_image, result.image, f"{tool.name}'s image")
            except TalosError as error:
                text += f"\n{error}"
        if result.error:
            # A model often calls without having read the schema; with it, one more step is enough.
            text += f"\n\n{tool.full}"
        trace = Trace(subject=subject, outcome="failed" if result.error else "done")
        return Output(text or ("(image)" if image else "(no output)"), trace, result.error, image)

    shown = json.dumps(arguments, indent=2, ensure_ascii=False)
    return Action(CallsServer(server.name, tool.name, shown, tool.read_only), subject, run)


async def _find(server: Server, name: str) -> RemoteTool:
    tools = {tool.name: tool for tool in (await server.listing()).tools}
    if name not in tools:
        raise _unknown(f"tool of {server.name}", name, tools)
    return tools[name]


def _object(arguments: dict[str, Any] | str) -> dict[str, Any]:
    """Some models write a nested object as a string."""
    try:
        value = json.loads(well_formed(arguments) or "{}") if isinstance(arguments, str) else arguments
        json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise ToolError("`arguments` must be a JSON object; give {} for none.")
    return value


def _open_skill(skill: Recipe, file: str) -> str:
    """Its own files are read from here without a question, though a user's skills lie outside the project."""
    if not file:
        files = ", ".join(islice(bundled_files(skill), MAX_FILES_NAMED))
        return instructions(skill) + (f"\n\nIts files, which `use` opens when given as `tool`: {files}" * bool(files))
    folder = skill.path.parent.resolve()
    try:
        path = Path(os.path.realpath(folder / file))
        if not path.is_relative_to(folder) or is_secret(path):
            raise ToolError(f"{file} is not one of the skill's own files. Use `read` for it.")
        return read_text(path, MAX_FILE, file)
    except (TalosError, ValueError) as error:
        raise ToolError(str(error)) from error


def _unknown(what: str, name: str, names: Iterable[str]) -> ToolError:
    names = list(names)
    offered = get_close_matches(name[:100], names, 3, 0.7) or names
    return ToolError(
        f"No {what} is called `{name[:100]}`. " + (f"Try: {', '.join(offered)}" if names else "There are none.")
    )
