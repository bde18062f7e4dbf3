import threading
from dataclasses import replace

import pytest

from talos.providers import keys, setup
from tests.fake import FakeServer, Scripted
from tests.fake.hub import FakeHub
from tests.tui.panel.steps import click

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def unset(monkeypatch):
    """A server that talos does not know of. Its key is forgotten after the test."""
    monkeypatch.setattr(keys, "_held", {})
    with FakeServer() as fake:
        yield fake


def wanting_a_key(request):
    known = request.headers.get("authorization") == f"Bearer {KEY}"
    return {"data": [{"id": "fake"}]} if known else Scripted("Incorrect API key provided.", status=401)


async def test_the_first_run_shows_the_preamble_and_can_be_put_off(tui, project):
    (project / "AGENTS.md").write_text("Use tabs.\n")
    async with tui() as user:
        await user.see("Set up a model", "a preamble of ", "■ AGENTS.md")
        await user.press("end", "enter")
        await user.see("Set up a model", "! ")
        await user.press("escape")
        await user.see("No model is set yet")


async def test_an_address_is_corrected_and_then_its_key_is_asked_for(tui, unset, home):
    unset.key, unset.pages["/v1/models"] = KEY, wanting_a_key
    async with tui(size=(80, 24)) as user:
        await user.see("Set up a model")
        await user.press("down", "enter", "enter")
        await user.see("Server address", "! ")
        await user.send(unset.root)
        await user.see("This server wants a key")
        await user.send(KEY)
        await user.see("The model is now compat/fake", "no system keyring")
        await user.ask("hello")
        await user.see("Done.")
    assert KEY not in (home / "talos/config.toml").read_text()


async def test_a_key_is_hidden_refused_and_then_accepted(tui, unset, home):
    (home / "talos/config.toml").write_text(f'[providers.groq]\nbase_url = "{unset.url}"\n')
    unset.key, unset.pages["/v1/models"] = KEY, wanting_a_key
    async with tui() as user:
        await user.see("Set up a model")
        await user.press("enter")
        await user.see("Groq")
        await click(user, "Groq")
        await user.see("Groq key")
        await user.send("sk-wrong-0123456789")
        await user.see("not saved")
        assert "sk-wrong" not in user.text
        await user.press("ctrl+u")
        await user.paste(f" {KEY}\n")
        await user.press("enter")
        await user.see("The model is now groq/fake")
        await user.ask("hello")
        await user.see("Done.")


async def test_a_download_asks_first_shows_its_progress_and_keeps_what_came(server, tui, monkeypatch):
    pytest.importorskip("xllamacpp")
    # Only the download goes online, so that nothing but this hub is reached.
    missing = setup._missing
    monkeypatch.setattr(setup, "_missing", lambda settings, model: missing(replace(settings, offline=False), model))
    with FakeHub(bytes(2_500_000)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        hub.stop_at, hub.hold = 1_500_000, threading.Event()
        async with tui(size=(80, 24)) as user:
            await user.send("/model local/owner/repository/m.gguf")
            await user.see("2.5 MB from")
            assert not hub.ranges
            await user.press("y")
            await user.see("B of 2.5 MB", "%")
            await user.press("escape")
            await user.see("The download has stopped")
            hub.hold.set()
            assert user.chat.model == "compat/fake"
            await user.send("/model local/owner/repository/m.gguf")
            await user.see("of it is here already")
