"""Setting up a key or a server's address, and where keys are kept."""

import keyring.core
import pytest

from talos.core.errors import TalosError
from talos.providers import keys
from talos.providers.setup import connect_address, connect_key, keyed_providers
from talos.settings.schema import Settings
from tests.fake import FakeServer
from tests.providers.talk import ask, files_holding, guarded, settings_for

KEY = "the-secret-key"


@pytest.fixture
def groq(fake):
    """Settings in which the fake stands for Groq, and wants KEY."""
    fake.pages["/v1/models"] = guarded(KEY, {"data": [{"id": "a"}, {"id": "openai/gpt-oss-120b"}]})
    return settings_for("groq", base_url=fake.url)


async def test_a_key_is_kept_only_in_the_keyring_and_goes_only_to_its_host(fake, groq, connect, vault, home):
    connected = await connect_key(groq, "groq", f" {KEY}\r\n")
    assert (connected.model, connected.note) == ("groq/openai/gpt-oss-120b", "")
    keys._held.clear()  # As after a restart.
    assert [one.name for one in keyed_providers(groq) if one.has_key] == ["groq"]
    await ask(connect("groq/a"))
    with FakeServer() as other:
        await ask(connect("groq/a", base_url=other.url))
    assert fake.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "authorization" not in other.requests[0].headers
    assert files_holding(KEY, home) == [home / "vault.json"]


@pytest.mark.parametrize(
    ("value", "words"), [("a-wrong-key", "was not saved"), (" ", "is empty"), ("“key”", "characters that no key has")]
)
async def test_a_bad_key_is_not_kept(groq, vault, value, words):
    with pytest.raises(TalosError, match=words):
        await connect_key(groq, "groq", value)
    assert (vault(), keys.in_use()) == ({}, set())


@pytest.mark.parametrize("backend", ["fail", "null"])
async def test_without_a_keyring_a_key_lasts_for_the_run_and_says_so(fake, groq, connect, home, monkeypatch, backend):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", f"keyring.backends.{backend}.Keyring")
    monkeypatch.setattr(keyring.core, "_keyring_backend", None)
    assert "Set GROQ_API_KEY to keep it" in (await connect_key(groq, "groq", KEY)).note
    await ask(connect("groq/a"))
    assert fake.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert files_holding(KEY, home) == []


async def test_a_variable_wins_over_the_keyring_and_the_set_up_says_so(fake, groq, connect, vault, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "an-older-key")
    assert "GROQ_API_KEY is set" in (await connect_key(groq, "groq", KEY)).note
    keys._held.clear()
    await ask(connect("groq/a"))
    assert fake.requests[0].headers["authorization"] == "Bearer an-older-key"


async def test_a_locked_keyring_is_named_and_can_be_unlocked_without_leaving(groq, connect, vault, home):
    await connect_key(groq, "groq", KEY)
    keys._held.clear()
    (home / "locked").touch()
    provider = connect("groq/a")
    with pytest.raises(TalosError, match=r"it is locked\. Unlock it"):
        await ask(provider)
    (home / "locked").unlink()
    assert (await ask(provider)).message.text == "Done."


async def test_a_key_can_be_saved_for_a_gateway_that_lists_no_models(fake, vault):
    fake.pages.clear()
    await connect_key(settings_for("mine", base_url=fake.url), "mine", KEY)
    assert list(vault().values()) == [KEY]


@pytest.mark.parametrize(
    "form", ["{host}", " http://{host}/ ", "http://{host}/v1/", "http://{host}/v1/chat/completions"]
)
async def test_an_address_is_understood_as_people_paste_it(fake, home, form):
    connected = await connect_address(Settings(), form.format(host=fake.root.removeprefix("http://")))
    assert connected.model == "compat/fake"
    assert f'[providers.compat]\nbase_url = "{fake.url}"' in (home / "talos/config.toml").read_text()


@pytest.mark.parametrize(("owner", "model"), [("llamacpp", "llamacpp/m"), ("vllm", "vllm/m"), ("me", "ollama/m:1b")])
async def test_the_runtime_at_an_address_is_recognised(fake, owner, model):
    fake.pages["/v1/models"] = {"data": [{"id": model.partition("/")[2], "owned_by": owner}]}
    fake.pages["/api/version"] = {"version": "0.24.0"}
    assert (await connect_address(Settings(), fake.root)).model == model


@pytest.mark.parametrize(
    ("page", "words"),
    [({"data": None}, "has no model"), ({"shop": 1}, "Check the address"), (guarded(KEY, {}), "401")],
)
async def test_an_address_that_gives_no_model_is_not_saved(fake, home, page, words):
    fake.pages["/v1/models"] = page
    with pytest.raises(TalosError, match=words):
        await connect_address(Settings(), fake.url)
    assert not (home / "talos/config.toml").exists()


async def test_an_address_and_its_key_serve_the_open_chat(fake, open_chat, vault, home):
    fake.key, fake.pages["/v1/models"] = KEY, guarded(KEY, fake.pages["/v1/models"])
    chat = await open_chat()
    await chat.set_model((await chat.models.try_address(fake.root, KEY)).model)
    assert await chat.ask("hi") == "Done."
    assert files_holding(KEY, home) == [home / "vault.json"]
