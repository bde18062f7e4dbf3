"""The bubblewrap sandbox: the machine read-only, the project writable, no network, secrets hidden."""

import asyncio
import functools
import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from talos.workspace.secrets import CREDENTIALS, own_folders

PLACEHOLDER = "# The sandbox of talos hides this file, because it holds secrets.\n"
CACHES = (".cache", ".npm", ".cargo", "go", ".m2", ".gradle", ".nuget", ".bun", ".ccache", ".local/share/pnpm")
"""Folders in the home folder that builds expect to write to. Such writes last for one command."""

_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--ro-bind", "/", "/")
_DEVICES = ("--dev", "/dev", "--proc", "/proc")
_SYSTEM_LINKS = ("/run/current-system", "/run/wrappers", "/run/opengl-driver")
"""NixOS keeps its programs here."""


async def sandbox_works() -> bool:
    return await asyncio.to_thread(available)


def available() -> bool:
    """Whether bubblewrap is installed and the kernel lets it work. The first call tries it."""
    return _accepts(shutil.which("bwrap"))


@functools.cache
def _accepts(program: str | None, *options: str) -> bool:
    with suppress(OSError, subprocess.TimeoutExpired):
        trial = [program or "", *_ISOLATION, *_DEVICES, *options, "/bin/sh", "-c", ":"]
        return bool(program) and not subprocess.run(trial, capture_output=True, timeout=10).returncode
    return False


class Sandbox:
    """One chat's sandbox. Its commands share a private /tmp, which `close` removes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._folder: Path | None = None

    def locate(self, path: Path) -> Path:
        """Where a file that a command left in the private /tmp really is. Any other path stays as it is."""
        if self._folder and path.is_relative_to("/tmp") and not os.path.lexists(path):
            private = self._folder / path.relative_to("/")
            if not path.is_relative_to(self.root) and os.path.lexists(private):
                return private
        return path

    def holds(self, path: Path) -> bool:
        return self._folder is not None and path.is_relative_to(self._folder / "tmp")

    def prefix(self, cwd: Path, *, writable: bool, hidden: Iterable[Path], guarded: Iterable[Path]) -> tuple[str, ...]:
        """The words that run a command inside it. `hidden` files cannot be read, nor `guarded` ones written."""
        program, home, own = shutil.which("bwrap") or "bwrap", Path.home().resolve(), self._own_folder()
        # The host's /tmp and /run hold the sockets of tmux, ssh-agent and Docker, each of which is a way out.
        mounts = {Path("/tmp"): ["--bind", str(own / "tmp")]}
        mounts |= {Path(each).resolve(): ["--tmpfs"] for each in ("/run", "/var/tmp") if Path(each).is_dir()}
        covered = tuple(mounts)

        def is_covered(path: Path) -> bool:
            return any(path != each and path.is_relative_to(each) for each in covered)

        needed = [path for path in (home, *_toolchains(), *_git_folders(self.root)) if is_covered(path)]
        mounts |= {path: ["--ro-bind", str(path)] for path in needed if path.exists()}
        overlays, variables = _caches(program, home)
        variables |= {"TMPDIR": "/tmp", "GIT_CONFIG_PARAMETERS": "'core.fsmonitor=false'"}
        mounts |= overlays | {Path("/dev"): ["--dev"], Path("/proc"): ["--proc"]}
        mounts[self.root] = ["--bind" if writable else "--ro-bind", str(self.root)]
        guarded = (*map(Path.resolve, guarded), *_git_folders(self.root))
        mounts |= {
            path: ["--ro-bind", str(path)] for path in guarded if path.is_relative_to(self.root) and path.exists()
        }

        shown = (self.root, *needed)
        for path in map(Path.resolve, (*hidden, *(home / each for each in CREDENTIALS), *own_folders(), *_sockets())):
            visible = not is_covered(path) or any(map(path.is_relative_to, shown))
            if visible and path != self.root and os.path.exists(path):  # noqa: PTH110
                mounts[path] = ["--tmpfs"] if path.is_dir() else ["--ro-bind", str(own / "hidden")]
        skills = [path / "skills" for path in own_folders()]
        mounts |= {path: ["--ro-bind", str(path)] for path in skills if path.is_dir()}

        words = [program, *_ISOLATION]
        # A mount covers what was mounted below it before, so the shallow ones go first.
        for path in sorted(mounts, key=lambda path: len(path.parts)):
            words += [*mounts[path], str(path)]
        words += [word for each in _SYSTEM_LINKS for word in ("--ro-bind-try", each, each)]
        words += [word for name, value in variables.items() for word in ("--setenv", name, value)]
        return (*words, "--chdir", str(cwd), "--")

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _own_folder(self) -> Path:
        if not (self._folder and self._folder.exists()):
            self._folder = Path(tempfile.mkdtemp(prefix="talos-")).resolve()
            (self._folder / "tmp").mkdir()
            (self._folder / "hidden").write_text(PLACEHOLDER)
        return self._folder


def _caches(program: str, home: Path) -> tuple[dict[Path, list[str]], dict[str, str]]:
    """Mounts that make the caches seem writable, and variables that move those for which this cannot be done."""
    movable = {"XDG_CACHE_HOME": ".cache", "npm_config_cache": ".npm"}
    places = {name: (home / os.environ.get(name, usual)).resolve() for name, usual in movable.items()}
    caches = [path.resolve() for path in (*places.values(), *(home / each for each in CACHES)) if path.is_dir()]
    overlays = {path: ["--overlay-src", str(path), "--tmp-overlay"] for path in caches}
    if not _accepts(program, *(word for path, how in overlays.items() for word in (*how, str(path)))):
        overlays = {}
    return overlays, {name: f"/tmp/{usual}" for name, usual in movable.items() if places[name] not in overlays}


def _toolchains() -> Iterator[Path]:
    for entry in map(Path, os.get_exec_path()):
        if entry.is_absolute():
            yield (entry.parent if (entry.parent / "pyvenv.cfg").exists() else entry).resolve()


def _git_folders(root: Path) -> Iterator[Path]:
    """A linked worktree or a submodule keeps its repository elsewhere."""
    with suppress(OSError):
        own = root / os.fsdecode((root / ".git").read_bytes()).removeprefix("gitdir:").strip()
        if (own / "HEAD").is_file():
            yield own.resolve()
            yield (own / (own / "commondir").read_text().strip()).resolve()


def _sockets() -> Iterator[Path]:
    """A socket takes connections even on a read-only mount, so each one in use is covered."""
    with suppress(OSError):
        rows = [row.split(maxsplit=7) for row in Path("/proc/net/unix").read_bytes().splitlines()]
        for path in {Path(os.fsdecode(row[7])) for row in rows if len(row) == 8 and row[7].startswith(b"/")}:
            with suppress(OSError):
                if stat.S_ISSOCK(path.stat().st_mode):
                    yield path
