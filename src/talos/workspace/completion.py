"""Completing a path from a few of its letters."""

import asyncio
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from talos.workspace.files import list_files

MAX_QUERY = 200
MAX_LISTED = 20_000
INDEX_LIFE = 2.0
INDEX_WAIT = 0.05


class Completer:
    """It lists the files when a mention starts, and searches that list while the mention is typed."""

    def __init__(self, cwd: Path) -> None:
        self._cwd = cwd
        self._index: PathIndex | None = None
        self._listing: asyncio.Future[None] | None = None
        self._used = 0.0

    async def complete(self, query: str, limit: int) -> list[str]:
        if not query.startswith(("/", "~/", "./", "../")):
            paused = time.monotonic() - self._used > INDEX_LIFE
            self._used = time.monotonic()
            if self._listing is None or (self._listing.done() and (paused or not query)):
                self._listing = asyncio.get_running_loop().run_in_executor(None, self._list)
                # In a large project the earlier list serves until the new one is ready.
                await asyncio.wait([self._listing], timeout=INDEX_WAIT)
            if self._index is None and query:
                await asyncio.shield(self._listing)
            if self._index and (found := await asyncio.to_thread(self._index.search, query, limit)):
                return found
        return await asyncio.to_thread(complete_in_folder, query, self._cwd, limit)

    def _list(self) -> None:
        self._index = PathIndex(list_files(self._cwd).paths)


class PathIndex:
    """Paths and their folders, searched by the letters that they hold in order, whatever their case."""

    def __init__(self, files: Iterable[str]) -> None:
        paths = set(files)
        folders = paths
        while folders := {path[: path.rfind("/", 0, -1) + 1] for path in folders} - paths - {""}:
            paths |= folders
        # Sorted in small groups, since one long sort would keep the interpreter from the screen's thread.
        groups: dict[tuple[bool, int, int], list[str]] = {}
        for path in paths:
            groups.setdefault((path.startswith("."), path.count("/", 0, -1), len(path)), []).append(path)
        self._all = [path for rank in sorted(groups) for path in sorted(groups[rank])]
        self._last = "", self._all

    def search(self, query: str, limit: int) -> list[str]:
        """Best first: by how well the name matches, then shallow before deep and short before long."""
        query = query[:MAX_QUERY].lower()
        if not query:
            return self._all[:limit]
        scattered = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, query))).match
        # One more letter can only narrow the last search.
        before, paths = self._last
        paths = [path for path in (paths if query.startswith(before) else self._all) if scattered(path.lower())]
        self._last = query, paths

        def ranked() -> Iterator[str]:
            whole = [path for path in paths if query in path.lower()]
            if "/" in query:
                yield from (path for path in whole if path.lower().startswith(query))
            yield from (path for path in whole if _name(path).startswith(query))
            yield from (path for path in whole if query in _name(path))
            yield from whole
            yield from (path for path in paths if scattered(_name(path)))
            yield from paths

        best: dict[str, None] = {}
        for path in ranked():
            if not (path.endswith("/") and path.lower() == query):  # a folder that is typed out offers what it holds
                best[path] = None
            if len(best) == limit:
                break
        return list(best)


def folder_entries(folder: Path) -> list[str]:
    """The names in a folder, sorted, with a slash after each folder's. Empty where it cannot be listed."""
    with suppress(OSError, ValueError), os.scandir(folder) as entries:
        return sorted(entry.name + "/" * entry.is_dir() for entry in islice(entries, MAX_LISTED))
    return []


def complete_in_folder(query: str, cwd: Path, limit: int) -> list[str]:
    """For what the index lacks, such as ignored files and other folders: the entries of the folder typed so far."""
    folder, slash, name = query.rpartition("/")
    entries = folder_entries(Path.home() / folder[2:] if query.startswith("~/") else cwd / (folder + slash))
    return [folder + slash + entry for entry in PathIndex(entries).search(name, limit)]


def _name(path: str) -> str:
    return path[path.rfind("/", 0, -1) + 1 :].lower()
