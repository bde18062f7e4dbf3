"""Lines of plain, coloured text with a cursor: what the panel and every list are drawn with."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from talos.documents.display import safe
from talos.tui.transcript.palette import Palette
from talos.tui.transcript.rows import draw_plain, shortened

MARGIN = 2
"""The cursor's mark on the left, and a blank or the scrollbar on the right."""


class Span(NamedTuple):
    """Text that is never markup."""

    text: str
    look: str = ""
    """Names from the palette, such as "bold muted"."""
    key: str = ""
    """What a click on it presses."""


class Row(NamedTuple):
    """The left side is cut to make room for the right, which gets up to three fifths of the width."""

    left: Sequence[Span] = ()
    right: Sequence[Span] = ()
    value: Any = None
    """What the cursor selects; it passes over None. Neighbours with one value are selected together."""


def wrap(text: str, width: int) -> list[str]:
    return [row.text.rstrip() for row in draw_plain(safe(text), width, "")]


def prose(text: str, width: int, look: str = "muted", value: object = None) -> list[Row]:
    return [Row([Span(line, look)], value=value) for line in wrap(text, width)]


class Rows(ScrollView, inherit_bindings=False):
    """Asks `draw` for the rows that suit its width, and paints only those that changed and are in view."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", priority=True),
        Binding("down,j", "move(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
        Binding("home", "jump(0)", priority=True),
        Binding("end", "jump(1)", priority=True),
    ]

    class Moved(Message):
        """The cursor is on another value."""

    class Pressed(Message):
        """A click that stands for a key."""

        def __init__(self, rows: "Rows", key: str) -> None:
            super().__init__()
            self.rows, self.key = rows, key

    def __init__(self, draw: Callable[[int], Sequence[Row]], id: str, *, focusable: bool = False) -> None:
        super().__init__(id=id)
        self.can_focus = focusable
        self.rows: Sequence[Row] = ()
        self.cursor = 0
        self.steered = False
        """Another widget's keys move the cursor, so it shows without the focus."""
        self.eager = False
        """One click opens a row. Otherwise the first only selects it."""
        self._draw = draw
        self._fitted = Size(40, 0)
        """The size that the rows were drawn for."""
        self._palette: Palette | None = None

    @property
    def _width(self) -> int:
        return self._fitted.width

    @property
    def value(self) -> Any:
        return self.rows[self.cursor].value if self.rows else None

    def redraw(self, select: object = None) -> None:
        """The cursor goes to `select`, else stays on its value, else stays where it is."""
        before, old = self.value, self.rows
        self.rows = self._draw(self._width - MARGIN)
        if len(self.rows) != len(old):
            self.virtual_size = Size(0, len(self.rows))
            self.refresh(layout=True)
        else:
            shown = slice(self.scroll_offset.y, self.scroll_offset.y + self.size.height)
            for y, (was, now) in enumerate(zip(old[shown], self.rows[shown], strict=True)):
                if was != now:
                    self.refresh(Region(0, y, self._width, 1))
        wanted = before if select is None else select
        places = (y for y, row in enumerate(self.rows) if wanted is not None and row.value == wanted)
        place = next(places, None)
        self.cursor = self._nearest(self.cursor) if place is None else place
        if self.value != before:
            self._moved()

    def action_move(self, step: int) -> None:
        onward = range(self.cursor + step, len(self.rows) if step > 0 else -1, step)
        place = next((y for y in onward if self.rows[y].value not in (None, self.value)), None)
        if place is None:  # there may be more to read beyond the last value
            self.scroll_relative(y=step * self.size.height // 2, animate=False, immediate=True)
        else:
            self._go(place)

    def action_page(self, pages: int) -> None:
        self._travel(pages * self.size.height)

    def action_jump(self, to_end: int) -> None:
        self._travel(len(self.rows) if to_end else -len(self.rows))

    def _travel(self, lines: int) -> None:
        self.scroll_relative(y=lines, animate=False, immediate=True)
        self._go(self.cursor + lines)

    def _go(self, y: int) -> None:
        self.cursor = self._nearest(y)
        self._moved()

    def _nearest(self, y: int) -> int:
        """The first line of the value at or after y, else of the last one."""
        y = max(0, min(y, len(self.rows) - 1))
        around: Iterable[range] = (range(y, len(self.rows)), range(y - 1, -1, -1))
        y = next((line for side in around for line in side if self.rows[line].value is not None), 0)
        while y and self.rows[y - 1].value == self.rows[y].value:
            y -= 1
        return y

    def _moved(self) -> None:
        self.refresh()
        self._reveal()
        self.post_message(self.Moved())

    def _reveal(self) -> None:
        if self.value is None or not (self.has_focus or self.steered) or not (height := self.size.height):
            return
        end = self.cursor + 1
        while end < len(self.rows) and self.rows[end].value == self.value:
            end += 1
        first = all(row.value is None for row in self.rows[: self.cursor])
        top = 0 if first else self.scroll_offset.y
        self.scroll_to(y=min(self.cursor, max(top, end - height)), animate=False, immediate=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.rows if width == self._width and self.rows else self._draw(width - MARGIN))

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual sends no Resize when a new size was first worked out for something other than a layout.
        if self.size.width and self.size != self._fitted:
            self._fitted = self.size
            self.redraw()
            self.call_later(self._reveal)
        return super().render_lines(crop)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        y = offset.y + self.scroll_offset.y if offset else len(self.rows)
        key = event.style.meta.get("key")
        if y < len(self.rows) and self.rows[y].value is not None:
            if not key and (self.eager or (self.rows[y].value == self.value and event.chain > 1)):
                key = "enter"
            self._go(y)
        if key:
            self.post_message(self.Pressed(self, key))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._palette = None

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        row = self.rows[y] if y < len(self.rows) else Row()
        selected = row.value is not None and row.value == self.value and (self.has_focus or self.steered)
        room = self._width - MARGIN
        wanted = sum(cell_len(span.text[:room]) for span in row.left)
        right, taken = self._segments(row.right, max(room - wanted - 1, room * 3 // 5), selected)
        left, used = self._segments(row.left, room - taken - bool(taken), selected)
        plain = self._look("", selected)
        mark = Segment("▌" if selected else " ", self._look("primary", selected))
        gap = Segment(" " * (room - taken - used), plain)
        return Strip([mark, *left, gap, *right, Segment(" ", plain)], self._width)

    def _segments(self, spans: Sequence[Span], room: int, selected: bool) -> tuple[list[Segment], int]:
        segments, used = [], 0
        for span in spans:
            if used >= room:
                break
            text = shortened(safe(span.text[:1000]).replace("\n", " ").replace("\t", " "), room - used)
            style = self._look(span.look, selected)
            segments.append(Segment(text, style + Style.from_meta({"key": span.key}) if span.key else style))
            used += cell_len(text)
        return segments, used

    def _look(self, look: str, selected: bool) -> Style:
        self._palette = self._palette or Palette(self)
        if selected:  # a theme's selection may hide the dim colours
            look = f"{look} selected".replace("muted", "").replace("faint", "")
        return self._palette.style(look)
