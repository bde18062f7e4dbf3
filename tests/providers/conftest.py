"""A fake server, and providers that talk to it."""

import pytest

from talos.providers import faults, keys
from talos.providers.connect import open_provider
from tests.fake import FakeServer
from tests.providers.talk import settings_for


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
