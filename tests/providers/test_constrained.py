"""Replies held to a JSON schema."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talos.core.messages import Message, Text, ToolCall, says
from talos.providers.constrained import Answer, unwrap
from tests.providers.talk import ask, pieces, results, streamed

STEP = '{"tool": "read", "arguments": {"path": "a"}}'


def choices(sent):
    schema = sent.body.get("format") or sent.body["response_format"]["json_schema"]["schema"]
    return [step["properties"]["tool"]["const"] for step in schema["anyOf"]]


@pytest.mark.parametrize("model", ["compat/fake", "ollama/fake"])
async def test_a_step_becomes_a_call_and_the_history_needs_no_tool_support(fake, connect, model):
    provider = connect(model, tool_calls="schema")
    fake.reply(STEP)
    fake.reply(json.dumps({"tool": "done", "answer": 'It says\n"hi".'}))
    first = await pieces(provider)
    message = first[-1].message
    second = await pieces(provider, "hi", message, *results(message), "quickly")
    sent = fake.requests[1]
    assert (streamed(first), message.text, message.calls[0].arguments) == ("", "", '{"path": "a"}')
    assert streamed(second) == second[-1].message.text == 'It says\n"hi".'
    assert [(turn.role, turn.text) for turn in sent.turns[2:]] == [
        ("assistant", STEP),
        ("user", "Result of read:\ncontents\n\nquickly"),
    ]
    assert (sent.tools, choices(sent)) == ([], ["read", "done"])
    assert "- read(path): Read a file." in sent.system


async def test_a_summary_shares_the_prompt_but_can_only_answer(fake, connect):
    provider = connect(tool_calls="schema")
    both = Message("assistant", (Text("Both."), ToolCall("a", "read", "{}"), ToolCall("b", "read", "{}")))
    history = ["hi", both, *results(both)]
    await ask(provider, *history)
    await ask(provider, *history, says("assistant", "Read."), "summarise", purpose="summary")
    assert fake.requests[1].extends(fake.requests[0])
    assert choices(fake.requests[1]) == ["done"]


async def test_a_server_that_refuses_tools_gets_the_schema_instead(fake, connect):
    fake.fail(400, "registry.ollama.ai/library/smol:latest does not support tools")
    fake.reply(STEP)
    assert (await ask(connect("ollama/fake"))).message.calls[0].name == "read"


def test_a_reply_that_is_cut_off_or_unconstrained_keeps_what_it_has():
    assert unwrap(Text('{"tool": "done", "answer": "Half \\u00')) == Text("Half ")
    assert unwrap(Text("Plain words.")) == Text("Plain words.")


@given(st.text(), st.booleans(), st.integers(1, 7))
def test_an_answer_streams_exactly_wherever_the_deltas_break(text, escaped, size):
    written, answer = json.dumps({"tool": "done", "answer": text}, ensure_ascii=escaped), Answer()
    assert "".join(answer.feed(written[start : start + size]) for start in range(0, len(written), size)) == text
