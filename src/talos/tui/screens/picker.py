"""The one list: searchable, with a preview of the row under the cursor and keys that act on it."""

import asyncio
from collections.abc import Awaitable, Iterable, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from textual import work
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widget import Widget

from talos.core.errors import TalosError
from talos.store.snippets import Snippet
from talos.tools.wording import counted
from talos.tui.action import Host
from talos.tui.panel.keys import PATIENCE, Key
from talos.tui.panel.rows import Row, Rows, Span, prose
from talos.tui.screens.dialog import Dialog, Line
from talos.tui.transcript.document import Document

Value = TypeVar("Value")
PAGE = 200
"""The rows that a list first asks of the store. It asks for more when the cursor nears the end."""
LEAD = 12
"""Characters of a snippet that are shown before its first match."""


class Choice(NamedTuple):
    value: Any
    """Anything but None."""
    label: str
    note: str = ""
    """On the right."""
    mark: Span | None = None
    detail: str | Snippet | None = None
    """A second line."""


def current(yes: bool) -> Span:
    return Span("● ", "success") if yes else Span("  ")


def matching(choices: Iterable[Choice], query: str) -> list[Choice]:
    """Those that hold every word of the query."""
    words = query.casefold().split()
    return [choice for choice in choices if all(word in f"{choice.label} {choice.note}".casefold() for word in words)]


class Picker(Dialog[Value], Generic[Value]):
    """A screen says what to list in `choices`. The list is fetched again after each of its `offers`."""

    typing = True
    """It starts in the search box. Otherwise letters are keys, and / searches."""
    searchable = True
    previews = True
    empty = "Nothing here."
    placeholder = "Type to search"

    def __init__(self, host: Host, title: str, about: str = "", query: str = "", classes: str = "large") -> None:
        super().__init__(host, title, about, classes)
        self.search = Line(query, self.placeholder if self.typing else "/ to search")
        self.list = Rows(self._draw, "list", focusable=True)
        self.list.steered, self.list.eager = True, not self.previews
        self.document = Document("", "text") if self.previews else None
        self.set_class(self.previews, "previews", update=False)
        self.wanted: Value | None = None
        """Where the cursor goes when the list next arrives."""
        self._choices: Sequence[Choice] | None = None
        self._query = query
        self._shown = ("", "text")
        self.from_top = False
        self.limit = PAGE
        self._loading: asyncio.Task[None] | None = None

    async def choices(self, query: str) -> Sequence[Choice]:
        raise NotImplementedError

    async def preview(self, value: Value) -> tuple[str, str]:
        """Text, and its language."""
        raise NotImplementedError

    def offers(self, value: Value | None) -> list[Key]:
        return [] if value is None else [Key("enter", "choose", partial(self.close, value))]

    def tally(self, choices: Sequence[Choice]) -> str:
        return ""

    def count(self, choices: Sequence[Choice], noun: str, plural: str = "") -> str:
        """How many there are, for a list that stops at `limit`."""
        return "over " * (len(choices) == self.limit) + counted(len(choices), noun, plural)

    def body(self) -> ComposeResult:
        if self.searchable:
            yield self.search
        with Container(id="split"):
            yield self.list
            if self.document:
                yield Vertical(self.document, id="page")

    def first(self) -> Widget:
        return self.search if self.typing and self.searchable else self.list

    def keys(self) -> list[Key]:
        offers = [key._replace(run=partial(self._act, key)) for key in self.offers(self.list.value)]
        moves = []
        if self.document:
            moves += [Key("pagedown", "", partial(self._scroll, 1)), Key("pageup", "", partial(self._scroll, -1))]
        if self.focused is not self.search:
            search = [Key("slash", "", partial(self._focus, self.search))] if self.searchable else []
            return [*offers, *search, *moves, *super().keys()]
        moves += [
            Key("up", "", partial(self.list.action_move, -1)),
            Key("down", "", partial(self.list.action_move, 1)),
            Key("pageup", "", partial(self.list.action_page, -1)),
            Key("pagedown", "", partial(self.list.action_page, 1)),
        ]
        letters = [key for key in offers if len(key.key) == 1]
        later = [Key("tab", "and then:", partial(self._focus, self.list)), *letters] if letters else []
        leave = super().keys() if self.typing else [Key("escape", "stop searching", self._stop_searching)]
        return [*(key for key in offers if key not in letters), *moves, *leave, *later]

    def reload(self) -> None:
        if self._loading:
            self._loading.cancel()
        if self.is_attached:
            self._loading = asyncio.create_task(self._load())
            self.host.attempt(_finished(self._loading))

    async def catch_up(self) -> None:
        await super().catch_up()
        self.on_input_changed()
        if self._loading and (self._choices is not None or self._query):
            await asyncio.wait([self._loading], timeout=PATIENCE)

    def on_mount(self) -> None:
        self.reload()

    def on_unmount(self) -> None:
        if self._loading:
            self._loading.cancel()

    def on_input_changed(self) -> None:
        if self.search.value != self._query:
            self._query = self.search.value
            self.from_top, self.limit = True, PAGE
            self.reload()

    def on_rows_moved(self) -> None:
        self.foot.redraw()
        if len(self._choices or ()) == self.limit and self.list.cursor + PAGE // 4 > len(self.list.rows):
            self.limit *= 4
            self.reload()
        if self.document:
            self._show(self.document)

    async def _load(self) -> None:
        try:
            self._choices = await self.choices(self._query.strip())
        except TalosError as error:
            self._choices = ()
            self.tell(str(error), "error")
        if self.from_top:
            self.from_top, self.list.rows, self.list.cursor = False, (), 0
        self.set_class(not self._choices and not self._query, "empty")
        self.list.redraw(self.wanted)
        self.wanted = None
        self.frame.border_subtitle = Content(self.tally(self._choices) if self._choices else "")
        self.list.post_message(Rows.Moved())

    @work(exclusive=True, group="preview")
    async def _show(self, document: Document) -> None:
        try:
            shown = ("", "text") if self.list.value is None else await self.preview(self.list.value)
        except TalosError as error:
            shown = (str(error), "text")
        if shown != self._shown:
            self._shown = shown
            document.show(*shown)

    def _act(self, key: Key) -> Awaitable[None] | None:
        effect = key.run()
        return None if effect is None else self._then_reload(effect)

    async def _then_reload(self, effect: Awaitable[object]) -> None:
        try:
            await effect
        finally:
            self.reload()

    def _focus(self, widget: Widget) -> None:
        self.set_focus(widget, scroll_visible=False)

    def _stop_searching(self) -> None:
        self.wanted, self.search.value = self.list.value, ""
        self._focus(self.list)

    def _scroll(self, pages: int) -> None:
        if self.document:
            self.document.move(pages * max(1, self.document.size.height - 1))

    def _draw(self, width: int) -> list[Row]:
        if not self._choices:
            nothing = "Nothing matches." if self._query.strip() else self.empty
            return prose("Looking…" if self._choices is None else nothing, width)
        rows = []
        for value, label, note, mark, detail in self._choices:
            rows.append(Row([mark, Span(label)] if mark else [Span(label)], [Span(note, "muted")], value))
            if detail:
                rows.append(Row([Span("    " if mark else "  "), *_detail(detail)], value=value))
        return rows


async def _finished(task: asyncio.Task[None]) -> None:
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()


def _detail(detail: str | Snippet) -> list[Span]:
    if isinstance(detail, str):
        return [Span(detail, "muted")]
    at = max(0, detail.marks[0][0] - LEAD) if detail.marks else 0
    spans = [Span("…", "muted")] if at else []
    for start, end in detail.marks:
        spans += [Span(detail.text[at:start], "muted"), Span(detail.text[start:end], "bold primary")]
        at = end
    return [*spans, Span(detail.text[at:], "muted")]


class Menu(Picker[Any]):
    """A fixed list in a small box."""

    previews = False

    def __init__(self, host: Host, title: str, choices: Sequence[Choice], about: str, classes: str) -> None:
        self.searchable = len(choices) > 8
        super().__init__(host, title, about, classes=classes)
        self._all = self._choices = choices

    async def choices(self, query: str) -> Sequence[Choice]:
        return matching(self._all, query)


async def pick(
    host: Host, title: str, choices: Sequence[Choice], *, about: str = "", at: object = None, classes: str = ""
) -> Any:
    """The value that was chosen, or None. The cursor starts at the value `at`."""
    menu = Menu(host, title, choices, about, classes)
    menu.wanted = at
    return await host.show(menu)
