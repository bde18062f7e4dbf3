"""Which model a first run takes, and which it offers."""

import pytest
from msgspec.structs import replace

from talos.providers.discover import choose_model
from talos.providers.offers import Offer, all_offers
from talos.providers.presets import PRESETS
from talos.settings.schema import ProviderSettings, Settings
from tests.fake.script import Scripted

pytestmark = pytest.mark.usefixtures("online")


@pytest.fixture
def at_its_usual_address(fake, monkeypatch):
    fake.pages["/v1/models"] = {"data": [{"id": "text-embedding-3"}, {"id": "fake", "max_model_len": 9000}]}
    fake.pages["/api/tags"] = {"models": [{"name": "nomic-embed-text:latest"}, {"name": "fake"}]}
    return lambda name: monkeypatch.setitem(PRESETS, name, replace(PRESETS[name], url=fake.url))


async def test_with_no_key_and_no_server_nothing_is_chosen():
    assert await choose_model(Settings()) is None


@pytest.mark.parametrize("provider", [name for name, preset in PRESETS.items() if preset.key_page])
async def test_a_key_alone_is_enough_and_is_named(monkeypatch, provider):
    variable = PRESETS[provider].key_variables[-1]
    monkeypatch.setenv(variable, "a-key")
    choice = await choose_model(Settings())
    assert choice.why == f"Using {provider}/{PRESETS[provider].model}, since {variable} is set."


@pytest.mark.parametrize("provider", ["ollama", "llamacpp", "lmstudio", "vllm"])
async def test_a_running_server_gives_its_first_model_that_can_chat(fake, at_its_usual_address, provider):
    at_its_usual_address(provider)
    choice = await choose_model(Settings())
    assert choice.model == f"{provider}/fake"
    assert f"{PRESETS[provider].title} is running at {fake.root.removeprefix('http://')}" in choice.why


async def test_offline_it_looks_for_no_server(fake, at_its_usual_address):
    at_its_usual_address("ollama")
    assert (await choose_model(Settings(offline=True)), fake.probes) == (None, [])


@pytest.mark.parametrize("page", [Scripted(raw=[b"<html>A shop</html>"]), {"data": []}, {"data": 3}, [None]])
async def test_another_program_on_a_usual_port_is_passed_over(fake, at_its_usual_address, page):
    at_its_usual_address("llamacpp")
    fake.pages["/v1/models"] = page
    assert await choose_model(Settings()) is None


async def test_a_server_in_the_settings_wins_over_a_key_and_a_key_over_one_found(
    fake, at_its_usual_address, monkeypatch
):
    at_its_usual_address("vllm")
    monkeypatch.setenv("GROQ_API_KEY", "a-key")
    assert (await choose_model(Settings())).model.startswith("groq/")
    assert (await choose_model(Settings(providers={"mine": ProviderSettings(base_url=fake.url)}))).model == "mine/fake"


async def test_a_vendors_variables_that_lead_elsewhere_give_a_model_that_is_there(fake, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key")
    monkeypatch.setenv("OPENAI_BASE_URL", fake.url)
    assert (await choose_model(Settings())).model == "openai/fake"
    fake.pages["/v1/models"]["data"].append({"id": PRESETS["openai"].model})
    assert (await choose_model(Settings())).model == f"openai/{PRESETS['openai'].model}"


async def test_a_downloaded_model_is_the_last_resort(home):
    pytest.importorskip("xllamacpp")
    (file := home / "talos/gguf/owner/repository/m.gguf").parent.mkdir(parents=True)
    file.with_suffix(".gguf.part").touch()
    assert await choose_model(Settings()) is None
    file.touch()
    assert (await choose_model(Settings())).model == "local/owner/repository/m.gguf"


async def test_offers_have_windows_and_prices_even_while_a_vendor_is_down(at_its_usual_address, monkeypatch):
    at_its_usual_address("vllm")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key")
    claude, served, *embedded = await all_offers(Settings())
    assert claude.name == f"anthropic/{PRESETS['anthropic'].model}"
    assert claude.window >= 200_000 and 0 < claude.input_price < claude.output_price and not claude.local
    assert served == Offer("vllm/fake", 9000, local=True)
    assert all(offer.name.startswith("local/") and "GB download" in offer.note for offer in embedded)
