"""The Versions pane: each saved summary, to read, compare, edit or go back to."""

from functools import partial

from talos.agent.chat import Chat
from talos.core.entries import Version
from talos.tui.action import Host
from talos.tui.panel.figures import counted, when
from talos.tui.panel.keys import Key
from talos.tui.panel.pane import Frame
from talos.tui.panel.rows import Row, Span, prose

EMPTY = "No versions yet. Each compaction saves its notes here, to read, correct or go back to."


class VersionsPane:
    def __init__(self, host: Host, chat: Chat, frame: Frame) -> None:
        self._host, self._chat, self._frame = host, chat, frame
        self._versions: dict[int, tuple[float, Version]] = {}
        self._asked = 0
        self._marked: int | None = None
        """The first of two versions to compare."""

    def rows(self, width: int, height: int) -> list[Row]:
        versions = self._chat.versions
        if not versions.count:
            return prose(EMPTY, width)
        if self._asked != versions.count:
            self._asked = versions.count
            self._host.attempt(self._load())
        if not self._versions:
            return []
        rows = []
        for number, (at, version) in sorted(self._versions.items(), reverse=True):
            origin = f"v{version.edited_from}, edited" if version.edited_from else version.strategy
            rows.append(Row(self._heading(number, f"v{number}", f"  {origin}"), [Span(when(at), "muted")], number))
            details = [
                f"{version.tokens_before:,} → {version.tokens_after:,} tokens",
                f"covers {counted(version.messages, 'message')}",
                "by you" if version.edited_from else version.model and f"by {version.model}",
                version.focus and f"focus: {version.focus}",
            ]
            rows += [*(Row([Span(f"  {line}", "muted")], value=number) for line in details if line), Row()]
        whole = Row([Span("  every message, word for word", "muted")], value=0)
        return [*rows, Row(self._heading(0, "No summary", ""), value=0), whole]

    def keys(self, number: int | None) -> list[Key]:
        if number is None:
            return []
        restore = Key("r", "restore", partial(self._host.perform, "restore", str(number)))
        if not number:
            return [restore]
        keys = [
            Key("enter", "read", partial(self._read, number)),
            restore,
            Key("e", "edit", partial(self._edit, number)),
        ]
        if self._marked is not None:
            label = "stop comparing" if number == self._marked else f"compare with v{self._marked}"
            return [*keys, Key("c", label, partial(self._compare, number))]
        return [*keys, Key("c", "compare", partial(self._compare, number))] if len(self._versions) > 1 else keys

    def _heading(self, number: int, name: str, origin: str) -> list[Span]:
        active = number == self._chat.versions.active
        spans = [Span("● ", "success") if active else Span("○ ", "muted"), Span(name, "bold"), Span(origin)]
        if number == self._marked:
            return [*spans, Span("  comparing", "accent")]
        return [*spans, Span("  in use", "success")] if active else spans

    async def _load(self) -> None:
        entries = await self._chat.versions.list()
        first = not self._versions
        self._versions = {
            entry.payload.number: (entry.at, entry.payload) for entry in entries if isinstance(entry.payload, Version)
        }
        self._frame.redraw(select=self._chat.versions.active if first else None)

    async def _read(self, number: int) -> None:
        from talos.tui.screens.reader import read

        notes = await self._chat.versions.read(number)
        keys = [key for key in self.keys(number) if key.key in ("r", "e")]
        await read(self._host, f"Version {number}, as the model reads it", notes, keys=keys)

    async def _edit(self, number: int) -> None:
        from talos.tui.screens.editor import edit

        async def save(summary: str) -> None:
            created = await self._chat.versions.edit(number, summary)
            await self._load()
            self._frame.redraw(select=created)

        about = f"Saving makes a new version, which the model then reads. Version {number} stays as it is."
        await edit(self._host, f"Edit version {number}", save, self._versions[number][1].summary, about=about)

    async def _compare(self, number: int) -> None:
        """The first press marks a version and moves to its neighbour, so that two presses compare those."""
        from talos.tui.screens.reader import read

        marked, self._marked = self._marked, number if self._marked is None else None
        if marked is None:
            self._frame.redraw(select=number - 1 or 2)
            return
        self._frame.redraw()
        if marked != number:
            old, new = sorted((marked, number))
            diff = await self._chat.versions.compare(old, new)
            title = f"From version {old} to version {new}"
            await read(self._host, title, diff or "They read the same.", "diff" if diff else "text")
