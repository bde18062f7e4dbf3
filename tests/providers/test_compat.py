"""Chat completions: the dialects of requests, and the habits of streams."""

import itertools
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talos.core.errors import TalosError
from talos.core.events import ReasoningDelta
from talos.core.messages import Message, ToolCall
from talos.providers.compat_draft import ChatDraft
from tests.providers.talk import ask, deltas, pieces, results, streamed

FOREIGN = Message("assistant", (ToolCall("toolu_01ABCDEF", "read", "{}"),))


def call(id=None, name=None, arguments=None, **rest):
    return {"tool_calls": [{"id": id, "function": {"name": name, "arguments": arguments}, **rest}]}


async def test_mistral_gets_short_ids_and_no_stream_options(fake, connect):
    await ask(connect("mistral/fake"), "go", FOREIGN, *results(FOREIGN))
    assert re.fullmatch("[A-Za-z0-9]{9}", fake.requests[0].messages[-1]["tool_call_id"])
    assert "stream_options" not in fake.requests[0].body


async def test_mistral_gets_its_thinking_back_with_the_signature(fake, connect):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}], "signature": "signed"}
    fake.reply(raw=deltas({"content": [thinking]}, {"content": "Yes."}))
    provider = connect("mistral/fake")
    await ask(provider, "hi", (await ask(provider)).message, "go on")
    assert fake.requests[1].messages[2]["content"] == [thinking, {"type": "text", "text": "Yes."}]


async def test_deepseek_gets_reasoning_on_every_assistant_message(fake, connect):
    await ask(connect("deepseek/fake"), "go", FOREIGN, *results(FOREIGN))
    assert fake.requests[0].messages[2]["reasoning_content"] == ""


async def test_gemini_gets_its_signature_back_and_a_dummy_for_foreign_calls(fake, connect):
    extra, provider = {"google": {"thought_signature": "abc"}}, connect("gemini/fake")
    fake.reply(raw=deltas(call("", "read", "{}"), call(extra_content=extra)))
    own = (await ask(provider)).message
    await ask(provider, "go", FOREIGN, *results(FOREIGN), own, *results(own))
    sent = [message["tool_calls"][0]["extra_content"] for message in fake.requests[1].messages[2::2]]
    assert sent == [{"google": {"thought_signature": "skip_thought_signature_validator"}}, extra]


async def test_openrouter_gets_whole_reasoning_blocks_back_and_cache_marks_for_claude(fake, connect):
    provider, block = connect("openrouter/anthropic/x"), {"type": "reasoning.text", "format": "anthropic-claude-v1"}
    parts = [{"text": "Let "}, {"text": "me."}, {"signature": "sig"}]
    fake.reply(raw=deltas(*({"reasoning_details": [block | part]} for part in parts), call("a", "read", "{}")))
    own = (await ask(provider)).message
    await ask(provider, "hi", own, *results(own))
    messages = fake.requests[1].messages
    assert own.parts[0].bound
    assert messages[2]["reasoning_details"] == [block | {"text": "Let me.", "signature": "sig"}]
    assert ["cache_control" in json.dumps(message) for message in messages] == [True, True, False, True]


async def test_a_provider_of_the_users_own_has_its_key_headers_and_body(fake, connect, monkeypatch):
    monkeypatch.setenv("BOX_KEY", "secret-of-the-box\n")
    dialect = {"max_tokens_field": "max_completion_tokens", "body": {"top_k": 5}, "headers": {"X-Team": "a"}}
    await ask(connect("box/fake", key_variable="BOX_KEY", dialect=dialect, base_url=f"{fake.url}/?api-version=1"))
    sent = fake.requests[0]
    assert sent.path == "/v1/chat/completions?api-version=1"
    assert (sent.headers["authorization"], sent.headers["x-team"]) == ("Bearer secret-of-the-box", "a")
    assert (sent.body["max_completion_tokens"], sent.body["top_k"]) == (2000, 5)


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        ("sonnet", {}, "PROVIDER/NAME"),
        ("compat/x", {"base_url": None}, "--base-url"),
        ("compat/x", {"base_url": "ftp://host"}, "not a server's address"),
        ("compat/x", {"base_url": "http://host:port"}, "not a server's address"),
        ("compat/x", {"dialect": {"brigde": False}}, "brigde.*bridge"),
    ],
)
def test_a_wrong_name_address_or_dialect_is_explained(connect, model, options, words):
    with pytest.raises(TalosError, match=words):
        connect(model, **options)


async def test_a_summary_carries_the_tools_but_may_not_call_them(fake, connect):
    await ask(connect(), purpose="summary")
    assert (fake.of("summary")[0].tools, fake.requests[0].body["tool_choice"]) == (["read"], "none")


async def test_an_option_that_the_server_refuses_is_changed_once_and_for_all(fake, connect):
    provider = connect()
    fake.fail(400, "Unrecognized request argument supplied: stream_options")
    fake.fail(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    await ask(provider)
    await ask(provider)
    assert {"stream_options", "max_tokens", "max_completion_tokens"} & set(fake.requests[3].body) == {
        "max_completion_tokens"
    }


@pytest.mark.parametrize(
    "stream",
    [
        [
            call("a", "read", '{"path":', index=0),
            call("b", "read", '{"path":"b"}', index=1),
            call(None, None, '"a"}', index=0),
        ],
        [call("a", "read", '{"path":'), call(None, None, '"a"}'), call("b", "read", '{"path":"b"}')],
        [call("a", "read", '{"path":"a"}', index=0), call("b", "read", '{"path":"b"}', index=0)],
        [call("", "read", '{"path":"a"}'), call("", "read", {"path": "b"})],
        [call("0", "read", '{"path":"a"}', index=0), call("0", "read", '{"path":"b"}', index=1)],
    ],
    ids=["interleaved", "no index", "always index 0", "no id or index", "one id"],
)
async def test_two_calls_stay_two_however_they_are_numbered(fake, connect, stream):
    fake.reply(raw=deltas(*stream))
    calls = (await ask(connect())).message.calls
    assert [json.loads(call.arguments)["path"] for call in calls] == ["a", "b"]
    assert len({call.id for call in calls} - {""}) == 2


async def test_an_id_that_the_chat_already_has_is_replaced(fake, connect):
    fake.reply(raw=deltas(call(FOREIGN.calls[0].id, "read", "{}")))
    assert (await ask(connect(), "go", FOREIGN, *results(FOREIGN))).message.calls[0].id != FOREIGN.calls[0].id


async def test_halves_of_a_surrogate_pair_are_joined_and_a_lone_one_is_replaced(fake, connect):
    fake.reply(raw=deltas({"content": "a\ud83d"}, {"content": "\ude00b\ud83d"}))
    assert (await ask(connect())).message.text == "a😀b\ufffd"


async def test_a_long_fast_stream_arrives_whole_in_far_fewer_pieces(fake, connect):
    words = [f"w{number} " for number in range(2000)]
    fake.reply(raw=deltas({"reasoning": "hm"}, *({"content": word} for word in words)))
    stream = await pieces(connect())
    assert (streamed(stream), streamed(stream, ReasoningDelta)) == ("".join(words), "hm")
    assert len(stream) < 1000


@given(st.lists(st.integers(0, 50)))
def test_inline_thinking_is_told_from_text_wherever_the_deltas_break(cuts):
    written, draft = "\n<think>a < b </t></think>Use <think> tags.", ChatDraft("m")
    ends = sorted({0, *cuts, len(written)})
    for start, end in itertools.pairwise(ends):
        draft.feed({"choices": [{"delta": {"content": written[start:end]}}]})
    assert [part.text.strip() for part in draft.parts()] == ["a < b </t>", "Use <think> tags."]
    assert streamed(draft.deltas()).strip() == "Use <think> tags."
