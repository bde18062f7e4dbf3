"""Recorded traffic of real servers, cut at arbitrary bytes. It lies outside the project, and may be absent."""

import http.client
import io
import json
import os
import random
from pathlib import Path
from types import SimpleNamespace

import pytest

from talos.core.errors import ProviderError, WindowOverflow
from talos.core.events import ReasoningDelta, Retrying
from tests.providers.talk import ask, pieces, request, results, streamed

FOLDER = Path(os.environ.get("TEST_RECORDINGS") or Path(__file__).parents[3] / "shared" / "providers")
MODELS = {"completions": "compat/fake", "messages": "anthropic/fake", "responses": "openai/fake", "chat": "ollama/fake"}
# Recordings of an error, and words of the server's that must reach the user.
ERRORS = {
    "anthropic-error-400.0": "does not support effort level",
    "chat-groq-error-in-stream.0": "validation failed",
    "chat-openrouter-error-in-stream.0": "Token limit reached",
    **{f"chat-openrouter-429.{index}": "rate-limited upstream" for index in range(3)},
    "responses-orphan-reasoning-400.1": "without its required following item",
    "ollama.tools-unsupported": "does not support tools",
}

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="TEST_RECORDINGS names no folder of recordings")


def load():
    for file in sorted(FOLDER.glob("hosted/*.json")):
        for index, pair in enumerate(json.loads(file.read_bytes())):
            answer = pair["response"]
            body = answer["body"] if isinstance(answer["body"], str) else json.dumps(answer["body"])
            kind = answer["headers"]["content-type"]
            yield f"{file.stem}.{index}", pair["request"]["url"], answer["status"], kind, body.encode()
    for file in sorted(FOLDER.glob("local/*/*.response.http")):
        answer = http.client.HTTPResponse(SimpleNamespace(makefile=lambda _, file=file: io.BytesIO(file.read_bytes())))
        answer.begin()
        url = file.with_name(file.name.replace(".response.", ".request.")).read_text().split()[1]
        name = f"{file.parent.name.partition('-')[0]}.{file.name.partition('.')[0]}"
        yield name, url, answer.status, answer.headers["content-type"], answer.read()


ALL = {
    name: SimpleNamespace(
        model=MODELS.get(url.split("?")[0].split("#")[0].split("/")[-1]), status=status, kind=kind, body=body
    )
    for name, url, status, kind, body in load()
}
OVERFLOWS = [name for name, one in ALL.items() if one.model and one.status == 400 and name not in ERRORS]
REPLIES = [name for name, one in ALL.items() if one.model and name not in (*ERRORS, *OVERFLOWS)]


def replay(fake, name, longest=40):
    one, sizes, chunks, start = ALL[name], random.Random(name), [], 0
    while start < len(one.body):
        chunks.append(one.body[start : start + sizes.randint(1, longest)])
        start += len(chunks[-1])
    fake.reply(raw=chunks, status=one.status, headers={"Content-Type": one.kind})
    return one.model


def objects(value):
    """Every JSON object in a value, at any depth, in order."""
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from objects(inner)


def expected(one):
    """The text, the calls, and the input, output and cached tokens, read from the whole body and not as talos does."""
    lines = [line[5:] for line in one.body.split(b"\n") if line.startswith(b"data:") and b"[DONE]" not in line]
    events = [json.loads(line) for line in lines or [one.body]]
    found = list(objects(events))
    usage = {key: value for each in found for key, value in (each.get("usage") or {}).items() if value is not None}
    if one.model == "ollama/fake":
        return events[0]["message"]["content"], [], (events[0]["prompt_eval_count"], events[0]["eval_count"], None)
    if one.model == "openai/fake":
        final = list(objects(events[-1].get("response", events[-1])["output"]))
        text = "".join(each["text"] for each in final if each.get("type") == "output_text")
        calls = [(each["name"], each["arguments"]) for each in final if each.get("type") == "function_call"]
        return (
            text,
            calls,
            (usage["input_tokens"], usage["output_tokens"], usage["input_tokens_details"]["cached_tokens"]),
        )
    if one.model == "anthropic/fake":
        text = "".join(each["text"] for each in found if each.get("type") in ("text", "text_delta"))
        calls = [
            (
                block["name"],
                "".join(e["delta"]["partial_json"] for e in events if "delta" in e and e.get("index") == index),
            )
            for index, block in ((event.get("index"), event.get("content_block", {})) for event in events)
            if block.get("type") == "tool_use"
        ]
        total = sum(value for key, value in usage.items() if key.endswith("input_tokens"))
        return text, calls, (total, usage["output_tokens"], usage.get("cache_read_input_tokens"))
    text = "".join(each["content"] for each in found if isinstance(each.get("content"), str))
    functions = [each["function"] for each in found if "function" in each]
    calls = [(functions[0]["name"], "".join(each.get("arguments") or "" for each in functions))] if functions else []
    if not usage:
        return text, calls, (None, None, None)
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    return text, calls, (usage["prompt_tokens"], usage["total_tokens"] - usage["prompt_tokens"], cached)


@pytest.mark.parametrize("name", REPLIES)
async def test_a_recorded_reply_gives_its_text_calls_and_usage(fake, connect, name):
    text, calls, usage = expected(ALL[name])
    got = await pieces(connect(replay(fake, name)))
    message, counts = got[-1].message, got[-1].usage
    assert len(fake.requests) == 1
    assert streamed(got) == text
    assert message.text.split() == text.split() or message.text.replace("\n\n", "") == text.replace("\n\n", "")
    assert streamed(got, ReasoningDelta).split() == " ".join(part.text for part in message.reasoning).split()
    assert [(call.name, json.loads(call.arguments)) for call in message.calls] == [
        (name, json.loads(arguments or "{}")) for name, arguments in calls
    ]
    assert (counts.input, counts.output, counts.cache_read) == usage


@pytest.mark.parametrize(("name", "words"), ERRORS.items())
async def test_a_recorded_error_reaches_the_user_in_the_servers_words(fake, connect, name, words):
    try:
        said = next(piece.cause for piece in await pieces(connect(replay(fake, name))) if isinstance(piece, Retrying))
    except ProviderError as error:
        said = str(error)
    assert words in said


@pytest.mark.parametrize("name", OVERFLOWS)
async def test_a_recorded_overflow_is_recognised(fake, connect, name):
    with pytest.raises(WindowOverflow) as overflow:
        await ask(connect(replay(fake, name)))
    assert overflow.value.window == (512 if name.startswith("llama") else None)


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("anthropic-thinking-tool-loop.0", "signature"),
        ("anthropic-redacted-thinking.0", "data"),
        ("responses-encrypted-round-trip.0", "encrypted_content"),
    ],
)
async def test_recorded_reasoning_is_sent_back_as_it_came(fake, connect, name, key):
    provider = connect(replay(fake, name))
    message = (await ask(provider)).message
    await ask(provider, "hi", message, *(results(message) or ["go on"]))
    sent = [each[key] for each in objects(fake.requests[1].body) if key in each]
    assert sent and all(len(seal) > 100 and json.dumps(seal).encode() in ALL[name].body for seal in sent)


@pytest.mark.parametrize(
    ("name", "model", "path"),
    [
        ("anthropic-cache-count-tokens.0", "anthropic/fake", "/v1/messages/count_tokens"),
        ("llama.messages-count-tokens", "anthropic/fake", "/v1/messages/count_tokens"),
        ("responses-count-tokens.0", "openai/fake", "/v1/responses/input_tokens"),
    ],
)
async def test_a_recorded_count_is_read(fake, connect, name, model, path):
    fake.pages[path] = json.loads(ALL[name].body)
    assert await connect(model).count(request()) == fake.pages[path]["input_tokens"]


async def test_llama_servers_recorded_pages_give_its_window_and_count(fake, connect):
    for path in ("/v1/models", "/props", "/apply-template", "/tokenize"):
        fake.pages[path] = json.loads(ALL[f"llama.{path.rpartition('/')[2]}"].body)
    provider = connect()
    assert await provider.count(request()) == len(fake.pages["/tokenize"]["tokens"])
    assert (provider.info.window, provider.info.source, provider.constrained) == (512, "engine", True)
