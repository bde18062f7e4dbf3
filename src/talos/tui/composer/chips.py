"""The attachments of the message being written, each with its tokens."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from textual import work
from textual.content import Content

from talos.core.errors import TalosError
from talos.documents.display import one_line
from talos.tui.action import host_of
from talos.tui.composer.secrets import with_consent
from talos.tui.lines import TextLine, clickable

if TYPE_CHECKING:
    from talos.core.messages import Attachment

TYPING_PAUSE = 0.2


class Chips(TextLine):
    """Files that were added are held here. Those that the text mentions are only shown, and go with their mention."""

    def __init__(self) -> None:
        super().__init__()
        self.display = False
        self.added: list[tuple[str, Attachment]] = []
        """Each with its path, which is "" where it cannot be read again."""
        self._mentioned: list[Attachment | TalosError] = []

    async def add(self, path: str | Path, *, lasting: bool = True) -> None:
        host = host_of(self)
        attachments = (await host.connect()).attachments
        attachment = await with_consent(host, lambda: attachments.load(path))
        if attachment not in self.attachments:
            await attachments.gather("", [*self.attachments, attachment])
            self.set([*self.added, (str(path) if lasting else "", attachment)])

    @property
    def attachments(self) -> list[Attachment]:
        return [attachment for _, attachment in self.added]

    def set(self, added: Iterable[tuple[str, Attachment]]) -> None:
        self.added = list(added)
        self._draw()
        host_of(self).composer.changed()

    def remove_named(self, name: str) -> None:
        """With no name, the last one."""
        found = [number for number, attachment in enumerate(self.attachments) if name in attachment.name]
        if not found:
            raise TalosError("No such file is attached. One that the draft mentions with @ goes when its mention does.")
        self.action_detach(found[-1])

    def action_detach(self, number: int) -> None:
        self.set(self.added[:number] + self.added[number + 1 :])

    def follow(self, text: str) -> None:
        if "@" in text and host_of(self).ready:
            self._find_mentions()
        elif self._mentioned:
            self._mentioned = []
            self._draw()

    def on_resize(self) -> None:
        self._draw()

    @work(exclusive=True)
    async def _find_mentions(self) -> None:
        await asyncio.sleep(TYPING_PAUSE)
        host = host_of(self)
        text = host.composer.field.whole
        mentioned = await host.chat.attachments.mentioned(text)
        if text == host.composer.field.whole:
            self._mentioned = mentioned
            self._draw()

    def _draw(self) -> None:
        chips = [
            clickable(self._chip(attachment) + Content.styled(" ×", "$muted"), f"detach({number})")
            for number, attachment in enumerate(self.attachments)
        ]
        chips += [self._chip(found, "@") for found in self._mentioned if not isinstance(found, TalosError)]
        width = max(20, host_of(self).composer.size.width)
        rows: list[Content] = []
        for chip in chips:
            if rows and rows[-1].cell_length + 3 + chip.cell_length <= width:
                rows[-1] += Content("   ") + chip
            else:
                rows.append(chip)
        for problem in [found for found in self._mentioned if isinstance(found, TalosError)][:2]:
            rows += Content.styled(f"! {one_line(str(problem))}", "$warning").wrap(width)
        self.show_rows(rows)

    def _chip(self, attachment: Attachment, sign: str = "") -> Content:
        name = one_line(attachment.name)
        tokens = host_of(self).chat.attachments.tokens(attachment)
        shown = name if len(name) <= 40 else f"…{name[-39:]}"
        return Content.assemble((sign + shown, "$secondary"), (f" ~{tokens:,} tokens", "$muted"))
