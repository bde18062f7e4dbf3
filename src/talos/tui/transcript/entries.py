"""The blocks that show each kind of entry."""

import re

from talos.core.entries import Entry, Notice, Rewrite, Version
from talos.core.messages import Message, Reasoning, ToolResult, Trace
from talos.tui.transcript.blocks import Divider, Note, Reply, Said, Thought
from talos.tui.transcript.calls import Call
from talos.tui.transcript.viewport import Block

_FAILURE = re.compile(r"(?:^|\n)\[(exit \d+)\]$")


def blocks_of(entry: Entry) -> list[Block]:
    blocks: list[Block] = []
    match entry.payload:
        case Message(role="user") as message:
            blocks = [Said(message)]
        case Message(role="assistant") as message:
            thought = "\n\n".join(part.text for part in message.parts if isinstance(part, Reasoning))
            blocks = [block for block in (Thought(thought), Reply(message.text)) if block.text.strip()]
        case Message(results=results):
            blocks = [_call(result) for result in results]
        case Notice(kind="shell", subject=command, text=text):
            failure = _FAILURE.search(text[-20:])
            trace = Trace("command", command, failure[1] if failure else "")
            blocks = [_call(ToolResult("", "shell", text, error=bool(failure), trace=trace), own=True)]
        case Notice(kind="instructions", subject=folder):
            blocks = [Note(f"The instructions of {folder} now apply.")]
        case Version() as version:
            blocks = [Divider(_compaction(version), version.summary)]
        case Rewrite() as rewrite if label := _rewrite(rewrite):
            blocks = [Divider(label)]
    for block in blocks:
        block.entry = entry.id
    return blocks


def _call(result: ToolResult, own: bool = False) -> Call:
    call = Call(result.name, result.trace.subject, own=own)
    call.finish(result)
    return call


def _compaction(version: Version) -> str:
    if version.edited_from:
        return f"summary v{version.edited_from} edited into v{version.number}"
    return f"compacted: {version.tokens_before:,} → {version.tokens_after:,} tokens, v{version.number}"


def _rewrite(rewrite: Rewrite) -> str:
    match rewrite.cause:
        case "restore":
            return f"restored v{rewrite.version}" if rewrite.version else "restored the full chat, with no summary"
        case "rewind":
            return "rewound to here"
        case "model":
            return f"model: {rewrite.model}" + (f", effort {rewrite.effort}" if rewrite.effort else "")
        case "persona":
            return f"persona: {rewrite.persona or 'none'}"
        case "instructions":
            return "instructions read again"
    return ""
