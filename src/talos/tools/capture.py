"""A command's output, held in bounded memory and shown at a bounded rate."""

import asyncio
from collections.abc import Callable

from talos.documents.display import safe

MAX_KEPT = 32_000_000
SHOW_SECONDS = 0.1
MAX_SHOWN = 8_000
_PIECE = 200_000


class Capture:
    """Keeps the start and the end, half of `limit` each, and counts what falls between."""

    def __init__(self, show: Callable[[str], None] | None, limit: int = MAX_KEPT) -> None:
        self.show = show
        self._half = limit // 2
        self._head = bytearray()
        self._tail = bytearray()
        self._lost = 0
        self._unshown = b""
        self._timer: asyncio.TimerHandle | None = None

    def add(self, data: bytes) -> None:
        if self.show:
            self._unshown = (self._unshown + data[-MAX_SHOWN:])[-MAX_SHOWN:]
            self._timer = self._timer or asyncio.get_running_loop().call_later(SHOW_SECONDS, self._flush)
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        excess = max(len(self._tail) - self._half, 0)
        del self._tail[:excess]
        self._lost += excess

    def hush(self) -> None:
        """Shows what is waiting, and then no more."""
        if self._timer:
            self._timer.cancel()
        self._flush(whole=True)
        self.show = None

    async def take(self) -> str:
        """What has come since the last call, without colours and other control codes."""
        gap = f"\n[{self._lost:,} bytes were not kept]\n".encode() if self._lost else b""
        head, tail = self._head, self._tail
        self._head, self._tail, self._lost = bytearray(), bytearray(), 0
        return await asyncio.to_thread(_text, head, gap, tail)

    def _flush(self, *, whole: bool = False) -> None:
        """Whole lines where there are any, so that no character, escape code or secret is cut in two."""
        self._timer = None
        end = max(self._unshown.rfind(b"\n"), self._unshown.rfind(b"\r")) + 1
        end = len(self._unshown) if whole or not end else end
        shown, self._unshown = self._unshown[:end], self._unshown[end:]
        if self.show and shown:
            self.show(safe(shown.decode(errors="replace")))


def _text(head: bytearray, gap: bytes, tail: bytearray) -> str:
    """Empties both as it goes, since each copy can be tens of megabytes."""
    head += gap
    head += tail
    tail.clear()
    text = head.decode(errors="replace")
    head.clear()
    return piecewise(safe, text)


def piecewise(change: Callable[[str], str], text: str) -> str:
    """`change` applied to runs of lines, since one regex over a long text stalls the screen even from a thread.

    A text that needs no change is not copied.
    """
    pieces: list[str] = []
    start = 0
    while start < len(text):
        end = text.find("\n", start + _PIECE, start + 2 * _PIECE) + 1 or start + 2 * _PIECE
        changed = change(piece := text[start:end])
        if pieces or changed != piece:
            pieces += [changed] if pieces else [text[:start], changed]
        start = end
    return "".join(pieces) if pieces else text
