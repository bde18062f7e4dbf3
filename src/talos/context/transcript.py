"""Messages as plain text in pieces, for a summary model that cannot be sent the chat's own request."""

from collections.abc import Iterator

from talos.context.assemble import Prompt
from talos.context.estimate import estimate


def transcript(prompt: Prompt, cut: int) -> str:
    """The summary so far, and the first `cut` messages."""
    earlier = [f"[notes: the earlier summary]\n{prompt.version.summary}"] if prompt.version else []
    messages = (f"[{placed.message.role}]\n{placed.message.plain}" for placed in prompt.history[:cut])
    return "\n\n".join(filter(None, [prompt.facts_text, *earlier, *messages]))


def next_piece(text: str, start: int, tokens: int) -> str:
    """As much from `start` as fits, ending between messages, or else lines, where that wastes little."""
    piece = text[start : start + tokens * 6]
    while (size := estimate(piece)) > tokens and len(piece) > 1:
        piece = piece[: max(1, len(piece) * tokens // size - 1)]
    if start + len(piece) == len(text):
        return piece
    ends: Iterator[int] = (piece.rfind(mark, len(piece) // 2) for mark in ("\n\n[", "\n", " "))
    return piece[: next((end + 1 for end in ends if end > 0), len(piece))]
