"""A chat's skills, custom commands and MCP servers."""

import asyncio
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from talos.context.budget import FULL_WINDOW
from talos.context.estimate import estimate
from talos.core.errors import TalosError
from talos.documents.display import one_line, well_formed
from talos.tools.mcp.config import is_enabled
from talos.tools.mcp.server import Server
from talos.tools.use import Offers, Use
from talos.workspace.commands import expand
from talos.workspace.recipes import Kind, Recipe, find_recipes

if TYPE_CHECKING:
    from talos.agent.session import Session

SKILLS_CAP = 6_000
SERVERS_CAP = 700
"""In characters of the preamble, from a window of `FULL_WINDOW` tokens; below it they shrink."""


class Extensions:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._started: dict[str, Server] = {}
        self.problems: list[str] = []
        """The files left out so far, and why. Each is also remarked on once."""
        self.tool = Use(self._offers)

    async def describe(self) -> str:
        """The preamble's block: names, and a few words on each. It waits for no server."""
        offers = await self._offers()
        if not offers:
            return ""
        share = max(0.1, min(1, self._session.budget.window / FULL_WINDOW))
        skills = {name: offer.description for name, offer in offers.items() if isinstance(offer, Recipe)}
        servers = await asyncio.to_thread(_tool_names, self._started.values())
        return well_formed(
            "\n".join(
                _section("Skills. When one fits the task, first read it with use(name):", skills, SKILLS_CAP * share)
                + _section("MCP servers. use(name) lists a server's tools:", servers, SERVERS_CAP * share)
            )
        )

    async def warm(self) -> None:
        """Meet each new server once, to learn what it offers. A known one is not started until it is used."""
        for server in (await self._servers()).values():
            self._session.spawn(self._meet(server))

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self._started.values()))

    async def commands(self) -> list[Recipe]:
        """All that the user can start with a slash: custom commands, and skills."""
        recipes = await self._recipes("skill") | await self._recipes("command")
        return [recipe for _, recipe in sorted(recipes.items()) if recipe.for_user]

    async def expand(self, text: str) -> str | None:
        """The message that `/name arguments` stands for, or None if the text is no custom command."""
        if not text.startswith("/"):
            return None
        name, *arguments = text.strip().split(maxsplit=1)
        for recipe in await self.commands():
            if recipe.name == name[1:].lower():
                return well_formed(await asyncio.to_thread(expand, recipe, "".join(arguments), self._session.project))
        return None

    async def report(self) -> str:
        """Everything that is set up, with its state and its cost. It starts each server to see whether it works."""
        lines = {"MCP servers": await asyncio.gather(*map(_state, (await self._servers()).values()))}
        for kind in ("skill", "command"):
            recipes, problems = await asyncio.to_thread(find_recipes, self._session.project, kind)
            found = [f"{recipe.name}: {recipe.description[:80]} ({recipe.path})" for recipe in recipes.values()]
            lines[f"{kind.title()}s"] = found + problems
        text = "".join(
            f"{title}\n" + "".join(f"  {line}\n" for line in each or ["none"]) for title, each in lines.items()
        )
        return f"{text}Together they add about {estimate(await self.describe()):,} tokens to each request."

    async def _meet(self, server: Server) -> None:
        if await asyncio.to_thread(server.known_tools) is None:
            await server.listing()
            if self._session.chat is None:  # nothing has been sent, so the preamble is still free to change
                await self._session.briefing.renew()

    async def _offers(self) -> Offers:
        """What `use` reaches. A skill that shares a server's name goes by `skill:NAME`."""
        servers = await self._servers()
        skills = [skill for skill in (await self._recipes("skill")).values() if skill.for_model]
        return {"skill:" * (skill.name in servers) + skill.name: skill for skill in skills} | servers

    async def _recipes(self, kind: Kind) -> dict[str, Recipe]:
        recipes, problems = await asyncio.to_thread(find_recipes, self._session.project, kind)
        for problem in problems:
            if problem not in self.problems:
                self.problems.append(problem)
                self._session.say(problem, "warning")
        return recipes

    async def _servers(self) -> dict[str, Server]:
        """Those of the settings as they are now. They hold a project's servers only once it is trusted."""
        wanted = {name: given for name, given in sorted(self._session.settings.mcp.items()) if is_enabled(given)}
        kept = {name: server for name, server in self._started.items() if server.given == wanted.get(name)}
        gone = [server for name, server in self._started.items() if name not in kept]
        root = self._session.project.root
        self._started = {name: kept.get(name) or Server(name, given, root) for name, given in wanted.items()}
        for server in gone:
            await server.close()
        return self._started


async def _state(server: Server) -> str:
    try:
        tools = (await server.listing()).tools
    except TalosError as error:
        return str(error)
    schemas = estimate("\n".join(tool.full for tool in tools))
    return f"{server.name}: {len(tools)} tools; their schemas, about {schemas:,} tokens, are sent only on demand"


def _tool_names(servers: Iterable[Server]) -> dict[str, str]:
    return {server.name: one_line(", ".join(server.known_tools() or ())) for server in servers}


def _section(title: str, entries: Mapping[str, str], cap: float) -> list[str]:
    """A line for each entry, in about `cap` characters: the longest texts are cut first, and names go last."""
    if not entries:
        return []
    room = int(cap) - sum(len(name) + 5 for name in entries)
    if room < 0:
        names = ", ".join(entries)[: int(cap)].rpartition(", ")[0]
        return [title, f'{names}, …: {len(entries)} in all, which use(name="?") names']
    texts = {}
    for left, name in zip(
        range(len(entries), 0, -1), sorted(entries, key=lambda name: len(entries[name])), strict=True
    ):
        text, share = entries[name], room // left
        texts[name] = text if len(text) <= share else text[:share].rpartition(" ")[0] + " …"
        room -= min(len(text), share)
    return [title, *(f"- {name}: {texts[name].strip()}".removesuffix(": ") for name in entries)]
