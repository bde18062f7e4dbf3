"""The panel beside the chat: three tabs, the rows of the open pane, and its keys."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.timer import Timer
from textual.widget import Widget

from talos.agent.chat import Chat
from talos.core.errors import TalosError
from talos.core.events import (
    Compacted,
    CompactionProgress,
    CompactionStarted,
    CompactionStopped,
    Event,
    Measured,
    TurnStarted,
)
from talos.documents.display import safe
from talos.tui.action import Host
from talos.tui.panel.context import ContextPane
from talos.tui.panel.field import Field
from talos.tui.panel.figures import RECENT
from talos.tui.panel.keys import Key, bindings, carry_out, caught_up, hints, offered
from talos.tui.panel.pane import Pane, Prompt
from talos.tui.panel.rows import Row, Rows, Span, prose

if TYPE_CHECKING:
    from talos.tui.panel.page import Page

Name = Literal["context", "facts", "versions"]
NAMES: tuple[Name, ...] = ("context", "facts", "versions")
SHOWN = (Measured, CompactionStarted, CompactionProgress, Compacted, CompactionStopped, TurnStarted)
DELAY = 0.1
"""Events come in bursts, and on the way to a request. One late repaint serves a burst, and holds up nothing."""


class Panel(Widget):
    DEFAULT_CSS = Path(__file__).with_suffix(".tcss").read_text(encoding="utf-8")
    BINDINGS: ClassVar[list[BindingType]] = bindings("left", "right", "ctrl+j")

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self.pane: Name = "context"
        self._chat: Chat | None = None
        self._meter: ContextPane | None = None
        self._panes: dict[Name, Pane] = {}
        self._tabs = Rows(self._draw_tabs, "tabs")
        self._body = Rows(self._draw_body, "pane", focusable=True)
        self._body.eager = True
        self._hints = Rows(self._draw_hints, "hints")
        self._prompt: Prompt | None = None
        self._field: Field | None = None
        self._page: Page | None = None
        self._problem = ""
        self._due = False
        self._ageing: Timer | None = None

    def compose(self) -> ComposeResult:
        yield from (self._tabs, self._body, self._hints)

    def attach(self, chat: Chat) -> None:
        self._chat = chat
        self._meter = ContextPane(self._host, chat, self)
        self._panes = {"context": self._meter}
        self._close_field()
        self._update()

    def handle(self, event: Event) -> None:
        if self._meter and isinstance(event, SHOWN):
            self._meter.follow(event)
            if self.display and not self._due:
                self._due = True
                self.set_timer(DELAY, self._update)

    def show(self, pane: Name) -> None:
        """Open that pane, and take the focus."""
        if self._prompt and self._field and pane == self.pane:
            self.screen.set_focus(self._field, scroll_visible=False)
            return
        self._close_field()
        if pane != self.pane:
            self.pane = pane
            self._body.rows, self._body.cursor, self._body.eager = (), 0, pane == "context"
            self._body.scroll_to(y=0, animate=False, immediate=True)
        self.screen.set_focus(self._body, scroll_visible=False)
        opened = self._open_pane()
        self.redraw(select=opened.home() if opened else None)

    def redraw(self, select: object = None) -> None:
        if self.display:
            self._tabs.redraw()
            self._body.redraw(select)
            self.on_rows_moved()

    def ask(self, prompt: Prompt) -> None:
        if not self._field:
            self._field = Field()
            self.mount(self._field, before=self._hints)
        self._prompt, field = prompt, self._field
        field.load_text(safe(prompt.text))
        field.border_title, field.placeholder, field.display = Content(prompt.title), prompt.placeholder, True
        field.move_cursor(field.document.end)
        self.screen.set_focus(field, scroll_visible=False)
        self._hints.redraw()

    async def action_press(self, key: str) -> None:
        chosen = offered(self._keys(), key)
        if self._prompt and self._field:
            await caught_up(self._field)
        if work := chosen.run():
            await carry_out(self._host, work)

    async def on_rows_pressed(self, message: Rows.Pressed) -> None:
        if message.key in NAMES:
            self.show(message.key)
            return
        if message.rows is self._body:
            self._close_field()
        if any(key.key == message.key for key in self._keys()):
            if not self._prompt:
                self.screen.set_focus(self._body, scroll_visible=False)
            await self.action_press(message.key)

    def on_rows_moved(self) -> None:
        pane = self._open_pane()
        shown = pane.text(self._body.value if self.has_focus_within else pane.home()) if pane else None
        if shown and not self._page:
            from talos.tui.panel.page import Page

            self._page = Page()
            self.mount(self._page, after=self._body)
        if self._page:
            self._page.display = shown is not None
            self._body.set_class(shown is not None, "above-page")
            if shown:
                self._page.put(shown)
        self._hints.redraw()

    def on_descendant_focus(self) -> None:
        self.redraw()

    def on_descendant_blur(self) -> None:
        self.redraw()

    def on_show(self) -> None:
        self._update()

    def _update(self) -> None:
        self._due = False
        self.redraw()
        if self._ageing:
            self._ageing.stop()
        if self._chat and self._chat.id:
            self._ageing = self.set_timer(RECENT, self.redraw)  # once, for "just now" to become a time

    def _open_pane(self) -> Pane | None:
        if self._chat and self.pane not in self._panes:
            from talos.tui.panel.facts import FactsPane
            from talos.tui.panel.versions import VersionsPane

            self._panes[self.pane] = (FactsPane if self.pane == "facts" else VersionsPane)(self._host, self._chat, self)
        return self._panes.get(self.pane)

    def _keys(self) -> list[Key]:
        if self._prompt and self._field:
            return [
                Key("enter", self._prompt.verb, partial(self._save, self._prompt, self._field)),
                Key("ctrl+j", "new line", partial(self._new_line, self._field)),
                Key("escape", "cancel", self._close_field),
            ]
        pane, here = self._open_pane(), NAMES.index(self.pane)
        return [
            *(pane.keys(self._body.value) if pane else ()),
            Key("left", "", partial(self.show, NAMES[here - 1])),
            Key("right", "", partial(self.show, NAMES[here - 2])),
            Key("escape", "back", self._host.focus_composer),
        ]

    def _new_line(self, field: Field) -> None:
        field.insert("\n")

    async def _save(self, prompt: Prompt, field: Field) -> None:
        try:
            await prompt.save(field.text)
        except TalosError as error:
            self._problem = str(error)
            self._hints.redraw()
        else:
            if self._prompt is prompt:
                self._close_field()

    def _close_field(self) -> None:
        if self._prompt and self._field:
            if self.screen.focused is self._field:
                self.screen.set_focus(self._body, scroll_visible=False)
            self._prompt, self._problem, self._field.display = None, "", False
            self.redraw()

    def _draw_tabs(self, width: int) -> list[Row]:
        counts = (0, len(self._chat.facts), self._chat.versions.count) if self._chat else (0, 0, 0)
        names: list[Span] = []
        rule: list[Span] = []
        look = "primary" if self.has_focus_within else "muted"
        for name, count in zip(NAMES, counts, strict=True):
            label, here = f"{name.title()} {count or ''}".strip(), name == self.pane
            names += [Span(label, "bold" if here else "muted", name), Span("   ")]
            rule += [Span(("━" if here else "─") * len(label), look if here else "faint", name), Span("───", "faint")]
        rule[-1] = Span("─" * (width - sum(len(span.text) for span in rule[:-1])), "faint")
        return [Row(names[:-1]), Row(rule)]

    def _draw_body(self, width: int) -> list[Row]:
        pane = self._open_pane()
        return pane.rows(width, self._body.size.height) if pane else []

    def _draw_hints(self, width: int) -> list[Row]:
        """At least three lines, so that the pane keeps its height as they change."""
        pane = self._open_pane()
        if self.has_focus_within or self._prompt:
            rows = [] if self._prompt else [Row([Span("─" * width, "faint")])]
            rows += prose(f"! {self._problem}", width, "error") if self._problem else []
            rows += hints(self._keys(), width)
        elif pane:
            rows = [
                Row(
                    [
                        Span(self._host.key_for(self.pane), "", self.pane),
                        Span(f" {pane.invitation}", "muted", self.pane),
                    ]
                )
            ]
        else:
            rows = []
        return rows if self._prompt else [Row()] * (3 - len(rows)) + rows
