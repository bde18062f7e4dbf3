"""The file picker, for attachments and for the Library."""

import asyncio
from collections.abc import Sequence
from functools import partial

from talos.documents.display import one_line
from talos.tools.wording import counted
from talos.tui.action import Host
from talos.tui.panel.keys import Key
from talos.tui.screens.picker import PAGE, Choice, Picker


class Files(Picker[str]):
    placeholder = "Type part of a name, or a path such as ../ or ~/"
    empty = "There are no files here. Type a path to look elsewhere."

    def __init__(self, host: Host, title: str, verb: str, *, folders: bool) -> None:
        super().__init__(host, title)
        self._verb, self._folders = verb, folders

    async def choices(self, query: str) -> Sequence[Choice]:
        return [Choice(path, path) for path in await self.host.chat.attachments.complete(query, self.limit)]

    async def preview(self, value: str) -> tuple[str, str]:
        attachments, self.frame.border_subtitle = self.host.chat.attachments, ""
        if value.endswith("/"):
            return "\n".join(path.removeprefix(value) for path in await attachments.complete(value, PAGE)), "text"
        await asyncio.sleep(0.05)  # a file that the cursor only passes over is not read
        file = await attachments.load(value)
        self.frame.border_subtitle = f"about {counted(attachments.tokens(file), 'token')}"
        return (f"An image of {file.width} by {file.height}", "text") if file.data else (file.text, value)

    def offers(self, value: str | None) -> list[Key]:
        if value is None:
            return []
        if not value.endswith("/"):
            return [Key("enter", self._verb, partial(self.close, value))]
        whole = [Key("ctrl+s", f"{self._verb} the whole folder", partial(self.close, value))] if self._folders else []
        return [Key("enter", "look inside", partial(self._enter, value)), *whole]

    def _enter(self, folder: str) -> None:
        self.search.value = one_line(folder)
        self.search.action_end()
        self.set_focus(self.search)


async def choose_file(host: Host) -> str | None:
    return await host.show(Files(host, "Attach a file", "attach", folders=False))
