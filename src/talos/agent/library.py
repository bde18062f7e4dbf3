"""What a user does with the Library: add files and folders, and list, read, search and remove documents."""

import asyncio
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from talos.core.errors import TalosError
from talos.core.messages import Frozen
from talos.documents.display import one_line
from talos.documents.files import TooLarge, Unreadable, cause, path_in, read_bytes
from talos.documents.images import is_image
from talos.documents.pdf import is_pdf, pdf_pages
from talos.documents.text import decoded
from talos.store import library
from talos.store.library import Document, Passage
from talos.store.memory import shelf
from talos.store.terms import cut
from talos.tools.wording import counted
from talos.workspace.files import list_files
from talos.workspace.secrets import is_secret

if TYPE_CHECKING:
    from talos.agent.session import Session

PAGE = 8_000
"""The most characters on a page of a text file."""
MAX_FILES = 50_000


class Added(Frozen, frozen=True):
    added: int
    unchanged: int
    skipped: tuple[str, ...]
    """For each file that could not be read, a sentence on why."""
    secrets: tuple[Path, ...]
    """Files that were left out because they hold secrets."""
    doubts: tuple[str, ...]
    """For each file whose encoding had to be guessed, a sentence."""

    @property
    def summary(self) -> str:
        others = {"unchanged": self.unchanged, "skipped": len(self.skipped), "left out as secret": len(self.secrets)}
        others["in a guessed encoding"] = len(self.doubts)
        rest = "".join(f", {count:,} {what}" for what, count in others.items() if count)
        return f"{counted(self.added, 'document')} added{rest}."


class Library:
    """This project's documents, and those that are `shared` by all projects."""

    def __init__(self, session: "Session") -> None:
        self._db = session.db
        self._project = session.project

    async def add(
        self,
        path: Path | str,
        shared: bool = False,
        secrets: bool = False,
        progress: Callable[[int, int, str], None] = lambda done, total, name: None,
    ) -> Added:
        """Add a file, or a folder's files by its ignore rules. What is done stays done if this is cancelled.

        `secrets` is the user's approval of a secret file. It counts only for a file that is given by name.
        """
        top = await asyncio.to_thread(self._located, path)
        files = await asyncio.to_thread(_files, top)
        project = shelf(self._project.root, shared)
        stamps = await self._db.read(library.stamps, project)
        added, unchanged, skipped, withheld = 0, 0, [], []
        doubts: list[str] = []
        for done, file in enumerate(files):
            name = one_line(str(file.relative_to(top.parent)))
            progress(done, len(files), name)
            try:
                stamp, secret = await asyncio.to_thread(_examine, file, top, name)
                if stamps.get(os.fsencode(file)) == stamp:
                    unchanged += 1
                elif secret and not (secrets and file == top):
                    withheld.append(file)
                else:
                    await library.add(self._db, project, file, name, stamp, _pages(file, name, doubts))
                    added += 1
            except Unreadable as error:
                if file == top:
                    await library.sweep(self._db)
                    raise
                skipped.append(str(error))
        await library.sweep(self._db)
        progress(len(files), len(files), "")
        return Added(added, unchanged, tuple(skipped), tuple(withheld), tuple(doubts))

    async def list(self, limit: int | None = None) -> Sequence[Document]:
        """By name."""
        return await self._db.read(library.listed, self._project.root, limit)

    async def get(self, id: int) -> Document:
        return await self._db.read(library.get, self._project.root, id)

    async def read(self, id: int, page: int = 1) -> str:
        return await self._db.read(library.page, await self.get(id), page)

    async def search(self, query: str, limit: int = 20) -> Sequence[Passage]:
        """The best passage of each page, best first."""
        return await self._db.read(library.find, self._project.root, query, limit)

    async def remove(self, which: int | Path | str) -> Sequence[Document]:
        """By id, by name, or by the path of a file or a folder that was added. The files themselves stay."""
        if isinstance(which, int):
            documents = [await self.get(which)]
        else:
            top = await asyncio.to_thread(self._located, which)
            documents = [each for each in await self.list() if each.name == str(which) or each.path.is_relative_to(top)]
        if not documents:
            raise TalosError(f"The Library has nothing from {which}. List it to see what there is.")
        await library.remove(self._db, [each.id for each in documents])
        return documents

    def _located(self, path: Path | str) -> Path:
        """Links are followed up to its own name, by which the user knows it."""
        if not str(path).strip() or "\0" in str(path):
            raise TalosError("Give the path of a file or a folder.")
        whole = Path(os.path.normpath(path_in(self._project.cwd, path)))
        return Path(os.path.realpath(whole.parent), whole.name)


def _files(top: Path) -> list[Path]:
    if not os.path.isdir(top):  # noqa: PTH112 - reading it will name the cause
        return [top]
    files = list_files(top, MAX_FILES)
    if not files.complete:
        raise TooLarge(f"{top} has more than {MAX_FILES:,} files. Add the folders in it that you need.")
    if not files.paths:
        raise TalosError(f"{top} has no files that can be read, apart from ignored ones.")
    return [top / each for each in files.paths]


def _examine(file: Path, top: Path, name: str) -> tuple[str, bool]:
    """The file's stamp, and whether it is secret."""
    try:
        status = file.stat()
    except OSError as error:
        raise Unreadable(f"{name} cannot be read: {cause(error)}.") from error
    if file != top and file.is_symlink() and not file.resolve().is_relative_to(top.resolve()):
        raise Unreadable(f"{name} is a link out of the folder. Add it by name if you want it.")
    return f"{status.st_size} {status.st_mtime_ns}", is_secret(file)


def _pages(file: Path, name: str, doubts: list[str]) -> Iterator[str]:
    data = read_bytes(file, name=name)
    if is_image(data):
        raise Unreadable(f"{name} is an image, and the Library holds text. Attach it to a message instead.")
    if is_pdf(data):
        yield from pdf_pages(data, name)
    elif (found := decoded(data, name)).text.strip():
        doubts += found.doubts(name)
        yield from (page for _, page in cut(found.text, PAGE))
    else:
        raise Unreadable(f"{name} is empty.")
