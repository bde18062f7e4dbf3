"""The fake's /v1/chat/completions."""

import json

from tests.fake.rules import check_alternation, check_pairs, sse
from tests.fake.script import Turn, require

FINISH = {"end": "stop", "length": "length", "refusal": "content_filter"}
OVERLOADED = sse({"error": {"type": "server_error", "message": "The server is overloaded."}})


def read(request):
    body = request.body
    for message in body["messages"]:
        require(message["role"] in ("system", "user", "assistant", "tool"), f"Unknown role {message['role']!r}.")
        content = message.get("content") or ""
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        images = sum(part["type"] == "image_url" for part in parts)
        require(not images or message["role"] == "user", "Only a user message may hold an image.")
        calls = [
            (call["id"], *map(call["function"].get, ("name", "arguments"))) for call in message.get("tool_calls", [])
        ]
        for id, name, arguments in calls:
            require(len(id) <= 40 and name, "A tool call needs a name, and an id of at most 40 characters.")
            require(isinstance(json.loads(arguments), dict), "A tool call's arguments must be a JSON object.")
        text = "\n\n".join(part["text"] for part in parts if part["type"] == "text")
        request.turns.append(Turn(message["role"], text, calls, message.get("tool_call_id", ""), images))
    require(body.get("tools") != [], "'tools' must not be an empty list.")
    require("tools" in body or "tool_choice" not in body, "'tool_choice' is only allowed with 'tools'.")
    request.tools = [tool["function"]["name"] for tool in body.get("tools", [])]
    request.max_tokens = body.get("max_tokens") or body.get("max_completion_tokens") or 0
    check_pairs(request.turns)
    check_alternation(request.turns)


def overflow(request, window):
    return (
        f"This model's maximum context length is {window} tokens. However, you requested "
        f"{request.tokens + request.max_tokens} tokens ({request.tokens} in the messages, "
        f"{request.max_tokens} in the completion). Please reduce the length of the messages or completion."
    )


def error(message):
    return {"error": {"message": message, "type": "invalid_request_error"}}


def stream(request, reply, calls, usage):
    """Yields the body's chunks, and None after each piece of text."""

    def chunk(delta, finish=None):
        return sse({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    yield chunk({"role": "assistant", "content": ""})
    if reply.reasoning:
        yield chunk({"reasoning_content": reply.reasoning})
    for delta in reply.deltas():
        yield chunk({"content": delta})
        yield None
    for index, (id, name, arguments) in enumerate(calls):
        function = {"name": name, "arguments": arguments[:5]}
        yield chunk({"tool_calls": [{"index": index, "id": id, "type": "function", "function": function}]})
        yield None
        yield chunk({"tool_calls": [{"index": index, "function": {"arguments": arguments[5:]}}]})
    yield chunk({}, "tool_calls" if calls and reply.stop == "end" else FINISH[reply.stop])
    if usage and request.body.get("stream_options", {}).get("include_usage"):
        details = {"cached_tokens": usage["cache_read"], "cache_write_tokens": usage.get("cache_write")}
        counts = {"prompt_tokens": usage["input"], "completion_tokens": usage["output"], "cost": usage.get("cost")}
        yield sse({"choices": [], "usage": {**counts, "prompt_tokens_details": details}})
    yield b"data: [DONE]\n\n"
