"""A chat's events as lines for standard error."""

from talos.core import events
from talos.core.entries import Entry
from talos.core.messages import Message
from talos.documents.display import one_line
from talos.tools.wording import counted

SUBJECT_LENGTH = 120


def describe(event: events.Event) -> str:
    """Empty for an event that is not worth a line. The answer and the outcome are left to the caller."""
    match event:
        case events.Logged(Entry(payload=Message(role="assistant") as message)) if message.calls:
            return message.text.strip()
        case events.Logged(Entry(payload=Message(role="tool", results=[result]))):
            subject = one_line(result.trace.subject[:SUBJECT_LENGTH])
            return f"  {result.name} {subject}" + (f"  ({result.trace.outcome})" if result.trace.outcome else "")
        case events.Retrying(seconds=seconds, cause=cause):
            return f"{cause.rstrip('.')}. Trying again in {seconds:.2g} s."
        case events.CompactionStarted(messages=messages, strategy=strategy):
            return f"Compacting {counted(messages, 'message')} ({strategy})."
        case events.Compacted(messages_dropped=count, tokens_before=before, tokens_after=after, version=version):
            sizes = f"from {before:,} to {after:,} tokens"
            return f"Compacted {counted(count, 'message')} into version {version}: {sizes}."
        case events.CompactionStopped(cause=text) | events.Remark(text=text):
            return text
        case events.FactProposed(text=text):
            return f"The model proposes a fact, which `talos facts add` would keep: {text}"
    return ""
