"""The prompt item by item, for the inspector."""

from talos.context.assemble import Prompt, render_notices
from talos.context.estimate import text_of
from talos.context.meter import Reading
from talos.core.measure import Item, Kind
from talos.core.messages import Message


def items(prompt: Prompt, reading: Reading) -> list[Item]:
    """In the order of the request. Their tokens add up to the measure's."""
    found = list(reading.fixed)
    for placed, tokens in zip(prompt.history, reading.sizes, strict=True):
        message = placed.message
        text = "\n\n".join(filter(None, map(text_of, message.parts)))
        kind: Kind = "results" if message.role == "tool" else "messages"
        found.append(Item(kind, _label(placed.original), text, tokens, placed.id, placed.dropped))
    if prompt.pending:
        rest = reading.measure.tokens - sum(item.tokens for item in found)
        found.append(Item("messages", "notices for the next message", render_notices(prompt.pending), rest))
    return found


def _label(message: Message) -> str:
    if message.results:
        about = f"{message.results[0].name} {message.results[0].trace.subject}"
    else:
        names = [call.name for call in message.calls] + [f"@{each.name}" for each in message.attachments]
        about = f"{message.role}: {' '.join(names)} {message.text[:200]}"
    return " ".join(about[:300].split())[:80]
