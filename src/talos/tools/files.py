"""What the file tools share: the meaning of a path, and what the model has seen of each file."""

import asyncio
import difflib
import hashlib
import os
import threading
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from talos.core.errors import TalosError, ToolError
from talos.core.messages import Trace
from talos.core.tools import Action, Grant, Output, Reads, Writes
from talos.documents.display import well_formed
from talos.documents.files import Unreadable, path_in, read_bytes, write_atomically
from talos.documents.text import decode
from talos.workspace.completion import folder_entries
from talos.workspace.diffs import unified
from talos.workspace.masking import MASK
from talos.workspace.mentions import MAX_PATH
from talos.workspace.project import Project
from talos.workspace.sandbox import Sandbox

MAX_NAME = 255
"""In bytes, as file systems have it."""


class Target(NamedTuple):
    path: Path
    """With every link followed."""
    via: Path | None
    name: str
    """Relative to the root where it is inside."""

    @property
    def reading(self) -> Reads:
        return Reads(self.path, self.via)


class _Seen(NamedTuple):
    digest: bytes
    whole: bool = False
    """The model has had all of this content itself, and not only a part, or a command's change to it."""
    pages: frozenset[range] = frozenset()
    """The lines that it has read."""

    @property
    def unread(self) -> int:
        """The first line that is in none of the pages."""
        line = 1
        for page in sorted(self.pages, key=lambda page: page.start):
            line = page.stop if line in page else line
        return line


class Files:
    """Its methods block, so they belong in a thread."""

    def __init__(self, project: Project, sandbox: Sandbox) -> None:
        self.project = project
        self._sandbox = sandbox
        self._seen: dict[Path, _Seen] = {}
        self._lock = threading.Lock()

    def target(self, text: str, *, creates: bool = False) -> Target:
        if not text.strip() or "\0" in text:
            raise ToolError("`path` must be the path of a file, such as src/main.py.")
        if len(text) > MAX_PATH or max(map(len, text.encode().split(b"/"))) > MAX_NAME:
            raise ToolError(f"`path` is too long: it may have {MAX_PATH:,} characters, and each name {MAX_NAME} bytes.")
        root, cwd = self.project.root, self.project.cwd
        named = self._sandbox.locate(_as_stored(path_in(cwd, text)))
        # The map and the notes give paths from the root, which need not be the working folder.
        # Small models also write such a path with a leading slash.
        if not os.path.lexists(named.parent if creates else named):
            other = _as_stored(root / text.lstrip("/"))
            named = other if os.path.lexists(other.parent if creates else other) else named
        path = Path(os.path.realpath(named))
        name = well_formed(str(path.relative_to(root) if path.is_relative_to(root) else path))
        return Target(path, None if path == Path(os.path.normpath(named)) else named, name)

    def content(self, target: Target) -> bytes:
        try:
            return read_bytes(target.path, name=target.name)
        except Unreadable as error:
            raise ToolError(f"{error}{similar(target)}") from error

    def saw(self, target: Target, data: bytes, lines: range, total: int) -> None:
        """The model has read those lines, of `total`."""
        digest = _digest(data)
        with self._lock:  # pages of one file are read together
            seen = self._seen.get(target.path)
            seen = seen if seen and seen.digest == digest else _Seen(digest)
            seen = seen._replace(pages=seen.pages | {lines})
            self._seen[target.path] = seen._replace(whole=seen.whole or seen.unread > total)

    def excuse(self, paths: list[Path]) -> None:
        """The agent's own command changed these, as a formatter does, so an exact edit may go on."""
        for path in self._seen.keys() & set(paths):
            with suppress(Unreadable):
                self._seen[path] = _Seen(_digest(read_bytes(path)))

    def change(self, text: str, revise: Callable[[Target, bytes | None], bytes], *, replaces: bool) -> Action:
        """An action that stores what `revise` makes of the file's bytes. `replaces` needs the file read first."""
        target = self.target(text, creates=replaces)
        try:
            old = self.content(target) if os.path.lexists(target.path) else None
            self._check_seen(target, old, replaces)
            new = revise(target, old)
            before, after = (decode(data, target.name) if data is not None else None for data in (old, new))
            if (after or "").count(MASK) > (before or "").count(MASK):
                raise ToolError(f"{MASK} stands for a secret that you cannot see. Edit around it, not over it.")
        except TalosError as error:
            return _failing(target, error)
        diff = unified(target.name, before, after)

        def store() -> Output:
            if old != (self.content(target) if os.path.lexists(target.path) else None):
                raise _changed(target)
            if Path(os.path.realpath(target.path)) != target.path:
                raise ToolError(f"{target.name} has become a link. Call again.")
            if new != old:
                write_atomically(target.path, new)
            known = self._seen.get(target.path)
            self._seen[target.path] = _Seen(_digest(new), whole=replaces or old is None or bool(known and known.whole))
            verb = "Created" if old is None else "Changed"
            return Output(f"{verb} {target.name} ({diff.tally}).", Trace("change", target.name, diff.tally, diff.text))

        return Action(Writes(target.path, diff.text, target.via), target.name, lambda _: asyncio.to_thread(store))

    def _check_seen(self, target: Target, data: bytes | None, replaces: bool) -> None:
        seen = self._seen.get(target.path)
        if data is None:
            return
        if seen and seen.digest != _digest(data):
            raise _changed(target)
        if replaces and data.strip() and not (seen and seen.whole):
            rest = f" from line {seen.unread} on" if seen and seen.pages else " as it is now"
            raise ToolError(f"{target.name} exists, and you have not read it{rest}. Read it first, or use edit.")


def similar(target: Target) -> str:
    """A hint for a path that does not exist."""
    with suppress(OSError):
        if not target.path.exists():
            names = {each.name.lower(): each.name for each in target.path.parent.iterdir()}
            close = difflib.get_close_matches(target.path.name.lower(), list(names)[:5000], 3, 0.7)
            found = ", ".join(str(Path(target.name).with_name(names[each])) for each in close)
            return f" Did you mean {found}?" if found else " Find it with search(glob=...)."
    return ""


def _as_stored(path: Path) -> Path:
    """The model sees U+FFFD for a name's invalid bytes, and may compose accents otherwise than the disk has them."""
    if str(path).isascii() or os.path.lexists(path):
        return path
    found = Path()
    for name in path.parts:
        names = [] if name.isascii() else [each.rstrip("/") for each in folder_entries(found)]
        alike = [each for each in names if _as_seen(each) == _as_seen(name)]
        found /= alike[0] if len(alike) == 1 and not os.path.lexists(found / name) else name
    return found


def _as_seen(name: str) -> str:
    return unicodedata.normalize("NFC", well_formed(name))


def _failing(target: Target, error: TalosError) -> Action:
    """An explanation can quote the file, so it is held back until the policy lets the file be read."""

    async def fail(_: Grant) -> Output:
        return Output(str(error), Trace("other", target.name, "failed"), error=True)

    return Action(target.reading, target.name, fail)


def _changed(target: Target) -> ToolError:
    return ToolError(f"{target.name} has changed since you last saw it. Read it again, and keep those changes.")


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
