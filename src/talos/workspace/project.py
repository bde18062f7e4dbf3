"""The project's root: git's top level, else the working folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from talos.core.errors import TalosError


@dataclass(frozen=True)
class Project:
    """Both paths are absolute and free of symlinks, and `cwd` is the root or lies in it."""

    root: Path
    cwd: Path
    git: bool


def find_project(folder: str | os.PathLike[str] | None = None) -> Project:
    """The search never climbs to the home folder, so a repository of dotfiles there claims no folder below it."""
    try:
        cwd = Path(os.path.realpath(Path(folder or ".").expanduser(), strict=True))
    except OSError as error:
        name = folder or "The working folder"
        raise TalosError(f"{name} cannot be opened: {error.strerror}. Start talos in another folder.") from error
    if not cwd.is_dir():
        raise TalosError(f"{folder} is not a folder. Name the folder that holds it.")
    home = Path.home().resolve()
    for candidate in (cwd, *cwd.parents):
        if candidate != cwd and home.is_relative_to(candidate):
            break
        if _is_top_level(candidate):
            return Project(candidate, cwd, git=True)
    return Project(cwd, cwd, git=False)


def _is_top_level(folder: Path) -> bool:
    # In a worktree or a submodule `.git` is a file. Unlike Path's, these checks never raise.
    return os.path.isfile(folder / ".git/HEAD") or os.path.isfile(folder / ".git")  # noqa: PTH113
