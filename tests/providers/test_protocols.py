"""What holds in all four protocols, against the strict fake."""

import base64
import json

import msgspec
import pytest

from talos.core.errors import PayloadRefused, WindowOverflow
from talos.core.events import ReasoningDelta, RequestSent
from talos.core.messages import Message, Reasoning, Text, ToolCall, says
from tests.providers.talk import MODELS, PICTURE, ask, pieces, request, results, streamed

every_protocol = pytest.mark.parametrize("model", MODELS)
TEXT = "Größe 日本 \u2028 \x85 😀 and a good deal more"


@every_protocol
async def test_a_reply_streams_and_ends_with_its_calls_and_usage(fake, connect, model):
    fake.reply(TEXT, reasoning="Let me see.", calls=[("read", {"path": "a"}), ("read", {"path": "b"})])
    stream = await pieces(connect(model))
    reply = stream[-1]
    assert stream[0] == RequestSent()
    assert (streamed(stream), streamed(stream, ReasoningDelta)) == (TEXT, "Let me see.")
    assert reply.message.text == TEXT
    assert [json.loads(call.arguments) for call in reply.message.calls] == [{"path": "a"}, {"path": "b"}]
    assert (reply.usage.input, reply.stop) == (fake.requests[0].tokens, "end")
    assert (fake.requests[0].purpose, fake.requests[0].system) == ("chat", "Be brief.")


@every_protocol
async def test_a_stored_tool_loop_extends_its_prefix_on_one_connection(fake, connect, model):
    provider, history = connect(model), [says("user", "go")]
    for step in range(3):
        fake.reply(f"Step {step}.", reasoning=f"Thought {step}.", calls=[("read", {"path": "a"})] * 2)
        stored = msgspec.json.decode(msgspec.json.encode((await ask(provider, *history)).message), type=Message)
        history += [stored, *results(stored)]
    await ask(provider, *history, "and also this")
    assert fake.refusals == []
    assert all(later.extends(earlier) for earlier, later in zip(fake.requests, fake.requests[1:], strict=False))
    assert "Thought 2." in json.dumps(fake.requests[-1].body)
    assert len({sent.port for sent in fake.requests}) == 1


async def test_a_chat_moves_between_providers_without_their_reasoning(fake, connect):
    history = [says("user", "go")]
    for model in [*MODELS, "mistral/fake", "deepseek/fake", "gemini/fake"]:
        fake.reply("Looking.", reasoning="Private thought.", calls=[("read", {"path": "a"})])
        message = (await ask(connect(model), *history)).message
        history += [message, *results(message)]
        assert "Private thought." not in json.dumps(fake.requests[-1].body)
    assert fake.refusals == []


@every_protocol
async def test_odd_history_is_made_acceptable(fake, connect, model):
    odd = Message("assistant", (ToolCall("functions.read:0" * 5, "read", '{"path": '), ToolCall("b", "read", "[]")))
    silent = Message("assistant", (Reasoning("only thought", "another/model"),))
    await ask(connect(model), "go", odd, *results(odd, ""), silent, "go on")
    assert fake.refusals == []
    assert [call[2] for turn in fake.requests[0].turns for call in turn.calls] == ["{}", "{}"]


@every_protocol
async def test_images_of_the_user_and_of_tools_arrive(fake, connect, model):
    calls = Message("assistant", (ToolCall("a", "read", "{}"), ToolCall("b", "read", "{}")))
    await ask(connect(model), Message("user", (Text("see"), PICTURE)), calls, *results(calls, image=PICTURE), "well?")
    assert sum(turn.images for turn in fake.requests[0].turns) == 3
    assert json.dumps(fake.requests[0].body).count(base64.b64encode(PICTURE.data).decode()) == 3


@pytest.mark.parametrize("model", MODELS[:3])
async def test_input_is_one_total_whatever_the_convention(fake, connect, model):
    fake.reply("ok", usage={"input": 1000, "cache_read": 700, "cache_write": 200, "output": 5})
    usage = (await ask(connect(model))).usage
    assert (usage.input, usage.cache_read, usage.cache_write, usage.output) == (1000, 700, 200, 5)


@every_protocol
@pytest.mark.parametrize("usage", [False, {"input": 0, "output": 0}])
async def test_usage_that_is_absent_or_zero_is_unknown(fake, connect, model, usage):
    fake.reply("ok", usage=usage)
    assert (await ask(connect(model))).usage.input is None


@every_protocol
async def test_a_reply_that_is_cut_off_says_so(fake, connect, model):
    fake.reply("half a", stop="length")
    assert (await ask(connect(model))).stop == "length"


@every_protocol
async def test_an_overflow_and_a_refused_payload_are_told_apart(fake, connect, model):
    provider = connect(model)
    fake.window, fake.vision = 3000, False
    with pytest.raises(WindowOverflow):
        await ask(provider, "word " * 4000)
    with pytest.raises(PayloadRefused):
        await ask(provider, Message("user", (PICTURE,)))
    fake.max_bytes = 100
    with pytest.raises(PayloadRefused):
        await ask(provider)
    assert len(fake.requests) == 3


@pytest.mark.parametrize("model", ["anthropic/fake", "openai/fake"])
async def test_reasoning_that_the_server_finds_stale_is_shed_for_good(fake, connect, model):
    provider, history = connect(model), [says("user", "go")]
    for system in ("Be brief.", "Changed.", "Changed."):
        fake.reply(reasoning=f"After {len(history)}.", calls=[("read", {"path": "a"})])
        message = (await ask(provider, *history, system=system)).message
        assert message.parts[0].bound
        history += [message, *results(message)]
    sent = json.dumps(fake.requests[-1].body)
    assert len(fake.refusals) == 1
    assert "After 1." not in sent and "After 3." in sent


@pytest.mark.parametrize("model", ["anthropic/fake", "openai/fake"])
async def test_a_counting_endpoint_agrees_with_the_usage(connect, model):
    provider = connect(model)
    assert await provider.count(request()) == (await ask(provider)).usage.input


async def test_a_server_that_cannot_count_gives_none(fake, connect):
    assert await connect().count(request()) is None
    fake.close()
    assert await connect("anthropic/fake").count(request()) is None


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("compat/fake", {"reasoning_effort": "high"}),
        ("openrouter/fake", {"reasoning": {"effort": "high"}}),
        (
            "anthropic/fake",
            {"output_config": {"effort": "high"}, "thinking": {"type": "adaptive", "display": "summarized"}},
        ),
        ("openai/fake", {"reasoning": {"effort": "high", "summary": "auto"}}),
        ("ollama/fake", {"think": "high"}),
    ],
)
async def test_effort_is_sent_in_each_protocols_own_field(fake, connect, model, expected):
    await ask(connect(model), effort="high")
    assert expected.items() <= fake.requests[0].body.items()


async def test_anthropic_marks_the_system_the_last_request_and_this_one(fake, connect):
    provider = connect("anthropic/fake")
    history = ["one", says("assistant", "1"), "two", says("assistant", "2"), "three"]
    await ask(provider, *history)
    await ask(provider, *history, purpose="summary")
    chat, summary = (
        [m["content"][0]["text"] for m in r.messages if "cache_control" in m["content"][-1]] for r in fake.requests
    )
    assert (chat, summary) == (["two", "three"], ["two"])
    assert "cache_control" in fake.requests[0].body["system"][0]
    assert "tool_choice" not in fake.requests[1].body


async def test_an_older_claude_thinks_on_a_budget_unless_its_open_turn_lost_its_thinking(fake, connect):
    types = {"enabled": {"supported": True}, "adaptive": {"supported": False}}
    card = {"max_input_tokens": 200_000, "max_tokens": 6000, "capabilities": {"thinking": {"types": types}}}
    fake.pages["/v1/models/old"] = card
    provider, shed = connect("anthropic/old"), Message("assistant", (ToolCall("a", "read", "{}"),))
    await ask(provider, effort="high", max_tokens=16_000)
    await ask(provider, "go", shed, *results(shed), effort="high", max_tokens=16_000)
    assert [sent.body.get("thinking") for sent in fake.requests] == [{"type": "enabled", "budget_tokens": 3000}, None]
    assert (fake.requests[0].max_tokens, provider.efforts) == (6000, ("low", "medium", "high"))


async def test_openai_keeps_the_phase_and_drops_item_ids_once_reasoning_is_shed(fake, connect):
    provider = connect("openai/fake")
    fake.reply("Looking.", reasoning="Hm.", calls=[("read", {"path": "a"})])
    shed = Message("assistant", (await ask(provider)).message.parts[1:])
    await ask(provider, "hi", shed, *results(shed), cache_key="chat-1")
    body = fake.requests[1].body
    assert body["input"][2] == {"type": "message", "role": "assistant", "content": "Looking.", "phase": "commentary"}
    assert "id" not in body["input"][3]
    assert (body["store"], body["prompt_cache_key"], body["input"][0]["role"]) == (False, "chat-1", "developer")
