"""The terminal's bytes as keys, pastes and mouse events."""

from codecs import getincrementaldecoder
from collections.abc import Iterator

from textual._xterm_parser import XTermParser
from textual.events import Paste
from textual.message import Message

PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"
# Alt+Enter, and Shift+Enter as xterm and tmux spell it. Textual would take them for Enter, or for typing.
NEW_LINE = ("\x1b\r", "\x1b[27;2;13~")
# Nobody presses Enter this often between two reads, so it is a paste from a terminal that does not mark them.
PASTED_LINES = 3


class Keyboard:
    """Textual's parser, which takes a character at a time, gets everything but pastes."""

    def __init__(self) -> None:
        self._parser = XTermParser()
        self._decode = getincrementaldecoder("utf-8")("replace").decode
        self._pasted: list[str] = []
        self._marked = False
        self._tail = ""

    def feed(self, data: bytes) -> Iterator[Message]:
        text = self._decode(data)
        while text:
            if self._marked:
                inside, end, text = (self._tail + text).partition(PASTE_END)
                # The closing mark may be split between two reads.
                cut = len(inside) if end else -len(PASTE_END)
                self._pasted.append(inside[:cut])
                self._tail, self._marked = inside[cut:], not end
                yield from self._finish_paste()
            elif "\x1b" not in text and (self._pasted or max(map(text.count, "\r\n")) >= PASTED_LINES):
                self._pasted.append(text)
                return
            else:
                yield from self._finish_paste()
                keys, start, text = text.partition(PASTE_START)
                self._marked = bool(start)
                for sequence in NEW_LINE:
                    keys = keys.replace(sequence, "\n")
                if keys:
                    yield from self._parser.feed(keys)

    def pause(self) -> Iterator[Message]:
        """What only a silence can settle: a lone Esc, and the end of an unmarked paste."""
        yield from self._finish_paste()
        yield from self._parser.tick()

    def _finish_paste(self) -> Iterator[Message]:
        if self._pasted and not self._marked:
            text, self._pasted = "".join(self._pasted), []
            yield Paste(text)
