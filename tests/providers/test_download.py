"""Fetching an embedded model, from a hub on loopback."""

import asyncio
import hashlib
import random
import threading

import pytest
from msgspec.structs import replace

from talos.core.errors import TalosError
from talos.providers.embedded.weights import DEFAULT, NAMED
from talos.providers.setup import download, pending_download
from talos.settings.schema import Settings
from tests.cli.running import talos
from tests.fake.hub import FakeHub

pytest.importorskip("xllamacpp")

MODEL = "local/owner/repository/m.gguf"
DATA = b"GGUF" + random.Random(0).randbytes(2_500_000)


@pytest.fixture
def hub(monkeypatch):
    with FakeHub(DATA) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.delenv("TALOS_OFFLINE")
        yield hub


@pytest.fixture
def file(home):
    return home / "talos/gguf/owner/repository/m.gguf"


async def fetch(model=MODEL):
    reports = []
    await download(Settings(), model, lambda have, size: reports.append((have, size)))
    return reports


async def test_the_size_is_known_before_any_byte_is_fetched_and_progress_ends_at_it(hub, file):
    pending = await pending_download(Settings(), MODEL)
    assert (pending.size, pending.have, pending.path, hub.ranges) == (len(DATA), 0, str(file), [])
    reports = await fetch()
    assert reports == sorted(reports) and reports[0][0] < len(DATA) and reports[-1] == (len(DATA), len(DATA))
    assert file.read_bytes() == DATA
    assert await pending_download(Settings(), MODEL) is None


@pytest.mark.parametrize("resumes", [True, False])
async def test_a_broken_download_goes_on_from_where_it_stopped(hub, file, resumes):
    hub.stop_at, hub.resumes = 1_500_000, resumes
    with pytest.raises(TalosError, match="goes on from where it stopped"):
        await fetch()
    assert ((await pending_download(Settings(), MODEL)).have, file.exists()) == (1_500_000, False)
    hub.stop_at = None
    await fetch()
    assert (hub.ranges, file.read_bytes()) == ([None, "bytes=1500000-"], DATA)


async def test_a_second_download_is_refused_and_a_cancelled_one_keeps_what_came(hub, file):
    hub.stop_at, hub.hold, begun = 1000, threading.Event(), asyncio.Event()
    first = asyncio.create_task(download(Settings(), MODEL, lambda *_: begun.set()))
    await begun.wait()
    with pytest.raises(TalosError, match="Another talos is downloading"):
        await fetch()
    first.cancel()
    await asyncio.wait([first])
    hub.hold.set()
    assert 0 < (await pending_download(Settings(), MODEL)).have <= 1000
    hub.stop_at = None
    await fetch()
    assert file.read_bytes() == DATA


async def test_bytes_that_do_not_match_the_hubs_checksum_are_removed(hub, file):
    hub.data = DATA[:-1] + b"?"
    with pytest.raises(TalosError, match="checksum"):
        await fetch()
    assert list(file.parent.iterdir()) == []


async def test_a_named_model_is_held_to_its_own_revision_and_checksum(hub, monkeypatch):
    with pytest.raises(TalosError, match="checksum"):
        await fetch(f"local/{DEFAULT}")
    assert f"/resolve/{NAMED[DEFAULT].revision}/" in hub.asked[0][0]
    monkeypatch.setitem(NAMED, DEFAULT, replace(NAMED[DEFAULT], sha256=hashlib.sha256(DATA).hexdigest()))
    await fetch(f"local/{DEFAULT}")
    assert await pending_download(Settings(), f"local/{DEFAULT}") is None


async def test_a_token_goes_to_the_hub_but_not_to_the_store_behind_it(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "a-token")
    await fetch()
    assert {("/resolve/" in path, token) for path, token in hub.asked} == {(True, "Bearer a-token"), (False, None)}


async def test_a_file_too_large_for_the_disk_is_refused_before_it_starts(hub):
    hub.size = 10**17
    with pytest.raises(TalosError, match="GB more"):
        await fetch()
    assert hub.ranges == []


@pytest.mark.parametrize(
    ("model", "offline", "words"),
    [
        ("local/owner/gated/m.gguf", False, "401.*HF_TOKEN"),
        ("local/owner/repository/../../m.gguf", False, "There is no file"),
        (MODEL, True, "talos is offline"),
    ],
)
async def test_what_cannot_be_fetched_says_why(hub, model, offline, words):
    with pytest.raises(TalosError, match=words):
        await pending_download(Settings(offline=offline), model)


def test_the_command_states_the_size_and_fetches_nothing_unasked(hub, file, project):
    said = talos("models", "download", MODEL, code=1).stderr
    assert ("2.5 MB from 127.0.0.1/owner/repository" in said, "--yes" in said, hub.ranges) == (True, True, [])
    assert f"talos --model {MODEL}" in talos("models", "download", MODEL, "--yes").stderr
    assert file.read_bytes() == DATA
