"""Tokens from bytes, in microseconds and without a tokenizer."""

import math

import msgspec

from talos.core.messages import Attachment, Part, Reasoning, ToolResult, plain
from talos.core.tools import ToolSpec

FRAME = 4
"""Tokens that a chat template spends around a message or a call."""

# What a byte, or a pair of bytes, of each class costs: a least-squares fit to o200k_base on agents' traffic, prose in
# four scripts, hashes and base64. Its median error is 4%, against 9% for the best fixed number of bytes to a token.
_WEIGHTS = {
    b"a": 0.10, b"A": 0.77, b"0": 0.57, b".": 0.20, b"n": 0.56, b"2": 0.29, b"3": 0.59, b" ": 0.01,
    b" a": 0.70, b".a": 1.21, b"0a": 0.99, b"aA": 0.30, b" 0": 2.11,
}  # fmt: skip


def _class_of(byte: int) -> bytes:
    if byte >= 0x80:
        return b"3" if byte >= 0xE0 else b"2" if byte >= 0xC0 else b"-"  # by the length of the UTF-8 sequence
    one = bytes([byte])
    tests = ((one.islower(), b"a"), (one.isupper(), b"A"), (one.isdigit(), b"0"), (one == b" ", b" "))
    return next((name for holds, name in tests if holds), b"n" if one.isspace() else b".")


_CLASSES = b"".join(map(_class_of, range(256)))


def estimate(text: str) -> int:
    classes = text.encode(errors="replace").translate(_CLASSES)
    return math.ceil(sum(classes.count(pattern) * weight for pattern, weight in _WEIGHTS.items()))


def text_of(part: Part) -> str:
    """The text that a part adds to a request."""
    return part.text if isinstance(part, Reasoning) else plain(part)


def beside_text(part: Part) -> int:
    """The tokens of a part that no tokenizer sees: its frame and its image."""
    image = part.image if isinstance(part, ToolResult) else part if isinstance(part, Attachment) else None
    if image and image.data:
        # Anthropic's rule of 28-pixel patches, which is the dearest of the providers'.
        return FRAME + min(math.ceil(image.width / 28) * math.ceil(image.height / 28), 4_784)
    return FRAME


def schemas(tools: tuple[ToolSpec, ...]) -> str:
    """The tools as the chat-completions protocol sends them."""
    return msgspec.json.encode([{"type": "function", "function": tool} for tool in tools]).decode() if tools else ""


def clip(text: str, tokens: int) -> str:
    """About that many tokens of the text: its start and its end."""
    size = estimate(text)
    if size <= tokens:
        return text
    keep = len(text) * max(tokens - 8, 0) // size
    start, end = keep * 2 // 3, keep // 3
    return f"{text[:start]}[… {len(text) - start - end:,} characters left out …]{text[len(text) - end :]}"
