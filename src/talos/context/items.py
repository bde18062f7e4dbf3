"""The prompt item by item, for the inspector."""

from msgspec.structs import replace

from talos.context.assemble import Prompt, render_notices, told_facts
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
        item = Item(kind, _label(placed.original), text, tokens, placed.id, placed.dropped)
        found += _with_facts_apart(item, placed.facts, reading)
    if prompt.pending:
        rest = reading.measure.tokens - sum(item.tokens for item in found)
        facts, others = told_facts(prompt.pending), render_notices(n for n in prompt.pending if n.kind != "fact")
        found += _with_facts_apart(
            Item("messages", "notices for the next message", facts + others, rest), facts, reading
        )
    return found


def _with_facts_apart(item: Item, facts: str, reading: Reading) -> list[Item]:
    if not facts:
        return [item]
    new = Item("facts", "New facts", facts, reading.told[item.entry])
    if item.kind == "results":
        return [replace(item, text=item.text.removesuffix(facts).rstrip("\n"), tokens=item.tokens - new.tokens), new]
    rest = replace(item, text=item.text.removeprefix(facts).lstrip("\n"), tokens=item.tokens - new.tokens)
    return [new, rest] if rest.text else [new]


def _label(message: Message) -> str:
    if message.results:
        about = f"{message.results[0].name} {message.results[0].trace.subject}"
    else:
        names = [call.name for call in message.calls] + [f"@{each.name}" for each in message.attachments]
        about = f"{message.role}: {' '.join(names)} {message.text[:200]}"
    return " ".join(about[:300].split())[:80]
