"""The embedded model's process, with the real engine and a tiny model."""

import asyncio
import os
import signal
import subprocess
import sys
import time

import httpx
import pytest

from talos.core.errors import ProviderError, WindowOverflow
from talos.core.events import ReasoningDelta
from tests.cli.running import talos
from tests.providers.gguf import TRAINED, write_model
from tests.providers.talk import ask, pieces, request, streamed

pytest.importorskip("xllamacpp")

HOLDER = """
import asyncio, sys
from talos.providers.connect import open_provider
from talos.settings.schema import Settings

async def main():
    provider = open_provider(Settings(), sys.argv[1])
    await provider.warm()
    print(provider._engine.pid, flush=True)
    await asyncio.Event().wait()

asyncio.run(main())
"""


@pytest.fixture
def model(tmp_path):
    return f"local/{write_model(tmp_path / 'tiny model.gguf')}"


def process(pid, field):
    return subprocess.run(
        ["ps", "-ww", "-o", f"{field}=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()


def runs(pid):
    return process(pid, "stat")[:1] not in ("", "Z")


async def test_it_counts_and_replies_in_the_schema_within_the_window_that_it_was_trained_for(connect, model):
    provider = connect(model, base_url=None, tool_calls="schema")
    got = await pieces(provider, max_tokens=200)
    assert streamed(got) == "" and streamed(got, ReasoningDelta) == "".join(
        one.text for one in got[-1].message.reasoning
    )
    assert got[-1].usage.input == await provider.count(request())
    assert (provider.info.window, provider.info.source) == (TRAINED, "engine")
    with pytest.raises(WindowOverflow):
        await ask(provider, "x" * TRAINED)


async def test_it_wants_a_fresh_key_starts_again_if_it_dies_and_ends_when_closed(connect, model, home):
    provider = connect(model, base_url=None)
    await provider.warm()
    first, url, key = provider._engine, provider._connection.endpoint.url, provider._connection._key.value
    assert url.startswith("http://127.0.0.1:")
    async with httpx.AsyncClient() as client:
        assert (await client.post(f"{url}/chat/completions", json={})).status_code == 401
    assert key not in process(first.pid, "args") + (home / "talos/embedded.log").read_text(errors="replace")
    first.kill()
    assert (await ask(provider, tools=(), max_tokens=1)).usage.input
    assert provider._connection._key.value != key
    second = provider._engine.pid
    await provider.close()
    assert not runs(second)


def test_it_ends_when_talos_is_killed(model):
    with subprocess.Popen([sys.executable, "-c", HOLDER, model], stdout=subprocess.PIPE) as holder:
        engine = int(holder.stdout.readline())
        alive = runs(engine)
        holder.kill()
    deadline = time.monotonic() + 30
    while runs(engine) and time.monotonic() < deadline:
        time.sleep(0.02)
    if survived := runs(engine):
        os.kill(engine, signal.SIGKILL)
    assert alive and not survived


async def test_a_start_that_is_cancelled_leaves_no_process(connect, model):
    provider = connect(model, base_url=None)
    starting = asyncio.create_task(provider.warm())
    while not (engine := provider._engine):
        await asyncio.sleep(0)
    starting.cancel()
    await asyncio.wait([starting])
    assert not runs(engine.pid)


@pytest.mark.parametrize(("data", "words"), [(b"<html>", "not a GGUF file"), (b"GGUF\3\0", r"damaged.*embedded\.log")])
async def test_a_file_that_is_no_model_is_named(connect, tmp_path, data, words):
    (tmp_path / "m.gguf").write_bytes(data)
    with pytest.raises(ProviderError, match=words):
        await ask(connect(f"local/{tmp_path}/m.gguf", base_url=None))


def test_a_headless_run_never_downloads_and_says_how_to(project):
    assert "talos models download smollm3-3b" in talos("-p", "hi", "--model", "local/smollm3-3b", code=1).stderr
