"""What is said in a chat: messages, reasoning, dividers and remarks."""

from collections.abc import Callable, Sequence

from rich.cells import cell_len

from talos.core.events import Level
from talos.core.messages import Attachment, Message
from talos.documents.display import one_line
from talos.tools.wording import counted
from talos.tui.transcript.markdown import Markdown
from talos.tui.transcript.rows import BLANK, Piece, Row, draw_plain, filled, plain, prefixed, shortened, slices, wrap
from talos.tui.transcript.viewport import Block

GUTTER = 2
"""Marks stand in the first columns, and all text starts after them."""
LONG_LINES = 12
LONG_TEXT = 1500
"""A user's message that is longer than either is folded."""
LEVELS = {"info": ("· ", "muted"), "warning": ("! ", "warning"), "error": ("✗ ", "error")}


class Said(Block):
    """The user's message."""

    def __init__(self, message: Message) -> None:
        super().__init__(message.text)
        self._attachments = [_describe(each) for each in message.attachments]
        self._start = "\n".join(self.text[:LONG_TEXT].split("\n")[:LONG_LINES])
        self.foldable = self.text.count("\n") > LONG_LINES + 2 or len(self.text) > LONG_TEXT + 200

    def build(self) -> Sequence[Piece]:
        folded = self.foldable and not self.unfolded
        parts = [(each, "") for each in slices(self._start if folded else self.text)] if self.text else []
        parts += [(f"{each}\n", "secondary") for each in self._attachments]
        pieces = [Piece(_draw_said, text, (look, not number)) for number, (text, look) in enumerate(parts)]
        if self.foldable:
            pieces.append(fold_line(self.unfolded, f"all {len(self.text):,} characters", GUTTER))
        return pieces


class Reply(Block):
    def __init__(self, text: str = "") -> None:
        super().__init__(text)
        self._markdown = Markdown(GUTTER)

    def update(self, text: str) -> None:
        if not text.startswith(self.text):
            self._markdown = Markdown(GUTTER)
        self.text = text
        self.changed()

    def build(self) -> Sequence[Piece]:
        return self._markdown.pieces(self.text)

    def fences(self) -> dict[int, str]:
        return self._markdown.fences() if self.pieces else {}


class Thought(Block):
    """Reasoning: one line until it is unfolded. While it streams, that line shows its latest words."""

    tight = foldable = True
    streaming = False

    def update(self, text: str) -> None:
        self.text = text
        self.changed()

    def build(self) -> Sequence[Piece]:
        text = self.text.strip()
        glimpse = "" if self.unfolded else one_line(text[-300:] if self.streaming else text[:300]).replace("**", "")
        heading = Piece(_draw_thought, glimpse, (self.unfolded, self.streaming))
        return [heading, *plain(text, "muted italic", 2 * GUTTER), BLANK] if self.unfolded else [heading]


class Divider(Block):
    """A change in what the model reads. A compaction's unfolds to its summary."""

    def __init__(self, label: str, summary: str = "") -> None:
        super().__init__(f"{label}\n{summary}".strip())
        self._label, self._summary = one_line(label), summary
        self.foldable = bool(summary)

    def build(self) -> Sequence[Piece]:
        rule = Piece(_draw_divider, self._label, (arrow(self.unfolded) if self.foldable else "",))
        return [rule, *Markdown(2 * GUTTER).pieces(self._summary)] if self.unfolded else [rule]


class Note(Block):
    """A remark, a warning or an error."""

    def __init__(self, text: str, level: Level = "info") -> None:
        super().__init__(text)
        self._level = level

    def build(self) -> Sequence[Piece]:
        mark, look = LEVELS[self._level]
        first, *others = slices(self.text)
        return [Piece(_draw_note, first, (mark, look)), *(Piece(draw_plain, each, (look,), GUTTER) for each in others)]


class Welcome(Block):
    """What an empty chat shows."""

    def __init__(self, key_for: Callable[[str], str]) -> None:
        super().__init__()
        self._hints = [
            ("@", "attach a file"),
            ("/", "commands"),
            ("!", "run a command and share its output"),
            (key_for("mode"), "change what the agent may do unasked"),
            (key_for("expand"), "unfold output, diffs and reasoning"),
            ("/chats", "go on with an earlier chat"),
            (key_for("compact"), "compact the context, without waiting"),
            (key_for("help"), "every key"),
        ]

    def build(self) -> Sequence[Piece]:
        column = max(cell_len(key) for key, _ in self._hints) + 2
        hints = [Piece(_draw_hint, text, (key.ljust(column),), GUTTER) for key, text in self._hints]
        return [*plain("Ask about this project, or describe a change.", "", GUTTER), BLANK, *hints]


def arrow(unfolded: bool) -> str:
    return "▾ " if unfolded else "▸ "


def fold_line(unfolded: bool, more: str, indent: int) -> Piece:
    return Piece(_draw_fold_line, "▴ show less" if unfolded else f"▸ show {more}", (), indent)


def _describe(attachment: Attachment) -> str:
    count = attachment.text.count("\n") + (not attachment.text.endswith("\n"))
    size = f"{attachment.width}×{attachment.height}" if attachment.data else counted(count, "line")
    return f"+ {one_line(attachment.name)} ({size})"


def _draw_said(text: str, width: int, look: str, first: bool) -> list[Row]:
    rows = draw_plain(text, width - GUTTER - 1, look)
    return filled(prefixed(rows, ("❯ " if first else "  ", "trim bold primary"), ("  ", "trim")), width, "on-panel")


def _draw_thought(glimpse: str, width: int, unfolded: bool, streaming: bool) -> list[Row]:
    label = "thinking  " if streaming else "thought  "
    glimpse = shortened(glimpse, min(width, 100) - GUTTER - len(label), keep_end=streaming)
    return [Row(((arrow(unfolded), "trim muted"), (label, "muted"), (glimpse, "muted italic")), click="toggle")]


def _draw_divider(label: str, width: int, mark: str) -> list[Row]:
    label = shortened(label, width - 8)
    rule = "─" * (width - cell_len(label + mark) - 4)
    spans = (("── ", "trim faint"), (mark, "trim accent"), (label, "accent"), (f" {rule}", "trim faint"))
    return [Row(spans, click="toggle" if mark else "")]


def _draw_note(text: str, width: int, mark: str, look: str) -> list[Row]:
    return prefixed(draw_plain(text, width - GUTTER, look), (mark, f"trim bold {look}"), ("  ", "trim"))


def _draw_hint(text: str, width: int, key: str) -> list[Row]:
    return prefixed(wrap([(text, "muted")], width - len(key)), (key, "primary"), (" " * len(key), "trim"))


def _draw_fold_line(text: str, width: int) -> list[Row]:
    return [Row(((shortened(text, width), "trim muted"),), click="toggle")]
