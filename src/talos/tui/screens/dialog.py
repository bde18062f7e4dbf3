"""The frame that every screen shares: a title, a line on what it is for, its body, and its keys."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, TextArea

from talos.core.errors import TalosError
from talos.core.events import Asked, Event, TurnEnded
from talos.documents.display import one_line
from talos.tui.action import Host
from talos.tui.panel.keys import Key, bindings, carry_out, caught_up, hints, offered, ready
from talos.tui.panel.rows import Row, Rows, prose

Result = TypeVar("Result")
STATUS_LINES = 5
WAITING = "The agent has a question for you, behind this screen."
WIDE = 110
"""The width from which a preview is beside its list, not under it."""


class Line(Input):
    """One line of text, without control codes or a blinking cursor."""

    def __init__(self, text: str = "", placeholder: str = "", *, secret: bool = False) -> None:
        super().__init__(one_line(text), placeholder, password=secret, select_on_focus=False)
        self.cursor_blink = False

    def on_paste(self, event: events.Paste) -> None:
        event.text = one_line(event.text)


class Dialog(ModalScreen[Result | None]):
    """Esc closes it with None. A `TalosError` from one of its keys is shown at its foot, and it stays open."""

    DEFAULT_CSS = Path(__file__).with_suffix(".tcss").read_text(encoding="utf-8")
    BINDINGS: ClassVar[list[BindingType]] = bindings(
        "slash", "up", "down", "pageup", "pagedown", "ctrl+c", "ctrl+g", "ctrl+s", "ctrl+y"
    )
    AUTO_FOCUS = ""

    def __init__(self, host: Host, title: str, about: str = "", classes: str = "") -> None:
        super().__init__(classes=classes)
        self.host = host
        self.set_class(host.app.size.width >= WIDE, "wide", update=False)
        self.frame = Vertical(id="frame")
        self.foot = Rows(self._draw_foot, "foot")
        self.name_it(title)
        self._about = about
        self._status = ("", "")
        self._ready = ready.get()
        self._unsubscribe: Callable[[], None] = lambda: None

    def body(self) -> ComposeResult:
        yield from ()

    def keys(self) -> list[Key]:
        return [Key("escape", "close", self.close)]

    def first(self) -> Widget | None:
        """What has the focus at the start."""
        return None

    def compose(self) -> ComposeResult:
        with self.frame:
            if self._about:
                yield Rows(lambda width: prose(self._about, width), "about")
            yield from self.body()
            yield self.foot

    def on_mount(self) -> None:
        self.set_focus(self.first(), scroll_visible=False)
        if self._ready:
            self._ready.set()
        if self.host.ready:
            self._unsubscribe = self.host.chat.subscribe(self.follow)

    def on_unmount(self) -> None:
        self._unsubscribe()

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= WIDE, "wide")

    def follow(self, event: Event) -> None:
        """The chat goes on behind the screen."""
        if isinstance(event, Asked | TurnEnded):
            self.set_timer(0.2, self.foot.redraw)  # by when the screen behind has taken it in

    def name_it(self, title: str) -> None:
        self.frame.border_title = Content(one_line(title))

    def tell(self, text: str, look: str = "success") -> None:
        self._status = (text, look)
        self.foot.redraw()

    def close(self, result: Result | None = None) -> None:
        if self.is_active:
            self.dismiss(result)

    async def catch_up(self) -> None:
        if self.focused:
            await caught_up(self.focused)

    async def action_press(self, key: str) -> None:
        if key == "ctrl+c":
            box = self.focused
            typed = box.selected_text if isinstance(box, TextArea) else ""
            if selected := typed or self.get_selected_text():
                self.host.attempt(self.host.copy(selected))
                self.clear_selection()
                return
            key = "escape"
        await self.catch_up()
        chosen = offered(self.keys(), key)
        if self._status[0] and chosen.label:
            self.tell("")
        if work := chosen.run():
            await carry_out(self.host, self.guarded(work))

    async def guarded(self, work: Awaitable[object]) -> None:
        try:
            await work
        except TalosError as error:
            if not self.is_attached:
                raise
            self.tell(str(error), "error")

    def on_rows_pressed(self, message: Rows.Pressed) -> None:
        self.host.attempt(self._clicked(message.key))

    async def _clicked(self, pressed: str) -> None:
        if any(key.key == pressed for key in self.keys()):
            await self.action_press(pressed)

    def on_descendant_focus(self) -> None:
        self.foot.redraw()

    def _draw_foot(self, width: int) -> list[Row]:
        text, look = self._status
        status = prose(f"! {text}" if look == "error" else text, width, look)[:STATUS_LINES] if text else []
        status += prose(WAITING, width, "warning") if self.host.asking else []
        return [*status, *hints(self.keys(), width)]
