"""A recorded chat as talos's messages, with the traces that talos's own tools would have left."""

import difflib
import gzip
import json
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from talos.core.messages import Message, Text, ToolCall, ToolResult, Trace, Usage, says

PATCHED = re.compile(r"^\*\*\* (?:Update|Add|Delete) File: (.+)", re.MULTILINE)


@dataclass(frozen=True)
class Step:
    at: float
    message: Message
    text: str
    """All that it adds to a request, with arguments unescaped."""
    arguments: str = ""
    quoted: tuple[str, ...] = ()
    """The lines that its edits must find in their files."""
    usage: Usage | None = None
    restarts: bool = False
    """The recording agent compacted just before it, so its count does not follow from the last."""


@dataclass(frozen=True)
class Recording:
    name: str
    steps: list[Step]
    factor: float
    """Tokens to a character."""


def read(path: Path) -> Recording:
    steps: list[Step] = []
    calls: dict[str, dict[str, Any]] = {}
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        for record in map(json.loads, filter(str.strip, lines)):
            at, text = datetime.fromisoformat(record["timestamp"]).timestamp(), record["text"] or ""
            if record["role"] == "assistant":
                calls |= {call["id"]: call for call in record.get("tool_calls") or ()}
                steps.append(_reply(record, at, text))
            elif record["role"] == "tool":
                call = calls[record["tool_call_id"]]
                result = ToolResult(call["id"], call["name"], text, trace=_trace(call["name"], _fields(call)))
                steps.append(Step(at, Message("tool", (result,)), text))
            else:
                steps.append(Step(at, says("user", text), text))
    return Recording(path.name.partition(".")[0], steps, _fit(steps))


def _reply(record: dict[str, Any], at: float, text: str) -> Step:
    calls = record.get("tool_calls") or []
    parts = [ToolCall(call["id"], call["name"], json.dumps(call["arguments"], ensure_ascii=False)) for call in calls]
    arguments = "\n".join(str(value) for call in calls for value in _fields(call).values())
    quoted = tuple(line for call in calls for line in map(str.strip, _quoted(_fields(call))) if line)
    usage = None
    if counts := record.get("usage"):
        usage = Usage(sum(counts.get(key) or 0 for key in ("input", "cache_read", "cache_write")), counts.get("output"))
    message = Message("assistant", (*([Text(text)] if text else []), *parts))
    return Step(at, message, f"{text}\n{arguments}", arguments, quoted, usage, "source_compaction" in record)


def _fields(call: dict[str, Any]) -> dict[str, Any]:
    return call["arguments"] if isinstance(call["arguments"], dict) else {"input": call["arguments"]}


def _first(fields: dict[str, Any], *names: str) -> str:
    return next((str(fields[name]) for name in names if name in fields), "")


def _quoted(fields: dict[str, Any]) -> list[str]:
    patch = _first(fields, "input")
    kept = [line[1:] for line in patch.splitlines() if line[:1] in " -"] if PATCHED.search(patch) else []
    return [*kept, *_first(fields, "old_string", "oldText").splitlines()]


def _trace(tool: str, fields: dict[str, Any]) -> Trace:
    path = _first(fields, "file_path", "path")
    match tool.lower():
        case "read":
            return Trace("read", path)
        case "edit" | "write":
            old, new = _first(fields, "old_string", "oldText"), _first(fields, "new_string", "newText", "content")
            diff = difflib.unified_diff(old.splitlines(), new.splitlines(), f"a/{path}", f"b/{path}", lineterm="")
            return Trace("change", path, detail="\n".join(diff))
        case "apply_patch" if patched := PATCHED.search(patch := _first(fields, "input")):
            return Trace("change", patched[1], detail=patch)
        case "bash" | "exec_command":
            return Trace("command", _first(fields, "command", "cmd"))
    return Trace("other", _first(fields, "pattern", "query"))


def _fit(steps: list[Step]) -> float:
    """How much the provider's counts grew, over how much the text did."""
    tokens = characters = added = before = 0
    for step in steps:
        if step.usage and step.usage.input:
            if before and not step.restarts and step.usage.input > before:
                tokens, characters = tokens + step.usage.input - before, characters + added
            before, added = step.usage.input, 0
        added += len(step.text)
    return tokens / characters if characters else 0.3
