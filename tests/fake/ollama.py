"""The fake's /api/chat. It refuses a request that Ollama would cut without a word."""

import json

from tests.fake.rules import check_pairs
from tests.fake.script import Turn, require

OVERLOADED = b'{"error": "server busy, please try again"}\n'


def read(request):
    body = request.body
    require(body.get("truncate") is False and body.get("shift") is False, "History would be dropped silently.")
    require("num_ctx" in body.get("options", {}), "The window would be Ollama's default.")
    for message in body["messages"]:
        require(isinstance(message["content"], str), "cannot unmarshal into content of type string")
        calls = []
        for call in message.get("tool_calls", []):
            require(isinstance(call["function"]["arguments"], dict), "cannot unmarshal into arguments")
            calls.append((call["id"], call["function"]["name"], json.dumps(call["function"]["arguments"])))
        images = len(message.get("images", []))
        request.turns.append(Turn(message["role"], message["content"], calls, message.get("tool_call_id", ""), images))
    request.tools = [tool["function"]["name"] for tool in body.get("tools", [])]
    check_pairs(request.turns)


def overflow(request, window):
    return "the input length exceeds the context length"


def error(message):
    return {"error": message}


def stream(request, reply, calls, usage):
    def line(message, **rest):
        return (
            json.dumps(
                {"message": {"role": "assistant", "content": "", **message}, **rest}, ensure_ascii=False
            ).encode()
            + b"\n"
        )

    if reply.reasoning:
        yield line({"thinking": reply.reasoning}, done=False)
    for delta in reply.deltas():
        yield line({"content": delta}, done=False)
        yield None
    for id, name, arguments in calls:
        call = {"id": id, "function": {"name": name, "arguments": json.loads(arguments)}}
        yield line({"tool_calls": [call]}, done=False)
        yield None
    counts = {"prompt_eval_count": usage["input"], "eval_count": usage["output"]} if usage else {}
    yield line({}, done=True, done_reason="length" if reply.stop == "length" else "stop", **counts)
