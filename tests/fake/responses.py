"""The fake's /v1/responses. It refuses stale reasoning, which OpenAI would drop without a word."""

from tests.fake.rules import check_pairs, seal, sse
from tests.fake.script import Turn, require

OVERLOADED = sse({"type": "response.failed", "response": {"error": {"code": "server_error", "message": "Overloaded"}}})


def read(request):
    body = request.body
    require(body.get("store") is False or request.path.endswith("input_tokens"), "This server stores nothing.")
    require(body.get("max_output_tokens", 16) >= 16, "max_output_tokens: expected a value >= 16")
    require(len(body.get("prompt_cache_key", "")) <= 64, "prompt_cache_key: string too long")
    request.tools = [tool["name"] for tool in body.get("tools", [])]
    request.max_tokens = body.get("max_output_tokens", 0)
    turns, reasoned = request.turns, False
    for item, following in zip(body["input"], [*body["input"][1:], {}], strict=True):
        kind = item.get("type", "message")
        if kind == "reasoning":
            followed = following.get("id", "").startswith(("fc_", "msg_"))
            require(followed, "Item of type 'reasoning' was provided without its required following item.")
            require(item["encrypted_content"] == seal(request, turns), "prefix_mismatch")
            reasoned = True
        elif kind == "function_call":
            require(reasoned or "_after_rs" not in item.get("id", ""), "Item provided without its 'reasoning' item.")
            require(len(item["call_id"]) <= 64, "call_id: string too long")
            if turns[-1].role != "assistant":
                turns.append(Turn("assistant"))
            turns[-1].calls.append((item["call_id"], item["name"], item["arguments"]))
        elif kind == "function_call_output":
            turns.append(_turn("tool", item["output"], item["call_id"]))
            reasoned = False
        else:
            require("type" in item or item["role"] != "assistant", "Cannot determine type of 'item'")
            require(reasoned or "_after_rs" not in item.get("id", ""), "Item provided without its 'reasoning' item.")
            turns.append(_turn({"developer": "system"}.get(item["role"], item["role"]), item["content"]))
            reasoned = reasoned and item["role"] == "assistant"
    check_pairs(turns)


def _turn(role, content, call_id=""):
    if isinstance(content, str):
        return Turn(role, content, call_id=call_id)
    allowed = ("output_text", "refusal") if role == "assistant" else ("input_text", "input_image")
    require(all(part["type"] in allowed for part in content), f"Supported values are: {allowed}")
    text = "\n\n".join(part["text"] for part in content if "text" in part)
    return Turn(role, text, call_id=call_id, images=sum(part["type"] == "input_image" for part in content))


def overflow(request, window):
    return "Your input exceeds the context window of this model. Please adjust your input and try again."


def error(message):
    return {"error": {"message": message, "type": "invalid_request_error"}}


def stream(request, reply, calls, usage):
    def done(item):
        return sse({"type": "response.output_item.done", "item": item})

    yield sse({"type": "response.created", "response": {"status": "in_progress"}})
    mark = f"{len(request.turns)}{'_after_rs' * bool(reply.reasoning)}"
    if reply.reasoning:
        yield sse({"type": "response.reasoning_summary_text.delta", "delta": reply.reasoning})
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        sealed = seal(request, request.turns)
        yield done({"type": "reasoning", "id": f"rs_{mark}", "summary": summary, "encrypted_content": sealed})
    for delta in reply.deltas():
        yield sse({"type": "response.output_text.delta", "delta": delta})
        yield None
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        phase = "commentary" if calls else "final_answer"
        item = {"type": "message", "id": f"msg_{mark}", "role": "assistant", "status": "completed", "phase": phase}
        yield done({**item, "content": content})
    for id, name, arguments in calls:
        yield sse({"type": "response.function_call_arguments.delta", "delta": arguments})
        yield None
        yield done(
            {"type": "function_call", "id": f"fc_{id}{mark}", "call_id": id, "name": name, "arguments": arguments}
        )
    response = {}
    if usage:
        details = {"cached_tokens": usage["cache_read"], "cache_write_tokens": usage.get("cache_write")}
        counts = {"input_tokens": usage["input"], "output_tokens": usage["output"], "input_tokens_details": details}
        response["usage"] = counts
    if reply.stop != "end":
        response["incomplete_details"] = {"reason": "max_output_tokens" if reply.stop == "length" else "content_filter"}
    yield sse({"type": "response.completed" if reply.stop == "end" else "response.incomplete", "response": response})
