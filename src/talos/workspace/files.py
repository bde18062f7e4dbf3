"""A folder's files by the ignore rules, in and outside git. Everything here blocks."""

import os
import re
import warnings
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from talos.core.errors import TalosError
from talos.documents.text import read_text
from talos.workspace.ahead import Ahead
from talos.workspace.git import Git, GitError
from talos.workspace.project import Project, find_project

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern as Pattern

LIMIT = 200_000
OVERVIEW_LIMIT = 10_000
IGNORE_FILE_BYTES = 1_000_000
MAX_WILDCARDS = 6
"""In one pattern. pathspec makes a regex of it, whose time is exponential in them, also where they stand in a row."""
_STARS = re.compile(r"(?P<folders>(?<![^/!])\*{2,}+(?![^/\s]))|(?<!\\)\*+")
DEPENDENCIES = frozenset({"node_modules", "__pycache__", "site-packages", "venv"})
"""Folders of other people's code, or of caches. Outside git they are skipped even where no rule names them."""

# Each .gitignore that applies, nearest first, with the length of its folder's prefix.
_Rules = tuple[tuple[int, "GitIgnoreSpec"], ...]


@dataclass(frozen=True)
class Files:
    paths: list[str]
    """Sorted, and relative to the folder that was listed. A symlink is listed as a file and never followed."""
    complete: bool = True
    unopened: tuple[str, ...] = ()
    """Folders, each ending in a slash, that a walk saw but did not get to."""


def list_files(folder: Path, limit: int = LIMIT) -> Files:
    """At most `limit` files below `folder`, which may lie anywhere. One that is itself ignored is listed too."""
    project = find_project(folder)
    return _list(project.cwd, _git_for(project), limit)


@dataclass(frozen=True)
class Overview:
    files: Files
    tracked_only: bool = False


@Ahead
def overview(project: Project) -> Overview:
    """The project's files, as far as they can be had at once.

    To find new and deleted files git must visit every folder, so in a large repository it is only asked for its index.
    """
    if git := _git_for(project):
        with suppress(GitError):
            tracked = git.run("ls-files", "-z").split("\0")[:-1]
            if len(tracked) > OVERVIEW_LIMIT:
                return Overview(Files(tracked), tracked_only=True)
    return Overview(_list(project.root, git, LIMIT if git else OVERVIEW_LIMIT))


def _git_for(project: Project) -> Git | None:
    # A repository of dotfiles would have git go through the whole home folder, with no limit.
    with suppress(GitError):
        return Git(project.root) if project.git and project.root != Path.home().resolve() else None
    return None


def _list(folder: Path, git: Git | None, limit: int) -> Files:
    with suppress(GitError):
        if git and ((paths := sorted(_ask_git(git, folder))) or folder == git.root):
            return Files(paths[:limit], len(paths) <= limit)
    return _walk(folder, limit)


def _ask_git(git: Git, folder: Path) -> set[str]:
    options = ("-z", "-t", "--cached", "--deleted", "--others", "--exclude-standard")
    records = git.run("-C", str(folder), "ls-files", *options).split("\0")[:-1]
    absent = {record[2:] for record in records if record[0] in "RS"}  # removed, or outside a sparse checkout
    paths = {record[2:] for record in records} - absent
    # git names a repository inside this one, but not its files.
    nested = {path for path in paths if path[-1] == "/"}
    if (git.root / ".gitmodules").exists():
        staged = git.run("-C", str(folder), "ls-files", "-z", "--stage").split("\0")
        nested |= {record.partition("\t")[2] for record in staged if record.startswith("160000")} - absent
    for name in nested:
        paths.discard(name)
        inner = folder / name
        if (inner / ".git").exists() and not inner.is_symlink():
            with suppress(GitError):
                paths.update(f"{name.rstrip('/')}/{path}" for path in _ask_git(Git(inner), inner))
    return paths


def _walk(top: Path, limit: int) -> Files:
    """Breadth first, so that what a limit leaves out is the deepest. It counts every name that is looked at."""
    paths: list[str] = []
    pending: deque[tuple[str, _Rules]] = deque([("", ())])
    complete = True
    while pending and complete:
        prefix, rules = pending.popleft()
        with closing(_entries(f"{top}/{prefix}")) as found:
            entries = list(islice(found, limit))
            complete = next(found, None) is None
        limit -= len(entries)
        if os.path.lexists(f"{top}/{prefix}.gitignore"):
            rules = _read_rules(top, prefix) + rules
        for name, is_folder in sorted(entries):
            if not is_folder:
                if not _ignored(prefix + name, rules):
                    paths.append(prefix + name)
            elif name[0] != "." and name not in DEPENDENCIES and not _ignored(f"{prefix}{name}/", rules):
                pending.append((f"{prefix}{name}/", rules))
    return Files(sorted(paths), complete, tuple(prefix for prefix, _ in pending))


def _entries(folder: str) -> Generator[tuple[str, bool], None, None]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_folder or entry.is_file(follow_symlinks=False) or entry.is_symlink():
                yield entry.name, is_folder


def patterns(lines: Iterable[str]) -> list["Pattern"]:
    """Lines as in a .gitignore. Like git, it passes over one that is no pattern."""
    from pathspec import GitIgnoreSpec

    # `re` warns of some character classes, and Python would print that over the screen.
    warnings.filterwarnings("ignore", category=FutureWarning, module="pathspec")
    found: list[Pattern] = []
    for line in lines:
        line, wildcards = _STARS.subn(lambda run: "**" if run["folders"] else "*", line)
        with suppress(ValueError, re.error):
            found += GitIgnoreSpec.from_lines([line] * (wildcards <= MAX_WILDCARDS), backend="simple").patterns
    return found


def _read_rules(top: Path, prefix: str) -> _Rules:
    from pathspec import GitIgnoreSpec

    text = ""
    with suppress(TalosError):
        text = read_text(top / prefix / ".gitignore", IGNORE_FILE_BYTES)
    return ((len(prefix), GitIgnoreSpec(patterns(text.split("\n")))),)


def _ignored(path: str, rules: _Rules) -> bool:
    for start, spec in rules:
        if (verdict := spec.check_file(path[start:]).include) is not None:
            return verdict
    return False
