"""Whatever a server sends, the outcome is a reply that can be stored and sent back, or an error for the user."""

import copy
import json

import msgspec
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from talos.core.errors import ProviderError
from talos.core.messages import Message
from talos.providers.connection import Connection
from talos.providers.draft import feed, reply_of
from talos.providers.endpoint import Traits, model_endpoint
from talos.providers.faults import Fault, StreamError, refusal
from talos.providers.served import reading, wire_of
from tests.fake import chat, messages, ollama, responses
from tests.fake.script import Received, Scripted
from tests.providers.talk import deltas, request, results, settings_for

ODD = st.sampled_from([None, True, -1, 1.5, 10**30, float("inf"), float("nan"), "", "x", "\ud83d", "<think>", [], {}])
VALUES = ODD | st.lists(ODD, max_size=2) | st.dictionaries(st.sampled_from(["text", "type", "\udc00"]), ODD, max_size=2)
DIALECTS = deltas(
    {"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "a", "format": "anthropic"}]},
    {"reasoning_details": [{"type": "reasoning.text", "index": 0, "signature": "s"}]},
    {"content": [{"type": "thinking", "thinking": [{"text": "b"}], "signature": "s"}, {"text": "c"}]},
    {"tool_calls": [{"id": "1", "function": {"name": "read", "arguments": {"a": "b"}}, "extra_content": {"g": "s"}}]},
    usage={"prompt_tokens": 5, "total_tokens": 9, "cost": 0.1},
)


def events_of(chunks):
    lines = b"".join(filter(None, chunks)).decode().splitlines()
    return [json.loads(line.removeprefix("data: ")) for line in lines if line.endswith("}")]


def sound(protocol):
    usage = {"input": 9, "output": 3, "cache_read": 2}
    asked = Received("", {}, {"stream_options": {"include_usage": True}}, 0)
    return events_of(protocol.stream(asked, Scripted("Hello.", reasoning="Hm."), [("c", "read", '{"a": 1}')], usage))


STREAMS = {
    "compat/chat": sound(chat),
    "compat/dialects": events_of(DIALECTS),
    "anthropic/messages": sound(messages),
    "openai/responses": sound(responses),
    "ollama/native": sound(ollama),
}


def places(value):
    """Each container in a value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def endpoint_of(model):
    return model_endpoint(settings_for(model.partition("/")[0], base_url="http://model.invalid/v1"), model)


def check(model, events):
    endpoint = endpoint_of(model)
    wire = wire_of(endpoint)
    draft = wire.draft(model)
    try:
        with reading(Connection(endpoint, wire.headers)):
            feed(draft, [json.dumps(event) for event in events])
            shown, reply = draft.deltas(), reply_of(draft.parts(), draft, request())
    except (Fault, StreamError):
        return
    msgspec.json.encode(shown)
    stored = msgspec.json.decode(msgspec.json.encode(reply.message), type=Message)
    msgspec.json.encode(wire.body(endpoint, Traits(), request("hi", stored, *results(stored), "go on"), None))
    assert msgspec.json.decode(msgspec.json.encode(reply.usage), type=type(reply.usage)) == reply.usage


@pytest.mark.parametrize("model", STREAMS)
@settings(max_examples=100)
@given(
    st.lists(st.tuples(st.integers(0, 999), st.sampled_from(["set", "set", "drop"]), VALUES), min_size=1, max_size=3)
)
def test_a_damaged_stream_gives_a_sound_reply_or_an_error(model, changes):
    events = copy.deepcopy(STREAMS[model])
    for place, change, value in changes:
        holders = list(places(events))
        holder, key = holders[place % len(holders)]
        if change == "drop":
            del holder[key]
        else:
            holder[key] = copy.deepcopy(value)
    check(model, events)


@pytest.mark.parametrize("model", STREAMS)
@pytest.mark.parametrize("value", ["\ud83d", True, 7, ["x"]])
def test_no_single_field_can_make_a_reply_unfit_to_store(model, value):
    events = copy.deepcopy(STREAMS[model])
    for holder, key in list(places(events)):
        before, holder[key] = holder[key], value
        check(model, events)
        holder[key] = before


@given(
    st.sampled_from([200, 400, 401, 413, 429, 500]),
    st.recursive(
        ODD | st.text() | st.just("prompt is too long: 99999999999999999999 tokens > 0"),
        lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["error", "code", "metadata", "raw"]), inner),
        max_leaves=6,
    ),
    st.text() | st.from_regex(r"Mon, \d{1,3} Jan \d{1,12} \d\d:\d\d:\d\d (GMT|\+\d{4})", fullmatch=True),
)
@example(429, "", "Mon, 1 Jan 99999 00:00:00 GMT")
def test_any_error_becomes_a_short_message(status, body, retry_after):
    error = refusal(endpoint_of("compat/chat"), status, json.dumps(body), {"retry-after": retry_after})
    assert isinstance(error, ProviderError) and len(str(error).encode()) < 2500
