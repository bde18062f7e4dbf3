"""Markdown as pieces, for text that may still be growing."""

from talos.tui.transcript import chunks
from talos.tui.transcript.chunks import Chunk
from talos.tui.transcript.code import draw_fence
from talos.tui.transcript.prose import draw_prose
from talos.tui.transcript.rows import BLANK, Piece
from talos.tui.transcript.tables import columns, draw_table


class Markdown:
    def __init__(self, indent: int = 0) -> None:
        self._indent = indent
        self._chunks: list[Chunk] = []
        self._pieces: list[Piece] = []
        self._starts: list[int] = []
        """For each chunk, where its pieces start."""

    def pieces(self, text: str) -> list[Piece]:
        """`text` begins with the text of the call before. Only what is new is looked at."""
        kept = chunks.extend(self._chunks, text)
        # A new row can widen a column, and so change every piece of its table.
        while 0 < kept < len(self._chunks) and self._chunks[kept].kind == "table" and not self._chunks[kept].first:
            kept -= 1
        if kept < len(self._starts):
            del self._pieces[self._starts[kept] :], self._starts[kept:]
        table = None
        for index, chunk in enumerate(self._chunks[kept:], kept):
            self._starts.append(len(self._pieces))
            if index and chunk.first:
                self._pieces.append(BLANK)
            indent = self._indent + chunk.indent
            if chunk.kind == "prose":
                piece = Piece(draw_prose, chunk.text, (), indent)
            elif chunk.kind == "code":
                code = chunk.text if chunk.end < len(text) or not chunk.text else chunk.text.removesuffix("\n") + "\n"
                piece = Piece(draw_fence, code, (chunk.language, chunk.first), indent)
            else:
                table = columns(self._table_at(index)) if chunk.first else table
                piece = Piece(draw_table, chunk.text, (table, chunk.first), indent)
            self._pieces.append(piece)
        return self._pieces

    def fences(self) -> dict[int, str]:
        """The code of each fenced block, by the index of the piece that holds its heading."""
        return {self._starts[index] + bool(index): code for index, code in chunks.fences(self._chunks).items()}

    def _table_at(self, index: int) -> list[str]:
        texts = [self._chunks[index].text]
        for later in range(index + 1, len(self._chunks)):
            if self._chunks[later].first:
                break
            texts.append(self._chunks[later].text)
        return texts
