"""Windows, prices and what else is known of a model."""

import datetime
import subprocess
import sys

import genai_prices
import pytest

from talos.core.messages import Message, Usage
from talos.providers.catalogue import look_up
from talos.providers.endpoint import model_endpoint, provider_endpoint
from talos.providers.presets import PRESETS
from talos.settings.schema import Settings
from tests.providers.talk import PICTURE, ask, request

LLAMA = {
    "/v1/models": {"data": [{"id": "m.gguf", "owned_by": "llamacpp", "meta": {"n_ctx_train": 8192}}]},
    "/props": {
        "default_generation_settings": {"n_ctx": 4096},
        "total_slots": 2,
        "modalities": {"vision": False},
        "chat_template_caps": {"supports_tools": True, "supports_tool_calls": False},
    },
    "/apply-template": lambda sent: {"prompt": " ".join(message["role"] for message in sent.body["messages"])},
    "/tokenize": lambda sent: {"tokens": sent.body["content"].split()},
}


def ollama(parameters="", trained=131_072, loaded=4096):
    info = {"general.architecture": "llama", "llama.context_length": trained}
    return {
        "/api/show": {"parameters": parameters, "model_info": info, "capabilities": ["completion", "tools"]},
        "/api/ps": {"models": [{"name": "fake:latest", "context_length": loaded}]},
    }


async def window(provider):
    await provider.describe()
    return provider.info.window, provider.info.window_source


@pytest.mark.parametrize("field", ["context_length", "context_window", "max_context_length", "max_model_len"])
async def test_the_window_comes_from_the_settings_else_the_server_else_a_guess(fake, connect, field):
    assert await window(connect()) == (128_000, "guess")
    fake.pages["/v1/models"] = {"data": [{"id": "other", field: 1}, {"id": "fake", field: 50_000}]}
    assert await window(connect()) == (50_000, "server")
    assert await window(connect(window=9000)) == (9000, "settings")


@pytest.mark.parametrize("page", [[1], {"data": 5}, {"data": [{"id": "fake", "context_length": "big"}]}, "text"])
async def test_a_list_of_any_other_shape_leaves_a_guess(fake, connect, page):
    fake.pages["/v1/models"] = page
    assert await window(connect()) == (128_000, "guess")


async def test_a_window_learned_from_an_overflow_lasts_until_the_claim_changes(connect):
    await connect(window=128_000).learn_window(32_000)
    assert await window(connect(window=128_000)) == (32_000, "overflow")
    assert await window(connect(window=64_000)) == (64_000, "settings")


async def test_a_hosted_server_is_asked_once_and_then_remembered(fake, connect, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", fake.root)
    fake.pages["/v1/models/x"] = {"max_input_tokens": 777_000, "max_tokens": 64_000}
    for _ in range(2):
        assert await window(connect("anthropic/x", base_url="http://gateway.invalid")) == (777_000, "server")
    assert len(fake.probes) == 1


async def test_llama_cpp_gives_its_window_slots_counts_and_the_limits_of_its_template(fake, connect):
    fake.pages.update(LLAMA)
    provider = connect("compat/any-name")
    assert await window(provider) == (4096, "server")
    assert (provider.info.slots, provider.info.source, await provider.count(request())) == (2, "engine", 2)
    await ask(provider, Message("user", (PICTURE,)))
    assert "cannot see images" in fake.requests[0].last
    assert "response_format" in fake.requests[0].body


async def test_lm_studio_gives_the_window_that_is_loaded(fake, connect):
    loaded = [{"id": "fake", "config": {"context_length": 6000}}]
    fake.pages["/v1/models"] = {"data": [{"id": "fake", "owned_by": "organization_owner"}]}
    fake.pages["/api/v1/models"] = {
        "models": [{"key": "fake", "max_context_length": 99_000, "loaded_instances": loaded}]
    }
    assert await window(connect("lmstudio/fake")) == (6000, "server")


@pytest.mark.parametrize(
    ("pages", "wanted", "expected"),
    [
        (ollama(), None, 32_768),
        (ollama(loaded=65_536), None, 65_536),
        (ollama(trained=8192), None, 8192),
        (ollama("stop x\nnum_ctx    2048"), None, 2048),
        (ollama(), 100_000, 100_000),
        (ollama(trained=8192), 100_000, 8192),
    ],
)
async def test_ollama_is_told_the_very_window_that_is_shown(fake, connect, pages, wanted, expected):
    fake.pages.update(pages)
    provider = connect("ollama/fake", window=wanted)
    await ask(provider)
    assert fake.requests[0].body["options"]["num_ctx"] == provider.info.window == expected


@pytest.mark.parametrize("model", ["compat/fake", "openai/fake", "anthropic/fake"])
@pytest.mark.parametrize("owner", ["library", "bartowski"])
async def test_ollama_behind_another_protocol_is_spoken_to_in_its_own_api(fake, connect, model, owner):
    listed = {"data": [{"id": "fake:latest", "owned_by": owner}]}
    fake.pages.update(ollama() | {"/v1/models": listed, "/api/version": {"version": "0.24.0"}})
    await ask(connect(model))
    await ask(connect(model, dialect={"native_ollama": False}))
    assert [sent.path == "/api/chat" for sent in fake.requests] == [True, False]


@pytest.mark.parametrize(
    ("model", "card", "efforts"),
    [
        ("mistral/fake", {"reasoning_efforts": ["high", "none"]}, ("none", "high")),
        ("openrouter/fake", {"reasoning": {"supported_efforts": ["high", "low", None]}}, ("low", "high")),
        ("groq/fake", {}, ("none", "low", "medium", "high")),
    ],
)
async def test_only_the_efforts_that_a_model_takes_are_offered(fake, connect, model, card, efforts):
    fake.pages["/v1/models"] = {"data": [{"id": "fake", **card}]}
    provider = connect(model, window=9000)
    await provider.describe()
    assert provider.efforts == efforts


@pytest.mark.parametrize(
    ("variable", "value", "provider", "url"),
    [
        ("OLLAMA_HOST", "box", "ollama", "http://box:11434"),
        ("OLLAMA_HOST", "https://box/v1/", "ollama", "https://box"),
        ("ANTHROPIC_BASE_URL", "https://box/anthropic", "anthropic", "https://box/anthropic/v1"),
        ("VLLM_BASE_URL", "http://box:8000", "vllm", "http://box:8000/v1"),
    ],
)
def test_each_vendors_own_variable_is_understood(monkeypatch, variable, value, provider, url):
    monkeypatch.setenv(variable, value)
    assert provider_endpoint(Settings(), provider).url == url


async def test_prices_agree_with_the_catalogues_own_sums_in_every_tier_and_hour():
    names = [f"{name}/{preset.model}" for name, preset in PRESETS.items() if preset.model]
    endpoints = [model_endpoint(Settings(), name) for name in [*names, "anthropic/claude-haiku-5-5"]]
    for endpoint, listed in zip(endpoints, await look_up(endpoints), strict=True):
        for total, hour in [(5000, 2), (5000, 12), (400_000, 2)]:
            now = datetime.datetime(2027, 1, 5, hour, tzinfo=datetime.UTC)
            theirs = genai_prices.Usage(
                input_tokens=total, output_tokens=700, cache_read_tokens=3000, cache_write_tokens=1000
            )
            expected = genai_prices.calc_price(
                theirs, endpoint.model, provider_id=endpoint.preset.catalogue, genai_request_timestamp=now
            )
            assert listed.rates_at(now).cost(Usage(total, 700, 3000, 1000)) == pytest.approx(
                float(expected.total_price)
            )


async def test_the_catalogue_gives_a_window_and_a_price_and_is_read_only_once(connect, monkeypatch):
    assert await window(connect("openai/gpt-6.2-sol")) == (922_000, "catalogue")
    monkeypatch.setattr(sys, "executable", "/absent")
    assert await connect("openai/gpt-6.2-sol").price(Usage(1000, 0)) > 0
    assert await connect("openai/unheard-of").price(Usage(1000, 0)) is None
    assert await connect().price(Usage(1000, 0, cost=0.5)) == 0.5


def test_a_priced_request_loads_no_heavy_library(fake):
    script = f"""
import asyncio, sys
from talos.providers.connect import open_provider
from talos.core.messages import says
from talos.core.providers import Request
from talos.settings.schema import ProviderSettings, Settings
async def main():
    provider = open_provider(Settings(providers=dict(compat=ProviderSettings({fake.url!r}))), "compat/gpt-4o")
    assert "httpx" not in sys.modules
    reply = [piece async for piece in provider.stream(Request("", (), (says("user", "hi"),), 99))][-1]
    assert await provider.price(reply.usage) > 0
    await provider.close()
asyncio.run(main())
print(sorted(set(sys.modules) & set("genai_prices pydantic keyring click rich pygments".split())))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"
