"""The widget that paints a viewport, with its scrollbar and what the mouse does in it."""

from itertools import islice
from typing import ClassVar

from rich.cells import cell_len
from textual import events
from textual.geometry import Region, Size
from textual.selection import SELECT_ALL
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from talos.documents.display import safe
from talos.tui.action import host_of
from talos.tui.transcript.palette import Palette
from talos.tui.transcript.rows import Row, Span, marked
from talos.tui.transcript.selection import Point, Selection, point_at, word_at
from talos.tui.transcript.viewport import Spot, Viewport

WHEEL = 3
EDGE_SECONDS = 0.05
"""How often the view moves on while a selection is dragged past its edge."""

Line = tuple[tuple[Span, ...], bool]
"""What a row of the screen shows, and whether the scrollbar's thumb is beside it."""


class Pager(Widget):
    """Not a ScrollView: that needs the height of all its content, and lays the screen out again when it grows."""

    ALLOW_SELECT = False
    MARGIN: ClassVar[int] = 0

    def __init__(self, *, follows: bool, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.view = Viewport(follows)
        self.selection: Selection | None = None
        self.shown: list[tuple[Spot, Row]] = []
        self._lines: list[Line] = []
        self._painted_size = Size()
        self._strips: dict[Line, Strip] = {}
        self._palette: Palette | None = None
        self._pressed: Point | None = None
        self._on_scrollbar = False
        self._pointer = (0, 0)
        self._edge: Timer | None = None

    def paint(self) -> None:
        """Bring the screen up to date. Only rows that differ are sent to the terminal."""
        width, height = self._painted_size = self.size
        if not (width and height):
            self.shown = []
            return
        columns = self.columns(width)
        if columns != self.view.width or not self._selection_stands():
            self.selection = self._pressed = None
        self.view.held = bool(self._pressed and self.selection)
        self.view.resize(columns, self.rows_for_text())
        self.shown = self.view.visible()
        thumb = self._thumb()
        texts = self.decorate(self.shown)
        lines = [(texts[y] if y < len(texts) else (), y in thumb) for y in range(height)]
        changed = [y for y, line in enumerate(lines) if self._lines[y : y + 1] != [line]]
        self._lines = lines
        if changed:
            self._strips = {line: strip for line in lines if (strip := self._strips.get(line)) is not None}
            self.refresh(Region(0, changed[0], width, changed[-1] + 1 - changed[0]))

    def columns(self, width: int) -> int:
        return max(width - self.MARGIN - 2, 4)

    def rows_for_text(self) -> int:
        return self.size.height

    def decorate(self, shown: list[tuple[Spot, Row]]) -> list[tuple[Span, ...]]:
        """The spans of each row, with anything that is drawn over them."""
        texts = []
        for spot, row in shown:
            selected = self.selection and self.selection.within(self.view, spot, row)
            texts.append(marked(row.spans, *selected, "selected") if selected else row.spans)
        return texts

    def move(self, rows: int) -> None:
        self.view.move(rows)
        self.paint()

    def turn(self, pages: int) -> None:
        self.move(pages * max(self.view.height - 2, 1))

    def seek(self, fraction: float) -> None:
        """Go that far down: 0 is the start, and 1 the end."""
        if self.view.blocks:
            last = self.view.blocks[-1]
            self.view.show(self.view.locate(fraction)[0] if fraction < 1 else Spot(last, len(last.pieces)))
            self.paint()

    def copy(self, text: str) -> None:
        host = host_of(self)
        host.attempt(host.copy(safe(text)))

    def clicked(self, spot: Spot, row: Row) -> bool:
        """Whether a click on this row did something."""
        code = spot.block.fences().get(spot.piece) if row.click == "copy" else None
        if code:
            self.copy(code)
        return bool(code)

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual does not always tell a widget that it was resized.
        if self.size != self._painted_size:
            self.paint()
        # Textual's own version builds every strip anew, and so loses the terminal codes cached in it.
        return [self.render_line(y).crop(crop.x, crop.right) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else ((), False)
        strip, width = self._strips.get(line), self._painted_size.width
        if strip is None or strip.cell_length != width:
            self._palette = self._palette or Palette(self)
            spans, thumb = line
            spare = width - 1 - sum([cell_len(text) for text, _ in spans])
            strip = self._palette.strip([*spans, (" " * spare, ""), ("▐", "faint") if thumb else (" ", "")])
            strip = self._strips[line] = strip.adjust_cell_length(width, self._palette.style(""))
        return strip

    def get_selection(self, selection: object) -> tuple[str, str] | None:
        return (self.selection.text(self.view), "\n") if self.selection and self._selection_stands() else None

    def selection_updated(self, selection: object) -> None:
        if selection is None and self.selection and not self._pressed:
            self.selection = None
            self.paint()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._palette, self._strips = None, {}

    def on_resize(self) -> None:
        self.paint()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.move(-WHEEL)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.move(WHEEL)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        # A block that is on the screen may have gone since the last frame.
        self.paint()
        if event.button != 1 or event.y >= self.view.height or not self.shown:
            return
        self.capture_mouse()
        self._on_scrollbar = event.x >= self.size.width - 1 and bool(self._thumb())
        self._pointer = (event.x, event.y)
        self.selection, self._pressed = None, None if self._on_scrollbar else self._point()
        if self._on_scrollbar:
            self._drag()
        self.paint()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if (self._pressed or self._on_scrollbar) and (event.x, event.y) != self._pointer:
            self._pointer = (event.x, event.y)
            self._drag()

    def on_mouse_up(self) -> None:
        dragged = self._pressed and self.selection
        self._pressed, self._on_scrollbar = None, False
        self.release_mouse()
        if dragged:
            self._copy_selection()

    def on_click(self, event: events.Click) -> None:
        if self.selection or event.widget is not self or event.y >= len(self.shown) or event.x >= self.size.width - 1:
            return
        spot, row = self.shown[event.y]
        if spot.block in self.view.blocks and not self.clicked(spot, row) and event.chain > 1:
            whole = Selection(Point(spot, 0), Point(spot, len(row.text)))
            self.selection = word_at(self._point(), row) if event.chain == 2 else whole
            self._copy_selection()

    def _drag(self) -> None:
        y, last = self._pointer[1], self.view.height - 1
        if self._on_scrollbar:
            self.seek(min(max(y / max(last, 1), 0), 1))
        elif self._pressed and self._selection_stands():
            self.view.hold()
            step = -1 if y <= 0 and self._point().spot != self._pressed.spot else y > last
            if step:
                self.view.move(step)
                self.shown = self.view.visible()
                if self._edge:
                    self._edge.stop()
                self._edge = self.set_timer(EDGE_SECONDS, self._drag)
            self.selection = Selection(self._pressed, self._point())
            self.paint()

    def _point(self) -> Point:
        x, y = self._pointer
        spot, row = self.shown[min(max(y, 0), len(self.shown) - 1)]
        return point_at(spot, row, x - self.MARGIN if y < len(self.shown) else self.size.width)

    def _selection_stands(self) -> bool:
        points = (*(self.selection or ()), *([self._pressed] if self._pressed else []))
        return all(point.spot.block in self.view.blocks for point in points)

    def _copy_selection(self) -> None:
        self.paint()
        if self.selection and (text := self.selection.text(self.view)).strip():
            # The screen learns of it, so that the keys that copy or clear a selection work on this one too.
            self.screen.selections = {self: SELECT_ALL}
            self.copy(text)

    def _thumb(self) -> range:
        view, shown = self.view, self.shown
        if len(shown) < view.height:
            return range(0)
        at_start = next(view.before(shown[0][0]), None) is None
        at_end = all(spot == shown[-1][0] for spot, _ in islice(view.after(shown[-1][0]), 2))
        if at_start and at_end:
            return range(0)
        above, total = view.extent(shown[0][0])
        size = max(1, min(view.height**2 // max(total, 1), view.height - 2))
        travel = view.height - size
        start = 0 if at_start else travel if at_end else min(travel * above // max(total - view.height, 1), travel)
        return range(start, start + size)
