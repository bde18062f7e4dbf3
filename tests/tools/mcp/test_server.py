import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.responses import Response

from talos.core.errors import ToolError
from talos.tools.mcp.server import Server
from tests.tools.mcp.servers import ended, stand_in


@pytest.fixture
async def connect(project):
    servers = []

    def make(given):
        servers.append(Server("crm", given, project))
        return servers[-1]

    yield make
    for server in servers:
        await server.close()


def pid(project):
    return int((project / "pid").read_text())


@asynccontextmanager
async def over_http(kind):
    """The SDK's own server on loopback, behind a token."""
    calculator = MCPServer("calculator", log_level="CRITICAL")

    @calculator.tool()
    def add(a: int, b: int) -> int:
        return a + b

    inner = calculator.sse_app() if kind == "sse" else calculator.streamable_http_app()

    async def app(scope, receive, send):
        allowed = scope["type"] != "http" or (b"authorization", b"Bearer sesame") in scope["headers"]
        await (inner if allowed else Response(status_code=401))(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        web = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        serving = asyncio.create_task(web.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/{'sse' if kind == 'sse' else 'mcp'}"
        finally:
            web.should_exit = True
            await serving


@pytest.mark.parametrize("kind", ["http", "sse"])
async def test_a_server_over_http_gets_its_headers_and_a_refusal_is_explained(connect, monkeypatch, kind):
    monkeypatch.setenv("TOKEN", "sesame")
    async with over_http(kind) as url:
        with pytest.raises(ToolError, match=r"HTTP 401.*`headers`"):
            await connect({"type": kind, "url": url}).listing()
        server = connect({"type": kind, "url": url, "headers": {"Authorization": "Bearer ${TOKEN}"}})
        assert [tool.name for tool in (await server.listing()).tools] == ["add"]
        assert (await server.call("add", {"a": 2, "b": 3}, print)).text == "5"
        await server.close()


async def test_an_address_where_nothing_listens_is_explained(connect):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        server = connect({"url": f"http://127.0.0.1:{reserved.getsockname()[1]}/mcp", "start_timeout": 5})
        with pytest.raises(ToolError, match="crm could not be reached"):
            await server.listing()


async def test_a_server_gets_the_variables_that_it_was_given_and_no_keys(connect, project, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GITHUB_TOKEN"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("CRM", "given")
    server = connect(stand_in(project, env={"A": "${CRM}", "B": "${UNSET:-fallback}", "PORT": 80}))
    seen = json.loads((await server.call("environment", {}, print)).text)
    assert (seen["A"], seen["B"], seen["PORT"], seen["PWD"]) == ("given", "fallback", "80", str(project))
    assert "private" not in seen.values()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "either `command` or `url`"),
        ({"command": "a", "args": "b"}, "`args`"),
        ({"command": "${UNSET}"}, "variable UNSET"),
        ({"command": "./no-such-program"}, "no program ./no-such-program"),
        ({"command": "true", "cwd": "gone"}, "No such file.*gone"),
        ({"url": "nonsense"}, "protocol"),
    ],
)
async def test_a_wrong_set_up_names_the_server_and_the_cause(connect, given, cause):
    with pytest.raises(ToolError, match=f"MCP server crm.*{cause}"):
        await connect(given).listing()


async def test_a_server_that_never_answers_is_given_up(connect, project):
    with pytest.raises(ToolError, match=r"no answer within 0\.2 s.*start_timeout"):
        await connect(stand_in(project, "mute", start_timeout=0.2)).listing()


async def test_a_crash_shows_the_last_output_and_the_server_starts_again(connect, project, caplog, capfd):
    server = connect(stand_in(project))
    with pytest.raises(ToolError, match=r"out of cheese \(exit status 1"):
        await server.call("crash", {}, print)
    assert len((await server.listing()).tools) == 100
    os.kill(pid(project), signal.SIGKILL)
    assert len((await server.listing()).tools) == 100
    assert (caplog.records, capfd.readouterr().err) == ([], "")


async def test_a_call_that_hangs_times_out_and_the_server_stays_in_use(connect, project):
    server = connect(stand_in(project, call_timeout=0.1))
    with pytest.raises(ToolError, match="did not answer in time"):
        await server.call("hang", {}, print)
    first = pid(project)
    await server.listing()
    assert pid(project) == first


@pytest.mark.parametrize("ways", [["stubborn"], ["mute"]])
async def test_closing_ends_a_server_that_will_not_stop_or_is_still_starting(connect, project, ways):
    server = connect(stand_in(project, *ways))
    listing = asyncio.create_task(server.listing())
    while not listing.done() and not ((project / "pid").exists() and (project / "pid").read_text()):
        await asyncio.sleep(0.02)
    await server.close()
    await asyncio.gather(listing, return_exceptions=True)
    assert await ended(pid(project))


async def test_a_stubborn_server_does_not_outlive_a_killed_talos(project):
    code = f"""
import asyncio, os, pathlib
from talos.tools.mcp.server import Server
async def main():
    await Server("crm", {stand_in(project, "stubborn")!r}, pathlib.Path.cwd()).listing()
    os.kill(os.getpid(), 9)
asyncio.run(main())
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -9
    assert await ended(pid(project))
