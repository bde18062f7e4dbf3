"""The one editor, for a line or a page. It stays open until what was typed has been accepted."""

import asyncio
from collections.abc import Awaitable, Callable

from textual.app import ComposeResult
from textual.widget import Widget

from talos.documents.display import safe
from talos.tui.action import Host
from talos.tui.panel.field import Field
from talos.tui.panel.keys import Key
from talos.tui.screens.dialog import Dialog, Line
from talos.tui.screens.reader import confirm, size_for

Save = Callable[[str], Awaitable[object]]


class Editor(Dialog[bool]):
    def __init__(self, host: Host, title: str, about: str, box: Line | Field, save: Save, verb: str) -> None:
        super().__init__(host, title, about, size_for(box.text) if isinstance(box, Field) else "")
        self._box, self._save, self._verb = box, save, verb
        self._original = self.text
        self._saving: asyncio.Task[object] | None = None

    @property
    def text(self) -> str:
        return self._box.text if isinstance(self._box, Field) else self._box.value.strip()

    def body(self) -> ComposeResult:
        yield self._box

    def first(self) -> Widget:
        return self._box

    def keys(self) -> list[Key]:
        cancel = Key("escape", "cancel", self._cancel)
        if self._saving:
            return [cancel]
        if isinstance(self._box, Field):
            return [Key("ctrl+s", self._verb, self._submit), Key("ctrl+g", "your own editor", self._outside), cancel]
        return [Key("enter", self._verb, self._submit), cancel]

    async def _submit(self) -> None:
        self._saving = asyncio.current_task()
        self.tell("One moment…", "muted")
        try:
            await self._save(self.text)
        finally:
            self._saving = None
        self.close(True)

    async def _outside(self) -> None:
        if isinstance(self._box, Field):
            edited = await self.host.edit(self.text)
            self._box.replace(safe(edited), (0, 0), self._box.document.end)

    async def _cancel(self) -> None:
        if self._saving:
            self._saving.cancel()
            self.tell("")
            return
        unsaved = isinstance(self._box, Field) and self.text != self._original
        if not unsaved or await confirm(self.host, "Discard your changes?", "They have not been saved.", "discard"):
            self.close()


async def edit(host: Host, title: str, save: Save, text: str = "", *, about: str = "", verb: str = "save") -> bool:
    """Whether the text was saved. A `TalosError` from `save` is shown under it."""
    return bool(await host.show(Editor(host, title, about, Field(text), save, verb)))


async def ask(
    host: Host, title: str, save: Save, text: str = "", *, about: str = "", verb: str = "save", secret: bool = False
) -> bool:
    """`edit`, for one line."""
    return bool(await host.show(Editor(host, title, about, Line(text, secret=secret), save, verb)))
