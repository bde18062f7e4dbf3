"""Running git so that it runs none of a repository's code, and reading the repository's state."""

import asyncio
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from talos.core.errors import TalosError
from talos.workspace.ahead import Ahead
from talos.workspace.project import Project

TIMEOUT = 10
COMMITS = 3

# Settings that name a program for git to run, or that change the output which is parsed.
_OVERRIDES = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "log.showSignature": "false",
    "i18n.logOutputEncoding": "UTF-8",
    "color.ui": "false",
    "submodule.recurse": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_FILTER_OFF = {"clean": "", "smudge": "", "process": "", "required": "false"}
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class GitError(TalosError):
    """git is missing, failed or took too long."""


class Git:
    """git in one folder, with no hooks, monitor, filters, pager or transport. Blocking, from its constructor on.

    Two things have no setting, and are left to the caller: `diff`, `show` and `log -p` need `--no-ext-diff
    --no-textconv`, and what looks into submodules, whose filters are their own, needs `--ignore-submodules=dirty`.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.environment = _environment(root, _OVERRIDES)
        names = self.run("config", "--list", "--name-only", "-z").split("\0")
        filters = {name.rpartition(".")[0] for name in names if name.startswith("filter.")}
        off = {f"{name}.{key}": value for name in filters for key, value in _FILTER_OFF.items()}
        self.environment = _environment(root, _OVERRIDES | off)

    def run(self, *arguments: str, timeout: float = TIMEOUT) -> str:
        """Its output, decoded as file names are."""
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self.root,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"git {arguments[0]} took more than {timeout:g} s in {self.root}.") from None
        except OSError as error:
            raise GitError(f"git cannot be run in {self.root}: {error.strerror}. Is it installed?") from error
        if done.returncode:
            raise GitError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return os.fsdecode(done.stdout)


def _environment(root: Path, overrides: dict[str, str]) -> dict[str, str]:
    # Started from a git hook, talos inherits variables that would point git at another index or repository.
    kept = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
    environment = {name: value for name, value in os.environ.items() if name in kept or not name.startswith("GIT_")}
    for number, (key, value) in enumerate(overrides.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return environment | {
        "GIT_CONFIG_COUNT": str(len(overrides)),
        "GIT_WORK_TREE": str(root),  # core.worktree could name any folder
        "GIT_ALLOW_PROTOCOL": "",  # a partial clone fetches what it lacks, with a command of its own choice
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_PAGER": "cat",
        "GIT_TERMINAL_PROMPT": "0",
    }


@dataclass(frozen=True)
class GitState:
    branch: str
    """On a detached head, the commit's short hash."""
    detached: bool = False
    changed: tuple[str, ...] = ()
    """A status and a path each, such as "M src/a.py" or "? notes/"."""
    commits: tuple[str, ...] = ()
    """The last few, newest first, as a short hash and a subject. Empty before the first commit."""

    @property
    def changes(self) -> int:
        return len(self.changed)


async def git_state(project: Project) -> GitState | None:
    """None outside a repository, and where git is missing or refuses this one."""
    return await asyncio.to_thread(read_state, project)


@Ahead
def read_state(project: Project) -> GitState | None:
    if not project.git:
        return None
    try:
        git = Git(project.root)
        options = ("--no-ahead-behind", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
        records = git.run("status", "--porcelain=v2", "--branch", "-z", *options).split("\0")[:-1]
        header = dict(record[2:].split(" ", 1) for record in records if record.startswith("# "))
        born = header["branch.oid"] != "(initial)"
        log = git.run("log", f"-{COMMITS}", "--format=%h %s", "-z") if born else ""
    except GitError:
        return None
    detached = header["branch.head"] == "(detached)"
    return GitState(
        branch=header["branch.oid"][:7] if detached else header["branch.head"],
        detached=detached,
        changed=tuple(_change(record) for record in records if not record.startswith("# ")),
        commits=tuple(filter(None, log.split("\0"))),
    )


def _change(record: str) -> str:
    fields = record.split(" ", _FIELDS_BEFORE_PATH[record[0]])
    status = fields[1].strip(".")[0] if record[0] == "1" else record[0].upper()
    return f"{status} {fields[-1]}"
