"""Errors, retries, limits of time, proxies and certificates."""

import asyncio
import email.utils
import json
import threading
import time

import pytest

from talos.core.errors import ProviderError, WindowOverflow
from talos.core.events import Retrying, TextDelta
from talos.providers import connection
from talos.providers.endpoint import model_endpoint
from talos.providers.faults import refusal
from talos.settings.schema import Settings
from tests.providers.talk import MODELS, ask, pieces, request, streamed

ENDPOINT = model_endpoint(Settings(), "openai/x")


def refused(status, message, **headers):
    return refusal(ENDPOINT, status, json.dumps({"error": {"message": message}}), headers)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("fault", ["drop", "end", "error"])
async def test_a_stream_that_breaks_is_tried_again_and_only_its_last_try_counts(fake, connect, model, fault):
    fake.reply("A false start here", calls=[("read", {"path": "void"})], fault=fault)
    fake.reply("Whole.")
    stream = await pieces(connect(model))
    [retry] = [index for index, piece in enumerate(stream) if isinstance(piece, Retrying)]
    assert streamed(stream[retry:]) == stream[-1].message.text == "Whole."
    assert stream[-1].message.calls == ()


async def test_a_kept_connection_that_the_server_has_closed_is_replaced_without_a_word(fake, connect):
    provider = connect()
    await ask(provider)
    fake.reply(hang_up=True)
    got = await pieces(provider)
    assert got[-1].message.text == "Done." and not any(isinstance(piece, Retrying) for piece in got)
    assert fake.requests[0].port == fake.requests[1].port != fake.requests[2].port


async def test_retries_are_shown_and_end_with_what_to_do(fake, connect):
    fake.fail(529, "Overloaded", times=9, retry_after=None)
    seen = []
    with pytest.raises(ProviderError, match=r"529: Overloaded\. Try again in a while"):
        async for piece in connect().stream(request()):
            seen += [piece] * isinstance(piece, Retrying)
    assert [retry.attempt for retry in seen] == [1, 2, 3, 4, 5]
    assert seen[-1].seconds > 4 * seen[0].seconds
    assert len(fake.requests) == 6


async def test_the_wait_that_a_server_asks_for_is_shown_and_can_be_cancelled(fake, connect):
    fake.fail(429, "Slow down", retry_after=100)
    stream = connect().stream(request())
    while not isinstance(piece := await anext(stream), Retrying):
        pass
    waiting = asyncio.ensure_future(anext(stream))
    await asyncio.sleep(0)
    waiting.cancel()
    await asyncio.wait([waiting])
    assert (piece.seconds, len(fake.requests), waiting.cancelled()) == (100, 1, True)


def test_retry_after_comes_in_milliseconds_seconds_or_as_a_date():
    assert refused(429, "x", **{"retry-after-ms": "250", "retry-after": "9"}).wait == 0.25
    assert 30 < refused(503, "x", **{"retry-after": email.utils.formatdate(time.time() + 90)}).wait <= 90
    assert refused(503, "x", **{"retry-after": "nan"}).wait is None


@pytest.mark.parametrize(
    ("status", "message", "headers", "words"),
    [
        (429, "You exceeded your current quota: insufficient_quota", {}, "used up"),
        (400, "Your credit balance is too low to access the Anthropic API.", {}, "used up"),
        (402, "Payment required", {}, "used up"),
        (429, "Slow down", {"retry-after": "3600"}, "60 minutes"),
        (500, "No", {"x-should-retry": "false"}, "talos doctor"),
        (413, "Request too large on tokens per minute (TPM). Reduce the length of the messages", {}, "rate limit"),
        (401, "Incorrect", {}, "OPENAI_API_KEY"),
        (404, "The model `x` does not exist", {}, "talos models"),
        (404, "Not found", {}, "ends in /v1"),
    ],
)
def test_what_waiting_cannot_mend_is_not_retried_and_names_the_way_out(status, message, headers, words):
    fault = refused(status, message, **headers)
    assert fault.tries == 1
    assert message.rstrip(".") in str(fault) and words in str(fault)


@pytest.mark.parametrize(
    ("message", "window", "tokens"),
    [
        ("prompt is too long: 210000 tokens > 200000 maximum", 200_000, 210_000),
        ("input length and `max_tokens` exceed context limit: 190000 + 16000 > 200000", 200_000, 190_000),
        (
            "This model's maximum context length is 128,000 tokens. Your messages resulted in 131072 tokens.",
            128_000,
            131_072,
        ),
        ("The input token count (34000) exceeds the maximum number of tokens allowed (32768).", 32_768, 34_000),
        ("Prompt contains 40000 tokens, too large for model with 32768 maximum context length", 32_768, 40_000),
        (
            "Trying to keep the first 5000 tokens. The model is loaded with context length of only 4096 tokens",
            4096,
            None,
        ),
        ("Please reduce the length of the messages or completion.", None, None),
        ("Your input exceeds the context window of this model.", None, None),
    ],
)
def test_an_overflow_is_recognised_with_the_numbers_that_it_gives(message, window, tokens):
    overflow = refused(400, message)
    assert isinstance(overflow, WindowOverflow)
    assert (overflow.window, overflow.tokens) == (window, tokens)


async def test_a_slow_start_and_a_stall_have_separate_limits(fake, connect):
    never = threading.Event()
    for _ in range(2):
        fake.reply("Begins and then stops", pause=never)
    with pytest.raises(ProviderError, match=r"stalled for 0\.05 s.*stall_timeout"):
        await ask(connect(start_timeout=60, stall_timeout=0.05))
    for _ in range(2):
        fake.reply("Late", hold=never)
    with pytest.raises(ProviderError, match=r"nothing in 0\.05 s.*start_timeout"):
        await ask(connect(start_timeout=0.05, stall_timeout=60))


async def test_a_stream_can_be_left_in_mid_reply(fake, connect):
    fake.reply("Begins and then stops", pause=threading.Event())
    provider = connect()
    stream = provider.stream(request())
    while not isinstance(await anext(stream), TextDelta):
        pass
    await stream.aclose()
    assert (await ask(provider)).message.text == "Done."


async def test_a_dead_server_is_named_with_how_to_start_it(fake, connect):
    fake.close()
    provider = connect("ollama/fake")
    await provider.warm()
    with pytest.raises(ProviderError, match=f"{fake.root}.*ollama serve"):
        await ask(provider)


@pytest.mark.parametrize(
    ("kind", "body"), [("text/html", b"<html>Sign in</html>"), ("text/event-stream", b"data: [1]\n\n")]
)
async def test_another_kind_of_server_is_not_mistaken_for_a_model(fake, connect, kind, body):
    fake.reply(raw=[body], headers={"Content-Type": kind})
    with pytest.raises(ProviderError, match="did not answer as a model server"):
        await ask(connect())


async def test_an_endless_line_is_given_up(fake, connect, monkeypatch):
    monkeypatch.setattr(connection, "MAX_BODY", 1 << 20)
    fake.reply(raw=iter(lambda: b"x" * 65536, None))
    with pytest.raises(ProviderError, match="over 1 MB"):
        await ask(connect())


async def test_a_missing_key_is_named_before_any_connection(connect):
    with pytest.raises(ProviderError, match=r"Anthropic needs a key\. Set ANTHROPIC_API_KEY"):
        await ask(connect("anthropic/x", base_url=None))


async def test_a_refused_key_is_not_repeated_and_can_be_put_right(fake, connect, monkeypatch):
    provider = connect()
    monkeypatch.setenv("TALOS_API_KEY", "the-wrong-key")
    fake.fail(401, "Incorrect API key provided: the-wrong-key")
    with pytest.raises(ProviderError, match=r"provided: \[key\]"):
        await ask(provider)
    monkeypatch.setenv("TALOS_API_KEY", "the-right-key")
    await ask(provider)
    assert fake.requests[-1].headers["authorization"] == "Bearer the-right-key"


async def test_errors_inside_streams_leave_no_connection_open(fake, connect):
    provider = connect()
    for _ in range(12):
        fake.reply("Some text here.", fault="error")
        await ask(provider)
    pool = provider._connection._client._transport._pool
    assert [one.info() for one in pool.connections if "ACTIVE" in one.info()] == []
