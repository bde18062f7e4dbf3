"""Snapshots of the whole project, to learn what a command changed.

They go into a repository of talos's own, with its own index. It borrows the objects of the user's repository and
starts from a copy of its index, so that unchanged files are neither read nor stored. It writes to neither.
"""

import os
import re
import shutil
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from talos.core.checkpoints import Change
from talos.core.errors import TalosError
from talos.workspace.checkpoints import UNKEPT, Contents, is_kept, shadow_folder, unkept
from talos.workspace.files import DEPENDENCIES
from talos.workspace.git import Git, GitError
from talos.workspace.project import Project

MAX_NEW_FILES = 50_000
MAX_NEW_BYTES = 1_000_000_000
TIMEOUT = 120
REBUILD_SECONDS = 7 * 86_400
"""Sooner than the user's git may prune a borrowed object, which is two weeks."""

_NO_FILE = b"0 " + b"0" * 40
_CONFIG = "[core]\nautocrlf = false\nsafecrlf = false\nsplitIndex = false\n"
_CONFIG += "ignoreStat = false\nsparseCheckout = false\ncompression = 1\n[pack]\nwindow = 0\n[index]\nskipHash = true\n"
_CONVERTS = re.compile(rb"^[^#\n]*\s(text|eol|crlf|filter|ident|working-tree-encoding)\b", re.MULTILINE)
_CACHES = (".venv", ".tox", ".nox", ".cache", ".*_cache", ".next", ".gradle", *DEPENDENCIES)
_CLOCK_TICK = 0.01


class TooMuch(TalosError):
    """The project is past a limit of snapshots."""


def take(project: Project) -> str:
    """The hash of a tree with every file that is not ignored, byte for byte."""
    if Path.home().resolve().is_relative_to(project.root):
        raise TooMuch("the project is the home folder or above it")
    with shadow_folder(project.root) as folder:
        shadow = _Shadow(project, folder)
        with suppress(GitError, OSError):
            if time.time() - (folder / "ready").stat().st_mtime < REBUILD_SECONDS:
                return shadow.snapshot()
        return shadow.rebuild()


def changes_since(project: Project, tree: str, at: float, contents: Contents) -> tuple[Change, ...]:
    """What has changed since `tree` was taken, at that time. Both sides of each change go into `contents`."""
    with shadow_folder(project.root) as folder:
        shadow = _Shadow(project, folder)
        now = shadow.snapshot()
        if now == tree:
            return ()
        raw = shadow.git("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", tree, now)
        changes = [
            Change(quote(path), _state(old_mode, old), _state(new_mode, new))
            for old_mode, new_mode, old, new, path in re.findall(rb":(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0", raw)
        ]
        # A file also appears when an ignore rule goes. It is the user's, and an undo must not delete it.
        moved = {change.before for change in changes}
        changes = [
            each for each in changes if each.before or each.after in moved or _is_new(contents.path(each.path), at)
        ]
        if hashes := {state[7:] for each in changes for state in (each.before, each.after) if is_kept(state)}:
            shadow.copy(hashes, contents.prepared())
        return tuple(changes)


class _Shadow:
    def __init__(self, project: Project, folder: Path) -> None:
        self._project = project
        self._folder = folder

    def git(self, *arguments: str, feed: bytes | BinaryIO = b"", objects: Path | None = None) -> bytes:
        try:
            from git import Git as Command
        except ImportError as error:
            raise GitError("git is not installed") from error

        places = {"DIR": "", "COMMON_DIR": "", "INDEX_FILE": "index", "OBJECT_DIRECTORY": objects or "objects"}
        environment = {f"GIT_{name}": str(self._folder / place) for name, place in places.items()}
        environment["GIT_WORK_TREE"] = str(self._project.root)
        command = ["git", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}", *arguments]
        source, data = (subprocess.PIPE, feed) if isinstance(feed, bytes) else (feed, None)
        started = Command(self._project.root).execute(command, istream=source, as_process=True, env=environment)
        try:
            output, complaint = started.communicate(data, TIMEOUT)
        except subprocess.TimeoutExpired:
            raise TooMuch(f"a snapshot takes more than {TIMEOUT} s") from None
        if started.returncode:
            raise GitError(f"git {arguments[0]} failed: {complaint.decode(errors='replace').strip()}")
        return bytes(output)

    def copy(self, hashes: set[str], objects: Path) -> None:
        """As loose objects, since gitdb keeps two files open, for good, for each pack that it has read."""
        names = "".join(f"{each}\n" for each in hashes).encode()
        digest = self.git(
            "pack-objects", "-q", "--no-reuse-delta", "--compression=0", str(self._folder / "copy"), feed=names
        )
        try:
            with (self._folder / f"copy-{digest.decode().strip()}.pack").open("rb") as pack:
                self.git("unpack-objects", "-q", feed=pack, objects=objects)
        finally:
            for path in self._folder.glob("copy-*"):
                path.unlink()

    def rebuild(self) -> str:
        folder, root = self._folder, self._project.root
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "info").mkdir(parents=True)
        self.git("init", "--template=", "--object-format=sha1")
        (folder / "config").write_bytes((folder / "config").read_bytes() + _CONFIG.encode())
        (folder / "info/attributes").write_text("* -text -eol -filter -ident -working-tree-encoding\n")
        ignored = b"" if self._project.git else "".join(f"{name}/\n" for name in _CACHES).encode()
        tracked: list[bytes] = []
        if self._project.git:
            with suppress(GitError):
                tracked, ignored = self._borrow(Git(root))
        if (data := folder.parent.parent.resolve()).is_relative_to(root):
            ignored += b"\n/%b/\n" % os.fsencode(data.relative_to(root))
        (folder / "info/exclude").write_bytes(ignored)
        tree = self.snapshot(tracked)
        (folder / "ready").touch()
        return tree

    def snapshot(self, tracked: list[bytes] | None = None) -> str:
        """`tracked` are files to take although they may be ignored."""
        (self._folder / "index.lock").unlink(missing_ok=True)  # left by a killed git: our own lock is held
        with ThreadPoolExecutor(1) as pool:
            listing = pool.submit(self._untracked)
            fields = self.git("diff-files", "-z", "--name-status", "--ignore-submodules=dirty").split(b"\0")
            new = set(listing.result())
        changed = dict(zip(fields[1::2], fields[::2], strict=False))
        # Git passes over a repository inside this one, unless the index has an entry below it.
        while nested := {path for path in new if path.endswith(b"/")} - changed.keys():
            self._set({path + b".talos-nested": f"{UNKEPT} {'1' * 40}".encode() for path in nested})
            changed |= {path + ending: b"D" for path in nested for ending in (b"", b".talos-nested")}
            new = set(self._untracked())
        new -= set(tracked or ())
        if len(new) > MAX_NEW_FILES:
            raise TooMuch(f"more than {MAX_NEW_FILES:,} files are neither ignored nor in git")
        self._update({*changed, *new, *(tracked or ())}, {path for path, how in changed.items() if how == b"D"}, new)
        return self.git("write-tree", "--missing-ok").decode().strip()

    def _untracked(self) -> list[bytes]:
        return self.git("ls-files", "-z", "--others", "--exclude-standard").split(b"\0")[:-1]

    def _update(self, paths: set[bytes], deleted: set[bytes], new: set[bytes]) -> None:
        states, readable, size = {}, [], 0
        for name in sorted(path for path in paths if not path.endswith(b"/")):
            path, status = self._project.root / os.fsdecode(name), None
            with suppress(OSError):
                status = None if name in deleted else path.lstat()
            if not status or stat.S_ISDIR(status.st_mode):
                states[name] = _NO_FILE
            elif marker := unkept(path, status):
                states[name] = marker.encode()
            else:
                readable.append(name + b"\0")
                size += status.st_size * (name in new)
        if size > MAX_NEW_BYTES:
            raise TooMuch(f"more than {MAX_NEW_BYTES // 10**9} GB of files are neither ignored nor in git")
        self._set(states)
        if readable:
            self.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=b"".join(readable))

    def _set(self, states: dict[bytes, bytes]) -> None:
        if states:
            lines = b"".join(b"%b\t%b\0" % (state, path) for path, state in states.items())
            self.git("update-index", "--replace", "-z", "--index-info", feed=lines)

    def _borrow(self, git: Git) -> tuple[list[bytes], bytes]:
        """Returns the tracked files that must be read after all, and the repository's private ignore rules."""
        names = ("objects", "index", "info/exclude", "info/attributes")
        asked = git.run("rev-parse", "--show-object-format", *(word for name in names for word in ("--git-path", name)))
        hashing, *places = asked.splitlines()
        objects, index, excludes, attributes = (git.root / place for place in places)
        listing = os.fsencode("\0" + git.run("ls-files", "-z", "--stage", "-v"))
        if hashing == "sha1":
            (self._folder / "objects/info/alternates").write_bytes(os.fsencode(objects.resolve()) + b"\n")
        # The user's index describes a file's bytes only if nothing converted them, and no flag hides a change.
        ends = (found.end() for found in re.finditer(rb"\.gitattributes(?=\0)", listing))
        files = [git.root / os.fsdecode(listing[listing.rindex(b"\t", 0, end) + 1 : end]) for end in ends]
        converts = any(_CONVERTS.search(_bytes(path)) for path in (attributes, git.root / ".gitattributes", *files))
        special = r"(?m)^(core\.(autocrlf=(?!false)|attributesfile=)|(core\.splitindex|index\.sparse)=true)"
        plain = not (
            converts or re.search(special, git.run("config", "--list")) or re.search(rb"\0[^H]|\0H 16", listing)
        )
        if plain and hashing == "sha1" and index.exists():
            shutil.copy2(index, self._folder / "index")
            return [], _bytes(excludes)
        return re.findall(rb"\t([^\0]+)", listing), _bytes(excludes)


def _bytes(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _state(mode: bytes, digest: bytes) -> str:
    return f"{mode.decode()} {digest.decode()}" if int(mode) else ""


def _is_new(path: Path, since: float) -> bool:
    with suppress(OSError):
        return path.lstat().st_ctime >= since - _CLOCK_TICK
    return True
