"""Where talos keeps its settings, its data and its cache."""

import os
from pathlib import Path
from typing import Literal


def folder(kind: Literal["config", "data", "cache"]) -> Path:
    """The platform's folder of that kind, or TALOS_HOME for all three. It may not exist yet."""
    if home := os.environ.get("TALOS_HOME"):
        return Path(home).expanduser().absolute()
    from platformdirs import PlatformDirs

    path: Path = getattr(PlatformDirs("talos", appauthor=False), f"user_{kind}_path")
    return path


def path_key(path: Path) -> str:
    """A file name for what talos keeps about a project, or about a file."""
    from hashlib import sha256

    return sha256(os.fsencode(path)).hexdigest()[:32]
