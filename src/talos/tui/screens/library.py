"""The Library: documents that the model can search, and that never enter the context by themselves."""

import os.path
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from talos.store.library import Document
from talos.tools.wording import counted
from talos.tui.action import Host
from talos.tui.panel.keys import Key
from talos.tui.screens.files import Files
from talos.tui.screens.picker import Choice, Picker
from talos.tui.screens.progress import wait
from talos.tui.screens.reader import choose, confirm, read

Place = tuple[int, int, int]
"""A document's id, a page, and where on it a passage starts."""


class Library(Picker[Place]):
    typing = False
    empty = "No documents yet. Press a to add a file or a folder: text, Markdown or PDF."

    def __init__(self, host: Host, query: str) -> None:
        super().__init__(host, "Library", "The model can search these. They cost nothing until it does.", query)
        self._documents: dict[int, Document] = {}

    async def choices(self, query: str) -> Sequence[Choice]:
        library = self.host.chat.library
        if query:
            hits = await library.search(query, self.limit)
            self._documents |= {hit.document.id: hit.document for hit in hits}
            return [
                Choice((hit.document.id, hit.page, hit.start), hit.document.name, f"page {hit.page}", None, hit.snippet)
                for hit in hits
            ]
        documents = await library.list(self.limit)
        self._documents |= {document.id: document for document in documents}
        return [
            Choice((one.id, 1, 0), one.name, "all projects  " * one.shared + counted(one.pages, "page"))
            for one in documents
        ]

    def tally(self, choices: Sequence[Choice]) -> str:
        return self.count(choices, "page" if self.search.value.strip() else "document")

    async def preview(self, value: Place) -> tuple[str, str]:
        id, page, start = value
        return "…" * bool(start) + (await self.host.chat.library.read(id, page))[start:], "text"

    def offers(self, value: Place | None) -> list[Key]:
        add = Key("a", "add", self._add)
        if value is None:
            return [add]
        document = self._documents[value[0]]
        delete = Key("d", "delete", partial(self._remove, document))
        return [Key("enter", "read", partial(self._read, document, value[1])), add, delete]

    async def _read(self, document: Document, page: int) -> None:
        turns = (("p", "previous page", page - 1), ("n", "next page", page + 1))
        keys = [
            Key(key, label, partial(self._read, document, to)) for key, label, to in turns if 1 <= to <= document.pages
        ]
        text = await self.host.chat.library.read(document.id, page)
        await read(self.host, f"{document.name}, page {page} of {document.pages}", text, keys=keys)

    async def _add(self) -> None:
        host, library = self.host, self.host.chat.library
        if not (name := await host.show(Files(host, "Add to the Library", "add", folders=True))):
            return
        answers = {"enter": "this project", "a": "all projects"}
        if not (scope := await choose(host, "Where may the model search it?", name, answers)):
            return
        path, shared = host.chat.project.cwd / os.path.expanduser(name), scope == "a"  # noqa: PTH111
        added = await wait(host, "Adding to the Library", name, lambda report: library.add(path, shared, False, report))
        if added is None:
            self.tell("Stopped. What was added until then stays.", "warning")
        elif added.secrets == (path,) and await _secret_approved(host, path):
            self.tell((await library.add(path, shared, True)).summary)
        else:
            self.tell(added.summary)
            self.reload()
            secrets = (f"{file.name} looks secret. Add it by name if you want it." for file in added.secrets)
            if remarks := [*added.skipped, *secrets, *added.doubts]:
                await read(host, added.summary.rstrip("."), "\n".join(remarks))

    async def _remove(self, document: Document) -> None:
        answers, folders = {"y": "delete"}, Path(document.name).parts[:-1]
        if folders:
            answers["f"] = f"delete all from {folders[0]}/"
        text = f"{document.name}\n\nThe file itself stays where it is."
        if answer := await choose(self.host, "Take it out of the Library?", text, answers):
            which = document.path.parents[len(folders) - 1] if answer == "f" else document.id
            self.tell("Deleting…", "muted")
            self.tell(f"{counted(len(await self.host.chat.library.remove(which)), 'document')} taken out.")


async def _secret_approved(host: Host, path: Path) -> bool:
    text = f"{path.name} looks as if it holds keys or passwords. In the Library, the model can read it."
    return await confirm(host, "Add a secret file?", text, "add it")


async def browse(host: Host, query: str) -> None:
    await host.show(Library(host, query))
