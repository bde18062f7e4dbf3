"""The box in which the user writes: what each key does there, and keeping the draft safe."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.timer import Timer
from textual.widget import Widget

from talos.core.errors import TalosError
from talos.tui.action import Host
from talos.tui.composer.chips import Chips
from talos.tui.composer.completions import Completions
from talos.tui.composer.field import DraftField
from talos.tui.composer.history import History
from talos.tui.composer.sending import Sender
from talos.tui.lines import TextLine, clickable, hint

if TYPE_CHECKING:
    from talos.tui.composer.drafts import Draft, DraftFile

SAVE_DELAY = 0.3


class Composer(Widget):
    def __init__(self, host: Host) -> None:
        super().__init__()
        self.host = host
        self.field = DraftField()
        self.chips = Chips()
        self.completions = Completions(self.field)
        self.history = History()
        self.sender = Sender(self)
        self._file: DraftFile | None = None
        self._save_due: Timer | None = None
        self._saving = asyncio.Lock()
        self._expecting = False

    def compose(self) -> ComposeResult:
        yield TextLine(clickable(Content("+"), "screen.perform('attach')"), id="plus")
        yield self.field

    @property
    def empty(self) -> bool:
        return not (self.field.text or self.chips.added)

    async def take(self, event: events.Key) -> bool:
        """Whether the key was used. Keys come here one at a time, each after the one before has had its effect."""
        key, field = event.key, self.field
        if await self.completions.take(key):
            return True
        if action := self.host.registry.keys.get(key):
            await self.host.carry_out(action)
        elif key == "enter":
            await self._enter()
        elif key == "tab" and (fold := field.fold_at_cursor()):
            field.unfold(*fold)
        elif key == "up" and field.navigator.is_first_wrapped_line(field.cursor_location):
            await self._older()
        elif key == "down" and self.history.browsing and field.navigator.is_last_wrapped_line(field.cursor_location):
            self._step(-1)
        elif key == "backspace" and not field.text and self.chips.added:
            self.chips.remove_named("")
        elif key == "ctrl+d" and self.empty and not (self.host.ready and self.host.chat.busy):
            self.host.perform("quit")
        elif event.character == "+" and not field.text and (attach := self.host.registry.find("attach")):
            await self.host.carry_out(attach)
        elif not await field.take(event):
            return False
        self.completions.follow()
        return True

    async def paste(self, text: str) -> None:
        """Terminals deliver a dropped file as a paste of its path. After a command, a path is its argument."""
        command = self.field.text.startswith(("/", "!"))
        paths = await self.host.chat.attachments.dropped(text) if self.host.ready and not command else []
        if paths:
            self.host.attempt(self._attach_dropped(paths, text))
        else:
            self.field.paste(text)
            self.completions.follow(quietly=True)

    def put(self, text: str) -> None:
        """Add text before whatever has been written since."""
        if text:
            self.field.set("\n\n".join(filter(None, (text, self.field.text))))
            self.completions.follow(quietly=True)

    def clear_text(self) -> None:
        """It stays in the history."""
        self.history.add(self.field.whole)
        self.field.empty()
        self.completions.follow(quietly=True)
        self._expecting = False

    def take_back(self) -> int:
        """Move the queued messages into the draft. Returns how many there were."""
        messages = self.host.chat.take_back()
        self.put("\n\n".join(message.text for message in messages))
        # Their mentions will attach those files again, and the chat sends equal attachments once.
        if attachments := [("", each) for message in messages for each in message.attachments]:
            self.chips.set([*attachments, *self.chips.added])
        return len(messages)

    async def sent_texts(self) -> list[str]:
        self.history.load(await self.host.chat.chats.sent() if self.host.ready else ())
        return self.history.texts

    async def recover(self, *, wanted: bool) -> list[str]:
        """Start keeping the draft on disk. Bring back one that was left there, if `wanted`, and return its files."""
        from talos.tui.composer.drafts import DraftFile

        file = DraftFile(Path.cwd())
        draft = await asyncio.to_thread(file.recover) if wanted else None
        self._file = file
        self.changed()
        if not draft:
            return []
        self.put(draft.text)
        self.host.flash("Your unsent draft is back")
        return draft.files

    def save_now(self) -> None:
        """For the way out, when there is no later."""
        if self._file:
            with suppress(TalosError):
                self._file.save(self._draft())

    def changed(self) -> None:
        if self._file and not self._save_due:
            self._save_due = self.set_timer(SAVE_DELAY, lambda: self.host.attempt(self._save()))

    def on_text_area_changed(self) -> None:
        text = self.field.text
        self.changed()
        self.chips.follow(text)
        self.set_class(text.startswith("!"), "-shell")
        title = "Runs in your shell; the model sees the output" if text.startswith("!") else None
        if title != self.border_title:
            self.border_title = title
        self.on_text_area_selection_changed()
        if text and not self._expecting and self.host.ready:
            self._expecting = True
            self.host.chat.expect()

    def on_text_area_selection_changed(self) -> None:
        if (folded := bool(self.field.fold_at_cursor())) != bool(self.border_subtitle):
            self.border_subtitle = hint("Tab", "unfold") if folded else None

    async def _enter(self) -> None:
        if self.field.before_cursor.endswith("\\"):
            self.field.write("\n", over=1)
        else:
            await self.sender.submit()

    async def _older(self) -> None:
        if not self.history.browsing:
            if self.empty and self.host.ready and self.take_back():
                return
            await self.sent_texts()
        self._step(1)

    def _step(self, by: int) -> None:
        if (text := self.history.step(by, self.field.text)) is not None:
            self.field.set(text)
            # Staying on the edge that was crossed lets the same key go on through long messages.
            if by > 0 and self.field.wrapped_document.height > 1:
                self.field.move_cursor((0, 0))
            self.completions.follow(quietly=True)

    async def _attach_dropped(self, paths: list[Path], pasted: str) -> None:
        try:
            for path in paths:
                await self.chips.add(path)
        except TalosError:
            self.field.paste(pasted)
            raise

    def _draft(self) -> Draft:
        from talos.tui.composer.drafts import Draft

        text = "\n\n".join(filter(None, (*self.sender.unsent, self.field.whole)))
        return Draft(text, [path for path, _ in self.chips.added if path])

    async def _save(self) -> None:
        async with self._saving:
            self._save_due = None
            if file := self._file:
                try:
                    await asyncio.to_thread(file.save, self._draft())
                except TalosError as error:
                    self._file = None
                    self.host.say(f"Drafts will not survive a crash. {error}", "warning")
