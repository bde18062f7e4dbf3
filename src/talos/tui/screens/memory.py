"""Memory: what outlives a chat, to read, correct and groom."""

from collections.abc import Sequence
from functools import partial

from talos.core.errors import TalosError
from talos.store.groomings import Grooming
from talos.store.memory import Remembered
from talos.tui.action import Host
from talos.tui.panel.figures import when
from talos.tui.panel.keys import Key
from talos.tui.screens.editor import ask, edit
from talos.tui.screens.picker import Choice, Picker
from talos.tui.screens.progress import Report, wait
from talos.tui.screens.reader import confirm, read


class Memory(Picker[int]):
    typing = False
    empty = "Nothing is remembered yet. The model adds to this as it works, and so can you."

    def __init__(self, host: Host, query: str) -> None:
        super().__init__(host, "Memory", "Kept between chats. The model reads an entry only by searching.", query)
        self._memory = host.chat.memory
        self._found: dict[int, Remembered] = {}

    async def choices(self, query: str) -> Sequence[Choice]:
        found = await (self._memory.search(query, self.limit) if query else self._memory.list(self.limit))
        self._found |= {one.id: one for one in found}
        return [
            Choice(one.id, one.name, "all projects  " * one.shared + when(one.updated), None, one.snippet)
            for one in found
        ]

    def tally(self, choices: Sequence[Choice]) -> str:
        return self.count(choices, "entry", "entries")

    async def preview(self, value: int) -> tuple[str, str]:
        one = self._found[value]
        return f"{one.name}\n\n{one.text}", "text"

    def offers(self, value: int | None) -> list[Key]:
        keys = [Key("a", "add", partial(self._add, False)), Key("p", "add for all projects", partial(self._add, True))]
        if value is not None:
            one = self._found[value]
            keys += [
                Key("enter", "", partial(self._edit, one)),
                Key("e", "edit", partial(self._edit, one)),
                Key("r", "rename", partial(self._rename, one)),
                Key("d", "delete", partial(self._remove, one)),
                Key("g", "groom", self._groom),
            ]
        return [*keys, Key("l", "last grooming", self._last)]

    async def _add(self, shared: bool) -> None:
        async def save(text: str) -> None:
            self.wanted = (await self._memory.add(text, shared=shared)).id

        await edit(self.host, f"Remember, for {'all projects' if shared else 'this project'}", save)

    async def _edit(self, one: Remembered) -> None:
        await edit(self.host, one.name, partial(self._memory.edit, one.id), one.text)

    async def _rename(self, one: Remembered) -> None:
        await ask(self.host, "Rename", partial(self._memory.edit, one.id, one.text), one.name)

    async def _remove(self, one: Remembered) -> None:
        if await confirm(self.host, "Forget this?", f"{one.name}\n\n{one.text[:300]}", "delete"):
            await self._memory.remove(one.id)

    async def _groom(self) -> None:
        words = "The model merges repeats and prunes what is dead."

        async def groom(report: Report) -> Grooming:
            return await self._memory.groom(lambda done, total: report(done, total, words))

        if grooming := await wait(self.host, "Grooming", words, groom):
            await self._review(grooming)
        else:
            self.tell("Stopped. What was groomed until then stays.", "warning")

    async def _last(self) -> None:
        if not (grooming := await self._memory.last_grooming()):
            raise TalosError("There is no grooming to show or to undo.")
        await self._review(grooming)

    async def _review(self, grooming: Grooming) -> None:
        self.tell(f"{grooming.summary} {grooming.warning}", "warning" if grooming.warning else "success")
        if grooming.changes:
            self.reload()
            title = f"Groomed {when(grooming.at)}"
            await read(self.host, title, grooming.report, "diff", [Key("u", "undo", self._undo)])

    async def _undo(self) -> None:
        await self._memory.undo_grooming()
        self.tell("The grooming is undone.")


async def browse(host: Host, query: str) -> None:
    await host.show(Memory(host, query))
