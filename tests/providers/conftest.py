"""A fake server, and providers that talk to it."""

import socket
from pathlib import Path

import keyring.core
import pytest
from msgspec.structs import replace

from talos.providers import faults, keys
from talos.providers.connect import open_provider
from talos.providers.presets import PRESETS
from tests.fake import FakeServer
from tests.providers.talk import settings_for
from tests.providers.vault import Vault


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch):
    """No key is held from another test, and no test waits long between tries."""
    monkeypatch.setattr(keys, "_held", {})
    monkeypatch.setattr(faults, "FIRST_WAIT", 0.001)
    for name in ("HF_TOKEN", "HF_ENDPOINT", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def fake():
    with FakeServer() as server:
        yield server


@pytest.fixture
async def connect(fake):
    """connect("anthropic/x", window=8000): that model, served by the fake."""
    opened = []

    def connected(model="compat/fake", **options):
        options.setdefault("base_url", fake.url)
        opened.append(open_provider(settings_for(model.partition("/")[0], **options), model))
        return opened[-1]

    yield connected
    for provider in opened:
        await provider.close()


@pytest.fixture
def online(home, monkeypatch):
    """talos may download and look for servers, but every provider's usual address is a port of ours that is shut."""
    with socket.socket() as shut:
        shut.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{shut.getsockname()[1]}/v1"
        monkeypatch.delenv("TALOS_OFFLINE")
        for name, preset in PRESETS.items():
            if preset.url:
                monkeypatch.setitem(PRESETS, name, replace(preset, url=url))
        yield


@pytest.fixture
def vault(home, monkeypatch):
    """A keyring, for this process and those that it starts. Gives a function that reads it."""
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "tests.providers.vault.Vault")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setattr(keyring.core, "_keyring_backend", None)
    return Vault().contents
