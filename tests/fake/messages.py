"""The fake's /v1/messages, with Anthropic's rules on caching and bound thinking."""

import json
import re

from tests.fake.rules import check_pairs, seal, sse
from tests.fake.script import Turn, require

STOP = {"end": "end_turn", "length": "max_tokens", "refusal": "refusal"}
OVERLOADED = sse({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})


def read(request):
    body = request.body
    require("anthropic-version" in request.headers, "anthropic-version: header is required")
    require(("max_tokens" in body) != request.path.endswith("count_tokens"), "max_tokens: only and always for a reply")
    require(
        json.dumps(body).count('"cache_control":') <= 4, "A maximum of 4 blocks with cache_control may be provided."
    )
    request.tools = [tool["name"] for tool in body.get("tools", []) if tool["input_schema"]["type"] == "object"]
    request.max_tokens = body.get("max_tokens", 0)
    if "system" in body:
        request.turns.append(Turn("system", "".join(block["text"] for block in body["system"])))
    for message in body["messages"]:
        require(message["content"], "messages: content must not be empty")
        turn = Turn(message["role"])
        for block in message["content"]:
            _read_block(request, turn, block)
        if turn != Turn("user"):
            request.turns.append(turn)
    check_pairs(request.turns)


def _read_block(request, turn, block):
    match block["type"]:
        case "text":
            require(block["text"].strip(), "text content blocks must contain non-whitespace text")
            turn.text += "\n\n" * bool(turn.text) + block["text"]
        case "image":
            turn.images += 1
        case "thinking" | "redacted_thinking":
            require("cache_control" not in block, "thinking.cache_control: Extra inputs are not permitted")
            sealed = block["signature" if block["type"] == "thinking" else "data"]
            require(sealed == seal(request, request.turns), "The block is bound to a different conversation")
        case "tool_use":
            require(re.fullmatch(r"[\w-]{1,64}", block["id"], re.ASCII), "tool_use.id: String should match pattern")
            require(isinstance(block["input"], dict), "tool_use.input: Input should be a valid dictionary")
            turn.calls.append((block["id"], block["name"], json.dumps(block["input"])))
        case "tool_result":
            require(turn == Turn("user"), "tool_result blocks must come first in a user message")
            inner = Turn("tool", call_id=block["tool_use_id"])
            for part in block.get("content", []):
                _read_block(request, inner, part)
            require(
                not (block.get("is_error") and inner.images), "all content must be type `text` if `is_error` is true"
            )
            request.turns.append(inner)
        case other:
            require(False, f"Input tag {other!r} does not match any of the expected tags")


def overflow(request, window):
    if request.tokens > window:
        return f"prompt is too long: {request.tokens} tokens > {window} maximum"
    return f"input length and `max_tokens` exceed context limit: {request.tokens} + {request.max_tokens} > {window}"


def error(message):
    return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}


def stream(request, reply, calls, usage):
    counts = {}
    if usage:
        read, written = usage["cache_read"] or 0, usage.get("cache_write", 0)
        counts = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written, "output_tokens": 1}
        counts["input_tokens"] = usage["input"] - read - written
    yield sse({"type": "message_start", "message": {"role": "assistant", "content": [], "usage": counts}})
    yield sse({"type": "ping"})
    blocks = []
    if reply.reasoning:
        signed = {"type": "signature_delta", "signature": seal(request, request.turns)}
        deltas = [{"type": "thinking_delta", "thinking": reply.reasoning}, signed]
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": text} for text in reply.deltas()]))
    for id, name, arguments in calls:
        deltas = [{"type": "input_json_delta", "partial_json": part} for part in (arguments[:5], arguments[5:])]
        blocks.append(({"type": "tool_use", "id": id, "name": name, "input": {}}, deltas))
    for index, (block, deltas) in enumerate(blocks):
        yield sse({"type": "content_block_start", "index": index, "content_block": block})
        for delta in deltas:
            yield sse({"type": "content_block_delta", "index": index, "delta": delta})
            if block["type"] != "thinking":
                yield None
        yield sse({"type": "content_block_stop", "index": index})
    stop = "tool_use" if calls and reply.stop == "end" else STOP[reply.stop]
    final = {"output_tokens": usage["output"], "input_tokens": None} if usage else {}
    yield sse({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": final})
    yield sse({"type": "message_stop"})
