"""A chat as Markdown to read, or as JSON lines that hold all of it. Both are made an entry at a time."""

import re
import time
from collections.abc import Iterator
from sqlite3 import Connection
from typing import Literal

import msgspec

from talos.core.entries import Notice, Rewrite, Version
from talos.core.messages import Attachment, Message, Part, Text, ToolCall, ToolResult
from talos.documents.display import one_line, safe
from talos.store import chats, log, originals

Format = Literal["markdown", "jsonl"]


def exported(connection: Connection, id: int, format: Format) -> Iterator[str]:
    """Pieces of text that each end in a newline."""
    chat = chats.get(connection, id)
    return _json_lines(connection, chat) if format == "jsonl" else _markdown(connection, chat)


def _json_lines(connection: Connection, chat: chats.ChatInfo) -> Iterator[str]:
    """The chat's own line, then every entry, rewound or not. A capped result has its whole text in "output"."""
    about = {"id": chat.id, "title": chat.title, "project": one_line(str(chat.project)), "created": chat.created}
    yield _json({"type": "chat", **about})
    for id in range(1, log.head(connection, chat.id) + 1):
        if entry := originals.intact(connection, chat.id, id):
            blob = originals.blob_of(connection, chat.id, entry)
            whole = {"output": log.get_blob(connection, chat.id, blob)} if blob else {}
            yield _json({"type": "entry", **msgspec.structs.asdict(entry), **whole})
        else:
            yield _json({"type": "damaged", "id": id})


def _json(value: object) -> str:
    """C1 controls and line separators are escaped too, so that a line is one line on any terminal and to any reader."""
    line = msgspec.json.encode(value).decode()
    return re.sub("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda each: f"\\u{ord(each[0]):04x}", line) + "\n"


def _markdown(connection: Connection, chat: chats.ChatInfo) -> Iterator[str]:
    """The chat as it stands, without reasoning or what was rewound."""
    yield safe(f"# {chat.title or f'Chat {chat.id}'}\n\nChat {chat.id} in {chat.project}, {_when(chat.created)}.\n")
    speaker = ""
    facts: tuple[str, ...] = ()
    for id in _standing(connection, chat.id):
        if not (entry := originals.intact(connection, chat.id, id)):
            yield f"\n> Entry {id} is damaged.\n"
            continue
        blocks = []
        match entry.payload:
            case Message(role=role, parts=parts):
                if role == "user" or speaker != "assistant":
                    speaker = "user" if role == "user" else "assistant"
                    blocks.append(f"## {speaker.title()}, {_when(entry.at)}")
                blocks += (_part(connection, chat.id, part) for part in parts)
            case Notice(kind="shell", subject=command):
                blocks.append(_folded(f"The user ran {command}", _fenced(originals.text(connection, chat.id, entry))))
            case Notice(kind="fact", text=text):
                blocks.append(_quoted(text))
            case Rewrite(facts=kept) if kept != facts:
                facts = kept
                blocks.append(_quoted("\n".join(["Facts to keep:", *(f"- {fact}" for fact in facts or ["none"])])))
            case Version(number=number, summary=summary):
                blocks.append(_folded(f"Compacted: version {number}", summary))
        yield from (safe(f"\n{block}\n") for block in blocks if block)


def _standing(connection: Connection, chat: int) -> list[int]:
    """The ids of the entries that were not rewound, oldest first."""
    parents = dict(connection.execute("SELECT id, parent FROM entries WHERE chat = ? AND parent != id - 1", (chat,)))
    ids, id = [], log.head(connection, chat)
    while id > 0:
        ids.append(id)
        id = min(parents.get(id, id), id - 1)
    return ids[::-1]


def _part(connection: Connection, chat: int, part: Part) -> str:
    text = originals.part_text(connection, chat, part)
    match part:
        case Text():
            return text
        case ToolCall():
            return _fenced(text)
        case ToolResult(name=name, trace=trace):
            diff = f"\n\n{_fenced(trace.detail, 'diff')}" if trace.detail and trace.kind != "plan" else ""
            return _folded(f"{name} {trace.subject}: {trace.outcome or 'result'}", _fenced(text) + diff)
        case Attachment(name=name):
            return _folded(f"Attached: {name}", _fenced(part.text) if part.text else "(image)")
    return ""


def _fenced(text: str, language: str = "") -> str:
    # Made safe first, because removing an escape sequence can join two runs of backticks.
    text = safe(text).removesuffix("\n")
    fence = "`" * max((len(run) + 1 for run in re.findall("`{3,}", text)), default=3)
    return f"{fence}{language}\n{text}\n{fence}"


def _folded(summary: str, body: str) -> str:
    from html import escape

    return f"<details><summary>{escape(one_line(summary)[:200], quote=False)}</summary>\n\n{body}\n\n</details>"


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def _when(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))
