"""The contents of the files that one chat changed, kept as git objects beside the log."""

import hashlib
import io
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from talos.core.errors import TalosError
from talos.documents.files import MAX_BYTES, write_atomically
from talos.documents.locks import exclusive
from talos.settings.folders import folder, path_key
from talos.workspace.secrets import has_secrets

LINK, PROGRAM, PLAIN, UNKEPT = "120000", "100755", "100644", "160000"
"""Git's modes. That of a submodule, whose hash names no object, serves for a file whose content is not kept."""


class Contents:
    """Its methods block. A state is as in `Change`."""

    def __init__(self, root: Path, chat: int) -> None:
        self.root = root
        self.folder = _chat_folder(chat)

    def name(self, path: Path) -> str:
        return quote(os.fsencode(path.relative_to(self.root) if path.is_relative_to(self.root) else path))

    def path(self, name: str) -> Path:
        return self.root / os.fsdecode(unquote_to_bytes(name))

    def state(self, path: Path, *, keep: bool) -> str:
        """The file as it is now. With `keep`, that state can be restored later."""
        try:
            status = path.lstat()
        except (FileNotFoundError, NotADirectoryError):
            return ""
        if stat.S_ISDIR(status.st_mode) or _beyond_link(path):
            return ""
        if marker := unkept(path, status):
            return marker
        is_link = stat.S_ISLNK(status.st_mode)
        data = os.fsencode(path.readlink()) if is_link else path.read_bytes()
        digest = hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
        if keep and not (self.folder / digest[:2] / digest[2:]).exists():
            from gitdb import IStream, LooseObjectDB

            LooseObjectDB(str(self.prepared())).store(IStream(b"blob", len(data), io.BytesIO(data)))
        return f"{LINK if is_link else PROGRAM if status.st_mode & stat.S_IXUSR else PLAIN} {digest}"

    def prepared(self) -> Path:
        private_folder()
        self.folder.mkdir(exist_ok=True)
        return self.folder

    def read(self, states: set[str]) -> dict[str, bytes]:
        from gitdb import LooseObjectDB
        from gitdb.exc import ODBError

        objects = LooseObjectDB(str(self.folder))
        try:
            return {state: objects.stream(bytes.fromhex(state[7:])).read() for state in states if is_kept(state)}
        except ODBError as error:
            raise TalosError(f"A checkpoint's content is missing from {self.folder}. Nothing was changed.") from error

    def restore(self, path: Path, state: str, data: bytes) -> None:
        if _beyond_link(path):
            raise TalosError(f"{path} now lies behind a link.")
        if path.is_symlink() or not state or state.startswith(LINK):
            path.unlink(missing_ok=True)
        if not state:
            with suppress(OSError):
                for parent in path.parents:
                    if parent in (self.root, Path.cwd()) or not parent.is_relative_to(self.root):
                        break
                    parent.rmdir()
        elif state.startswith(LINK):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(os.fsdecode(data))
        else:
            write_atomically(path, data, 0o600 if has_secrets(path) else 0o666)
            mode = stat.S_IMODE(path.stat().st_mode)
            if bool(mode & stat.S_IXUSR) != state.startswith(PROGRAM):
                path.chmod(mode | (mode & 0o444) >> 2 if state.startswith(PROGRAM) else mode & ~0o111)


def is_kept(state: str) -> bool:
    """Whether the state has a content to read."""
    return bool(state) and not state.startswith(UNKEPT)


def unkept(path: Path, status: os.stat_result) -> str:
    """For a file that is too large or cannot be read, a state that changes when it does. Else nothing."""
    ordinary = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_BYTES and os.access(path, os.R_OK)
    if ordinary or stat.S_ISLNK(status.st_mode):
        return ""
    return f"{UNKEPT} {status.st_size + 1:020x}{abs(status.st_mtime_ns):020x}"


def private_folder() -> Path:
    path = folder("data") / "checkpoints"
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


@contextmanager
def shadow_folder(root: Path) -> Iterator[Path]:
    """The place of a project's snapshots, which other talos processes stay out of meanwhile."""
    path = private_folder() / f"project-{path_key(root)}"
    with exclusive(path.with_suffix(".lock"), wait=True):
        yield path


def forget(root: Path, chat: int) -> None:
    """Removes all that checkpoints hold of a chat. The project's snapshots go too, and are taken again when needed."""
    shutil.rmtree(_chat_folder(chat), ignore_errors=True)
    with shadow_folder(root) as shadow:
        shutil.rmtree(shadow, ignore_errors=True)


def share(chat: int, fork: int) -> None:
    """Lets a fork undo what the chat did before it."""
    if _chat_folder(chat).exists():
        shutil.copytree(_chat_folder(chat), _chat_folder(fork), dirs_exist_ok=True)


def _chat_folder(chat: int) -> Path:
    return folder("data") / "checkpoints" / f"chat-{chat}"


def _beyond_link(path: Path) -> bool:
    return os.path.realpath(path.parent) != str(path.parent)
