"""Replies held to a JSON schema."""

import json
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import replace

from talos.core.events import ReasoningDelta
from talos.core.messages import Message, Reasoning, Text, ToolCall, says
from talos.providers.constrained import ORIGIN, Answer, unwrap
from tests.providers.talk import READ, ask, pieces, results, streamed

STEP = '{"thought": "Read \\"a\\".", "tool": "read", "arguments": {"path": "a"}}'


def choices(sent):
    schema = sent.body.get("format") or sent.body["response_format"]["json_schema"]["schema"]
    return [step["properties"]["tool"]["const"] for step in schema["anyOf"]]


@pytest.mark.parametrize("model", ["compat/fake", "ollama/fake"])
async def test_a_step_becomes_a_call_and_the_history_needs_no_tool_support(fake, connect, model):
    provider = connect(model, tool_calls="schema")
    fake.reply(STEP)
    fake.reply(json.dumps({"thought": "", "tool": "done", "answer": 'It says\n"hi".'}))
    first = await pieces(provider)
    message = first[-1].message
    second = await pieces(provider, "hi", message, *results(message), "quickly")
    sent = fake.requests[1]
    assert (streamed(first), message.text, message.calls[0].arguments) == ("", "", '{"path": "a"}')
    assert streamed(first, ReasoningDelta) == message.reasoning[0].text == 'Read "a".'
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


async def test_an_edit_can_be_chosen_only_once_the_model_has_looked(fake, connect):
    provider, tools = connect(tool_calls="schema"), (READ, replace(READ, name="edit"))
    fake.reply(STEP)
    message = (await ask(provider, tools=tools)).message
    await ask(provider, "hi", message, *results(message), tools=tools)
    assert list(map(choices, fake.requests)) == [["read", "done"], ["read", "edit", "done"]]
    assert fake.requests[1].extends(fake.requests[0])


async def test_a_tool_that_was_called_twice_alike_is_not_on_offer_next(fake, connect):
    provider, history = connect(tool_calls="schema"), ["hi"]
    for _ in range(3):
        fake.reply(STEP)
        message = (await ask(provider, *history)).message
        history += [message, *results(message)]
    assert list(map(choices, fake.requests)) == [["read", "done"], ["read", "done"], ["done"]]


async def test_the_first_thought_of_a_turn_is_a_plan_and_a_summary_has_none(fake, connect):
    provider = connect("ollama/fake", tool_calls="schema")
    await ask(provider)
    await ask(provider, purpose="summary")
    turn, summary = (sent.body["format"]["anyOf"][-1]["properties"]["thought"] for sent in fake.requests)
    assert re.match(turn["pattern"], "To do what the user now asks, I will run the tests.")
    assert not re.match(turn["pattern"], "I have run the tests.") and summary == {"const": ""}


async def test_a_server_that_refuses_tools_gets_the_schema_instead(fake, connect):
    fake.fail(400, "registry.ollama.ai/library/smol:latest does not support tools")
    fake.reply(STEP)
    assert (await ask(connect("ollama/fake"))).message.calls[0].name == "read"


async def test_a_thought_is_asked_for_first_and_goes_to_no_model_that_calls_natively(fake, connect):
    fake.reply(STEP)
    message = (await ask(connect("ollama/fake", tool_calls="schema"))).message
    await ask(connect("ollama/fake"), "hi", message, *results(message))
    assert [next(iter(step["properties"])) for step in fake.requests[0].body["format"]["anyOf"]] == ["thought"] * 2
    assert "Read \\" not in json.dumps(fake.requests[1].messages)


def test_a_reply_that_is_cut_off_or_unconstrained_keeps_what_it_has():
    assert unwrap(Text('{"tool": "done", "answer": "Half \\u00')) == [Text("Half ")]
    assert unwrap(Text('{"thought": "Hm')) == [Reasoning("Hm", ORIGIN)]
    assert unwrap(Text("Plain words.")) == [Text("Plain words.")]


@given(st.text(), st.text(), st.booleans(), st.sampled_from([None, 2]), st.integers(1, 7))
def test_a_step_streams_exactly_wherever_the_deltas_break(thought, text, escaped, indent, size):
    written = json.dumps({"thought": thought, "tool": "done", "answer": text}, ensure_ascii=escaped, indent=indent)
    answer = Answer()
    lifted = [one for start in range(0, len(written), size) for one in answer.feed(written[start : start + size])]
    assert (streamed(lifted, ReasoningDelta), streamed(lifted)) == (thought, text)


@given(st.text(), st.dictionaries(st.sampled_from(["thought", "tool", "answer"]), st.text() | st.just("done")))
def test_no_thought_and_no_arguments_are_taken_for_an_answer(thought, arguments):
    *thoughts, call = unwrap(Text(json.dumps({"thought": thought, "tool": "read", "arguments": arguments})))
    assert (thoughts, json.loads(call.arguments)) == ([Reasoning(thought, ORIGIN)] * bool(thought), arguments)


@given(st.lists(st.sampled_from(["\\", "\\u", "d83d", "\\ude00", "d8zz", "٣٣", "00", '"', "\\n", "\n", "x"])))
@example(["\\u", "d8zz", "x"])
@example(["\\u", "٣٣", "00"])
def test_broken_escapes_end_the_answer_without_an_error(pieces):
    [said] = unwrap(Text('{"tool": "done", "answer": "So' + "".join(pieces)))
    assert said.text.encode().startswith(b"So")
