"""Every adapter against real servers. Any chat model will do, however small; docs/models.md says how to run them."""

import os

import pytest

from talos.core.errors import WindowOverflow
from talos.core.messages import Message, ToolCall
from tests.providers.talk import ask, pieces, request, results, streamed

pytestmark = pytest.mark.live

LLAMA = [("LLAMACPP", protocol) for protocol in ("compat", "anthropic", "openai")]
OLLAMA = [("OLLAMA", protocol) for protocol in ("ollama", "compat", "anthropic", "openai")]
QUESTION = "What is the capital of France?"


@pytest.fixture
def live(connect, server_name, protocol):
    """Opens the server's model in that protocol."""
    url, model = (os.environ.get(f"TALOS_LIVE_{server_name}_{what}") for what in ("URL", "MODEL"))
    if not (url and model):
        pytest.skip(f"TALOS_LIVE_{server_name}_URL and TALOS_LIVE_{server_name}_MODEL are not set")

    def opened(native_ollama=False, **options):
        return connect(f"{protocol}/{model}", base_url=url, dialect={"native_ollama": native_ollama}, **options)

    return opened


def on(pairs):
    return pytest.mark.parametrize(("server_name", "protocol"), pairs)


@on(LLAMA + OLLAMA)
async def test_a_reply_streams_and_a_second_turn_is_counted_whole(live):
    provider = live()
    got = await pieces(provider, QUESTION, tools=(), max_tokens=32)
    first = got[-1]
    second = await ask(provider, QUESTION, first.message, "And of Spain?", tools=(), max_tokens=16)
    assert streamed(got).strip() == first.message.text.strip() != ""
    assert 0 < first.usage.output <= 32
    assert 10 < first.usage.input < second.usage.input - first.usage.output + 2
    assert provider.info.source == "engine"


@on(LLAMA + OLLAMA)
async def test_a_reply_that_meets_the_cap_says_so(live):
    reply = await ask(live(), "Write a long story about a lighthouse.", tools=(), max_tokens=16)
    assert (reply.stop, reply.usage.output) == ("length", 16)


@on(LLAMA + OLLAMA)
async def test_a_call_and_its_result_reach_the_model(live):
    """The model's template must take tools."""
    provider, call = live(tool_calls="native"), Message("assistant", (ToolCall("call_1", "read", '{"path": "a"}'),))
    short, long = [await ask(provider, QUESTION, call, *results(call, "word " * n), max_tokens=16) for n in (1, 101)]
    assert long.usage.input - short.usage.input >= 100


@on([LLAMA[0], *OLLAMA[:2]])
async def test_a_constrained_reply_is_a_step(live):
    message = (await ask(live(tool_calls="schema"), "Read the file a.txt.", max_tokens=500)).message
    assert message.reasoning and (message.text or message.calls[0].name == "read")
    assert not message.text.startswith('{"thought"')


@on(LLAMA[:2])
async def test_the_count_before_a_request_is_its_usage(live):
    provider = live()
    assert await provider.count(request(QUESTION)) == (await ask(provider, QUESTION, max_tokens=16)).usage.input


@on(LLAMA + OLLAMA)
async def test_too_long_a_chat_is_refused_and_never_cut(live, server_name):
    provider = live(native_ollama=True, window=2048 if server_name == "OLLAMA" else None)
    await provider.describe()
    history = ["word " * provider.info.window, (await ask(provider, tools=(), max_tokens=16)).message, QUESTION]
    with pytest.raises(WindowOverflow):
        await ask(provider, *history, tools=(), max_tokens=16)
    assert provider.info.window_source != "guess"
