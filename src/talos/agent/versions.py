"""A chat's saved summaries: reading, comparing, editing and restoring them."""

import asyncio
import builtins
from collections.abc import Sequence

from msgspec.structs import replace

from talos.agent.ledger import rewritten
from talos.agent.session import Session
from talos.context.assemble import Prompt
from talos.context.estimate import estimate
from talos.context.notes.render import render_notes
from talos.core.entries import Entry, Payload, Version
from talos.core.errors import TalosError
from talos.documents.display import well_formed
from talos.store import log


class Versions:
    """Numbered from 1; 0 is no summary."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def active(self) -> int:
        return self._session.prompt.rewrite.version

    @property
    def count(self) -> int:
        return self._session.ledger.versions

    async def list(self) -> builtins.list[Entry]:
        """Oldest first. Each payload is a `Version`."""
        session = self._session
        return await session.db.read(log.of_kind, session.chat, "version") if session.chat else []

    async def read(self, number: int) -> str:
        """The notes as the model reads them."""
        return render_notes((await self._get(number))[1]) if number else ""

    async def compare(self, old: int, new: int) -> str:
        """A unified diff of their notes."""
        from difflib import unified_diff

        lines = [(await self.read(number)).splitlines() for number in (old, new)]
        return await asyncio.to_thread("\n".join, unified_diff(lines[0], lines[1], f"v{old}", f"v{new}", lineterm=""))

    async def edit(self, number: int, summary: str) -> int:
        """A copy with that summary becomes the active version. Returns its number."""
        session = self._session
        summary = well_formed(summary).strip()
        if not summary:
            raise TalosError("The summary is empty. To go without one, restore version 0.")
        session.budget.check_summary(summary)
        source = await self._restorable(number)
        session.before_undoing()
        fresh = await session.briefing.afresh()
        after = source.tokens_after + estimate(summary) - estimate(source.summary)

        def entries(prompt: Prompt) -> Sequence[Payload]:
            version = replace(source, number=self.count + 1, summary=summary, edited_from=number, tokens_after=after)
            resting = prompt.rewrite.resting or number != prompt.rewrite.version
            return [version, rewritten(prompt, cause="restore", version=version.number, resting=resting, **fresh)]

        await session.ledger.append(entries)
        self._warn_if_too_large()
        return self.active

    async def restore(self, number: int) -> None:
        """The model reads that version and every message after it. Automatic compaction rests until it is needed."""
        if number:
            await self._restorable(number)
        elif not self.count:
            raise TalosError("This chat has no versions: the model already reads all of it.")
        self._session.before_undoing()
        await self._session.rewrite("restore", lambda _: {"version": number, "resting": True})
        self._warn_if_too_large()

    async def _get(self, number: int) -> tuple[int, Version]:
        session = self._session
        entry = await session.db.run(log.version, session.chat, number) if session.chat else None
        if not entry or not isinstance(entry.payload, Version):
            known = f"They are numbered 1 to {self.count}; 0 is no summary." if self.count else "This chat has none."
            raise TalosError(f"There is no version {number}. {known}")
        return entry.id, entry.payload

    async def _restorable(self, number: int) -> Version:
        session = self._session
        id, version = await self._get(number)
        if not await session.db.run(log.descends, session.chat or 0, session.head, id):
            raise TalosError(f"Version {number} tells of messages that were rewound. /redo brings them back.")
        return version

    def _warn_if_too_large(self) -> None:
        session = self._session
        if not session.reading.fits:
            measure = session.reading.measure
            sequel = "will compact first" if session.settings.context.enabled else "cannot be sent until you compact"
            session.say(
                f"With version {self.active} the context is {measure.tokens:,} tokens, and does not fit in "
                f"{measure.usable:,}. The next message {sequel}, unless you restore a later version or drop something.",
                "warning",
            )
