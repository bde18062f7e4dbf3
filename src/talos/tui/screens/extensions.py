"""The state of the MCP servers, the skills and the custom commands."""

from talos.tui.action import Host
from talos.tui.screens.reader import read


async def status(host: Host, _: str) -> None:
    await read(host, "MCP servers, skills and commands", await host.chat.extensions.report())
