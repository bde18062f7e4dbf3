"""The stored chats: finding, opening, renaming, forking, exporting and deleting them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from textual import work

from talos.core.errors import TalosError
from talos.core.messages import Message
from talos.documents.display import one_line
from talos.store.chats import ChatInfo
from talos.tools.wording import counted
from talos.tui.action import Host
from talos.tui.panel.figures import when
from talos.tui.panel.keys import Key
from talos.tui.screens.editor import ask
from talos.tui.screens.picker import Choice, Picker, current
from talos.tui.screens.reader import confirm

EXCERPT = 1500
"""Characters of each message in the preview."""


class Chats(Picker[int]):
    placeholder = "Type to search titles and messages"
    empty = "No chats yet."

    def __init__(self, host: Host, query: str) -> None:
        super().__init__(host, "Chats", query=query)
        self._everywhere = False
        self._indexed = 1.0
        """The share of the messages that a search can find so far."""
        self._found: dict[int, ChatInfo] = {}

    def on_mount(self) -> None:
        self._index()

    async def choices(self, query: str) -> Sequence[Choice]:
        chats = self.host.chat.chats
        found = await (partial(chats.search, query) if query else chats.list)(self._everywhere, self.limit)
        self._found |= {info.id: info for info in found}
        return [
            Choice(
                info.id,
                info.title,
                f"{info.project.name}  " * self._everywhere + when(info.updated),
                current(info.id == self.host.chat.id),
                info.snippet,
            )
            for info in found
        ]

    def tally(self, choices: Sequence[Choice]) -> str:
        searching = bool(self.search.value) and self._indexed < 1
        where = "all projects" if self._everywhere else "this project"
        return f"{self.count(choices, 'chat')} in {where}" + f", {self._indexed:.0%} searched so far" * searching

    async def preview(self, value: int) -> tuple[str, str]:
        info = self._found[value]
        parts = [f"Chat {info.id}, {counted(info.messages, 'message')}" + ", its folder is gone" * info.missing]
        for entry in await self.host.chat.chats.preview(value, info.entry):
            if isinstance(message := entry.payload, Message):
                text = message.text[:EXCERPT] + "…" * (len(message.text) > EXCERPT)
                parts.append(f"❯ {text}" if message.role == "user" else text)
        return "\n\n".join(parts), "text"

    def offers(self, value: int | None) -> list[Key]:
        scope = Key("a", "this project" if self._everywhere else "all projects", self._widen)
        if value is None:
            return [scope]
        info = self._found[value]
        return [
            Key("enter", "open", partial(self._open, info)),
            Key("e", "rename", partial(_rename, self.host, info)),
            Key("f", "fork", partial(self._fork, info)),
            Key("x", "export", partial(self._export, info)),
            Key("d", "delete", partial(self._delete, info)),
            scope,
        ]

    @work(exclusive=True)
    async def _index(self) -> None:
        def report(done: int, total: int) -> None:
            self._indexed = done / total

        ticker = self.set_interval(1, self._search_again)
        try:
            await self.guarded(self.host.chat.chats.index(self._everywhere, report))
        finally:
            ticker.stop()
        self._indexed = 1
        self._search_again()

    def _search_again(self) -> None:
        if self.search.value:
            self.from_top = not self.list.cursor
            self.reload()

    async def _widen(self) -> None:
        self._everywhere = not self._everywhere
        self._index()

    async def _open(self, info: ChatInfo) -> None:
        if info.id != self.host.chat.id and not await may_leave(self.host):
            return
        if info.project != self.host.chat.project.root:
            text = f"It belongs to {info.project}{', which is gone' * info.missing}. It will work on the files here."
            if not await confirm(self.host, "Move the chat to this project?", text, "move and open"):
                return
            await self.host.chat.chats.move(info.id)
        self.close(info.id)

    async def _fork(self, info: ChatInfo) -> None:
        if await may_leave(self.host):
            self.close(await self.host.chat.chats.fork(info.id))

    async def _export(self, info: ChatInfo) -> None:
        async def save(path: str) -> None:
            self.tell(await _exported(self.host, info.id, path))

        about = "A name that ends in .md gives Markdown, and .jsonl gives JSON lines."
        await ask(self.host, "Export to", save, f"talos-chat-{info.id}.md", about=about, verb="export")

    async def _delete(self, info: ChatInfo) -> None:
        text = f"{info.title}\n\nIts {counted(info.messages, 'message')} will be removed from the disk for good."
        if await confirm(self.host, "Delete this chat?", text, "delete"):
            self.tell("Deleting…", "muted")
            if info.id == self.host.chat.id:
                await self.host.open_chat()
            warning = await self.host.chat.chats.delete(info.id)
            self.tell(warning or "Deleted.", "warning" if warning else "success")


async def _rename(host: Host, info: ChatInfo) -> None:
    await ask(host, "Rename the chat", partial(host.chat.chats.rename, info.id), info.title)


async def _exported(host: Host, chat: int, path: str) -> str:
    return f"Saved as {await host.chat.chats.export(chat, Path(path) if path else None)}"


def _this_chat(host: Host) -> int:
    if host.chat.id is None:
        raise TalosError("This chat is still empty. Send a message first.")
    return host.chat.id


async def may_leave(host: Host) -> bool:
    """Leaving a chat ends its turn and its background jobs, so that is asked first."""
    if not host.chat.busy and (jobs := [job.command[:200] for job in host.chat.jobs if job.running]):
        text = "\n".join(["Leaving this chat ends what runs in its background:\n", *map(one_line, jobs)])
        return await confirm(host, "Stop the jobs?", text, "stop them and go on")
    text = "It is still at work in this chat. What it has done so far stays."
    return not host.chat.busy or await confirm(host, "Stop the agent?", text, "stop it and go on")


async def browse(host: Host, query: str) -> None:
    chosen = await host.show(Chats(host, query))
    if chosen is not None and chosen != host.chat.id:
        await host.open_chat(chosen)


async def rename(host: Host, title: str) -> None:
    if title:
        await host.chat.chats.rename(_this_chat(host), title)
        host.flash("Renamed")
    else:
        await _rename(host, await host.chat.chats.get(_this_chat(host)))


async def fork(host: Host, _: str) -> None:
    original = _this_chat(host)
    if await may_leave(host):
        await host.open_chat(await host.chat.chats.fork(original))
        host.say(f"This is a copy. Chat {original} stays as it was, under /chats.")


async def export(host: Host, path: str) -> None:
    host.say(await _exported(host, _this_chat(host), path))
