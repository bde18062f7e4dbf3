"""Markdown, a diff or code of any length, for a dialog or a pane."""

from collections.abc import Sequence
from itertools import islice
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.geometry import Size

from talos.documents.display import visible
from talos.tui.transcript.code import draw_code
from talos.tui.transcript.diff import diff_pieces
from talos.tui.transcript.markdown import Markdown
from talos.tui.transcript.pager import Pager
from talos.tui.transcript.rows import Piece, slices
from talos.tui.transcript.viewport import Block, Viewport


class Content(Block):
    def __init__(self, text: str, language: str) -> None:
        super().__init__(text)
        self._language = language
        self._markdown = Markdown()

    def build(self) -> Sequence[Piece]:
        if self._language == "markdown":
            return self._markdown.pieces(self.text)
        if self._language == "diff":
            return list(diff_pieces(self.text))
        return [Piece(draw_code, each, (self._language,)) for each in slices(visible(self.text))]

    def fences(self) -> dict[int, str]:
        return self._markdown.fences()


class Document(Pager, can_focus=True):
    """`language` is "markdown", "diff", "text" or a name that Pygments knows. Only Markdown drops escape codes."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "turn(-1)", show=False),
        Binding("pagedown", "turn(1)", show=False),
        Binding("home", "seek(0)", show=False),
        Binding("end", "seek(1)", show=False),
    ]
    action_move, action_turn, action_seek = Pager.move, Pager.turn, Pager.seek

    def __init__(
        self, text: str = "", language: str = "markdown", *, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(follows=False, id=id, classes=classes)
        self.view.blocks = [Content(text, language)]

    @property
    def text(self) -> str:
        return self.view.blocks[0].text

    def show(self, text: str, language: str = "markdown") -> None:
        self.view.replace(0, 1, [Content(text, language)])
        self.paint()
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        trial = Viewport(follows=False)
        trial.blocks, trial.width = self.view.blocks, self.columns(width)
        return len(list(islice(trial.after(None), viewport.height)))
