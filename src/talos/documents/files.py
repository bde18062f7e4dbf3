"""Reading a file's bytes without hanging on it, and writing them so that a crash loses nothing."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path

from talos.core.errors import TalosError

MAX_BYTES = 50_000_000

_KINDS = {stat.S_IFDIR: "a folder", stat.S_IFIFO: "a pipe", stat.S_IFSOCK: "a socket"}


class Unreadable(TalosError):
    """A file that cannot be had as text, pages or an image. The text names the file and the cause."""


class TooLarge(Unreadable):
    """A file past a limit of size."""


def path_in(folder: Path, typed: str | Path) -> Path:
    """A path as someone typed it there. `~` is the home folder, and `~nobody`, for which pathlib raises, a name."""
    return folder / os.path.expanduser(typed)  # noqa: PTH111


def read_bytes(path: Path, limit: int = MAX_BYTES, name: str = "") -> bytes:
    """A regular file of at most `limit` bytes. Messages call it `name`, or else by its path."""
    name = name or str(path)
    try:
        # Looked at before it is opened: opening a pipe waits for a writer, and opening a device can act on it.
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable(f"{name} is {_KINDS.get(stat.S_IFMT(status.st_mode), 'a device')}, not a file.")
        if status.st_size > limit:
            raise TooLarge(f"{name} has {status.st_size:,} bytes, and the limit is {limit:,}.")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        raise Unreadable(f"{name} does not exist.") from None
    except (OSError, ValueError) as error:
        raise Unreadable(f"{name} cannot be read: {cause(error)}.") from error


def write_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Afterwards, crash or not, the file holds all of the old bytes or all of the new.

    A symlink stays, and its target is written. An existing file keeps its mode and owner; a new one gets
    `mode` less the umask. Missing folders are made.
    """
    try:
        target = Path(os.path.realpath(path))
        try:
            old = target.stat()
        except FileNotFoundError:
            old = None
            target.parent.mkdir(parents=True, exist_ok=True)
        if old and not stat.S_ISREG(old.st_mode):
            raise TalosError(f"{path} cannot be written: it is not a regular file.")
        if old and not os.access(target, os.W_OK):
            # A rename would succeed, and so override a protection that the user chose.
            raise PermissionError(errno.EACCES, "it is read-only")
        _replace(target, data, old, mode)
    except (OSError, ValueError) as error:
        raise TalosError(f"{path} cannot be written: {cause(error)}.") from error


def remove_drafts(folder: Path, process: int) -> None:
    """What that process left there, if it was killed while it wrote."""
    with suppress(OSError):
        for draft in folder.glob(f".talos-{process}-*.tmp"):
            draft.unlink()


def _replace(target: Path, data: bytes, old: os.stat_result | None, mode: int) -> None:
    draft = target.with_name(f".talos-{os.getpid()}-{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else mode)) as file:
            file.write(data)
            file.flush()
            if old:
                with suppress(PermissionError):  # only root may give a file away
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            os.fsync(file.fileno())
        draft.replace(target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def cause(error: Exception) -> str:
    """What the system said, to go inside a sentence."""
    return str(getattr(error, "strerror", None) or error).lower()
