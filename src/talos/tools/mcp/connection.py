"""One live connection to a server, through the official SDK."""

import asyncio
import base64
import json
import logging
import os
import re
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError, SessionNotFoundError

from talos.core.errors import ToolError
from talos.documents.display import one_line, well_formed
from talos.documents.files import path_in
from talos.tools.mcp.config import ServerConfig
from talos.tools.mcp.listing import Listing, RemoteTool, Result

MAX_PAGES = 100
MAX_TOOLS = 5_000

T = TypeVar("T")

_TETHER = Path(__file__).with_name("tether.sh")
_IDENTITY = types.Implementation(name="talos", version=version("talos-context"))
_ALSO_INHERITED = re.compile(
    r"LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS|(?i:(https?|no|all)_proxy)"
)
"""The SDK passes on only HOME, PATH and the like, so that no key reaches a server that was not given it."""

# The SDK logs tracebacks, which Python would print over the screen.
for _logger in ("mcp", "client"):
    logging.getLogger(_logger).setLevel(logging.CRITICAL)


class Connection:
    """Its methods raise `ToolError`. Once `alive` is false it is of no more use."""

    def __init__(self, name: str, config: ServerConfig, root: Path) -> None:
        self._name, self._config, self._root = name, config, root
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        self._cause = ""
        self._status = 0
        # The SDK's contexts must be left by the task that entered them, so one task holds them throughout.
        self._holder = asyncio.create_task(self._hold())

    @property
    def alive(self) -> bool:
        return not self._holder.done() and not self._closing.is_set()

    async def listing(self) -> Listing:
        async def pages(client: Client) -> Listing:
            tools: list[types.Tool] = []
            cursor = None
            for _ in range(MAX_PAGES if client.server_capabilities.tools is not None else 0):
                page = await client.list_tools(cursor=cursor)
                tools += page.tools
                if not (cursor := page.next_cursor) or len(tools) > MAX_TOOLS:
                    break
            if cursor or len(tools) > MAX_TOOLS:
                raise ValueError(f"it lists more than {MAX_TOOLS:,} tools or {MAX_PAGES} pages")
            return Listing(client.instructions or "", tuple(map(_tool, tools)))

        return await self._request(pages)

    async def call(self, tool: str, arguments: dict[str, Any], show: Callable[[str], None]) -> Result:
        async def report(progress: float, total: float | None, message: str | None) -> None:
            show(f"{message or progress}\n")

        async def send(client: Client) -> Result:
            return _result(await client.call_tool(tool, arguments, self._config.call_timeout, report))

        return await self._request(send)

    async def close(self) -> None:
        if self.alive and not self._client.done():
            self._holder.cancel()
        self._closing.set()
        await asyncio.wait([self._holder])

    async def _request(self, send: Callable[[Client], Awaitable[T]]) -> T:
        outcomes: list[asyncio.Future[Any]] = [self._client, self._holder]
        await asyncio.wait(outcomes, return_when=asyncio.FIRST_COMPLETED)
        if not self._client.done():
            raise ToolError(f"MCP server {self._name} could not be reached: {self._cause or 'it was stopped'}")
        try:
            return await send(self._client.result())
        except RequestTimeoutError as error:
            raise ToolError(f"MCP server {self._name} did not answer in time. It may still have acted.") from error
        except Exception as error:  # a server can provoke errors of the SDK, anyio, httpx2 and pydantic
            if isinstance(error, ConnectionClosedError | SessionNotFoundError) or not isinstance(error, MCPError):
                await self.close()
            # A bad answer is its own cause; how the server then stopped would hide it.
            cause = self._cause if self._cause and not isinstance(error, ValueError) else self._explain(error)
            raise ToolError(f"MCP server {self._name} failed: {cause}") from error

    async def _hold(self) -> None:
        with tempfile.TemporaryFile("w+") as errors:
            try:
                async with AsyncExitStack() as stack:
                    async with asyncio.timeout(self._config.start_timeout):
                        client = Client(
                            await self._transport(stack, errors),
                            client_info=_IDENTITY,
                            read_timeout_seconds=self._config.start_timeout,
                            validate_tool_results=False,
                        )
                        self._client.set_result(await stack.enter_async_context(client))
                    await self._closing.wait()
            except Exception as error:
                self._cause = self._explain(error)
            size = os.fstat(errors.fileno()).st_size
            if last := one_line(os.pread(errors.fileno(), 400, max(0, size - 400)).decode(errors="replace")):
                self._cause = f"{self._cause or 'it stopped.'} Its last output: {last}"

    async def _transport(self, stack: AsyncExitStack, errors: Any) -> Any:
        config = self._config
        if config.command:
            server = StdioServerParameters(
                command="/bin/sh",
                args=[str(_TETHER), os.path.expanduser(config.command), *config.args],  # noqa: PTH111
                env={key: value for key, value in os.environ.items() if _ALSO_INHERITED.fullmatch(key)} | config.env,
                cwd=path_in(self._root, config.cwd),
            )
            return stdio_client(server, errors)
        if config.type == "sse":
            return sse_client(config.url, config.headers)
        # In a thread, since it loads the certificates.
        http = await asyncio.to_thread(
            httpx2.AsyncClient,
            headers=config.headers,
            timeout=httpx2.Timeout(config.start_timeout, read=None),
            event_hooks={"response": [self._note_status]},
        )
        return streamable_http_client(config.url, http_client=await stack.enter_async_context(http))

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK's errors leave the status out, and it is what tells a missing token from a wrong address."""
        if response.request.method == "POST":
            self._status = response.status_code

    def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError | RequestTimeoutError):
            return f"no answer within {self._config.start_timeout:g} s. Raise its start_timeout if it is only slow."
        # httpx2 quotes the address or the header that it objects to, and either may hold a token.
        if isinstance(error, httpx2.LocalProtocolError):
            return "one of its `headers` holds a character that HTTP forbids."
        status = error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else self._status
        if status in (401, 403):
            return f"HTTP {status}. Give it a valid token in `headers`; talos does not sign in through OAuth."
        cause = "" if isinstance(error, httpx2.HTTPStatusError) else one_line(str(error))[:400] or type(error).__name__
        return f"{f'HTTP {status} ' * (status >= 400)}{cause}".rstrip(". ") + "."


def _tool(tool: types.Tool) -> RemoteTool:
    read_only = bool(tool.annotations and tool.annotations.read_only_hint)
    return RemoteTool(tool.name, tool.description or "", tool.input_schema, read_only)


def _result(result: types.CallToolResult) -> Result:
    texts, image = [], b""
    for block in result.content:
        match block:
            case types.TextContent(text=text):
                texts.append(text)
            case types.EmbeddedResource(resource=types.TextResourceContents(uri=uri, text=text)):
                texts.append(f"{uri}\n{text}")
            case types.ResourceLink(uri=uri, name=name):
                texts.append(f"{name}: {uri}")
            case types.ImageContent(data=data) if not image:
                with suppress(ValueError):
                    image = base64.b64decode(data)
                texts += [] if image else ["(a broken image was left out)"]
            case _:
                texts.append(f"({block.type} content was left out)")
    if not texts and result.structured_content is not None:
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return Result(well_formed("\n".join(texts)), result.is_error, image)
