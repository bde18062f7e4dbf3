"""The Versions pane: each saved summary, to read, compare, edit or go back to."""

from functools import partial

from talos.agent.chat import Chat
from talos.core.entries import Version
from talos.tools.wording import counted
from talos.tui.action import Host
from talos.tui.panel.context import excess
from talos.tui.panel.figures import when
from talos.tui.panel.keys import Key
from talos.tui.panel.pane import Frame, Pane, Shown
from talos.tui.panel.rows import Row, Span, prose

EMPTY = "No versions yet. Each compaction saves its notes here, to read, correct or go back to."


class VersionsPane(Pane):
    invitation = "read, edit or restore"

    def __init__(self, host: Host, chat: Chat, frame: Frame) -> None:
        self._host, self._chat, self._frame = host, chat, frame
        self._versions: dict[int, tuple[float, Version]] = {}
        self._asked = 0
        self._marked: int | None = None
        """The first of two versions to compare."""

    def home(self) -> int:
        return self._chat.versions.active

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
            origin = f"from v{version.edited_from}" if version.edited_from else version.strategy
            covers = f"covers {counted(version.messages, 'message')}" if version.messages else "covers an earlier chat"
            details = [
                f"{version.tokens_before:,} → {version.tokens_after:,} tokens",
                covers,
                "edited by you" if version.edited_from else version.model and f"by {version.model}",
                version.focus and f"focus: {version.focus}",
            ]
            rows += self._entry(number, f"v{number}", origin, when(at), details, width)
        rows += self._entry(0, "No summary", "", "", ["every message, word for word"], width)
        return rows[:-1]

    def text(self, number: int) -> Shown | None:
        if number not in self._versions:
            return None
        version = self._versions[number][1]
        if version.strategy == "observe":
            return Shown(f"Observation log, v{number}", version.summary, latest_last=True)
        return Shown(f"Summary, v{number}", version.summary or "None: the oldest messages were only dropped.")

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

    def _entry(self, number: int, name: str, origin: str, time: str, details: list[str], width: int) -> list[Row]:
        active = number == self._chat.versions.active
        heading = [Span("● ", "success") if active else Span("○ ", "muted"), Span(name, "bold")]
        heading += [Span(f"  {origin}")] if origin else []
        if number == self._marked:
            heading.append(Span("  comparing", "accent"))
        elif active:
            heading.append(Span("  in use", "success"))
        rows = [Row(heading, [Span(time, "muted")])]
        rows += [Row([Span(f"  {line}", "muted")]) for line in details if line]
        rows += excess(self._chat.measure, width) if active else []
        return [*(row._replace(value=number) for row in rows), Row()]

    async def _load(self) -> None:
        entries = await self._chat.versions.list()
        first = not self._versions
        self._versions = {
            entry.payload.number: (entry.at, entry.payload) for entry in entries if isinstance(entry.payload, Version)
        }
        self._frame.redraw(select=self.home() if first else None)

    async def _read(self, number: int) -> None:
        from talos.tui.screens.reader import read

        notes = await self._chat.versions.read(number)
        keys = [key for key in self.keys(number) if key.key in ("r", "e")]
        await read(self._host, f"Version {number}, as the model reads it", notes, keys=keys)

    async def _edit(self, number: int) -> None:
        from talos.tui.screens.editor import edit

        async def save(summary: str) -> None:
            await self._chat.versions.edit(number, summary)
            await self._load()
            self._frame.redraw(select=self.home())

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
