"""A tool call: one line, with a tail of its output while it runs, that unfolds to its output or its diff."""

import re
from collections.abc import Sequence
from itertools import islice

from rich.cells import cell_len

from talos.core.messages import ToolResult, Trace
from talos.documents.display import one_line, safe, visible
from talos.tui.transcript.blocks import GUTTER, arrow, fold_line
from talos.tui.transcript.code import draw_code
from talos.tui.transcript.diff import diff_pieces
from talos.tui.transcript.rows import TAB, Piece, Row, Span, draw_plain, plain, prefixed, shortened, slices
from talos.tui.transcript.viewport import Block

INDENT = 2 * GUTTER
WIDEST = 100
"""The outcome stays near enough to the subject for the eye to connect them."""
TAIL = 5
"""The lines of output that show while a command runs, and after it has failed."""
OWN_TAIL = 20
"""The same for a command that the user ran, whose output is the point."""
TAIL_TEXT = 8000
SHORT_DIFF = 16
INTERRUPTED = "interrupted"
STEPS = {"[x] ": ("✓ ", "success", "muted"), "[>] ": ("● ", "primary", "bold"), "[ ] ": ("○ ", "muted", "")}
_INTERRUPTION = re.compile(r"(?m)^\[The user interrupted it\.\]$")
_ORDERS = re.compile(r"^Denied\. | (Do not try it another way|Ask how they want|Describe the change|Do without it).*")


class Call(Block):
    tight = True
    current = False
    """It is the latest plan, whose steps show without being unfolded."""

    def __init__(self, name: str, subject: str, *, own: bool = False) -> None:
        super().__init__(subject)
        self.name = name
        self.trace = Trace(subject=subject)
        self.result: ToolResult | None = None
        self._own = own
        self._output = ""
        self.tight = not own

    def progress(self, text: str) -> None:
        self._output = (self._output + text[-TAIL_TEXT:])[-TAIL_TEXT:]
        self.changed()

    def finish(self, result: ToolResult) -> None:
        self.result, self.trace, self.foldable = result, result.trace, True
        self.show_output(result.text)

    def show_output(self, output: str) -> None:
        self._output = output
        self.text = "\n".join(filter(None, (self.trace.subject, self.trace.detail, output)))
        self.changed()

    def build(self) -> Sequence[Piece]:
        trace, failed = self.trace, bool(self.result and self.result.error)
        mark = "● " if not self.result else "✗ " if failed else arrow(self.unfolded)
        outcome = trace.outcome if self.result else "running"
        fields = (mark, "!" if self._own else one_line(self.name[:40]), one_line(outcome[:60]), trace.kind)
        if trace.kind == "plan" and (self.unfolded or self.current):
            steps = [Piece(_draw_step, step, (), INDENT) for step in trace.detail.split("\n")]
            return [Piece(_draw_heading, "", (arrow(True), *fields[1:])), *steps]
        if self.name == "remember" and self.result and not (failed or self.unfolded):
            # A memory shapes later chats, so the user gets to read it unasked.
            return [Piece(_draw_heading, "", fields), *plain(shortened(trace.subject, 400), "", INDENT)]
        heading = Piece(_draw_heading, " ".join(visible(trace.subject[:400]).split()), fields)
        return [heading, *(self._whole() if self.unfolded else self._glimpse(failed))]

    def _glimpse(self, failed: bool) -> list[Piece]:
        pieces = []
        if not self.result or (self.trace.kind == "command" and (self._own or failed)):
            pieces = self._tail()
        elif (failed or self._own) and self.trace.outcome != INTERRUPTED:
            text = _denial(self._output) if self.trace.outcome == "denied" else self._output
            pieces = plain(shortened(one_line(text[:1000]), 300), "muted", INDENT)
        if self.trace.kind != "plan" and (diff := self.trace.detail):
            count = diff.count("\n")
            if count <= SHORT_DIFF + 3 and len(diff) <= TAIL_TEXT:
                return [*pieces, *diff_pieces(diff, INDENT - 1, self.trace.subject)]
            start = "\n".join(islice(diff[:TAIL_TEXT].split("\n"), SHORT_DIFF - 4))[:1500]
            pieces += [*diff_pieces(start, INDENT - 1, self.trace.subject), fold_line(False, "the whole diff", INDENT)]
        return pieces

    def _tail(self) -> list[Piece]:
        """What follows the exit code is for the model, and the heading has the code."""
        text, count = safe(self._output[-TAIL_TEXT:]), OWN_TAIL if self._own else TAIL
        if self.trace.outcome.startswith("exit"):
            text = f"\n{text}".rsplit(f"\n[{self.trace.outcome.partition(',')[0]}]", 1)[0][1:]
        elif self.trace.outcome == INTERRUPTED:
            text = _INTERRUPTION.sub("", text)
        if not (text := text.rstrip()):
            return []
        last = text.split("\n")
        cut = len(last) > count + bool(self.result)
        tail = Piece(_draw_tail, "\n".join(last[-count:] if cut else last), ("" if self._own else "muted",), INDENT)
        return [fold_line(False, "earlier lines", INDENT), tail] if cut and self.result else [tail]

    def _whole(self) -> list[Piece]:
        trace, pieces = self.trace, []
        if "\n" in trace.subject or len(trace.subject) > 40:
            language = "bash" if trace.kind == "command" else ""
            pieces += [Piece(draw_code, each, (language,), INDENT) for each in slices(visible(trace.subject))]
        if self._output and not (trace.kind == "change" and trace.detail):
            pieces += [Piece(_draw_output, each, (), INDENT) for each in slices(self._output)]
        if trace.detail:
            pieces += diff_pieces(trace.detail, INDENT - 1, trace.subject)
        return [*pieces, fold_line(True, "", INDENT)] if len(self.text) > 1000 else pieces


def _denial(text: str) -> str:
    """Why a call was denied, without what the model is told to do about it. Unfolding shows that."""
    text, _, reason = text.partition(" Their reason: ")
    why = _ORDERS.sub("", text).replace("Denied: the user", "You").replace("the user said", "you said")
    return f"{why.removesuffix('.')}: {reason}" if reason else why


def _draw_heading(subject: str, width: int, mark: str, name: str, outcome: str, kind: str) -> list[Row]:
    state = {"● ": "primary", "✗ ": "warning" if outcome in (INTERRUPTED, "denied") else "error"}.get(mark, "muted")
    label = f"{name} " if name == "!" else f"{name:<6} "
    outcome = shortened(outcome, width // 3)
    room = min(width, WIDEST) - GUTTER - cell_len(label) - cell_len(outcome)
    path = kind in ("read", "change")
    subject = shortened(subject, room - 2, keep_end=path)
    words: list[Span] = [(outcome, state)]
    if kind == "change" and outcome.startswith("+"):
        added, blank, removed = outcome.partition(" ")
        words = [(added + blank, "success"), (removed, "error")]
    name_look = {"!": "bold primary", "remember": "accent"}.get(name, "muted")
    spans = ((mark, f"trim {state}"), (label, name_look), (subject, "secondary" if path else ""))
    return [Row((*spans, (" " * (room - cell_len(subject)), ""), *words), click="toggle")]


def _draw_tail(text: str, width: int, look: str) -> list[Row]:
    cut = (shortened(line[: 4 * width].expandtabs(TAB), width - 2) for line in text.split("\n"))
    return [Row((("│ ", "trim faint"), (line, look))) for line in cut]


def _draw_output(text: str, width: int) -> list[Row]:
    return prefixed(draw_plain(text, width - 2, ""), ("│ ", "trim faint"))


def _draw_step(step: str, width: int) -> list[Row]:
    mark, mark_look, look = STEPS.get(step[:4], STEPS["[ ] "])
    rows = draw_plain(f"{step[4:] if step[:4] in STEPS else step}\n", width - 2, look)
    return prefixed(rows, (mark, mark_look), ("  ", "trim"))
