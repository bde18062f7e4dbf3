"""What a small model may choose at its next step. Only the reply's schema changes, so its prompt stays cached."""

from collections.abc import Sequence

from talos.core.messages import Message
from talos.core.tools import ToolSpec
from talos.providers.draft import Json

LONGEST_THOUGHT = 400


def on_offer(tools: Sequence[ToolSpec], messages: Sequence[Message]) -> list[ToolSpec]:
    withheld = set()
    # With no file before it, a small model makes up the text to replace.
    if not any(message.results or message.attachments for message in messages):
        withheld.add("edit")
    # Once it has repeated itself, it would go on doing so.
    start = max(n for n, message in enumerate(messages) if message.role == "user")
    latest = [(call.name, call.arguments) for message in messages[start:] for call in message.calls][-2:]
    if len(latest) == 2 and latest[0] == latest[1]:
        withheld.add(latest[0][0])
    return [tool for tool in tools if tool.name not in withheld]


def thought(last: Message) -> Json:
    """Its schema. Left to open a turn freely, a small model writes that it has done the work, and calls nothing."""
    if last.role == "user":
        return {"type": "string", "pattern": rf'^To do what the user now asks, I will [^"\\\n]{{1,{LONGEST_THOUGHT}}}$'}
    return {"type": "string", "maxLength": LONGEST_THOUGHT}
