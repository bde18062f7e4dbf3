"""A configured server: started when first needed, and again after it has died."""

import asyncio
import hashlib
import importlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from talos.core.errors import TalosError, ToolError
from talos.documents.files import read_bytes, write_atomically
from talos.settings.folders import folder
from talos.tools.mcp.config import read_config
from talos.tools.mcp.listing import Listing, Result

if TYPE_CHECKING:
    from talos.tools.mcp.connection import Connection


class Server:
    def __init__(self, name: str, given: Mapping[str, Any], root: Path) -> None:
        self.name, self.given, self._root = name, given, root
        self._connection: Connection | None = None
        self._closed = False
        key = hashlib.sha256(json.dumps([str(root), given], default=dict, sort_keys=True).encode()).hexdigest()
        self._names_file = folder("cache") / "mcp" / f"{key[:32]}.json"

    def known_tools(self) -> list[str] | None:
        """The names of its tools when it last ran, so that the preamble need not wait for it. Reads a file."""
        with suppress(TalosError, msgspec.DecodeError, UnicodeDecodeError):
            return msgspec.json.decode(read_bytes(self._names_file), type=list[str])
        return None

    async def listing(self) -> Listing:
        """Asks each time, which also finds a server that has died since, while starting it again is still safe."""
        used = self._connection if self._connection and self._connection.alive else None
        try:
            listing = await (await self._connect()).listing()
        except ToolError:
            if used is None or used.alive:
                raise
            listing = await (await self._connect()).listing()
        await asyncio.to_thread(self._remember, [tool.name for tool in listing.tools])
        return listing

    async def call(self, tool: str, arguments: dict[str, Any], progress: Callable[[str], None]) -> Result:
        """Never tried twice, since a call that failed may have acted."""
        return await (await self._connect()).call(tool, arguments, progress)

    async def close(self) -> None:
        self._closed = True
        if self._connection:
            await self._connection.close()

    async def _connect(self) -> "Connection":
        config = read_config(self.name, self.given)
        await asyncio.to_thread(importlib.import_module, "talos.tools.mcp.connection")
        from talos.tools.mcp.connection import Connection

        if self._closed:
            raise ToolError(f"MCP server {self.name} was stopped.")
        if self._connection is None or not self._connection.alive:
            self._connection = Connection(self.name, config, self._root)
        return self._connection

    def _remember(self, names: list[str]) -> None:
        if names != self.known_tools():
            with suppress(TalosError):  # without the cache, the preamble names only the server
                write_atomically(self._names_file, msgspec.json.encode(names), 0o600)
