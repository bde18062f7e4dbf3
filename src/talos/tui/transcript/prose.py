"""Draws paragraphs, headings, lists and quotes from markdown-it's tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from talos.documents.display import safe, visible
from talos.tui.transcript.code import draw_fence
from talos.tui.transcript.rows import TAB, Row, Span, divide, prefixed, wrap

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

LOOKS = {"strong": "bold", "em": "italic", "s": "strike", "a": "secondary underline"}
HEADINGS = {"h1": "bold underline primary", "h2": "bold primary"}
BOXES = {"[ ] ": "○ ", "[x] ": "✓ ", "[X] ": "✓ "}
DEPTH = 20
"""markdown-it drops what is nested deeper, so such text is shown as typed."""

_MARKUP = re.compile(r"[*_`~\[\\&<]")
_STRUCTURE = re.compile(r"^(?:[\s#>+=-]|\d+[.)])", re.MULTILINE)


def draw_prose(text: str, width: int) -> list[Row]:
    text = safe(text).expandtabs(TAB).rstrip()
    if not (_MARKUP.search(text) or _STRUCTURE.search(text)):
        return wrap([(text, "")], width)
    tokens = parser().parse(text)
    if any(token.level >= DEPTH - 1 for token in tokens):
        return wrap([(text, "")], width)
    return _blocks(iter(tokens), width, "")


def inline(text: str, look: str = "") -> list[Span]:
    """One line of safe Markdown, such as a table's cell."""
    return _spans(parser().parseInline(text)[0], look) if _MARKUP.search(text) else [(text, look)]


@cache
def parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # HTML and link definitions would vanish from the screen, so they stay text.
    options = {"html": False, "maxNesting": DEPTH}
    return MarkdownIt("commonmark", options).enable("strikethrough").disable("reference")


def _blocks(tokens: Iterator[Token], width: int, look: str) -> list[Row]:
    """Draw up to the token that closes the one before."""
    rows: list[Row] = []
    for token in tokens:
        if token.nesting < 0:
            break
        match token.type:
            case "inline":
                rows += wrap(_spans(token, look), width)
            case "heading_open":
                rows += _blocks(tokens, width, HEADINGS.get(token.tag, "bold"))
            case "blockquote_open":
                rows += prefixed(_blocks(tokens, width - 2, "muted") or [Row()], ("▎ ", "trim faint"))
            case "list_item_open":
                marker = f"{token.info}{token.markup} " if token.info else "• "
                rows += _item(_blocks(tokens, width - len(marker), look) or [Row()], marker)
            case "fence" | "code_block":
                rows += draw_fence(token.content, width, token.info.strip())
            case "hr":
                rows.append(Row((("─" * width, "faint"),)))
            case _:
                rows += _blocks(tokens, width, look)
    return rows


def _item(rows: list[Row], marker: str) -> list[Row]:
    if marker == "• " and (box := BOXES.get(rows[0].text[:4])):
        marker, rows[0] = box, rows[0]._replace(spans=divide(rows[0].spans, [4])[1])
    drawn = prefixed(rows[:1], (marker, "muted"))
    for row in rows[1:]:
        drawn += prefixed([row], (" " * len(marker), "trim" if drawn[-1].wrapped else ""))
    return drawn


def _spans(parent: Token, look: str) -> list[Span]:
    spans: list[Span] = []
    looks, address = [look], ""
    for token in parent.children or ():
        if token.markup == "__":
            # In a coding chat this is __init__ far more often than it is bold.
            spans.append(("__", looks[-1]))
        elif token.nesting > 0:
            looks.append(f"{looks[-1]} {LOOKS[token.tag]}")
            if token.tag == "a":
                address = "" if token.markup == "autolink" else str(token.attrs["href"])
        elif token.nesting < 0:
            looks.pop()
            if token.tag == "a" and address and not (spans and spans[-1][0] == address):
                spans.append((f" ({address})", "muted"))
        elif token.type == "image":
            spans.append((f"{token.content or 'image'} ({token.attrs['src']})", "muted"))
        elif token.type.endswith("break"):
            spans.append(("\n", ""))
        elif token.type == "code_inline":
            spans.append((token.content, f"{looks[-1]} secondary"))
        else:
            # An entity such as &#x202e; is decoded only now.
            spans.append((visible(token.content).replace("\t", " "), looks[-1]))
    return spans
