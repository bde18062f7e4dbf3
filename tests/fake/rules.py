"""The rules on the order of messages that all protocols share."""

import hashlib
import itertools
import json

from tests.fake.script import require


def check_pairs(turns):
    """One leading system message, then the user; each call has one result, straight after it."""
    roles = [turn.role for turn in turns]
    require("system" not in roles[1:], "System message must be at the beginning.")
    spoken = [role for role in roles if role != "system"]
    require(spoken[:1] == ["user"], "The first message must be the user's.")
    require(spoken[-1] != "assistant", "The conversation must end with a user or tool message.")
    waiting, seen = [], set()
    for turn in turns:
        if turn.role == "tool":
            require(turn.call_id in waiting, f"Tool result {turn.call_id!r} answers no call before it.")
            waiting.remove(turn.call_id)
            continue
        require(not waiting, f"Tool calls {waiting} must be followed by their results.")
        require(turn.text.strip() or turn.calls or turn.images, f"A {turn.role} message must not be empty.")
        for id, _, _ in turn.calls:
            require(id and id not in seen, f"Tool call id {id!r} is empty or not unique.")
            seen.add(id)
            waiting.append(id)
    require(not waiting, f"Tool calls {waiting} must be followed by their results.")


def check_alternation(turns):
    """As the strictest chat templates have it."""
    for before, after in itertools.pairwise(turns):
        require(before.role != after.role or after.role == "tool", "Conversation roles must alternate.")
        require((before.role, after.role) != ("tool", "user"), "Unexpected role 'user' after role 'tool'.")


def seal(request, turns):
    """The signature of reasoning that follows these turns. It breaks when they or the tools change."""
    return hashlib.sha256(json.dumps([request.tools, repr(turns)]).encode()).hexdigest()


def sse(value):
    name = f"event: {value['type']}\n" if "type" in value else ""
    return f"{name}data: {json.dumps(value, ensure_ascii=False)}\n\n".encode()
