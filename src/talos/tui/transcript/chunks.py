"""Cuts Markdown into short chunks that can be drawn apart, so that a growing reply redraws only its end."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from talos.tui.transcript.rows import PIECE, line_end

LINES = 24
"""From this many lines on, a chunk ends at the next good place."""
MOST_LINES = 80

_FENCE = re.compile(r"( *(?:[-*+] +|\d{1,9}[.)] +)?)(`{3,}(?=[^`]*$)|~{3,})[ \t]*([^\s{,]*)")
_ITEM = re.compile(r" *(?:[-*+]|\d{1,9}[.)])\s")
_RULER = re.compile(r"(?=.*\|) *\|? *:?-+:? *(?:\| *:?-+:? *)*\|?\s*$")
_BLANK_LINES = re.compile(r"(?:[ \t\r]*\n)*(?:[ \t\r]*\Z)?")


class Chunk(NamedTuple):
    kind: Literal["prose", "code", "table"]
    text: str
    end: int
    """Where the next chunk starts."""
    first: bool = True
    """It starts a paragraph, a fence or a table, and does not carry on the chunk before."""
    indent: int = 0
    listed: bool = False
    """It is in a list, where an indent does not mean code."""
    language: str = ""
    fence: str = ""
    """The marker that has yet to close its code."""


_START = Chunk("prose", "", 0)


def extend(chunks: list[Chunk], text: str) -> int:
    """Bring `chunks` up to date with text that has grown. Returns how many stayed as they were."""
    # Where a chunk ends depends on the two lines after it, each of which may be a chunk.
    del chunks[-3:]
    kept = len(chunks)
    while chunk := _next(text, chunks[-1] if chunks else _START):
        chunks.append(chunk)
    return kept


def fences(chunks: list[Chunk]) -> dict[int, str]:
    """The code of each fenced block, by the index of its first chunk."""
    found: list[tuple[int, list[str]]] = []
    for index, chunk in enumerate(chunks):
        if chunk.kind == "code":
            if chunk.first:
                found.append((index, []))
            found[-1][1].append(chunk.text)
    return {index: "".join(parts).removesuffix("\n") for index, parts in found}


def _next(text: str, before: Chunk) -> Chunk | None:
    if before.end >= len(text):
        return None
    if before.fence:
        return _code(text, before._replace(first=False))
    blanks = _BLANK_LINES.match(text, before.end)
    start = blanks.end() if blanks else before.end
    if start == len(text):
        return None
    end = line_end(text, start)
    line, joined = text[start:end], 0 < start == before.end
    indent = _indent(line)
    listed = bool(_ITEM.match(line)) or (before.listed and (indent > 0 or joined))
    if opening := _FENCE.match(line):
        return _code(text, Chunk("code", "", end, True, len(opening[1]), listed, opening[3], opening[2]))
    if joined and before.kind == "table" and "|" in line:
        return _table(text, before._replace(first=False))
    if _starts_table(text, line, end):
        return _table(text, Chunk("table", "", start, True, indent, listed))
    first = not (joined and before.kind == "prose")
    return _prose(text, Chunk("prose", "", start, first, indent if listed else 0, listed))


def _lines(text: str, start: int) -> Iterator[tuple[str, int]]:
    while start < len(text):
        end = line_end(text, start)
        yield text[start:end], end
        start = end


def _prose(text: str, chunk: Chunk) -> Chunk:
    taken: list[str] = []
    stop, listed = chunk.end, chunk.listed
    for line, end in _lines(text, chunk.end):
        item = bool(_ITEM.match(line))
        if taken and (
            line.isspace()
            or end - chunk.end > PIECE
            or len(taken) >= (LINES if item else MOST_LINES)
            or (item and _indent(line) < chunk.indent)
            or _FENCE.match(line)
            or _starts_table(text, line, end)
        ):
            break
        taken.append(_dedented(line, chunk.indent))
        stop, listed = end, listed or item
    return chunk._replace(text="".join(taken), end=stop, listed=listed)


def _code(text: str, chunk: Chunk) -> Chunk:
    taken: list[str] = []
    stop, fence = chunk.end, chunk.fence
    for line, end in _lines(text, chunk.end):
        bare = line.strip()
        if bare.startswith(fence) and not bare.strip(fence[0]) and _indent(line) < chunk.indent + 4:
            stop, fence = end, ""
            break
        if taken and (
            end - chunk.end > PIECE or len(taken) >= MOST_LINES or (len(taken) >= LINES and _at_rest("".join(taken)))
        ):
            break
        taken.append(_dedented(line, chunk.indent))
        stop = end
    return chunk._replace(text="".join(taken), end=stop, fence=fence)


def _at_rest(code: str) -> bool:
    """Each chunk is highlighted afresh, so it had better not start inside a long string or comment."""
    return code.rfind("/*") <= code.rfind("*/") and not any(code.count(mark) % 2 for mark in ('"""', "'''", "`"))


def _table(text: str, chunk: Chunk) -> Chunk:
    stop = chunk.end
    for number, (line, end) in enumerate(_lines(text, chunk.end)):
        if "|" not in line or (number > 1 and (number >= LINES // 2 or end - chunk.end > PIECE)):
            break
        stop = end
    return chunk._replace(text=text[chunk.end : stop], end=stop)


def _starts_table(text: str, line: str, end: int) -> bool:
    return "|" in line and line.endswith("\n") and bool(_RULER.match(text[end : line_end(text, end)]))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _dedented(line: str, indent: int) -> str:
    return line[min(indent, _indent(line)) :] if indent else line
